//! The two ways through a record's slots. Each also finds which runs of texts are not ASCII.

#![allow(unsafe_code)]

use core::hint::assert_unchecked;

use super::text::Suspects;
use crate::format::WORD;
use crate::kernel::{GROUP, Kernel, SlotForm, Tally, Walk};
use crate::layout::{Group, Layout};

/// For a plan that is one run: the variable area is all text, or needs no look at all.
///
/// # Safety
/// `bytes` hold the fixed area of `layout`.
#[inline(always)]
pub(super) unsafe fn tally_slots(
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
pub(super) unsafe fn walk_slots<const ONE_RUN: bool>(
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
