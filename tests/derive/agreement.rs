//! The derived and the run-time path write the same bytes and judge damaged ones alike.

use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tupleview::{Builder, Date, Desc, Format, Result, Row, Sink, ToField, Tuple};

use crate::sample::{Line, Order, ROW, TUPLE, assert_paths_agree};

impl ToField for Line {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        let mut line = sink.structure()?;
        line.set("size", self.size)?.set("label", &self.label)?.set("counts", &self.counts)?;
        line.finish()
    }
}

fn build<F: Format>(desc: &Desc<F>, order: &Order) -> Result<Vec<u8>> {
    let mut builder = Builder::new(desc);
    let mut row = builder.start();
    row.set("tags", &order.tags)?.set("stock", &order.stock)?.set("parent", &order.parent)?;
    row.set("note", &order.note)?.set("name", &order.name)?.set("lines", &order.lines)?;
    row.set("id", order.id)?.set("day", order.day)?.set("active", order.active)?;
    Ok(row.finish()?.to_vec())
}

fn text() -> impl Strategy<Value = String> {
    vec(prop_oneof![4 => Just('a'), 1 => any::<char>()], 0..20).prop_map(String::from_iter)
}

prop_compose! {
    fn line()(counts in vec(any::<Option<i32>>(), 0..4), label in text(), size: i8) -> Line {
        Line { counts, label, size }
    }
}

prop_compose! {
    fn order()(
        (active, days, id) in any::<(bool, Option<i32>, i64)>(),
        lines in vec(line(), 0..3),
        name in text(),
        note in option::of(text()),
        parent in option::of(line()),
        stock in btree_map(text(), any::<Option<i16>>(), 0..3),
        tags in option::of(vec(vec(text(), 0..3), 0..3)),
    ) -> Order {
        Order { active, day: days.map(Date::from_days), id, lines, name, note, parent, stock, tags }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn both_write_the_same_bytes(order in order(), head in vec(any::<u8>(), 0..9)) {
        let (mut tuple, mut row) = (head.clone(), head.clone());
        order.write_tuple(&mut tuple)?;
        order.write_row(&mut row)?;
        prop_assert_eq!(&tuple, &[head.clone(), build(&TUPLE, &order)?].concat());
        prop_assert_eq!(&row, &[head.clone(), build(&ROW, &order)?].concat());
        prop_assert_eq!(&Order::from_tuple(&tuple[head.len()..])?, &order);
        prop_assert_eq!(&Order::from_row(&row[head.len()..])?, &order);
    }

    #[test]
    fn both_judge_damage_alike(order in order(), faults in vec(any::<(prop::sample::Index, u8)>(), 4)) {
        for mut bytes in [order.to_tuple()?, order.to_row()?] {
            for &(at, byte) in &faults {
                let at = at.index(bytes.len());
                assert_paths_agree(&bytes[..at]);
                bytes[at] ^= 1 << (byte % 8);
                assert_paths_agree(&bytes);
            }
        }
    }
}

#[test]
fn the_tuple_schema_is_the_written_out_one() {
    assert_eq!(&Order::tuple_schema(), TUPLE.schema());
}
