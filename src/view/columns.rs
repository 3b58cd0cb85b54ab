//! One handle for several fields.

use alloc::format;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use super::column::{Column, FieldKey};
use super::from_field::ColumnType;
use crate::check::{Expectations, Handles};
use crate::error::{Error, Result};
use crate::format::WORD;
use crate::layout::{Layout, Place};

/// A handle to as many as 16 fields, whose names and types [`Layout::columns`] has checked once.
///
/// [`View::get`](crate::View::get) reads all the fields, and
/// [`Builder::write`](crate::Builder::write) builds a row from them. Both check that the handle
/// suits the descriptor once per row, instead of once per field. Like a [`Column`], this handle
/// borrows nothing and works with every descriptor of the same schema.
///
/// ```
/// use tupleview::{TupleBuilder, TupleDesc, TupleView};
///
/// let desc = TupleDesc::new(&"id:i64, to:i64, weight:f64, note:text?".parse()?)?;
/// let edge = desc.columns::<(i64, i64, f64)>(["id", "to", "weight"])?;
/// let mut builder = TupleBuilder::new(&desc);
/// let bytes = builder.write(&edge, (1, 2, 0.5))?;
/// assert_eq!(TupleView::new(&desc, bytes)?.get(&edge), (1, 2, 0.5));
/// # Ok::<(), tupleview::Error>(())
/// ```
pub struct Columns<T> {
    pub(crate) handles: Handles,
    /// See [`unset_bits`].
    pub(crate) unset_bits: u64,
    // Covariant in `T`, like a `Column`. What the handles prove does not depend on `T`.
    values: PhantomData<fn() -> T>,
}

/// Returns the one-word null bitmap of a row in which only `columns` are set. Returns all ones if
/// such a row cannot be written without a builder's usual bookkeeping.
///
/// Each of `columns` is the place of a field, and whether that field's own handle has a turn.
fn unset_bits(layout: &Layout, columns: &[(Place, bool)]) -> u64 {
    let is_set = |place: &Place| columns.iter().any(|(set, _)| set.index == place.index);
    let unset = layout.places().iter().filter(|place| !is_set(place));
    let slots = columns.iter().filter(|(place, _)| place.width == 0);
    let is_plain = columns.iter().all(|&(_, has_turn)| has_turn)
        && slots.is_sorted_by_key(|(place, _)| place.offset)
        && layout.null_bitmap_size() <= WORD
        && unset.clone().all(|place| place.nullable)
        && !layout.reserves_room();
    let bits = unset.filter_map(|place| place.null_bit()).map(|bit| 1 << bit);
    if is_plain { bits.sum() } else { u64::MAX }
}

impl<T> Clone for Columns<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Columns<T> {}

impl<T> fmt::Debug for Columns<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Columns<{}>", core::any::type_name::<T>())
    }
}

impl Layout {
    /// Returns one handle for several fields. `T` is a tuple of their types, each of which follows
    /// the rules of [`column`](Self::column). [`Columns`] has an example.
    ///
    /// Any fields can be read together. To write a row through the handle, the fields must include
    /// every field that is not nullable.
    ///
    /// # Errors
    /// Fails if the number of `keys` differs from the number of types, if a key is unknown or
    /// repeated, or if a field cannot be read as the type given for it.
    pub fn columns<T: ColumnTypes>(
        &self,
        keys: impl IntoIterator<Item = impl FieldKey>,
    ) -> Result<Columns<T>> {
        let indexes = keys.into_iter().map(|key| key.shown_index(self));
        let indexes = indexes.collect::<Result<Vec<_>>>()?;
        if indexes.len() != T::LEN {
            let (types, names) = (T::LEN, indexes.len());
            let why = format!("give one name for each type (types: {types}, names: {names})");
            return Err(Error::invalid_input(why));
        }
        if let Some(at) = (0..T::LEN).find(|&at| indexes[..at].contains(&indexes[at])) {
            let repeated = Error::invalid_input("the name is repeated");
            return Err(self.blame(self.shown()[indexes[at]], repeated));
        }
        let columns = T::columns(self, &indexes)?;
        let handles: Vec<_> = columns.iter().map(|column| column.handle).collect();
        let places = columns.iter().map(|column| (column.handle.place(), column.turn != 0));
        Ok(Columns {
            handles: Handles::new(self, &handles, T::EXPECTATIONS),
            unset_bits: unset_bits(self, &places.collect::<Vec<_>>()),
            values: PhantomData,
        })
    }
}

/// A Rust tuple of 1 to 16 [`ColumnType`]s, which gives the types of a [`Columns`] handle. This
/// trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the types of several fields",
    note = "write a tuple of 1 to 16 field types, such as `(i64, Option<&str>)`; for one, `(i64,)`",
    note = "a text is a `&str`, a binary a `&[u8]`, and a list a `ListView<T>`"
)]
pub trait ColumnTypes {
    #[doc(hidden)]
    const LEN: usize;

    #[doc(hidden)]
    const EXPECTATIONS: Expectations;

    #[doc(hidden)]
    fn columns(layout: &Layout, indexes: &[usize]) -> Result<Vec<Column<()>>>;
}

/// Calls `$each!` once for each tuple length from 1 to 16. For each element, it passes the index
/// and two names to use as type parameters.
macro_rules! for_tuples {
    ($each:ident) => {
        for_tuples!($each [] 0 A0 B0, 1 A1 B1, 2 A2 B2, 3 A3 B3, 4 A4 B4, 5 A5 B5, 6 A6 B6, 7 A7 B7,
            8 A8 B8, 9 A9 B9, 10 A10 B10, 11 A11 B11, 12 A12 B12, 13 A13 B13, 14 A14 B14, 15 A15 B15,);
    };
    ($each:ident [$($done:tt)*]) => {};
    ($each:ident [$($done:tt)*] $index:tt $type:ident $other:ident, $($rest:tt)*) => {
        $each!($($done)* $index $type $other,);
        for_tuples!($each [$($done)* $index $type $other,] $($rest)*);
    };
}
pub(crate) use for_tuples;

macro_rules! column_types {
    ($($index:tt $type:ident $other:ident,)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($type: ColumnType),*> ColumnTypes for ($($type,)*) {
            const LEN: usize = [$($index),*].len();
            const EXPECTATIONS: Expectations = Expectations::new(&[$($type::EXPECTED),*]);

            fn columns(layout: &Layout, indexes: &[usize]) -> Result<Vec<Column<()>>> {
                Ok([$(layout.column::<$type>(indexes[$index])?.erased()),*].into())
            }
        }
    };
}

for_tuples!(column_types);
