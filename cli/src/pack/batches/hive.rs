//! The columns of a partitioned table, whose values are in the names of its folders.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, DictionaryArray, Int8Array, RecordBatch, RecordBatchOptions};
use tupleview::arrow::{BatchReader, BatchRows};
use tupleview::{DataType, Field, FieldType, Schema, TupleBuilder, TupleDesc, TupleView, json};

use crate::console::quoted;
use crate::failure::{Failure, Result};
use crate::pack::folder::Partition;
use crate::pack::guess::{Guess, Tally};
use crate::pack::options::Args;

/// The values that each column has in all of the folders, and whether one is NULL.
#[derive(Default)]
pub struct Values(BTreeMap<String, (Tally, bool)>);

impl Values {
    pub fn add(&mut self, partition: &Partition) {
        for (name, value) in partition {
            let (tally, has_null) = self.0.entry(name.clone()).or_default();
            *has_null |= value.is_none();
            value.iter().for_each(|text| tally.add(Guess::of(text), 0, text));
        }
    }

    pub fn field(&self, name: &str, args: &Args) -> Result<Field> {
        let unseen = Default::default();
        let (tally, has_null) = self.0.get(name).unwrap_or(&unseen);
        let data_type = match (args.settled(name), tally.data_type()) {
            (Some(settled), _) if args.typed(name).is_none() => tally.type_beside(settled, name)?,
            // A fraction that names a folder is more likely a version, and 1.10 is not 1.1.
            (_, DataType::F64 | DataType::Decimal { .. }) => DataType::Text,
            (_, own) => own,
        };
        Ok(Field::new(name, FieldType::new(data_type, *has_null)))
    }
}

/// The value that a column has in every row of one file.
pub struct Constant {
    desc: TupleDesc,
    tuple: Vec<u8>,
    /// An array that holds just that value.
    array: ArrayRef,
}

impl Constant {
    pub fn new(field: &Field, text: Option<&str>) -> Result<Self> {
        let desc = TupleDesc::new(&Schema::new([field.clone()])?)?;
        let (mut builder, options) = (TupleBuilder::new(&desc), json::ReadOptions::new());
        let mut row = builder.start();
        let tuple = row.set(0, text.map(|text| options.plain(text))).map(drop);
        let tuple = tuple
            .and_then(|()| row.finish())
            .map_err(|error| {
                Failure::data(format_args!("in the name of its folder: {error}"))
                    .hint("give the column another type with --type or --schema")
            })?
            .to_vec();
        let batch = BatchReader::from_rows(&desc, [TupleView::new(&desc, &tuple)])
            .next_batch()
            .transpose()?;
        let array = batch.and_then(|batch| batch.columns().first().cloned());
        let array = array.ok_or(Failure::data("the name of its folder gives no value"))?;
        Ok(Self { desc, tuple, array })
    }

    /// Some writers store the column in the files too. It must then agree with the folder.
    pub fn add_to(&self, batch: RecordBatch) -> Result<RecordBatch> {
        let name = self.desc.schema().fields()[0].name();
        if let Ok(index) = batch.schema_ref().index_of(name) {
            let column = batch.project(&[index]).map_err(Failure::data)?;
            let mut rows = BatchRows::new(&self.desc, &column)?;
            while let Some(row) = rows.next_row() {
                if row? != self.tuple {
                    let name = quoted(name);
                    let cause = format!("column {name} has another value than its folder's name");
                    return Err(Failure::data(cause)
                        .hint("name the files as the inputs, to take the values that they hold"));
                }
            }
            drop(rows);
            return Ok(batch);
        }
        let rows = batch.num_rows();
        let column = DictionaryArray::try_new(Int8Array::from_value(0, rows), self.array.clone());
        let column = column.map_err(Failure::data)?;
        let field = Arc::new(arrow_schema::Field::new(name, column.data_type().clone(), true));
        let (schema, mut columns, _) = batch.into_parts();
        let fields: Vec<_> = schema.fields().iter().cloned().chain([field]).collect();
        columns.push(Arc::new(column));
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        RecordBatch::try_new_with_options(
            arrow_schema::Schema::new(fields).into(),
            columns,
            &options,
        )
        .map_err(Failure::data)
    }
}
