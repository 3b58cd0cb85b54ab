//! What a tuple must pass to be kept, in memory or in a file, and never be checked again.

use alloc::borrow::Cow;
use alloc::format;

use super::desc::{TupleBuilder, TupleDesc, TupleView};
use crate::error::{Error, ErrorKind, Result};
use crate::layout::Cell;

/// Lets through tuples of one descriptor that are bare, valid at all levels, and end with their last value.
#[derive(Clone)]
pub(crate) struct Gate {
    desc: TupleDesc,
    has_nested: bool,
    /// Made for the first row that must be written anew.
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

    /// The bytes to keep for `row`: its own, unless they lie otherwise or go on after its end.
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
        // Cutting the bytes would not do, as values that share bytes can need the room behind them.
        self.rebuilt(row)
    }

    #[inline]
    pub fn check_nested(&self, row: TupleView<'_>) -> Result<()> {
        if self.has_nested { row.verify() } else { Ok(()) }
    }

    fn check_stored_like(&self, row: TupleView<'_>) -> Result<()> {
        // The bytes of a matched view would lose its renames and defaults.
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

/// Where the last value ends. The search starts from the last slot, which mostly settles it.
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
