//! Dates, times and durations of any unit into ours.

use arrow_array::Array;
use arrow_buffer::{ArrowNativeType, ScalarBuffer};
use arrow_schema::{DataType as ArrowType, TimeUnit};

use super::source::{Source, scalars};
use crate::arrow::schema::is_zoned;
use crate::error::{Error, Result};
use crate::{
    DataType, Date, Duration, DurationNs, Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs,
};

// Units, in nanoseconds.
const MICROSECOND: i64 = 1_000;
const MILLISECOND: i64 = 1_000 * MICROSECOND;
const SECOND: i64 = 1_000 * MILLISECOND;
const DAY: i64 = 86_400 * SECOND;

/// A timestamp neither gains nor loses its zone here: that would change what it means.
pub(super) fn bind<'a>(array: &'a dyn Array, target: &DataType) -> Option<Box<dyn Source + 'a>> {
    let nanos = |unit: &TimeUnit| match unit {
        TimeUnit::Second => SECOND,
        TimeUnit::Millisecond => MILLISECOND,
        TimeUnit::Microsecond => MICROSECOND,
        TimeUnit::Nanosecond => 1,
    };
    let zoneless = matches!(target, DataType::Date | DataType::Timestamp | DataType::TimestampNs);
    match (array.data_type(), target) {
        (ArrowType::Date32, _) if zoneless => ticks::<i32>(array, DAY, target),
        (ArrowType::Date64, _) if zoneless => ticks::<i64>(array, MILLISECOND, target),
        (ArrowType::Time32(unit), DataType::Time) => ticks::<i32>(array, nanos(unit), target),
        (ArrowType::Time64(unit), DataType::Time)
        | (ArrowType::Duration(unit), DataType::Duration | DataType::DurationNs) => {
            ticks::<i64>(array, nanos(unit), target)
        }
        (ArrowType::Timestamp(unit, zone), DataType::TimestampTz | DataType::TimestampTzNs)
            if is_zoned(zone) =>
        {
            ticks::<i64>(array, nanos(unit), target)
        }
        (ArrowType::Timestamp(unit, zone), _) if zoneless && !is_zoned(zone) => {
            ticks::<i64>(array, nanos(unit), target)
        }
        _ => None,
    }
}

/// Binds an array of integers of type `N`, each of which counts units of `unit` nanoseconds.
fn ticks<'a, N: ArrowNativeType + Into<i64>>(
    array: &'a dyn Array,
    unit: i64,
    target: &DataType,
) -> Option<Box<dyn Source + 'a>> {
    let data = array.to_data();
    let values = ScalarBuffer::<N>::new(data.buffers()[0].clone(), data.offset(), data.len());
    let (our_unit, our_unit_name) = match target {
        DataType::Date => (DAY, "days"),
        DataType::TimestampNs | DataType::TimestampTzNs | DataType::DurationNs => {
            (1, "nanoseconds")
        }
        _ => (MICROSECOND, "microseconds"),
    };
    // Of any two units, one is a multiple of the other.
    let (factor, divisor) = (unit / our_unit, our_unit / unit);
    let field_type = target.clone();
    let count = move |row: usize| -> Result<i64> {
        let ticks: i64 = values[row].into();
        if factor != 0 {
            ticks.checked_mul(factor).ok_or_else(|| Error::does_not_fit(&field_type))
        } else if ticks % divisor == 0 {
            Ok(ticks / divisor)
        } else {
            Err(Error::does_not_fit(format_args!(
                "{field_type}, which counts whole {our_unit_name}"
            )))
        }
    };
    Some(match target {
        DataType::Date => scalars(array, move |row| {
            count(row)?.try_into().map(Date::from_days).map_err(|_| Error::does_not_fit("date"))
        }),
        DataType::Time => scalars(array, move |row| Time::from_micros(count(row)?)),
        DataType::Timestamp => scalars(array, move |row| count(row).map(Timestamp::from_micros)),
        DataType::TimestampTz => {
            scalars(array, move |row| count(row).map(TimestampTz::from_micros))
        }
        DataType::TimestampNs => scalars(array, move |row| count(row).map(TimestampNs::from_nanos)),
        DataType::TimestampTzNs => {
            scalars(array, move |row| count(row).map(TimestampTzNs::from_nanos))
        }
        DataType::Duration => scalars(array, move |row| count(row).map(Duration::from_micros)),
        DataType::DurationNs => scalars(array, move |row| count(row).map(DurationNs::from_nanos)),
        _ => return None,
    })
}
