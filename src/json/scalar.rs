//! Parses scalars from their unquoted text.

use std::str::FromStr;

use crate::error::{Error, Result};
use crate::{
    DataType, Date, Decimal, Duration, DurationNs, Sink, Time, Timestamp, TimestampNs, TimestampTz,
    TimestampTzNs, ToField,
};

pub(super) fn write_scalar(text: &str, data_type: &DataType, sink: Sink<'_>) -> Result<()> {
    use DataType as T;
    match data_type {
        T::Text => text.write_to(sink),
        T::Bool => boolean(text)?.write_to(sink),
        T::I8 | T::I16 | T::I32 | T::I64 | T::I128 | T::U8 | T::U16 | T::U32 | T::U64 | T::U128 => {
            if let Ok(small) = text.parse::<i64>() {
                small.write_to(sink)
            } else if let Ok(large) = text.parse::<u128>() {
                large.write_to(sink)
            } else {
                integer(text, data_type)?.write_to(sink)
            }
        }
        T::F32 => float::<f32>(text, data_type)?.write_to(sink),
        T::F64 => float::<f64>(text, data_type)?.write_to(sink),
        T::Decimal { .. } => exact(text, data_type)?.write_to(sink),
        T::Date => text.parse::<Date>()?.write_to(sink),
        T::Time => text.parse::<Time>()?.write_to(sink),
        T::Timestamp => timestamp(text)?.write_to(sink),
        T::TimestampTz => text.parse::<TimestampTz>()?.write_to(sink),
        T::TimestampNs => text
            .parse()
            .or_else(|error| timestamp(text).map_or(Err(error), TimestampNs::try_from))?
            .write_to(sink),
        T::TimestampTzNs => text.parse::<TimestampTzNs>()?.write_to(sink),
        T::Duration | T::DurationNs => {
            let count =
                integer(text, data_type)?.try_into().map_err(|_| Error::does_not_fit(data_type))?;
            match data_type {
                T::Duration => Duration::from_micros(count).write_to(sink),
                _ => DurationNs::from_nanos(count).write_to(sink),
            }
        }
        T::Uuid => crate::scalar::uuid::parse(text)?.write_to(sink),
        T::Binary | T::FixedBinary(_) => hex::decode(text)
            .map_err(|_| Error::invalid_input("expected pairs of hex digits"))?
            .write_to(sink),
        T::List(_) | T::FixedList(..) | T::Map(..) | T::Struct(_) => {
            unreachable!("nested types have shapes of their own")
        }
    }
}

fn boolean(text: &str) -> Result<bool> {
    let is_one_of = |words: [&str; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    match text {
        _ if is_one_of(["true", "t", "1"]) => Ok(true),
        _ if is_one_of(["false", "f", "0"]) => Ok(false),
        _ => Err(Error::invalid_input("expected true or false")),
    }
}

fn timestamp(text: &str) -> Result<Timestamp> {
    text.parse().or_else(|error| Timestamp::new(text.parse().map_err(|_| error)?, Time::default()))
}

fn not_a_number(data_type: &DataType) -> Error {
    Error::invalid_input(format!("expected a number for {data_type}"))
}

fn integer(text: &str, data_type: &DataType) -> Result<i128> {
    text.parse().or_else(|_| {
        let whole = exact(text, data_type)?.rescale(0);
        whole.map(Decimal::unscaled).map_err(|_| Error::does_not_fit(data_type))
    })
}

fn float<T: FromStr + Into<f64> + Copy>(text: &str, data_type: &DataType) -> Result<T> {
    let nearest: T = text.parse().map_err(|_| not_a_number(data_type))?;
    let is_extreme = nearest.into() == 0.0 || nearest.into().is_infinite();
    let mut mantissa = text.bytes().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e'));
    if is_extreme && mantissa.any(|byte| matches!(byte, b'1'..=b'9')) {
        return Err(Error::does_not_fit(data_type));
    }
    Ok(nearest)
}

/// Parses a number exactly. It may have a decimal point and an exponent.
fn exact(text: &str, data_type: &DataType) -> Result<Decimal> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = whole.strip_prefix(['-', '+']).unwrap_or(whole).bytes().chain(fraction.bytes());
    let exponent: i32 = exponent.parse().map_err(|_| not_a_number(data_type))?;
    if digits.clone().next().is_none() || !digits.clone().all(|byte| byte.is_ascii_digit()) {
        return Err(not_a_number(data_type));
    }
    // Zeros at the end only move the point, however many there are.
    let zeros = digits.clone().rev().take_while(|&digit| digit == b'0').count();
    let significant = digits
        .clone()
        .take(digits.count() - zeros)
        .try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()));
    let shift = i64::from(exponent) + zeros as i64 - fraction.len() as i64;
    let scaled = |magnitude: i128| {
        let shift = if magnitude == 0 { 0 } else { shift };
        let factor = 10_i128.checked_pow(shift.max(0).try_into().ok()?)?;
        let unscaled =
            magnitude.checked_mul(if text.starts_with('-') { -factor } else { factor })?;
        Decimal::new(unscaled, (-shift).max(0).try_into().ok()?).ok()
    };
    significant.and_then(scaled).ok_or_else(|| Error::does_not_fit(data_type))
}
