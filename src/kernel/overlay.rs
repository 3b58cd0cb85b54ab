//! Structs that are laid over stored bytes, such as the header of a page.
//!
//! `zerocopy`'s derives could prove these casts, but they bring a second copy of `syn` into every
//! user's build. Here `zerocopy` vouches for each field, and [`overlay!`] for the struct.

use core::slice;

use zerocopy::{FromBytes, Immutable, IntoBytes, Unaligned};

/// A type for which any bytes of the right size, at any address, are a valid value.
///
/// # Safety
/// The type must have an alignment of 1, no padding and no interior mutability, and every bit
/// pattern must be valid.
pub unsafe trait Overlay: Sized {
    /// Returns the values that exactly fill `bytes`.
    #[inline(always)]
    fn overlay_all(bytes: &[u8]) -> Option<&[Self]> {
        let count = bytes.len() / size_of::<Self>();
        // SAFETY: the values cover no more than `bytes`, and the trait's contract makes them
        // aligned and valid. Nothing can change them through a shared reference.
        let values = unsafe { slice::from_raw_parts(bytes.as_ptr().cast(), count) };
        bytes.len().is_multiple_of(size_of::<Self>()).then_some(values)
    }

    /// Returns the value that exactly fills `bytes`.
    #[inline(always)]
    fn overlay(bytes: &[u8]) -> Option<&Self> {
        Self::overlay_start(bytes).and_then(|(value, rest)| rest.is_empty().then_some(value))
    }

    /// Returns the value that `bytes` start with, and the bytes after it.
    #[inline(always)]
    fn overlay_start(bytes: &[u8]) -> Option<(&Self, &[u8])> {
        let (start, rest) = bytes.split_at_checked(size_of::<Self>())?;
        Some((Self::overlay_all(start)?.first()?, rest))
    }

    /// Returns the value that `bytes` end with.
    #[inline(always)]
    fn overlay_end(bytes: &[u8]) -> Option<&Self> {
        Self::overlay(&bytes[bytes.len().checked_sub(size_of::<Self>())?..])
    }

    /// Returns the value that `bytes` start with, to be changed in place.
    #[inline(always)]
    fn overlay_start_mut(bytes: &mut [u8]) -> Option<&mut Self> {
        let start = bytes.get_mut(..size_of::<Self>())?;
        // SAFETY: the value covers exactly `start`, and the trait's contract makes it aligned and
        // valid. It has no padding, so a write to it leaves every byte initialised.
        Some(unsafe { &mut *start.as_mut_ptr().cast() })
    }

    /// Returns the bytes of these values.
    #[inline(always)]
    fn bytes_of(values: &[Self]) -> &[u8] {
        // SAFETY: by the trait's contract every byte is initialised, and none can change.
        unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
    }

    /// Returns the bytes of this value.
    #[inline(always)]
    fn stored_bytes(&self) -> &[u8] {
        Self::bytes_of(slice::from_ref(self))
    }
}

// SAFETY: these four traits promise, in order, each part of the contract.
unsafe impl<T: Unaligned + IntoBytes + Immutable + FromBytes> Overlay for T {}

/// Declares a struct that is an [`Overlay`]. It does not compile unless every field is one.
macro_rules! overlay {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$meta])*
        #[repr(C)]
        $visibility struct $name {
            $($(#[$field_meta])* $field_visibility $field: $type,)*
        }

        // A `repr(align)` among the attributes would add an alignment and padding.
        const _: () = assert!(align_of::<$name>() == 1);

        #[allow(unsafe_code)]
        // SAFETY: every field keeps the contract, and `repr(C)` pads no field whose alignment is 1.
        unsafe impl $crate::kernel::Overlay for $name where $($type: $crate::kernel::Overlay,)* {}
    };
}
pub(crate) use overlay;
