//! Keys: their stored forms, their refusals, and their order beside Arrow's.

use tupleview::key::{Join, KeyDesc, Order};
use tupleview::{ErrorKind, Result, TupleView};

use crate::vectors::build;
use crate::{assert_fails, contract, unhex};

#[test]
fn encodings_and_hashes_are_the_golden_ones() -> Result<()> {
    for line in include_str!("../../golden/keys/keys.tsv").lines() {
        let [schema, orders, values, bytes, hash] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let orders = orders.split(' ').map(|order| match order {
            "asc" => Order::ASCENDING,
            "desc" => Order::DESCENDING,
            "asc-nulls-last" => Order::ASCENDING.nulls_last(),
            _ => Order::DESCENDING.nulls_first(),
        });
        let (desc, mut encoded) = (contract(schema), Vec::new());
        let key = KeyDesc::new(&desc, orders.enumerate())?;
        let tuple = build(&desc, &serde_json::from_str(values).unwrap())?;
        let view = TupleView::new(&desc, &tuple)?;
        key.encode(view, &mut encoded)?;
        assert_eq!(
            (&encoded, format!("{:016x}", key.hash(view))),
            (&unhex(bytes), hash.into()),
            "{line}"
        );
        assert_eq!(key.decode(&encoded)?.as_bytes(), tuple);
    }
    Ok(())
}

#[test]
fn the_stale_bytes_of_a_null_play_no_part() -> Result<()> {
    let desc = contract("n:i64?, s:text?");
    let key = KeyDesc::new(&desc, [(0, Order::ASCENDING), (1, Order::ASCENDING)])?;
    let [clean, stale] = [0, 0xee].map(|byte| [&3_u64.to_le_bytes()[..], &[byte; 16]].concat());
    let (clean, stale) = (TupleView::new(&desc, &clean)?, TupleView::new(&desc, &stale)?);
    assert!(key.compare(clean, stale).is_eq() && key.hash(clean) == key.hash(stale));
    Ok(())
}

#[test]
fn what_is_no_key_is_refused() -> Result<()> {
    let desc = contract("a:u8, b:text, c:list<i8>, d:f32");
    let key =
        |names: &[&str]| KeyDesc::new(&desc, names.iter().map(|&name| (name, Order::ASCENDING)));
    assert_fails!(key(&["c"]), ErrorKind::WrongType { .. }, "c");
    assert_fails!(key(&["a", "a"]), ErrorKind::InvalidSchema(_), "a");
    assert_fails!(key(&["z"]), ErrorKind::UnknownField, "z");
    for other in [key(&["d"])?, key(&["a", "b"])?, KeyDesc::new(&desc, [("a", Order::DESCENDING)])?]
    {
        assert_fails!(Join::new(&key(&["a"])?, &other), ErrorKind::SchemaMismatch(_));
    }

    let (key, mut out) = (key(&["a", "b"])?, Vec::new());
    assert_fails!(key.encode_values((300,), &mut out), ErrorKind::DoesNotFit { .. }, "a");
    assert_fails!(key.encode_values((1, None::<&str>), &mut out), ErrorKind::UnexpectedNull, "b");
    assert_fails!(
        key.encode_values((1, "", 1), &mut out),
        ErrorKind::CountMismatch { expected: 2, found: 3 }
    );
    assert_fails!(key.hash_values((300, "")), ErrorKind::DoesNotFit { .. }, "a");
    assert_fails!(key.hash_values((1,)), ErrorKind::CountMismatch { expected: 2, found: 1 });
    assert_fails!(key.prefix(3), ErrorKind::CountMismatch { .. });
    assert!(out.is_empty());

    assert_fails!(key.decode(&[1, 7, 1, b'b']), ErrorKind::Truncated { .. }, "b", 2);
    assert_fails!(key.decode(&[1, 7, 1, 0xff, 0]), ErrorKind::InvalidUtf8, "b", 2);
    assert_fails!(key.decode(&[1, 7, 1, 0, 9]), ErrorKind::Corrupt(_), "", 4);
    assert_eq!(key.decode_start(&[1, 7, 1, 0, 9])?.1, [9]);
    Ok(())
}

#[test]
#[should_panic(expected = "made by another descriptor")]
fn a_view_of_another_schema_panics() {
    let key = KeyDesc::new(&contract("a:u8"), [("a", Order::ASCENDING)]).unwrap();
    key.hash(TupleView::new(&contract("b:u8"), &[0]).unwrap());
}

#[test]
fn negative_floats_at_the_start_of_a_key_sort_by_value() -> Result<()> {
    let desc = contract("x:f64");
    let (key, [low, high]) =
        (KeyDesc::new(&desc, [(0, Order::ASCENDING)])?, [-2.0, -1.0].map(f64::to_le_bytes));
    assert!(key.compare(TupleView::new(&desc, &low)?, TupleView::new(&desc, &high)?).is_lt());
    Ok(())
}
