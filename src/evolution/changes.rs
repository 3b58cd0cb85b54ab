//! What is known of a schema's past: the names that its fields once had, and their defaults.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use crate::build::{Sink, ToField};
use crate::error::{Error, Result};
use crate::layout::{DefaultRecord, Layout, Node, Shape};

/// The renames and defaults of every struct in a schema, keyed by the id of the struct's layout.
/// The aliases and defaults from a derived type's attributes are kept in its nodes instead.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    renames: BTreeMap<u64, Renames>,
    /// Keyed by the layout's id and the field's index.
    defaults: BTreeMap<(u64, u32), DefaultRecord>,
    /// Targets of renames that are not fields of the current schema. Each is an error unless a
    /// later rename starts from it.
    unsettled: Vec<(u64, String, String)>,
    /// Earlier names that may be paths into another struct, each with the path that it was renamed to.
    strays: Vec<(String, String)>,
}

/// The renames of one struct.
#[derive(Clone, Default)]
struct Renames {
    /// The old name and the new, in the order in which they were made.
    in_order: Vec<(String, String)>,
    new_names: BTreeMap<String, Vec<String>>,
}

impl Renames {
    /// All the names that a field called `name` could be given, in any order of the renames.
    fn reached_from<'a>(&'a self, name: &'a str) -> BTreeSet<&'a str> {
        let (mut reached, mut open) = (BTreeSet::new(), vec![name]);
        while let Some(name) = open.pop() {
            let next = self.new_names.get(name).into_iter().flatten().map(String::as_str);
            open.extend(next.filter(|&next| reached.insert(next)));
        }
        reached
    }
}

/// The result of looking for a field: its position among the stored names, `None` if it is not
/// stored, or a message if the match is ambiguous.
pub(crate) type Found = core::result::Result<Option<usize>, String>;

impl Changes {
    pub(super) fn rename(&mut self, today: &Layout, earlier: &str, path: &str) -> Result<()> {
        let (level, new) = locate(today, path);
        if earlier == new && earlier != path {
            return Err(moved(earlier, path));
        }
        let old = earlier.strip_prefix(&path[..path.len() - new.len()]).unwrap_or(earlier);
        if old.contains(['.', '[']) {
            self.strays.push((earlier.into(), path.into()));
        }
        let is_todays = |name: &str| level.schema().index_of(name).is_some();
        self.unsettled.retain(|(id, name, _)| (*id, name.as_str()) != (level.id(), old));
        if !is_todays(new) {
            self.unsettled.push((level.id(), new.into(), path.into()));
        }
        if old == new {
            return Ok(());
        }
        let renames = self.renames.entry(level.id()).or_default();
        renames.in_order.push((old.into(), new.into()));
        renames.new_names.entry(old.into()).or_default().push(new.into());
        let reached = renames.reached_from(new);
        if reached.contains(old) && reached.iter().filter(|name| is_todays(name)).count() > 1 {
            let why = "the renames swap this name with another, and names cannot tell whether rows \
                       are from before or after that; use `reader_by_ids`, or `Migration::rename`";
            return Err(Error::invalid_input(why).in_field(path));
        }
        Ok(())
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

    /// Refuses a rename whose final name is not a field of the current schema.
    pub(super) fn check(&self) -> Result<()> {
        let Some((.., path)) = self.unsettled.first() else { return Ok(()) };
        let why = "a rename leads to this name, which today's schema lacks; `rename` takes the \
                   earlier name and then today's, and a dropped field needs no rename";
        Err(Error::invalid_input(why).in_field(path))
    }

    /// Refuses a rename whose earlier name is the path of a field in another struct of `stored`.
    pub(super) fn check_strays(&self, stored: &Layout) -> Result<()> {
        let is_nested = |earlier: &str| {
            let (level, name) = locate(stored, earlier);
            !name.contains(['.', '[']) && level.schema().index_of(name).is_some()
        };
        let stray = self.strays.iter().find(|(earlier, _)| is_nested(earlier));
        stray.map_or(Ok(()), |(earlier, path)| Err(moved(earlier, path)))
    }

    /// The default of the field at `index` among those that `level` stores, if it has one.
    ///
    /// # Errors
    /// Fails if the default that a derived type declares cannot be written.
    pub fn default_of(&self, level: &Layout, index: u32) -> Result<Option<DefaultRecord>> {
        let node = &level.nodes()[index as usize];
        match (self.defaults.get(&(level.id(), index)), node.default) {
            (Some(record), _) => Ok(Some(record.clone())),
            (None, write) => write.map(|write| DefaultRecord::new(node, write)).transpose(),
        }
    }

    /// Looks for each of `wanted`, which are fields of `level`, among the distinct names in
    /// `stored`.
    pub fn find<'a>(
        &'a self,
        level: &Layout,
        wanted: impl Iterator<Item = &'a Node>,
        stored: &[&'a str],
    ) -> Vec<Found> {
        let mut names: BTreeMap<&str, Found> =
            stored.iter().enumerate().map(|(at, &name)| (name, Ok(Some(at)))).collect();
        let renames = self.renames.get(&level.id());
        for (old, new) in renames.into_iter().flat_map(|renames| &renames.in_order) {
            let Some(found) = names.get(old.as_str()).cloned() else { continue };
            let is_free = !names.contains_key(new.as_str());
            // The current schema reuses the old name, and these rows were written after that.
            let is_done = || {
                level.schema().index_of(old).is_some()
                    && renames.is_some_and(|renames| !renames.new_names.contains_key(new))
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

fn moved(earlier: &str, path: &str) -> Error {
    let why = format!(
        "a field cannot move here from {earlier:?}; if its struct was renamed, rename that too, and \
         give this field's earlier name without a path"
    );
    Error::invalid_input(why).in_field(path)
}

fn either(first: &str, second: &str) -> String {
    format!("could be the stored {first:?} or {second:?}")
}

/// Returns the struct that `path` leads into, and the rest of the path. A field's name may itself
/// contain a dot.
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
