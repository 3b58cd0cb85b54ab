//! Damages a valid record of a pooled schema, validates it and reads all of it.
//!
//! Under `--cfg fuzzing` the library holds its quick pass to the exact one on every input. The naive
//! model is far slower, so it sees only the corpus and a sample.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tupleview::{Desc, Format, ListView, Result, Value, View};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{Kind, Subject, agree, generate::Dice, is_valid};
use crate::pool::{self, Case, records_of};
use crate::readers;

/// The model sees this many inputs at the start of a run: the corpus, or one input that is replayed.
const FIRST_INPUTS: usize = 500;

/// After those it compares every value for one input in this many.
const ODDS_OF_VALUES: u64 = 256;

/// It also gives its verdict on one in this many of the inputs that the library accepts.
const ODDS_OF_VERDICT: u64 = 4;

fn case<F: Format>(subject: &Subject, desc: &Desc<F>, shown: Vec<usize>) -> Case {
    let names = shown.iter().map(|&index| subject.schema.fields()[index].name());
    let is_whole = shown.len() == subject.schema.len();
    let desc = if is_whole { desc.clone() } else { desc.project(names).unwrap() };
    let (records, subject) = (records_of(subject), subject.clone());
    let check = move |bytes: &[u8], lot: u64| {
        let is_accepted = View::new(&desc, bytes).is_ok_and(|view| {
            let is_read = read_record(view).is_ok();
            assert_eq!(is_read, view.verify().is_ok());
            is_read
        });
        if lot.is_multiple_of(ODDS_OF_VALUES) {
            agree(&subject, &shown, &desc, bytes);
        } else if is_accepted && lot.is_multiple_of(ODDS_OF_VERDICT) {
            assert!(is_valid(&subject, &shown, bytes), "{subject:?} {bytes:02x?}");
        }
    };
    Case { records, check: Box::new(check) }
}

/// A case of the whole schema and, for some small ones, a case that shows only every other field.
fn cases<F: Format>(subject: Subject, desc: Result<Desc<F>>) -> Vec<Case> {
    let (Ok(desc), count) = (desc, subject.schema.len()) else { return Vec::new() };
    let shown = [1].into_iter().chain((count == 4).then_some(2));
    shown.map(|step| case(&subject, &desc, (0..count).step_by(step).collect())).collect()
}

/// A struct of MuduDB's that is validated alone, so that no slot vouches for its size.
fn lone_struct() -> Case {
    let subject = Subject::plain(Kind::MuduDb, "a:struct<n:i64,s:text>".parse().unwrap());
    let outer = subject.tuple_desc();
    // The struct lies behind the one slot of its tuple.
    let records = records_of(&subject).into_iter().map(|tuple| tuple[8..].into()).collect();
    let inner = outer.nested("a").unwrap();
    let check = move |bytes: &[u8], _| {
        let slot = [8, bytes.len() as u32].map(u32::to_be_bytes);
        let tuple = [slot.as_flattened(), bytes].concat();
        let within = View::new(&outer, &tuple).and_then(|view| view.verify());
        assert_eq!(View::new(&inner, bytes).is_ok(), within.is_ok());
    };
    Case { records, check: Box::new(check) }
}

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let pairs = pool::schemas().flat_map(|schema| Kind::ALL.map(|kind| (schema.clone(), kind)));
    let plain = pairs.flat_map(|(schema, kind)| {
        let subject = Subject::plain(kind, schema.clone());
        match kind {
            Kind::Contract => cases(subject.clone(), Ok(subject.tuple_desc())),
            Kind::MuduDb => cases(subject, tupleview::TupleDesc::mududb(&schema)),
            Kind::Fory => cases(subject, tupleview::RowDesc::new(&schema)),
            Kind::Spark => cases(subject, tupleview::SparkDesc::new(&schema)),
        }
    });
    let all: Vec<Case> = readers::cases().chain([lone_struct()]).chain(plain).collect();
    assert!(all.len() <= 256, "one byte chooses the case");
    all
});

fn read_record<F: Format>(view: View<'_, F>) -> Result<()> {
    (0..view.schema().len()).try_for_each(|index| read(view.value(index)?))
}

fn read_list(list: ListView<'_>) -> Result<()> {
    list.iter()?.try_for_each(|item| read(item?))
}

/// A debug build checks each text for UTF-8 as it is read.
fn read(value: Value<'_>) -> Result<()> {
    match value {
        Value::List(list) => read_list(list),
        Value::Map(map) => read_list(map.keys()).and_then(|()| read_list(map.values())),
        Value::Struct(view) => read_record(view),
        _ => Ok(()),
    }
}

/// Two bytes choose a case and one of its records, and the rest of the input damages that record.
pub fn validator(input: &[u8]) {
    static INPUTS: AtomicUsize = AtomicUsize::new(0);
    let (mut dice, hash) = (Dice(input), xxh3_64(input));
    // A case that reaches no code of its own has no input in the corpus, so half the inputs get any case.
    let (chosen, any) = (dice.below(CASES.len()), (hash >> 48) as usize % CASES.len());
    let case = &CASES[if hash >> 47 & 1 == 0 { chosen } else { any }];
    let mut bytes = case.records[dice.below(case.records.len())].clone();
    while !dice.0.is_empty() {
        dice.damage(&mut bytes);
    }
    let lot = if INPUTS.fetch_add(1, Relaxed) < FIRST_INPUTS { 0 } else { hash };
    // With no spare capacity, the sanitizer sees a load past the end.
    (case.check)(&bytes.into_boxed_slice(), lot);
}
