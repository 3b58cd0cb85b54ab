//! The naive writer of canonical bytes.

use tupleview::{DataType, FieldType};

use super::geometry::{Plan, sign_flip, size};
use super::{Datum, Kind, Subject};

pub fn record(subject: &Subject, values: &[Datum]) -> Vec<u8> {
    container(&Plan::of_record(subject), values)
}

fn container(plan: &Plan<'_>, values: &[Datum]) -> Vec<u8> {
    let unit = if plan.kind == Kind::Fory { 8 } else { 1 };
    let mut bytes = vec![0; plan.data_at.next_multiple_of(unit)];
    for (spot, datum) in plan.spots.iter().zip(values) {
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
                Kind::Fory => [len.to_le_bytes(), offset.to_le_bytes()].concat(),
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
        (DataType::List(item), Datum::List(items)) => fory_array(item, items),
        (DataType::Map(key, value), Datum::Map(keys, values)) => {
            let keys = fory_array(key, keys);
            [(keys.len() as u64).to_le_bytes().to_vec(), keys, fory_array(value, values)].concat()
        }
        (DataType::Struct(schema), Datum::Struct(values)) => {
            let bytes = container(&Plan::of_struct(holder, schema), values);
            if mududb { [&be32(bytes.len()), &bytes[4..]].concat() } else { bytes }
        }
        _ => panic!("{datum:?} is no {data_type}"),
    }
}

fn fory_array(item: &FieldType, items: &[Datum]) -> Vec<u8> {
    let mut bytes = container(&Plan::of_fory_array(item, items.len()), items);
    bytes[..8].copy_from_slice(&(items.len() as u64).to_le_bytes());
    bytes
}
