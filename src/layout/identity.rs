//! How layouts are told apart, and when one can be used in place of another.

use alloc::format;

use super::tree::Layout;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Rules;

impl Layout {
    /// The id of every constant layout. No handle has it.
    pub(crate) const CONSTANT_ID: u64 = 0;

    /// The distance between ids. It leaves room for a handle to add a number that identifies its
    /// field and its rules.
    pub(crate) const ID_STEP: u64 = Self::FIELD_NUMBERS * Rules::MAX_COUNT;

    /// How many numbers each set of rules needs: one for each field, and one for the position after
    /// the last field.
    pub(crate) const FIELD_NUMBERS: u64 =
        (crate::limits::MAX_FIELDS as u64 + 1).next_power_of_two();

    /// Returns the number that ties handles to this layout and its clones. An id is never reused.
    #[inline(always)]
    pub(crate) fn id(&self) -> u64 {
        self.id
    }

    #[inline(always)]
    pub(crate) fn signature(&self) -> u64 {
        self.signature
    }

    /// Returns whether bytes written with either layout read the same with the other.
    pub(crate) fn stores_like(&self, other: &Self) -> bool {
        self.id == other.id
            || (self.rules.is(other.rules)
                && (self.geometry, &*self.places) == (other.geometry, &*other.places)
                && self.stored_schema() == other.stored_schema())
    }

    /// Returns whether both layouts show the same schema. After the first call, this takes O(1).
    #[inline]
    pub(crate) fn shows_like(&self, other: &Self) -> bool {
        self.signature == other.signature && self.schema() == other.schema()
    }

    /// Fails unless `view`, the layout of a view, [shows the same schema](Self::shows_like).
    #[inline(always)]
    pub(crate) fn check_shown_by(&self, view: &Self) -> Result<()> {
        if self.id == view.id || self.shows_like(view) {
            Ok(())
        } else {
            Err(self.other_schema(view))
        }
    }

    #[cold]
    fn other_schema(&self, view: &Self) -> Error {
        let [ours, theirs] = self.schema().first_difference(view.schema()).unwrap_or_default();
        let why = format!(
            "the row has {theirs} where the descriptor has {ours}; an `Evolution` reads one schema as another"
        );
        ErrorKind::SchemaMismatch(why.into()).into()
    }
}

impl PartialEq for Layout {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        // Matched layouts can differ in nested levels that are not compared here, so they are equal
        // only if their ids are.
        let are_plain = !self.is_matched && !other.is_matched;
        self.id == other.id || (are_plain && self.stores_like(other) && *self.shown == *other.shown)
    }
}

impl Eq for Layout {}
