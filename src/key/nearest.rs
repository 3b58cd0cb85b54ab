//! Finds the value nearest to a range bound that a key's field cannot hold exactly.

use alloc::vec::Vec;
use core::cmp::Ordering;

use crate::build::{Sink, ToField, bytes_as};
use crate::error::Result;
use crate::scalar::{
    Decimal, Duration, DurationNs, Timestamp, TimestampNs, TimestampTz, TimestampTzNs,
};
use crate::schema::DataType;
use crate::view::Value;

/// Writes a value of the sink's type such that no other value of that type lies between it and
/// `bound`, and returns how the written value compares with `bound`. Returns `None` if `bound`
/// cannot be ordered among the values of that type.
pub(super) fn write_nearest(bound: &dyn ToField, sink: Sink<'_>) -> Option<Result<Ordering>> {
    use DataType as T;
    let data_type = sink.node().scalar()?;
    let write = |value: &dyn ToField, side| Some(value.write_to(sink).map(|()| side));
    let word = i128::from(i64::MIN)..=i128::from(i64::MAX);
    match *data_type {
        T::F32 => {
            let exact = f64::from_le_bytes(stored_as(bound, T::F64)?);
            write(&(exact as f32), f64::from(exact as f32).total_cmp(&exact))
        }
        T::Decimal { precision, scale } => {
            let (unscaled, places) = (0..=Decimal::MAX_DIGITS).find_map(|scale| {
                let wide = T::Decimal { precision: Decimal::MAX_DIGITS, scale };
                Some((i128::from_le_bytes(stored_as(bound, wide)?), scale))
            })?;
            let most = 10_i128.pow(precision.into()) - 1;
            let (nearest, side) = rescaled(unscaled, places, scale, -most..=most);
            write(&Decimal::new(nearest, scale).ok()?, side)
        }
        T::Timestamp | T::TimestampTz | T::Duration => {
            let (fine, value): (_, fn(i64) -> Value<'static>) = match data_type {
                T::Timestamp => (T::TimestampNs, |n| Timestamp::from_micros(n).into()),
                T::TimestampTz => (T::TimestampTzNs, |n| TimestampTz::from_micros(n).into()),
                _ => (T::DurationNs, |n| Duration::from_micros(n).into()),
            };
            let (micros, side) =
                rescaled(i64::from_le_bytes(stored_as(bound, fine)?).into(), 3, 0, word);
            write(&value(micros as i64), side)
        }
        T::TimestampNs | T::TimestampTzNs | T::DurationNs => {
            let (coarse, value): (_, fn(i64) -> Value<'static>) = match data_type {
                T::TimestampNs => (T::Timestamp, |n| TimestampNs::from_nanos(n).into()),
                T::TimestampTzNs => (T::TimestampTz, |n| TimestampTzNs::from_nanos(n).into()),
                _ => (T::Duration, |n| DurationNs::from_nanos(n).into()),
            };
            let (nanos, side) =
                rescaled(i64::from_le_bytes(stored_as(bound, coarse)?).into(), 0, 3, word);
            write(&value(nanos as i64), side)
        }
        T::FixedBinary(_) | T::Uuid => {
            let len = data_type.size()?;
            let mut bytes: Vec<u8> = bytes_as(bound, T::Binary).ok()?;
            let side = (len as usize).cmp(&bytes.len());
            bytes.resize(len as usize, 0);
            write(&bytes, side)
        }
        _ if data_type.is_integer() => {
            let is_signed = data_type.is_signed_integer();
            let most = u128::MAX >> (128 - 8 * data_type.size()? + u32::from(is_signed));
            if stored_as::<16>(bound, T::U128).is_some() {
                return write(&most, Ordering::Less);
            }
            stored_as::<16>(bound, T::I128)?;
            write(&if is_signed { !(most as i128) } else { 0 }, Ordering::Greater)
        }
        _ => None,
    }
}

fn stored_as<const N: usize>(bound: &dyn ToField, data_type: DataType) -> Option<[u8; N]> {
    bytes_as(bound, data_type).ok()?.try_into().ok()
}

/// Rescales `number` from `from` decimal places to `to`, rounding down and clamping to `range`.
/// Also returns how the result compares with the exact value.
fn rescaled(
    number: i128,
    from: u8,
    to: u8,
    range: core::ops::RangeInclusive<i128>,
) -> (i128, Ordering) {
    let factor = 10_i128.pow(from.abs_diff(to).into());
    let (floor, is_exact) = match to < from {
        true => (number.div_euclid(factor), number % factor == 0),
        false => (number.saturating_mul(factor), true),
    };
    let nearest = floor.clamp(*range.start(), *range.end());
    (nearest, nearest.cmp(&floor).then(if is_exact { Ordering::Equal } else { Ordering::Less }))
}
