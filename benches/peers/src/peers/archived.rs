//! rkyv by its low-level API, with the error type that records nothing.

use rkyv::api::low::{access, to_bytes_in_with_alloc};
use rkyv::option::ArchivedOption;
use rkyv::rancor::Failure;
use rkyv::rend::{f64_le, i32_le, i64_le};
use rkyv::ser::allocator::SubAllocator;
use rkyv::ser::writer::Buffer;
use rkyv::string::ArchivedString;
use rkyv::util::{Align, AlignedVec};
use rkyv::vec::ArchivedVec;
use rkyv::{Archive, Archived, Serialize};
use tupleview::{Date, Decimal, Time, Timestamp};

use crate::shared::codec::{Codec, Packed, Rows, buffered_codec, built};
use crate::shared::tables::*;
use crate::shared::workload::*;

/// More than any row of any shape takes.
const FIXED_BUFFER_BYTES: usize = 4096;

digests! {
    i64_le => |number| number.to_native().digest();
    i32_le => |number| number.to_native().digest();
    f64_le => |number| number.to_native().digest();
    ArchivedString => |text| text.as_str().digest();
    ArchivedVec<u8> => |bytes| bytes.as_slice().digest();
    [u8; 16] => |bytes| bytes.as_slice().digest();
}

/// What rkyv's users would store for a field: a plain number in place of a decimal or a time.
pub trait Plain {
    type Stored;
    fn plain(&self) -> Self::Stored;
}

macro_rules! plain {
    ($($type:ty => $stored:ty, $convert:expr;)*) => {$(
        impl Plain for $type {
            type Stored = $stored;

            fn plain(&self) -> $stored {
                $convert(self.to_owned())
            }
        }
    )*};
    ($($type:ty),*) => { plain!($($type => $type, std::convert::identity;)*); };
}

plain!(bool, i32, i64, f64, String, Vec<u8>, [u8; 16]);
plain! {
    Decimal => i64, |number: Decimal| number.unscaled() as i64;
    Date => i32, Date::days;
    Time => i64, Time::micros;
    Timestamp => i64, Timestamp::micros;
}

impl<T: Plain> Plain for Option<T> {
    type Stored = Option<T::Stored>;

    fn plain(&self) -> Self::Stored {
        self.as_ref().map(T::plain)
    }
}

impl<T: Digest> Digest for ArchivedOption<T> {
    #[inline(always)]
    fn digest(&self) -> u64 {
        self.as_ref().map_or(0, T::digest)
    }
}

/// rkyv's other paths: no validation, and a buffer that cannot grow.
pub trait Shortcuts: Codec {
    /// # Safety
    /// `rows` are from this codec's [`pack`](Codec::pack).
    #[allow(unsafe_code)]
    unsafe fn open_unchecked(rows: &Rows, order: &[u32]) -> u64;

    /// # Safety
    /// `rows` are from this codec's [`pack`](Codec::pack).
    #[allow(unsafe_code)]
    unsafe fn read_unchecked(rows: &Rows, order: &[u32]) -> u64;

    fn build_fixed(&mut self, order: &[u32], keep: Option<&mut Packed>) -> u64;
}

macro_rules! archived {
    ($codec:ident $value:ident $shape:ident { $($field:ident: $type:ty,)* }) => {
        #[derive(Archive, Serialize)]
        pub struct $value {
            $(pub $field: <$type as Plain>::Stored,)*
        }

        impl From<&$shape> for $value {
            fn from(row: &$shape) -> Self {
                Self { $($field: row.$field.plain(),)* }
            }
        }

        buffered_codec! {
            $codec: $shape as $value, buffer: AlignedVec,
            build |row| {
                buffer.clear();
                to_bytes_in_with_alloc::<_, _, Failure>(row, &mut *buffer, SubAllocator::empty()).unwrap();
                buffer
            },
            open |bytes| Self::access(bytes).id,
            read |bytes| Self::digest(Self::access(bytes))
        }

        impl $codec {
            #[inline(always)]
            pub fn access(bytes: &[u8]) -> &Archived<$value> {
                access::<_, Failure>(bytes).unwrap()
            }

            #[inline(always)]
            fn digest(row: &Archived<$value>) -> u64 {
                digest_all!($(row.$field),*)
            }
        }

        #[allow(unsafe_code)]
        impl Shortcuts for $codec {
            #[inline(never)]
            unsafe fn open_unchecked(rows: &Rows, order: &[u32]) -> u64 {
                sum_over(rows, order, |bytes| {
                    // SAFETY: the caller promises aligned bytes that rkyv wrote for this type.
                    unsafe { rkyv::access_unchecked::<Archived<$value>>(bytes) }.id.digest()
                })
            }

            #[inline(never)]
            unsafe fn read_unchecked(rows: &Rows, order: &[u32]) -> u64 {
                // SAFETY: the caller promises aligned bytes that rkyv wrote for this type.
                sum_over(rows, order, |bytes| Self::digest(unsafe { rkyv::access_unchecked(bytes) }))
            }

            #[inline(never)]
            fn build_fixed(&mut self, order: &[u32], mut keep: Option<&mut Packed>) -> u64 {
                let mut space = Align([0_u8; FIXED_BUFFER_BYTES]);
                sum_over(&self.values, order, |row| {
                    let buffer = Buffer::from(&mut *space);
                    let written = to_bytes_in_with_alloc::<_, _, Failure>(row, buffer, SubAllocator::empty());
                    built(&written.unwrap(), &mut keep)
                })
            }
        }
    };
}

narrow!(archived! NarrowRkyv NarrowValue);
wide!(archived! WideRkyv WideValue);
mixed!(archived! MixedRkyv MixedValue);
lineitem!(archived! LineitemRkyv LineitemValue);
ticks!(archived! TicksRkyv TicksValue);
accounts!(archived! AccountsRkyv AccountsValue);
hits!(archived! HitsRkyv HitsValue);
numbers!(archived! NumbersRkyv NumbersValue);
payments!(archived! PaymentsRkyv PaymentsValue);
edges!(archived! EdgesRkyv EdgesValue);
rides!(archived! RidesRkyv RidesValue);

#[inline(never)]
pub fn get_integer(views: &[&ArchivedNarrowValue; ROWS], order: &[u32]) -> u64 {
    sum_over(views, order, |view| view.id.digest())
}

#[inline(never)]
pub fn get_text(views: &[&ArchivedNarrowValue; ROWS], order: &[u32]) -> u64 {
    sum_over(views, order, |view| view.bio.digest())
}
