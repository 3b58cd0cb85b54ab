//! Tracks which required fields a builder still lacks. While fields arrive in stored order, this
//! costs only the increment of a counter.

use alloc::boxed::Box;
use alloc::vec;

use crate::layout::Layout;

#[derive(Clone)]
pub(super) struct Progress {
    /// The layout's id, plus the index of the first field after all those that were set or skipped.
    pub position: u64,
    first_position: u64,
    /// The position just after the last required field.
    pub complete_position: u64,
    /// For each index up to the number of fields, how many required fields lie before it.
    required_before: Box<[u32]>,
    /// How many required fields were skipped and have not been set since.
    owed: u32,
    /// For each field, whether it is counted in `owed`. All are false while `owed` is 0.
    passed_over: Box<[bool]>,
}

impl Progress {
    pub fn new(layout: &Layout) -> Self {
        let required_before = layout.nodes().iter().scan(0, |count, node| {
            *count += u32::from(!node.nullable);
            Some(*count)
        });
        let complete =
            layout.nodes().iter().rposition(|node| !node.nullable).map_or(0, |at| at + 1);
        Self {
            position: layout.id(),
            first_position: layout.id(),
            complete_position: layout.id() + complete as u64,
            required_before: [0].into_iter().chain(required_before).collect(),
            owed: 0,
            passed_over: vec![false; layout.nodes().len()].into(),
        }
    }

    #[inline(always)]
    fn next_index(&self) -> usize {
        (self.position - self.first_position) as usize
    }

    /// Notes that the field at `index` has its value.
    #[inline(always)]
    pub fn mark(&mut self, index: usize) {
        if index < self.next_index() {
            self.owed -= u32::from(core::mem::take(&mut self.passed_over[index]));
        } else {
            self.pass_over(index);
            self.position += 1;
        }
    }

    /// Advances to the field at `end`, unless the position is already there or further, and counts
    /// the required fields that it skips as owed.
    #[inline(always)]
    pub fn pass_over(&mut self, end: usize) {
        let start = self.next_index();
        if start < end {
            self.position = self.first_position + end as u64;
            let counts = &self.required_before[start..=end];
            if counts[0] != counts[end - start] {
                self.owed += counts[end - start] - counts[0];
                let flags = self.passed_over[start..end].iter_mut().zip(counts.windows(2));
                flags.for_each(|(flag, around)| *flag = around[0] != around[1]);
            }
        }
    }

    /// Returns whether the field at `index`, which must be a required one, has been set.
    pub fn is_marked(&self, index: usize) -> bool {
        index < self.next_index() && !self.passed_over[index]
    }

    #[inline(always)]
    pub fn is_complete(&self) -> bool {
        self.owed == 0 && self.position >= self.complete_position
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        if self.owed != 0 {
            self.owed = 0;
            self.passed_over.fill(false);
        }
    }
}
