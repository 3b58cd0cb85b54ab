//! The Rust types that fields are read as.

use core::hint::select_unpredictable;

use crate::error::Result;
use crate::kernel;
use crate::layout::{Cell, Node, Stored, Unscaled, WORD, for_stored_types};
use crate::scalar::Decimal;
use crate::schema::DataType;

/// A type that a [`Column`](crate::Column) can have: any [`FromField`] type. It is sealed.
pub trait ColumnType {
    #[doc(hidden)]
    const NULLABLE: bool = false;

    /// The bytes in the fixed area of a tuple, a row or a list, if the type alone tells.
    #[doc(hidden)]
    const WIDTH: Option<u32> = None;

    /// Whether values of the node other than NULL can be read as `Self`.
    #[doc(hidden)]
    fn accepts(node: &Node) -> bool;
}

/// A type that can be read from bytes that live for `'a`. It is sealed.
///
/// | Field | Rust type |
/// |---|---|
/// | `bool`, integers, floats | the type of the same name |
/// | `decimal`, `date`, `time`, `timestamp`, `timestamptz`, `duration` | [`Decimal`], [`Date`](crate::Date) and so on |
/// | `text` | `&str` |
/// | `binary`, `binary(n)` | `&[u8]` |
/// | `list`, `map`, `struct` | [`ListView<T>`](crate::ListView), [`MapView<K, V>`](crate::MapView), [`StructView`](crate::StructView) |
/// | nullable | an `Option` of the above |
/// | any | [`Value`](crate::Value) |
pub trait FromField<'a>: ColumnType + Sized {
    /// What a getter returns: `U` for a scalar, text or binary, which the view has already checked,
    /// and `Result<U>` for whatever may open a nested level.
    type Outcome<U>;

    /// `cell` has passed validation and [`ColumnType::accepts`], and is NULL only if `NULLABLE`.
    #[doc(hidden)]
    fn read(cell: Cell<'a>) -> Result<Self>;

    #[doc(hidden)]
    fn outcome<U>(read: Result<U>) -> Self::Outcome<U>;
}

/// Declares that [`FromField::read`] of a type cannot fail, or that it can.
macro_rules! outcome {
    (certain) => {
        type Outcome<U> = U;

        #[inline(always)]
        fn outcome<U>(read: Result<U>) -> U {
            read.unwrap_or_else(|_| unreachable!("a checked scalar always reads"))
        }
    };
    (fallible) => {
        type Outcome<U> = Result<U>;

        #[inline(always)]
        fn outcome<U>(read: Result<U>) -> Result<U> {
            read
        }
    };
}
pub(crate) use outcome;

macro_rules! readable {
    ($type:ty, $width:expr, $accepts:expr, |$cell:ident| $read:expr) => {
        impl<'a> ColumnType for $type {
            const WIDTH: Option<u32> = $width;

            #[inline(always)]
            fn accepts(node: &Node) -> bool {
                node.scalar().is_some_and($accepts)
            }
        }

        impl<'a> FromField<'a> for $type {
            outcome!(certain);

            #[inline(always)]
            fn read($cell: Cell<'a>) -> Result<Self> {
                Ok($read)
            }
        }
    };
}

/// Fory puts anything longer behind a slot.
const fn word_or_less<T: Stored>() -> Option<u32> {
    if size_of::<T::Bytes>() <= WORD { Some(size_of::<T::Bytes>() as u32) } else { None }
}

macro_rules! readable_as_stored {
    ($($type:ty: $variant:ident),*) => {
        $(readable!($type, word_or_less::<$type>(), <$type>::is, |cell| cell.scalar());)*
    };
}

for_stored_types!(readable_as_stored);

readable!(&'a str, Some(0), |data_type| matches!(data_type, DataType::Text), |cell| {
    kernel::already_checked(cell.content())
});

readable!(
    &'a [u8],
    None,
    |data_type| matches!(data_type, DataType::Binary | DataType::FixedBinary(_)),
    |cell| if cell.width == 0 { cell.content() } else { &cell.container[cell.range()] }
);

readable!(Decimal, None, Unscaled::is, |cell| match cell.node().scalar() {
    Some(&DataType::Decimal { scale, .. }) =>
        Decimal::from_checked(cell.scalar::<Unscaled>().0, scale),
    _ => unreachable!("only a decimal field is accepted"),
});

impl<T: ColumnType> ColumnType for Option<T> {
    const NULLABLE: bool = true;
    const WIDTH: Option<u32> = T::WIDTH;

    #[inline(always)]
    fn accepts(node: &Node) -> bool {
        T::accepts(node)
    }
}

impl<'a, T: FromField<'a>> FromField<'a> for Option<T> {
    type Outcome<U> = T::Outcome<U>;

    #[inline(always)]
    fn read(cell: Cell<'a>) -> Result<Self> {
        // A NULL number still has its bytes, and a choice costs less than a wrong guess.
        if matches!(T::WIDTH, Some(1..)) && cell.width != 0 {
            return T::read(cell)
                .map(|value| select_unpredictable(cell.is_null(), None, Some(value)));
        }
        if cell.is_null() { Ok(None) } else { T::read(cell).map(Some) }
    }

    #[inline(always)]
    fn outcome<U>(read: Result<U>) -> T::Outcome<U> {
        T::outcome(read)
    }
}
