//! The one routine that runs any layout's [`Plan`].

#![allow(unsafe_code)]

use core::hint::assert_unchecked;

use super::known::{Known, NOTHING, ONE_RUN};
use super::slots::{tally_slots, walk_slots};
use super::text::Suspects;
use super::values::{fills_its_slot, is_decimal, is_other_scalar};
use crate::check::cell::fixed_cell;
use crate::check::source::LayoutSource;
use crate::format::{Kind, Rules, Scalar, Unscaled, WORD, load, with_rules};
use crate::kernel::{Job, Kernel, dispatch};
use crate::layout::{Layout, Place, Plan};

/// Returns `true` only if `bytes` are valid. `rules` must be the layout's rules, and `KNOWN` must
/// be true of its plan.
#[inline(always)]
pub(super) fn run_plan<'a, S: LayoutSource<'a>, const KNOWN: Known>(
    kernel: impl Kernel,
    source: S,
    rules: &'static Rules,
    bytes: &[u8],
) -> bool {
    let layout = source.layout();
    let plan = layout.plan();
    // MuduDB's nested structs start with their own size. A plan has no test for that, so they go to
    // the exact pass.
    if rules.starts_with_size() {
        return false;
    }
    if bytes.len() < plan.summary.least_size {
        return tiny_record_is_good(layout, bytes);
    }

    // Check the null bitmap, the bools and the times.
    // SAFETY: `least_size` is the larger of the fixed area and a word.
    if !unsafe { words_are_good::<KNOWN>(plan, bytes) } {
        return false;
    }

    // Check the slots, and find out whether the texts are ASCII.
    // SAFETY: the record holds its fixed area.
    let suspects = unsafe {
        if KNOWN == ONE_RUN && !rules.contiguous {
            tally_slots(kernel, layout, rules.slots, bytes)
        } else {
            walk_slots::<KNOWN>(kernel, layout, rules.slots, bytes)
        }
    };
    let suspects = match suspects {
        Some(suspects) => suspects,
        // The room reserved for decimals leaves gaps, which make a walk fail. A tally accepts gaps
        // but cannot tell where the runs lie, so each text is then checked separately.
        None if KNOWN != ONE_RUN && rules.reserves_decimals => {
            // SAFETY: as above.
            let Some(_) = (unsafe { tally_slots(kernel, layout, rules.slots, bytes) }) else {
                return false;
            };
            Suspects::SEVERAL
        }
        None => return false,
    };

    // Check the other scalars and the prefixes, whose slots are now known to be in bounds.
    // SAFETY: the record holds its fixed area, and every place below is one of the layout's.
    let cell = |place| unsafe { fixed_cell(layout, rules, bytes, place) };
    for bounded in if KNOWN == NOTHING { &*plan.bounded } else { &[] } {
        let is_good = match bounded.place.kind {
            Kind::Decimal => {
                let width = rules.field_width(Unscaled::KIND, bounded.place.digits);
                is_decimal(cell(Place { width, ..bounded.place }), bounded)
            }
            _ => is_other_scalar(cell(bounded.place)),
        };
        if !is_good {
            return false;
        }
    }
    debug_assert!(rules.prefixed == rules.contiguous, "no plan has one without the other");
    if rules.prefixed {
        let is_all_text = KNOWN == ONE_RUN && plan.summary.starts_with_text;
        for &place in layout.pointers() {
            let kind = if is_all_text { Kind::Text } else { place.kind };
            if !fills_its_slot(cell(Place { width: 0, kind, ..place }), place.nullable) {
                return false;
            }
        }
    }

    // Check that any text that is not ASCII is UTF-8.
    suspects == Suspects::NONE
        || look_closer::<S, KNOWN>(
            source,
            bytes,
            if KNOWN == ONE_RUN { Suspects::NONE } else { suspects },
        )
}

/// # Safety
/// `bytes` must hold the fixed area of the plan's layout, and be at least a word long.
#[inline(always)]
pub(super) unsafe fn words_are_good<const KNOWN: Known>(plan: &Plan, bytes: &[u8]) -> bool {
    let word = |at: u32| {
        // SAFETY: a plan's words lie in the fixed area, or else at 0.
        unsafe { assert_unchecked(at as usize + WORD <= bytes.len()) };
        u64::from_le_bytes(load(bytes, at as usize))
    };
    let [first, second] = &plan.summary.first_words;
    if word(first.at) & first.bits != 0 || word(second.at) & second.bits != 0 {
        return false;
    }
    for test in if KNOWN == ONE_RUN { &[] } else { &*plan.words } {
        if word(test.at) & test.bits > test.limit {
            return false;
        }
    }
    true
}

/// Checks a record that is shorter than `least_size`. If it is valid it is shorter than a word, so
/// only its bools need a check, and one word test covers them all.
#[cold]
#[inline(never)]
fn tiny_record_is_good(layout: &Layout, bytes: &[u8]) -> bool {
    let word = || bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.len() == layout.min_size() && word() & layout.plan().summary.first_words[0].bits == 0
}

/// Checks the texts that are not ASCII. It is out of line to keep this rarer work, and the
/// registers it needs, out of its caller. With `ONE_RUN`, the whole variable area is checked, so
/// the caller need not keep track of `suspects`.
#[inline(never)]
fn look_closer<'a, S: LayoutSource<'a>, const KNOWN: Known>(
    source: S,
    bytes: &[u8],
    suspects: Suspects,
) -> bool {
    let whole_area = Suspects::only(source.layout().min_size(), bytes.len());
    dispatch(Texts(source, if KNOWN == ONE_RUN { whole_area } else { suspects }), bytes)
}

/// Checks the texts of a record for UTF-8, once it has passed all other checks and has turned out
/// to hold text that is not ASCII.
struct Texts<S>(S, Suspects);

impl<'a, S: LayoutSource<'a>> Job<&[u8]> for Texts<S> {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel, bytes: &[u8]) -> bool {
        let (layout, suspects) = (self.0.layout(), self.1);
        let slots = layout.plan().texts.iter().map(|&at| at as usize);
        with_rules::<S::Format, _>(
            layout.rules(),
            #[inline(always)]
            |rules| suspects.are_utf8(kernel, rules, bytes, slots),
        )
    }
}
