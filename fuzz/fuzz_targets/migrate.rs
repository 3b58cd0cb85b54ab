//! Migrates a row to other types. It keeps its meaning, or the migration fails and leaves no file.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tupleview::file::{Migration, TupleFile, WriteOptions};
use tupleview::{DataType, Field, FieldType, ListView, Schema, Time, Timestamp, TupleDesc, Value};
use tupleview_fuzz::{Dice, Kind, encode};

/// The same names, in reverse order.
fn changed_schema(schema: &Schema, dice: &mut Dice<'_>) -> Schema {
    let field = |field: &Field| Field::new(field.name(), changed_type(field.field_type(), dice));
    Schema::new(schema.fields().iter().rev().map(field)).unwrap()
}

fn changed_type(old: &FieldType, dice: &mut Dice<'_>) -> FieldType {
    use DataType::*;
    let data_type = match old.data_type() {
        List(item) => DataType::list(changed_type(item, dice)),
        Map(key, value) => DataType::map(key.data_type().clone(), changed_type(value, dice)),
        Struct(schema) => Struct(changed_schema(schema, dice)),
        _ if dice.one_in(4) => {
            let precision = 1 + dice.below(38) as u8;
            let decimal = Decimal { precision, scale: dice.byte() % (precision + 1) };
            let fixed = FixedBinary(1 + dice.below(8) as u32);
            dice.pick(&[I8, U16, I64, I128, U128, F32, F64, decimal, Timestamp, Binary, fixed])
        }
        same => same.clone(),
    };
    FieldType::new(data_type, old.is_nullable() != dice.one_in(16))
}

/// A spelling that no lossless change of type or of field order affects.
fn meaning(value: Value<'_>) -> String {
    let items = |list: ListView<'_>| -> Vec<String> {
        list.iter().unwrap().map(|item| meaning(item.unwrap())).collect()
    };
    match value {
        Value::F32(float) => meaning(Value::F64(float.into())),
        Value::F64(float) if float.fract() == 0.0 => format!("{float:.0}"),
        Value::Decimal(decimal) if decimal.scale() > 0 => {
            decimal.to_string().trim_end_matches('0').trim_end_matches('.').into()
        }
        Value::Date(date) => format!("{:?}", Timestamp::new(date, Time::from_micros(0).unwrap())),
        Value::Timestamp(timestamp) => format!("Ok({timestamp:?})"),
        Value::Duration(span) => format!("{}ns", i128::from(span.micros()) * 1000),
        Value::Text(text) => meaning(Value::Binary(text.as_bytes())),
        Value::List(list) => items(list).join(","),
        Value::Map(map) => [items(map.keys()), items(map.values())].concat().join(","),
        Value::Struct(view) => record_meaning(view.fields()),
        other => format!("{other:?}"),
    }
}

fn record_meaning<'a>(
    fields: impl Iterator<Item = (&'a str, tupleview::Result<Value<'a>>)>,
) -> String {
    let spelled = fields.map(|(name, value)| format!("{name}={}", meaning(value.unwrap())));
    let mut spelled: Vec<_> = spelled.collect();
    spelled.sort();
    spelled.join(";")
}

fuzz_target!(|input: (&[u8], &[u8])| {
    let (mut changes, mut dice) = (Dice(input.0), Dice(input.1));
    let kind = dice.pick(&[Kind::Contract, Kind::MuduDb]);
    let subject = dice.subject(kind);
    let mut writer = WriteOptions::new().stream(Vec::new(), &subject.tuple_desc()).unwrap();
    writer.push_bytes(&encode::record(&subject, &dice.values(&subject.schema))).unwrap();
    let source = TupleFile::from_bytes(writer.into_inner().unwrap()).unwrap();

    let target = TupleDesc::new(&changed_schema(&subject.schema, &mut changes)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new.tv");
    if Migration::new(&target).run(&source, &path).is_ok() {
        let [old, new] = [source, TupleFile::open(&path).unwrap()]
            .map(|file| record_meaning(file.get(0).unwrap().fields()));
        assert_eq!(old, new);
    } else {
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
});
