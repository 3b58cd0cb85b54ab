//! The schema differences that each user of the matcher accepts, and its messages for the rest.

use alloc::format;
use alloc::string::String;

use crate::format::Widening;
use crate::schema::DataType;

/// The purpose for which two schemas are matched. Each message that the methods return completes a
/// sentence that starts with a field's path.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "std"), allow(dead_code, reason = "three of them are for files"))]
pub(crate) enum Terms {
    /// A reader, which shows the stored bytes in place.
    Reader,
    /// A reader for a derived type, whose attributes replace the calls on an `Evolution`.
    Derived,
    /// Reading the files of a table. The rules are a reader's, except that a widening is refused if
    /// some value could overflow it.
    Folder,
    /// Rewriting one file of a table, after the table has checked that its values suit the columns.
    Rewrite,
    /// A migration, which writes each value again. A value that does not fit makes its row fail.
    Migration,
}

impl Terms {
    /// Whether a scalar of type `from` can become one of type `to`. `by_bits` is set for Fory's and
    /// Spark's rows, which have a single type for timestamps with and without a zone.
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

    /// Whether lists of fixed length `from` can be read as lists of length `to`, where 0 means any
    /// length. Reading a list of the wrong length then fails, and a table cannot allow that for one
    /// of its own files.
    pub(super) fn takes_length(self, from: u32, to: u32) -> bool {
        from == to || to == 0 || (from == 0 && self != Self::Folder) || self == Self::Rewrite
    }

    /// Returns the message for a required field that is not stored. `spare` names an unused stored
    /// field of a suitable type, which may be the same field before a rename.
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

    /// Returns the message for a required field that is stored as nullable, or `None` if that is
    /// allowed. Fory's languages disagree on what is nullable, so if `by_bits` is set the schema is
    /// accepted, and only a row that holds a NULL there is refused.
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
