//! Arrow's extension types: those that we know, and the refusal of all others.

use std::sync::Arc;

use arrow_array::{
    Array, FixedSizeBinaryArray, RecordBatch, RecordBatchOptions, StringArray, new_null_array,
};
use arrow_schema::{DataType, Field, Schema};
use tupleview::arrow::{BatchRows, from_arrow_schema};

use crate::{column, converted, desc, reader_of, to_rows};

const ID: &str = "67e55044-10b1-426f-9247-bb680e5fe0c8";

fn extension(name: &str, storage: DataType, extension: &str) -> Field {
    Field::new(name, storage, true).with_metadata([("ARROW:extension:name", extension)])
}

fn one_null(field: Field) -> RecordBatch {
    let (nulls, options) = (new_null_array(field.data_type(), 1), RecordBatchOptions::new());
    RecordBatch::try_new_with_options(Schema::new(vec![field]).into(), vec![nulls], &options)
        .unwrap()
}

#[test]
fn a_uuid_comes_from_bytes_or_text_and_goes_out_as_arrows_own() {
    let texts = column(StringArray::from(vec![Some(ID), None, Some("sixteen letters!")]));
    let shown = converted(&texts, "uuid?");
    assert_eq!(shown[..2], [ID, "NULL"]);
    assert!(shown[2].contains("expected a UUID"), "{}", shown[2]);

    let desc = desc("x:uuid?");
    let rows = Vec::from_iter(to_rows(&desc, &texts).into_iter().flatten());
    let batch = reader_of(&desc, &rows).next().unwrap().unwrap();
    assert_eq!(batch.schema_ref().field(0).extension_type_name(), Some("arrow.uuid"));
    let bytes: &FixedSizeBinaryArray = batch.column(0).as_any().downcast_ref().unwrap();
    assert_eq!(hex::encode(bytes.value(0)), ID.replace('-', ""));
    assert_eq!(&from_arrow_schema(batch.schema_ref()).unwrap(), desc.schema());
    assert_eq!(converted(&batch, "uuid?"), [ID, "NULL"]);
}

#[test]
fn json_is_text() {
    let schema = Schema::new(vec![extension("x", DataType::Utf8, "arrow.json")]);
    assert_eq!(from_arrow_schema(&schema).unwrap().to_string(), "x:text?");
}

#[test]
fn an_unknown_extension_type_is_refused_at_any_depth() {
    for name in ["pandas.period", "pandas.interval", "polars.object", "arrow.fixed_shape_tensor"] {
        let odd = |field: &str| Arc::new(extension(field, DataType::Int64, name));
        let (key, ends) =
            (Field::new("key", DataType::Int8, false), Field::new("ends", DataType::Int32, false));
        let holding = |arrow_type| Field::new("x", arrow_type, true);
        let cases = [
            (extension("x", DataType::Int64, name), "i64?", "x"),
            (holding(DataType::List(odd("item"))), "list<i64?>?", "x[]"),
            (holding(DataType::FixedSizeList(odd("item"), 2)), "list<i64?,2>?", "x[]"),
            (Field::new_struct("x", vec![odd("a")], true), "struct<a:i64?>?", "x.a"),
            (
                Field::new_map("x", "entries", key, odd("value"), false, true),
                "map<i8,i64?>?",
                "x[].value",
            ),
            (holding(DataType::RunEndEncoded(ends.into(), odd("values"))), "i64?", "x"),
        ];
        for (field, declared, path) in cases {
            let (batch, desc) = (one_null(field), desc(&format!("x:{declared}")));
            let inferred = from_arrow_schema(batch.schema_ref()).unwrap_err();
            for error in [inferred, BatchRows::new(&desc, &batch).map(drop).unwrap_err()] {
                let message = error.to_string();
                assert_eq!(error.field(), Some(path), "{message}");
                assert!(message.contains(name) && message.contains("convert"), "{message}");
            }
        }
    }
}
