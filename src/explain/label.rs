//! A range of bytes, what it is, and whose.

use core::fmt::{self, Write};
use core::ops::Range;

use crate::{DataType, Error, Value};

/// One range of a tuple or row, from [`Desc::explain`](crate::Desc::explain).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Label<'a> {
    /// In bad bytes it can overlap another, or reach past the end.
    pub range: Range<usize>,
    /// What the bytes are.
    pub part: Part<'a>,
    /// The value that they belong to.
    pub path: Path<'a>,
    /// The row's first fault and its offset, if that lies here.
    pub fault: Option<(usize, &'a Error)>,
}

/// What a range of bytes is for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Part<'a> {
    /// The schema hash that starts a framed row, unless it is cut short.
    Hash(Option<i64>),
    /// A null bitmap, with the first 64 fields or items that it says are NULL.
    Bitmap(&'a [Step<'a>]),
    /// The bytes in a list or struct, or in a map's keys.
    Size(u64),
    /// The items in a list, or in one half of a map.
    Count(usize),
    /// Where a value claims to lie, from the start of its record or list.
    Slot(Range<u64>),
    /// The slot of a NULL, which means nothing.
    NullSlot,
    /// A slot that the bytes end in or before.
    MissingSlot,
    /// A scalar, text or binary with any length prefix, or the place of a fixed-length NULL.
    Value(Value<'a>),
    /// Bytes that are no value of their type, or that other values have claimed.
    Invalid(&'a DataType),
    /// Bytes that align what follows.
    Padding,
    /// Bytes that nothing points at.
    Unused,
}

/// The way from a row to a value. It displays as an [error's field](Error::field) does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path<'a>(pub(super) &'a [Step<'a>]);

/// One level of a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    /// A field by name, or the `key` or `value` of a map's entry.
    Field(&'a str),
    /// A list's item or a map's entry, from 0.
    Item(usize),
}

impl<'a> Path<'a> {
    pub(super) const ROOT: Self = Self(&[]);

    /// The outermost first. The row itself has none.
    pub fn steps(self) -> &'a [Step<'a>] {
        self.0
    }

    /// Whether it displays as `text`, in time bounded by that.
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
