//! Pairs the fields of a stored layout with the fields of the current layout, at every level.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::changes::{Changes, Found};
use super::terms::Terms;
use crate::error::{ErrorKind, Result, join_path};
use crate::layout::{Layout, Match, Node, Pairs, Shape, Source};

/// The error suggests an earlier name for at most this many missing fields of a struct, because
/// each guess takes linear time.
const GUESSES: usize = 16;

/// Matches that the caller has decided, and that override matching by name. It maps the position of
/// a current top-level field to the position of its stored field, or to `None` if it has none.
pub(crate) type Pinned = BTreeMap<usize, Option<usize>>;

/// Matches the fields that `stored` shows with those that `today` shows.
///
/// # Errors
/// Fails with one error that lists every difference that `terms` does not allow.
pub(super) fn pair(
    stored: &Layout,
    today: &Layout,
    (changes, terms): (&Changes, Terms),
    pinned: &Pinned,
) -> Result<Pairs> {
    changes.check_strays(stored)?;
    let by_bits = stored.rules().has_bit_per_field();
    let mut matcher = Matcher { changes, terms, by_bits, refusals: Vec::new() };
    let mut found = matcher.by_name(stored, today);
    pinned.iter().for_each(|(&at, &source)| found[at] = Ok(source));
    let pairs = matcher.fields(stored, today, found, "")?;
    if matcher.refusals.is_empty() {
        Ok(pairs)
    } else {
        Err(ErrorKind::SchemaMismatch(matcher.refusals.join("; ").into()).into())
    }
}

struct Matcher<'a> {
    changes: &'a Changes,
    terms: Terms,
    /// Whether the stored rows have a null bit for every field, as Fory's and Spark's do.
    by_bits: bool,
    refusals: Vec<String>,
}

fn shown(layout: &Layout) -> impl Iterator<Item = &Node> {
    layout.shown().iter().map(|&place| layout.node(place))
}

impl Matcher<'_> {
    fn refuse(&mut self, path: &str, why: &str) {
        self.refusals.push(format!("{path:?} {why}"));
    }

    fn by_name(&self, from: &Layout, to: &Layout) -> Vec<Found> {
        // If the stored struct already has the current schema, all of its renames have been
        // applied.
        if from.shows_like(to) {
            return (0..to.shown().len()).map(|at| Ok(Some(at))).collect();
        }
        let names: Vec<_> = shown(from).map(|node| &*node.name).collect();
        self.changes.find(to, shown(to), &names)
    }

    fn fields(
        &mut self,
        from: &Layout,
        to: &Layout,
        found: Vec<Found>,
        path: &str,
    ) -> Result<Pairs> {
        let mut is_spare = vec![true; from.shown().len()];
        found.iter().flatten().flatten().for_each(|&at| is_spare[at] = false);
        let (mut pairs, mut missing) = (Vec::new(), 0);
        for (&place, found) in to.shown().iter().zip(found) {
            let (node, path) = (to.node(place), join_path(path, &to.node(place).name));
            pairs.push(match found {
                Ok(Some(at)) => {
                    Source::Stored(at, self.types(from.node(from.shown()[at]), node, &path)?)
                }
                Ok(None) => match self.changes.default_of(to, place.index)? {
                    Some(record) => Source::Default(record),
                    None if node.nullable || self.terms == Terms::Rewrite => Source::Null,
                    None => {
                        missing += 1;
                        let spares =
                            shown(from).zip(&mut is_spare).filter(|(_, is_spare)| **is_spare);
                        let spare = (missing <= GUESSES).then(|| self.take_alike(spares, node));
                        self.refuse(&path, &self.terms.missing(&path, spare.flatten()));
                        Source::Null
                    }
                },
                Err(doubt) => {
                    self.refuse(&path, &doubt);
                    Source::Null
                }
            });
        }
        Ok(pairs)
    }

    /// Returns the name of the first unused stored field that could have been renamed to `wanted`,
    /// and marks that field as used.
    fn take_alike<'n>(
        &self,
        mut spares: impl Iterator<Item = (&'n Node, &'n mut bool)>,
        wanted: &Node,
    ) -> Option<&'n str> {
        let (spare, is_spare) =
            spares.find(|(spare, _)| match (spare.scalar(), wanted.scalar()) {
                (Some(from), Some(to)) => from == to || self.terms.converts(from, to, self.by_bits),
                _ => {
                    core::mem::discriminant(&spare.shape) == core::mem::discriminant(&wanted.shape)
                }
            })?;
        *is_spare = false;
        Some(&spare.name)
    }

    fn types(&mut self, from: &Node, to: &Node, path: &str) -> Result<Match> {
        if from.nullable
            && !to.nullable
            && let Some(why) = self.terms.nullable(self.by_bits)
        {
            self.refuse(path, &why);
        }
        if matches!(from.shape, Shape::List(_)) && !self.terms.takes_length(from.length, to.length)
        {
            self.refuse(
                path,
                &self.terms.differs(from.field_type().data_type(), to.field_type().data_type()),
            );
        }
        Ok(match (&from.shape, &to.shape) {
            (Shape::List(from), Shape::List(to)) => {
                Match::List(self.types(from, to, &join_path(path, "[]"))?.into())
            }
            (Shape::Map(from), Shape::Map(to)) => {
                let key = self.types(&from[0], &to[0], &join_path(path, "[].key"))?;
                let value = self.types(&from[1], &to[1], &join_path(path, "[].value"))?;
                Match::Map([key, value].into())
            }
            (Shape::Struct(from), Shape::Struct(to)) => {
                Match::Struct(self.fields(from, to, self.by_name(from, to), path)?)
            }
            _ => {
                let (from, to) = (from.field_type(), to.field_type());
                let (from, to) = (from.data_type(), to.data_type());
                if from != to && !self.terms.converts(from, to, self.by_bits) {
                    self.refuse(path, &self.terms.differs(from, to));
                }
                Match::Scalar
            }
        })
    }
}
