//! Drives a builder with random calls, beside a list of the values that it should hold.

use std::cell::Cell;

use tupleview::{Builder, Desc, ErrorKind, Format, Scoped, Value, View};

use super::bridge::{Manner, Written, to_value, with_rust_type};
use super::generate::Dice;
use super::reading::value_is;
use super::{Datum, Subject, encode};

pub struct Session<'a, F> {
    subject: &'a Subject,
    desc: &'a Desc<F>,
    row: Scoped<'a, F>,
    /// NULL also stands for a field that is not set.
    values: Vec<Datum>,
    last_finished: &'a mut Option<Vec<Datum>>,
    /// The field after the one that was set last. Builders have a shorter way for it.
    next: usize,
    has_ended: bool,
}

impl<F: Format> Session<'_, F> {
    pub fn run(subject: &Subject, desc: &Desc<F>, dice: &mut Dice<'_>) {
        let (mut builder, mut last_finished) = (Builder::new(desc), None);
        let (mut steps, mut is_last) = (0..dice.below(48), false);
        while !is_last {
            let mut session = Session {
                subject,
                desc,
                row: builder.start(),
                values: vec![Datum::Null; subject.schema.len()],
                last_finished: &mut last_finished,
                next: 0,
                has_ended: false,
            };
            while !session.has_ended {
                is_last = steps.next().is_none();
                if is_last {
                    session.complete(dice);
                    session.finish(dice);
                } else {
                    session.step(dice);
                }
            }
            if !subject.schema.fields().is_empty() && dice.one_in(2) {
                write_at_once(subject, &mut builder, dice);
            }
        }
    }

    fn step(&mut self, dice: &mut Dice<'_>) {
        let in_order = self.next < self.values.len() && dice.one_in(2);
        let index = if in_order { self.next } else { dice.below(self.values.len()) };
        match dice.below(16) {
            0 => self.finish(dice),
            1 => {
                self.complete(dice);
                self.finish(dice);
            }
            2 => self.has_ended = true,
            3 => self.copy_last(dice),
            _ if self.values.is_empty() => assert!(self.row.set(0, 0).is_err()),
            4 => {
                let nullable = self.subject.schema.fields()[index].is_nullable();
                assert_eq!(self.row.set_null(index).is_ok(), nullable);
                if nullable {
                    self.values[index] = Datum::Null;
                }
            }
            5 => {
                drop(self.row.list(index, dice.below(4)));
                drop(self.row.map(index, 1));
                drop(self.row.structure(index));
            }
            6 | 7 => self.set(index, dice.below(8), dice),
            _ => self.set(index, usize::MAX, dice),
        }
    }

    /// Sets a field, failing half way if its value has more parts than `fuel`.
    fn set(&mut self, index: usize, fuel: usize, dice: &mut Dice<'_>) {
        let field = &self.subject.schema.fields()[index];
        let (data_type, datum) = (field.data_type(), dice.datum(field.field_type()));
        let manner = Manner { disorderly: dice.one_in(2), fuel: Cell::new(fuel) };
        let written = Written(data_type, &datum, &manner);
        macro_rules! set_by_handle {
            ($type:ty, $variant:ident) => {{
                let value = match to_value(data_type, &datum) {
                    Value::$variant(value) => Some(value),
                    _ => None,
                };
                match self.desc.column::<$type>(index) {
                    Ok(required) if !dice.one_in(4) => self.row.set(required, value.unwrap()),
                    _ => self.row.set(self.desc.column::<Option<$type>>(index).unwrap(), value),
                }
            }};
        }
        let outcome = match dice.below(6) {
            0 => self.row.set(field.name(), written),
            1 => self.row.set(index, written),
            2..5 if !data_type.is_nested() => with_rust_type!(data_type, set_by_handle),
            _ => self.row.set(self.desc.column::<Value<'static>>(index).unwrap(), written),
        };
        self.next = index + 1;
        match outcome {
            Ok(_) => self.values[index] = datum,
            Err(error) => {
                assert_eq!(manner.fuel.get(), 0, "{error}");
                assert!(error.field().unwrap().starts_with(field.name()), "{error}");
            }
        }
    }

    fn first_missing(&self) -> Option<usize> {
        let mut fields = self.subject.schema.fields().iter().zip(&self.values);
        fields.position(|(field, datum)| !field.is_nullable() && *datum == Datum::Null)
    }

    fn complete(&mut self, dice: &mut Dice<'_>) {
        while let Some(index) = self.first_missing() {
            self.set(index, usize::MAX, dice);
        }
    }

    /// Starts from the last record, by its bytes or value by value.
    fn copy_last(&mut self, dice: &mut Dice<'_>) {
        let Some(last) = &*self.last_finished else { return };
        let bytes = encode::record(self.subject, last);
        let view = View::new(self.desc, &bytes).unwrap();
        if dice.one_in(2) {
            self.row.copy_from(view).unwrap();
        } else {
            for (name, value) in view.fields() {
                self.row.set(name, value.unwrap()).unwrap();
            }
        }
        self.values.clone_from(last);
    }

    fn finish(&mut self, dice: &mut Dice<'_>) {
        if let Some(index) = self.first_missing() {
            let (error, name) =
                (self.row.finish().unwrap_err(), self.subject.schema.fields()[index].name());
            return assert_eq!(
                (error.kind(), error.field()),
                (&ErrorKind::MissingValue, Some(name))
            );
        }
        let expected = encode::record(self.subject, &self.values);
        assert_eq!(self.row.encoded_len(), expected.len(), "{:?}", self.subject);
        let mut bytes = Vec::new();
        match dice.below(3) {
            0 => bytes.extend(self.row.finish().unwrap()),
            1 => bytes.extend(self.row.finish_owned().unwrap().as_bytes()),
            _ => assert_eq!(self.row.finish_into(&mut bytes).unwrap(), expected.len()),
        }
        assert_eq!(bytes, expected, "{:?} {:?}", self.subject, self.values);
        assert!(self.row.finish().is_err());
        (*self.last_finished, self.has_ended) = (Some(self.values.clone()), true);
    }
}

/// Writes one field by its Rust type, or three as values, in one call, over what earlier rows left.
fn write_at_once<F: Format>(subject: &Subject, builder: &mut Builder<F>, dice: &mut Dice<'_>) {
    let (desc, fields) = (builder.desc().clone(), subject.schema.fields());
    // The required fields come first, so that most rows are whole.
    let mut chosen = Vec::from_iter(0..fields.len());
    chosen.rotate_left(dice.below(fields.len()));
    chosen.sort_by_key(|&index| fields[index].is_nullable());
    chosen.truncate(if fields.len() < 3 || dice.one_in(3) { 1 } else { 3 });
    if !dice.one_in(4) {
        chosen.sort_unstable();
    }
    let mut values = vec![Datum::Null; fields.len()];
    for &index in &chosen {
        values[index] = dice.datum(fields[index].field_type());
    }
    let fuel = if dice.one_in(4) { dice.below(8) } else { usize::MAX };
    let manner = Manner { disorderly: dice.one_in(2), fuel: Cell::new(fuel) };
    let written = |index: usize| Written(fields[index].data_type(), &values[index], &manner);
    let (first, first_type) = (chosen[0], fields[chosen[0]].data_type());
    macro_rules! write_one {
        ($type:ty, $variant:ident) => {{
            let value = match to_value(first_type, &values[first]) {
                Value::$variant(value) => Some(value),
                _ => None,
            };
            match desc.columns::<($type,)>([first]) {
                Ok(required) => builder.write(&required, (value.unwrap(),)),
                _ => builder.write(&desc.columns::<(Option<$type>,)>([first]).unwrap(), (value,)),
            }
        }};
    }
    let outcome = match chosen[..] {
        [a, b, c] => {
            let columns = desc.columns::<(Value, Value, Value)>([a, b, c]).unwrap();
            builder.write(&columns, (written(a), written(b), written(c))).inspect(|bytes| {
                let (x, y, z) = View::new(&desc, bytes).unwrap().get(&columns);
                for (value, index) in [(x, a), (y, b), (z, c)] {
                    assert!(value_is(value, fields[index].data_type(), &values[index]));
                }
            })
        }
        _ if first_type.is_nested() => {
            builder.write(&desc.columns::<(Value,)>([first]).unwrap(), (written(first),))
        }
        _ => with_rust_type!(first_type, write_one),
    };
    let is_whole = (0..fields.len()).all(|at| fields[at].is_nullable() || chosen.contains(&at));
    match outcome {
        Ok(bytes) => {
            assert!(is_whole);
            assert_eq!(bytes, encode::record(subject, &values), "{subject:?} {values:?}");
        }
        Err(error) => {
            assert_eq!(*error.kind(), ErrorKind::MissingValue);
            assert!(!is_whole || manner.fuel.get() == 0, "{error}");
        }
    }
}
