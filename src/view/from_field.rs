//! The Rust types that fields are read as.

use core::hint::select_unpredictable;

use crate::check::{CheckedCell, Expected};
use crate::error::Result;
use crate::format::{Digits, Kind, Scalar, Unscaled, for_scalar_types};
use crate::layout::Node;
use crate::scalar::Decimal;
use crate::schema::DataType;

/// A type that a [`Column`](crate::Column) can have, which is any [`FromField`] type. This trait is
/// sealed.
pub trait ColumnType {
    /// What is true of every field that this type can read.
    #[doc(hidden)]
    const EXPECTED: Expected = Expected::PRESENT;

    /// Whether this type is converted from the stored value. If so, the conversion must not run on
    /// the bytes of a NULL.
    #[doc(hidden)]
    const IS_CONVERTED: bool = false;

    /// Returns whether the node's values, other than NULL, can be read as `Self`.
    #[doc(hidden)]
    fn accepts(node: &Node) -> bool;
}

/// A Rust type that a field can be read as, from bytes that live for `'a`. This trait is sealed.
///
/// | Field | Rust type |
/// |---|---|
/// | `bool`, integers, floats | the type of the same name |
/// | `decimal`, `date`, `time`, `timestamp`, `timestamptz`, `duration` | [`Decimal`], [`Date`](crate::Date) and so on |
/// | a timestamp or a duration of either unit, `time` | also the matching type of `std::time`, jiff or chrono, in a `Result` |
/// | `text` | `&str`; also `char`, in a `Result`, for a text of one character |
/// | `binary`, `binary(n)`, `uuid` | `&[u8]` |
/// | `list`, `map`, `struct` | [`ListView<T>`](crate::ListView), [`MapView<K, V>`](crate::MapView), [`StructView`](crate::StructView) |
/// | the type that the Rust type is stored as | a type with a [conversion](crate::typed::Convert), or a newtype of a scalar |
/// | nullable | an `Option` of the above |
/// | any | [`Value`](crate::Value) |
pub trait FromField<'a>: ColumnType + Sized {
    /// What a getter returns. It is `U` for a scalar, text or binary, which the view has already
    /// checked. It is `Result<U>` for a type whose read can fail, such as one that opens a list,
    /// map or struct.
    type Outcome<U>;

    /// Decodes the cell. This may panic if [`ColumnType::accepts`] rejects the cell's node, or if
    /// the cell is NULL and this type cannot hold a NULL.
    #[doc(hidden)]
    fn read(cell: CheckedCell<'a>) -> Result<Self>;

    #[doc(hidden)]
    fn outcome<U>(read: Result<U>) -> Self::Outcome<U>;
}

/// Declares whether [`FromField::read`] can fail for a type: `fallible` if so, `certain` if not.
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
        // A NULL number still has bytes to read. Reading them and then selecting the result costs
        // less than a mispredicted branch.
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
