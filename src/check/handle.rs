//! A field that was looked up once, and is then reached by one comparison.

use crate::format::{Format, Kind, Rules, WORD, in_dialect};
use crate::layout::{Fallback, Layout, Node, Place};

/// What a getter's type says about its field, which the compiler can then take for granted.
#[derive(Clone, Copy, PartialEq)]
pub struct Expected {
    /// If the type alone tells.
    kind: Option<Kind>,
    pub(crate) may_be_null: bool,
}

/// An [`Expected`] as a type.
pub(crate) trait Expects {
    const EXPECTED: Expected;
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

    /// The size of a scalar of up to a word, which lies in line in the lists of every format.
    #[inline(always)]
    pub(super) fn small_size(self) -> Option<u32> {
        self.kind.and_then(Kind::size).filter(|&size| size <= WORD as u32)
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

    pub(super) const CODE_BITS: u32 = 5;

    /// From 1 to 31, and another for each expectation.
    #[inline(always)]
    pub(super) const fn code(self) -> u64 {
        let class = match self.kind {
            None => 1,
            Some(Kind::Bool) => 2,
            Some(Kind::Time) => 3,
            Some(Kind::Decimal) => 4,
            Some(Kind::Text) => 5,
            // A number has 1, 2, 4, 8 or 16 bytes.
            Some(Kind::Number(size)) => 6 + size.trailing_zeros() as u64,
            // No getter's type tells these apart, so none is ever expected.
            Some(Kind::FixedBinary(_) | Kind::Binary | Kind::Nested) => 15,
        };
        class << 1 | self.may_be_null as u64
    }

    /// What a key adds to its layout's id. It differs for any other rules or expectation.
    #[inline(always)]
    fn code_under(self, rules: &Rules) -> u64 {
        const { assert!(Rules::MAX_COUNT << Self::CODE_BITS < Layout::ID_STEP) };
        u64::from(rules.id) << Self::CODE_BITS | self.code()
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
            _ if layout.stores(place) && holds => expected.code_under(layout.rules()),
            Fallback::Null if !layout.stores(place) => Self::ABSENT,
            _ => unproven,
        };
        Some(Self { key: layout.id() + code, place, index: index as u32 })
    }

    /// Whether `layout` shows and stores the field, and `expected` holds for it.
    pub(super) fn proves(&self, layout: &Layout, expected: Expected) -> bool {
        self.key == layout.id() + expected.code_under(layout.rules())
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
            |rules| {
                (self.key.wrapping_sub(expected.code_under(rules)) == layout.id()).then_some(())
            },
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
