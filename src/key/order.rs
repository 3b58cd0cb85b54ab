//! How one field of a key sorts.

/// The sort order of one field of a key: its direction, and whether NULLs come first or last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Order {
    pub(super) is_descending: bool,
    pub(super) has_nulls_first: bool,
}

impl Order {
    /// Sorts the smallest value first, with NULL before every value.
    pub const ASCENDING: Self = Self { is_descending: false, has_nulls_first: true };

    /// Sorts the largest value first, with NULL after every value. It is the reverse of
    /// [`ASCENDING`](Self::ASCENDING).
    pub const DESCENDING: Self = Self { is_descending: true, has_nulls_first: false };

    /// Returns an order with the same direction that puts NULL before every value.
    pub const fn nulls_first(self) -> Self {
        Self { has_nulls_first: true, ..self }
    }

    /// Returns an order with the same direction that puts NULL after every value.
    pub const fn nulls_last(self) -> Self {
        Self { has_nulls_first: false, ..self }
    }
}
