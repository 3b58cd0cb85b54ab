//! Fits a dynamic value to a fixed-size type. Nothing is ever rounded or cut.

use crate::error::{Error, Result};
use crate::layout::{Node, Stored, Unscaled, for_stored_types};
use crate::scalar::Decimal;
use crate::schema::DataType;
use crate::value::Value;

/// Calls `write` with the bytes that store `value`, which is not NULL, in a field of fixed size.
pub(crate) fn with_fixed_bytes(
    node: &Node,
    value: Value<'_>,
    mududb: bool,
    write: impl FnOnce(&[u8]) -> Result<()>,
) -> Result<()> {
    let wrong_type = || node.wrong_type(value.kind_name().to_lowercase());
    let data_type = node.scalar().ok_or_else(wrong_type)?;
    macro_rules! write_if_same_type {
        ($($type:ty: $variant:ident),*) => {
            match (data_type, convert(value, data_type)?) {
                $((DataType::$variant, Value::$variant(value)) => write(&value.to_bytes(mududb)),)*
                (DataType::Decimal { .. }, Value::Decimal(value)) => write(&Unscaled(value.unscaled()).to_bytes(mududb)),
                (&DataType::FixedBinary(len), Value::Binary(bytes)) if len as usize == bytes.len() => write(bytes),
                (&DataType::FixedBinary(len), Value::Binary(bytes)) => Err(Error::wrong_size(len.into(), bytes.len())),
                _ => Err(wrong_type()),
            }
        };
    }
    for_stored_types!(write_if_same_type)
}

/// Changes an integer, float or decimal into another of its family. Anything else stays as it is.
fn convert<'a>(value: Value<'a>, target: &DataType) -> Result<Value<'a>> {
    let converted = match (value, target) {
        (Value::I8(n), _) => integer(n, target),
        (Value::I16(n), _) => integer(n, target),
        (Value::I32(n), _) => integer(n, target),
        (Value::I64(n), _) => integer(n, target),
        (Value::I128(n), _) => integer(n, target),
        (Value::U8(n), _) => integer(n, target),
        (Value::U16(n), _) => integer(n, target),
        (Value::U32(n), _) => integer(n, target),
        (Value::U64(n), _) => integer(n, target),
        (Value::U128(n), DataType::U128) => Some(Value::U128(n)),
        (Value::U128(n), _) => i128::try_from(n).ok().and_then(|n| integer(n, target)),
        (Value::F32(x), DataType::F64) => Some(Value::F64(x.into())),
        (Value::F64(x), DataType::F32) => {
            (f64::from(x as f32) == x || x.is_nan()).then_some(Value::F32(x as f32))
        }
        (Value::Decimal(decimal), &DataType::Decimal { precision, scale }) => decimal
            .rescale(scale)
            .ok()
            .filter(|scaled| Decimal::has_digits(scaled.unscaled(), precision))
            .map(Value::Decimal),
        _ => Some(value),
    };
    converted.ok_or_else(|| Error::does_not_fit(target))
}

fn integer(n: impl Into<i128>, target: &DataType) -> Option<Value<'static>> {
    let n = n.into();
    match target {
        DataType::I8 => n.try_into().ok().map(Value::I8),
        DataType::I16 => n.try_into().ok().map(Value::I16),
        DataType::I32 => n.try_into().ok().map(Value::I32),
        DataType::I64 => n.try_into().ok().map(Value::I64),
        DataType::U8 => n.try_into().ok().map(Value::U8),
        DataType::U16 => n.try_into().ok().map(Value::U16),
        DataType::U32 => n.try_into().ok().map(Value::U32),
        DataType::U64 => n.try_into().ok().map(Value::U64),
        DataType::U128 => n.try_into().ok().map(Value::U128),
        _ => Some(Value::I128(n)),
    }
}
