//! Scans new rows to learn how the table's columns must change to hold their values. The scan stops
//! as soon as more rows cannot change the answer.

use crate::error::Result;
use crate::evolution::Terms;
use crate::file::format::columns::{Filled, default_desc, inner_types};
use crate::file::table::FileReader;
use crate::file::write::conversion::Converted;
use crate::format::Widening;
use crate::layout::Match;
use crate::{DataType, FieldType, TupleBuilder, Value};

/// What the scan found in one place: a column, the items of a list, or a field of a struct.
pub struct Survey {
    /// Whether a value other than NULL was seen. It starts as `true` if the answer would not
    /// matter.
    pub has_value: bool,
    /// The first row that has a NULL here, if the table does not allow one.
    pub first_null: Option<u64>,
    looks_for_null: bool,
    /// Tries to write each value as the table's type, if only some values of the new type fit it.
    /// It becomes `None` at the first value that does not fit.
    trial: Option<TupleBuilder>,
    /// One survey for each of the [`inner_types`].
    pub inner: Vec<Survey>,
}

impl Survey {
    /// Starts a survey of values of type `theirs`. `ours` describes the same place in the table, if
    /// the table has it.
    pub fn new(theirs: &FieldType, ours: Option<(&FieldType, &Filled)>) -> Result<Self> {
        let (from, to) = (theirs.data_type(), ours.map(|(ours, _)| ours.data_type()));
        let trial = to
            .filter(|to| needs_trial(from, to))
            .map(|to| default_desc(&to.clone().into()))
            .transpose()?;
        let our_inner = to.map_or(Vec::new(), inner_types);
        let inner = inner_types(from).into_iter().enumerate().map(|(at, theirs)| {
            let position = match (from, to) {
                (DataType::Struct(from), Some(DataType::Struct(to))) => {
                    to.index_of(from.fields()[at].name())
                }
                (DataType::Map(..), Some(DataType::Map(..))) => Some(at),
                (_, Some(to)) if from.item().and(to.item()).is_some() => Some(at),
                _ => None,
            };
            let ours =
                position.zip(ours).map(|(at, (_, filled))| (our_inner[at], &filled.inner[at]));
            Self::new(theirs, ours)
        });
        Ok(Self {
            has_value: ours.is_some_and(|(_, filled)| filled.has_value && to == Some(from)),
            first_null: None,
            looks_for_null: theirs.is_nullable()
                && ours.is_some_and(|(ours, _)| !ours.is_nullable()),
            trial: trial.as_ref().map(TupleBuilder::new),
            inner: inner.collect::<Result<_>>()?,
        })
    }

    /// Returns whether the values were tried against a different type in the table, and all fit
    /// exactly.
    pub fn all_fit(&self) -> bool {
        self.trial.is_some()
    }

    pub fn filled(&self) -> Filled {
        Filled { has_value: self.has_value, inner: self.inner.iter().map(Self::filled).collect() }
    }

    fn is_open(&self) -> bool {
        !self.has_value
            || self.looks_for_null
            || self.trial.is_some()
            || self.inner.iter().any(Self::is_open)
    }

    fn add(&mut self, value: Value<'_>, row: u64) -> Result<()> {
        if matches!(value, Value::Null) {
            self.first_null = self.first_null.or(self.looks_for_null.then_some(row));
            self.looks_for_null = false;
            return Ok(());
        }
        self.has_value = true;
        let mut add_all = |at: usize, items: crate::ListView<'_>| {
            items.iter()?.try_for_each(|item| self.inner[at].add(item?, row))
        };
        match value {
            Value::List(items) => add_all(0, items),
            Value::Map(entries) => {
                add_all(0, entries.keys()).and_then(|()| add_all(1, entries.values()))
            }
            Value::Struct(fields) => (0..)
                .zip(&mut self.inner)
                .try_for_each(|(at, inner): (usize, _)| inner.add(fields.value(at)?, row)),
            _ => {
                self.trial.take_if(|trial| trial.set(0, Converted(value, &Match::Scalar)).is_err());
                Ok(())
            }
        }
    }
}

/// Whether some values of one type fit another, but not all.
fn needs_trial(from: &DataType, to: &DataType) -> bool {
    let converts = |from, to| Terms::Migration.converts(from, to, false);
    // pandas makes floats of the integers in a column that has a NULL.
    let may_fit = converts(from, to) || (to.is_integer() && converts(to, from));
    may_fit && from != to && Widening::between(from, to).is_none()
}

/// Scans a file to complete the surveys. Each survey comes with the position of its field in the
/// file.
pub fn take<'a>(
    file: &FileReader,
    surveys: impl Iterator<Item = (usize, &'a mut Survey)>,
) -> Result<()> {
    let mut open = Vec::from_iter(surveys.filter(|(_, survey)| survey.is_open()));
    if open.is_empty() {
        return Ok(());
    }
    let mut rows =
        file.project(open.iter().map(|(at, _)| file.schema().fields()[*at].name()))?.scan();
    open.iter_mut().zip(0..).for_each(|((at, _), shown)| *at = shown);
    for number in 0.. {
        let Some(row) = rows.next_view().transpose()?.filter(|_| !open.is_empty()) else { break };
        let added =
            open.iter_mut().try_for_each(|(at, survey)| survey.add(row.value(*at)?, number));
        added.map_err(|error| rows.blame(error))?;
        open.retain(|(_, survey)| survey.is_open());
    }
    Ok(())
}
