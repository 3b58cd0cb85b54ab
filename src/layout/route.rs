//! The way to a shown field for a getter that knows only its position: one of a derived struct, or
//! one whose handle another layout made.

use alloc::boxed::Box;

use super::place::Place;
use crate::format::{Kind, Rules};
use crate::kernel::rarely;

/// Where a shown field's value lies, and what a getter may take for granted of it.
///
/// ```text
/// key: | signature: 44 | 0: 10 | unstored: 1 | converted: 1 | rules: 3 | class of kind: 4 | nullable: 1 |
/// ```
#[derive(Clone, Debug)]
pub struct Route {
    /// The key, and the same as if the value were nullable, so that no getter masks that bit.
    keys: [u64; 2],
    place: Place,
    /// Where the value lies if it is unstored, as a default or a NULL is. It is valid there.
    record: Box<[u8]>,
}

const NULLABLE: u64 = 1;
const CLASS: u64 = 0b1111 << 1;
const RULES_AT: u32 = 5;
const CONVERTED: u64 = Rules::MAX_COUNT << RULES_AT;
const UNSTORED: u64 = CONVERTED << 1;

impl Route {
    /// A handle keeps its field's position in the other bits.
    pub(crate) const SIGNATURE_BITS: u64 = u64::MAX << 20;

    /// `is_converted` says that the value does not read as it lies.
    pub(super) fn new(
        signature: u64,
        rules: &Rules,
        place: Place,
        record: Option<Box<[u8]>>,
        is_converted: bool,
    ) -> Self {
        let converted = if is_converted { CONVERTED } else { 0 };
        let nullable = if place.nullable { NULLABLE } else { 0 };
        let unstored = if record.is_some() { UNSTORED } else { 0 };
        let key = signature | unstored | converted | code(rules, place.kind) | nullable;
        Self { keys: [key, key | NULLABLE], place, record: record.unwrap_or_default() }
    }

    /// The bytes that hold the value at [its place](Self::place), which are `row` unless it is unstored.
    ///
    /// It gives them only if the value lies under `rules` and reads as it lies; is of `kind`, if that
    /// is given; is never NULL, unless it `may_be_null`; and has `signature`, if that is given.
    #[inline(always)]
    pub(crate) fn follow<'a>(
        &'a self,
        row: &'a [u8],
        signature: Option<u64>,
        rules: &Rules,
        (kind, may_be_null): (Option<Kind>, bool),
    ) -> Option<&'a [u8]> {
        let ignored = if kind.is_some() { 0 } else { CLASS };
        let nullable = if may_be_null { NULLABLE } else { 0 };
        let code = (code(rules, kind.unwrap_or(Kind::Nested)) | nullable) & !ignored;
        let key = self.keys[usize::from(may_be_null)] & !ignored;
        let has = |code: u64| {
            signature.map_or(key as u16 == code as u16, |signature| {
                key == signature & Self::SIGNATURE_BITS | code
            })
        };
        if has(code) {
            return Some(row);
        }
        rarely();
        has(code | UNSTORED).then_some(&self.record)
    }

    #[inline(always)]
    pub(crate) fn place(&self) -> Place {
        self.place
    }

    /// The bytes of a value that is unstored.
    #[inline(always)]
    pub(crate) fn record(&self) -> &[u8] {
        &self.record
    }
}

#[inline(always)]
fn code(rules: &Rules, kind: Kind) -> u64 {
    u64::from(rules.id) << RULES_AT | kind.class() << 1
}
