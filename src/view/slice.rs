//! Borrows a list of numbers as a slice.

use zerocopy::little_endian::{F32, F64, I16, I32, I64, U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::from_field::{ColumnType, FromField};
use super::value::ListView;
use crate::check::Array;
use crate::error::{ErrorKind, Result};
use crate::scalar::{
    Date, Duration, DurationNs, Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs,
};

impl<'a, T: FromField<'a>> ListView<'a, T> {
    /// Borrows the items as a slice of unaligned little-endian numbers.
    ///
    /// # Errors
    /// Fails if an item is NULL or not valid. Also fails if the items are not stored in the form of
    /// the slice: if the list is big-endian, as in MuduDB's dialect, if it holds Spark's times of
    /// day, or if an [`Evolution`](crate::Evolution) widens its items.
    #[inline(always)]
    pub fn as_slice(&self) -> Result<&'a [T::Unaligned]>
    where
        T: SliceItem,
    {
        let Array { bytes, items_at, len, rules, item, .. } = self.array;
        let is_widened = item.widening.is_some();
        if is_widened || rules.coding.is_big_endian() || rules.coding.recodes(item.kind()) {
            let what = match rules.coding.is_big_endian() {
                _ if is_widened => "a slice of items that are stored as a narrower type; use iter",
                true => "a slice of MuduDB's big-endian list; use iter",
                false => "a slice of times that are stored in nanoseconds; use iter",
            };
            return Err(self.locate(ErrorKind::Unsupported(what.into()).into()));
        }
        self.array.check(true, T::EXPECTED).map_err(|error| self.locate(error))?;
        let items = &bytes[items_at..items_at + len * size_of::<T::Unaligned>()];
        Ok(FromBytes::ref_from_bytes(items)
            .unwrap_or_else(|_| unreachable!("the items are whole and unaligned")))
    }

    /// Borrows the items as a slice of native numbers, such as `&[f32]`. The items must be aligned
    /// in memory.
    ///
    /// In a Fory row that starts at an address that is a multiple of 8, every list is aligned. A
    /// tuple must also be [padded](crate::TupleOptions::padded), and have no text or binary before
    /// the list.
    ///
    /// ```
    /// use tupleview::zerocopy::IntoBytes;
    /// use tupleview::{ListView, RowBuilder, RowDesc, RowView};
    ///
    /// let desc = RowDesc::new(&"embedding:list<f32>".parse()?)?;
    /// let mut builder = RowBuilder::new(&desc);
    /// let mut aligned = [0_u64; 8];
    /// builder.set("embedding", [0.5_f32, 2.0])?.finish_into(aligned.as_mut_bytes())?;
    ///
    /// let list: ListView<f32> = RowView::new(&desc, aligned.as_bytes())?.try_get("embedding")?;
    /// assert_eq!(list.as_native_slice()?, [0.5, 2.0]);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails with [`Misaligned`](ErrorKind::Misaligned) if the items are not aligned, and with
    /// [`Unsupported`](ErrorKind::Unsupported) on a big-endian machine if they are wider than a
    /// byte. Like [`as_slice`](Self::as_slice), it also fails if an item is NULL, if the list is
    /// big-endian, or if an `Evolution` widens its items.
    #[inline]
    pub fn as_native_slice(&self) -> Result<&'a [T::Native]>
    where
        T: NativeItem,
    {
        let (bytes, alignment) = (self.as_slice()?.as_bytes(), align_of::<T::Native>());
        let fault = match FromBytes::ref_from_bytes(bytes) {
            _ if bytes.is_empty() => return Ok(&[]),
            _ if cfg!(target_endian = "big") && size_of::<T::Native>() > 1 => {
                ErrorKind::Unsupported("a plain slice on a big-endian machine; use as_slice".into())
            }
            Ok(items) => return Ok(items),
            Err(_) => ErrorKind::Misaligned { alignment },
        };
        Err(self.locate(fault.into()))
    }
}

impl<'a> ListView<'a, i8> {
    /// Borrows the items as bytes. Fory's Java and Go libraries store a byte array as a `list<i8>`.
    ///
    /// # Errors
    /// Fails if an item is NULL, or if the list is in MuduDB's dialect.
    #[inline]
    pub fn as_bytes(&self) -> Result<&'a [u8]> {
        self.as_slice().map(IntoBytes::as_bytes)
    }
}

/// An item type whose lists can be [borrowed as a slice](ListView::as_slice).
///
/// In the slice, a date is its number of days, a time type is its number of microseconds or
/// nanoseconds, and a `bool` is a byte that is 0 or 1. This trait is sealed.
pub trait SliceItem: ColumnType + Sliceable {
    /// The type of the slice's elements, which is the item as it is stored.
    type Unaligned: FromBytes + IntoBytes + Immutable + KnownLayout + Unaligned + 'static;
}

pub trait Sliceable {}

macro_rules! slice_items {
    ($($type:ty: $unaligned:ty),*) => {$(
        impl Sliceable for $type {}

        impl SliceItem for $type {
            type Unaligned = $unaligned;
        }
    )*};
}

slice_items! {
    bool: u8, i8: i8, i16: I16, i32: I32, i64: I64, u8: u8, u16: U16, u32: U32, u64: U64, f32: F32, f64: F64,
    Date: I32, Time: I64, Timestamp: I64, TimestampTz: I64, Duration: I64,
    TimestampNs: I64, TimestampTzNs: I64, DurationNs: I64
}

impl<T: SliceItem> Sliceable for Option<T> {}

impl<T: SliceItem> SliceItem for Option<T> {
    type Unaligned = T::Unaligned;
}

/// A number type whose lists can be [borrowed as a native slice](ListView::as_native_slice). This
/// trait is sealed.
pub trait NativeItem: SliceItem {
    /// The type of the slice's elements, which is the number type without any `Option`.
    type Native: FromBytes + Immutable + KnownLayout;
}

macro_rules! native_items {
    ($($type:ty),*) => {$(
        impl NativeItem for $type {
            type Native = Self;
        }
    )*};
}

native_items!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);

impl<T: NativeItem> NativeItem for Option<T> {
    type Native = T::Native;
}
