//! The view of one record: a tuple, a Fory row or a nested struct.

use super::column::FieldKey;
use super::from_field::{ColumnType, FromField, outcome};
use crate::check::{Borrowed, Checked, CheckedCell};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{AnyFormat, Format};
use crate::layout::{Desc, Layout, Node, Shape};

/// Validated bytes whose fields can be read in place.
///
/// Use it as [`TupleView`](crate::TupleView), [`RowView`](crate::RowView) or [`StructView`]. It is
/// `Copy`, `Send` and `Sync`, and what it hands out lives as long as the bytes and the descriptor.
#[derive(Clone, Copy)]
pub struct View<'a, F>(pub(crate) Checked<'a, Borrowed<'a, F>>);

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
        Checked::new(Borrowed::new(desc, 0), bytes).map(Self)
    }

    /// A view of bytes that are known to be valid, in O(1). A debug build still checks them.
    ///
    /// Nested values are checked as usual, when they are read.
    ///
    /// ```
    /// use tupleview::{TupleBuilder, TupleDesc, TupleView};
    ///
    /// let desc = TupleDesc::new(&"name:text".parse()?)?;
    /// let mut builder = TupleBuilder::new(&desc);
    /// let bytes = builder.set("name", "alice")?.finish()?;
    /// // SAFETY: the builder made these bytes with this descriptor.
    /// let view = unsafe { TupleView::new_unchecked(&desc, bytes) };
    /// assert_eq!(view.try_get::<&str>("name")?, "alice");
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Safety
    /// [`new`](Self::new) would accept `bytes` under `desc`. That holds for bytes that it has
    /// accepted before under this descriptor, which a projection of it is not.
    ///
    /// It also holds for what a [`Builder`](crate::Builder) of `desc` gave, if its values were all of
    /// types that this crate makes [writable](crate::ToField), no nested builder was leaked, and no
    /// view of a projection was [copied](crate::Builder::copy_from) into it.
    /// [`finish_view`](crate::Scoped::finish_view) is the safe way to such a view.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub unsafe fn new_unchecked(desc: &'a Desc<F>, bytes: &'a [u8]) -> Self {
        // SAFETY: the caller makes the same promise.
        Self(unsafe { Checked::new_unchecked(Borrowed::new(desc, 0), bytes) })
    }

    /// Reads the shown field at `index`, which is known to be a `T`.
    #[inline(always)]
    pub(crate) fn read_at<T: FromField<'a>>(&self, index: usize) -> Result<T> {
        self.0.read_at(index, T::read)
    }

    /// Reads a field by name or index, checking its type on each call.
    ///
    /// # Errors
    /// There is no such field, its type is not `T`, it is NULL and `T` is no `Option`, or it is
    /// nested and its own level is not valid.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn try_get<T: FromField<'a>>(&self, key: impl FieldKey) -> Result<T> {
        let layout = self.layout();
        let index = key.shown_index(layout)?;
        let place = layout.shown()[index];
        if !T::accepts(layout.node(place)) {
            return Err(layout.blame(place, layout.node(place).not_a::<T>("")));
        }
        self.0.read_at(
            index,
            #[inline(always)]
            |cell| {
                if !T::EXPECTED.may_be_null && cell.is_null() {
                    let error =
                        Error::from(ErrorKind::UnexpectedNull).at(cell.base + cell.null_byte);
                    return Err(layout.blame(place, error));
                }
                T::read(cell)
            },
        )
    }

    /// Whether a field is NULL.
    ///
    /// # Errors
    /// There is no such field.
    #[inline]
    pub fn is_null(&self, key: impl FieldKey) -> Result<bool> {
        Ok(self.0.read_at(key.shown_index(self.layout())?, |cell| cell.is_null()))
    }

    /// A field's bytes as stored, with MuduDB's length prefix if it has one. `None` is NULL.
    ///
    /// # Errors
    /// There is no such field.
    #[inline]
    pub fn raw(&self, key: impl FieldKey) -> Result<Option<&'a [u8]>> {
        let raw = |cell: CheckedCell<'a>| (!cell.is_null()).then(|| &cell.container[cell.range()]);
        Ok(self.0.read_at(key.shown_index(self.layout())?, raw))
    }

    /// Checks all nested levels of the shown fields, in linear time. After it, no read finds a
    /// fault in the bytes.
    ///
    /// # Errors
    /// The first fault, with its field path and byte offset.
    pub fn verify(&self) -> Result<()> {
        self.0.verify()
    }

    /// All of the record's bytes. From a [`SchemaReader`](crate::SchemaReader) they are in the
    /// writer's layout, whatever the view shows.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.0.bytes()
    }

    /// The fields that the view shows.
    pub fn schema(&self) -> &'a crate::Schema {
        self.layout().schema()
    }

    /// The layout that the bytes were validated under, which has the schema and makes handles.
    #[inline]
    pub fn layout(&self) -> &'a Layout {
        self.0.layout()
    }

    /// The same view without its format in the type, so that one function can serve all formats.
    #[inline]
    pub fn as_struct(&self) -> StructView<'a> {
        View(self.0.with_source(|layout| Borrowed::new(layout, self.0.base())))
    }
}

impl ColumnType for StructView<'_> {
    fn accepts(node: &Node) -> bool {
        matches!(node.shape, Shape::Struct(_))
    }
}

impl<'a> FromField<'a> for StructView<'a> {
    outcome!(fallible);

    fn read(cell: CheckedCell<'a>) -> Result<Self> {
        let Shape::Struct(layout) = &cell.node().shape else {
            unreachable!("only a struct field is accepted")
        };
        let (bytes, base) = cell.nested();
        let checked = Checked::new(Borrowed::new(layout, base), bytes);
        let checked = checked.and_then(|record| record.check_variant(cell.node()).map(|()| record));
        checked.map(Self).map_err(|error| error.located(layout.path(), base))
    }
}

impl<F: Format> AsRef<[u8]> for View<'_, F> {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes()
    }
}
