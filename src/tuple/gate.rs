//! The checks that a tuple must pass before it is stored, in memory or in a file, so that it never
//! needs checking again.

use alloc::borrow::Cow;
use alloc::format;

use super::desc::{TupleBuilder, TupleDesc, TupleView};
use crate::error::{Error, ErrorKind, Result};
use crate::layout::Cell;

/// Admits the tuples of one descriptor that have no stamp, are valid at every level of nesting, and
/// have no bytes after their last value.
#[derive(Clone)]
pub(crate) struct Gate {
    desc: TupleDesc,
    has_nested: bool,
    /// A builder that is created when the first row has to be rewritten.
    builder: Option<TupleBuilder>,
}

impl Gate {
    pub fn new(desc: &TupleDesc) -> Self {
        let has_nested = desc.fields().any(|field| field.data_type().is_nested());
        Self { desc: desc.clone(), has_nested, builder: None }
    }

    #[inline(always)]
    pub fn desc(&self) -> &TupleDesc {
        &self.desc
    }

    #[inline]
    pub fn admit_bytes(&self, tuple: &[u8]) -> Result<()> {
        self.desc.refuse_stamped(tuple)?;
        let row = TupleView::new(&self.desc, tuple)?;
        self.check_nested(row)?;
        match end_of_tuple(row) {
            end if end == tuple.len() => Ok(()),
            end => Err(trailing_bytes(end, tuple.len())),
        }
    }

    /// Returns the bytes to store for `row`. They are the row's own bytes, unless the row has
    /// another layout or has trailing bytes, in which case it is rewritten.
    #[inline]
    pub fn admit<'r>(&mut self, row: TupleView<'r>) -> Result<Cow<'r, [u8]>> {
        let (layout, bytes) = (row.layout(), row.as_bytes());
        if *layout == *self.desc {
            self.desc.refuse_stamped(bytes)?;
            self.check_nested(row)?;
        } else if layout.shows_like(&self.desc) && !self.desc.is_projection() {
            return self.rebuilt(row);
        } else {
            // A projection has checked only some of the values.
            self.check_stored_like(row)?;
            self.desc.refuse_stamped(bytes)?;
            self.check_nested(TupleView::new(&self.desc, bytes)?)?;
        }
        if end_of_tuple(row) == bytes.len() || self.desc.is_projection() {
            return Ok(Cow::Borrowed(bytes));
        }
        // Truncating is not enough: values may share bytes, and the tuple may then need its
        // trailing bytes for the values to fit together.
        self.rebuilt(row)
    }

    #[inline]
    pub fn check_nested(&self, row: TupleView<'_>) -> Result<()> {
        if self.has_nested { row.verify() } else { Ok(()) }
    }

    fn check_stored_like(&self, row: TupleView<'_>) -> Result<()> {
        // If the view was matched to another schema, keeping its stored bytes would lose the
        // renames and defaults that it applies.
        if !row.layout().stores_like(&self.desc)
            || (row.layout().is_matched() && self.desc.is_projection())
        {
            self.desc.check_shown_by(row.layout())?;
            let why = "the rows of a projection must have the same stored fields too";
            return Err(ErrorKind::SchemaMismatch(why.into()).into());
        }
        Ok(())
    }

    #[inline(never)]
    fn rebuilt(&mut self, row: TupleView<'_>) -> Result<Cow<'static, [u8]>> {
        let builder = self.builder.get_or_insert_with(|| TupleBuilder::new(&self.desc));
        Ok(Cow::Owned(builder.copy_from(row)?.finish()?.to_vec()))
    }
}

/// Returns the offset at which the last value ends. The search starts from the last slot, which
/// usually gives the answer at once.
#[inline]
fn end_of_tuple(row: TupleView<'_>) -> usize {
    let (layout, bytes) = (row.layout(), row.as_bytes());
    let mut end = layout.min_size();
    for &place in layout.pointers().iter().rev() {
        if end == bytes.len() {
            break;
        }
        let cell = Cell::of_field(layout.nodes(), layout.rules(), bytes, place);
        if !cell.is_null() && !cell.range().is_empty() {
            end = end.max(cell.range().end);
        }
    }
    end
}

#[cold]
fn trailing_bytes(end: usize, len: usize) -> Error {
    let why = format!(
        "the tuple ends after {end} of these {len} bytes, so they are stamped, of another schema, or more than one tuple"
    );
    Error::invalid_input(why).at(end)
}
