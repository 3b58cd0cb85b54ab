//! What tells one layout from another, and when two of them can stand for each other.

use alloc::format;

use super::tree::Layout;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Rules;

impl Layout {
    /// The id of every constant layout. No handle has it.
    pub(crate) const CONSTANT_ID: u64 = 0;

    /// Ids lie this far apart, so that a handle can add a number for its field and its rules.
    pub(crate) const ID_STEP: u64 = Self::FIELD_NUMBERS * Rules::MAX_COUNT;

    /// One for each field, and one for the end.
    pub(crate) const FIELD_NUMBERS: u64 =
        (crate::limits::MAX_FIELDS as u64 + 1).next_power_of_two();

    /// Handles are tied to a layout and its clones by this number, which never comes round again.
    #[inline(always)]
    pub(crate) fn id(&self) -> u64 {
        self.id
    }

    #[inline(always)]
    pub(crate) fn signature(&self) -> u64 {
        self.signature
    }

    /// Whether bytes written under either layout read the same under the other.
    pub(crate) fn stores_like(&self, other: &Self) -> bool {
        self.id == other.id
            || (self.rules.is(other.rules)
                && (self.geometry, &*self.places) == (other.geometry, &*other.places)
                && self.stored_schema() == other.stored_schema())
    }

    /// Whether the two show the same schema. After the first time it takes O(1).
    #[inline]
    pub(crate) fn shows_like(&self, other: &Self) -> bool {
        self.signature == other.signature && self.schema() == other.schema()
    }

    /// Refuses the layout of a view that does not [show the same schema](Self::shows_like).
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
        // A matched layout can differ at any level.
        let are_plain = !self.is_matched && !other.is_matched;
        self.id == other.id || (are_plain && self.stores_like(other) && *self.shown == *other.shown)
    }
}

impl Eq for Layout {}
