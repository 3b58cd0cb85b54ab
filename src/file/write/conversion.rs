//! Writing the values of a row as other types, without loss.

use crate::error::{Error, Result};
use crate::layout::{Match, Pairs, Source};
use crate::{
    DataType, ListBuilder, ListView, Sink, StructView, Time, Timestamp, ToField, Value, View,
};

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
                target
                    .enum_name
                    .map_or(Ok(()), |name| check_variant_is_kept(name, fields, pairs))?;
                let mut record = sink.structure()?;
                each_field(fields, pairs, |to, value| record.set(to, value).map(drop))?;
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

/// Calls `set` with the index and value of each target field that has a source or a default.
pub(super) fn each_field(
    source: StructView<'_>,
    pairs: &Pairs,
    mut set: impl FnMut(usize, Converted<'_>) -> Result<()>,
) -> Result<()> {
    pairs.iter().enumerate().try_for_each(|(to, pair)| match pair {
        Source::Stored(from, parts) => set(to, Converted(source.value(*from)?, parts)),
        Source::Default(record) => {
            set(to, Converted(View(record.checked()).value(0)?, &Match::Scalar))
        }
        Source::Null => Ok(()),
    })
}

fn check_variant_is_kept(name: &'static str, value: StructView<'_>, pairs: &Pairs) -> Result<()> {
    let variant = value.0.variant(name)?;
    if pairs.iter().any(|pair| matches!(pair, Source::Stored(from, _) if *from == variant)) {
        return Ok(());
    }
    Err(Error::unknown_variant(name, value.layout().schema().fields()[variant].name()))
}

fn fill(mut list: ListBuilder<'_>, items: ListView<'_>, parts: &Match) -> Result<()> {
    for item in items.iter()? {
        list.push(Converted(item?, parts))?;
    }
    list.finish()
}
