//! What is known of a schema's past: the names that its fields once had, and their defaults.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use crate::build::{Sink, ToField};
use crate::error::{Error, Result};
use crate::layout::{DefaultRecord, Layout, Node, Shape};

/// The renames and defaults of every struct in a schema, by the id of that struct's layout. Those
/// that a derived type's attributes give lie in its nodes.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    /// In the order in which they were made.
    renames: BTreeMap<u64, Vec<Rename>>,
    /// Also by the field's index.
    defaults: BTreeMap<(u64, u32), DefaultRecord>,
    /// Paths that no field has unless a later rename starts from them.
    unsettled: Vec<(u64, String, String)>,
}

#[derive(Clone)]
struct Rename {
    old: String,
    new: String,
}

/// For a wanted field: the position of its stored name, or else why that is in doubt.
pub(crate) type Found = core::result::Result<Option<usize>, String>;

impl Changes {
    pub(super) fn rename(&mut self, today: &Layout, old: &str, path: &str) {
        let (level, new) = locate(today, path);
        let old = old.strip_prefix(&path[..path.len() - new.len()]).unwrap_or(old);
        self.unsettled.retain(|(id, name, _)| (*id, name.as_str()) != (level.id(), old));
        if level.schema().index_of(new).is_none() {
            self.unsettled.push((level.id(), new.into(), path.into()));
        }
        if old != new {
            let rename = Rename { old: old.into(), new: new.into() };
            self.renames.entry(level.id()).or_default().push(rename);
        }
    }

    pub(super) fn set_default(
        &mut self,
        today: &Layout,
        path: &str,
        value: &dyn ToField,
    ) -> Result<()> {
        let (level, name) = locate(today, path);
        let index = level.index_of(name).map_err(|error| error.in_field(level.path()))?;
        let place = level.shown()[index];
        let record = DefaultRecord::new(level.node(place), |alone| {
            let mut bytes = vec![0; alone.min_size()];
            Sink::of_field(alone, alone.rules(), &mut bytes, 0, alone.places()[0])
                .filled_by(value)?;
            Ok(bytes)
        });
        let record = record.map_err(|error| level.blame(place, error))?;
        self.defaults.insert((level.id(), place.index), record);
        Ok(())
    }

    /// Refuses a rename that leads to no field of today's.
    pub(super) fn check(&self) -> Result<()> {
        let Some((.., path)) = self.unsettled.first() else { return Ok(()) };
        let why =
            "a field is renamed to this, which today's schema lacks; give the earlier name first";
        Err(Error::invalid_input(why).in_field(path))
    }

    /// The default of the field at `index` among those that `level` stores, if it has one.
    ///
    /// # Errors
    /// That of a derived type cannot be written.
    pub fn default_of(&self, level: &Layout, index: u32) -> Result<Option<DefaultRecord>> {
        let node = &level.nodes()[index as usize];
        match (self.defaults.get(&(level.id(), index)), node.default) {
            (Some(record), _) => Ok(Some(record.clone())),
            (None, write) => write.map(|write| DefaultRecord::new(node, write)).transpose(),
        }
    }

    /// Finds each of `wanted`, which are fields of `level`, among names that are stored once each.
    pub fn find<'a>(
        &'a self,
        level: &Layout,
        wanted: impl Iterator<Item = &'a Node>,
        stored: &[&'a str],
    ) -> Vec<Found> {
        let mut names: BTreeMap<&str, Found> =
            stored.iter().enumerate().map(|(at, &name)| (name, Ok(Some(at)))).collect();
        let renames = self.renames.get(&level.id()).map_or(&[][..], Vec::as_slice);
        for Rename { old, new } in renames {
            let Some(found) = names.get(old.as_str()).cloned() else { continue };
            let is_free = !names.contains_key(new.as_str());
            // Today's schema has used the old name again, and these rows are from after that.
            let is_done = || {
                level.schema().index_of(old).is_some()
                    && renames.iter().all(|other| other.old != *new)
            };
            if is_free || !is_done() {
                names.remove(old.as_str());
                names.insert(new, if is_free { found } else { Err(either(old, new)) });
            }
        }
        let find = |node: &Node| {
            let mut aliases = node.aliases.iter().filter(|&alias| names.contains_key(alias));
            match (names.get(&*node.name), aliases.next(), aliases.next()) {
                (Some(found), ..) => found.clone(),
                (None, Some(first), Some(second)) => Err(either(first, second)),
                (None, Some(only), None) => names[only].clone(),
                (None, None, _) => Ok(None),
            }
        };
        wanted.map(find).collect()
    }
}

fn either(first: &str, second: &str) -> String {
    format!("could be the stored {first:?} or {second:?}")
}

/// The struct that a path leads into, and the rest of the path. A name may itself hold a dot.
fn locate<'l, 'p>(level: &'l Layout, path: &'p str) -> (&'l Layout, &'p str) {
    let inside = |(end, _)| {
        let index = level.schema().index_of(&path[..end])?;
        enter(level.node(level.shown()[index]), &path[end..])
    };
    match level.schema().index_of(path) {
        Some(_) => (level, path),
        None => (path.match_indices(['.', '[']).find_map(inside))
            .map_or((level, path), |(inner, rest)| locate(inner, rest)),
    }
}

/// Steps through lists and maps, as a path in an error does. The `[]` of a list can be left out.
fn enter<'l, 'p>(node: &'l Node, rest: &'p str) -> Option<(&'l Layout, &'p str)> {
    match &node.shape {
        Shape::Struct(layout) => Some((layout, rest.strip_prefix('.')?)),
        Shape::List(item) => enter(item, rest.strip_prefix("[]").unwrap_or(rest)),
        Shape::Map(entry) => (entry.iter())
            .find_map(|half| enter(half, rest.strip_prefix("[].")?.strip_prefix(&*half.name)?)),
        Shape::Scalar(_) => None,
    }
}
