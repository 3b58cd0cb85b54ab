//! A `char`, which is stored as a text of one character.

use super::placement::Placement;
use super::storable::{Decode, Field, Key, Rows, Tuples, ordinary};
use crate::build::{Fits, Sink};
use crate::check::{CheckedCell, Expected};
use crate::error::{Error, Result};
use crate::layout::{Node, Shape};
use crate::schema::DataType;
use crate::view::{ColumnType, FromField, outcome};

impl Fits<Self> for char {}
impl Fits<Option<Self>> for char {}
impl Fits<&str> for char {}
impl Fits<Option<&str>> for char {}

impl ColumnType for char {
    const EXPECTED: Expected = <&str>::EXPECTED;
    const IS_CONVERTED: bool = true;

    #[inline(always)]
    fn accepts(node: &Node) -> bool {
        <&str>::accepts(node)
    }
}

impl<'a> FromField<'a> for char {
    outcome!(fallible);

    #[inline]
    fn read(cell: CheckedCell<'a>) -> Result<Self> {
        let refusal = |_| Error::does_not_fit("a char, which is exactly one character");
        cell.text().parse().map_err(refusal).map_err(|error| cell.blame(error))
    }
}

// `char` does not use `Convert`: `to_stored` would have no text to borrow, and so would allocate
// for every character that is written.
macro_rules! character {
    ([$($generics:tt)*] $style:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Field<$style> for char {
            const NODE: Node = Node::constant(Shape::Scalar(DataType::Text));

            type View<'a, P: Placement> = Self;

            #[inline]
            fn write(&self, sink: Sink<'_>) -> Result<()> {
                sink.text(self.encode_utf8(&mut [0; 4]))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Decode<'_, $style> for char {
            #[inline(always)]
            fn decode<P: Placement>(view: Self) -> Result<Self> {
                Ok(view)
            }
        }

        ordinary!(by_value [$($generics)*] char, $style);
    };
}

character!([const B: bool, const N: bool] Rows<B, N>);
character!([D] Tuples<D>);

#[diagnostic::do_not_recommend]
impl<const B: bool, const N: bool> Key<Rows<B, N>> for char {}
