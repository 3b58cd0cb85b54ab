//! The label of a range of bytes: what the bytes are, and which value they belong to.

use core::fmt::{self, Write};
use core::ops::Range;

use crate::{DataType, Error, Value};

/// Describes one range of bytes in a tuple or row. [`Desc::explain`](crate::Desc::explain) produces
/// the labels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Label<'a> {
    /// The position of the bytes. If the row is not valid, the range can overlap the range of
    /// another label, or reach past the end of the row.
    pub range: Range<usize>,
    /// What the bytes are.
    pub part: Part<'a>,
    /// The path of the value that the bytes belong to.
    pub path: Path<'a>,
    /// The byte offset and the error of the row's first fault, if that fault lies in this range.
    pub fault: Option<(usize, &'a Error)>,
}

/// What a range of bytes is for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Part<'a> {
    /// The schema hash at the start of a framed row, or `None` if the message is too short to hold
    /// one.
    Hash(Option<i64>),
    /// A null bitmap. The slice lists the fields or items that it marks as NULL, up to the first
    /// 64.
    Bitmap(&'a [Step<'a>]),
    /// A size prefix, which gives the number of bytes in a list, in a struct or in the keys of a
    /// map.
    Size(u64),
    /// A count, which gives the number of items in a list, or the number of keys or values in a
    /// map.
    Count(usize),
    /// A slot, which points to a variable-length value. The range is where the slot says that the
    /// value lies, counted from the start of the enclosing record or list.
    Slot(Range<u64>),
    /// The slot of a NULL value. Its content has no meaning.
    NullSlot,
    /// A slot that is incomplete or absent, because the bytes end too early.
    MissingSlot,
    /// A scalar, text or binary value, including any length prefix, or the bytes that are reserved
    /// for a fixed-length value that is NULL.
    Value(Value<'a>),
    /// Bytes that are not a valid value of the given type, or that other values have already
    /// claimed.
    Invalid(&'a DataType),
    /// Bytes that align what follows.
    Padding,
    /// Bytes that nothing points at.
    Unused,
}

/// The path from a row to a value in it. It displays in the same form as the [field of an
/// error](Error::field).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path<'a>(pub(super) &'a [Step<'a>]);

/// One level of a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    /// A field with this name, or the `key` or `value` of a map entry.
    Field(&'a str),
    /// The list item or map entry with this index, counting from 0.
    Item(usize),
}

impl<'a> Path<'a> {
    pub(super) const ROOT: Self = Self(&[]);

    /// Returns the steps of the path, outermost first. The path of the row itself has no steps.
    pub fn steps(self) -> &'a [Step<'a>] {
        self.0
    }

    /// Whether the path displays as `text`. The time is bounded by the length of `text`.
    pub(super) fn is(self, text: &str) -> bool {
        struct Rest<'a>(&'a str);
        impl Write for Rest<'_> {
            fn write_str(&mut self, piece: &str) -> fmt::Result {
                self.0.strip_prefix(piece).map(|rest| self.0 = rest).ok_or(fmt::Error)
            }
        }
        let mut rest = Rest(text);
        write!(rest, "{self}").is_ok() && rest.0.is_empty()
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(level, step)| match step {
            Step::Field(_) if level > 0 => write!(f, ".{step}"),
            _ => step.fmt(f),
        })
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => f.write_str(name),
            Self::Item(index) => write!(f, "[{index}]"),
        }
    }
}
