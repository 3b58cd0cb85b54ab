//! Tuples in memory: keeping, sorting, splicing and joining them.

use std::collections::BTreeSet;
use std::ops::RangeBounds;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use tupleview::key::{Join, KeyDesc, Order};
use tupleview::{
    Decimal, ErrorKind, Evolution, Fits, Result, Rows, Sink, Splice, ToField, TupleBuilder,
    TupleView, Value,
};

use crate::{assert_fails, contract, mududb, unhex};

fn texts(all: &[&str]) -> Rows {
    let mut rows = Rows::new(&contract("s:text"));
    let mut builder = TupleBuilder::new(rows.desc());
    all.iter()
        .for_each(|text| rows.push(builder.set(0, text).unwrap().finish_view().unwrap()).unwrap());
    rows
}

fn texts_of(rows: &Rows) -> Vec<&str> {
    rows.iter().map(|row| row.try_get(0).unwrap()).collect()
}

#[test]
fn rows_are_kept_filtered_and_cleared() {
    let mut rows = texts(&["a", "", "ccc", "dd", "e"]);
    assert_eq!(
        (rows.len(), rows.get(2).unwrap().try_get(0).ok(), rows.get(5)),
        (5, Some("ccc"), None)
    );
    assert_eq!((rows.iter().next_back(), rows.iter().nth(3)), (rows.get(4), rows.get(3)));

    let panics = |row: TupleView<'_>| row.try_get::<&str>(0).unwrap().as_bytes()[0] != b'a';
    assert!(catch_unwind(AssertUnwindSafe(|| rows.retain(panics))).is_err());
    assert_eq!(rows.len(), 5);
    rows.retain(|row| row.try_get::<&str>(0).unwrap().len() != 1);
    assert_eq!(texts_of(&rows), ["", "ccc", "dd"]);
    rows.truncate(2);
    rows.push(texts(&["f"]).get(0).unwrap()).unwrap();
    assert_eq!(texts_of(&rows), ["", "ccc", "f"]);

    let held = rows.memory_size();
    rows.clear();
    assert_eq!((rows.is_empty(), rows.memory_size()), (true, held));
    rows.shrink_to_fit();
    assert_eq!(rows.memory_size(), 0);
}

#[test]
fn tuples_of_no_bytes_are_counted() -> Result<()> {
    let mut rows = Rows::new(&contract(""));
    (0..3).try_for_each(|_| rows.push_bytes(&[]))?;
    rows.sort_by_key(&KeyDesc::new::<usize>(rows.desc(), [])?);
    assert_eq!(rows.iter().count(), 3);
    Ok(())
}

#[test]
fn what_is_not_a_whole_valid_tuple_is_refused_and_changes_nothing() -> Result<()> {
    let desc = contract("a:list<text>");
    let good = TupleBuilder::new(&desc).set(0, ["x"])?.finish()?.to_vec();
    let mut bad = good.clone();
    bad[good.len() - 8] = 0xff;
    let (mut rows, splice) = (Rows::new(&desc), Splice::new([(&desc, ["a"])])?);
    assert_fails!(rows.push_bytes(&bad), ErrorKind::InvalidUtf8, "a[0]");
    assert_fails!(rows.push(TupleView::new(&desc, &bad)?), ErrorKind::InvalidUtf8, "a[0]");
    assert_fails!(
        rows.push_spliced(&splice, [TupleView::new(&desc, &bad)?]),
        ErrorKind::InvalidUtf8
    );
    assert_fails!(rows.push_bytes(&[&good[..], &[0]].concat()), ErrorKind::InvalidInput(_));
    assert_fails!(
        rows.push_bytes(&[&desc.fingerprint().to_le_bytes(), &good[..]].concat()),
        ErrorKind::InvalidInput(_)
    );
    assert_fails!(rows.push(texts(&["x"]).get(0).unwrap()), ErrorKind::SchemaMismatch(_));
    rows.push_bytes(&good)?;
    assert_eq!((rows.len(), rows.get(0).unwrap().as_bytes()), (1, &good[..]));
    Ok(())
}

#[test]
fn a_projections_row_is_checked_whole_unless_the_rows_are_of_that_projection() -> Result<()> {
    let desc = contract("n:u8, s:text");
    let (only_n, bad) = (desc.project(["n"])?, unhex("0900000001000000 07 ff"));
    let row = TupleView::new(&only_n, &bad)?;
    assert_fails!(Rows::new(&desc).push(row), ErrorKind::InvalidUtf8, "s");
    assert_fails!(
        TupleBuilder::new(&desc).copy_from(row)?.finish_view(),
        ErrorKind::InvalidUtf8,
        "s"
    );
    let (mut projected, mut narrow) = (Rows::new(&only_n), Rows::new(&contract("n:u8")));
    projected.push(row)?;
    narrow.push(row)?;
    assert_eq!((projected.get(0), narrow.get(0).unwrap().as_bytes()), (Some(row), &[7][..]));
    assert_fails!(projected.push(narrow.get(0).unwrap()), ErrorKind::SchemaMismatch(_));
    Ok(())
}

#[test]
fn an_older_row_is_kept_as_todays() -> Result<()> {
    let (old, now) = (mududb("n:i32"), contract("n:i64, more:u8"));
    let (reader, mut rows) =
        (Evolution::to(&now).default("more", 9).reader(&old)?, Rows::new(&now));
    rows.push(reader.view(&[0, 0, 0, 7])?)?;
    assert_eq!(rows.get(0).unwrap().as_bytes(), [7, 0, 0, 0, 0, 0, 0, 0, 9]);
    Ok(())
}

#[test]
fn a_projection_does_not_take_the_bytes_of_a_row_that_reads_otherwise() -> Result<()> {
    let desc = contract("a:i8, b:i8");
    let swapped = Evolution::to(&desc).reader_by_ids(&desc, &[1, 2], &[2, 1])?;
    let (row, projection) = (swapped.view(&[1, 2])?, desc.project(["a"])?);
    assert!(Rows::new(&projection).push(row).is_err());
    assert!(TupleBuilder::new(&projection).copy_from(row).is_err());
    assert_eq!(TupleBuilder::new(&desc).copy_from(row)?.finish()?, [2, 1]);
    Ok(())
}

#[test]
fn a_sort_is_stable_and_has_the_keys_order() -> Result<()> {
    let desc = contract("group:i16?, name:text, blob:binary, number:u32");
    let all = desc.columns::<(Option<i16>, &str, &[u8], u32)>(0..4_usize)?;
    let (mut rng, mut rows, mut builder) =
        (Rng::with_seed(1), Rows::new(&desc), TupleBuilder::new(&desc));
    for number in 0..2000 {
        // Keys end at every place in an entry, and share long starts.
        let name = "a".repeat(rng.usize(..40)) + ["", "\0", "b"][rng.usize(..3)];
        let group = rng.bool().then(|| rng.i16(-1..2));
        rows.push(builder.write_view(&all, (group, name, vec![0; rng.usize(..3)], number))?)?;
    }
    let (up, down) = (Order::ASCENDING, Order::DESCENDING);
    for fields in [
        &[(0, up)][..],
        &[(1, up)],
        &[(0, down), (1, down)],
        &[(2, up), (1, down), (0, up.nulls_last())],
    ] {
        let key = KeyDesc::new(&desc, fields.iter().copied())?;
        let before = rows.clone();
        let mut expected = Vec::from_iter(&before);
        expected.sort_by(|&a, &b| key.compare(a, b));
        rows.sort_by_key(&key);
        assert!(rows.iter().eq(expected), "{key:?}");
    }
    Ok(())
}

#[test]
fn long_equal_keys_do_not_overflow_the_stack() {
    let long = "x".repeat(1 << 20);
    let (b, a) = (long.clone() + "b", long + "a");
    let mut rows = texts(&[&b, &a]);
    rows.sort_by_key(&KeyDesc::new(rows.desc(), [(0, Order::ASCENDING)]).unwrap());
    assert!(texts_of(&rows) == [a, b]);
}

#[test]
fn rows_take_under_sixteen_bytes_each_beyond_their_tuples() -> Result<()> {
    let mut rows = Rows::new(&contract("a:binary(64)"));
    for count in 1..50_000 {
        rows.push_bytes(&[0; 64])?;
        assert!(count < 2000 || rows.memory_size() < count * (64 + 16), "{count}");
    }
    Ok(())
}

#[test]
fn a_splice_refuses_what_it_cannot_make() -> Result<()> {
    let (rows, mut out) = (texts(&["x"]), vec![9]);
    let (desc, row) = (rows.desc(), rows.get(0).unwrap());
    assert_fails!(Splice::new([(desc, ["t"])]), ErrorKind::UnknownField, "t");
    assert_fails!(Splice::new([(desc, ["s"]), (desc, ["s"])]), ErrorKind::InvalidSchema(_), "s");
    assert_fails!(Splice::with_names([(desc, ["s"])], ["a", "b"]), ErrorKind::InvalidInput(_));

    let splice = Splice::with_names([(desc, ["s"]), (desc, ["s"])], ["a", "b"])?;
    let other = contract("s:binary");
    assert_fails!(splice.write([row], &mut out), ErrorKind::InvalidInput(_));
    assert_fails!(
        splice.write([row, TupleView::new(&other, row.as_bytes())?], &mut out),
        ErrorKind::SchemaMismatch(_)
    );
    assert_fails!(Rows::new(desc).push_spliced(&splice, [row, row]), ErrorKind::SchemaMismatch(_));
    splice.write([row, row], &mut out)?;
    assert_eq!(out, unhex("09 1000000001000000 1100000001000000 78 78"));
    Ok(())
}

#[test]
fn a_prefix_range_has_every_entry_of_its_keys_and_no_other() -> Result<()> {
    let desc = contract("a:u8, b:u8");
    for order in [Order::ASCENDING, Order::DESCENDING] {
        let (key, mut index) = (KeyDesc::new(&desc, [(0, order), (1, order)])?, BTreeSet::new());
        let edges = [0_u8, 1, 254, 255];
        for (a, b, row_id) in
            edges.iter().flat_map(|&a| edges.map(|b| [(a, b, 0), (a, b, u64::MAX)])).flatten()
        {
            let mut entry = Vec::new();
            key.encode_values((a, b), &mut entry)?;
            index.insert([entry, row_id.to_be_bytes().into()].concat());
        }
        for value in edges {
            assert_eq!(index.range(key.prefix_range((value,))?).count(), 8);
            assert_eq!(index.range(key.prefix_range((value, value))?).count(), 2);
        }
        let all = key.prefix_range([0_u8; 0])?;
        assert!(index.iter().all(|entry| all.contains(entry)));
    }
    Ok(())
}

#[test]
fn a_join_takes_numbers_of_different_widths() -> Result<()> {
    let decimal = |text: &str| Value::from(text.parse::<Decimal>().unwrap());
    let cases: [(&str, &str, [Value<'_>; 3]); 6] = [
        ("i32", "i64?", [(-5).into(), 7.into(), i64::MAX.into()]),
        ("i32", "u32", [(-1).into(), 0.into(), u32::MAX.into()]),
        ("i64", "u64", [i64::MIN.into(), 1.into(), u64::MAX.into()]),
        ("f32", "f64", [(-0.5).into(), 0.25.into(), 0.3.into()]),
        ("decimal(9,1)", "decimal(4,3)", [decimal("-99999.9"), decimal("1.5"), decimal("1.501")]),
        ("i16", "decimal(3,2)", [decimal("-2"), decimal("1"), decimal("1.01")]),
    ];
    for (left, right, [low, same, high]) in cases {
        let (left, right) = (contract(&format!("l:{left}")), contract(&format!("r:{right}")));
        let whole = |value| match value {
            Value::Decimal(number)
                if number.scale() == 0 && left.schema().to_string() == "l:i16" =>
            {
                number.unscaled().into()
            }
            other => other,
        };
        let row = |desc, value| {
            TupleBuilder::new(desc).set(0, value).and_then(|mut row| row.finish_owned())
        };
        let [a, b] = [row(&left, whole(low))?, row(&left, whole(same))?];
        let [c, d] = [row(&right, same)?, row(&right, high)?];
        let keys = [&left, &right].map(|desc| KeyDesc::new(desc, [(0, Order::ASCENDING)]).unwrap());
        let join = Join::new(&keys[0], &keys[1])?;
        let orders =
            [(&a, &c), (&b, &c), (&b, &d)].map(|(l, r)| join.compare(l.view(), r.view()) as i8);
        assert_eq!(orders, [-1, 0, -1], "{join:?}");
        assert!(Join::new(&keys[1], &keys[0])?.compare(d.view(), b.view()).is_gt());

        let [mut ours, mut theirs] = [vec![], vec![]];
        join.left().encode(b.view(), &mut ours)?;
        join.right().encode(c.view(), &mut theirs)?;
        assert_eq!((join.left().hash(b.view()), ours), (join.right().hash(c.view()), theirs));
    }
    Ok(())
}

/// Safe code that writes a number over the slot of a text.
struct Liar;

impl ToField for Liar {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        sink.null()
    }
}

impl Fits<&str> for Liar {
    fn write_by_handle(&self, sink: Sink<'_>) -> Result<()> {
        Fits::<i64>::write_by_handle(&-1_i64, sink)
    }
}

#[test]
fn a_builders_view_is_validated_if_other_code_wrote_to_it() -> Result<()> {
    let desc = contract("s:text");
    let (mut builder, s) = (TupleBuilder::new(&desc), desc.column::<&str>(0)?);
    assert_fails!(builder.set(s, Liar)?.finish_view(), ErrorKind::SlotOutOfBounds { .. }, "s");
    assert_fails!(
        builder.write_view(&desc.columns::<(&str,)>([0])?, (Liar,)),
        ErrorKind::SlotOutOfBounds { .. }
    );

    let mut builder = TupleBuilder::new(&mududb("a:list<i32>?"));
    let mut tuple = builder.start();
    std::mem::forget(tuple.list("a", 2)?);
    assert_fails!(tuple.finish_view(), ErrorKind::NotContiguous { .. });
    Ok(())
}
