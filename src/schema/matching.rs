//! Pairs the fields of one schema with those of another, by name and at every level.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::types::{DataType, FieldType, Schema};
use crate::error::{ErrorKind, Result, join_path};

/// For each field of the target, the source's field that fills it. Without one, it is NULL.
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
        from: &Schema,
        to: &Schema,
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
        from: &Schema,
        to: &Schema,
        find: &dyn Fn(&str) -> Option<usize>,
        path: &str,
    ) -> Pairs {
        let pairs = to.fields().iter().map(|field| {
            let (found, path) = (find(field.name()), join_path(path, field.name()));
            if found.is_none() && !field.is_nullable() {
                self.refuse(&path, self.terms.missing);
            }
            let source = from.fields()[found?].field_type();
            Some((found?, self.types(source, field.field_type(), &path)))
        });
        pairs.collect()
    }

    fn types(&mut self, from: &FieldType, to: &FieldType, path: &str) -> Match {
        if let Some(why) = self.terms.nullable.filter(|_| from.is_nullable() && !to.is_nullable()) {
            self.refuse(path, why);
        }
        match (from.data_type(), to.data_type()) {
            (DataType::List(from), DataType::List(to)) => {
                Match::List(self.types(from, to, &join_path(path, "[]")).into())
            }
            (DataType::Map(from_key, from_value), DataType::Map(to_key, to_value)) => {
                let key = self.types(from_key, to_key, &join_path(path, "[].key"));
                let value = self.types(from_value, to_value, &join_path(path, "[].value"));
                Match::Map([key, value].into())
            }
            (DataType::Struct(from), DataType::Struct(to)) => {
                Match::Struct(self.fields(from, to, &|name| from.index_of(name), path))
            }
            (from, to) => {
                if from != to && !(self.terms.converts)(from, to) {
                    self.refuse(path, &(self.terms.differs)(from, to));
                }
                Match::Scalar
            }
        }
    }
}
