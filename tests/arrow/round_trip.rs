//! Random schemas and rows, in the bytes that the model writes, through Arrow and back.

use arrow_array::RecordBatch;
use fastrand::Rng;
use tupleview::arrow::{from_arrow_schema, to_arrow_schema};
use tupleview::{Desc, Format, TupleDesc, View};

use crate::model::generate::Dice;
use crate::model::{Datum, Kind, Subject, encode};
use crate::{reader_of, to_rows};

const SEEDS: u64 = 60;

struct Case {
    rng: Rng,
    subject: Subject,
    values: Vec<Vec<Datum>>,
}

impl Case {
    fn rows(&self, subject: &Subject) -> Vec<Vec<u8>> {
        self.values.iter().map(|values| encode::record(subject, values)).collect()
    }
}

fn roll<T>(rng: &mut Rng, pick: impl FnOnce(&mut Dice<'_>) -> T) -> T {
    let mut bytes = [0; 600];
    rng.fill(&mut bytes);
    pick(&mut Dice(&bytes))
}

fn cases() -> impl Iterator<Item = Case> {
    (0..SEEDS).flat_map(|seed| {
        Kind::ALL.map(|kind| {
            let mut rng = Rng::with_seed(seed);
            let subject = roll(&mut rng, |dice| dice.subject(kind));
            // Now and then, more rows than the columns take at a time.
            let count = if seed % 30 == 0 { 300 } else { rng.usize(1..12) };
            let values = (0..count).map(|_| roll(&mut rng, |dice| dice.values(&subject.schema)));
            Case { values: values.collect(), rng, subject }
        })
    })
}

macro_rules! check_all_cases {
    ($property:ident) => {
        for case in cases() {
            match case.subject.kind {
                Kind::Spark => $property(&case.subject.spark_desc(), case),
                Kind::Fory => $property(&case.subject.row_desc(), case),
                _ => $property(&case.subject.tuple_desc(), case),
            }
        }
    };
}

fn good_rows<F: Format>(desc: &Desc<F>, batch: &RecordBatch) -> Vec<Vec<u8>> {
    to_rows(desc, batch).into_iter().map(Result::unwrap).collect()
}

#[test]
fn schemas_come_back_exactly() {
    for Case { subject: Subject { schema, .. }, .. } in cases() {
        assert_eq!(from_arrow_schema(&to_arrow_schema(&schema)).unwrap(), schema);
    }
}

#[test]
fn rows_come_back_byte_for_byte_from_batches_within_their_limits() {
    fn property<F: Format>(desc: &Desc<F>, mut case: Case) {
        let (rows, mut returned) = (case.rows(&case.subject), Vec::new());
        let (max_rows, max_bytes) = (case.rng.usize(1..400), 1 << case.rng.usize(8..20));
        for batch in reader_of(desc, &rows).max_rows(max_rows).max_bytes(max_bytes) {
            let batch = batch.unwrap();
            let arrays = batch.columns().iter().map(|array| array.to_data());
            let sizes = arrays.map(|data| {
                data.validate_full().unwrap();
                data.get_slice_memory_size().unwrap()
            });
            // An array has one more offset than it has values.
            let size = sizes.sum::<usize>();
            let allowed = max_bytes + 4 * batch.schema().flattened_fields().len();
            assert!(batch.num_rows() == 1 || (batch.num_rows() <= max_rows && size <= allowed));
            let cut = case.rng.usize(..=batch.num_rows());
            for slice in [batch.slice(0, cut), batch.slice(cut, batch.num_rows() - cut)] {
                returned.extend(good_rows(desc, &slice));
            }
        }
        assert_eq!(returned, rows, "{:?}", case.subject);
    }
    check_all_cases!(property);
}

#[test]
fn every_format_gives_the_same_batch_and_projections_give_its_columns() {
    fn property<F: Format>(desc: &Desc<F>, mut case: Case) {
        let contract = Subject::plain(Kind::Contract, case.subject.schema.clone());
        let whole = reader_of(&contract.tuple_desc(), &case.rows(&contract)).next().unwrap();
        let mut shown = roll(&mut case.rng, |dice| dice.shuffled(desc.schema().len()));
        shown.truncate(case.rng.usize(..=shown.len()));
        let projection = desc.project(shown.iter().map(|&i| desc.schema().fields()[i].name()));
        let batch = reader_of(&projection.unwrap(), &case.rows(&case.subject)).next().unwrap();
        assert_eq!(batch.unwrap(), whole.unwrap().project(&shown).unwrap());
    }
    check_all_cases!(property);
}

#[test]
fn a_damaged_row_is_its_views_values_or_its_views_error() {
    fn property<F: Format>(desc: &Desc<F>, mut case: Case) {
        let mut rows = case.rows(&case.subject);
        for row in &mut rows {
            (0..case.rng.usize(..3)).for_each(|_| roll(&mut case.rng, |dice| dice.damage(row)));
        }
        let expected = rows.iter().enumerate().map(|(number, bytes)| {
            let view = View::new(desc, bytes).and_then(|view| view.verify().map(|()| view));
            view.map(|view| format!("{view:?}"))
                .map_err(|error| (Some(number as u64), error.kind().clone()))
        });
        let plain = TupleDesc::new(desc.schema()).unwrap();
        let show = |bytes: &Vec<u8>| Ok(format!("{:?}", View::new(&plain, bytes).unwrap()));
        let mut reader = reader_of(desc, &rows);
        let found = std::iter::from_fn(|| reader.next_batch()).flat_map(|item| match item {
            Ok(batch) => good_rows(&plain, &batch).iter().map(show).collect(),
            Err(error) => vec![Err((error.row(), error.kind().clone()))],
        });
        assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    }
    check_all_cases!(property);
}
