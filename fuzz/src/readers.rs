//! The validator's cases that read a record as a later version, which brings checks of its own.

use tupleview::typed::TupleReader;
use tupleview::{Evolution, Stored, Timestamp, TimestampNs, Tuple, TupleDesc, TupleView, Value};

use crate::model::{Kind, Subject};
use crate::pool::{Case, records_of};

pub fn cases() -> impl Iterator<Item = Case> {
    [in_nanoseconds(Kind::Contract), in_nanoseconds(Kind::MuduDb), with_fewer_variants()]
        .into_iter()
}

/// A timestamp that is read in nanoseconds is the same instant, and is refused only if it overflows.
fn in_nanoseconds(kind: Kind) -> Case {
    let schema = "at:timestamp, all:list<timestamp>, inner:struct<at:timestamp>";
    let subject = Subject::plain(kind, schema.parse().unwrap());
    let today =
        TupleDesc::new(&schema.replace("timestamp", "timestamp_ns").parse().unwrap()).unwrap();
    let stored = subject.tuple_desc();
    let reader = Evolution::to(&today).reader(&stored).unwrap();
    let check = move |bytes: &[u8], _| {
        let (old, new) = (TupleView::new(&stored, bytes), reader.view(bytes));
        let is_readable =
            |old: &TupleView<'_>| old.verify().is_ok() && fits(Value::Struct(old.as_struct()));
        assert_eq!(
            old.as_ref().is_ok_and(is_readable),
            new.as_ref().is_ok_and(|new| new.verify().is_ok())
        );
        if let Ok(new) = new {
            same_instants(Value::Struct(old.unwrap().as_struct()), Value::Struct(new.as_struct()));
        }
    };
    Case { records: records_of(&subject), check: Box::new(check) }
}

/// Whether every timestamp in a valid value fits 64 bits of nanoseconds.
fn fits(value: Value<'_>) -> bool {
    match value {
        Value::Timestamp(at) => at.micros().checked_mul(1000).is_some(),
        Value::List(list) => list.iter().unwrap().all(|item| fits(item.unwrap())),
        Value::Struct(view) => view.fields().all(|(_, field)| fits(field.unwrap())),
        other => panic!("{other:?}"),
    }
}

fn same_instants(old: Value<'_>, new: Value<'_>) {
    let is_same =
        |old: Timestamp, new: TimestampNs| i128::from(old.micros()) * 1000 == new.nanos().into();
    match (old, new) {
        (Value::Timestamp(old), Value::TimestampNs(new)) => assert!(is_same(old, new)),
        (Value::List(old), Value::List(new)) => {
            for (index, new) in new.iter().into_iter().flatten().enumerate() {
                same_instants(old.get(index).unwrap(), new.unwrap());
            }
        }
        (Value::Struct(old), Value::Struct(new)) => {
            for index in 0..new.schema().len() {
                new.value(index)
                    .into_iter()
                    .for_each(|new| same_instants(old.value(index).unwrap(), new));
            }
        }
        other => panic!("{other:?}"),
    }
}

#[derive(Stored)]
enum OldShape {
    Dot(i32),
    Word(String),
    Dropped(i64),
}

#[derive(Stored)]
enum Shape {
    Dot(i32),
    Word(String),
}

#[derive(Tuple)]
struct OldDrawing {
    shape: OldShape,
}

#[derive(Tuple)]
struct Drawing {
    shape: Shape,
}

/// A record that passes `verify` has a variant that today's enum knows.
fn with_fewer_variants() -> Case {
    let shapes = [OldShape::Dot(1), OldShape::Word("é".into()), OldShape::Dropped(2)];
    let records = shapes.map(|shape| OldDrawing { shape }.to_tuple().unwrap()).into();
    let typed = TupleReader::<Drawing>::new(OldDrawing::desc()).unwrap();
    let reader = Evolution::to(Drawing::desc()).reader(OldDrawing::desc()).unwrap();
    let check = move |bytes: &[u8], _| {
        let is_verified = reader.view(bytes).and_then(|view| view.verify()).is_ok();
        assert_eq!(is_verified, typed.decode(bytes).is_ok());
    };
    Case { records, check: Box::new(check) }
}
