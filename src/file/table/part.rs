//! One file of a table, and how its rows read as the table's.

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
    /// Shows the table's fields. For an earlier schema, it is that of a `SchemaReader`.
    pub shown: TupleDesc,
    /// Shows the fields of the table's key, if it has one.
    key: Option<TupleDesc>,
    /// Whether a row that is valid under `shown` has a valid key, which lies where the table's does.
    pub shows_key: bool,
    upgrade: Option<Arc<Upgrade>>,
}

/// An owned tuple gives out its descriptor and its bytes, so one of an earlier schema is written anew.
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
        // A derived view reads any layout, and gives out no descriptor.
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

    /// Validates the fields of a stored tuple's key on their own, for a table that has a key.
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

    /// Validates a stored tuple, and keeps these very bytes if they are of the table's schema.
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

/// The layout of a part, with the names that its columns have today. All else can then go by name.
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
