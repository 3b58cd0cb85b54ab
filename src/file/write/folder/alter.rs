//! Dropping and renaming columns. No part is read or written.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::merge::desc_like;
use super::race::Next;
use super::workshop::Planned;
use crate::Field;
use crate::error::{Error, ErrorKind, Result};
use crate::file::format::columns::Columns;
use crate::file::format::commit::{Commit, Operation};

/// Plans the version that results from these drops and renames, or returns `None` if nothing
/// changes. Columns are identified by the names that they have before the change.
pub fn alter(base: &Commit, drops: &[&str], renames: &[(&str, &str)]) -> Result<Option<Next>> {
    let (table, mut fates) = (&*base.columns, HashMap::new());
    let refuse = |name: &str, why: String| Err(Error::invalid_input(why).in_field(name));
    let changes = drops
        .iter()
        .map(|&name| (name, None))
        .chain(renames.iter().map(|&(old, new)| (old, Some(new))));
    for (name, fate) in changes {
        let column =
            table.named(name).ok_or_else(|| Error::from(ErrorKind::UnknownField).in_field(name))?;
        if fate.is_none() && table.key.contains(&column.id) {
            return refuse(
                name,
                "it is in the table's key, which only a new table can change".into(),
            );
        }
        if fates.insert(name, fate).is_some_and(|earlier| earlier != fate) {
            return refuse(name, "it is to be changed in two ways".into());
        }
    }
    let kept = table.iter().filter_map(|(field, column)| {
        let name = fates.get(field.name()).copied().unwrap_or(Some(field.name()))?;
        Some((Field::new(name, field.field_type().clone()), column.clone()))
    });
    let (fields, each): (Vec<_>, Vec<_>) = kept.unzip();
    if fields == table.desc.schema().fields() {
        return Ok(None);
    }
    if fields.is_empty() {
        return Err(Error::invalid_input("a table must keep at least one column"));
    }
    let (mut names, new_names) =
        (HashMap::new(), HashSet::<&str>::from_iter(renames.iter().map(|it| it.1)));
    for name in fields.iter().map(Field::name) {
        match names.insert(name.to_lowercase(), name) {
            Some(other) if other == name => {
                return refuse(name, "the table already has a column of this name".into());
            }
            Some(other) if new_names.contains(name) || new_names.contains(other) => {
                return refuse(
                    name,
                    format!("it would differ from the column {other:?} only in case"),
                );
            }
            _ => {}
        }
    }
    let columns = Columns {
        desc: desc_like(&table.desc, fields)?,
        each,
        key: table.key.clone(),
        last_id: table.last_id,
    };
    let parts = base.parts.iter().map(Planned::kept).collect();
    Ok(Some(Next {
        operation: Operation::Alter,
        columns: Arc::new(columns),
        parts,
        page_size: base.page_size,
    }))
}
