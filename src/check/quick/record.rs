//! The one routine that runs any layout's [`Plan`].

#![allow(unsafe_code)]

use core::hint::assert_unchecked;

use super::text::Suspects;
use super::values::{fills_its_slot, is_decimal, is_other_scalar};
use crate::check::source::LayoutSource;
use crate::format::{Dialects, Kind, Rules, Scalar, Unscaled, WORD, load, with_rules};
use crate::kernel::{GROUP, Job, Kernel, SlotForm, Tally, Walk, dispatch};
use crate::layout::{Cell, Group, Layout, Place, Plan};

/// Whether `bytes` are surely valid. A record with no slots is mostly settled with no call.
#[inline(always)]
pub(in crate::check) fn record<'a, S: LayoutSource<'a>>(source: S, bytes: &[u8]) -> bool {
    let plan = source.layout().plan();
    if bytes.len() == plan.summary.flat_size {
        // SAFETY: that size is the fixed area's, and at least a word.
        return unsafe { words_are_good::<false>(plan, bytes) };
    }
    // Only the most common case is chosen in line, as every caller pays for the code.
    if plan.summary.is_one_run_under(S::Format::DIALECTS[0]) {
        dispatch(Record::<S, true, true>(source), bytes)
    } else {
        other_record(source, bytes)
    }
}

#[inline(never)]
fn other_record<'a, S: LayoutSource<'a>>(source: S, bytes: &[u8]) -> bool {
    if source.layout().plan().summary.is_one_run() {
        dispatch(Record::<S, true, false>(source), bytes)
    } else {
        dispatch(Record::<S, false, false>(source), bytes)
    }
}

/// The routine, compiled for what is known. For a plan that is one run most of its loops fall away,
/// and in the format's first dialect all need to save registers.
struct Record<S, const ONE_RUN: bool, const FIRST_DIALECT: bool>(S);

impl<'a, S: LayoutSource<'a>, const ONE_RUN: bool, const FIRST_DIALECT: bool> Job<&[u8]>
    for Record<S, ONE_RUN, FIRST_DIALECT>
{
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel, bytes: &[u8]) -> bool {
        let rules = if FIRST_DIALECT { S::Format::DIALECTS[0] } else { self.0.layout().rules() };
        with_rules::<S::Format, _>(
            rules,
            #[inline(always)]
            |rules| run_plan::<S, ONE_RUN>(kernel, self.0, rules, bytes),
        )
    }
}

/// `rules` are those of the layout. `ONE_RUN` is true only if its plan is one run.
#[inline(always)]
pub(in crate::check) fn run_plan<'a, S: LayoutSource<'a>, const ONE_RUN: bool>(
    kernel: impl Kernel,
    source: S,
    rules: &'static Rules,
    bytes: &[u8],
) -> bool {
    let layout = source.layout();
    let plan = layout.plan();
    if rules.starts_with_size() {
        return false;
    }
    if bytes.len() < plan.summary.least_size {
        return tiny_record_is_good(layout, bytes);
    }

    // The bitmap, bools and times.
    // SAFETY: `least_size` is the larger of the fixed area and a word.
    if !unsafe { words_are_good::<ONE_RUN>(plan, bytes) } {
        return false;
    }

    // The slots, and whether the texts are ASCII.
    // SAFETY: the record holds its fixed area.
    let suspects = unsafe {
        if ONE_RUN && !rules.contiguous {
            tally_slots(kernel, layout, rules.slots, bytes)
        } else {
            walk_slots::<ONE_RUN>(kernel, layout, rules.slots, bytes)
        }
    };
    let Some(suspects) = suspects else { return false };

    // Decimals and prefixes, whose slots are now known to be in bounds.
    // SAFETY: the record holds its fixed area, and every place below is one of the layout's.
    let cell = |place| unsafe { fixed_cell(layout, rules, bytes, place) };
    for bounded in if ONE_RUN { &[] } else { &*plan.bounded } {
        let is_good = match bounded.place.kind {
            Kind::Decimal => {
                let width = rules.field_width(Unscaled::KIND);
                is_decimal(cell(Place { width, ..bounded.place }), bounded)
            }
            _ => is_other_scalar(cell(bounded.place)),
        };
        if !is_good {
            return false;
        }
    }
    if rules.prefixed || rules.contiguous {
        let is_all_text = ONE_RUN && plan.summary.starts_with_text;
        for &place in layout.pointers() {
            let kind = if is_all_text { Kind::Text } else { place.kind };
            if !fills_its_slot(cell(Place { width: 0, kind, ..place }), place.nullable) {
                return false;
            }
        }
    }

    suspects == Suspects::NONE
        || look_closer::<S, ONE_RUN>(source, bytes, if ONE_RUN { Suspects::NONE } else { suspects })
}

/// For a plan that is one run: the variable area is all text, or needs no look at all.
///
/// # Safety
/// `bytes` hold the fixed area of `layout`.
#[inline(always)]
unsafe fn tally_slots(
    kernel: impl Kernel,
    layout: &Layout,
    form: SlotForm,
    bytes: &[u8],
) -> Option<Suspects> {
    let (plan, start) = (layout.plan(), layout.min_size());
    // SAFETY: that is the caller's promise.
    unsafe { assert_unchecked(start <= bytes.len()) };
    let mut tally = kernel.tally_in(start as u32, i32::try_from(bytes.len()).ok()? as u32);
    let mut add = {
        #[inline(always)]
        // SAFETY: as above.
        |group: &Group| tally.add(bytes, unsafe { start_of(group, bytes) }, &group.lanes, form)
    };
    // Most records have one group, and are spared the setting up of a loop.
    if let Some((first, others)) = plan.groups.split_first() {
        add(first);
        for group in others {
            add(group);
        }
    }
    let mut suspects = tally.fits().then_some(Suspects::NONE)?;
    if plan.summary.starts_with_text {
        suspects.test_run(kernel, bytes, start);
    }
    Some(suspects)
}

/// For any plan: finds where each run lies, by holding the values to lie back to back.
///
/// # Safety
/// `bytes` hold the fixed area of `layout`.
#[inline(always)]
unsafe fn walk_slots<const ONE_RUN: bool>(
    kernel: impl Kernel,
    layout: &Layout,
    form: SlotForm,
    bytes: &[u8],
) -> Option<Suspects> {
    let (plan, mut suspects) = (layout.plan(), Suspects::NONE);
    let (mut run_start, mut in_text) = (layout.min_size(), plan.summary.starts_with_text);
    let mut walk = kernel.walk_from(run_start as u32);
    for group in plan.groups.iter() {
        // SAFETY: that is the caller's promise.
        let ends = walk.step(bytes, unsafe { start_of(group, bytes) }, &group.lanes, form);
        let mut turns = if ONE_RUN { 0 } else { group.turns };
        while turns != 0 {
            let end = ends[turns.trailing_zeros() as usize % GROUP] as usize;
            if in_text {
                // The walk may have gone astray, which shows only at its end.
                let run = bytes.get(..end).filter(|_| run_start.max(WORD) <= end)?;
                suspects.test_run(kernel, run, run_start);
            }
            (run_start, in_text, turns) = (end, !in_text, turns & (turns - 1));
        }
    }
    // Bytes after the last value are valid in most formats, but so rare that the exact pass has them.
    if walk.end()? != bytes.len() {
        return None;
    }
    if in_text {
        suspects.test_run(kernel, bytes, run_start);
    }
    Some(suspects)
}

/// # Safety
/// `bytes` hold the fixed area of the group's layout.
#[inline(always)]
unsafe fn start_of(group: &Group, bytes: &[u8]) -> usize {
    // SAFETY: a plan's groups lie in the fixed area.
    unsafe { assert_unchecked(group.at as usize + group.lanes.len() * WORD <= bytes.len()) };
    group.at as usize
}

/// # Safety
/// `bytes` hold the fixed area of the plan's layout, and at least a word.
#[inline(always)]
unsafe fn words_are_good<const ONE_RUN: bool>(plan: &Plan, bytes: &[u8]) -> bool {
    let word = |at: u32| {
        // SAFETY: a plan's words lie in the fixed area, or else at 0.
        unsafe { assert_unchecked(at as usize + WORD <= bytes.len()) };
        u64::from_le_bytes(load(bytes, at as usize))
    };
    let [first, second] = &plan.summary.first_words;
    if word(first.at) & first.bits != 0 || word(second.at) & second.bits != 0 {
        return false;
    }
    for test in if ONE_RUN { &[] } else { &*plan.words } {
        if word(test.at) & test.bits > test.limit {
            return false;
        }
    }
    true
}

/// Less than a word has no room for anything that needs a check but bools, which one word covers.
#[cold]
#[inline(never)]
fn tiny_record_is_good(layout: &Layout, bytes: &[u8]) -> bool {
    let word = || bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.len() == layout.min_size() && word() & layout.plan().summary.first_words[0].bits == 0
}

/// A cell in which the compiler needs no bounds checks for the fixed area. A debug build keeps them.
///
/// # Safety
/// `bytes` hold the fixed area of `layout`, which stores `place`.
#[inline(always)]
pub(in crate::check) unsafe fn fixed_cell<'a>(
    layout: &'a Layout,
    rules: &'static Rules,
    bytes: &'a [u8],
    place: Place,
) -> Cell<'a> {
    let cell = Cell::of_field(layout, rules, bytes, place);
    // SAFETY: the field's own part and its null bit lie in the fixed area.
    unsafe {
        assert_unchecked(cell.at + place.fixed_size() <= bytes.len());
        assert_unchecked(cell.null_byte < bytes.len());
    }
    cell
}

/// Keeps the rarer work, and the registers that it needs, out of its caller. One run need not be named.
#[inline(never)]
fn look_closer<'a, S: LayoutSource<'a>, const ONE_RUN: bool>(
    source: S,
    bytes: &[u8],
    suspects: Suspects,
) -> bool {
    let whole_area = Suspects::only(source.layout().min_size(), bytes.len());
    dispatch(Texts(source, if ONE_RUN { whole_area } else { suspects }), bytes)
}

/// The texts of a record that has passed all other checks, but has some beyond ASCII.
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
