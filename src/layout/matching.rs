//! Pairs the fields of one layout with those of another, by name and at every level.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::tree::{Fallback, Layout, Node, Shape};
use crate::error::{ErrorKind, Result, join_path};
use crate::schema::DataType;

/// For each field of the target, the shown field of the source that fills it. Without one, it is
/// NULL or its default.
pub(crate) type Pairs = Vec<Option<(usize, Match)>>;

/// How the parts of a value go to those of its target.
pub(crate) enum Match {
    Scalar,
    List(Box<Match>),
    Map(Box<[Match; 2]>),
    Struct(Pairs),
}

/// The differences that a caller takes. Each refusal completes a sentence that starts with a field.
pub(crate) struct Terms {
    /// For a required field that the source lacks.
    pub missing: &'static str,
    /// For a required field whose source is nullable, unless that is taken.
    pub nullable: Option<&'static str>,
    /// Whether a scalar can go to one of another type.
    pub converts: fn(&DataType, &DataType) -> bool,
    pub differs: fn(&DataType, &DataType) -> String,
}

impl Terms {
    /// `find` gives the source's top-level field for a name in the target.
    ///
    /// # Errors
    /// One that lists every difference that these terms do not take.
    pub fn pair(
        &self,
        from: &Layout,
        to: &Layout,
        find: &dyn Fn(&str) -> Option<usize>,
    ) -> Result<Pairs> {
        let mut matcher = Matcher { terms: self, refusals: Vec::new() };
        let pairs = matcher.fields(from, to, find, "");
        if matcher.refusals.is_empty() {
            Ok(pairs)
        } else {
            Err(ErrorKind::SchemaMismatch(matcher.refusals.join("; ").into()).into())
        }
    }
}

struct Matcher<'a> {
    terms: &'a Terms,
    refusals: Vec<String>,
}

impl Matcher<'_> {
    fn refuse(&mut self, path: &str, why: &str) {
        self.refusals.push(format!("{path:?} {why}"));
    }

    fn fields(
        &mut self,
        from: &Layout,
        to: &Layout,
        find: &dyn Fn(&str) -> Option<usize>,
        path: &str,
    ) -> Pairs {
        let pairs = to.nodes().iter().map(|node| {
            let path = join_path(path, &node.name);
            let found = find(&node.name).or_else(|| self.by_alias(node, find, &path));
            if found.is_none() && !node.nullable && matches!(node.fallback, Fallback::Null) {
                self.refuse(&path, self.terms.missing);
            }
            Some((found?, self.types(from.node(from.shown()[found?]), node, &path)))
        });
        pairs.collect()
    }

    fn by_alias(
        &mut self,
        node: &Node,
        find: &dyn Fn(&str) -> Option<usize>,
        path: &str,
    ) -> Option<usize> {
        let mut found = node.aliases.iter().filter_map(|alias| Some((alias, find(alias)?)));
        let (first, index) = found.next()?;
        if let Some((second, _)) = found.next() {
            self.refuse(path, &format!("could be the stored {first:?} or {second:?}"));
        }
        Some(index)
    }

    fn types(&mut self, from: &Node, to: &Node, path: &str) -> Match {
        if let Some(why) = self.terms.nullable.filter(|_| from.nullable && !to.nullable) {
            self.refuse(path, why);
        }
        match (&from.shape, &to.shape) {
            (Shape::List(from), Shape::List(to)) => {
                Match::List(self.types(from, to, &join_path(path, "[]")).into())
            }
            (Shape::Map(from), Shape::Map(to)) => {
                let key = self.types(&from[0], &to[0], &join_path(path, "[].key"));
                let value = self.types(&from[1], &to[1], &join_path(path, "[].value"));
                Match::Map([key, value].into())
            }
            (Shape::Struct(from), Shape::Struct(to)) => {
                Match::Struct(self.fields(from, to, &|name| from.index_of(name).ok(), path))
            }
            _ => {
                let (from, to) = (from.field_type(), to.field_type());
                let (from, to) = (from.data_type(), to.data_type());
                if from != to && !(self.terms.converts)(from, to) {
                    self.refuse(path, &(self.terms.differs)(from, to));
                }
                Match::Scalar
            }
        }
    }
}
