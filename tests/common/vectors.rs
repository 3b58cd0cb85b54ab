//! Reads the vectors under `golden/`, whose READMEs describe their JSON spelling of values.
//!
//! Include it with `#[path = "../common/vectors.rs"] mod vectors;`. It needs no optional feature.

#![allow(dead_code, reason = "each test binary uses its own part")]

use serde_json::{Value as Json, json};
use tupleview::{
    Builder, DataType, Decimal, Desc, Duration, Field, FieldType, Format, ListView, Result, Schema,
    Scoped, Sink, ToField, Value, View,
};

/// One schema with its rows.
pub struct Case {
    /// The file and the case's own name, for messages.
    pub name: String,
    pub schema: Schema,
    /// The whole case, for the keys that only some files have.
    pub json: Json,
}

impl Case {
    pub fn rows(&self) -> &[Json] {
        items(&self.json["rows"])
    }
}

/// The cases of a file under `golden/`, such as `fory/go.json`.
pub fn cases(file: &str) -> Vec<Case> {
    let bytes = std::fs::read(format!("{}/golden/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let cases: Vec<Json> = serde_json::from_slice(&bytes).unwrap();
    assert!(!cases.is_empty(), "{file} has no cases");
    let case = |json: Json| Case {
        name: format!("{file}: {}", text(&json["name"])),
        schema: schema_of(&json["fields"]),
        json,
    };
    cases.into_iter().map(case).collect()
}

/// The schema of an array of `{name, type, nullable}`.
pub fn schema_of(fields: &Json) -> Schema {
    let field = |field: &Json| {
        let data_type = text(&field["type"]).parse().unwrap();
        let nullable = field["nullable"].as_bool().unwrap();
        Field::new(text(&field["name"]), FieldType::new(data_type, nullable))
    };
    Schema::new(items(fields).iter().map(field)).unwrap()
}

/// The bytes of a hex string, in which spaces are free.
pub fn bytes_of(hex: &Json) -> Vec<u8> {
    hex::decode(text(hex).split_whitespace().collect::<String>()).unwrap()
}

/// Asserts that `view` verifies and holds `values`: an array in field order, or an object by name.
#[track_caller]
pub fn assert_values<F: Format>(view: View<'_, F>, values: &Json, context: &str) {
    let found = view.verify().and_then(|()| spell(Value::Struct(view.as_struct())));
    let found = found.unwrap_or_else(|error| panic!("{context}: {error}"));
    let schema = view.layout().schema();
    let expected = spelled_fields(schema, values)
        .map(|(name, Spelled(data_type, json))| (name.to_owned(), normalized(data_type, json)));
    // As text, because JSON numbers hold 0.0 and -0.0 equal.
    assert_eq!(found.to_string(), Json::Object(expected.collect()).to_string(), "{context}");
}

/// The bytes of the record that holds `values`: an array in field order, or an object by name.
pub fn build<F: Format>(desc: &Desc<F>, values: &Json) -> Result<Vec<u8>> {
    let mut builder = Builder::new(desc);
    let mut row = builder.start();
    set_all(&mut row, values)?;
    Ok(row.finish()?.to_vec())
}

/// Sets every field, for a caller that finishes the record in its own way.
pub fn set_all<F: Format>(row: &mut Scoped<'_, F>, values: &Json) -> Result<()> {
    spelled_fields(row.desc().schema(), values)
        .try_for_each(|(name, value)| row.set(name, value).map(drop))
}

/// A value of this type in the vectors' spelling, which any builder takes.
#[derive(Clone, Copy)]
pub struct Spelled<'a>(pub &'a DataType, pub &'a Json);

impl ToField for Spelled<'_> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        match *self {
            Self(_, Json::Null) => sink.null(),
            Self(DataType::List(item), json) => {
                let spelled = items(json).iter().map(|json| Self(item.data_type(), json));
                spelled.collect::<Vec<_>>().write_to(sink)
            }
            Self(DataType::Map(key, value), json) => {
                sink.map(items(json).len())?.finish_with(items(json).iter().map(|entry| {
                    (Self(key.data_type(), &entry[0]), Self(value.data_type(), &entry[1]))
                }))
            }
            Self(DataType::Struct(schema), json) => {
                let mut record = sink.structure()?;
                for (name, value) in spelled_fields(schema, json) {
                    record.set(name, value)?;
                }
                record.finish()
            }
            Self(DataType::Binary | DataType::FixedBinary(_), json) => {
                bytes_of(json).write_to(sink)
            }
            Self(DataType::Text, json) => text(json).write_to(sink),
            Self(data_type, json) => parse_scalar(data_type, json)?.write_to(sink),
        }
    }
}

/// A value in the vectors' spelling. An `f32` is given as its exact `f64` value.
pub fn spell(value: Value<'_>) -> Result<Json> {
    let spell_all = |list: ListView<'_>| -> Result<Vec<Json>> {
        list.iter()?.map(|item| spell(item?)).collect()
    };
    Ok(match value {
        Value::Null => Json::Null,
        Value::Bool(value) => value.into(),
        Value::I8(n) => n.into(),
        Value::I16(n) => n.into(),
        Value::I32(n) => n.into(),
        Value::I64(n) => n.into(),
        Value::U8(n) => n.into(),
        Value::U16(n) => n.into(),
        Value::U32(n) => n.into(),
        Value::U64(n) => n.into(),
        Value::I128(n) => n.to_string().into(),
        Value::U128(n) => n.to_string().into(),
        Value::F32(x) => spell_float(x.into()),
        Value::F64(x) => spell_float(x),
        Value::Decimal(decimal) => decimal.to_string().into(),
        Value::Date(date) => date.to_string().into(),
        Value::Time(time) => time.to_string().into(),
        Value::Timestamp(local) => local.to_string().into(),
        Value::TimestampTz(instant) => instant.to_string().into(),
        Value::Duration(duration) => duration.micros().into(),
        Value::Text(text) => text.into(),
        Value::Binary(bytes) => hex::encode(bytes).into(),
        Value::List(list) => spell_all(list)?.into(),
        Value::Map(map) => {
            let entries = spell_all(map.keys())?.into_iter().zip(spell_all(map.values())?);
            entries.map(|(key, value)| json!([key, value])).collect()
        }
        Value::Struct(view) => {
            let fields = view.fields().map(|(name, value)| Ok((name.to_owned(), spell(value?)?)));
            Json::Object(fields.collect::<Result<_>>()?)
        }
        other => panic!("the vectors have no spelling for {other:?}"),
    })
}

fn spell_float(x: f64) -> Json {
    if x.is_finite() { x.into() } else { x.to_string().into() }
}

/// Floats are the only values that producers spell in more than one way.
fn normalized(data_type: &DataType, json: &Json) -> Json {
    match (data_type, json) {
        (_, Json::Null) => Json::Null,
        (DataType::F32, _) => spell_float((parse_float(json) as f32).into()),
        (DataType::F64, _) => spell_float(parse_float(json)),
        (DataType::List(item), _) => {
            items(json).iter().map(|json| normalized(item.data_type(), json)).collect()
        }
        (DataType::Map(key, value), _) => {
            let entry = |entry: &Json| {
                json!([
                    normalized(key.data_type(), &entry[0]),
                    normalized(value.data_type(), &entry[1])
                ])
            };
            items(json).iter().map(entry).collect()
        }
        (DataType::Struct(schema), _) => spelled_fields(schema, json)
            .map(|(name, Spelled(data_type, json))| (name, normalized(data_type, json)))
            .collect(),
        _ => json.clone(),
    }
}

fn parse_scalar(data_type: &DataType, json: &Json) -> Result<Value<'static>> {
    Ok(match data_type {
        DataType::Bool => json.as_bool().unwrap().into(),
        DataType::I128 => text(json).parse::<i128>().unwrap().into(),
        DataType::U128 => text(json).parse::<u128>().unwrap().into(),
        DataType::F32 if parse_float(json).is_nan() => f32::from_bits(0x7fc0_0000).into(),
        DataType::F32 => (parse_float(json) as f32).into(),
        DataType::F64 => parse_float(json).into(),
        DataType::Decimal { .. } => text(json).parse::<Decimal>()?.into(),
        DataType::Date => Value::Date(text(json).parse()?),
        DataType::Time => Value::Time(text(json).parse()?),
        DataType::Timestamp => Value::Timestamp(text(json).parse()?),
        DataType::TimestampTz => Value::TimestampTz(text(json).parse()?),
        DataType::Duration => Duration::from_micros(json.as_i64().unwrap()).into(),
        _ => json.as_number().and_then(serde_json::Number::as_i128).unwrap().into(),
    })
}

fn parse_float(json: &Json) -> f64 {
    match json.as_str() {
        Some("NaN") => f64::from_bits(0x7ff8_0000_0000_0000),
        Some(infinity) => infinity.parse().unwrap(),
        None => json.as_f64().unwrap(),
    }
}

fn spelled_fields<'a>(
    schema: &'a Schema,
    values: &'a Json,
) -> impl Iterator<Item = (&'a str, Spelled<'a>)> {
    let count = values.as_object().map_or_else(|| items(values).len(), |object| object.len());
    assert_eq!(count, schema.len(), "{values} does not suit {schema}");
    schema.fields().iter().enumerate().map(move |(index, field)| {
        let json = values.get(index).or(values.get(field.name()));
        let json = json.unwrap_or_else(|| panic!("{values} lacks {field}"));
        (field.name(), Spelled(field.data_type(), json))
    })
}

fn items(json: &Json) -> &[Json] {
    json.as_array().unwrap_or_else(|| panic!("{json} is no array"))
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_else(|| panic!("{json} is no string"))
}
