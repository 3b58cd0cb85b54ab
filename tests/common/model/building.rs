//! Drives a builder with random calls, beside a list of the values that it should hold.

use std::cell::Cell;

use tupleview::{Builder, Desc, ErrorKind, Format, Value, View};

use super::bridge::{Manner, Written, to_value, with_rust_type};
use super::generate::Dice;
use super::{Datum, Subject, encode};

pub struct Session<'a, F> {
    subject: &'a Subject,
    desc: &'a Desc<F>,
    builder: Builder<F>,
    /// NULL also stands for a field that is not set.
    values: Vec<Datum>,
    last_finished: Option<Vec<Datum>>,
    /// The field after the one that was set last. Builders have a shorter way for it.
    next: usize,
}

impl<'a, F: Format> Session<'a, F> {
    pub fn run(subject: &'a Subject, desc: &'a Desc<F>, dice: &mut Dice<'_>) {
        let (builder, values) = (Builder::new(desc), vec![Datum::Null; subject.schema.len()]);
        let mut session = Self { subject, desc, builder, values, last_finished: None, next: 0 };
        for _ in 0..dice.below(48) {
            session.step(dice);
        }
        session.complete(dice);
        session.finish(dice);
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
            2 => {
                self.builder.clear();
                self.values.fill(Datum::Null);
            }
            3 => self.copy_last(dice),
            _ if self.values.is_empty() => assert!(self.builder.set(0, 0).is_err()),
            4 => {
                let nullable = self.subject.schema.fields()[index].is_nullable();
                assert_eq!(self.builder.set_null(index).is_ok(), nullable);
                if nullable {
                    self.values[index] = Datum::Null;
                }
            }
            5 => {
                drop(self.builder.list(index, dice.below(4)));
                drop(self.builder.map(index, 1));
                drop(self.builder.structure(index));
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
                    Ok(required) if !dice.one_in(4) => self.builder.set(required, value.unwrap()),
                    _ => self.builder.set(self.desc.column::<Option<$type>>(index).unwrap(), value),
                }
            }};
        }
        let outcome = match dice.below(6) {
            0 => self.builder.set(field.name(), written),
            1 => self.builder.set(index, written),
            2..5 if !data_type.is_nested() => with_rust_type!(data_type, set_by_handle),
            _ => self.builder.set(self.desc.column::<Value<'static>>(index).unwrap(), written),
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
        let Some(last) = &self.last_finished else { return };
        let bytes = encode::record(self.subject, last);
        let view = View::new(self.desc, &bytes).unwrap();
        if dice.one_in(2) {
            self.builder.copy_from(view).unwrap();
        } else {
            for (name, value) in view.fields() {
                self.builder.set(name, value.unwrap()).unwrap();
            }
        }
        self.values.clone_from(last);
    }

    fn finish(&mut self, dice: &mut Dice<'_>) {
        if let Some(index) = self.first_missing() {
            let (error, name) =
                (self.builder.finish().unwrap_err(), self.subject.schema.fields()[index].name());
            return assert_eq!(
                (error.kind(), error.field()),
                (&ErrorKind::MissingValue, Some(name))
            );
        }
        let expected = encode::record(self.subject, &self.values);
        assert_eq!(self.builder.encoded_len(), expected.len(), "{:?}", self.subject);
        let mut bytes = Vec::new();
        match dice.below(3) {
            0 => bytes.extend(self.builder.finish().unwrap()),
            1 => bytes.extend(self.builder.finish_owned().unwrap().as_bytes()),
            _ => assert_eq!(self.builder.finish_into(&mut bytes).unwrap(), expected.len()),
        }
        assert_eq!(bytes, expected, "{:?} {:?}", self.subject, self.values);
        (self.last_finished, self.next) = (Some(self.values.clone()), 0);
        self.values.fill(Datum::Null);
    }
}
