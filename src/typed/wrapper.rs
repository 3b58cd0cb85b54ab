//! Lets a type from outside this crate be read from a field, although `FromField` is sealed.

use crate::check::{CheckedCell, Expected};
use crate::error::Result;
use crate::layout::Node;
use crate::view::{ColumnType, FromField};

/// The few types that a [`Wrapper`] can be read as.
pub trait Wrappable {}

/// A type that is read by reading its `Inner` and wrapping that: a derived view, a newtype or a
/// converted type.
pub trait Wrapper {
    type Inner: Wrappable;

    fn wrap(inner: Self::Inner) -> Self;

    fn into_inner(self) -> Self::Inner;
}

/// The field of a newtype.
pub struct Plain<X>(pub X);

impl<X> Wrappable for Plain<X> {}

macro_rules! read_as {
    ([$($generics:tt)*] $type:ty, $inner:ty, $wrap:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> ColumnType for $type where $inner: ColumnType {
            const EXPECTED: Expected = <$inner>::EXPECTED;
            const IS_CONVERTED: bool = <$inner>::IS_CONVERTED;

            #[inline(always)]
            fn accepts(node: &Node) -> bool {
                <$inner>::accepts(node)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*> FromField<'a> for $type where $inner: FromField<'a> {
            type Outcome<U> = <$inner as FromField<'a>>::Outcome<U>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn read(cell: CheckedCell<'a>) -> Result<Self> {
                <$inner>::read(cell).map($wrap)
            }

            #[inline(always)]
            fn outcome<U>(read: Result<U>) -> Self::Outcome<U> {
                <$inner>::outcome(read)
            }
        }
    };
}

read_as!([V: Wrapper] V, V::Inner, V::wrap);
read_as!([X] Plain<X>, X, Plain);
