//! The field types that hold others: `Option`, lists, arrays, sets and maps.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use super::array::ArrayView;
use super::placement::Placement;
use super::storable::{Decode, Field, Item, Key, Present, Style, container, decoded, ordinary};
use crate::build::Sink;
use crate::error::Result;
use crate::layout::{Hold, Node, Shape};
use crate::view::{ListView, MapView};

impl<T: Present<S>, S: Style> Field<S> for Option<T> {
    const NODE: Node = T::NODE.or_null();

    type View<'a, P: Placement> = Option<T::View<'a, P>>;

    #[inline(always)]
    fn write(&self, sink: Sink<'_>) -> Result<()> {
        T::write_option(self.as_ref(), sink)
    }
}

impl<'a, T: Present<S> + Decode<'a, S>, S: Style> Decode<'a, S> for Option<T> {
    #[inline]
    fn decode<P: Placement>(view: Self::View<'a, P>) -> Result<Self> {
        view.map(T::decode::<P>).transpose()
    }
}

impl<T: Present<S>, S: Style> Item<S> for Option<T> {}

impl<T: Item<S>, S: Style> Field<S> for Vec<T> {
    const NODE: Node = container::<S>(Shape::List(Hold::Constant(const { &T::NODE })));

    type View<'a, P: Placement> = ListView<'a, T::View<'a, P>>;

    #[inline(always)]
    fn write(&self, sink: Sink<'_>) -> Result<()> {
        T::write_list(self, sink)
    }
}

impl<'a, T: Item<S> + Decode<'a, S>, S: Style> Decode<'a, S> for Vec<T> {
    #[inline]
    fn decode<P: Placement>(view: Self::View<'a, P>) -> Result<Self> {
        T::decode_list::<P>(view)
    }
}

ordinary!([T: Item<S>, S: Style] Vec<T>, S);

impl<T: Item<S>, S: Style, const N: usize> Field<S> for [T; N] {
    const NODE: Node = Node::constant(Shape::List(Hold::Constant(const { &T::NODE })));

    type View<'a, P: Placement> = ArrayView<'a, T::View<'a, P>, N>;

    #[inline(always)]
    fn write(&self, sink: Sink<'_>) -> Result<()> {
        T::write_list(self, sink)
    }
}

impl<'a, T: Item<S> + Decode<'a, S>, S: Style, const N: usize> Decode<'a, S> for [T; N] {
    #[inline]
    fn decode<P: Placement>(view: Self::View<'a, P>) -> Result<Self> {
        T::decode_array::<P, N>(*view)
    }
}

ordinary!([T: Item<S>, S: Style, const N: usize] [T; N], S);

macro_rules! set {
    ($set:ty, [$($hasher:ident)?], [$($decodes:tt)*], |$this:ident| $in_order:expr) => {
        impl<T: Field<S> + Ord, S: Style, $($hasher)?> Field<S> for $set {
            const NODE: Node = container::<S>(Shape::List(Hold::Constant(const { &T::NODE })));

            type View<'a, P: Placement> = ListView<'a, T::View<'a, P>>;

            #[inline]
            fn write(&self, sink: Sink<'_>) -> Result<()> {
                let ($this, mut list) = (self, sink.list(self.len())?);
                for item in $in_order {
                    list.push_with(|sink| T::write(item, sink))?;
                }
                list.finish()
            }
        }

        impl<'a, T, S: Style, $($hasher)?> Decode<'a, S> for $set
        where
            T: Decode<'a, S> + Ord,
            $($decodes)*
        {
            fn decode<P: Placement>(view: Self::View<'a, P>) -> Result<Self> {
                decoded::<T, S, P>(view)?.collect()
            }
        }

        ordinary!([T: Field<S> + Ord, S: Style, $($hasher)?] $set, S);
    };
}

set!(BTreeSet<T>, [], [], |set| set);

#[cfg(feature = "std")]
set!(
    std::collections::HashSet<T, H>,
    [H],
    [T: core::hash::Hash, H: core::hash::BuildHasher + Default],
    |set| set.iter().collect::<BTreeSet<_>>()
);

macro_rules! map {
    ($map:ty, [$($hasher:ident)?], [$($decodes:tt)*], |$this:ident| $in_order:expr) => {
        impl<K: Field<S> + Key<S> + Ord, V: Field<S>, S: Style, $($hasher)?> Field<S> for $map {
            const NODE: Node = container::<S>(Shape::Map(Hold::Constant(const {
                &[K::NODE.named("key"), V::NODE.named("value")]
            })));

            type View<'a, P: Placement> = MapView<'a, K::View<'a, P>, V::View<'a, P>>;

            #[inline(always)]
            fn write(&self, sink: Sink<'_>) -> Result<()> {
                let $this = self;
                sink.map(self.len())?.finish_by(
                    $in_order,
                    #[inline(always)]
                    |key, sink| K::write(key, sink),
                    #[inline(always)]
                    |value, sink| V::write(value, sink),
                )
            }
        }

        /// If a key is repeated, its last value wins, as in Fory's own decoders.
        impl<'a, K, V, S, $($hasher)?> Decode<'a, S> for $map
        where
            K: Decode<'a, S> + Key<S> + Ord,
            V: Decode<'a, S>,
            S: Style,
            $($decodes)*
        {
            fn decode<P: Placement>(view: Self::View<'a, P>) -> Result<Self> {
                let keys = decoded::<K, S, P>(view.keys())?;
                let values = decoded::<V, S, P>(view.values())?;
                keys.zip(values).map(|(key, value)| Ok((key?, value?))).collect()
            }
        }

        ordinary!([K: Field<S> + Key<S> + Ord, V: Field<S>, S: Style, $($hasher)?] $map, S);
    };
}

map!(BTreeMap<K, V>, [], [], |map| map.iter());

#[cfg(feature = "std")]
map!(
    std::collections::HashMap<K, V, H>,
    [H],
    [K: core::hash::Hash, H: core::hash::BuildHasher + Default],
    |map| map.iter().collect::<BTreeMap<_, _>>().iter().map(|(&key, &value)| (key, value))
);
