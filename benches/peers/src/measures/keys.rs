//! Encoding and comparing keys.

use std::hint::black_box;
use std::sync::Arc;

use arrow_array::{ArrayRef, Date32Array, Decimal128Array, Int32Array, Int64Array, StringArray};
use arrow_row::{RowConverter, SortField};
use fastrand::Rng;
use tupleview::key::{KeyDesc, Order};
use tupleview::{Date, Decimal, Scoped, TupleBuilder, TupleDesc, TupleFormat, TupleView};

use super::Settings;
use super::rows::race_over;
use crate::Outcome;
use crate::race::{Contender, Race, Role, Timing};
use crate::shared::codec::Packed;
use crate::shared::workload::{ROWS, Table, VISITS, shuffled_order, sum_over, table};

#[derive(Clone, Copy)]
pub enum Work {
    EncodeBesideArrow,
    EncodeBesideStorekey,
    EncodeBesideMemcomparable,
    Compare,
}

/// A key as plain values, whose derived order is the key's.
pub trait Plain: Ord + serde::Serialize + storekey::Encode + Sized {
    /// The key's fields come first.
    const SCHEMA: &str;
    const FIELDS: usize;

    fn random(rng: &mut Rng) -> Self;
    fn write(&self, tuple: &mut Scoped<'_, TupleFormat>) -> tupleview::Result<()>;
    fn columns(keys: &[Self]) -> Vec<ArrayRef>;
}

pub type Text = (String, i64);
pub type Numbers = (i32, i32, i128);

impl Plain for Text {
    const SCHEMA: &str = "name:text, id:i64, note:text?";
    const FIELDS: usize = 2;

    fn random(rng: &mut Rng) -> Self {
        let mut names = Rng::with_seed(rng.u64(..64));
        ((0..names.usize(4..=20)).map(|_| names.lowercase()).collect(), rng.i64(..))
    }

    fn write(&self, tuple: &mut Scoped<'_, TupleFormat>) -> tupleview::Result<()> {
        tuple.set(0, &self.0)?.set(1, self.1).map(drop)
    }

    fn columns(keys: &[Self]) -> Vec<ArrayRef> {
        vec![
            Arc::new(StringArray::from_iter_values(keys.iter().map(|key| &key.0))),
            Arc::new(Int64Array::from_iter_values(keys.iter().map(|key| key.1))),
        ]
    }
}

impl Plain for Numbers {
    const SCHEMA: &str = "shop:i32, day:date, price:decimal(15,2), note:text?";
    const FIELDS: usize = 3;

    fn random(rng: &mut Rng) -> Self {
        (rng.i32(0..8), rng.i32(19_000..19_008), rng.i128(0..10_000_000))
    }

    fn write(&self, tuple: &mut Scoped<'_, TupleFormat>) -> tupleview::Result<()> {
        tuple
            .set(0, self.0)?
            .set(1, Date::from_days(self.1))?
            .set(2, Decimal::new(self.2, 2)?)
            .map(drop)
    }

    fn columns(keys: &[Self]) -> Vec<ArrayRef> {
        vec![
            Arc::new(Int32Array::from_iter_values(keys.iter().map(|key| key.0))),
            Arc::new(Date32Array::from_iter_values(keys.iter().map(|key| key.1))),
            Arc::new(Decimal128Array::from_iter_values(keys.iter().map(|key| key.2))),
        ]
    }
}

/// Each row with the next in the order. It counts 0 for less, 1 for equal and 2 for greater.
#[inline(always)]
fn compare_all<T>(
    rows: &[T; ROWS],
    order: &[u32],
    compare: impl Fn(&T, &T) -> std::cmp::Ordering,
) -> u64 {
    let row = |number: u32| &rows[number as usize % ROWS];
    order.windows(2).map(|pair| (compare(row(pair[0]), row(pair[1])) as i64 + 1) as u64).sum()
}

#[inline(never)]
fn compare_views(key: &KeyDesc, views: &[TupleView; ROWS], order: &[u32]) -> u64 {
    compare_all(views, order, |a, b| key.compare(*a, *b))
}

/// All into one buffer, as arrow-row does. It counts the keys that took any bytes.
#[inline(never)]
fn encode_all<T>(
    rows: &[T; ROWS],
    order: &[u32],
    out: &mut Vec<u8>,
    encode: impl Fn(&T, &mut Vec<u8>),
) -> u64 {
    let batches = order.chunks(ROWS).map(|batch| {
        out.clear();
        let count = sum_over(rows, batch, |row| {
            let start = out.len();
            encode(row, out);
            u64::from(out.len() > start)
        });
        black_box(&out);
        count
    });
    batches.sum()
}

pub fn race<K: Plain>(settings: &Settings, work: Work) -> Outcome<Vec<Timing>> {
    let (mut rng, desc) = (Rng::with_seed(1), TupleDesc::new(&K::SCHEMA.parse()?)?);
    let plain: Table<K> = table(std::iter::repeat_with(|| K::random(&mut rng)));
    let (mut builder, mut packed) = (TupleBuilder::new(&desc), Packed::default());
    for values in plain.iter() {
        let mut tuple = builder.start();
        values.write(&mut tuple)?;
        packed.push(tuple.set("note", "a field that is no part of the key")?.finish()?);
    }
    let views = table(packed.rows().iter().map(|row| TupleView::new(&desc, row).unwrap()));
    let key = KeyDesc::new(&desc, (0..K::FIELDS).map(|field| (field, Order::ASCENDING)))?;

    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let encode = |view: &TupleView, out: &mut Vec<u8>| key.encode(*view, out).unwrap();
    let encoder = Contender::new("tupleview", Role::Ours, |order| {
        encode_all(&views, order, &mut ours, encode)
    });
    match work {
        Work::Compare => {
            let derived = |order: &[u32]| compare_all(&plain, order, K::cmp);
            let race = Race {
                rounds: settings.row_rounds,
                operations: VISITS - 1,
                order: &shuffled_order,
                expected: &derived,
            };
            race.run(vec![
                Contender::new("tupleview", Role::Ours, |order| compare_views(&key, &views, order)),
                Contender::new("derived Ord", Role::Rival, derived),
            ])
        }
        Work::EncodeBesideStorekey => {
            let encode = |values: &K, out: &mut Vec<u8>| storekey::encode(out, values).unwrap();
            let peer = Contender::new("storekey", Role::Rival, |order| {
                encode_all(&plain, order, &mut theirs, encode)
            });
            race_over(settings, false, &[1; ROWS], vec![encoder, peer])
        }
        Work::EncodeBesideMemcomparable => {
            let encode = |values: &K, out: &mut Vec<u8>| {
                values.serialize(&mut memcomparable::Serializer::new(out)).unwrap()
            };
            let peer = Contender::new("memcomparable", Role::Rival, |order| {
                encode_all(&plain, order, &mut theirs, encode)
            });
            race_over(settings, false, &[1; ROWS], vec![encoder, peer])
        }
        Work::EncodeBesideArrow => {
            // It takes whole columns, so both sides go through the rows in their own order.
            let columns = K::columns(&*plain);
            let fields = columns.iter().map(|column| SortField::new(column.data_type().clone()));
            let converter = RowConverter::new(fields.collect())?;
            let mut rows = converter.empty_rows(ROWS, 0);
            let peer = Contender::new("arrow-row", Role::Rival, |order| {
                let batches = order.chunks(ROWS).map(|_| {
                    rows.clear();
                    converter.append(&mut rows, &columns).unwrap();
                    black_box(&rows).num_rows() as u64
                });
                batches.sum()
            });
            race_over(settings, true, &[1; ROWS], vec![encoder, peer])
        }
    }
}
