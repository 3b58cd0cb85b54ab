//! The naive writer of canonical bytes.

use tupleview::{DataType, FieldType};

use super::geometry::{Plan, little_endian, sign_flip, size};
use super::{Datum, Kind, Subject};

pub fn record(subject: &Subject, values: &[Datum]) -> Vec<u8> {
    container(&Plan::of_record(subject), values)
}

fn container(plan: &Plan<'_>, values: &[Datum]) -> Vec<u8> {
    let unit = if plan.kind.is_tuple() { 1 } else { 8 };
    let mut bytes = vec![0; plan.data_at.next_multiple_of(unit)];
    for (spot, datum) in plan.spots.iter().zip(values) {
        let is_decimal = matches!(spot.field_type.data_type(), DataType::Decimal { .. });
        if plan.kind == Kind::Spark && is_decimal && spot.width.is_none() && !plan.is_list {
            let mut digits = match datum {
                Datum::Null => Vec::new(),
                _ => value(plan.kind, spot.field_type.data_type(), datum),
            };
            let slot = (bytes.len() as u64) << 32 | digits.len() as u64;
            bytes[spot.at..][..8].copy_from_slice(&slot.to_le_bytes());
            digits.resize(16, 0);
            bytes.extend(digits);
            if *datum != Datum::Null {
                continue;
            }
        }
        if *datum == Datum::Null {
            let bit = spot.null_bit.unwrap();
            bytes[bit / 8] |= 1 << (bit % 8);
            continue;
        }
        let mut in_place = value(plan.kind, spot.field_type.data_type(), datum);
        if spot.width.is_none() {
            let (offset, len) = (bytes.len() as u32, in_place.len() as u32);
            bytes.extend(in_place);
            bytes.resize(bytes.len().next_multiple_of(unit), 0);
            in_place = match plan.kind {
                Kind::Contract => [offset.to_le_bytes(), len.to_le_bytes()].concat(),
                Kind::Fory | Kind::Spark => [len.to_le_bytes(), offset.to_le_bytes()].concat(),
                Kind::MuduDb => [offset.to_be_bytes(), len.to_be_bytes()].concat(),
            };
        }
        bytes[spot.at..][..in_place.len()].copy_from_slice(&in_place);
    }
    bytes
}

fn value(holder: Kind, data_type: &DataType, datum: &Datum) -> Vec<u8> {
    let mududb = holder == Kind::MuduDb;
    let be32 = |n: usize| (n as u32).to_be_bytes().to_vec();
    match (data_type, datum) {
        (DataType::Time, Datum::Number(n)) if holder == Kind::Spark => {
            (n * 1000).to_le_bytes()[..8].into()
        }
        (&DataType::Decimal { precision, .. }, Datum::Number(n)) if holder == Kind::Spark => {
            let bytes = n.to_le_bytes();
            let len = (1..).find(|&len| little_endian(&bytes[..len], true) == *n).unwrap();
            if precision <= 18 {
                bytes[..8].into()
            } else {
                bytes[..len].iter().rev().copied().collect()
            }
        }
        (_, Datum::Number(n)) => {
            let mut bytes = n.to_le_bytes()[..size(data_type).unwrap()].to_vec();
            if mududb {
                bytes.reverse();
                bytes[0] ^= sign_flip(data_type);
            }
            bytes
        }
        (_, Datum::Text(text)) if mududb => [be32(text.len()), text.clone().into()].concat(),
        (_, Datum::Text(text)) => text.clone().into(),
        (_, Datum::Binary(bytes)) if mududb => [be32(4 + bytes.len()), bytes.clone()].concat(),
        (_, Datum::Binary(bytes)) => bytes.clone(),
        (DataType::List(item), Datum::List(items)) if mududb => {
            let body: Vec<u8> =
                items.iter().flat_map(|datum| value(holder, item.data_type(), datum)).collect();
            [be32(8 + body.len()), be32(items.len()), body].concat()
        }
        (DataType::List(item) | DataType::FixedList(item, _), Datum::List(items)) => {
            fory_array(holder, item, items)
        }
        (DataType::Map(key, value), Datum::Map(keys, values)) => {
            let keys = fory_array(holder, key, keys);
            [(keys.len() as u64).to_le_bytes().to_vec(), keys, fory_array(holder, value, values)]
                .concat()
        }
        (DataType::Struct(schema), Datum::Struct(values)) => {
            let bytes = container(&Plan::of_struct(holder, schema), values);
            if mududb { [&be32(bytes.len()), &bytes[4..]].concat() } else { bytes }
        }
        _ => panic!("{datum:?} is no {data_type}"),
    }
}

fn fory_array(holder: Kind, item: &FieldType, items: &[Datum]) -> Vec<u8> {
    let mut bytes = container(&Plan::of_fory_array(holder, item, items.len()), items);
    bytes[..8].copy_from_slice(&(items.len() as u64).to_le_bytes());
    bytes
}
