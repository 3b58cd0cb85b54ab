//! Which changes of type a migration makes, and making them without loss.

use crate::error::Result;
use crate::layout::matching::{Match, Pairs, Terms};
use crate::{DataType, ListBuilder, ListView, Sink, Time, Timestamp, ToField, Value};

/// Nullability is free, and a NULL that meets a required field fails its row.
pub(super) const LOSSLESS: Terms = Terms {
    missing: "is new, so it must be nullable",
    nullable: None,
    converts,
    differs: |from, to| format!("cannot change from {from} to {to}"),
};

fn converts(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        (F32 | F64, F32 | F64) | (Decimal { .. }, Decimal { .. }) => true,
        (Date | Timestamp | TimestampNs, Timestamp | TimestampNs) => true,
        (TimestampTz | TimestampTzNs, TimestampTz | TimestampTzNs) => true,
        (Text | Binary | FixedBinary(_), Binary | FixedBinary(_)) => true,
        (_, F32 | F64 | Decimal { .. }) => from.is_integer(),
        _ => from.is_integer() && to.is_integer(),
    }
}

/// A value of the source, to be written to the target.
pub(super) struct Converted<'a>(pub Value<'a>, pub &'a Match);

impl ToField for Converted<'_> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        let (&Self(value, parts), target) = (self, sink.node());
        match (value, parts) {
            (Value::List(items), Match::List(item)) => fill(sink.list(items.len())?, items, item),
            (Value::Map(entries), Match::Map(halves)) => {
                let mut map = sink.map(entries.len())?;
                fill(map.keys()?, entries.keys(), &halves[0])?;
                fill(map.values()?, entries.values(), &halves[1])?;
                map.finish()
            }
            (Value::Struct(fields), Match::Struct(pairs)) => {
                let mut record = sink.structure()?;
                for (to, from, parts) in paired(pairs) {
                    record.set(to, Converted(fields.value(from)?, parts))?;
                }
                record.finish()
            }
            (Value::Date(date), _) if target.scalar() != Some(&DataType::Date) => {
                Timestamp::new(date, Time::from_micros(0)?)?.write_to(sink)
            }
            (Value::Text(text), _) if !target.kind().is_text() => text.as_bytes().write_to(sink),
            _ => value.converted(target)?.write_to(sink),
        }
    }
}

/// Each field of the target that has a source: its index, the source's, and their parts.
pub(super) fn paired(pairs: &Pairs) -> impl Iterator<Item = (usize, usize, &Match)> {
    let pairs = pairs.iter().enumerate();
    pairs.filter_map(|(to, pair)| pair.as_ref().map(|(from, parts)| (to, *from, parts)))
}

fn fill(mut list: ListBuilder<'_>, items: ListView<'_>, parts: &Match) -> Result<()> {
    for item in items.iter()? {
        list.push(Converted(item?, parts))?;
    }
    list.finish()
}
