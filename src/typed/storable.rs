//! What a derived struct needs of the types of its fields.

use core::marker::PhantomData;

use super::placement::Placement;
use crate::build::Sink;
use crate::error::Result;
use crate::layout::{Node, Shape};
use crate::view::FromField;

/// The style of a field of a [`Row`](crate::Row), as its attributes set it.
pub struct Rows<const BINARY: bool, const NULL_AS_EMPTY: bool>;

/// The style of a field of a [`Tuple`](crate::Tuple). `D` is [`Digits`] if it holds decimals.
pub struct Tuples<D = ()>(PhantomData<D>);

pub struct Digits<const PRECISION: u8, const SCALE: u8>;

pub trait Style {
    const NULL_AS_EMPTY: bool;
}

impl<const B: bool, const N: bool> Style for Rows<B, N> {
    const NULL_AS_EMPTY: bool = N;
}

impl<D> Style for Tuples<D> {
    const NULL_AS_EMPTY: bool = false;
}

/// The node of a text, binary, list or map: of a type that has an empty value.
pub(super) const fn container<S: Style>(shape: Shape) -> Node {
    let mut node = Node::constant(shape);
    (node.nullable, node.null_is_empty) = (S::NULL_AS_EMPTY, S::NULL_AS_EMPTY);
    node
}

/// Gives a trait the message for a type that no derive can store.
macro_rules! storable {
    ($(#[$doc:meta])* pub trait $($rest:tt)*) => {
        $(#[$doc])*
        #[diagnostic::on_unimplemented(
            message = "`{Self}` cannot be stored here",
            label = "use one of the types below, or add `#[tupleview(skip)]`",
            note = "both derives take bool, i8 to i64, f32, f64, text, bytes, dates and times, and a Vec, BTreeMap, HashMap or single Option of those",
            note = "a nested struct needs the same derive as the struct that holds it",
            note = "a map key is `Ord` and no Option; in a `Row` it is a bool, integer, date, text or a struct of those",
            note = "only `Tuple` takes unsigned integers, i128, Time, [u8; N], and Decimal with `#[tuple(decimal(p, s))]`"
        )]
        pub trait $($rest)*
    };
}

storable! {
    /// A type that a field of style `S` can have.
    pub trait Field<S>: Sized {
        /// Without a name.
        const NODE: Node;

        /// What the getter gives. `P` is the placement of the struct that has the field.
        type View<'a, P: Placement>: FromField<'a>;

        fn write(&self, sink: Sink<'_>) -> Result<()>;

        /// Numbers do it without a branch.
        #[inline(always)]
        fn write_option(value: Option<&Self>, sink: Sink<'_>) -> Result<()> {
            match value {
                Some(value) => value.write(sink),
                None => sink.null(),
            }
        }

        /// Numbers do it in bulk.
        #[inline(always)]
        fn write_list(items: &[Self], sink: Sink<'_>) -> Result<()> {
            let mut list = sink.list(items.len())?;
            for item in items {
                list.push_with(
                    #[inline(always)]
                    |sink| item.write(sink),
                )?;
            }
            list.finish()
        }
    }
}

storable! {
    /// A field that can be read from bytes that live for `'a`.
    pub trait Decode<'a, S>: Field<S> {
        fn decode<P: Placement>(view: Self::View<'a, P>) -> Result<Self>;
    }
}

storable! {
    /// Any field but `u8`, a `Vec` of which is bytes and no list.
    pub trait Item<S>: Field<S> {}
}

storable! {
    /// Any field but an `Option`, as there is only one NULL.
    pub trait Present<S>: Field<S> {}
}

storable! {
    /// A type that a map's keys can have.
    pub trait Key<S> {}
}

pub const fn node<X: Field<S>, S>(name: &'static str) -> Node {
    X::NODE.named(name)
}

/// What the getter of a field of type `X` returns, in a view of placement `P`.
pub type Output<'a, X, S, P> = <View<'a, X, S, P> as FromField<'a>>::Outcome<View<'a, X, S, P>>;

type View<'a, X, S, P> = <X as Field<S>>::View<'a, P>;

/// Lets types be list items and stand in an `Option`.
macro_rules! ordinary {
    ([$($generics:tt)*] $type:ty, $style:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::typed::storable::Item<$style> for $type {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::typed::storable::Present<$style> for $type {}
    };
}
pub(super) use ordinary;
