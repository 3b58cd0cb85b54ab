//! Conversions, written in safe code, that store one type as another.

use alloc::vec::Vec;

use super::placement::Fixed;
use super::storable::{AnyUnit, Decode, Digits, Field, Tuples, View};
use super::wrapper::Wrappable;
use crate::check::{CheckedCell, Expected};
use crate::error::Result;
use crate::format::RowFormat;
use crate::layout::Node;
use crate::view::{ColumnType, FromField, outcome};

/// A conversion that stores a `T` as another type, which the derives already support.
///
/// For a type of your own, implement `Convert` on the type and call [`stored!`](crate::stored). You
/// can then use the type wherever a field type is allowed.
///
/// For a type from another crate, implement `Convert<TheirType>` on a marker type, and name the
/// marker in an attribute on the field: `with = "Marker"`, `with = "Option<Marker>"` or
/// `with = "Vec<Marker>"`.
///
/// In both cases the getter returns a `Result<T>`.
///
/// ```
/// use std::net::SocketAddr;
/// use tupleview::typed::Convert;
/// use tupleview::{ErrorKind, Result, Tuple};
///
/// #[derive(Debug, PartialEq)]
/// struct Percent(u8);
///
/// impl Convert for Percent {
///     type As<'a> = u8;
///
///     fn to_stored(percent: &Self) -> Result<u8> {
///         Ok(percent.0)
///     }
///
///     fn from_stored(number: u8) -> Result<Self> {
///         let too_large = || ErrorKind::DoesNotFit { target: "a percentage".into() }.into();
///         (number <= 100).then_some(Self(number)).ok_or_else(too_large)
///     }
/// }
/// tupleview::stored!(Percent);
///
/// struct AsText;
///
/// impl Convert<SocketAddr> for AsText {
///     type As<'a> = String;
///
///     fn to_stored(address: &SocketAddr) -> Result<String> {
///         Ok(address.to_string())
///     }
///
///     fn from_stored(text: String) -> Result<SocketAddr> {
///         text.parse().map_err(|_| ErrorKind::InvalidInput("not an address".into()).into())
///     }
/// }
///
/// #[derive(Tuple)]
/// struct Server {
///     load: Percent,
///     #[tuple(with = "AsText")]
///     address: SocketAddr,
/// }
///
/// let bytes = Server { load: Percent(35), address: ([10, 0, 0, 1], 80).into() }.to_tuple()?;
/// let server = Server::view_tuple(&bytes)?;
/// assert_eq!((server.load()?, server.address()?.port()), (Percent(35), 80));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no conversion for `{T}`",
    note = "implement `tupleview::typed::Convert<{T}>` for it",
    note = "for a field that is an `Option` or a `Vec`, write `with = \"Option<..>\"` or `with = \"Vec<..>\"`"
)]
pub trait Convert<T = Self> {
    /// The type that is stored, which can be any field type. It may borrow from the value or from
    /// the bytes, as `&'a str` does.
    type As<'a>;

    /// Converts `value` to the stored type, for writing.
    ///
    /// # Errors
    /// Return an error if `value` cannot be represented in the stored type. The library adds the
    /// name of the field to the error.
    fn to_stored(value: &T) -> Result<Self::As<'_>>;

    /// Converts a stored value back to a `T`. The value may come from untrusted bytes, so this
    /// function must not panic.
    ///
    /// # Errors
    /// Return an error if `stored` does not represent a valid `T`. The library adds the name of the
    /// field to the error.
    fn from_stored(stored: Self::As<'_>) -> Result<T>;
}

impl<T, C: Convert<T>> Convert<Option<T>> for Option<C> {
    type As<'a> = Option<C::As<'a>>;

    fn to_stored(value: &Option<T>) -> Result<Self::As<'_>> {
        value.as_ref().map(C::to_stored).transpose()
    }

    fn from_stored(stored: Self::As<'_>) -> Result<Option<T>> {
        stored.map(C::from_stored).transpose()
    }
}

impl<T, C: Convert<T>> Convert<Vec<T>> for Vec<C> {
    type As<'a> = Vec<C::As<'a>>;

    fn to_stored(values: &Vec<T>) -> Result<Self::As<'_>> {
        values.iter().map(C::to_stored).collect()
    }

    fn from_stored(stored: Self::As<'_>) -> Result<Vec<T>> {
        stored.into_iter().map(C::from_stored).collect()
    }
}

/// Lets a type that implements [`Convert`](crate::typed::Convert) be a field of a struct that
/// derives `Row` or `Tuple`.
///
/// | Call | The getter returns |
/// |---|---|
/// | `stored!(Type)` | `Result<Type>`. The stored type must be a scalar, a text or bytes. |
/// | `stored!(Type, in_place)` | the same as the getter of the stored type, such as `&str`. Use this form if creating a `Type` would allocate. |
/// | `stored!(impl[T: Bound] Type<T>, in_place)` | the same as the form above, for a generic type |
///
/// Every form also lets builders accept the type. The first form also lets run-time views and
/// handles read it.
#[macro_export]
macro_rules! stored {
    (impl[$($generics:tt)*] $type:ty, in_place) => {
        $crate::__converted!(in_place [$($generics)*] $type, __S);
    };
    (impl[$($generics:tt)*] $type:ty) => {
        $crate::__converted!(by_value [$($generics)*] $type, __S::Converted);

        impl<$($generics)*> $crate::typed::derived::Wrapper for $type {
            type Inner = $crate::typed::derived::Loaded<Self>;

            #[inline(always)]
            fn wrap(loaded: Self::Inner) -> Self {
                loaded.0
            }

            #[inline(always)]
            fn into_inner(self) -> Self::Inner {
                $crate::typed::derived::Loaded(self)
            }
        }

        $crate::__fits!([$($generics)*] $type);
    };
    ($type:ty $(, $how:ident)?) => {
        $crate::stored!(impl[] $type $(, $how)?);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __fits {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> $crate::Fits<Self> for $type where for<'__x> Self: $crate::ToField {}

        impl<$($generics)*> $crate::Fits<::core::option::Option<Self>> for $type
        where
            for<'__x> Self: $crate::ToField
        {}
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __converted {
    ($how:ident [$($generics:tt)*] $type:ty, $style:ty) => {
        const _: () = {
            use $crate::typed::derived::{self as __d, As as __As};

            impl<$($generics)*> $crate::ToField for $type
            where
                for<'__x> __As<'__x, Self>: $crate::ToField,
            {
                #[inline]
                fn write_to(&self, sink: $crate::Sink<'_>) -> $crate::Result<()> {
                    $crate::ToField::write_to(&<Self as $crate::typed::Convert>::to_stored(self)?, sink)
                }
            }

            $crate::__converted!(@after [$($generics)*] $how $type, $style, [
                for<'__x> __As<'__x, Self>: __d::Decode<'__x, $style> + __d::Present<$style>
            ]);
        };
    };
    (@after [$($generics:tt)*] $how:ident $type:ty, $style:ty, [$($bound:tt)*]) => {
        impl<__S: __d::Style, $($generics)*> __d::Field<__S> for $type where $($bound)* {
            const NODE: __d::Node =
                $crate::__converted!(@node $how <__As<'static, Self> as __d::Field<$style>>::NODE);

            type View<'__a, __P: $crate::typed::Placement> =
                $crate::__present!(@view $how Self, __d::View<'__a, __As<'__a, Self>, $style, __P>);

            #[inline]
            fn write(&self, sink: $crate::Sink<'_>) -> $crate::Result<()> {
                __d::write_converted::<Self, Self, $style>(self, sink)
            }
        }

        impl<'__a, __S: __d::Style, $($generics)*> __d::Decode<'__a, __S> for $type where $($bound)* {
            #[inline]
            fn decode<__P: $crate::typed::Placement>(view: Self::View<'__a, __P>) -> $crate::Result<Self> {
                $crate::__converted!(@decode $how view, <__As<'__a, Self> as __d::Decode<'__a, $style>>::decode::<__P>)
            }
        }

        impl<const __B: bool, const __N: bool, $($generics)*> __d::Key<__d::Rows<__B, __N>> for $type
        where
            for<'__x> __As<'__x, Self>: __d::Key<__d::Rows<__B, __N>>,
        {}

        $crate::__ordinary!($how [__S: __d::Style, $($generics)*] $type, __S, where $($bound)*);
        $crate::__boxed!([__S, $($generics)*] $type, __S);
    };
    (@node by_value $node:expr) => { __d::flat($node) };
    (@node in_place $node:expr) => { $node };
    (@decode by_value $view:ident, $decode:expr) => { ::core::result::Result::Ok($view) };
    (@decode in_place $view:ident, $decode:expr) => {
        <Self as $crate::typed::Convert>::from_stored($decode($view)?)
    };
}

/// The stored type of a `T` that implements `Convert` for itself.
pub type As<'a, T> = <T as Convert>::As<'a>;

/// Writes `value` by the conversion `C`.
#[inline(always)]
pub fn write_converted<C: Convert<T>, T, S>(value: &T, sink: crate::Sink<'_>) -> Result<()>
where
    for<'a> C::As<'a>: Decode<'a, S>,
{
    Field::write(&C::to_stored(value)?, sink)
}

/// Returns `node`, and panics unless it is a scalar. The view of a list, map or struct depends on
/// its placement, which [`Loaded`] cannot know.
pub const fn flat(node: Node) -> Node {
    assert!(
        node.scalar().is_some(),
        "a type that is stored as a list, map or struct needs `in_place`: see `tupleview::stored!`"
    );
    node
}

/// A value that was converted from a scalar, a text or bytes.
pub struct Loaded<T>(pub T);

impl<T> Wrappable for Loaded<T> {}

/// Scalars, text and bytes have the same getters in every style and placement, so any style will do
/// that supports all of them, as this one does.
type Any = Tuples<(Digits<38, 0>, AnyUnit)>;
type Scalar<'a, T> = View<'a, As<'a, T>, Any, Fixed<RowFormat>>;

impl<T: Convert> ColumnType for Loaded<T>
where
    for<'a> As<'a, T>: Decode<'a, Any>,
{
    const EXPECTED: Expected = Scalar::<T>::EXPECTED;
    const IS_CONVERTED: bool = true;

    #[inline(always)]
    fn accepts(node: &Node) -> bool {
        Scalar::<T>::accepts(node)
    }
}

impl<'a, T: Convert> FromField<'a> for Loaded<T>
where
    for<'b> As<'b, T>: Decode<'b, Any>,
{
    outcome!(fallible);

    #[inline(always)]
    fn read(cell: CheckedCell<'a>) -> Result<Self> {
        let stored = As::<'a, T>::decode::<Fixed<RowFormat>>(FromField::read(cell)?);
        stored.and_then(T::from_stored).map(Self).map_err(|error| cell.blame(error))
    }
}
