//! Fits a dynamic value to a fixed-size type.

use crate::error::{Error, Result};
use crate::format::{Coding, Scalar, Unscaled, for_scalar_types};
use crate::layout::Node;
use crate::schema::DataType;
use crate::view::Value;

/// Calls `write` with the bytes that store `value`, which is not NULL, in a field of fixed size.
///
/// An integer, float, decimal or timestamp goes in any field of its own family that holds it exactly.
#[inline]
pub(crate) fn with_fixed_bytes(
    node: &Node,
    value: Value<'_>,
    coding: Coding,
    write: impl FnOnce(&[u8]) -> Result<()>,
) -> Result<()> {
    let wrong_type = || node.wrong_type(value.kind_name().to_lowercase());
    let data_type = node.scalar().ok_or_else(wrong_type)?;
    let converts = match value {
        Value::F32(_) => *data_type == DataType::F64,
        Value::F64(_) => *data_type == DataType::F32,
        Value::Decimal(_) => Unscaled::is(data_type),
        _ => data_type.is_integer() && !is_of_type(value, data_type),
    };
    let value = match (value, data_type) {
        (Value::Timestamp(time), DataType::TimestampNs) => Value::TimestampNs(time.try_into()?),
        (Value::TimestampNs(time), DataType::Timestamp) => Value::Timestamp(time.try_into()?),
        (Value::TimestampTz(time), DataType::TimestampTzNs) => {
            Value::TimestampTzNs(time.try_into()?)
        }
        (Value::TimestampTzNs(time), DataType::TimestampTz) => Value::TimestampTz(time.try_into()?),
        (Value::Duration(span), DataType::DurationNs) => Value::DurationNs(span.try_into()?),
        (Value::DurationNs(span), DataType::Duration) => Value::Duration(span.try_into()?),
        (Value::Uuid(bytes), _) => Value::Binary(bytes),
        _ if converts => value.converted(node)?,
        _ => value,
    };
    macro_rules! write_if_same_type {
        ($($type:ty: $variant:ident),*) => {
            match (data_type, value) {
                $((DataType::$variant, Value::$variant(value)) => write(&value.encode(coding)),)*
                (DataType::Decimal { .. }, Value::Decimal(value)) => write(&Unscaled(value.unscaled()).encode(coding)),
                (&DataType::FixedBinary(len), Value::Binary(bytes)) if len as usize == bytes.len() => write(bytes),
                (&DataType::FixedBinary(len), Value::Binary(bytes)) => Err(Error::wrong_size(len.into(), bytes.len())),
                (DataType::Uuid, Value::Binary(bytes)) if bytes.len() == 16 => write(bytes),
                (DataType::Uuid, Value::Binary(bytes)) => Err(Error::wrong_size(16, bytes.len())),
                _ => Err(wrong_type()),
            }
        };
    }
    for_scalar_types!(write_if_same_type)
}

#[inline(always)]
fn is_of_type(value: Value<'_>, data_type: &DataType) -> bool {
    macro_rules! is_any {
        ($($type:ty: $variant:ident),*) => {
            matches!((value, data_type), $((Value::$variant(_), DataType::$variant))|*)
        };
    }
    for_scalar_types!(is_any)
}

impl Value<'_> {
    /// Converts a number exactly to the type of `node`, or fails. If the value or the type is not
    /// numeric, the value is returned unchanged.
    pub(crate) fn converted(self, node: &Node) -> Result<Self> {
        let Some(number) = self.number() else { return Ok(self) };
        let converted = match node.scalar() {
            Some(DataType::I8) => number.to_integer().map(Self::I8),
            Some(DataType::I16) => number.to_integer().map(Self::I16),
            Some(DataType::I32) => number.to_integer().map(Self::I32),
            Some(DataType::I64) => number.to_integer().map(Self::I64),
            Some(DataType::I128) => number.to_integer().map(Self::I128),
            Some(DataType::U8) => number.to_integer().map(Self::U8),
            Some(DataType::U16) => number.to_integer().map(Self::U16),
            Some(DataType::U32) => number.to_integer().map(Self::U32),
            Some(DataType::U64) => number.to_integer().map(Self::U64),
            Some(DataType::U128) => number.to_integer().map(Self::U128),
            // Going through an `f64` could change the bits of a NaN.
            Some(DataType::F32) if matches!(self, Self::F32(_)) => Some(self),
            Some(DataType::F32) => number.to_f32().map(Self::F32),
            Some(DataType::F64) => number.to_f64().map(Self::F64),
            Some(&DataType::Decimal { precision, scale }) => {
                number.to_decimal(precision, scale).map(Self::Decimal)
            }
            _ => Some(self),
        };
        converted.ok_or_else(|| node.cannot_hold())
    }
}
