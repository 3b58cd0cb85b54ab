//! Several handles as one.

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

/// Up to 16 fields whose names and types were checked once, by [`Layout::columns`].
///
/// [`View::get`](crate::View::get) reads them all, and [`Builder::write`](crate::Builder::write) makes a row of them.
/// A row then pays for one test of its descriptor, and not for one in each field. Like a [`Column`],
/// it borrows nothing, and works with every descriptor of the same schema.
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
    // Covariant, as a `Column` is. The handles' proof does not rest on `T`.
    values: PhantomData<fn() -> T>,
}

/// The null bitmap, of one word, with the bits of the fields that a row of these columns leaves
/// unset. It is all ones if such a row needs a builder's bookkeeping.
///
/// `columns` are the places of the fields, each with whether its own handle has a turn.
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
    /// One handle for several fields: `T` is a tuple of their types, each as for [`column`](Self::column).
    /// [`Columns`] has an example.
    ///
    /// Any fields can be read together. To be written as a row, they must include every required one.
    ///
    /// # Errors
    /// There is not one name for each type, a name is unknown or repeated, or a field is not of its type.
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

/// A tuple of 1 to 16 [`ColumnType`]s. It is sealed.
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

/// Calls `$each!` with the index, a name for the type and another name for each field, for every length.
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
