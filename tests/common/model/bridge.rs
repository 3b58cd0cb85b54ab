//! Carries values between the model and the library.

use std::cell::Cell;
use std::mem::discriminant;

use tupleview::{
    DataType, Date, Decimal, Duration, DurationNs, ErrorKind, ListBuilder, Result, Sink, Time,
    Timestamp, TimestampNs, TimestampTz, TimestampTzNs, ToField, Value,
};

use super::Datum;

/// Calls `$each!(T, Variant)` for the Rust type `T` and the `Value` variant of a type that is not nested.
macro_rules! with_rust_type {
    ($data_type:expr, $each:ident) => {
        with_rust_type!($data_type, $each, Bool: bool, I8: i8, I16: i16, I32: i32, I64: i64,
            I128: i128, U8: u8, U16: u16, U32: u32, U64: u64, U128: u128, F32: f32, F64: f64,
            Decimal: tupleview::Decimal, Date: tupleview::Date, Time: tupleview::Time,
            Timestamp: tupleview::Timestamp, TimestampTz: tupleview::TimestampTz,
            Duration: tupleview::Duration, TimestampNs: tupleview::TimestampNs,
            TimestampTzNs: tupleview::TimestampTzNs, DurationNs: tupleview::DurationNs, Text: &str)
    };
    ($data_type:expr, $each:ident, $($variant:ident: $type:ty),*) => {
        match $data_type {
            $(tupleview::DataType::$variant { .. } => $each!($type, $variant),)*
            _ => $each!(&[u8], Binary),
        }
    };
}
pub(super) use with_rust_type;

/// The library's form of a datum that is not nested.
pub fn to_value<'a>(data_type: &DataType, datum: &'a Datum) -> Value<'a> {
    let n = match datum {
        Datum::Null => return Value::Null,
        Datum::Text(text) => return Value::Text(text),
        Datum::Binary(bytes) => return Value::Binary(bytes),
        Datum::Number(n) => *n,
        nested => panic!("{nested:?} is no {data_type}"),
    };
    match *data_type {
        DataType::Bool => Value::Bool(n == 1),
        DataType::I8 => Value::I8(n as _),
        DataType::I16 => Value::I16(n as _),
        DataType::I32 => Value::I32(n as _),
        DataType::I64 => Value::I64(n as _),
        DataType::I128 => Value::I128(n),
        DataType::U8 => Value::U8(n as _),
        DataType::U16 => Value::U16(n as _),
        DataType::U32 => Value::U32(n as _),
        DataType::U64 => Value::U64(n as _),
        DataType::U128 => Value::U128(n as _),
        DataType::F32 => f32::from_bits(n as _).into(),
        DataType::F64 => f64::from_bits(n as _).into(),
        DataType::Decimal { scale, .. } => Decimal::new(n, scale).unwrap().into(),
        DataType::Date => Date::from_days(n as _).into(),
        DataType::Time => Time::from_micros(n as _).unwrap().into(),
        DataType::Timestamp => Timestamp::from_micros(n as _).into(),
        DataType::TimestampTz => TimestampTz::from_micros(n as _).into(),
        DataType::Duration => Duration::from_micros(n as _).into(),
        DataType::DurationNs => DurationNs::from_nanos(n as _).into(),
        DataType::TimestampNs => TimestampNs::from_nanos(n as _).into(),
        DataType::TimestampTzNs => TimestampTzNs::from_nanos(n as _).into(),
        _ => panic!("a number is no {data_type}"),
    }
}

/// Whether the library's value is exactly this datum, which is not nested.
pub fn is_same(value: Value<'_>, data_type: &DataType, datum: &Datum) -> bool {
    match (value, to_value(data_type, datum)) {
        (Value::F32(x), Value::F32(y)) => x.to_bits() == y.to_bits(),
        (Value::F64(x), Value::F64(y)) => x.to_bits() == y.to_bits(),
        (Value::Decimal(x), Value::Decimal(y)) => x == y && x.scale() == y.scale(),
        (Value::Uuid(x), Value::Binary(y)) => *data_type == DataType::Uuid && x == y,
        (found, expected) => discriminant(&found) == discriminant(&expected) && found == expected,
    }
}

/// How a [`Written`] value goes about it.
pub struct Manner {
    /// The fields of a struct are set backwards, and then the last of them again.
    pub disorderly: bool,
    /// The values that may be written before one fails.
    pub fuel: Cell<usize>,
}

/// A datum that builders take.
#[derive(Clone, Copy)]
pub struct Written<'a>(pub &'a DataType, pub &'a Datum, pub &'a Manner);

impl ToField for Written<'_> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        let Self(data_type, datum, manner) = *self;
        manner.fuel.set(manner.fuel.get().checked_sub(1).ok_or(ErrorKind::MissingValue)?);
        let fill = |mut list: ListBuilder<'_>, item: &DataType, items: &[Datum]| {
            items.iter().try_for_each(|datum| list.push(Written(item, datum, manner)).map(drop))?;
            list.finish()
        };
        match (data_type, datum) {
            (DataType::List(item) | DataType::FixedList(item, _), Datum::List(items)) => {
                fill(sink.list(items.len())?, item.data_type(), items)
            }
            (DataType::Map(key, value), Datum::Map(keys, values)) => {
                let mut map = sink.map(keys.len())?;
                fill(map.keys()?, key.data_type(), keys)?;
                fill(map.values()?, value.data_type(), values)?;
                map.finish()
            }
            (DataType::Struct(schema), Datum::Struct(values)) => {
                let mut record = sink.structure()?;
                let mut order: Vec<usize> = (0..values.len()).collect();
                if manner.disorderly {
                    order.reverse();
                    order.extend(order.first().copied());
                }
                for index in order {
                    let data_type = schema.fields()[index].data_type();
                    record.set(index, Written(data_type, &values[index], manner))?;
                }
                record.finish()
            }
            _ => to_value(data_type, datum).write_to(sink),
        }
    }
}
