//! The Rust types that fields are read as.

use core::hint::select_unpredictable;

use crate::check::{CheckedCell, Expected};
use crate::error::Result;
use crate::format::{Digits, Kind, Scalar, Unscaled, for_scalar_types};
use crate::layout::Node;
use crate::scalar::Decimal;
use crate::schema::DataType;

/// A type that a [`Column`](crate::Column) can have: any [`FromField`] type. It is sealed.
pub trait ColumnType {
    /// What holds for every field that it can read.
    #[doc(hidden)]
    const EXPECTED: Expected = Expected::PRESENT;

    /// Whether it is converted from the stored value, and so must not meet the bytes of a NULL.
    #[doc(hidden)]
    const IS_CONVERTED: bool = false;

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
/// | a timestamp or a duration of either unit, `time` | also the matching type of `std::time`, jiff or chrono, in a `Result` |
/// | `text` | `&str`; also `char`, in a `Result`, for a text of one character |
/// | `binary`, `binary(n)`, `uuid` | `&[u8]` |
/// | `list`, `map`, `struct` | [`ListView<T>`](crate::ListView), [`MapView<K, V>`](crate::MapView), [`StructView`](crate::StructView) |
/// | what it is stored as | a type with a [conversion](crate::typed::Convert), or a newtype of a scalar |
/// | nullable | an `Option` of the above |
/// | any | [`Value`](crate::Value) |
pub trait FromField<'a>: ColumnType + Sized {
    /// What a getter returns: `U` for a scalar, text or binary, which the view has already checked,
    /// and `Result<U>` for whatever may open a nested level.
    type Outcome<U>;

    /// It may panic unless [`ColumnType::accepts`] the cell's node, or if the cell is NULL and
    /// the type cannot be.
    #[doc(hidden)]
    fn read(cell: CheckedCell<'a>) -> Result<Self>;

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
    ($type:ty, $expected:expr, $accepts:expr, |$cell:ident| $read:expr) => {
        impl<'a> ColumnType for $type {
            const EXPECTED: Expected = $expected;

            #[inline(always)]
            fn accepts(node: &Node) -> bool {
                node.scalar().is_some_and($accepts)
            }
        }

        impl<'a> FromField<'a> for $type {
            outcome!(certain);

            #[inline(always)]
            fn read($cell: CheckedCell<'a>) -> Result<Self> {
                Ok($read)
            }
        }
    };
}

macro_rules! readable_as_stored {
    ($($type:ty: $variant:ident),*) => {
        $(readable!($type, Expected::of(<$type>::KIND), <$type>::is, |cell| cell.shown_as());)*
    };
}

for_scalar_types!(readable_as_stored);

readable!(
    &'a str,
    Expected::of(Kind::Text),
    |data_type| matches!(data_type, DataType::Text),
    |cell| cell.text()
);

readable!(
    &'a [u8],
    Expected::PRESENT,
    |data_type| matches!(data_type, DataType::Binary | DataType::FixedBinary(_) | DataType::Uuid),
    |cell| if cell.width == 0 { cell.content() } else { &cell.container[cell.range()] }
);

readable!(Decimal, Expected::of(Unscaled::KIND), Unscaled::is, |cell| {
    let cell = cell.decimal_or_zero().unwrap_or(cell);
    let shown = cell.widening.and_then(|_| cell.node().scalar());
    Decimal::from_checked(
        cell.shown_as::<Unscaled>().0,
        shown.map_or(cell.digits, Digits::of).scale,
    )
});

impl<T: ColumnType> ColumnType for Option<T> {
    const EXPECTED: Expected = T::EXPECTED.or_null();
    const IS_CONVERTED: bool = T::IS_CONVERTED;

    #[inline(always)]
    fn accepts(node: &Node) -> bool {
        T::accepts(node)
    }
}

impl<'a, T: FromField<'a>> FromField<'a> for Option<T> {
    type Outcome<U> = T::Outcome<U>;

    #[inline(always)]
    fn read(cell: CheckedCell<'a>) -> Result<Self> {
        // A NULL number still has its bytes, and a choice costs less than a wrong guess.
        if !T::IS_CONVERTED && T::EXPECTED.kind().and_then(Kind::size).is_some() && cell.width != 0
        {
            return T::read(cell)
                .map(|value| select_unpredictable(cell.is_null(), None, Some(value)));
        }
        if !T::IS_CONVERTED
            && T::EXPECTED.kind() == Some(Kind::Decimal)
            && let Some(zero_if_null) = cell.decimal_or_zero()
        {
            return T::read(zero_if_null)
                .map(|value| select_unpredictable(cell.is_null(), None, Some(value)));
        }
        if cell.is_null() { Ok(None) } else { T::read(cell).map(Some) }
    }

    #[inline(always)]
    fn outcome<U>(read: Result<U>) -> T::Outcome<U> {
        T::outcome(read)
    }
}
