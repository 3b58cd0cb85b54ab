//! The two ways to check a record's slots: a tally and a walk. Both also find out which runs of
//! texts are not ASCII.

#![allow(unsafe_code)]

use core::hint::assert_unchecked;

use super::known::{Known, ONE_GROUP, ONE_RUN};
use super::text::Suspects;
use crate::format::WORD;
use crate::kernel::{GROUP, Kernel, SlotForm, Tally, Walk};
use crate::layout::{BORDER_BITS, CARRIED, FIRST_BORDER, Group, Layout};

/// Checks that the slots are in bounds and fit the variable area, in any order. This is enough for
/// a plan that is one run, where the area is all text or needs no check of its content.
///
/// # Safety
/// `bytes` must hold the fixed area of `layout`.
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
    // Most records have one group. Handling the first group separately saves them setting up a
    // loop.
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

/// Checks the slots of any plan by requiring the values to lie back to back, which reveals where
/// each run lies. It also checks the runs of decimals.
///
/// # Safety
/// `bytes` must hold the fixed area of `layout`.
#[inline(always)]
pub(super) unsafe fn walk_slots<const KNOWN: Known>(
    kernel: impl Kernel,
    layout: &Layout,
    form: SlotForm,
    bytes: &[u8],
) -> Option<Suspects> {
    let (plan, start) = (layout.plan(), layout.min_size() as u32);
    let (mut walk, mut runs) = (kernel.walk_from(start), Runs::new(start));
    let mut step = {
        #[inline(always)]
        |group: &Group| {
            // SAFETY: that is the caller's promise.
            let at = unsafe { start_of(group, bytes) };
            let ends = walk.step(bytes, at, &group.lanes, form);
            if KNOWN == ONE_RUN {
                return Some(());
            }
            let walked = bytes.get(..walk.end()?)?;
            // SAFETY: the walk has found no fault so far, and it started after the fixed area,
            // which has a slot.
            unsafe { runs.check(kernel, group, form, walked, ends) }
        }
    };
    // Most records have one group. Handling the first group separately saves them setting up a
    // loop.
    if let Some((first, others)) = plan.groups.split_first() {
        step(first)?;
        for group in if KNOWN == ONE_GROUP { &[] } else { others } {
            step(group)?;
        }
    }
    // Most formats allow bytes after the last value, but they are so rare that the exact pass is
    // left to handle them.
    if walk.end()? != bytes.len() {
        return None;
    }
    if KNOWN == ONE_RUN && plan.summary.starts_with_text {
        runs.suspects.test_run(kernel, bytes, start as usize);
    }
    Some(runs.suspects)
}

/// What a walk has learned about the runs in the groups that it has passed.
struct Runs {
    suspects: Suspects,
    /// Where the run of texts that continues into the next group starts.
    carried: u32,
    end: u32,
}

impl Runs {
    #[inline(always)]
    fn new(start: u32) -> Self {
        Self { suspects: Suspects::NONE, carried: start, end: start }
    }

    /// Checks the decimals of the next group, and tests the runs of texts that end in it.
    ///
    /// # Safety
    /// `ends` must come from a walk over `group` that has found no fault, and that started at the
    /// end of the fixed area of the group's layout. `bytes` must end where that walk has got to.
    #[inline(always)]
    unsafe fn check(
        &mut self,
        kernel: impl Kernel,
        group: &Group,
        form: SlotForm,
        bytes: &[u8],
        ends: [u32; GROUP],
    ) -> Option<()> {
        const { assert!(CARRIED == 0 && FIRST_BORDER == 1) };
        let mut borders = [self.carried; 2 + GROUP];
        borders[1] = self.end;
        borders[2..].copy_from_slice(&ends);
        let between = {
            #[inline(always)]
            |from: u8, to: u8| {
                // SAFETY: each run in a plan leads from one of the borders to a later one. In a
                // walk without faults, the borders ascend from the end of the fixed area, which has
                // a slot and so is at least a word long, up to the end of the walk.
                unsafe {
                    let [start, end] =
                        [from, to].map(|name| *borders.get_unchecked(usize::from(name)) as usize);
                    assert_unchecked(WORD <= end && start <= end && end <= bytes.len());
                    start..end
                }
            }
        };
        if group.has_decimals() {
            // SAFETY: the bytes reach past the fixed area.
            let at = unsafe { start_of(group, bytes) };
            if !kernel.have_decimal_sizes(bytes, at, &group.lanes, &group.decimals, form) {
                return None;
            }
            for run in group.decimal_runs() {
                if !kernel.have_digits(
                    &bytes[between(run.from, run.to)],
                    run.count.into(),
                    run.precision,
                ) {
                    return None;
                }
            }
        }
        let mut texts = group.text_runs;
        while texts != 0 {
            let run = between(texts as u8 % (1 << BORDER_BITS), texts as u8 >> BORDER_BITS);
            self.suspects.test_run(kernel, &bytes[..run.end], run.start);
            texts >>= u8::BITS;
        }
        (self.carried, self.end) =
            (between(group.open_run, group.open_run).start as u32, bytes.len() as u32);
        Some(())
    }
}

/// # Safety
/// `bytes` must hold the fixed area of the group's layout.
#[inline(always)]
unsafe fn start_of(group: &Group, bytes: &[u8]) -> usize {
    // SAFETY: a plan's groups lie in the fixed area.
    unsafe { assert_unchecked(group.at as usize + group.lanes.len() * WORD <= bytes.len()) };
    group.at as usize
}
