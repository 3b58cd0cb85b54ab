//! Records that go through the quick pass together, with one choice of kernel and of rules.

use core::ops::Range;

use super::quick;
use super::quick::known::{Known, NOTHING, ONE_RUN};
use super::source::{Borrowed, LayoutSource};
use crate::format::{Format, with_rules};
use crate::kernel::{Job, Kernel, dispatch};
use crate::layout::Layout;

/// More than a 4 KiB page holds of most rows.
const CAPACITY: usize = u32::BITS as usize;

/// A queue of places in a page, each with the verdict of the quick pass on the record there.
#[derive(Clone, Default)]
pub(crate) struct Batch {
    records: [[u32; 2]; CAPACITY],
    /// A bit for each of `records` that the quick pass has not accepted.
    refused: u32,
    next: usize,
    end: usize,
}

impl Batch {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.end - self.next
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.next == self.end
    }

    /// Drops what is queued, and takes places in `page` from `next` until it is full or they end.
    #[inline(always)]
    pub fn refill<F: Format>(
        &mut self,
        layout: &Layout,
        page: &[u8],
        next: impl FnMut() -> Option<Range<usize>>,
    ) {
        assert!(u32::try_from(page.len()).is_ok());
        let source = Borrowed::<F>::new(layout, 0);
        if layout.plan().summary.is_one_run() {
            dispatch(Refill::<_, _, ONE_RUN>(source, page, next), self);
        } else {
            dispatch(Refill::<_, _, NOTHING>(source, page, next), self);
        }
    }

    /// The next place of a batch that is not empty, and whether its record is known to be valid.
    #[inline(always)]
    pub fn pop(&mut self) -> (Range<usize>, bool) {
        let index = self.next % CAPACITY;
        self.next += 1;
        let [start, end] = self.records[index];
        (start as usize..end as usize, self.refused >> index & 1 == 0)
    }
}

struct Refill<'a, F, N, const KNOWN: Known>(Borrowed<'a, F>, &'a [u8], N);

impl<F: Format, N: FnMut() -> Option<Range<usize>>, const KNOWN: Known> Job<&mut Batch>
    for Refill<'_, F, N, KNOWN>
{
    type Output = ();

    #[inline(always)]
    fn run(self, kernel: impl Kernel, batch: &mut Batch) {
        // In locals, which can stay in registers.
        let Self(source, page, mut next) = self;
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
                    batch.records[count] = [bytes.start as u32, bytes.end as u32];
                    if !quick::run_plan::<_, KNOWN>(kernel, source, rules, &page[bytes]) {
                        refused |= 1 << count;
                    }
                    count += 1;
                }
                (batch.refused, batch.end) = (refused, count);
            },
        );
    }
}
