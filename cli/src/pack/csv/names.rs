//! The field of a schema that a header means, though it spells the name in its own way.

use std::collections::HashMap;

use tupleview::Schema;

pub struct Names<'a> {
    schema: &'a Schema,
    /// `None` where two fields differ only in what is folded away.
    folded: HashMap<String, Option<&'a str>>,
}

impl<'a> Names<'a> {
    pub fn of(schema: &'a Schema) -> Self {
        let mut folded = HashMap::new();
        for name in schema.fields().iter().map(|field| field.name()) {
            folded.entry(fold(name)).and_modify(|only| *only = None).or_insert(Some(name));
        }
        Self { schema, folded }
    }

    pub fn len(&self) -> usize {
        self.schema.len()
    }

    pub fn find(&self, header: &str) -> Option<&'a str> {
        let exact = self.schema.field(header).map(|field| field.name());
        exact.or_else(|| *self.folded.get(&fold(header))?)
    }
}

/// Turns `Due  Date` into `due_date`.
fn fold(name: &str) -> String {
    Vec::from_iter(name.split_whitespace()).join("_").to_lowercase()
}
