//! The way in for one record: which compiled form of the routine runs, if any need.

#![allow(unsafe_code)]

use super::known::{Known, NOTHING, ONE_GROUP, ONE_RUN};
use super::routine::{run_plan, words_are_good};
use crate::check::source::LayoutSource;
use crate::format::{Dialects, with_rules};
use crate::kernel::{Job, Kernel, dispatch};

/// Whether `bytes` are surely valid. A record with no slots is mostly settled with no call.
#[inline(always)]
pub(in crate::check) fn record<'a, S: LayoutSource<'a>>(source: S, bytes: &[u8]) -> bool {
    let plan = source.layout().plan();
    if bytes.len() == plan.summary.bare_size {
        return true;
    }
    if bytes.len() == plan.summary.flat_size {
        // SAFETY: that size is the fixed area's, and at least a word.
        return unsafe { words_are_good::<NOTHING>(plan, bytes) };
    }
    // Only the most common case is chosen in line, as every caller pays for the code.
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

/// The routine, compiled for what is known. For a plan that is one run most of its loops fall away,
/// and if the dialect is known too, it saves no registers.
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
