//! The table that `--append` or `--upsert` adds rows to. The library decides what its columns become.

use tupleview::file::FolderWriter;
use tupleview::{DataType, Field, FieldType, Schema};

use crate::failure::Result;

#[derive(Clone)]
pub struct Table {
    pub writer: FolderWriter,
    /// The columns whose types are no longer open.
    pub settled: Schema,
}

impl Table {
    /// The schema to write under, for an input whose own is `theirs`.
    pub fn schema_for(&self, theirs: Schema, drops_extra: bool) -> Result<Schema> {
        let known = self.writer.schema().filter(|_| drops_extra);
        let theirs = known.map(|known| within(&theirs, known)).transpose()?.unwrap_or(theirs);
        Ok(self.writer.schema_for(&theirs)?)
    }
}

/// Those of the fields that `known` has too, at every level.
fn within(schema: &Schema, known: &Schema) -> tupleview::Result<Schema> {
    let fields = schema.fields().iter().filter_map(|field| {
        let kept = type_within(field.field_type(), known.field(field.name())?.data_type());
        Some(kept.map(|kept| Field::new(field.name(), kept)))
    });
    Schema::new(fields.collect::<tupleview::Result<Vec<_>>>()?)
}

fn type_within(theirs: &FieldType, known: &DataType) -> tupleview::Result<FieldType> {
    let data_type = match (theirs.data_type(), known) {
        (
            list @ (DataType::List(item) | DataType::FixedList(item, _)),
            DataType::List(known) | DataType::FixedList(known, _),
        ) => list.with_item(type_within(item, known.data_type())?),
        (DataType::Struct(fields), DataType::Struct(known)) => {
            DataType::Struct(within(fields, known)?)
        }
        (other, _) => other.clone(),
    };
    Ok(FieldType::new(data_type, theirs.is_nullable()))
}
