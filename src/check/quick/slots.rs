//! The two ways through a record's slots. Each also finds which runs of texts are not ASCII.

#![allow(unsafe_code)]

use core::hint::assert_unchecked;

use super::text::Suspects;
use crate::format::WORD;
use crate::kernel::{GROUP, Kernel, SlotForm, Tally, Walk};
use crate::layout::{BORDER_BITS, CARRIED, FIRST_BORDER, Group, Layout};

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

/// For any plan: finds where each run lies, by holding the values to lie back to back, and checks
/// the runs of decimals.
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
    let mut walk = kernel.walk_from(layout.min_size() as u32);
    let mut borders = [0; 1 << BORDER_BITS];
    let [carried, first] = [CARRIED, FIRST_BORDER].map(usize::from);
    borders[first] = layout.min_size() as u32;
    for group in plan.groups.iter() {
        // SAFETY: that is the caller's promise.
        let at = unsafe { start_of(group, bytes) };
        let ends = walk.step(bytes, at, &group.lanes, form);
        if ONE_RUN {
            continue;
        }
        borders[first + 1..][..GROUP].copy_from_slice(&ends);
        let border = |name: u32| borders[name as usize % borders.len()] as usize;
        // The walk may have gone astray, which shows only at its end. So runs are held to the bytes.
        if !group.decimal_runs().is_empty() {
            if !kernel.have_decimal_sizes(bytes, at, &group.lanes, &group.decimals, form) {
                return None;
            }
            for run in group.decimal_runs() {
                let values = bytes.get(border(run.from.into())..border(run.to.into()))?;
                if !kernel.have_digits(values, run.count.into(), run.precision) {
                    return None;
                }
            }
        }
        let mut runs = group.text_runs;
        while runs != 0 {
            let (start, end) = (border(runs), border(runs >> BORDER_BITS));
            suspects.test_run(kernel, bytes.get(..end).filter(|_| start.max(WORD) <= end)?, start);
            runs >>= u8::BITS;
        }
        (borders[carried], borders[first]) = (border(group.open_run.into()) as u32, ends[GROUP - 1]);
    }
    // Bytes after the last value are valid in most formats, but so rare that the exact pass has them.
    if walk.end()? != bytes.len() {
        return None;
    }
    if ONE_RUN && plan.summary.starts_with_text {
        suspects.test_run(kernel, bytes, layout.min_size());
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
