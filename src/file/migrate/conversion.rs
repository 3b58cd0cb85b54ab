//! Which changes of type a migration makes, and making them without loss.

use crate::error::{Error, Result, join_path};
use crate::{
    DataType, Decimal, FieldType, ListBuilder, ListView, Schema, Sink, Time, Timestamp, ToField,
    Value,
};

/// A field of the target, and the field of the source that fills it.
pub(super) struct Source {
    pub to: usize,
    pub from: usize,
    pub conversion: Conversion,
}

pub(super) enum Conversion {
    /// The builder takes the value as it is, and refuses one that does not fit.
    Direct,
    IntegerToFloat,
    IntegerToDecimal,
    DateToTimestamp,
    TextToBinary,
    List(Box<Conversion>),
    Map(Box<[Conversion; 2]>),
    Struct(Vec<Source>),
}

/// Pairs the fields of `to` with those of `from` that `find` gives. What cannot be is added to `mismatches`.
pub(super) fn match_fields(
    from: &Schema,
    to: &Schema,
    find: &dyn Fn(&str) -> Option<usize>,
    path: &str,
    mismatches: &mut Vec<String>,
) -> Vec<Source> {
    let mut sources = Vec::new();
    for (index, field) in to.fields().iter().enumerate() {
        let path = join_path(path, field.name());
        match find(field.name()) {
            Some(found) => {
                let conversion = match_types(
                    from.fields()[found].field_type(),
                    field.field_type(),
                    &path,
                    mismatches,
                );
                sources.push(Source { to: index, from: found, conversion });
            }
            None if field.is_nullable() => {}
            None => mismatches.push(format!("{path:?} is new, so it must be nullable")),
        }
    }
    sources
}

fn match_types(
    from: &FieldType,
    to: &FieldType,
    path: &str,
    mismatches: &mut Vec<String>,
) -> Conversion {
    use DataType::*;
    let is_integer = |data_type: &_| {
        matches!(data_type, I8 | I16 | I32 | I64 | I128 | U8 | U16 | U32 | U64 | U128)
    };
    match (from.data_type(), to.data_type()) {
        (from, to) if from == to || (is_integer(from) && is_integer(to)) => Conversion::Direct,
        (F32 | F64, F32 | F64) | (Decimal { .. }, Decimal { .. }) => Conversion::Direct,
        (Binary | FixedBinary(_), Binary | FixedBinary(_)) => Conversion::Direct,
        (from, F32 | F64) if is_integer(from) => Conversion::IntegerToFloat,
        (from, Decimal { .. }) if is_integer(from) => Conversion::IntegerToDecimal,
        (Date, Timestamp) => Conversion::DateToTimestamp,
        (Text, Binary | FixedBinary(_)) => Conversion::TextToBinary,
        (List(from), List(to)) => Conversion::List(match_types(from, to, path, mismatches).into()),
        (Map(from_key, from_value), Map(to_key, to_value)) => {
            let halves = [(from_key, to_key), (from_value, to_value)];
            Conversion::Map(halves.map(|(from, to)| match_types(from, to, path, mismatches)).into())
        }
        (Struct(from), Struct(to)) => Conversion::Struct(match_fields(
            from,
            to,
            &|name| from.index_of(name),
            path,
            mismatches,
        )),
        (from, to) => {
            mismatches.push(format!("{path:?} cannot change from {from} to {to}"));
            Conversion::Direct
        }
    }
}

/// A value of the source, to be written to the target.
pub(super) struct Converted<'a>(pub Value<'a>, pub &'a Conversion);

impl ToField for Converted<'_> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        let does_not_fit =
            |sink: &Sink<'_>| Error::does_not_fit(sink.node().field_type().data_type());
        match *self {
            Self(Value::Null, _) => sink.null(),
            Self(integer, Conversion::IntegerToFloat) => {
                exact_float(integer).ok_or_else(|| does_not_fit(&sink))?.write_to(sink)
            }
            Self(integer, Conversion::IntegerToDecimal) => {
                let decimal = signed(integer).and_then(|integer| Decimal::new(integer, 0).ok());
                decimal.ok_or_else(|| does_not_fit(&sink))?.write_to(sink)
            }
            Self(Value::Date(date), Conversion::DateToTimestamp) => {
                Timestamp::new(date, Time::from_micros(0)?)?.write_to(sink)
            }
            Self(Value::Text(text), Conversion::TextToBinary) => text.as_bytes().write_to(sink),
            Self(Value::List(items), Conversion::List(conversion)) => {
                fill(sink.list(items.len())?, items, conversion)
            }
            Self(Value::Map(entries), Conversion::Map(halves)) => {
                let mut map = sink.map(entries.len())?;
                fill(map.keys()?, entries.keys(), &halves[0])?;
                fill(map.values()?, entries.values(), &halves[1])?;
                map.finish()
            }
            Self(Value::Struct(fields), Conversion::Struct(sources)) => {
                let mut record = sink.structure()?;
                for Source { to, from, conversion } in sources {
                    record.set(*to, Converted(fields.value(*from)?, conversion))?;
                }
                record.finish()
            }
            Self(value, _) => value.write_to(sink),
        }
    }
}

fn fill(mut list: ListBuilder<'_>, items: ListView<'_>, conversion: &Conversion) -> Result<()> {
    for item in items.iter()? {
        list.push(Converted(item?, conversion))?;
    }
    list.finish()
}

fn signed(integer: Value<'_>) -> Option<i128> {
    match integer {
        Value::I8(n) => Some(n.into()),
        Value::I16(n) => Some(n.into()),
        Value::I32(n) => Some(n.into()),
        Value::I64(n) => Some(n.into()),
        Value::I128(n) => Some(n),
        Value::U8(n) => Some(n.into()),
        Value::U16(n) => Some(n.into()),
        Value::U32(n) => Some(n.into()),
        Value::U64(n) => Some(n.into()),
        Value::U128(n) => n.try_into().ok(),
        _ => None,
    }
}

/// Counts significant bits, because a cast there and back saturates and so hides some rounding.
fn exact_float(integer: Value<'_>) -> Option<f64> {
    let (magnitude, float) = match integer {
        Value::U128(n) => (n, n as f64),
        _ => signed(integer).map(|n| (n.unsigned_abs(), n as f64))?,
    };
    (magnitude.leading_zeros() + magnitude.trailing_zeros() + f64::MANTISSA_DIGITS >= u128::BITS)
        .then_some(float)
}
