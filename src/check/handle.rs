//! A field that was looked up once, and is then reached by one comparison.

use crate::error::{Error, ErrorKind, Result};
use crate::format::{Kind, Rules, WORD};
use crate::layout::{Layout, Place, Route};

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

    /// `place`, which is not widened and for which this holds under `rules`, with constants where there are any.
    #[inline(always)]
    pub(crate) fn refine(self, place: Place, rules: &Rules) -> Place {
        Place {
            width: self.kind.map_or(place.width, |kind| rules.field_width(kind, place.digits)),
            kind: self.kind.unwrap_or(place.kind),
            nullable: self.may_be_null && place.nullable,
            widening: None,
            ..place
        }
    }

    pub(super) const CODE_BITS: u32 = 5;

    /// From 1 to 31, and another for each expectation.
    #[inline(always)]
    pub(super) const fn code(self) -> u64 {
        let class = match self.kind {
            None => 1,
            Some(kind) => kind.class(),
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

/// A shown field of one layout, which is also the field at that position in any layout of its schema.
///
/// Its key is the layout's id, whose lowest 20 bits are always zero, plus a code:
///
/// ```text
/// | the layout's id: 44 | 0: 12 | the rules' id: 3 | class of the kind: 4 | may be NULL: 1 |
/// ```
///
/// A getter knows the code as a constant, so one comparison proves the layout, the rules and the type.
/// If the field is widened or not stored, all the lowest 20 bits are set, which no getter asks for.
#[derive(Clone, Copy, Debug)]
pub struct Handle {
    key: u64,
    ticket: Ticket,
    place: Place,
}

/// What finds a handle's field in other layouts. It is one word, so that a getter's slow way takes little code.
///
/// ```text
/// | the signature of the layouts that take the handle, or the id of the only one: 44 | position: 20 |
/// ```
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket(u64);

const _: () = assert!(Layout::ID_STEP == !Route::SIGNATURE_BITS + 1);

impl Ticket {
    /// The field's position, and the signature of the layouts that have it there.
    #[inline(always)]
    pub fn route(self) -> (usize, Option<u64>) {
        ((self.0 & !Route::SIGNATURE_BITS) as usize, Some(self.0))
    }

    /// The field's position among those that `layout` shows, or `None` if that has another schema.
    #[inline(always)]
    fn position_in(self, layout: &Layout) -> Option<usize> {
        let (index, owner) = (self.route().0, self.0 & Route::SIGNATURE_BITS);
        let is_taken = owner == layout.signature() || owner == layout.id();
        (is_taken && index < layout.shown().len()).then_some(index)
    }

    /// The field's position among those that `layout` shows.
    #[inline(always)]
    pub fn index_in(self, layout: &Layout) -> Result<usize> {
        self.position_in(layout).ok_or_else(foreign_handle)
    }

    /// The same, for a getter that has no way to fail.
    #[inline(always)]
    #[track_caller]
    pub fn index_or_panic(self, layout: &Layout) -> usize {
        match self.position_in(layout) {
            Some(index) => index,
            None => refuse_handle(),
        }
    }
}

impl Handle {
    /// `None` for a layout whose fields only the derives reach.
    pub(crate) fn new(layout: &Layout, index: usize, expected: Expected) -> Option<Self> {
        // All derived types share this id, so a handle could pass from one to another.
        if layout.id() == Layout::CONSTANT_ID {
            return None;
        }
        let place = layout.shown()[index];
        // No getter asks for this key, so such a handle proves only its layout.
        let unproven = Layout::ID_STEP - 1;
        let holds = layout.stores(place)
            && place.widening.is_none()
            && expected.admits(place.kind)
            && (expected.may_be_null || !place.nullable);
        let code = if holds { expected.code_under(layout.rules()) } else { unproven };
        // A reader knows that a nullable field was once required, and other layouts do not.
        let is_general = expected.may_be_null || !layout.schema().fields()[index].is_nullable();
        let owner = if is_general { layout.signature() } else { layout.id() };
        Some(Self { key: layout.id() + code, ticket: Ticket(owner | index as u64), place })
    }

    /// Whether `layout` has these rules, shows and stores the field at [its place](Self::place), and
    /// `expected` holds for it.
    #[inline(always)]
    pub(super) fn proves(&self, layout: &Layout, rules: &Rules, expected: Expected) -> bool {
        self.key.wrapping_sub(expected.code_under(rules)) == layout.id()
    }

    #[inline(always)]
    pub(crate) fn ticket(&self) -> Ticket {
        self.ticket
    }

    /// In the layout that made it.
    #[inline(always)]
    pub fn place(&self) -> Place {
        self.place
    }

    /// Whether `layout` made it. Only then is the field's type proven, and not just likely by a hash.
    #[inline(always)]
    pub(crate) fn is_of(&self, layout: &Layout) -> bool {
        self.key.wrapping_sub(layout.id()) < Layout::ID_STEP
    }
}

const FOREIGN: &str = "this column handle was made by another descriptor, whose schema differs: take \
    it from this one, or read older rows through an `Evolution`; a projection has handles of its own";

#[cold]
fn foreign_handle() -> Error {
    ErrorKind::SchemaMismatch(FOREIGN.into()).into()
}

#[cold]
#[track_caller]
fn refuse_handle() -> ! {
    panic!("{FOREIGN}")
}
