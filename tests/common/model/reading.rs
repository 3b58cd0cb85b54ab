//! Holds the library's verdict on some bytes, and all that it reads from them, to the naive checker's.

use tupleview::{DataType, Desc, Format, Layout, ListView, Result, Value, View};

use super::bridge::{is_same, with_rust_type};
use super::{Datum, Subject, decode};

/// The view, if the bytes are valid. `desc` shows the fields of `subject` that `shown` numbers.
pub fn agree<'a, F: Format>(
    subject: &Subject,
    shown: &[usize],
    desc: &'a Desc<F>,
    bytes: &'a [u8],
) -> Option<View<'a, F>> {
    peeks_agree(subject, shown, desc, bytes);
    match (View::new(desc, bytes), decode::record(subject, shown, bytes)) {
        (Ok(view), Some(values)) => {
            assert!(
                record_is(view, &values),
                "{view:?} is not {values:?}: {subject:?} {bytes:02x?}"
            );
            let valid = values.iter().all(Datum::is_valid_throughout);
            assert_eq!(view.verify().is_ok(), valid, "{subject:?} {bytes:02x?}");
            Some(view)
        }
        (Err(error), None) => {
            assert!(error.offset().is_some_and(|offset| offset <= bytes.len() as u64), "{error}");
            None
        }
        (found, expected) => panic!("{found:?} against {expected:?}: {subject:?} {bytes:02x?}"),
    }
}

/// The naive checker's verdict alone, at every level. It takes a fraction of the time of [`agree`].
pub fn is_valid(subject: &Subject, shown: &[usize], bytes: &[u8]) -> bool {
    decode::record(subject, shown, bytes)
        .is_some_and(|all| all.iter().all(Datum::is_valid_throughout))
}

/// A peek gives the model's value wherever a view of that field alone would, and never a bad value.
fn peeks_agree<F: Format>(subject: &Subject, shown: &[usize], desc: &Desc<F>, bytes: &[u8]) {
    // The model takes a pass over the record for each, so a few must do.
    for (index, &stored) in shown.iter().enumerate().step_by(1 + shown.len() / 4) {
        macro_rules! peek {
            ($type:ty, $variant:ident) => {
                desc.peek(bytes, desc.column::<Option<$type>>(index).unwrap()).map(Value::from)
            };
        }
        let data_type = desc.schema().fields()[index].data_type();
        let found = match data_type.is_nested() {
            true => desc.peek(bytes, desc.column::<Value<'_>>(index).unwrap()),
            false => with_rust_type!(data_type, peek),
        };
        match (decode::record(subject, &[stored], bytes), found) {
            (Some(alone), found) => {
                assert!(value_is(found, data_type, &alone[0]), "{subject:?} {bytes:02x?}")
            }
            (None, Ok(Value::Text(text))) => assert!(std::str::from_utf8(text.as_bytes()).is_ok()),
            (None, _) => {}
        }
    }
}

pub fn record_is<F: Format>(view: View<'_, F>, values: &[Datum]) -> bool {
    reads_as(view, view.layout(), values)
}

/// Whether the view has these values, also by the handles of `layout`.
pub fn reads_as<F: Format>(view: View<'_, F>, layout: &Layout, values: &[Datum]) -> bool {
    let field_is = |(index, datum): (usize, &Datum)| {
        macro_rules! get {
            ($type:ty, $variant:ident) => {
                Value::from(view.get(layout.column::<Option<$type>>(index).unwrap()))
            };
        }
        let data_type = layout.schema().fields()[index].data_type();
        value_is(view.value(index), data_type, datum)
            && (data_type.is_nested() || is_same(with_rust_type!(data_type, get), data_type, datum))
    };
    layout.schema().len() == values.len() && values.iter().enumerate().all(field_is)
}

pub(super) fn value_is(found: Result<Value<'_>>, data_type: &DataType, datum: &Datum) -> bool {
    match (found, data_type, datum) {
        (Ok(Value::List(list)), _, Datum::Invalid) => is_refused(list),
        (Ok(Value::Map(map)), _, Datum::Invalid) => {
            (is_refused(map.keys()) | is_refused(map.values())) && map.iter().is_err()
        }
        (found, _, Datum::Invalid) => found.is_err(),
        (
            Ok(Value::List(list)),
            DataType::List(item) | DataType::FixedList(item, _),
            Datum::List(items),
        ) => list_is(list, item.data_type(), items),
        (Ok(Value::Map(map)), DataType::Map(key, value), Datum::Map(keys, values)) => {
            list_is(map.keys(), key.data_type(), keys)
                && list_is(map.values(), value.data_type(), values)
        }
        (Ok(Value::Struct(view)), _, Datum::Struct(values)) => record_is(view, values),
        (Err(_), ..) | (.., Datum::List(_) | Datum::Map(..) | Datum::Struct(_)) => false,
        (Ok(value), ..) => is_same(value, data_type, datum),
    }
}

fn list_is(list: ListView<'_>, item: &DataType, items: &[Datum]) -> bool {
    let Ok(found) = list.iter() else { return false };
    // Reading nested items both ways would double the work at each level.
    let gets_each = || {
        let mut items = items.iter().enumerate();
        items.all(|(index, datum)| value_is(list.get(index), item, datum))
    };
    found.len() == items.len()
        && found.zip(items).all(|(found, datum)| value_is(found, item, datum))
        && (item.is_nested() || gets_each())
        && list.get(items.len()).is_err()
}

/// Single items of a refused list may still be read, and then keep the rules of their type.
fn is_refused(list: ListView<'_>) -> bool {
    for index in 0..list.len() {
        if let Ok(Value::Text(text)) = list.get(index) {
            std::str::from_utf8(text.as_bytes()).unwrap();
        }
    }
    list.iter().is_err() && list.verify().is_err()
}
