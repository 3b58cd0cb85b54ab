//! A splice, as the values of its inputs that are written anew.

use tupleview::{Evolution, Field, Rows, Schema, SchemaReader, Splice, TupleDesc, TupleFormat};

use super::evolution::Later;
use super::generate::Dice;
use super::reading::record_is;
use super::{Datum, Kind, Subject, decode, encode};

struct Input {
    stored: Subject,
    bytes: Vec<u8>,
    later: Option<Later>,
    today: TupleDesc,
    reader: SchemaReader<TupleFormat>,
    taken: Vec<usize>,
}

impl Input {
    fn new(choices: &mut Dice<'_>, records: &mut Dice<'_>) -> Self {
        let stored = records.subject(if choices.one_in(6) { Kind::MuduDb } else { Kind::Contract });
        let bytes = encode::record(&stored, &records.values(&stored.schema));
        let later = choices.one_in(6).then(|| Later::of(&stored.schema, choices));
        let today = later
            .as_ref()
            .map_or(stored.tuple_desc(), |later| TupleDesc::new(&later.schema).unwrap());
        let evolution =
            later.as_ref().map_or(Evolution::to(&today), |later| later.evolution(&today));
        let (reader, count) =
            (evolution.reader(&stored.tuple_desc()).unwrap(), today.schema().len());
        // Neighbours make runs, and any others make none.
        let taken = match choices.one_in(2) {
            true => (0..count.min(choices.below(12))).map(|_| choices.below(count)).collect(),
            false => (choices.below(3)..count).filter(|_| !choices.one_in(16)).collect(),
        };
        Self { stored, bytes, later, today, reader, taken }
    }

    /// Those that are taken, if the record is valid at all levels.
    fn values(&self) -> Option<Vec<Datum>> {
        let all = Vec::from_iter(0..self.stored.schema.len());
        let mut values = decode::record(&self.stored, &all, &self.bytes)?;
        values.iter().all(Datum::is_valid_throughout).then_some(())?;
        if let Some(later) = &self.later {
            values = later.values(&self.stored.schema, &values)?;
        }
        Some(self.taken.iter().map(|&at| values[at].clone()).collect())
    }
}

pub fn agree(choices: &mut Dice<'_>, records: &mut Dice<'_>) {
    let mut inputs = Vec::from_iter((0..=choices.below(3)).map(|_| Input::new(choices, records)));
    let fields =
        inputs.iter().flat_map(|it| it.taken.iter().map(|&at| &it.today.schema().fields()[at]));
    let fields = fields
        .enumerate()
        .map(|(at, field)| Field::new(format!("c{at}"), field.field_type().clone()));
    let output = Subject::plain(Kind::Contract, Schema::new(fields).unwrap());
    let names = output.schema.fields().iter().map(Field::name);
    let splice =
        Splice::with_names(inputs.iter().map(|it| (&it.today, it.taken.clone())), names).unwrap();
    assert_eq!(splice.desc(), &output.tuple_desc());

    let mut rows = Rows::new(splice.desc());
    for round in 0..4 {
        let views: Result<Vec<_>, _> = inputs.iter().map(|it| it.reader.view(&it.bytes)).collect();
        let (before, pushed) =
            (rows.len(), views.and_then(|views| rows.push_spliced(&splice, views)));
        assert_eq!(rows.len(), before + usize::from(pushed.is_ok()));
        match (inputs.iter().map(Input::values).collect::<Option<Vec<_>>>(), rows.get(before)) {
            (Some(values), row) => {
                let (values, row) = (values.concat(), row.unwrap());
                assert!(record_is(row, &values), "{row:?} is not {values:?}");
                assert!(round > 0 || row.as_bytes() == encode::record(&output, &values));
            }
            // The fault was in a field that is not taken.
            (None, Some(row)) => Rows::new(splice.desc()).push_bytes(row.as_bytes()).unwrap(),
            (None, None) => {}
        }
        let damaged = choices.below(inputs.len());
        choices.damage(&mut inputs[damaged].bytes);
    }
}
