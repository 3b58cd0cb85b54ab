//! Records that go through the quick pass together, with one choice of kernel and of rules.

#![allow(unsafe_code)]

use super::quick::known::{Known, NOTHING, ONE_RUN};
use super::record::Checked;
use super::source::{Borrowed, LayoutSource};
use super::{exact, quick};
use crate::error::Result;
use crate::format::{Format, with_rules};
use crate::kernel::{Job, Kernel, dispatch};
use crate::layout::Layout;

/// More than a 4 KiB page holds of most rows.
const CAPACITY: usize = u32::BITS as usize;

/// A queue of records, each of which comes out checked.
#[derive(Clone)]
pub(crate) struct Batch<'a, F> {
    source: Borrowed<'a, F>,
    records: [&'a [u8]; CAPACITY],
    /// A bit for each of `records` that the quick pass has not accepted.
    refused: u32,
    next: usize,
    end: usize,
}

impl<'a, F: Format> Batch<'a, F> {
    pub fn new(layout: &'a Layout) -> Self {
        let source = Borrowed::new(layout, 0);
        Self { source, records: [&[]; CAPACITY], refused: u32::MAX, next: 0, end: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.end - self.next
    }

    /// Drops what is queued, and takes records from `next` until it is full or they end.
    #[inline(always)]
    pub fn refill(&mut self, next: impl FnMut() -> Option<&'a [u8]>) {
        if self.source.layout().plan().summary.is_one_run() {
            dispatch(Refill::<_, ONE_RUN>(next), self);
        } else {
            dispatch(Refill::<_, NOTHING>(next), self);
        }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Result<Checked<'a, Borrowed<'a, F>>>> {
        if self.next == self.end {
            return None;
        }
        let index = self.next % CAPACITY;
        self.next += 1;
        let bytes = self.records[index];
        if self.refused >> index & 1 != 0
            && let Err(error) = exact::record(self.source.layout(), bytes)
        {
            return Some(Err(error));
        }
        // SAFETY: one of the two passes has accepted them.
        Some(Ok(unsafe { Checked::new_unchecked(self.source, bytes) }))
    }
}

struct Refill<N, const KNOWN: Known>(N);

impl<'a, F: Format, N: FnMut() -> Option<&'a [u8]>, const KNOWN: Known> Job<&mut Batch<'a, F>>
    for Refill<N, KNOWN>
{
    type Output = ();

    #[inline(always)]
    fn run(self, kernel: impl Kernel, batch: &mut Batch<'a, F>) {
        // In locals, which can stay in registers.
        let (source, mut next) = (batch.source, self.0);
        // In this state, a panic in the caller's closure leaves nothing to pop.
        (batch.next, batch.end) = (0, 0);
        with_rules::<F, _>(
            source.layout().rules(),
            #[inline(always)]
            |rules| {
                let (mut count, mut refused) = (0, 0);
                while count < CAPACITY
                    && let Some(bytes) = next()
                {
                    batch.records[count] = bytes;
                    if !quick::run_plan::<_, KNOWN>(kernel, source, rules, bytes) {
                        refused |= 1 << count;
                    }
                    count += 1;
                }
                (batch.refused, batch.end) = (refused, count);
            },
        );
    }
}
