//! The schema that a folder's table owns: its columns, their ids, and what is known of their values.

use std::collections::HashMap;

use crate::error::{Error, Result};
use crate::evolution::Pinned;
use crate::{DataType, Evolution, Field, FieldType, OwnedTuple, Schema, TupleDesc};

/// The id of a stored field that is no column of the table, and never was.
pub const NO_COLUMN: u32 = 0;

#[derive(Clone, PartialEq)]
pub struct Columns {
    pub desc: TupleDesc,
    /// One for each field of `desc`.
    pub each: Vec<Column>,
    /// The ids of the key's columns.
    pub key: Vec<u32>,
    /// The greatest id that any column has had.
    pub last_id: u32,
}

#[derive(Clone, PartialEq)]
pub struct Column {
    pub id: u32,
    /// Whether a user declared the column's type, as opposed to a program inferring it.
    pub is_declared: bool,
    pub filled: Filled,
    /// The value that the column has in parts that lack it, stored as a tuple of [`default_desc`].
    pub default: Option<OwnedTuple>,
}

/// Whether a column, and each place inside it, has ever held a value other than NULL.
#[derive(Clone, PartialEq)]
pub struct Filled {
    pub has_value: bool,
    /// One for each of [`inner_types`].
    pub inner: Vec<Filled>,
}

/// A list's item, a map's key and value, or a struct's fields.
pub fn inner_types(data_type: &DataType) -> Vec<&FieldType> {
    match data_type {
        DataType::List(item) | DataType::FixedList(item, _) => vec![item],
        DataType::Map(key, value) => vec![key, value],
        DataType::Struct(fields) => fields.fields().iter().map(Field::field_type).collect(),
        _ => Vec::new(),
    }
}

/// The descriptor of a tuple that holds one value of this type.
pub fn default_desc(field_type: &FieldType) -> Result<TupleDesc> {
    TupleDesc::new(&Schema::new([Field::new("value", field_type.clone())])?)
}

impl Columns {
    /// Returns the columns of a table that has no rows and no schema yet.
    pub fn none() -> Self {
        let desc = Schema::new([]).and_then(|schema| TupleDesc::new(&schema));
        let desc = desc.expect("no fields break no limit");
        Self { desc, each: Vec::new(), key: Vec::new(), last_id: NO_COLUMN }
    }

    pub fn new_id(&mut self) -> Result<u32> {
        let used_up = || Error::limit("columns in the life of a table", u32::MAX as usize - 1);
        self.last_id =
            self.last_id.checked_add(1).filter(|&id| id < u32::MAX).ok_or_else(used_up)?;
        Ok(self.last_id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Field, &Column)> + Clone {
        self.desc.schema().fields().iter().zip(&self.each)
    }

    pub fn ids(&self) -> impl Iterator<Item = u32> + Clone {
        self.each.iter().map(|column| column.id)
    }

    pub fn fields_by_id(&self) -> HashMap<u32, &Field> {
        self.iter().map(|(field, column)| (column.id, field)).collect()
    }

    pub fn named(&self, name: &str) -> Option<&Column> {
        self.desc.schema().index_of(name).map(|index| &self.each[index])
    }

    pub fn key_fields(&self) -> Vec<&Field> {
        let field = |id| self.iter().find(|(_, column)| column.id == id).map(|(field, _)| field);
        self.key.iter().filter_map(|&id| field(id)).collect()
    }

    /// An evolution to `desc`, which shows some of the columns, with their defaults.
    pub fn evolution_to(&self, desc: &TupleDesc) -> Result<Evolution> {
        let mut evolution = Evolution::to(desc);
        for (field, column) in self.iter() {
            if let Some(default) = &column.default
                && desc.schema().field(field.name()).is_some()
            {
                evolution = evolution.default(field.name(), default.view().value(0)?);
            }
        }
        Ok(evolution)
    }

    /// Returns each column's position among a part's fields. `stored` gives the ids of those
    /// fields.
    pub fn positions_among(&self, stored: impl Iterator<Item = u32>) -> Pinned {
        let positions: HashMap<_, _> = stored.zip(0..).collect();
        self.ids().map(|id| positions.get(&id).copied()).enumerate().collect()
    }
}
