//! Another version of a schema, and what a record's values are under it.

use tupleview::{DataType, Evolution, Field, FieldType, Schema};

use super::bridge::{Manner, Written};
use super::generate::Dice;
use super::{Datum, Kind, Subject};

/// A later schema, and the calls that lead to it. Its names tell its past: `renamed_f3` was `f3`.
#[derive(Default)]
pub struct Later {
    pub schema: Schema,
    /// The old name and the new path.
    renames: Vec<(String, String)>,
    /// By path.
    defaults: Vec<(String, DataType, Datum)>,
}

impl Later {
    /// Fields are shuffled, dropped, added, renamed, widened and made nullable, at every level.
    pub fn of(schema: &Schema, dice: &mut Dice<'_>) -> Self {
        let mut later = Self::default();
        later.schema = later.fields(schema, "", dice);
        later
    }

    fn fields(&mut self, schema: &Schema, path: &str, dice: &mut Dice<'_>) -> Schema {
        let mut fields = Vec::new();
        for index in dice.shuffled(schema.len()) {
            let old = &schema.fields()[index];
            if !dice.one_in(4) {
                let name = format!("{}{}", dice.pick(&["", "", "renamed_"]), old.name());
                if name != old.name() {
                    self.renames.push((old.name().into(), format!("{path}{name}")));
                }
                let field_type = self.field_type(old.field_type(), &format!("{path}{name}"), dice);
                fields.push(Field::new(name, field_type));
            }
            if dice.one_in(4) {
                let added = FieldType::new(dice.data_type(Kind::Contract, 2), dice.one_in(2));
                if !added.is_nullable() || dice.one_in(2) {
                    let (data_type, datum) = (added.data_type().clone(), dice.datum(&added));
                    self.defaults.push((format!("{path}new{index}"), data_type, datum));
                }
                fields.push(Field::new(format!("new{index}"), added));
            }
        }
        Schema::new(fields).unwrap()
    }

    fn field_type(&mut self, old: &FieldType, path: &str, dice: &mut Dice<'_>) -> FieldType {
        let data_type = match old.data_type() {
            list @ (DataType::List(item) | DataType::FixedList(item, _)) => {
                list.with_item(self.field_type(item, &format!("{path}[]"), dice))
            }
            DataType::Map(key, value) => {
                let key = self.field_type(key, &format!("{path}[].key"), dice).data_type().clone();
                DataType::map(key, self.field_type(value, &format!("{path}[].value"), dice))
            }
            DataType::Struct(schema) => {
                DataType::Struct(self.fields(schema, &format!("{path}."), dice))
            }
            scalar if dice.one_in(2) => dice.pick(&wider_types(scalar)),
            same => same.clone(),
        };
        FieldType::new(data_type, old.is_nullable() || dice.one_in(4))
    }

    pub fn evolution(&self, today: &tupleview::TupleDesc) -> Evolution {
        let renamed = self
            .renames
            .iter()
            .fold(Evolution::to(today), |so_far, (old, new)| so_far.rename(old, new));
        let manner = Manner { disorderly: false, fuel: usize::MAX.into() };
        self.defaults.iter().fold(renamed, |so_far, (path, data_type, datum)| {
            so_far.default(path, Written(data_type, datum, &manner))
        })
    }

    /// A record of `old` under this schema. `None` if it has a time that nanoseconds cannot hold.
    pub fn values(&self, old: &Schema, values: &[Datum]) -> Option<Vec<Datum>> {
        self.record(&self.schema, old, values, "")
    }

    fn record(
        &self,
        new: &Schema,
        old: &Schema,
        values: &[Datum],
        path: &str,
    ) -> Option<Vec<Datum>> {
        let value = |field: &Field| {
            let path = format!("{path}{}", field.name());
            match old.index_of(field.name().trim_start_matches("renamed_")) {
                Some(at) => {
                    self.datum(field.data_type(), old.fields()[at].data_type(), &values[at], &path)
                }
                None => Some(
                    self.defaults
                        .iter()
                        .find(|it| it.0 == path)
                        .map_or(Datum::Null, |it| it.2.clone()),
                ),
            }
        };
        new.fields().iter().map(value).collect()
    }

    fn datum(&self, new: &DataType, old: &DataType, datum: &Datum, path: &str) -> Option<Datum> {
        let all = |new: &FieldType, old: &FieldType, items: &[Datum], step| {
            let path = format!("{path}{step}");
            items
                .iter()
                .map(|item| self.datum(new.data_type(), old.data_type(), item, &path))
                .collect::<Option<_>>()
        };
        Some(match (new, old, datum) {
            (_, _, Datum::List(items)) => {
                Datum::List(all(new.item().unwrap(), old.item().unwrap(), items, "[]")?)
            }
            (
                DataType::Map(new_key, new),
                DataType::Map(old_key, old),
                Datum::Map(keys, values),
            ) => Datum::Map(
                all(new_key, old_key, keys, "[].key")?,
                all(new, old, values, "[].value")?,
            ),
            (DataType::Struct(new), DataType::Struct(old), Datum::Struct(values)) => {
                Datum::Struct(self.record(new, old, values, &format!("{path}."))?)
            }
            (_, _, &Datum::Number(number)) if new != old => {
                Datum::Number(widened(number, old, new)?)
            }
            _ => datum.clone(),
        })
    }
}

/// The type itself, and some that hold all its values.
fn wider_types(narrow: &DataType) -> Vec<DataType> {
    use DataType::*;
    let decimal = |precision, scale| Decimal { precision, scale };
    let wider = match *narrow {
        I8 => vec![I16, I32, I64, I128, F32, F64, decimal(3, 0)],
        I16 => vec![I32, I64, I128, F32, F64, decimal(7, 2)],
        I32 => vec![I64, I128, F64, decimal(38, 28)],
        I64 => vec![I128, decimal(19, 0), decimal(38, 19)],
        U8 => vec![I16, U16, U32, I64, U128, F32, decimal(4, 1)],
        U16 => vec![I32, U32, U64, F32, decimal(5, 0)],
        U32 => vec![I64, U64, I128, F64, decimal(10, 0)],
        U64 => vec![I128, U128, decimal(20, 0)],
        F32 => vec![F64],
        Decimal { precision, scale } => {
            vec![decimal(38, scale), decimal(38, scale + 38 - precision)]
        }
        Timestamp => vec![TimestampNs],
        TimestampTz => vec![TimestampTzNs],
        Duration => vec![DurationNs],
        _ => vec![],
    };
    [wider, vec![narrow.clone()]].concat()
}

fn widened(number: i128, old: &DataType, new: &DataType) -> Option<i128> {
    use DataType::*;
    Some(match (old, new) {
        _ if old == new => number,
        (F32, F64) => f64::from(f32::from_bits(number as u32)).to_bits().into(),
        (_, F32) => (number as f32).to_bits().into(),
        (_, F64) => (number as f64).to_bits().into(),
        (Decimal { scale: old, .. }, Decimal { scale, .. }) => {
            number * 10_i128.pow((scale - old).into())
        }
        (_, &Decimal { scale, .. }) => number * 10_i128.pow(scale.into()),
        (_, TimestampNs | TimestampTzNs | DurationNs) => i64::try_from(number * 1000).ok()?.into(),
        _ => number,
    })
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
