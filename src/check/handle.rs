//! Handles: a field is looked up once, and after that one comparison suffices to read it.

use crate::error::{Error, ErrorKind, Result};
use crate::format::{Kind, Rules, WORD};
use crate::layout::{Layout, Place, Route};

/// What a getter's Rust type implies about its field. Once that is proven, the compiler can treat
/// it as constant.
#[derive(Clone, Copy, PartialEq)]
pub struct Expected {
    /// The field's kind, if the Rust type alone determines it.
    kind: Option<Kind>,
    pub(crate) may_be_null: bool,
}

/// An [`Expected`] as a type.
pub(crate) trait Expects {
    const EXPECTED: Expected;
}

impl Expected {
    /// Expects a value of any kind that is not NULL.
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

    /// Returns the size, if the kind is a scalar of at most a word. Every format stores such a
    /// scalar inline in a list.
    #[inline(always)]
    pub(super) fn small_size(self) -> Option<u32> {
        self.kind.and_then(Kind::size).filter(|&size| size <= WORD as u32)
    }

    #[inline(always)]
    pub(super) fn admits(self, kind: Kind) -> bool {
        self.kind.is_none_or(|expected| expected == kind)
    }

    /// Returns `place` with each part that this expectation determines replaced by a constant. The
    /// expectation must hold for `place` under `rules`, and the place must not be widened.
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

    /// Returns a number from 1 to 31 that is different for each expectation.
    #[inline(always)]
    pub(super) const fn code(self) -> u64 {
        let class = match self.kind {
            None => 1,
            Some(kind) => kind.class(),
        };
        class << 1 | self.may_be_null as u64
    }

    /// Returns what a handle's key adds to its layout's id. The number is different for each
    /// combination of rules and expectation.
    #[inline(always)]
    fn code_under(self, rules: &Rules) -> u64 {
        const { assert!(Rules::MAX_COUNT << Self::CODE_BITS < Layout::ID_STEP) };
        u64::from(rules.id) << Self::CODE_BITS | self.code()
    }
}

/// A shown field of one layout. It also stands for the field at the same position in any other
/// layout of that schema.
///
/// Its key is the layout's id, whose lowest 20 bits are always zero, plus a code:
///
/// ```text
/// | the layout's id: 44 | 0: 12 | the rules' id: 3 | class of the kind: 4 | may be NULL: 1 |
/// ```
///
/// A getter knows the code as a constant, so one comparison proves the layout, the rules and the
/// type. If the field is widened or not stored, all the lowest 20 bits are set. No getter has that
/// code, so the comparison always fails.
#[derive(Clone, Copy, Debug)]
pub struct Handle {
    key: u64,
    ticket: Ticket,
    place: Place,
}

/// The part of a handle that finds its field in other layouts. It is one word, so that a getter's
/// slow path takes little code.
///
/// ```text
/// | the signature of the layouts that take the handle, or the id of the only one: 44 | position: 20 |
/// ```
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket(u64);

const _: () = assert!(Layout::ID_STEP == !Route::SIGNATURE_BITS + 1);

impl Ticket {
    /// Returns the field's position, and the signature of the layouts that have the field there.
    #[inline(always)]
    pub fn route(self) -> (usize, Option<u64>) {
        ((self.0 & !Route::SIGNATURE_BITS) as usize, Some(self.0))
    }

    /// Returns the field's position among the shown fields of `layout`, or `None` if `layout` has
    /// another schema.
    #[inline(always)]
    fn position_in(self, layout: &Layout) -> Option<usize> {
        let (index, owner) = (self.route().0, self.0 & Route::SIGNATURE_BITS);
        let is_taken = owner == layout.signature() || owner == layout.id();
        (is_taken && index < layout.shown().len()).then_some(index)
    }

    /// Returns the field's position among the shown fields of `layout`. Fails if `layout` has
    /// another schema.
    #[inline(always)]
    pub fn index_in(self, layout: &Layout) -> Result<usize> {
        self.position_in(layout).ok_or_else(foreign_handle)
    }

    /// Does the same as `index_in`, but panics, for a getter that cannot return an error.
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
    /// Returns `None` for a constant layout, whose fields only derived code reads.
    pub(crate) fn new(layout: &Layout, index: usize, expected: Expected) -> Option<Self> {
        // All derived types share this id, so a handle of one type would be accepted by another.
        if layout.id() == Layout::CONSTANT_ID {
            return None;
        }
        let place = layout.shown()[index];
        // No getter compares with this code, so a handle that has it proves only which layout made
        // it.
        let unproven = Layout::ID_STEP - 1;
        let holds = layout.stores(place)
            && place.widening.is_none()
            && expected.admits(place.kind)
            && (expected.may_be_null || !place.nullable);
        let code = if holds { expected.code_under(layout.rules()) } else { unproven };
        // A matched layout can know that a nullable field is stored as required. Other layouts of
        // the schema do not, so a handle that relies on this is tied to this layout's id.
        let is_general = expected.may_be_null || !layout.schema().fields()[index].is_nullable();
        let owner = if is_general { layout.signature() } else { layout.id() };
        Some(Self { key: layout.id() + code, ticket: Ticket(owner | index as u64), place })
    }

    /// Returns whether the handle proves that `layout` has these rules, that it shows and stores
    /// the field at [its place](Self::place), and that `expected` holds for the field.
    #[inline(always)]
    pub(super) fn proves(&self, layout: &Layout, rules: &Rules, expected: Expected) -> bool {
        self.key.wrapping_sub(expected.code_under(rules)) == layout.id()
    }

    #[inline(always)]
    pub(crate) fn ticket(&self) -> Ticket {
        self.ticket
    }

    /// Returns the field's place in the layout that made the handle.
    #[inline(always)]
    pub fn place(&self) -> Place {
        self.place
    }

    /// Returns whether `layout` made this handle. Only then is the field's type proven. With any
    /// other layout, only a hash suggests that the type is right.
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
