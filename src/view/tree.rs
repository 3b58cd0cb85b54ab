//! Walks a borrowed or an owned value one level at a time, so that the same code can compare, hash
//! and display both.

use core::iter;

use super::from_field::{ColumnType, FromField, outcome};
use super::list::ListIter;
use super::value::{ListView, OwnedValue, Value};
use crate::check::{CheckedCell, Expected};
use crate::error::Result;
use crate::format::for_scalar_types;
use crate::layout::Node;

/// The bytes of a level that is not valid. A map's keys and values are two parts.
pub(super) type RawBytes<'a> = [&'a [u8]; 2];

/// The outermost level of a value.
pub(super) enum Level<'a, Items, Entries, Names, Fields> {
    /// A value that is not a list, map or struct.
    Flat(Value<'a>),
    List(Items),
    Map(Entries),
    Struct(Names, Fields),
    Invalid(RawBytes<'a>),
}

pub(super) trait Tree<'a>: Copy {
    /// Checks and returns the outermost level. Together its children claim no more bytes than it
    /// has, so walking a whole value takes linear time.
    #[allow(clippy::type_complexity, reason = "an alias cannot hold `impl Trait`")]
    fn level(
        self,
    ) -> Level<
        'a,
        impl ExactSizeIterator<Item = Self>,
        impl ExactSizeIterator<Item = (Self, Self)>,
        impl ExactSizeIterator<Item = &'a str>,
        impl Iterator<Item = Self>,
    >;
}

/// A value in place, or its bytes if it is nested and cannot be opened.
#[derive(Clone, Copy)]
pub(super) enum InPlace<'a> {
    Opened(Value<'a>),
    Refused(&'a [u8]),
}

impl ColumnType for InPlace<'_> {
    const EXPECTED: Expected = Value::EXPECTED;

    fn accepts(node: &Node) -> bool {
        Value::accepts(node)
    }
}

impl<'a> FromField<'a> for InPlace<'a> {
    outcome!(certain);

    fn read(cell: CheckedCell<'a>) -> Result<Self> {
        Ok(Value::read(cell).map_or_else(|_| Self::Refused(cell.nested().0), Self::Opened))
    }
}

fn items(list: ListView<'_>) -> Result<ListIter<'_, InPlace<'_>>> {
    ListView::of_array(list.owner, list.array).iter()
}

impl<'a> Tree<'a> for InPlace<'a> {
    fn level(
        self,
    ) -> Level<
        'a,
        impl ExactSizeIterator<Item = Self>,
        impl ExactSizeIterator<Item = (Self, Self)>,
        impl ExactSizeIterator<Item = &'a str>,
        impl Iterator<Item = Self>,
    > {
        match self {
            Self::Refused(bytes) => Level::Invalid([bytes, &[]]),
            Self::Opened(Value::List(list)) => {
                items(list).map_or(Level::Invalid([list.array.bytes, &[]]), Level::List)
            }
            Self::Opened(Value::Map(map)) => match (items(map.keys), items(map.values)) {
                (Ok(keys), Ok(values)) => Level::Map(iter::zip(keys, values)),
                _ => Level::Invalid([map.keys.array.bytes, map.values.array.bytes]),
            },
            Self::Opened(Value::Struct(view)) => {
                let layout = view.layout();
                let names = layout.shown().iter().map(move |&place| &*layout.node(place).name);
                let fields = (0..names.len()).map(move |index| Self::outcome(view.read_at(index)));
                Level::Struct(names, fields)
            }
            Self::Opened(flat) => Level::Flat(flat),
        }
    }
}

impl<'a> Tree<'a> for &'a OwnedValue {
    fn level(
        self,
    ) -> Level<
        'a,
        impl ExactSizeIterator<Item = Self>,
        impl ExactSizeIterator<Item = (Self, Self)>,
        impl ExactSizeIterator<Item = &'a str>,
        impl Iterator<Item = Self>,
    > {
        macro_rules! level {
            ($($type:ty: $variant:ident),*) => {
                match self {
                    OwnedValue::Null => Level::Flat(Value::Null),
                    $(OwnedValue::$variant(value) => Level::Flat(Value::$variant(*value)),)*
                    OwnedValue::Decimal(value) => Level::Flat(Value::Decimal(*value)),
                    OwnedValue::Text(text) => Level::Flat(Value::Text(text)),
                    OwnedValue::Binary(bytes) => Level::Flat(Value::Binary(bytes)),
                    OwnedValue::Uuid(bytes) => Level::Flat(Value::Uuid(bytes)),
                    OwnedValue::List(items) => Level::List(items.iter()),
                    OwnedValue::Map(entries) => Level::Map(entries.iter().map(|(key, value)| (key, value))),
                    OwnedValue::Struct(fields) => Level::Struct(
                        fields.iter().map(|(name, _)| &**name),
                        fields.iter().map(|(_, value)| value),
                    ),
                }
            };
        }
        for_scalar_types!(level)
    }
}
