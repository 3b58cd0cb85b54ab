//! Removing rows by key.

use std::collections::HashSet;
use std::sync::Arc;

use super::keyed::Keyed;
use super::load::{conform, no_key};
use super::race::{Next, conflict};
use super::workshop::{Base, Planned, Workshop};
use crate::TupleView;
use crate::error::Result;
use crate::file::format::columns::Columns;
use crate::file::format::commit::{Commit, Operation};
use crate::file::format::index::FileKey;
use crate::file::table::files::{are_same_key, have_same_types};
use crate::key::{Given, KeyValues};

pub struct Deletion<'a> {
    shop: &'a Workshop<'a>,
    keys: Vec<Planned>,
    /// Only the key's columns, which are all that the files in `keys` store.
    key: Arc<Columns>,
    /// The work so far, and the columns of the table that it was done for.
    keyed: Option<(Arc<Columns>, Keyed)>,
}

impl<'a> Deletion<'a> {
    /// Writes the keys to temporary files, with the types that the key has in `commit`.
    pub fn new(
        shop: &'a Workshop<'a>,
        commit: &Commit,
        keys: impl Iterator<Item: KeyValues>,
    ) -> Result<Self> {
        let (table, fields) = (&commit.columns, commit.columns.key_fields());
        if fields.is_empty() {
            return Err(no_key("a deletion"));
        }
        let key = FileKey::new(&table.desc, fields.iter().map(|field| field.name()))?.desc;
        let each = fields.iter().filter_map(|field| table.named(field.name())).cloned().collect();
        let alone = Columns {
            desc: key.decoded_desc().clone(),
            each,
            key: table.key.clone(),
            last_id: table.last_id,
        };
        let (mut out, mut given) = (shop.parts(&alone, commit.page_size), Given::default());
        for values in keys {
            key.seek(&values, &mut given)?;
            out.push(TupleView::new(&alone.desc, &given.tuple)?)?;
        }
        Ok(Self { shop, keys: out.finish()?, key: Arc::new(alone), keyed: None })
    }

    pub fn removed(&self) -> u64 {
        self.keyed.as_ref().map_or(0, |(_, keyed)| keyed.matches())
    }

    pub fn apply(&mut self, base: &Base) -> Result<Option<Next>> {
        let (shop, Commit { columns, page_size, .. }) = (self.shop, base.commit());
        let is_renamed = columns.key == self.key.key
            && have_same_types(columns.key_fields(), self.key.key_fields());
        if !is_renamed && !are_same_key(columns.key_fields(), self.key.key_fields()) {
            return Err(conflict("the table's key has changed meanwhile; delete the rows again"));
        }
        let keyed = match self.keyed.take().filter(|(earlier, _)| earlier == columns) {
            Some((_, keyed)) => keyed,
            None => Keyed::new(shop, self.keys.clone(), Arc::clone(&self.key), false)?,
        };
        let (_, keyed) = self.keyed.insert((Arc::clone(columns), keyed));
        let parts = keyed.apply(shop, base, columns, &|index| {
            conform(shop, base, index, columns, &HashSet::new())
        })?;
        let next = Next {
            operation: Operation::Delete,
            columns: Arc::clone(columns),
            parts,
            page_size: *page_size,
        };
        Ok(Some(next).filter(|_| keyed.matches() > 0))
    }
}
