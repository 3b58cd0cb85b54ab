//! Python's values as those of fields. The field's type says what is expected.

use std::fmt::Display;

use pyo3::exceptions::{PyAttributeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyDate, PyDateTime, PyDelta, PyFloat, PyInt, PyList, PyMapping, PyMemoryView,
    PyString, PyTime, PyTzInfo,
};
use tupleview::{
    Builder, DataType, Date, Decimal, Duration, DurationNs, ErrorKind, Format, OwnedValue, Schema,
    Sink, Time, Timestamp, TimestampNs, TimestampTzNs, ToField, Value,
};

use crate::errors::raised;
use crate::to_python::{MICROS_PER_DAY, MICROS_PER_SECOND, decimal_type, uuid_type};

const NANOS_PER_DAY: i128 = MICROS_PER_DAY as i128 * 1000;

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

/// The bytes of one row, from a dict or from a value for each field.
pub fn encode<'a, F: Format>(
    builder: &'a mut Builder<F>,
    schema: &Schema,
    row: &Bound<'_, PyAny>,
) -> PyResult<&'a [u8]> {
    let mut record = builder.start();
    for (name, value) in members(row, schema)? {
        record.set(name.as_str(), value).map_err(raised)?;
    }
    record.finish().map_err(raised)
}

/// Each field that a mapping names, or that a sequence has a value for.
fn members<'a, 'py>(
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

pub fn items<'py>(sequence: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if let Ok(list) = sequence.cast::<PyList>() {
        return Ok(list.iter().collect());
    }
    if sequence.is_instance_of::<PyString>() || sequence.cast::<PyMapping>().is_ok() {
        return Err(PyTypeError::new_err("expected a sequence of values"));
    }
    // An array gives Python's own values far faster at once, but NumPy would turn nanoseconds into integers.
    match sequence.getattr_opt(pyo3::intern!(sequence.py(), "tolist"))? {
        Some(tolist) if !matches!(numpy_kind(sequence), Some('M' | 'm')) => {
            tolist.call0()?.try_iter()?.collect()
        }
        _ => sequence.try_iter()?.collect(),
    }
}

/// The letter by which NumPy tells numbers, instants (`M`) and spans of time (`m`) apart.
fn numpy_kind(object: &Bound<'_, PyAny>) -> Option<char> {
    object.getattr_opt("dtype").ok()??.getattr("kind").ok()?.extract().ok()
}

/// None, and the marks that NumPy and pandas have for a missing value. A NaN is a value.
fn is_missing(object: &Bound<'_, PyAny>) -> bool {
    if object.is_exact_instance_of::<PyInt>()
        || object.is_instance_of::<PyString>()
        || object.is_instance_of::<PyFloat>()
    {
        return false;
    }
    let is_mark = |name: Bound<'_, PyString>| match name.to_str() {
        Ok("NAType" | "NaTType" | "MaskedConstant") => true,
        Ok("datetime64" | "timedelta64") => object.ne(object).unwrap_or(false),
        _ => false,
    };
    object.is_none() || object.get_type().name().is_ok_and(is_mark)
}

impl ToField for Given<'_, '_> {
    fn write_to(&self, sink: Sink<'_>) -> tupleview::Result<()> {
        let (Self(object, data_type), refused) = (self, |error| self.refused(error));
        match data_type {
            _ if is_missing(object) => sink.null(),
            DataType::Text => object.extract::<&str>().map_err(refused)?.write_to(sink),
            DataType::Binary | DataType::FixedBinary(_) => {
                bytes_of(object).map_err(refused)?.as_bytes().write_to(sink)
            }
            DataType::Uuid => Value::Uuid(&self.uuid().map_err(refused)?).write_to(sink),
            DataType::List(item) | DataType::FixedList(item, _) => {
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
    /// A copy of the value of a key's field, which is never nested.
    pub fn to_key(&self) -> tupleview::Result<OwnedValue> {
        let (Self(object, data_type), refused) = (self, |error| self.refused(error));
        match data_type {
            _ if is_missing(object) => Value::Null.into_owned(),
            DataType::Text => Value::Text(object.extract().map_err(refused)?).into_owned(),
            DataType::Binary | DataType::FixedBinary(_) => {
                Value::Binary(bytes_of(object).map_err(refused)?.as_bytes()).into_owned()
            }
            DataType::Uuid => Value::Uuid(&self.uuid().map_err(refused)?).into_owned(),
            _ => self.scalar().map_err(refused)?.into_owned(),
        }
    }

    /// From a `uuid.UUID`, its text or its 16 bytes.
    fn uuid(&self) -> PyResult<[u8; 16]> {
        let (object, class) = (&self.0, uuid_type(self.0.py())?);
        let bytes = match object {
            text if text.is_instance_of::<PyString>() => class.call1((text,))?.getattr("bytes")?,
            uuid if uuid.is_instance(class)? => uuid.getattr("bytes")?,
            bytes => bytes.clone(),
        };
        bytes_of(&bytes)?.as_bytes().try_into().map_err(|_| unfit("a UUID has 16 bytes"))
    }

    /// A float, or any other number that is exactly one.
    fn float(&self) -> PyResult<f64> {
        let (object, near) = (&self.0, self.0.extract::<f64>()?);
        if object.is_instance_of::<PyFloat>() || near.is_nan() {
            return Ok(near);
        }
        // NumPy would round its integer before it compared it.
        let exact = object.call_method0("__index__").unwrap_or_else(|_| object.clone());
        if exact.ne(near)? { Err(unfit("it would be rounded")) } else { Ok(near) }
    }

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
            DataType::F32 => match self.float()? {
                whole if !object.is_instance_of::<PyFloat>() && object.hasattr("__index__")? => {
                    Value::F64(whole)
                }
                wide if wide.is_finite() && (wide as f32).is_infinite() => Value::F64(wide),
                wide => Value::F32(wide as f32),
            },
            DataType::F64 => Value::F64(self.float()?),
            DataType::Decimal { .. }
                if object.is_instance(decimal_type(py)?)? && !object.is_truthy()? =>
            {
                Value::Decimal(Decimal::new(0, 0).map_err(unfit)?)
            }
            DataType::Decimal { .. } if object.hasattr("__index__")? => {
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
            DataType::Date if numpy_kind(object) == Some('M') => match numpy_nanos(object)? {
                nanos if nanos % NANOS_PER_DAY != 0 => return Err(unfit("it has a time of day")),
                nanos => Value::Date(Date::from_days((nanos / NANOS_PER_DAY).try_into()?)),
            },
            DataType::DurationNs => {
                Value::DurationNs(DurationNs::from_nanos(nanos_in(object)?.try_into()?))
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

    /// In nanoseconds. Python itself refuses to subtract a naive `datetime` and an aware one. NumPy has
    /// no zones, and every library gives it zoned times in UTC.
    fn instant(&self, has_zone: bool) -> PyResult<i128> {
        if !self.0.is_instance_of::<PyDateTime>() && numpy_kind(&self.0) == Some('M') {
            return numpy_nanos(&self.0);
        }
        let py = self.0.py();
        let zone = has_zone.then(|| PyTzInfo::utc(py)).transpose()?;
        let epoch = PyDateTime::new(py, 1970, 1, 1, 0, 0, 0, 0, zone.as_deref())?;
        nanos_in(&self.0.cast::<PyDateTime>()?.sub(epoch)?)
    }
}

/// That of pandas has nanoseconds too.
fn nanos_in(delta: &Bound<'_, PyAny>) -> PyResult<i128> {
    if !delta.is_instance_of::<PyDelta>() && numpy_kind(delta) == Some('m') {
        return numpy_nanos(delta);
    }
    let delta = delta.cast::<PyDelta>()?;
    let part = |name: &str| delta.getattr(name)?.extract::<i128>();
    let whole_seconds = part("days")? * i128::from(MICROS_PER_DAY)
        + part("seconds")? * i128::from(MICROS_PER_SECOND);
    Ok((whole_seconds + part("microseconds")?) * 1000 + part("nanoseconds").unwrap_or(0))
}

/// A `datetime64` or a `timedelta64`. NumPy's own conversions overflow without an error.
fn numpy_nanos(time: &Bound<'_, PyAny>) -> PyResult<i128> {
    let numpy = time.py().import("numpy")?;
    let (unit, step): (String, i128) =
        numpy.call_method1("datetime_data", (time.getattr("dtype")?,))?.extract()?;
    let ticks = time.call_method1("astype", ("int64",))?.extract::<i128>()?;
    let nanos_per_unit = match unit.as_str() {
        "Y" | "M" if numpy_kind(time) == Some('M') && (ticks * step).abs() < 1 << 32 => {
            return numpy_nanos(&time.call_method1("astype", ("datetime64[D]",))?);
        }
        "W" => 7 * NANOS_PER_DAY,
        "D" => NANOS_PER_DAY,
        "h" => NANOS_PER_DAY / 24,
        "m" => 60_000_000_000,
        "s" => 1_000_000_000,
        "ms" => 1_000_000,
        "us" => 1000,
        "ns" => 1,
        _ => return Err(unfit(format!("its unit, {unit:?}, is no whole number of nanoseconds"))),
    };
    ticks.checked_mul(step * nanos_per_unit).ok_or_else(|| unfit("it is too large"))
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
