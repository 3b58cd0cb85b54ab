//! Which differences between two schemas each user of the matcher takes, and what it says of the others.

use alloc::format;
use alloc::string::String;

use crate::format::Widening;
use crate::schema::DataType;

/// Each refusal completes a sentence that starts with a field.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "std"), allow(dead_code, reason = "three of them are for files"))]
pub(crate) enum Terms {
    /// A reader, which shows the stored bytes in place.
    Reader,
    /// The same for a derived type, whose attributes stand for the calls of an `Evolution`.
    Derived,
    /// The parts of a table. It is a reader's, but for the widening that a value can fail.
    Folder,
    /// Rewriting a part, once the table has seen that its values suit the columns.
    Rewrite,
    /// A migration, which writes each value anew. One that does not fit fails its row.
    Migration,
}

impl Terms {
    /// Whether a scalar can go to one of another type. Fory and Spark, whose rows are `by_bits`,
    /// have one type for both timestamps.
    pub(crate) fn converts(self, from: &DataType, to: &DataType, by_bits: bool) -> bool {
        use DataType::*;
        match (self, from, to) {
            (Self::Rewrite, ..) => true,
            _ if from.is_relabelled(to) => true,
            (Self::Folder, ..) => {
                Widening::between(from, to).is_some_and(|way| !way.can_overflow())
            }
            (Self::Reader | Self::Derived, Timestamp | TimestampTz, Timestamp | TimestampTz) => {
                by_bits
            }
            (Self::Reader | Self::Derived, ..) => Widening::between(from, to).is_some(),
            (_, F32 | F64, F32 | F64) | (_, Decimal { .. }, Decimal { .. }) => true,
            (_, Date | Timestamp | TimestampNs, Timestamp | TimestampNs) => true,
            (_, TimestampTz | TimestampTzNs, TimestampTz | TimestampTzNs) => true,
            (_, Duration | DurationNs, Duration | DurationNs) => true,
            (_, Text | Binary | FixedBinary(_), Binary | FixedBinary(_)) => true,
            (_, Binary, Uuid) | (_, Uuid, Binary) => true,
            (_, _, F32 | F64 | Decimal { .. }) => from.is_integer(),
            _ => from.is_integer() && to.is_integer(),
        }
    }

    /// Whether lists of one fixed length can be read as those of another, where 0 is any length. A list
    /// of the wrong length is then an error when it is read, which a part of a table must never give.
    pub(super) fn takes_length(self, from: u32, to: u32) -> bool {
        from == to || to == 0 || (from == 0 && self != Self::Folder) || self == Self::Rewrite
    }

    /// For a required field that is not stored. `spare` is a stored one of its type that nothing reads.
    pub(super) fn missing(self, path: &str, spare: Option<&str>) -> String {
        let (default, rename) = match self {
            Self::Folder | Self::Rewrite => return "is required, but is not stored".into(),
            Self::Migration => return "is new, so it must be nullable".into(),
            Self::Reader => (
                format!("call `default({path:?}, value)` on the `Evolution`"),
                spare.map(|old| format!("call `rename({old:?}, {path:?})`")),
            ),
            Self::Derived => (
                "give it `#[tupleview(default)]`".into(),
                spare.map(|old| format!("give it `#[tupleview(alias = {old:?})]`")),
            ),
        };
        let rename = rename.map_or(String::new(), |call| format!(", or if it was renamed {call}"));
        format!("is required, but is not stored: {default}{rename}")
    }

    /// For a required field whose source is nullable, unless that is taken. Fory's languages
    /// disagree on what is nullable, so in rows that are `by_bits` it is a NULL that is refused.
    pub(super) fn nullable(self, by_bits: bool) -> Option<String> {
        let advice = match self {
            _ if by_bits => return None,
            Self::Migration | Self::Rewrite => return None,
            Self::Folder => "",
            Self::Reader => ": make it nullable or, if no row has a NULL there, use a `Migration`",
            Self::Derived => {
                ": make it an `Option` or, if no row has a NULL there, use a `Migration`"
            }
        };
        Some(format!("is required, but is stored as nullable{advice}"))
    }

    pub(super) fn differs(self, from: &DataType, to: &DataType) -> String {
        let other_way = match self {
            Self::Migration => return format!("cannot change from {from} to {to}"),
            Self::Folder | Self::Rewrite => return format!("is stored as {from}, not {to}"),
            _ if Self::Migration.converts(from, to, false) => "rewrite the rows with a `Migration`",
            _ => "give the field a new name",
        };
        format!("is stored as {from}, not {to}: keep the stored type, or {other_way}")
    }
}
