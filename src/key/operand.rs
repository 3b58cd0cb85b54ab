//! One field of one row's key, in the forms that are compared, hashed and encoded.

use super::part::Part;
use crate::format::{Rules, Widening};
use crate::view::{StructView, Value};

/// One field of a key. The part's class decides which of `word`, `wide` and `bytes` gives the
/// value. None of the three may be used if the field is NULL.
pub(super) trait Operand<'a>: Copy {
    fn part(self) -> &'a Part;

    fn is_null(self) -> bool;

    /// Returns the value as a sortable word, as [`Part::word`] does.
    fn word(self) -> u64;

    /// Returns the value as a sortable 16-byte number, as [`Part::wide`] does.
    fn wide(self) -> u128;

    fn bytes(self) -> &'a [u8];
}

/// A field that lies where its part says, in a record with these rules.
#[derive(Clone, Copy)]
pub(super) struct Side<'a>(pub &'a Part, pub &'a [u8], pub &'static Rules);

/// Returns the key's fields in one record.
#[inline(always)]
pub(super) fn sides<'a>(
    parts: &'a [Part],
    record: &'a [u8],
    rules: &'static Rules,
) -> impl Iterator<Item = Side<'a>> {
    parts.iter().map(move |part| Side(part, record, rules))
}

impl<'a> Operand<'a> for Side<'a> {
    #[inline(always)]
    fn part(self) -> &'a Part {
        self.0
    }

    #[inline(always)]
    fn is_null(self) -> bool {
        self.0.is_null(self.1)
    }

    #[inline(always)]
    fn word(self) -> u64 {
        self.0.word(self.1, self.2)
    }

    #[inline(always)]
    fn wide(self) -> u128 {
        self.0.wide(self.1, self.2)
    }

    #[inline(always)]
    fn bytes(self) -> &'a [u8] {
        self.0.bytes(self.1, self.2)
    }
}

/// A field that was read through its view: one of an earlier version, or one that a join widens.
#[derive(Clone, Copy)]
pub(super) struct Read<'a> {
    /// The part that describes a little-endian field of the key's type.
    part: &'a Part,
    is_null: bool,
    bits: i128,
    bytes: &'a [u8],
}

impl<'a> Read<'a> {
    /// Reads the field that `view` shows at `index`. It must be a scalar of the part's type, or of
    /// a type that `widening` converts to the part's type.
    #[inline]
    pub fn new(
        part: &'a Part,
        view: StructView<'a>,
        index: usize,
        widening: Option<Widening>,
    ) -> Self {
        let value = view.read_at(index).expect("a checked scalar always reads");
        let (bits, bytes) = match value {
            Value::Text(text) => (0, text.as_bytes()),
            Value::Binary(bytes) => (0, bytes),
            Value::Uuid(bytes) => (0, &bytes[..]),
            scalar => (bits_of(scalar), &[][..]),
        };
        let bits = widening.map_or(bits, |widening| widening.apply(bits));
        Self { part, is_null: matches!(value, Value::Null), bits, bytes }
    }
}

/// Returns the integer that a scalar is stored as.
#[inline]
fn bits_of(value: Value<'_>) -> i128 {
    match value {
        Value::Bool(flag) => flag.into(),
        Value::I8(number) => number.into(),
        Value::I16(number) => number.into(),
        Value::I32(number) => number.into(),
        Value::I64(number) => number.into(),
        Value::I128(number) => number,
        Value::U8(number) => number.into(),
        Value::U16(number) => number.into(),
        Value::U32(number) => number.into(),
        Value::U64(number) => number.into(),
        Value::U128(number) => number as i128,
        Value::F32(float) => float.to_bits().into(),
        Value::F64(float) => float.to_bits().into(),
        Value::Decimal(decimal) => decimal.unscaled(),
        Value::Date(date) => date.days().into(),
        Value::Time(time) => time.micros().into(),
        Value::Timestamp(time) => time.micros().into(),
        Value::TimestampTz(time) => time.micros().into(),
        Value::Duration(duration) => duration.micros().into(),
        Value::TimestampNs(time) => time.nanos().into(),
        Value::TimestampTzNs(time) => time.nanos().into(),
        Value::DurationNs(duration) => duration.nanos().into(),
        Value::Null | Value::Text(_) | Value::Binary(_) | Value::Uuid(_) => 0,
        Value::List(_) | Value::Map(_) | Value::Struct(_) => unreachable!("no key is nested"),
    }
}

impl<'a> Operand<'a> for Read<'a> {
    fn part(self) -> &'a Part {
        self.part
    }

    fn is_null(self) -> bool {
        self.is_null
    }

    fn word(self) -> u64 {
        self.part.sortable((self.bits as u64) << (64 - 8 * self.part.size))
    }

    fn wide(self) -> u128 {
        self.bits as u128 ^ self.part.wide_flip()
    }

    fn bytes(self) -> &'a [u8] {
        self.bytes
    }
}
