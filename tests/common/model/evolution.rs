//! Another version of a schema, and what a record's values are under it.

use tupleview::{DataType, Field, FieldType, Schema};

use super::generate::Dice;
use super::{Datum, Kind, Subject};

/// Fields are shuffled, dropped, added and made nullable, at every level.
pub fn other_version(schema: &Schema, dice: &mut Dice<'_>) -> Schema {
    let mut fields = Vec::new();
    for index in dice.shuffled(schema.len()) {
        let field = &schema.fields()[index];
        if !dice.one_in(4) {
            fields.push(Field::new(field.name(), other_type(field.field_type(), dice)));
        }
        if dice.one_in(4) {
            let added = dice.pick(&[DataType::I32, DataType::Text, DataType::list(DataType::I64)]);
            fields.push(Field::new(format!("new{index}"), added.nullable()));
        }
    }
    Schema::new(fields).unwrap()
}

fn other_type(old: &FieldType, dice: &mut Dice<'_>) -> FieldType {
    let data_type = match old.data_type() {
        DataType::List(item) => DataType::list(other_type(item, dice)),
        DataType::Map(key, value) => DataType::map((**key).clone(), other_type(value, dice)),
        DataType::Struct(schema) => DataType::Struct(other_version(schema, dice)),
        same => same.clone(),
    };
    FieldType::new(data_type, old.is_nullable() || dice.one_in(4))
}

pub fn values_under(new: &Schema, old: &Schema, values: &[Datum]) -> Vec<Datum> {
    let value = |field: &Field| match old.fields().iter().position(|it| it.name() == field.name()) {
        Some(at) => datum_under(field.data_type(), old.fields()[at].data_type(), &values[at]),
        None => Datum::Null,
    };
    new.fields().iter().map(value).collect()
}

fn datum_under(new: &DataType, old: &DataType, datum: &Datum) -> Datum {
    let all = |new: &FieldType, old: &FieldType, items: &[Datum]| {
        items.iter().map(|item| datum_under(new.data_type(), old.data_type(), item)).collect()
    };
    match (new, old, datum) {
        (DataType::List(new), DataType::List(old), Datum::List(items)) => {
            Datum::List(all(new, old, items))
        }
        (DataType::Map(_, new), DataType::Map(_, old), Datum::Map(keys, values)) => {
            Datum::Map(keys.clone(), all(new, old, values))
        }
        (DataType::Struct(new), DataType::Struct(old), Datum::Struct(values)) => {
            Datum::Struct(values_under(new, old, values))
        }
        _ => datum.clone(),
    }
}

/// Behind its fingerprint.
pub fn descriptor(subject: &Subject) -> Vec<u8> {
    let (format, bits) = match subject.kind {
        Kind::Contract => (0, &subject.null_bits[..]),
        Kind::MuduDb => (1, &subject.null_bits[..]),
        Kind::Fory => (2, &[][..]),
        Kind::Spark => (3, &[][..]),
    };
    let mut bytes = vec![format, subject.padded.into(), 0, 0];
    bytes.extend((bits.iter().flatten().count() as u32).to_le_bytes());
    bytes.extend(bits.iter().flatten().flat_map(|bit| bit.to_le_bytes()));
    bytes.extend(subject.schema.to_string().bytes());
    stamped(&bytes)
}

pub fn stamped(descriptor: &[u8]) -> Vec<u8> {
    let step = |crc: u64, _| crc >> 1 ^ if crc & 1 == 1 { 0xC96C_5795_D787_0F42 } else { 0 };
    let crc =
        descriptor.iter().fold(u64::MAX, |crc, &byte| (0..8).fold(crc ^ u64::from(byte), step));
    [&(!crc).to_le_bytes(), descriptor].concat()
}
