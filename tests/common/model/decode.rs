//! The naive checker. `None` means that the level being read breaks a rule.

use tupleview::{DataType, FieldType};

use super::geometry::{MICROS_PER_DAY, Plan, bitmap_size, little_endian, number, sign_flip, size};
use super::rules::{self, require};
use super::{Datum, Kind, Subject};

/// The values of the fields numbered `shown`.
pub fn record(subject: &Subject, shown: &[usize], bytes: &[u8]) -> Option<Vec<Datum>> {
    let plan = Plan::of_record(subject);
    let stored = locate(&plan, bytes)?;
    if subject.kind.is_tuple() {
        let nullable = subject.null_bits.iter().flatten().count();
        if (nullable..8 * bitmap_size(nullable)).any(|bit| is_set(bytes, bit)) {
            return None;
        }
    }
    shown
        .iter()
        .map(|&index| value(plan.kind, plan.spots[index].field_type, stored[index]))
        .collect()
}

fn container(plan: &Plan<'_>, bytes: &[u8]) -> Option<Vec<Datum>> {
    let stored = plan.spots.iter().zip(locate(plan, bytes)?);
    stored.map(|(spot, stored)| value(plan.kind, spot.field_type, stored)).collect()
}

/// The bytes of each value, or `None` for a NULL.
fn locate<'a>(plan: &Plan<'_>, bytes: &'a [u8]) -> Option<Vec<Option<&'a [u8]>>> {
    let area = bytes.len().checked_sub(plan.data_at)?;
    let (mut stored, mut used) = (Vec::new(), 0);
    for spot in &plan.spots {
        if spot.null_bit.is_some_and(|bit| is_set(bytes, bit)) {
            require(spot.field_type.is_nullable())?;
            stored.push(None);
        } else if let Some(width) = spot.width {
            stored.push(Some(&bytes[spot.at..spot.at + width]));
        } else {
            let (first, second) = (spot.at, spot.at + 4);
            let (offset, len) = match plan.kind {
                Kind::Contract => (le(bytes, first, 4)?, le(bytes, second, 4)?),
                Kind::Fory | Kind::Spark => (le(bytes, second, 4)?, le(bytes, first, 4)?),
                Kind::MuduDb => (be32(bytes, first)?, be32(bytes, second)?),
            };
            let value = bytes.get(offset..)?.get(..len)?;
            require(len == 0 || offset >= plan.data_at)?;
            if plan.kind == Kind::MuduDb {
                require(offset == plan.data_at + used)?;
                let data_type = spot.field_type.data_type();
                require(size(data_type).is_some() || mududb_size(data_type, value)? == len)?;
            }
            used += len;
            stored.push(Some(value));
        }
    }
    require(if plan.kind == Kind::MuduDb { used == area } else { used <= area })?;
    Some(stored)
}

/// The size of the value that starts `bytes`.
fn mududb_size(data_type: &DataType, bytes: &[u8]) -> Option<usize> {
    match (size(data_type), data_type) {
        (Some(size), _) => Some(size),
        (None, DataType::Text) => be32(bytes, 0)?.checked_add(4),
        (None, _) => be32(bytes, 0).filter(|&total| total >= 4),
    }
}

fn value(holder: Kind, field_type: &FieldType, stored: Option<&[u8]>) -> Option<Datum> {
    let Some(bytes) = stored else { return Some(Datum::Null) };
    let data_type = field_type.data_type();
    if holder == Kind::Spark && matches!(data_type, DataType::Decimal { .. }) {
        require((1..=16).contains(&bytes.len()))?;
    } else {
        require(size(data_type).is_none_or(|size| size == bytes.len()))?;
    }
    let content = || if holder == Kind::MuduDb { &bytes[4..] } else { bytes };
    let nested = match data_type {
        DataType::Text => return String::from_utf8(content().to_vec()).ok().map(Datum::Text),
        DataType::Binary | DataType::FixedBinary(_) | DataType::Uuid => {
            return Some(Datum::Binary(content().to_vec()));
        }
        DataType::List(item) if holder == Kind::MuduDb => mududb_list(item, bytes).map(Datum::List),
        DataType::List(item) => fory_array(holder, item, bytes).map(Datum::List),
        DataType::FixedList(item, len) => {
            fory_array(holder, item, bytes).filter(|it| it.len() == *len as usize).map(Datum::List)
        }
        DataType::Map(key, value) => fory_map(holder, key, value, bytes),
        DataType::Struct(schema) => {
            container(&Plan::of_struct(holder, schema), bytes).map(Datum::Struct)
        }
        _ => return scalar(holder, data_type, bytes),
    };
    Some(nested.unwrap_or(Datum::Invalid))
}

fn scalar(holder: Kind, data_type: &DataType, bytes: &[u8]) -> Option<Datum> {
    let mut bytes = bytes.to_vec();
    if holder == Kind::MuduDb {
        bytes[0] ^= sign_flip(data_type);
        bytes.reverse();
    }
    if holder == Kind::Spark && matches!(data_type, DataType::Decimal { precision: 19.., .. }) {
        bytes.reverse();
    }
    let (_, signed) = number(data_type).unwrap();
    let mut n = little_endian(&bytes, signed);
    if holder == Kind::Spark && *data_type == DataType::Time {
        require(n % 1000 == 0)?;
        n /= 1000;
    }
    require(match *data_type {
        DataType::Bool => n <= 1,
        DataType::Time => (0..MICROS_PER_DAY).contains(&n),
        DataType::Decimal { precision, .. } => n.unsigned_abs() < 10_u128.pow(precision.into()),
        _ => true,
    })?;
    Some(Datum::Number(n))
}

fn fory_array(holder: Kind, item: &FieldType, bytes: &[u8]) -> Option<Vec<Datum>> {
    let count = le(bytes, 0, 8).filter(|&count| count <= bytes.len())?;
    container(&Plan::of_fory_array(holder, item, count), bytes)
}

fn fory_map(holder: Kind, key: &FieldType, value: &FieldType, bytes: &[u8]) -> Option<Datum> {
    let (keys, values) = bytes.get(8..)?.split_at_checked(le(bytes, 0, 8)?)?;
    let (keys, values) = (fory_array(holder, key, keys)?, fory_array(holder, value, values)?);
    (keys.len() == values.len()).then_some(Datum::Map(keys, values))
}

fn mududb_list(item: &FieldType, bytes: &[u8]) -> Option<Vec<Datum>> {
    let (count, mut rest) = (be32(bytes, 4)?, &bytes[8..]);
    let mut items = Vec::new();
    for _ in 0..count {
        let (stored, later) = rest.split_at_checked(mududb_size(item.data_type(), rest)?)?;
        items.push(value(Kind::MuduDb, item, Some(stored))?);
        rest = later;
    }
    rest.is_empty().then_some(items)
}

fn is_set(bytes: &[u8], bit: usize) -> bool {
    bytes[bit / 8] >> (bit % 8) & 1 == 1
}

fn le(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    rules::le(bytes, at, size)?.try_into().ok()
}

fn be32(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}
