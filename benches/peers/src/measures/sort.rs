//! Sorting rows in memory by an integer and a text.

use std::cell::RefCell;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, StringArray};
use arrow_row::{RowConverter, SortField};
use fastrand::Rng;
use tupleview::key::{KeyDesc, Order};
use tupleview::{Rows, TupleBuilder, TupleDesc};

use super::Settings;
use crate::Outcome;
use crate::race::{Contender, Race, Role, Timing};

/// A debug build only checks the sums.
const ROWS: usize = if cfg!(debug_assertions) { 1000 } else { 1_000_000 };

/// A sum of some of the rows' numbers, which depends on their order.
fn digest(number_at: impl Fn(usize) -> u64) -> u64 {
    (0..ROWS)
        .step_by(ROWS / 1000)
        .fold(0, |sum, at| sum.wrapping_mul(31).wrapping_add(number_at(at)))
}

/// `groups` is the number of distinct integers. With few of them, the texts decide.
pub fn race(settings: &Settings, groups: i64) -> Outcome<Vec<Timing>> {
    let mut rng = Rng::with_seed(1);
    let key_of =
        |_| (rng.i64(0..groups), (0..rng.usize(8..=24)).map(|_| rng.lowercase()).collect());
    let keys: Vec<(i64, String)> = (0..ROWS).map(key_of).collect();
    let mut sorted = Vec::from_iter(0..ROWS);
    sorted.sort_by_key(|&row| &keys[row]);

    let desc = TupleDesc::new(&"group:i64, name:text, number:u64, score:f64".parse()?)?;
    let (all, number) =
        (desc.columns::<(i64, &str, u64, f64)>(0..4_usize)?, desc.column::<u64>("number")?);
    let key = KeyDesc::new(&desc, [("group", Order::ASCENDING), ("name", Order::ASCENDING)])?;
    let (mut unsorted, mut builder) = (Rows::new(&desc), TupleBuilder::new(&desc));
    for ((group, name), number) in keys.iter().zip(0_u64..) {
        unsorted.push_bytes(builder.write(&all, (group, name, number, 0.5))?)?;
    }
    let spare =
        unsorted.memory_size() - unsorted.iter().map(|row| row.as_bytes().len()).sum::<usize>();
    if spare >= 16 * ROWS {
        return Err(format!("{ROWS} rows hold {spare} bytes beyond their tuples").into());
    }
    let rows = RefCell::new(unsorted.clone());
    let ours = Contender::new("tupleview", Role::Ours, |_| {
        let mut rows = rows.borrow_mut();
        rows.sort_by_key(&key);
        digest(|at| rows.get(at).unwrap().get(number))
    });

    let columns: [ArrayRef; 2] = [
        Arc::new(Int64Array::from_iter_values(keys.iter().map(|key| key.0))),
        Arc::new(StringArray::from_iter_values(keys.iter().map(|key| &key.1))),
    ];
    let converter = RowConverter::new(
        columns.iter().map(|it| SortField::new(it.data_type().clone())).collect(),
    )?;
    // It sorts as arrow-row's documentation does. It moves no row, and need not be stable.
    let theirs = Contender::new("arrow-row", Role::Rival, |_| {
        let encoded = converter.convert_columns(&columns).unwrap();
        let mut order: Vec<_> = encoded.iter().enumerate().collect();
        order.sort_unstable_by_key(|&(_, key)| key);
        digest(|at| order[at].0 as u64)
    });

    // The order of a round is drawn before its clock starts, so that is when the rows are put back.
    let put_back = |_: &mut Rng| {
        rows.replace(unsorted.clone());
        Vec::new()
    };
    let expected = |_: &[u32]| digest(|at| sorted[at] as u64);
    Race { rounds: settings.file_rounds, operations: ROWS, order: &put_back, expected: &expected }
        .run(vec![ours, theirs])
}
