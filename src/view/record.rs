//! The view of one record: a tuple, a Fory row or a nested struct.

use super::column::FieldKey;
use super::from_field::{ColumnType, FromField, outcome};
use crate::check::{Borrowed, Checked, CheckedCell};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{AnyFormat, Format};
use crate::layout::{Desc, Layout, Node, Shape};

/// Validated bytes whose fields can be read in place.
///
/// Use it as [`TupleView`](crate::TupleView), [`RowView`](crate::RowView) or [`StructView`]. A view
/// is `Copy`, `Send` and `Sync`. The values that it returns borrow from the bytes and the
/// descriptor, so they can outlive the view.
#[derive(Clone, Copy)]
pub struct View<'a, F>(pub(crate) Checked<'a, Borrowed<'a, F>>);

/// A view of a nested struct, or of a tuple or row whose format is known only at run time.
pub type StructView<'a> = View<'a, AnyFormat>;

const _: () = assert!(size_of::<StructView<'_>>() == 4 * size_of::<usize>());

impl<'a, F: Format> View<'a, F> {
    /// Validates `bytes` and returns a view of them, in time linear in their length. It allocates
    /// nothing, and the bytes need no alignment.
    ///
    /// Validation checks the length and the null bitmap. It checks that every value behind a slot
    /// lies in the variable area, and that together these values fit there. It also checks that
    /// every text and scalar that `desc` shows is a value of its type. The slot and the bytes of a
    /// NULL field are ignored. A list, map or struct is checked when it is read, or by
    /// [`verify`](Self::verify).
    ///
    /// # Errors
    /// Fails if any of these checks fails. The error describes the first fault, with its field and
    /// byte offset.
    #[inline(always)]
    pub fn new(desc: &'a Desc<F>, bytes: &'a [u8]) -> Result<Self> {
        Checked::new(Borrowed::new(desc, 0), bytes).map(Self)
    }

    /// Returns a view of bytes that are known to be valid, in O(1). A debug build still validates
    /// them.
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
    /// The bytes must be such that [`new`](Self::new) would accept them with `desc`. That is true
    /// of bytes that `new` has accepted before with this descriptor. It is not enough that `new`
    /// accepted them with a projection of this descriptor.
    ///
    /// It is also true of the bytes that a [`Builder`](crate::Builder) for `desc` returned,
    /// provided that all the values had types that this crate makes [writable](crate::ToField), no
    /// nested builder was leaked, and no view of a projection was
    /// [copied](crate::Builder::copy_from) into the row.
    /// [`finish_view`](crate::Scoped::finish_view) is the safe way to get a view of a row that you
    /// build.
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
    /// Fails if there is no such field, if the field cannot be read as a `T`, if it is NULL and `T`
    /// cannot hold a NULL, or if it is a list, map or struct whose outermost level is not valid.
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

    /// Returns whether a field is NULL.
    ///
    /// # Errors
    /// Fails if there is no such field.
    #[inline]
    pub fn is_null(&self, key: impl FieldKey) -> Result<bool> {
        Ok(self.0.read_at(key.shown_index(self.layout())?, |cell| cell.is_null()))
    }

    /// Returns a field's bytes as they are stored, or `None` if the field is NULL. The bytes
    /// include MuduDB's length prefix if the value has one.
    ///
    /// # Errors
    /// Fails if there is no such field.
    #[inline]
    pub fn raw(&self, key: impl FieldKey) -> Result<Option<&'a [u8]>> {
        let raw = |cell: CheckedCell<'a>| (!cell.is_null()).then(|| &cell.container[cell.range()]);
        Ok(self.0.read_at(key.shown_index(self.layout())?, raw))
    }

    /// Checks every nested level of the fields that the view shows, in linear time. Once this has
    /// succeeded, no read finds a fault in the bytes.
    ///
    /// # Errors
    /// Fails if a list, map or struct is not valid at any level. The error describes the first
    /// fault, with its field path and byte offset.
    pub fn verify(&self) -> Result<()> {
        self.0.verify()
    }

    /// Returns all of the row's bytes. If the view came from a
    /// [`SchemaReader`](crate::SchemaReader), the bytes are in the writer's layout, whichever
    /// fields the view shows.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.0.bytes()
    }

    /// Returns the schema of the fields that the view shows.
    pub fn schema(&self) -> &'a crate::Schema {
        self.layout().schema()
    }

    /// Returns the layout that the bytes were validated with, which holds the schema and makes
    /// handles.
    #[inline]
    pub fn layout(&self) -> &'a Layout {
        self.0.layout()
    }

    /// Returns the same view without the format in its type, so that one function can accept views
    /// of all formats.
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
