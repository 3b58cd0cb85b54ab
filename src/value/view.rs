//! The view of one record: a tuple, a Fory row or a nested struct.

use core::fmt;
use core::marker::PhantomData;

use super::dynamic::Shown;
use super::from_field::outcome;
use super::{Column, ColumnType, FieldKey, FromField, Value};
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::layout::{AnyFormat, Cell, Desc, Format, Layout, Node, Place, Shape};

/// Validated bytes whose fields can be read in place.
///
/// Use it as [`TupleView`](crate::TupleView), [`RowView`](crate::RowView) or [`StructView`]. It is
/// `Copy`, `Send` and `Sync`, and what it hands out lives as long as the bytes and the descriptor.
#[derive(Clone, Copy)]
pub struct View<'a, F> {
    layout: &'a Layout,
    bytes: &'a [u8],
    /// For a struct, where `bytes` start in the outermost tuple or row. For a tuple or row that is
    /// 0, so this holds the layout's id instead, one load nearer to the getters.
    base_or_id: usize,
    format: PhantomData<F>,
}

/// A nested struct, or a tuple or row whose format is known only at run time.
pub type StructView<'a> = View<'a, AnyFormat>;

const _: () = assert!(size_of::<StructView<'_>>() == 4 * size_of::<usize>());

impl<'a, F: Format> View<'a, F> {
    /// Validates `bytes`, in time linear in their length. It allocates nothing and needs no alignment.
    ///
    /// It checks the length and the null bitmap, that every value lies in the variable area and
    /// that together they fit there, and that every shown text and scalar is one its type can hold.
    /// The slot and bytes of a NULL field play no part. A list, map or struct is checked when it
    /// is read, or by [`verify`](Self::verify).
    ///
    /// # Errors
    /// The first fault, with its field and byte offset.
    #[inline(always)]
    pub fn new(desc: &'a Desc<F>, bytes: &'a [u8]) -> Result<Self> {
        check::record(desc, F::narrow(desc.encoding), bytes)?;
        Ok(Self::already_checked(desc, bytes))
    }

    /// For bytes that [`Self::new`] has accepted under `layout`, and that still keep its rules.
    #[inline(always)]
    pub(crate) fn already_checked(layout: &'a Layout, bytes: &'a [u8]) -> Self {
        let base_or_id = if F::USUAL.is_some() { layout.id } else { 0 };
        Self { layout, bytes, base_or_id, format: PhantomData }
    }

    #[inline(always)]
    fn base(&self) -> usize {
        if F::USUAL.is_some() { 0 } else { self.base_or_id }
    }

    #[inline(always)]
    pub(crate) fn cell(&self, place: Place) -> Cell<'a> {
        Cell {
            base: self.base(),
            ..Cell::of_field(self.layout, F::narrow(self.layout.encoding), self.bytes, place)
        }
    }

    /// Reads a field by handle, in O(1).
    ///
    /// It gives a plain `T` for scalars, text and binary, and a `Result<T>` for a list, map, struct
    /// or [`Value`], which opens a new level.
    ///
    /// # Panics
    /// If `column` came from another descriptor.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn get<T: FromField<'a>>(&self, column: Column<T>) -> T::Outcome<T> {
        if let Some(encoding) = F::USUAL
            && let Some(mut place) = column.usual_place(self.base_or_id)
        {
            place.width = T::WIDTH.unwrap_or(place.width);
            return T::outcome(T::read(Cell { encoding, ..self.cell(place) }));
        }
        T::outcome(T::read(self.cell(column.place_in(self.layout))))
    }

    /// Reads a field by name or index, checking its type on each call.
    ///
    /// # Errors
    /// There is no such field, its type is not `T`, it is NULL and `T` is no `Option`, or it is
    /// nested and its own level is not valid.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn try_get<T: FromField<'a>>(&self, key: impl FieldKey) -> Result<T> {
        let place = key.place(self.layout)?;
        let cell = self.cell(place);
        if !T::accepts(cell.node()) {
            return Err(self.layout.blame(place, cell.node().not_a::<T>("")));
        }
        if !T::NULLABLE && cell.is_null() {
            let error = Error::from(ErrorKind::UnexpectedNull).at(self.base() + cell.null_byte);
            return Err(self.layout.blame(place, error));
        }
        T::read(cell)
    }

    /// Reads a field of any type.
    ///
    /// # Errors
    /// There is no such field, or it is nested and its own level is not valid.
    pub fn value(&self, key: impl FieldKey) -> Result<Value<'a>> {
        self.try_get(key)
    }

    /// Every field's name and value, in order. Only a nested value can be an error.
    pub fn fields(
        &self,
    ) -> impl ExactSizeIterator<Item = (&'a str, Result<Value<'a>>)> + Clone + use<'a, F> {
        let view = *self;
        self.layout
            .shown
            .iter()
            .map(move |&place| (&*view.layout.node(place).name, Value::read(view.cell(place))))
    }

    /// Whether a field is NULL.
    ///
    /// # Errors
    /// There is no such field.
    #[inline]
    pub fn is_null(&self, key: impl FieldKey) -> Result<bool> {
        Ok(self.cell(key.place(self.layout)?).is_null())
    }

    /// A field's bytes as stored, with MuduDB's length prefix if it has one. `None` is NULL.
    ///
    /// # Errors
    /// There is no such field.
    #[inline]
    pub fn raw(&self, key: impl FieldKey) -> Result<Option<&'a [u8]>> {
        let cell = self.cell(key.place(self.layout)?);
        Ok((!cell.is_null()).then(|| &self.bytes[cell.range()]))
    }

    /// Checks all nested levels of the shown fields, in linear time. After it, no read finds a
    /// fault in the bytes.
    ///
    /// # Errors
    /// The first fault, with its field path and byte offset.
    pub fn verify(&self) -> Result<()> {
        check::verify_fields(self.layout, self.bytes)
            .map_err(|error| error.located(&self.layout.path, self.base()))
    }

    /// All of the record's bytes.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The fields that the view shows.
    pub fn schema(&self) -> &'a crate::Schema {
        self.layout.schema()
    }

    /// The layout that the bytes were validated under, which has the schema and makes handles.
    #[inline]
    pub fn layout(&self) -> &'a Layout {
        self.layout
    }

    /// The same view without its format in the type, so that one function can serve all formats.
    #[inline]
    pub fn as_struct(&self) -> StructView<'a> {
        StructView::already_checked(self.layout, self.bytes).starting_at(self.base())
    }
}

impl StructView<'_> {
    /// The same view, for a record that starts `base` bytes into the outermost one.
    #[inline(always)]
    pub(crate) fn starting_at(self, base: usize) -> Self {
        Self { base_or_id: base, ..self }
    }
}

impl ColumnType for StructView<'_> {
    fn accepts(node: &Node) -> bool {
        matches!(node.shape, Shape::Struct(_))
    }
}

impl<'a> FromField<'a> for StructView<'a> {
    outcome!(fallible);

    fn read(cell: Cell<'a>) -> Result<Self> {
        let Shape::Struct(layout) = &cell.node().shape else {
            unreachable!("only a struct field is accepted")
        };
        let (bytes, base) = cell.nested();
        check::any_record(layout, bytes).map_err(|error| error.located(&layout.path, base))?;
        Ok(Self::already_checked(layout, bytes).starting_at(base))
    }
}

/// Views are equal if they show the same names and values, in any format. An invalid nested value
/// equals nothing.
impl<F: Format, G: Format> PartialEq<View<'_, G>> for View<'_, F> {
    fn eq(&self, other: &View<'_, G>) -> bool {
        self.fields().len() == other.fields().len()
            && self.fields().zip(other.fields()).all(
                |((name, value), (other_name, other_value))| {
                    name == other_name
                        && matches!((value, other_value), (Ok(value), Ok(other)) if value == other)
                },
            )
    }
}

/// Shows the fields. An invalid nested value shows as its error.
impl<F: Format> fmt::Debug for View<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.fields().map(|(name, value)| (name, Shown(value)))).finish()
    }
}

impl<F: Format> AsRef<[u8]> for View<'_, F> {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}
