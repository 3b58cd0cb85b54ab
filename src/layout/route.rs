//! A route leads a getter to a shown field when the getter knows only the field's position. That is
//! so for the getters of a derived struct, and for a handle that another layout made.

use alloc::boxed::Box;

use super::place::Place;
use crate::format::{Kind, Rules};
use crate::kernel::rarely;

/// Where a shown field's value lies, and what a getter may assume about it.
///
/// ```text
/// key: | signature: 44 | 0: 10 | unstored: 1 | converted: 1 | rules: 3 | class of kind: 4 | nullable: 1 |
/// ```
#[derive(Clone, Debug)]
pub struct Route {
    /// The key, and the key with its nullable bit set. A getter that accepts NULL compares the
    /// second, so it need not mask that bit.
    keys: [u64; 2],
    place: Place,
    /// A valid record that holds the value if the row does not store it, which makes it a default
    /// or a NULL.
    record: Box<[u8]>,
}

const NULLABLE: u64 = 1;
const CLASS: u64 = 0b1111 << 1;
const RULES_AT: u32 = 5;
const CONVERTED: u64 = Rules::MAX_COUNT << RULES_AT;
const UNSTORED: u64 = CONVERTED << 1;

impl Route {
    /// The bits of a word that hold a signature. A handle keeps its field's position in the others.
    pub(crate) const SIGNATURE_BITS: u64 = u64::MAX << 20;

    /// `is_converted` means that the value cannot be read as it is stored, because it is widened or
    /// because a NULL reads as empty.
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

    /// Returns the bytes that hold the value at [its place](Self::place). These are `row` if the
    /// field is stored, and the route's own record if not.
    ///
    /// Returns `None` unless the getter's assumptions all hold: the value is stored under `rules`
    /// and needs no conversion, it has `kind` if one is given, it cannot be NULL unless
    /// `may_be_null` is set, and the layout has `signature` if one is given.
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

    /// Returns the record that holds the value if the row does not store it.
    #[inline(always)]
    pub(crate) fn record(&self) -> &[u8] {
        &self.record
    }
}

#[inline(always)]
fn code(rules: &Rules, kind: Kind) -> u64 {
    u64::from(rules.id) << RULES_AT | kind.class() << 1
}
