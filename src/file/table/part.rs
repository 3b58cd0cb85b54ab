//! One file of a table, and how its stored rows are read as rows of the table.

use std::sync::Arc;

use bytes::Bytes;

use crate::error::Result;
use crate::evolution::Terms;
use crate::file::format::Outline;
use crate::file::format::columns::Columns;
use crate::file::format::commit::Ids;
use crate::layout::descriptor::Descriptor;
use crate::{Evolution, Field, OwnedTuple, Schema, TupleBuilder, TupleDesc, TupleView};

pub struct Part<S> {
    pub file: Arc<Outline<S>>,
    /// The number of its first row among the table's.
    pub first_row: u64,
    pub reading: Reading,
}

impl<S> Clone for Part<S> {
    fn clone(&self) -> Self {
        Self { file: Arc::clone(&self.file), reading: self.reading.clone(), ..*self }
    }
}

/// How the tuples of one stored descriptor are read.
#[derive(Clone, Debug)]
pub struct Reading {
    /// The descriptor that exposes the table's fields. For a part with an earlier schema, it comes
    /// from a `SchemaReader`.
    pub shown: TupleDesc,
    /// The descriptor that exposes the fields of the table's key, if there is a key.
    key: Option<TupleDesc>,
    /// Whether validating a row under `shown` also validates its key, with the key's fields at the
    /// same offsets as in the table's layout.
    pub shows_key: bool,
    upgrade: Option<Arc<Upgrade>>,
}

/// Re-encodes rows of an earlier schema. An `OwnedTuple` exposes both its descriptor and its bytes,
/// so its bytes must be in the current layout.
#[derive(Debug)]
struct Upgrade {
    /// Reads the stored bytes as all the fields of `whole`.
    reader: TupleDesc,
    whole: TupleDesc,
    shown: TupleDesc,
}

impl Reading {
    /// Matches `stored` to the descriptor that the table is read under, and to that of its key.
    pub(super) fn new(
        stored: &TupleDesc,
        (desc, terms): (&TupleDesc, Terms),
        key: Option<&TupleDesc>,
        columns: Option<&Columns>,
    ) -> Result<Self> {
        let read_as = |desc: &TupleDesc, terms| {
            let evolution =
                columns.map_or_else(|| Ok(Evolution::to(desc)), |it| it.evolution_to(desc));
            evolution?.reader_on(terms, stored).map(|it| it.0)
        };
        let is_current = stored.stores_like(desc);
        // A derived view can read any layout and exposes no descriptor, so it needs no upgrade.
        let upgrade = if is_current || terms == Terms::Derived {
            None
        } else {
            let whole = desc.unprojected()?;
            let reader = read_as(&whole, terms)?;
            Some(Arc::new(Upgrade { reader, whole, shown: desc.clone() }))
        };
        let is_shown = |key: &TupleDesc| {
            let mut fields = key.schema().fields().iter();
            key.stores_like(desc) && fields.all(|field| desc.schema().field(field.name()).is_some())
        };
        Ok(Self {
            shown: read_as(desc, terms)?,
            key: key.map(|key| read_as(key, Terms::Folder)).transpose()?,
            shows_key: is_current && key.is_some_and(is_shown),
            upgrade,
        })
    }

    /// Validates only the key fields of a stored tuple. The table must have a key.
    #[inline(never)]
    pub fn key_of<'a>(&'a self, tuple: &'a [u8]) -> Result<TupleView<'a>> {
        TupleView::new(self.key.as_ref().unwrap_or(&self.shown), tuple)
    }

    /// Copies a row that is already valid under `shown`.
    #[inline]
    pub fn copy_of(&self, row: TupleView<'_>) -> Result<OwnedTuple> {
        match &self.upgrade {
            None => Ok(OwnedTuple::copy_of(&self.shown, row)),
            Some(upgrade) => upgrade.rewrite(row.as_bytes()),
        }
    }

    /// Validates a stored tuple. It keeps the bytes if they have the table's schema, and otherwise
    /// re-encodes them.
    #[inline]
    pub fn owned(&self, tuple: Bytes) -> Result<OwnedTuple> {
        match &self.upgrade {
            None => OwnedTuple::new(&self.shown, tuple),
            Some(upgrade) => upgrade.rewrite(&tuple),
        }
    }
}

impl Upgrade {
    #[inline(never)]
    fn rewrite(&self, tuple: &[u8]) -> Result<OwnedTuple> {
        let mut builder = TupleBuilder::new(&self.whole);
        let today = builder.convert(TupleView::new(&self.reader, tuple)?)?;
        OwnedTuple::new(&self.shown, Bytes::copy_from_slice(today))
    }
}

/// Returns a part's descriptor with its fields renamed to the current names of their columns, so
/// that the rest of the code can match fields by name.
pub(super) fn renamed(stored: &TupleDesc, ids: &Ids, columns: &Columns) -> Result<TupleDesc> {
    let today = columns.fields_by_id();
    let fields =
        stored.schema().fields().iter().zip(ids.iter()).enumerate().map(|(at, (field, id))| {
            let mut dropped = format!("\0{at}");
            while columns.named(&dropped).is_some() {
                dropped.push('\0');
            }
            Field::new(today.get(&id).map_or(&*dropped, |it| it.name()), field.field_type().clone())
        });
    let schema = Schema::new(fields)?;
    if schema == *stored.schema() {
        return Ok(stored.clone());
    }
    TupleDesc::described(Descriptor { schema, ..Descriptor::read(&stored.descriptor())? })
}
