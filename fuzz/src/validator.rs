//! Damages a valid record of a pooled schema, validates it and reads all of it.
//!
//! Under `--cfg fuzzing` the library holds its quick pass to the exact one on every input. The naive
//! model is far slower, so it sees only the corpus and a sample.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tupleview::{Desc, Format, ListView, Result, Value, View};
use xxhash_rust::xxh3::xxh3_64;

use crate::pool::{self, Case, records_of};
use crate::{Dice, Kind, Subject, agree, readers};

/// The model sees this many inputs at the start of a run: the corpus, or one input that is replayed.
const FIRST_INPUTS: usize = 1000;

/// After those it sees one input in this many.
const SAMPLE_ODDS: u64 = 128;

fn case<F: Format>(subject: &Subject, desc: &Desc<F>, shown: Vec<usize>) -> Case {
    let names = shown.iter().map(|&index| subject.schema.fields()[index].name());
    let is_whole = shown.len() == subject.schema.len();
    let desc = if is_whole { desc.clone() } else { desc.project(names).unwrap() };
    let (records, subject) = (records_of(subject), subject.clone());
    let check = move |bytes: &[u8], with_model: bool| {
        if let Ok(view) = View::new(&desc, bytes) {
            assert_eq!(read_record(view).is_ok(), view.verify().is_ok());
        }
        if with_model {
            agree(&subject, &shown, &desc, bytes);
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

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let pairs = pool::schemas().flat_map(|schema| Kind::ALL.map(|kind| (schema.clone(), kind)));
    let plain = pairs.flat_map(|(schema, kind)| {
        let subject = Subject::plain(kind, schema.clone());
        match kind {
            Kind::Contract => cases(subject, tupleview::TupleDesc::new(&schema)),
            Kind::MuduDb => cases(subject, tupleview::TupleDesc::mududb(&schema)),
            Kind::Fory => cases(subject, tupleview::RowDesc::new(&schema)),
            Kind::Spark => cases(subject, tupleview::SparkDesc::new(&schema)),
        }
    });
    let all: Vec<Case> = readers::cases().chain(plain).collect();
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
    let mut dice = Dice(input);
    let case = &CASES[dice.below(CASES.len())];
    let mut bytes = case.records[dice.below(case.records.len())].clone();
    while !dice.0.is_empty() {
        dice.damage(&mut bytes);
    }
    let with_model =
        INPUTS.fetch_add(1, Relaxed) < FIRST_INPUTS || xxh3_64(input).is_multiple_of(SAMPLE_ODDS);
    // With no spare capacity, the sanitizer sees a load past the end.
    (case.check)(&bytes.into_boxed_slice(), with_model);
}
