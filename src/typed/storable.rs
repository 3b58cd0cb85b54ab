//! The traits that the field types of a derived struct must implement.
//!
//! A "style" is a type that stands for a format together with the attributes of a field. It decides
//! how the field is stored.

use alloc::vec::Vec;
use core::marker::PhantomData;

use super::placement::Placement;
use super::wrapper::{Plain, Wrapper};
use crate::build::Sink;
use crate::error::{Error, Result};
use crate::format::{RowFormat, TupleFormat};
use crate::layout::{Layout, Node, Shape};
use crate::view::{FromField, ListView};

/// The style of a field of a [`Row`](crate::Row), as its attributes set it.
pub struct Rows<const BINARY: bool, const NULL_AS_EMPTY: bool>;

/// The style of a field of a [`Tuple`](crate::Tuple). `D` is the pair of its [`Digits`] and its
/// unit of time, each of which is `()` unless an attribute gives it.
pub struct Tuples<D = ((), ())>(PhantomData<D>);

pub struct Digits<const PRECISION: u8, const SCALE: u8>;

pub struct Micros;

pub struct Nanos;

/// The unit of a getter that accepts both microseconds and nanoseconds.
pub struct AnyUnit;

/// The unit that a field's times are stored in.
pub trait Unit {
    type InRows<const BINARY: bool>: Style;
}

impl Unit for () {
    type InRows<const BINARY: bool> = Rows<BINARY, false>;
}

impl Unit for Micros {
    type InRows<const BINARY: bool> = Rows<BINARY, false>;
}

impl Unit for Nanos {
    type InRows<const BINARY: bool> = RowsHaveNoNanos;
}

/// A style for which no time type implements `Field`. Using a `nanos` field in a `Row` therefore
/// fails to compile, instead of losing digits.
pub struct RowsHaveNoNanos;

impl Style for RowsHaveNoNanos {
    const NULL_AS_EMPTY: bool = false;

    type Format = RowFormat;
    type Converted = Self;
}

pub trait Style {
    const NULL_AS_EMPTY: bool;

    type Format: Styles;

    /// The style for the stored type of a conversion. In it, a scalar has the same getter as in a
    /// tuple.
    type Converted: Style;
}

impl<const B: bool, const N: bool> Style for Rows<B, N> {
    const NULL_AS_EMPTY: bool = N;

    type Format = RowFormat;
    type Converted = Rows<true, false>;
}

impl<D> Style for Tuples<D> {
    const NULL_AS_EMPTY: bool = false;

    type Format = TupleFormat;
    type Converted = Self;
}

/// Picks the style for a format, so that one `Stored` type can serve both derives.
pub trait Styles: 'static {
    type Style<D, U: Unit, const BINARY: bool>: Style;
}

impl Styles for RowFormat {
    type Style<D, U: Unit, const BINARY: bool> = U::InRows<BINARY>;
}

impl Styles for TupleFormat {
    type Style<D, U: Unit, const BINARY: bool> = Tuples<(D, U)>;
}

/// Returns the node of a type that has an empty value: a text, binary, list or map.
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
            note = "both derives take bool, i8 to i64, f32, f64, char, text, bytes, dates and times, and a Box, Arc, Vec, array, set, map or single Option of those",
            note = "a nested struct needs the same derive as the struct that holds it",
            note = "your own newtype or enum needs `#[derive(Stored)]`, and another crate's type `#[tupleview(with = \"..\")]`: see `typed::Convert`",
            note = "a map key is `Ord` and no Option; in a `Row` it is a bool, integer, date, char, text or a struct of those",
            note = "in a `Tuple`, a timestamp of chrono, jiff or `std::time` needs its unit: `#[tuple(nanos)]` keeps every digit, and `#[tuple(micros)]` cuts it to microseconds",
            note = "only `Tuple` takes unsigned integers, i128, Time, [u8; N], Decimal with `#[tuple(decimal(p, s))]`, and your own types that are stored as those"
        )]
        pub trait $($rest)*
    };
}

storable! {
    /// A type that a field of style `S` can have.
    pub trait Field<S>: Sized {
        /// The node that describes this type. It has no name yet.
        const NODE: Node;

        /// What the getter gives. `P` is the placement of the struct that has the field.
        type View<'a, P: Placement>: FromField<'a>;

        fn write(&self, sink: Sink<'_>) -> Result<()>;

        /// Writes the value, or NULL for `None`. Numbers and decimals override this to avoid a
        /// branch.
        #[inline(always)]
        fn write_option(value: Option<&Self>, sink: Sink<'_>) -> Result<()> {
            match value {
                Some(value) => value.write(sink),
                None => sink.null(),
            }
        }

        /// Writes `items` as a list. Numbers override this to write in bulk.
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

        /// Decodes a list. Numbers override this to read in bulk.
        #[inline]
        fn decode_list<P: Placement>(view: ListView<'a, Self::View<'a, P>>) -> Result<Vec<Self>> {
            let items = decoded::<Self, S, P>(view)?;
            // A decoded item can be far larger than its stored bytes, so the allocation may fail.
            let mut list = Vec::new();
            list.try_reserve_exact(view.len()).map_err(|_| Error::does_not_fit("memory"))?;
            for item in items {
                list.push(item?);
            }
            Ok(list)
        }

        /// Decodes a list that is known to have `LEN` items. Numbers override this to read in bulk.
        #[inline]
        fn decode_array<P: Placement, const LEN: usize>(
            view: ListView<'a, Self::View<'a, P>>,
        ) -> Result<[Self; LEN]> {
            let (mut items, mut array) = (decoded::<Self, S, P>(view)?, [const { None }; LEN]);
            for place in &mut array {
                *place = items.next().transpose()?;
            }
            Ok(array.map(|item| item.expect("the list has that many items")))
        }
    }
}

#[inline(always)]
pub(super) fn decoded<'a, T: Decode<'a, S>, S, P: Placement>(
    list: ListView<'a, T::View<'a, P>>,
) -> Result<impl Iterator<Item = Result<T>>> {
    let mut items = list.iter()?;
    Ok(core::iter::from_fn(move || Some(items.next_result()?.and_then(T::decode::<P>))))
}

storable! {
    /// A type that a list can hold. That is any field type but `u8`, because a `Vec<u8>` is stored
    /// as bytes.
    pub trait Item<S>: Field<S> {}
}

storable! {
    /// A type that an `Option` can hold. That is any field type but another `Option`, because there
    /// is only one NULL.
    pub trait Present<S>: Field<S> {
        /// What the getter returns for a newtype `N` around this type: `N` itself if creating it
        /// costs nothing, and otherwise the view of this type.
        type Outer<'a, P: Placement, N: Wrapper<Inner = Plain<Self>>>: FromField<'a>;

        fn decode_outer<'a, P: Placement, N: Wrapper<Inner = Plain<Self>>>(
            view: Self::Outer<'a, P, N>,
        ) -> Result<N>
        where
            Self: Decode<'a, S>;
    }
}

storable! {
    /// A type that a map's keys can have.
    pub trait Key<S> {}
}

pub const fn node<X: Field<S>, S>(name: &'static str) -> Node {
    X::NODE.named(name)
}

impl Node {
    pub const fn or_null(mut self) -> Self {
        (self.nullable, self.null_is_empty) = (true, false);
        self
    }

    pub const fn with_aliases(mut self, aliases: &'static [&'static str]) -> Self {
        self.aliases = aliases;
        self
    }

    pub const fn as_uuid(mut self) -> Self {
        let is_suitable = matches!(self.shape, Shape::Scalar(crate::DataType::FixedBinary(16)));
        assert!(
            is_suitable,
            "`uuid` is for a field that is a `Uuid` or a `[u8; 16]`, or an `Option` of one"
        );
        core::mem::forget(core::mem::replace(
            &mut self.shape,
            Shape::Scalar(crate::DataType::Uuid),
        ));
        self
    }

    pub const fn with_length(mut self, length: u32) -> Self {
        assert!(
            matches!(self.shape, Shape::List(_)),
            "`length` is for a field that is a list, or an `Option` of one"
        );
        assert!(
            length > 0 && length as usize <= crate::limits::MAX_FIXED_LIST_ITEMS,
            "`length` must be from 1 to `limits::MAX_FIXED_LIST_ITEMS`"
        );
        self.length = length;
        self
    }

    pub const fn of_enum(mut self, name: &'static str) -> Self {
        self.enum_name = Some(name);
        self
    }

    pub const fn with_default(mut self, write: fn(&Layout) -> Result<Vec<u8>>) -> Self {
        self.default = Some(write);
        self
    }
}

/// What the getter of a field of type `X` returns, in a view of placement `P`.
pub type Output<'a, X, S, P> = <View<'a, X, S, P> as FromField<'a>>::Outcome<View<'a, X, S, P>>;

pub type View<'a, X, S, P> = <X as Field<S>>::View<'a, P>;

/// Implements [`Present`]. With `by_value`, the getter of a newtype returns the newtype. With
/// `in_place`, it returns the view of the wrapped type.
#[doc(hidden)]
#[macro_export]
macro_rules! __present {
    ($how:ident [$($generics:tt)*] $type:ty, $style:ty $(, where $($bounds:tt)*)?) => {
        // Nothing is imported, as `$type` may have any name.
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::typed::derived::Present<$style> for $type $(where $($bounds)*)? {
            type Outer<'__a, __P: $crate::typed::Placement, __N: $crate::typed::derived::Wrapper<Inner = $crate::typed::derived::Plain<Self>>> =
                $crate::__present!(@view $how __N, $crate::typed::derived::View<'__a, Self, $style, __P>);

            #[inline(always)]
            fn decode_outer<'__a, __P: $crate::typed::Placement, __N: $crate::typed::derived::Wrapper<Inner = $crate::typed::derived::Plain<Self>>>(
                view: Self::Outer<'__a, __P, __N>,
            ) -> $crate::Result<__N>
            where
                Self: $crate::typed::derived::Decode<'__a, $style>,
            {
                $crate::__present!(@decode $how view, <Self as $crate::typed::derived::Decode<'__a, $style>>::decode::<__P>)
            }
        }
    };
    (@view by_value $outer:ty, $inner:ty) => { $outer };
    (@view in_place $outer:ty, $inner:ty) => { $inner };
    (@decode by_value $view:ident, $decode:expr) => { ::core::result::Result::Ok($view) };
    (@decode in_place $view:ident, $decode:expr) => {
        $decode($view).map(|inner| $crate::typed::derived::Wrapper::wrap($crate::typed::derived::Plain(inner)))
    };
}

/// Lets a type be a list item, and be wrapped in an `Option` or a newtype.
#[doc(hidden)]
#[macro_export]
macro_rules! __ordinary {
    ([$($generics:tt)*] $($rest:tt)*) => {
        $crate::__ordinary!(in_place [$($generics)*] $($rest)*);
    };
    ($how:ident [$($generics:tt)*] $type:ty, $style:ty $(, where $($bounds:tt)*)?) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::typed::derived::Item<$style> for $type $(where $($bounds)*)? {}

        $crate::__present!($how [$($generics)*] $type, $style $(, where $($bounds)*)?);
    };
}
pub(super) use {__ordinary as ordinary, __present as present};
