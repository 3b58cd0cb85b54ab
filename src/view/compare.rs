//! The total order of all values, and the equality and the hash that agree with it.

use core::cmp::Ordering;
use core::hash::{Hash, Hasher};

use super::record::View;
use super::tree::{InPlace, Level, RawBytes, Tree};
use super::value::{ListView, MapView, OwnedValue, Value};
use crate::format::Format;
use crate::scalar::{Date, NANOS_PER_MICRO, Number, Time};

/// Everything that decides the order of a value, apart from the values nested in it. The variants
/// are declared in the order in which the families of types sort.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Rank<'a> {
    Null,
    Bool(bool),
    Number(Number),
    Date(Date),
    Time(Time),
    /// In nanoseconds.
    Timestamp(i128),
    /// In nanoseconds.
    TimestampTz(i128),
    /// In nanoseconds.
    Duration(i128),
    Text(&'a str),
    Binary(&'a [u8]),
    List,
    Map,
    Struct,
    Invalid(RawBytes<'a>),
}

impl<'a> Rank<'a> {
    #[inline]
    fn of_level<I, E, N, F>(level: &Level<'a, I, E, N, F>) -> Self {
        match *level {
            Level::Flat(value) => Self::of_flat(value),
            Level::List(_) => Self::List,
            Level::Map(_) => Self::Map,
            Level::Struct(..) => Self::Struct,
            Level::Invalid(bytes) => Self::Invalid(bytes),
        }
    }

    #[inline]
    fn of_flat(value: Value<'a>) -> Self {
        let nanos = |micros| i128::from(micros) * i128::from(NANOS_PER_MICRO);
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(value),
            Value::Date(date) => Self::Date(date),
            Value::Time(time) => Self::Time(time),
            Value::Timestamp(time) => Self::Timestamp(nanos(time.micros())),
            Value::TimestampNs(time) => Self::Timestamp(time.nanos().into()),
            Value::TimestampTz(time) => Self::TimestampTz(nanos(time.micros())),
            Value::TimestampTzNs(time) => Self::TimestampTz(time.nanos().into()),
            Value::Duration(duration) => Self::Duration(nanos(duration.micros())),
            Value::DurationNs(duration) => Self::Duration(duration.nanos().into()),
            Value::Uuid(bytes) => Self::Binary(bytes),
            Value::Text(text) => Self::Text(text),
            Value::Binary(bytes) => Self::Binary(bytes),
            _ => Self::Number(value.number().expect("every other flat value is a number")),
        }
    }
}

fn compare<'a>(ours: impl Tree<'a>, theirs: impl Tree<'a>) -> Ordering {
    match (ours.level(), theirs.level()) {
        (Level::List(ours), Level::List(theirs)) => compare_each(ours, theirs, compare),
        (Level::Map(ours), Level::Map(theirs)) => compare_each(ours, theirs, |ours, theirs| {
            compare(ours.0, theirs.0).then_with(|| compare(ours.1, theirs.1))
        }),
        (Level::Struct(our_names, ours), Level::Struct(their_names, theirs)) => {
            our_names.cmp(their_names).then_with(|| compare_each(ours, theirs, compare))
        }
        (ours, theirs) => Rank::of_level(&ours).cmp(&Rank::of_level(&theirs)),
    }
}

/// Does the same as `Iterator::cmp_by`, which is not stable.
fn compare_each<A, B>(
    mut ours: impl Iterator<Item = A>,
    mut theirs: impl Iterator<Item = B>,
    compare: impl Fn(A, B) -> Ordering,
) -> Ordering {
    loop {
        match (ours.next(), theirs.next()) {
            (Some(ours), Some(theirs)) => match compare(ours, theirs) {
                Ordering::Equal => {}
                unequal => return unequal,
            },
            (ours, theirs) => return ours.is_some().cmp(&theirs.is_some()),
        }
    }
}

/// Hashes a value. The lengths are hashed too, so that `[[1], 2]` differs from `[[1, 2]]`.
fn hash<'a>(tree: impl Tree<'a>, state: &mut impl Hasher) {
    let level = tree.level();
    Rank::of_level(&level).hash(state);
    match level {
        Level::Flat(_) | Level::Invalid(_) => {}
        Level::List(items) => {
            state.write_usize(items.len());
            for item in items {
                hash(item, state);
            }
        }
        Level::Map(entries) => {
            state.write_usize(entries.len());
            for (key, value) in entries {
                hash(key, state);
                hash(value, state);
            }
        }
        Level::Struct(names, fields) => {
            state.write_usize(names.len());
            for (name, field) in names.zip(fields) {
                name.hash(state);
                hash(field, state);
            }
        }
    }
}

macro_rules! ordered {
    ($type:ty, |$value:ident| $tree:expr) => {
        impl Ord for $type {
            fn cmp(&self, other: &Self) -> Ordering {
                let [ours, theirs] = [self, other].map(|$value| $tree);
                compare(ours, theirs)
            }
        }

        impl PartialOrd for $type {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                self.cmp(other).is_eq()
            }
        }

        impl Eq for $type {}

        impl Hash for $type {
            fn hash<H: Hasher>(&self, state: &mut H) {
                let $value = self;
                hash($tree, state);
            }
        }
    };
}

ordered!(Value<'_>, |value| InPlace::Opened(*value));
ordered!(OwnedValue, |value| value);

// `Value` cannot be compared with an `OwnedValue` on its right. With a second impl for `Value`, the
// compiler could not infer the type in `value == 7.into()`.
impl PartialEq<Value<'_>> for OwnedValue {
    fn eq(&self, other: &Value<'_>) -> bool {
        compare(self, InPlace::Opened(*other)).is_eq()
    }
}

impl PartialOrd<Value<'_>> for OwnedValue {
    fn partial_cmp(&self, other: &Value<'_>) -> Option<Ordering> {
        Some(compare(self, InPlace::Opened(*other)))
    }
}

// A valid value can only equal another valid value, so the impls below verify just one side.

/// Lists are equal if their items are [equal values](Value#order). A list that is invalid at any
/// level equals nothing.
impl<T, U> PartialEq<ListView<'_, U>> for ListView<'_, T> {
    fn eq(&self, other: &ListView<'_, U>) -> bool {
        self.len() == other.len()
            && Value::List(self.erased()) == Value::List(other.erased())
            && self.verify().is_ok()
    }
}

/// Maps are equal if they hold the same entries in the same order. A map that is invalid at any
/// level equals nothing.
impl<K, V, L, W> PartialEq<MapView<'_, L, W>> for MapView<'_, K, V> {
    fn eq(&self, other: &MapView<'_, L, W>) -> bool {
        self.keys == other.keys && self.values == other.values
    }
}

/// Views are equal if they show the same field names and [equal values](Value#order), even if their
/// formats differ. A view with an invalid nested value equals nothing.
impl<F: Format, G: Format> PartialEq<View<'_, G>> for View<'_, F> {
    fn eq(&self, other: &View<'_, G>) -> bool {
        Value::Struct(self.as_struct()) == Value::Struct(other.as_struct()) && self.verify().is_ok()
    }
}
