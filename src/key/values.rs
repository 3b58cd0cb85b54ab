//! Keys that are given as plain values, and not as a row.

use alloc::vec::Vec;
use core::cmp::Ordering;

use super::compare::{Side, compare_parts};
use super::desc::KeyDesc;
use super::encode::encode;
use super::hash::hash;
use super::part::Part;
use crate::build::{Sink, ToField};
use crate::error::{Error, Result};
use crate::format::{Format, contract};
use crate::view::View;

/// A value for each of the first fields of a key: a tuple such as `("Oslo", 8.0)` or `(7,)`, or an
/// array, slice or `Vec`. Each is anything that a builder [takes](ToField) for that field. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the values of a key",
    note = "pass a tuple with a value for each field; for one field, `(value,)`"
)]
pub trait KeyValues: Sealed {}

impl<T: Sealed> KeyValues for T {}

pub trait Sealed {
    fn each(&self, visit: impl FnMut(&dyn ToField) -> Result<()>) -> Result<()>;
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: ToField, $($rest: ToField),*> Sealed for ($first, $($rest,)*) {
            #[allow(non_snake_case)]
            #[inline(always)]
            fn each(&self, mut visit: impl FnMut(&dyn ToField) -> Result<()>) -> Result<()> {
                let ($first, $($rest,)*) = self;
                visit($first)$(.and_then(|()| visit($rest)))*
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H);

macro_rules! sequences {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<T: ToField, $($generics)*> Sealed for $type {
            fn each(&self, mut visit: impl FnMut(&dyn ToField) -> Result<()>) -> Result<()> {
                self.iter().try_for_each(|value| visit(value))
            }
        }
    )*};
}

sequences!([] [T], [] Vec<T>, [const N: usize] [T; N]);

impl<T: Sealed + ?Sized> Sealed for &T {
    #[inline(always)]
    fn each(&self, visit: impl FnMut(&dyn ToField) -> Result<()>) -> Result<()> {
        T::each(self, visit)
    }
}

/// The first fields of a key, written as a tuple so that they read as those of a row do.
#[derive(Clone, Debug, Default)]
pub(crate) struct Given {
    tuple: Vec<u8>,
    len: usize,
}

impl<F: Format> KeyDesc<F> {
    /// As [`encode`](Self::encode), for the values of the first fields, or of all.
    ///
    /// The keys that start with those values are the ones whose bytes start with these. So they lie
    /// from these bytes up to the same with a 255 appended.
    ///
    /// ```
    /// use tupleview::key::{KeyDesc, Order};
    ///
    /// let desc = tupleview::TupleDesc::new(&"city:text, id:i64".parse()?)?;
    /// let key = KeyDesc::new(&desc, [("city", Order::ASCENDING), ("id", Order::ASCENDING)])?;
    /// let (mut city, mut whole) = (Vec::new(), Vec::new());
    /// key.encode_values(("Oslo",), &mut city)?;
    /// key.encode_values(("Oslo", 7), &mut whole)?;
    /// assert!(whole.starts_with(&city));
    /// assert_eq!(key.decode(&whole)?.view().try_get::<i64>("id")?, 7);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// There are too many values, or one does not suit its field. `out` is then unchanged.
    pub fn encode_values(&self, values: impl KeyValues, out: &mut Vec<u8>) -> Result<()> {
        let mut given = Given::default();
        self.give(&values, &mut given)?;
        encode(self.parts_of(&given), &given.tuple, contract::RULES, out);
        Ok(())
    }

    /// The [hash](Self::hash) of a row whose key has these values.
    ///
    /// # Errors
    /// There is not a value for each field, or one does not suit its field.
    pub fn hash_values(&self, values: impl KeyValues) -> Result<u64> {
        let mut given = Given::default();
        self.give(&values, &mut given)?;
        self.hash_given(&given)
    }

    /// Orders a row and the values of the first fields, or of all, as for a binary search.
    ///
    /// # Errors
    /// There are too many values, or one does not suit its field.
    ///
    /// # Panics
    /// If the view is of another descriptor.
    pub fn compare_values(&self, view: View<'_, F>, values: impl KeyValues) -> Result<Ordering> {
        let mut given = Given::default();
        self.give(&values, &mut given).map(|()| self.compare_given(view, &given))
    }

    /// Replaces what `given` held, and keeps its room.
    #[inline]
    pub(crate) fn give(&self, values: &impl KeyValues, given: &mut Given) -> Result<()> {
        let (desc, Given { tuple, len }) = (&self.alone, given);
        tuple.clear();
        tuple.reserve(desc.min_size() + 64);
        tuple.resize(desc.min_size(), 0);
        *len = 0;
        values.each(|value| {
            let too_many = || Error::count_mismatch(self.parts.len(), *len + 1);
            let place = *desc.places().get(*len).ok_or_else(too_many)?;
            *len += 1;
            let sink = Sink::of_field(desc, contract::RULES, tuple, 0, place);
            sink.filled_by(value).map_err(|error| desc.blame(place, error))
        })
    }

    #[inline]
    pub(crate) fn hash_given(&self, given: &Given) -> Result<u64> {
        if given.len < self.parts.len() {
            return Err(Error::count_mismatch(self.parts.len(), given.len));
        }
        Ok(hash(&self.alone_parts, &given.tuple, contract::RULES))
    }

    #[inline]
    pub(crate) fn compare_given(&self, view: View<'_, F>, given: &Given) -> Ordering {
        let (record, rules) = (self.bytes_of(view), view.layout().rules());
        let parts = self.parts.iter().zip(self.parts_of(given));
        parts
            .map(|(ours, theirs)| {
                compare_parts(
                    Side(ours, record, rules),
                    Side(theirs, &given.tuple, contract::RULES),
                )
            })
            .find(|ordering| ordering.is_ne())
            .unwrap_or(Ordering::Equal)
    }

    fn parts_of(&self, given: &Given) -> &[Part] {
        &self.alone_parts[..given.len]
    }
}
