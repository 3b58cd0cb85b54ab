//! Handles for several fields, which are looked up once and after that need one test for all of
//! them.

use super::handle::{Expected, Handle};
use crate::format::{Format, Rules, in_dialect};
use crate::layout::{Layout, Place};

/// The largest number of fields that one `Handles` can hold.
const CAPACITY: usize = 16;

/// How many expectations fit in one word of a signature.
const PER_WORD: usize = (u64::BITS / Expected::CODE_BITS) as usize;

/// What the Rust types of several getters imply about their fields.
#[derive(Clone, Copy)]
pub struct Expectations {
    each: &'static [Expected],
    /// The codes of `each`, packed together. No other list of expectations has the same signature.
    signature: [u64; 2],
}

impl Expectations {
    pub(crate) const fn new(each: &'static [Expected]) -> Self {
        assert!(!each.is_empty() && each.len() <= CAPACITY);
        let (mut signature, mut index) = ([0; 2], 0);
        while index < each.len() {
            let shift = (index % PER_WORD) as u32 * Expected::CODE_BITS;
            signature[index / PER_WORD] |= each[index].code() << shift;
            index += 1;
        }
        Self { each, signature }
    }

    pub(crate) const fn has_nullable(&self) -> bool {
        let mut index = 0;
        while index < self.each.len() && !self.each[index].may_be_null {
            index += 1;
        }
        index < self.each.len()
    }
}

/// The handles of several shown fields of one layout.
#[derive(Clone, Copy)]
pub(crate) struct Handles {
    /// Identifies the layout and its rules, and proves that the expectations in `signature` hold
    /// for the fields. It is `u64::MAX` if they were not proven.
    key: u64,
    signature: [u64; 2],
    /// Unused entries repeat the last handle.
    each: [Handle; CAPACITY],
}

impl Handles {
    /// Panics unless there is one handle for each expectation.
    pub fn new(layout: &Layout, handles: &[Handle], expectations: Expectations) -> Self {
        assert_eq!(handles.len(), expectations.each.len());
        let mut pairs = handles.iter().zip(expectations.each);
        let is_proven =
            pairs.all(|(handle, &expected)| handle.proves(layout, layout.rules(), expected));
        Self {
            key: if is_proven { key_of(layout.id(), layout.rules()) } else { u64::MAX },
            signature: expectations.signature,
            each: core::array::from_fn(|index| handles[index.min(handles.len() - 1)]),
        }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &Handle {
        &self.each[index]
    }

    /// Calls `then` if the handles prove that the layout with `layout_id` shows and stores all the
    /// fields, and that the expectations hold for them. If not, calls `otherwise`.
    #[inline(always)]
    pub fn unlock<F: Format, S, R>(
        &self,
        layout_id: u64,
        expectations: Expectations,
        state: S,
        then: impl FnOnce(S, Unlocked<'_>) -> R,
        otherwise: impl FnOnce(S) -> R,
    ) -> R {
        let Expectations { each: expected, signature } = expectations;
        let is_expected = self.signature[0] == signature[0]
            && (expected.len() <= PER_WORD || self.signature[1] == signature[1]);
        in_dialect::<F, _, _, _>(
            state,
            #[inline(always)]
            |rules| (is_expected && self.key == key_of(layout_id, rules)).then_some(()),
            #[inline(always)]
            |state, rules, ()| then(state, Unlocked { handles: self, expected, rules }),
            otherwise,
        )
    }
}

#[inline(always)]
fn key_of(layout_id: u64, rules: &Rules) -> u64 {
    layout_id + u64::from(rules.id)
}

/// The fields that [`Handles::unlock`] has proven, and the rules of their layout.
#[derive(Clone, Copy)]
pub(crate) struct Unlocked<'h> {
    handles: &'h Handles,
    expected: &'static [Expected],
    pub rules: &'static Rules,
}

impl Unlocked<'_> {
    /// Returns a field's place, refined by its expectation, and whether the field may be NULL.
    #[inline(always)]
    pub fn place(self, index: usize) -> (Place, bool) {
        let expected = self.expected[index];
        (expected.refine(self.handles.each[index].place(), self.rules), expected.may_be_null)
    }
}
