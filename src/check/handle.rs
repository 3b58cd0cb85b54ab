//! A field that was looked up once, and is then reached by one comparison.

use crate::format::{Format, Kind, Rules, in_dialect};
use crate::layout::{Fallback, Layout, Node, Place};

/// What a getter's type says about its field, which the compiler can then take for granted.
#[derive(Clone, Copy, PartialEq)]
pub struct Expected {
    /// If the type alone tells.
    kind: Option<Kind>,
    pub(crate) may_be_null: bool,
}

impl Expected {
    /// Of any kind, but not NULL.
    pub(crate) const PRESENT: Self = Self { kind: None, may_be_null: false };

    pub(crate) const fn of(kind: Kind) -> Self {
        assert!(!matches!(kind, Kind::FixedBinary(_) | Kind::Binary | Kind::Nested));
        Self { kind: Some(kind), may_be_null: false }
    }

    /// What the plain getter of a node expects.
    pub(crate) fn of_node(node: &Node) -> Self {
        let is_told = !matches!(node.kind(), Kind::FixedBinary(_) | Kind::Binary | Kind::Nested);
        let may_be_null = node.nullable && !node.null_is_empty;
        Self { kind: is_told.then_some(node.kind()), may_be_null }
    }

    pub(crate) const fn or_null(self) -> Self {
        Self { may_be_null: true, ..self }
    }

    #[inline(always)]
    pub(crate) const fn kind(self) -> Option<Kind> {
        self.kind
    }

    #[inline(always)]
    pub(super) fn admits(self, kind: Kind) -> bool {
        self.kind.is_none_or(|expected| expected == kind)
    }

    /// `place`, for which this holds under `rules`, with constants where there are any.
    #[inline(always)]
    pub(crate) fn refine(self, place: Place, rules: &Rules) -> Place {
        Place {
            width: self.kind.map_or(place.width, |kind| rules.field_width(kind, place.digits)),
            kind: self.kind.unwrap_or(place.kind),
            nullable: self.may_be_null && place.nullable,
            ..place
        }
    }

    /// What a key adds to its layout's id. It differs for any other rules or expectation.
    #[inline(always)]
    fn code(self, rules: &Rules) -> u64 {
        const { assert!(Rules::MAX_COUNT << 10 < Layout::ID_STEP) };
        let class = self.kind.map_or(0, class);
        u64::from(rules.id) << 10 | class << 1 | u64::from(self.may_be_null)
    }
}

/// From 1 to 511, and another for each kind that can be expected.
#[inline(always)]
fn class(kind: Kind) -> u64 {
    match kind {
        Kind::Bool => 1,
        Kind::Time => 2,
        Kind::Decimal => 3,
        Kind::Text => 4,
        Kind::Number(size) => 256 + u64::from(size),
        // No getter's type tells these apart, so none is ever expected.
        Kind::FixedBinary(_) | Kind::Binary | Kind::Nested => 5,
    }
}

/// A shown field of one layout.
#[derive(Clone, Copy, Debug)]
pub struct Handle {
    /// Proof of the layout, of its rules, and that an expectation holds for the field.
    key: u64,
    place: Place,
    /// Among the shown fields.
    index: u32,
}

impl Handle {
    /// What a key adds to its layout's id for a field that the bytes lack, and that is NULL.
    const ABSENT: u64 = Layout::ID_STEP - 2;

    /// `None` for a layout whose fields only the derives reach.
    pub(crate) fn new(layout: &Layout, index: usize, expected: Expected) -> Option<Self> {
        // All derived types share this id, so a handle could pass from one to another.
        if layout.id() == Layout::CONSTANT_ID {
            return None;
        }
        let place = layout.shown()[index];
        // No getter asks for this key, so such a handle proves only its layout.
        let unproven = Layout::ID_STEP - 1;
        let holds = expected.admits(place.kind) && (expected.may_be_null || !place.nullable);
        let code = match &layout.node(place).fallback {
            _ if layout.stores(place) && holds => expected.code(layout.rules()),
            Fallback::Null if !layout.stores(place) => Self::ABSENT,
            _ => unproven,
        };
        Some(Self { key: layout.id() + code, place, index: index as u32 })
    }

    #[inline(always)]
    pub(super) fn is_absent_in(&self, layout: &Layout) -> bool {
        self.key == layout.id() + Self::ABSENT
    }

    #[inline(always)]
    pub fn place(&self) -> Place {
        self.place
    }

    /// The field's position among those that `layout` shows. Panics for another layout.
    #[inline(always)]
    #[track_caller]
    pub fn index_in(&self, layout: &Layout) -> usize {
        if self.key.wrapping_sub(layout.id()) >= Layout::ID_STEP {
            foreign_handle();
        }
        self.index as usize
    }

    /// Calls `then` with the rules of `layout` and a place that it shows and stores, refined by `expected`.
    /// Without proof of all that, it calls `otherwise`.
    #[inline(always)]
    pub(super) fn unlock<F: Format, T, R>(
        &self,
        layout: &Layout,
        expected: Expected,
        state: T,
        then: impl FnOnce(T, &'static Rules, Place) -> R,
        otherwise: impl FnOnce(T) -> R,
    ) -> R {
        in_dialect::<F, _, _, _>(
            state,
            #[inline(always)]
            |rules| (self.key.wrapping_sub(expected.code(rules)) == layout.id()).then_some(()),
            #[inline(always)]
            |state, rules, ()| then(state, rules, expected.refine(self.place, rules)),
            otherwise,
        )
    }
}

#[cold]
#[track_caller]
pub(super) fn foreign_handle() -> ! {
    panic!(
        "this column handle was made by another descriptor: take it from the view's own, or give a \
         file yours with `with_desc`; a projection has handles of its own"
    )
}
