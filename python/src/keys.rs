//! Keys as Python gives them, and the rows that many of them lead to.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow_schema::SchemaRef;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyTuple};
use pyo3_arrow::input::AnyArray;
use tupleview::arrow::{BatchRows, from_arrow_schema};
use tupleview::{ErrorKind, OwnedValue, Schema, TupleDesc, TupleView};

use crate::arrow::{Batches, Content, is_arrow, next_array};
use crate::errors::{located, raised};
use crate::from_python::{Given, items};
use crate::opened::{Fault, Opened};
use crate::source::Held;
use crate::threads::{STEP, step};

pub fn names(schema: &Schema) -> Vec<String> {
    schema.fields().iter().map(|field| field.name().into()).collect()
}

/// No row has a value that its field cannot hold, so seeking one is no error.
pub fn unless_unfit<T>(outcome: tupleview::Result<T>) -> tupleview::Result<Option<T>> {
    use ErrorKind::{DoesNotFit, UnexpectedNull, WrongSize};
    match outcome {
        Err(error)
            if error.path().is_none()
                && matches!(
                    error.kind(),
                    DoesNotFit { .. } | WrongSize { .. } | UnexpectedNull
                ) =>
        {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

fn wrong_count(key: &Schema, count: usize) -> PyErr {
    PyTypeError::new_err(format!(
        "the key takes a value for each of {:?}, and got {count}",
        names(key)
    ))
}

/// A value for each field of the key. If there is no key, it is the search that says so.
pub fn given<'a, 'py>(
    key: Option<&'a Schema>,
    values: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
) -> PyResult<Vec<Given<'a, 'py>>> {
    match key {
        Some(key) if key.len() != values.len() => Err(wrong_count(key, values.len())),
        _ => Ok(typed(key, values)),
    }
}

/// A value for the first field of the key, or a tuple for the first few.
pub fn prefix<'a, 'py>(
    key: Option<&'a Schema>,
    bound: Bound<'py, PyAny>,
) -> PyResult<Vec<Given<'a, 'py>>> {
    let values = if bound.is_instance_of::<PyTuple>() { items(&bound)? } else { vec![bound] };
    match key {
        Some(key) if key.len() < values.len() => Err(wrong_count(key, values.len())),
        _ => Ok(typed(key, values.into_iter())),
    }
}

fn typed<'a, 'py>(
    key: Option<&'a Schema>,
    values: impl Iterator<Item = Bound<'py, PyAny>>,
) -> Vec<Given<'a, 'py>> {
    values
        .zip(key.into_iter().flatten())
        .map(|(value, field)| Given(value, field.data_type()))
        .collect()
}

/// Many keys, which can be read without the GIL.
pub struct Keys {
    /// The fields of each key that a row could have, one key after another.
    values: Vec<OwnedValue>,
    width: usize,
    /// For each key that was given, whether it is in `values`.
    is_possible: Vec<bool>,
}

impl Keys {
    pub fn of(keys: &Bound<'_, PyAny>, key: Option<&Schema>) -> PyResult<Self> {
        let no_key = || {
            raised(ErrorKind::NoIndex("the table has no key; write it with `key=`".into()).into())
        };
        let key = key.ok_or_else(no_key)?;
        let mut this = Self { values: Vec::new(), width: key.len(), is_possible: Vec::new() };
        if keys.is_instance_of::<PyBytes>() {
            return Err(PyTypeError::new_err("expected a sequence of keys"));
        }
        // Polars would cut nanoseconds as it made Python's values.
        if !keys.is_instance_of::<PyList>() && is_arrow(keys)? && !keys.hasattr("tolist")? {
            return this.add_arrow(keys, key).map(|()| this);
        }
        for one in items(keys)? {
            if key.len() == 1 && !one.is_instance_of::<PyTuple>() {
                this.add([Given(one, key.fields()[0].data_type())])?;
            } else {
                this.add(given(Some(key), items(&one)?.into_iter())?)?;
            }
        }
        Ok(this)
    }

    fn add<'a, 'py>(&mut self, key: impl IntoIterator<Item = Given<'a, 'py>>) -> PyResult<()> {
        let before = self.values.len();
        let added =
            key.into_iter().try_for_each(|value| value.to_key().map(|it| self.values.push(it)));
        let is_possible = unless_unfit(added).map_err(raised)?.is_some();
        if !is_possible {
            self.values.truncate(before);
        }
        self.is_possible.push(is_possible);
        Ok(())
    }

    /// An array has the values of the only field, and a table has a column for each field.
    fn add_arrow(&mut self, keys: &Bound<'_, PyAny>, key: &Schema) -> PyResult<()> {
        let mut arrays = keys.extract::<AnyArray>()?.into_reader()?;
        let (field, names) = (Arc::clone(arrays.field()), names(key));
        while let Some(array) = keys.py().detach(|| next_array(&mut *arrays)) {
            let array = array?;
            let batch = match arrow_array::cast::AsArray::as_struct_opt(&array) {
                Some(table) if array.null_count() == 0 => {
                    let table = RecordBatch::from(table);
                    let columns = names.iter().map(|name| table.schema().index_of(name));
                    columns
                        .collect::<Result<Vec<_>, _>>()
                        .and_then(|columns| table.project(&columns))
                }
                _ if key.len() > 1 => return Err(wrong_count(key, 1)),
                _ => RecordBatch::try_new(
                    arrow_schema::Schema::new([Arc::clone(&field)]).into(),
                    vec![array],
                ),
            };
            self.add_batch(&batch.map_err(|error| PyValueError::new_err(error.to_string()))?)
                .map_err(raised)?;
        }
        Ok(())
    }

    fn add_batch(&mut self, batch: &RecordBatch) -> tupleview::Result<()> {
        let desc = TupleDesc::new(&from_arrow_schema(batch.schema_ref())?)?;
        let mut rows = BatchRows::new(&desc, batch)?;
        while let Some(row) = rows.next_row() {
            for (_, value) in TupleView::new(&desc, row?)?.fields() {
                self.values.push(value?.into_owned()?);
            }
            self.is_possible.push(true);
        }
        Ok(())
    }

    /// The keys that a row could have.
    pub fn possible(&self) -> impl Iterator<Item = &[OwnedValue]> {
        self.values.chunks(self.width)
    }

    /// All the keys in their order, in runs that are short enough for one step.
    fn runs(&self) -> impl Iterator<Item = Vec<Option<&[OwnedValue]>>> {
        let mut possible = self.possible();
        self.is_possible
            .chunks(STEP)
            .map(move |run| run.iter().map(|&is| is.then(|| possible.next()).flatten()).collect())
    }

    pub fn locate(&self, py: Python<'_>, table: &Opened) -> PyResult<Vec<u64>> {
        let mut numbers = std::collections::BTreeSet::new();
        for run in self.runs() {
            step(py, || search(table, &run, |_, _, number| Ok(_ = numbers.insert(number))))?
                .map_err(raised)?;
        }
        Ok(numbers.into_iter().collect())
    }

    pub fn look_up(&self, py: Python<'_>, table: &Opened) -> PyResult<Batches> {
        let fields = table
            .arrow_schema
            .fields()
            .iter()
            .map(|field| field.as_ref().clone().with_nullable(true));
        let (schema, mut batches) =
            (Arc::new(arrow_schema::Schema::new(Vec::from_iter(fields))), Vec::new());
        for run in self.runs() {
            let read = || -> Result<_, Fault> {
                let (mut rows, mut is_found) =
                    (Vec::with_capacity(run.len()), vec![false; run.len()]);
                let found = search(table, &run, |at, row, number| {
                    if std::mem::replace(&mut is_found[at], true) {
                        let key = run[at].unwrap_or_default();
                        let why =
                            format!("several rows have the key {key:?}; `find` gives them all");
                        return Err(ErrorKind::InvalidInput(why.into()).into());
                    }
                    rows.push((table.source.in_common_layout(row, number)?, number));
                    Ok(())
                });
                found.map_err(|error| (error, None))?;
                Ok(with_gaps(&schema, table.to_arrow(&rows)?, &is_found))
            };
            let read = step(py, read)?.map_err(|fault| table.raised(py, fault))?;
            batches
                .extend(read.map_err(|error| located(error.to_string(), None, None, None, None))?);
        }
        Ok(Batches { schema, ..table.batches(Content::Taken(batches)) })
    }
}

/// Shows each row that has one of the keys, with the position of that key and the row's number.
fn search<'a>(
    table: &'a Opened,
    run: &[Option<&[OwnedValue]>],
    mut visit: impl FnMut(usize, Held<'a>, u64) -> tupleview::Result<()>,
) -> tupleview::Result<()> {
    let (places, keys): (Vec<_>, Vec<_>) =
        run.iter().enumerate().filter_map(|(at, key)| Some((at, (*key)?))).unzip();
    table.source.find_many(&keys, &mut |at, found| {
        unless_unfit(found)?.map_or(Ok(()), |(row, number)| visit(places[at], row, number))
    })
}

/// The rows that were found, with a row of NULLs in the place of each that was not.
fn with_gaps(
    schema: &SchemaRef,
    found: Vec<RecordBatch>,
    mut is_found: &[bool],
) -> Result<Vec<RecordBatch>, arrow_schema::ArrowError> {
    let batch = |columns: Vec<ArrayRef>, len| {
        RecordBatch::try_new_with_options(
            Arc::clone(schema),
            columns,
            &RecordBatchOptions::new().with_row_count(Some(len)),
        )
    };
    let mut batches = Vec::new();
    for rows in found {
        let (mut picks, mut taken) = (Vec::new(), 0);
        while taken < rows.num_rows() {
            let is_there = is_found[picks.len()];
            picks.push(is_there.then_some(taken as u32));
            taken += usize::from(is_there);
        }
        is_found = &is_found[picks.len()..];
        let len = picks.len();
        let columns = match len == taken {
            true => rows.columns().to_vec(),
            false => {
                arrow_select::take::take_arrays(rows.columns(), &UInt32Array::from(picks), None)?
            }
        };
        batches.push(batch(columns, len)?);
    }
    if let len @ 1.. = is_found.len() {
        let nulls =
            schema.fields().iter().map(|field| arrow_array::new_null_array(field.data_type(), len));
        batches.push(batch(nulls.collect(), len)?);
    }
    Ok(batches)
}
