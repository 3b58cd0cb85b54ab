//! Python's values as those of fields. The field's type says what is expected.

use std::fmt::Display;

use pyo3::exceptions::{PyAttributeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyDate, PyDateTime, PyDelta, PyInt, PyMapping, PyMemoryView, PyString, PyTime,
    PyTzInfo,
};
use tupleview::{
    DataType, Date, Decimal, Duration, ErrorKind, Schema, Sink, Time, Timestamp, TimestampNs,
    TimestampTzNs, ToField, Value,
};

use crate::to_python::{MICROS_PER_DAY, MICROS_PER_SECOND, decimal_type};

/// The bytes of any buffer. One that could change while it is read is copied.
pub fn bytes_of<'py>(buffer: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
    match buffer.cast::<PyBytes>() {
        Ok(bytes) => Ok(bytes.clone()),
        Err(_) => Ok(PyMemoryView::from(buffer)?.call_method0("tobytes")?.cast_into()?),
    }
}

/// One name, or a sequence of them.
pub fn names(given: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    given.extract().map(|name| vec![name]).or_else(|_| given.extract())
}

/// A value for a field of this type.
pub struct Given<'a, 'py>(pub Bound<'py, PyAny>, pub &'a DataType);

/// Each field that a mapping names, or that a sequence has a value for.
pub fn members<'a, 'py>(
    row: &Bound<'py, PyAny>,
    schema: &'a Schema,
) -> PyResult<Vec<(String, Given<'a, 'py>)>> {
    let Ok(mapping) = row.cast::<PyMapping>() else {
        let values = items(row)?;
        if values.len() != schema.len() {
            return Err(PyTypeError::new_err(format!(
                "got {} values for {} fields",
                values.len(),
                schema.len()
            )));
        }
        let fields = schema.fields().iter().zip(values);
        return Ok(fields
            .map(|(field, value)| (field.name().into(), Given(value, field.data_type())))
            .collect());
    };
    let member = |item: Bound<'py, PyAny>| {
        let (name, value): (String, _) = item.extract()?;
        // The builder refuses an unknown name before it looks at the value.
        let data_type = schema.field(&name).map_or(&DataType::Bool, |field| field.data_type());
        Ok((name, Given(value, data_type)))
    };
    mapping.items()?.iter().map(member).collect()
}

fn items<'py>(sequence: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if sequence.is_instance_of::<PyString>() || sequence.cast::<PyMapping>().is_ok() {
        return Err(PyTypeError::new_err("expected a sequence of values"));
    }
    sequence.try_iter()?.collect()
}

impl ToField for Given<'_, '_> {
    fn write_to(&self, sink: Sink<'_>) -> tupleview::Result<()> {
        let (Self(object, data_type), refused) = (self, |error| self.refused(error));
        match data_type {
            _ if object.is_none() => sink.null(),
            DataType::Text => object.extract::<&str>().map_err(refused)?.write_to(sink),
            DataType::Binary | DataType::FixedBinary(_) => {
                bytes_of(object).map_err(refused)?.as_bytes().write_to(sink)
            }
            DataType::List(item) => {
                let items = items(object).map_err(refused)?.into_iter();
                items.map(|value| Given(value, item.data_type())).collect::<Vec<_>>().write_to(sink)
            }
            DataType::Map(key, value) => {
                let pairs = self.pairs().map_err(refused)?.into_iter();
                let pairs = pairs.map(|(first, second)| {
                    (Given(first, key.data_type()), Given(second, value.data_type()))
                });
                let pairs: Vec<_> = pairs.collect();
                sink.map(pairs.len())?.finish_with(pairs.iter().map(|(key, value)| (key, value)))
            }
            DataType::Struct(schema) => {
                let (members, mut record) =
                    (members(object, schema).map_err(refused)?, sink.structure()?);
                members
                    .into_iter()
                    .try_for_each(|(name, value)| record.set(name.as_str(), value).map(drop))?;
                record.finish()
            }
            _ => self.scalar().map_err(refused)?.write_to(sink),
        }
    }
}

impl<'py> Given<'_, 'py> {
    fn refused(&self, error: PyErr) -> tupleview::Error {
        let (py, target) = (self.0.py(), self.1.to_string());
        if !error.is_instance_of::<PyTypeError>(py) && !error.is_instance_of::<PyAttributeError>(py)
        {
            return ErrorKind::DoesNotFit {
                target: format!("{target}: {}", error.value(py)).into(),
            }
            .into();
        }
        let name =
            self.0.get_type().name().map_or("this value".into(), |name| format!("Python's {name}"));
        let zone = match self.0.getattr("tzinfo") {
            Ok(zone) if zone.is_none() => " without a zone",
            Ok(_) => " with a zone",
            Err(_) => "",
        };
        ErrorKind::WrongType { field_type: target, used_as: (name + zone).into() }.into()
    }

    fn pairs(&self) -> PyResult<Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>> {
        let pairs = match self.0.cast::<PyMapping>() {
            Ok(mapping) => items(mapping.items()?.as_any())?,
            Err(_) => items(&self.0)?,
        };
        pairs.iter().map(|pair| pair.extract::<[_; 2]>().map(Into::into)).collect()
    }

    fn scalar(&self) -> PyResult<Value<'static>> {
        let (Self(object, data_type), py) = (self, self.0.py());
        let part = |name: &str| object.getattr(name)?.extract::<i64>();
        let mismatch = || Err(PyTypeError::new_err(()));
        Ok(match data_type {
            DataType::Bool => Value::Bool(object.extract()?),
            _ if object.is_instance_of::<PyBool>() => return mismatch(),
            // Python has no 32-bit float, so 0.1 means the nearest.
            DataType::F32 => match object.extract::<f64>()? {
                wide if wide.is_finite() && (wide as f32).is_infinite() => Value::F64(wide),
                wide => Value::F32(wide as f32),
            },
            DataType::F64 => match object.extract::<f64>()? {
                near if object.is_instance_of::<PyInt>() && object.ne(near)? => {
                    return Err(unfit("it would be rounded"));
                }
                exact => Value::F64(exact),
            },
            DataType::Decimal { .. }
                if object.is_instance(decimal_type(py)?)? && !object.is_truthy()? =>
            {
                Value::Decimal(Decimal::new(0, 0).map_err(unfit)?)
            }
            DataType::Decimal { .. } if object.is_instance_of::<PyInt>() => {
                Value::Decimal(Decimal::new(object.extract()?, 0).map_err(unfit)?)
            }
            DataType::Decimal { .. } if object.is_instance(decimal_type(py)?)? => {
                // Spelling out 1e999999999 would take a gigabyte.
                let is_near = object.call_method0("adjusted")?.extract::<i64>()?.abs() < 100;
                let text = object.call_method1("__format__", (if is_near { "f" } else { "e" },))?;
                Value::Decimal(text.extract::<&str>()?.parse().map_err(unfit)?)
            }
            DataType::Date
                if object.is_instance_of::<PyDate>() && !object.is_instance_of::<PyDateTime>() =>
            {
                let date =
                    Date::from_ymd(part("year")? as i32, part("month")? as u8, part("day")? as u8);
                Value::Date(date.map_err(unfit)?)
            }
            DataType::Time if object.is_instance_of::<PyTime>() => {
                if !object.getattr("tzinfo")?.is_none() {
                    return Err(unfit("a time has no zone"));
                }
                let seconds = (part("hour")? * 60 + part("minute")?) * 60 + part("second")?;
                Value::Time(
                    Time::from_micros(seconds * MICROS_PER_SECOND + part("microsecond")?)
                        .map_err(unfit)?,
                )
            }
            DataType::Duration => {
                Value::Duration(Duration::from_micros(whole_micros(nanos_in(object)?)?))
            }
            DataType::Timestamp => {
                Value::Timestamp(Timestamp::from_micros(whole_micros(self.instant(false)?)?))
            }
            DataType::TimestampTz => Value::TimestampTz(
                Timestamp::from_micros(whole_micros(self.instant(true)?)?).assume_utc(),
            ),
            DataType::TimestampNs => {
                Value::TimestampNs(TimestampNs::from_nanos(self.instant(false)?.try_into()?))
            }
            DataType::TimestampTzNs => {
                Value::TimestampTzNs(TimestampTzNs::from_nanos(self.instant(true)?.try_into()?))
            }
            DataType::Decimal { .. } | DataType::Date | DataType::Time => return mismatch(),
            _ => match object.extract() {
                Ok(number) => Value::I64(number),
                Err(_) => {
                    let number = object.call_method0("__index__")?;
                    number
                        .extract()
                        .map(Value::I128)
                        .or_else(|_| number.extract().map(Value::U128))?
                }
            },
        })
    }

    /// In nanoseconds. Python itself refuses to subtract a naive `datetime` and an aware one.
    fn instant(&self, has_zone: bool) -> PyResult<i128> {
        let py = self.0.py();
        let zone = has_zone.then(|| PyTzInfo::utc(py)).transpose()?;
        let epoch = PyDateTime::new(py, 1970, 1, 1, 0, 0, 0, 0, zone.as_deref())?;
        nanos_in(&self.0.cast::<PyDateTime>()?.sub(epoch)?)
    }
}

/// That of pandas has nanoseconds too.
fn nanos_in(delta: &Bound<'_, PyAny>) -> PyResult<i128> {
    let delta = delta.cast::<PyDelta>()?;
    let part = |name: &str| delta.getattr(name)?.extract::<i128>();
    let whole_seconds = part("days")? * i128::from(MICROS_PER_DAY)
        + part("seconds")? * i128::from(MICROS_PER_SECOND);
    Ok((whole_seconds + part("microseconds")?) * 1000 + part("nanoseconds").unwrap_or(0))
}

fn whole_micros(nanos: i128) -> PyResult<i64> {
    if nanos % 1000 != 0 {
        return Err(unfit("it counts whole microseconds"));
    }
    Ok((nanos / 1000).try_into()?)
}

fn unfit(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}
