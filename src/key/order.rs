//! How one field of a key sorts.

/// The direction of one field of a key, and the place of its NULLs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Order {
    pub(super) is_descending: bool,
    pub(super) has_nulls_first: bool,
}

impl Order {
    /// The least value first, and NULL before that.
    pub const ASCENDING: Self = Self { is_descending: false, has_nulls_first: true };

    /// The reverse of [`ASCENDING`](Self::ASCENDING), so NULL comes last.
    pub const DESCENDING: Self = Self { is_descending: true, has_nulls_first: false };

    /// The same direction, with NULL before every value.
    pub const fn nulls_first(self) -> Self {
        Self { has_nulls_first: true, ..self }
    }

    /// The same direction, with NULL after every value.
    pub const fn nulls_last(self) -> Self {
        Self { has_nulls_first: false, ..self }
    }
}
