//! `Box<T>` and `Arc<T>`, which are stored as `T` is.
//!
//! One impl cannot cover every `Box<T>`. Another crate may implement `Record` for a box of its own
//! type, so the compiler would report an overlap with the impl for every `Record`, which generic
//! code needs in order to nest a `T: Tuple`. Each type therefore has impls for its own box. The
//! library's types get them here, and other types from their derive or from `stored!`.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Deref;

use bytes::Bytes;

use super::storable::{Key, Rows};
use crate::format::for_scalar_types;
use crate::scalar::Decimal;

/// Lets generated code name `Box` in a crate that has neither `std` nor `alloc` in scope.
pub type Boxed<T> = Box<T>;

/// What a `Box` or an `Arc` holds.
pub type Pointee<P> = <P as Deref>::Target;

/// Lets a pointer stand wherever its target can, in one style.
#[doc(hidden)]
#[macro_export]
macro_rules! __pointer {
    ([$($generics:tt)*] $pointer:ty, $style:ty $(, where $($bounds:tt)*)?) => {
        const _: () = {
            use $crate::typed::derived::{self as __d, Pointee as __Pointee};

            #[diagnostic::do_not_recommend]
            impl<$($generics)*> __d::Field<$style> for $pointer
            where
                __Pointee<Self>: __d::Field<$style>,
                $($($bounds)*)?
            {
                const NODE: __d::Node = <__Pointee<Self> as __d::Field<$style>>::NODE;

                type View<'__a, __P: $crate::typed::Placement> = __d::View<'__a, __Pointee<Self>, $style, __P>;

                #[inline(always)]
                fn write(&self, sink: $crate::Sink<'_>) -> $crate::Result<()> {
                    <__Pointee<Self> as __d::Field<$style>>::write(self, sink)
                }
            }

            #[diagnostic::do_not_recommend]
            impl<'__a, $($generics)*> __d::Decode<'__a, $style> for $pointer
            where
                __Pointee<Self>: __d::Decode<'__a, $style>,
                $($($bounds)*)?
            {
                #[inline]
                fn decode<__P: $crate::typed::Placement>(view: Self::View<'__a, __P>) -> $crate::Result<Self> {
                    <__Pointee<Self> as __d::Decode<'__a, $style>>::decode::<__P>(view).map(Self::new)
                }
            }

            #[diagnostic::do_not_recommend]
            impl<$($generics)*> __d::Item<$style> for $pointer
            where
                __Pointee<Self>: __d::Item<$style>,
                $($($bounds)*)?
            {}

            $crate::__present!(in_place [$($generics)*] $pointer, $style,
                where __Pointee<Self>: __d::Present<$style>, $($($bounds)*)?);
        };
    };
}

/// Lets the `Box` of a type stand wherever the type can, in one style.
#[doc(hidden)]
#[macro_export]
macro_rules! __boxed {
    ([$($generics:tt)*] $type:ty, $($rest:tt)*) => {
        $crate::__pointer!([$($generics)*] $crate::typed::derived::Boxed<$type>, $($rest)*);
    };
}
pub(super) use __boxed as boxed;

__pointer!([T, S] Arc<T>, S);

#[diagnostic::do_not_recommend]
impl<T: Key<Rows<B, N>>, const B: bool, const N: bool> Key<Rows<B, N>> for Arc<T> {}

#[diagnostic::do_not_recommend]
impl<T: Key<Rows<B, N>>, const B: bool, const N: bool> Key<Rows<B, N>> for Box<T> {}

macro_rules! boxed_scalars {
    ($($type:ty $(: $variant:ident)?),*) => { $(boxed!([S] $type, S);)* };
}

for_scalar_types!(boxed_scalars);
boxed_scalars!(usize, isize, Decimal, char, String, Box<str>, Box<[u8]>, Bytes);
boxed!(['b, S] &'b str, S);
boxed!(['b, S] &'b [u8], S);
boxed!(['b, S] Cow<'b, str>, S);
boxed!(['b, S] Cow<'b, [u8]>, S);
boxed!([T, S] Option<T>, S);
boxed!([T, S] Arc<T>, S);
boxed!([T, S] Vec<T>, S);
boxed!([T, S, const N: usize] [T; N], S);
boxed!([T, S] BTreeSet<T>, S);
boxed!([K, V, S] BTreeMap<K, V>, S);
#[cfg(feature = "std")]
boxed!([T, H, S] std::collections::HashSet<T, H>, S);
#[cfg(feature = "std")]
boxed!([K, V, H, S] std::collections::HashMap<K, V, H>, S);
