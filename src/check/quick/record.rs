//! The entry point of the quick pass for a record. It chooses which specialised form of the routine
//! to run, if the record needs one at all.

#![allow(unsafe_code)]

use super::known::{Known, NOTHING, ONE_GROUP, ONE_RUN};
use super::routine::{run_plan, words_are_good};
use crate::check::source::LayoutSource;
use crate::format::{Dialects, with_rules};
use crate::kernel::{Job, Kernel, dispatch};

/// Returns `true` only if `bytes` are valid. Most records without slots are decided without a call.
#[inline(always)]
pub(in crate::check) fn record<'a, S: LayoutSource<'a>>(source: S, bytes: &[u8]) -> bool {
    let plan = source.layout().plan();
    if bytes.len() == plan.summary.bare_size {
        return true;
    }
    if bytes.len() == plan.summary.flat_size {
        // SAFETY: `flat_size` is the size of the fixed area, and is at least a word.
        return unsafe { words_are_good::<NOTHING>(plan, bytes) };
    }
    // Only the most common case is tested inline, because this code is copied into every caller.
    if plan.summary.is_one_run_under(S::Format::DIALECTS[0]) {
        dispatch(Record::<S, ONE_RUN, true>(source), bytes)
    } else {
        other_record(source, bytes)
    }
}

#[inline(never)]
fn other_record<'a, S: LayoutSource<'a>>(source: S, bytes: &[u8]) -> bool {
    let (layout, first_dialect) = (source.layout(), S::Format::DIALECTS[0]);
    if layout.plan().summary.is_one_group_under(first_dialect) {
        dispatch(Record::<S, ONE_GROUP, true>(source), bytes)
    } else if layout.plan().summary.is_one_run() {
        dispatch(Record::<S, ONE_RUN, false>(source), bytes)
    } else {
        dispatch(Record::<S, NOTHING, false>(source), bytes)
    }
}

/// The routine, specialised for what is known at compile time. If the plan is one run, most of its
/// loops are removed. If the dialect is known too, it does not need to save any registers.
struct Record<S, const KNOWN: Known, const FIRST_DIALECT: bool>(S);

impl<'a, S: LayoutSource<'a>, const KNOWN: Known, const FIRST_DIALECT: bool> Job<&[u8]>
    for Record<S, KNOWN, FIRST_DIALECT>
{
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel, bytes: &[u8]) -> bool {
        let rules = if FIRST_DIALECT { S::Format::DIALECTS[0] } else { self.0.layout().rules() };
        with_rules::<S::Format, _>(
            rules,
            #[inline(always)]
            |rules| run_plan::<S, KNOWN>(kernel, self.0, rules, bytes),
        )
    }
}
