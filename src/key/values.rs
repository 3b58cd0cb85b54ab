//! Keys that are given as plain values, and not as a row.

use alloc::vec::Vec;
use core::cmp::Ordering;
use core::ops::Bound;

use super::compare::compare_all;
use super::desc::KeyDesc;
use super::encode::encode;
use super::hash::hash;
use super::operand::{Side, sides};
use crate::build::{Sink, ToField};
use crate::error::{Error, Result};
use crate::format::{Format, contract};
use crate::layout::{Layout, Place};
use crate::view::View;

/// The values of a key's fields, or of its first few fields, in key order. This trait is sealed.
///
/// It is implemented for tuples such as `("Oslo", 8.0)` or `(7,)`, and for arrays, slices and
/// `Vec`s. Each value can be anything that a builder [accepts](ToField) for that field.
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

/// The values of a key's first fields, written as a tuple so that they can be read like the fields
/// of a row.
#[derive(Clone, Debug, Default)]
pub(crate) struct Given {
    pub tuple: Vec<u8>,
    pub(super) len: usize,
}

/// A field of a [`Given`], which can be written more than once.
pub(super) struct GivenField<'a> {
    layout: &'a Layout,
    tuple: &'a mut Vec<u8>,
    place: Place,
}

impl GivenField<'_> {
    #[inline(always)]
    pub fn sink(&mut self) -> Sink<'_> {
        Sink::of_field(self.layout, contract::RULES, self.tuple, 0, self.place)
    }
}

impl<F: Format> KeyDesc<F> {
    /// Appends the encoding of `values` to `out`, as [`encode`](Self::encode) does for a row. You
    /// can give values for all of the key's fields, or only for the first few.
    ///
    /// A key starts with these values exactly if its encoding starts with the appended bytes.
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
    /// Fails if there are more values than the key has fields, or if a value does not suit its
    /// field. `out` is then unchanged.
    pub fn encode_values(&self, values: impl KeyValues, out: &mut Vec<u8>) -> Result<()> {
        let mut given = Given::default();
        self.give(&values, &mut given)?;
        encode(self.sides_of(&given), out);
        Ok(())
    }

    /// Returns the range of bytes that covers every entry whose key starts with these values,
    /// whatever bytes follow the key. Pass it to `BTreeMap::range`, or use its bounds to scan a
    /// store.
    ///
    /// ```
    /// use std::collections::BTreeSet;
    /// use tupleview::key::{KeyDesc, Order};
    ///
    /// let desc = tupleview::TupleDesc::new(&"city:text".parse()?)?;
    /// let (key, mut index) = (KeyDesc::new(&desc, [("city", Order::ASCENDING)])?, BTreeSet::new());
    /// for (city, row_id) in [("Oslo", 0), ("Oslo", u64::MAX), ("Oslob", 1)] {
    ///     let mut entry = Vec::new();
    ///     key.encode_values((city,), &mut entry)?;
    ///     entry.extend(row_id.to_be_bytes());
    ///     index.insert(entry);
    /// }
    /// assert_eq!(index.range(key.prefix_range(("Oslo",))?).count(), 2);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails if there are more values than the key has fields, or if a value does not suit its
    /// field.
    #[allow(clippy::type_complexity, reason = "it is the pair that `RangeBounds` takes")]
    pub fn prefix_range(&self, values: impl KeyValues) -> Result<(Bound<Vec<u8>>, Bound<Vec<u8>>)> {
        let mut start = Vec::new();
        self.encode_values(values, &mut start)?;
        // The range ends at the smallest byte string that is greater than every string with this
        // prefix.
        let last = start.iter().rposition(|&byte| byte != u8::MAX);
        let end = last.map(|last| [&start[..last], &[start[last] + 1]].concat());
        Ok((Bound::Included(start), end.map_or(Bound::Unbounded, Bound::Excluded)))
    }

    /// Returns the [hash](Self::hash) of a row whose key has these values.
    ///
    /// # Errors
    /// Fails unless there is exactly one value for each field of the key, and each value suits its
    /// field.
    pub fn hash_values(&self, values: impl KeyValues) -> Result<u64> {
        let mut given = Given::default();
        self.give(&values, &mut given)?;
        self.check_complete(&given).map(|()| hash(self.sides_of(&given)))
    }

    /// Compares a row's key with `values`, as a binary search needs to. If there are values only
    /// for the first few fields, only those fields are compared.
    ///
    /// # Errors
    /// Fails if there are more values than the key has fields, if a value does not suit its field,
    /// or if the view does not have the schema of the key's descriptor.
    pub fn compare_values(&self, view: View<'_, F>, values: impl KeyValues) -> Result<Ordering> {
        let mut given = Given::default();
        self.give(&values, &mut given)?;
        self.desc.check_shown_by(view.layout())?;
        Ok(match self.lies_in(view.layout()) {
            true => compare_all(
                sides(&self.parts, view.as_bytes(), view.layout().rules()),
                self.sides_of(&given),
            ),
            false => compare_all(self.read(view), self.sides_of(&given)),
        })
    }

    /// Writes `values` into `given`, replacing what it held.
    #[inline(always)]
    pub(crate) fn give(&self, values: &impl KeyValues, given: &mut Given) -> Result<()> {
        self.give_with(values, given, |_, value, field| field.sink().filled_by(value))
    }

    #[inline(always)]
    pub(super) fn give_with(
        &self,
        values: &impl KeyValues,
        given: &mut Given,
        mut write: impl FnMut(usize, &dyn ToField, &mut GivenField<'_>) -> Result<()>,
    ) -> Result<()> {
        let (layout, Given { tuple, len }) = (&*self.alone, given);
        *tuple = Vec::with_capacity(layout.min_size() + 64);
        tuple.resize(layout.min_size(), 0);
        *len = 0;
        values.each(|value| {
            *len += 1;
            let Some(&place) = layout.places().get(*len - 1) else { return Ok(()) };
            write(*len - 1, value, &mut GivenField { layout, tuple, place })
                .map_err(|error| layout.blame(place, error))
        })?;
        if *len > self.parts.len() {
            Err(Error::count_mismatch(self.parts.len(), *len))
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(super) fn check_complete(&self, given: &Given) -> Result<()> {
        if given.len < self.parts.len() {
            let error = Error::count_mismatch(self.parts.len(), given.len);
            return Err(self.alone.blame(self.alone.places()[given.len], error));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn sides_of<'a>(&'a self, given: &'a Given) -> impl Iterator<Item = Side<'a>> {
        sides(&self.alone_parts[..given.len], &given.tuple, contract::RULES)
    }
}
