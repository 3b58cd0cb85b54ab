//! The schema of a layout, and the names and types that its errors show.

use alloc::borrow::Cow;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

use super::place::Place;
use super::tree::{Layout, Node, Schemas, Shape};
use crate::error::{Error, ErrorKind, Result, short_type_name};
use crate::schema::{DataType, Field, FieldType, Schema};

impl Layout {
    fn schemas(&self) -> &Schemas {
        self.schemas.as_ref().expect("a layout that callers can reach was made from a schema")
    }

    /// Returns the schema of the fields that can be read. A field's index is its position in this
    /// schema.
    pub fn schema(&self) -> &Schema {
        &self.schemas().shown
    }

    /// Returns the schema of all the stored fields, including any that a projection hides.
    pub(crate) fn stored_schema(&self) -> &Schema {
        &self.schemas().stored
    }

    /// Returns the path from the outermost record to this one, for errors.
    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    /// Returns the position of a field among the shown fields.
    pub(crate) fn index_of(&self, name: &str) -> Result<usize> {
        let found = match &self.schemas {
            Some(schemas) => schemas.shown.index_of(name),
            None => self.nodes.iter().position(|node| *node.name == *name),
        };
        found.ok_or_else(|| Error::from(ErrorKind::UnknownField).in_field(name))
    }

    /// Adds the path of the field at `place` to an error, starting from the outermost record.
    #[inline(always)]
    pub(crate) fn blame(&self, place: Place, error: Error) -> Error {
        self.blame_index(place.index, error)
    }

    #[cold]
    fn blame_index(&self, index: u32, error: Error) -> Error {
        self.nodes[index as usize].name.blame(error).in_field(&self.path)
    }

    /// Returns the shown schema. A constant layout keeps no schema, so one is built, which fails if
    /// it exceeds the limits.
    pub(crate) fn to_schema(&self) -> Result<Schema> {
        if let Some(schemas) = &self.schemas {
            return Ok(schemas.shown.clone());
        }
        let fields =
            self.nodes.iter().map(|node| Ok(Field::new(&*node.name, node.to_field_type()?)));
        Schema::new(fields.collect::<Result<Vec<_>>>()?)
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Layout")
            .field("format", &self.rules.name)
            .field("schema", self.schema())
            .field("min_size", &self.min_size())
            .finish_non_exhaustive()
    }
}

impl Node {
    pub(crate) fn field_type(&self) -> FieldType {
        self.to_field_type().expect("a derived type lies within the limits")
    }

    fn to_field_type(&self) -> Result<FieldType> {
        let data_type = match &self.shape {
            Shape::Scalar(data_type) => data_type.clone(),
            Shape::List(item) => DataType::list_of_length(item.to_field_type()?, self.length),
            Shape::Map(entry) => {
                DataType::map(entry[0].to_field_type()?, entry[1].to_field_type()?)
            }
            Shape::Struct(layout) => DataType::Struct(layout.to_schema()?),
        };
        Ok(FieldType::new(data_type, self.nullable))
    }

    #[cold]
    pub(crate) fn wrong_type(&self, used_as: impl Into<Cow<'static, str>>) -> Error {
        ErrorKind::WrongType { field_type: self.field_type().to_string(), used_as: used_as.into() }
            .into()
    }

    #[cold]
    pub(crate) fn cannot_hold(&self) -> Error {
        Error::does_not_fit(self.field_type().data_type())
    }

    #[cold]
    pub(crate) fn not_a<T>(&self, advice: &str) -> Error {
        self.wrong_type(short_type_name::<T>() + advice)
    }
}
