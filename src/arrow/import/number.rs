//! Integers, floats and decimals into numeric fields. Nothing is ever rounded or cut.

use std::str::FromStr;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_buffer::i256;
use arrow_schema::DataType as ArrowType;

use super::source::{Source, scalars, unchanged};
use crate::error::{Error, Result};
use crate::format::{Scalar, Unscaled};
use crate::scalar::Number;
use crate::{DataType, Decimal, ToField};

/// Reads a column in a wide type, or gives `None` for a value that the type cannot hold exactly.
///
/// Converting through a wide type avoids compiling a loop for each pair of types.
type Reader<'a, T> = Box<dyn Fn(usize) -> Option<T> + Send + 'a>;

pub(super) fn bind<'a>(array: &'a dyn Array, target: &DataType) -> Option<Box<dyn Source + 'a>> {
    Some(match (array.data_type(), target) {
        (ArrowType::Int8, DataType::I8) => same::<Int8Type>(array),
        (ArrowType::Int16, DataType::I16) => same::<Int16Type>(array),
        (ArrowType::Int32, DataType::I32) => same::<Int32Type>(array),
        (ArrowType::Int64, DataType::I64) => same::<Int64Type>(array),
        (ArrowType::UInt8, DataType::U8) => same::<UInt8Type>(array),
        (ArrowType::UInt16, DataType::U16) => same::<UInt16Type>(array),
        (ArrowType::UInt32, DataType::U32) => same::<UInt32Type>(array),
        (ArrowType::UInt64, DataType::U64) => same::<UInt64Type>(array),
        (ArrowType::Float32, DataType::F32) => same::<Float32Type>(array),
        (ArrowType::Float64, DataType::F64) => same::<Float64Type>(array),
        (_, DataType::I8) => integer::<i8>(array, target)?,
        (_, DataType::I16) => integer::<i16>(array, target)?,
        (_, DataType::I32) => integer::<i32>(array, target)?,
        (_, DataType::I64) => integer::<i64>(array, target)?,
        (_, DataType::I128) => integer::<i128>(array, target)?,
        (_, DataType::U8) => integer::<u8>(array, target)?,
        (_, DataType::U16) => integer::<u16>(array, target)?,
        (_, DataType::U32) => integer::<u32>(array, target)?,
        (_, DataType::U64) => integer::<u64>(array, target)?,
        (_, DataType::U128) => integer::<u128>(array, target)?,
        (_, DataType::F32) => narrowed(array, target, reals(array)?, Number::to_f32),
        (_, DataType::F64) => narrowed(array, target, reals(array)?, Number::to_f64),
        (_, &DataType::Decimal { precision, scale }) => {
            narrowed(array, target, digits(array, scale)?, move |n| {
                n.to_i128().filter(|&n| Decimal::has_digits(n, precision)).map(Unscaled)
            })
        }
        _ => return None,
    })
}

fn same<T: ArrowPrimitiveType<Native: Scalar + ToField>>(
    array: &dyn Array,
) -> Box<dyn Source + '_> {
    unchanged(array, array.as_primitive::<T>().values())
}

fn narrowed<'a, W: 'a, T: Scalar>(
    array: &'a dyn Array,
    target: &DataType,
    read: Reader<'a, W>,
    narrow: impl Fn(W) -> Option<T> + Send + 'a,
) -> Box<dyn Source + 'a> {
    let target = target.clone();
    scalars(array, move |row| {
        read(row).and_then(&narrow).ok_or_else(|| Error::does_not_fit(&target))
    })
}

fn integer<'a, T: Scalar + TryFrom<i128> + TryFrom<u128> + 'a>(
    array: &'a dyn Array,
    target: &DataType,
) -> Option<Box<dyn Source + 'a>> {
    Some(narrowed(array, target, numbers(array)?, Number::to_integer::<T>))
}

fn reader<'a, T: ArrowPrimitiveType, W>(
    array: &'a dyn Array,
    widen: impl Fn(T::Native) -> W + Send + 'a,
) -> Reader<'a, W> {
    let values: &[T::Native] = array.as_primitive::<T>().values();
    Box::new(move |row| Some(widen(values[row])))
}

/// An integer or decimal column, in units of 10^-`places`.
fn digits(array: &dyn Array, places: u8) -> Option<Reader<'_, i256>> {
    fn widened<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array) -> Reader<'_, i256> {
        reader::<T, _>(array, |n| i256::from_i128(n.into()))
    }
    let (read, scale) = match *array.data_type() {
        ArrowType::Int8 => (widened::<Int8Type>(array), 0),
        ArrowType::Int16 => (widened::<Int16Type>(array), 0),
        ArrowType::Int32 => (widened::<Int32Type>(array), 0),
        ArrowType::Int64 => (widened::<Int64Type>(array), 0),
        ArrowType::UInt8 => (widened::<UInt8Type>(array), 0),
        ArrowType::UInt16 => (widened::<UInt16Type>(array), 0),
        ArrowType::UInt32 => (widened::<UInt32Type>(array), 0),
        ArrowType::UInt64 => (widened::<UInt64Type>(array), 0),
        ArrowType::Decimal32(_, scale) => (widened::<Decimal32Type>(array), scale),
        ArrowType::Decimal64(_, scale) => (widened::<Decimal64Type>(array), scale),
        ArrowType::Decimal128(_, scale) => (widened::<Decimal128Type>(array), scale),
        ArrowType::Decimal256(_, scale) => (reader::<Decimal256Type, _>(array, |n| n), scale),
        _ => return None,
    };
    let shift = i32::from(places) - i32::from(scale);
    Some(match i256::from_i128(10).checked_pow(shift.unsigned_abs()) {
        _ if shift == 0 => read,
        Some(factor) if shift > 0 => Box::new(move |row| read(row)?.checked_mul(factor)),
        Some(factor) => Box::new(move |row| {
            let (quotient, rest) = read(row)?.checked_div_rem(factor)?;
            (rest == i256::ZERO).then_some(quotient)
        }),
        None => Box::new(move |row| read(row).filter(|&n| n == i256::ZERO)),
    })
}

/// A column of floats, or of numbers that are whole. Floats go in integer fields too, since pandas
/// stores integers with gaps as floats.
fn numbers(array: &dyn Array) -> Option<Reader<'_, Number>> {
    Some(match array.data_type() {
        ArrowType::Float16 => reader::<Float16Type, _>(array, |x| Number::Float(x.into())),
        ArrowType::Float32 => reader::<Float32Type, _>(array, |x| Number::Float(x.into())),
        ArrowType::Float64 => reader::<Float64Type, _>(array, Number::Float),
        _ => {
            let read = digits(array, 0)?;
            Box::new(move |row| match read(row)? {
                n if n.to_parts().1 == 0 => Some(Number::Unsigned(n.to_parts().0)),
                n => n.to_i128().map(Number::Signed),
            })
        }
    })
}

/// Reads a column for a float field. A decimal column is refused outright, because most decimal
/// fractions have no exact binary form.
fn reals(array: &dyn Array) -> Option<Reader<'_, Number>> {
    numbers(array).filter(|_| array.data_type().is_integer() || array.data_type().is_floating())
}

/// Parses an integer, but only in the form in which it would be printed, so that text such as `007`
/// is refused instead of losing its zeros.
pub(super) fn parse<T: FromStr>(text: &str) -> Result<T> {
    let is_plain = text == "0"
        || text.strip_prefix('-').unwrap_or(text).starts_with(|c| matches!(c, '1'..='9'));
    text.parse().ok().filter(|_| is_plain).ok_or_else(|| {
        let target = std::any::type_name::<T>();
        Error::does_not_fit(format_args!("{target}, whose text is digits with no leading zero"))
    })
}
