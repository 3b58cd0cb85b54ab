//! Builds a tuple from the fields of other tuples by copying runs of their bytes. All the tuples
//! are in the contract dialect.

use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::ops::Range;

use crate::error::{Error, Result};
use crate::format::{WORD, contract, load};
use crate::kernel::{self, Span};
use crate::layout::{Layout, Place};
use crate::tuple::TupleView;

/// What one input gives to the output.
#[derive(Clone, Default)]
pub(super) struct Runs {
    bits: Vec<Bits>,
    /// The byte ranges to copy from the input's fixed area. They are consecutive in the output.
    values: Vec<Range<usize>>,
    /// The input's fields that have a slot. Their slots are consecutive in the output.
    slots: Vec<Place>,
}

/// A run of null bits that are adjacent within one word of the input and within one word of the
/// output.
#[derive(Clone, Copy)]
struct Bits {
    from: u32,
    to: u32,
    len: u32,
}

impl Runs {
    /// Adds the next field, which lies at `from` in the input and at `to` in the output.
    pub fn add(&mut self, from: Place, to: Place) {
        if let (Some(from), Some(to)) = (from.null_bit(), to.null_bit()) {
            match self.bits.last_mut() {
                Some(last) if last.from + last.len == from && from % 64 != 0 && to % 64 != 0 => {
                    last.len += 1
                }
                _ => self.bits.push(Bits { from, to, len: 1 }),
            }
        }
        let (start, end) = (from.offset as usize, (from.offset + from.width) as usize);
        match self.values.last_mut() {
            _ if from.width == 0 => self.slots.push(from),
            Some(last) if last.end == start => last.end = end,
            _ => self.values.push(start..end),
        }
    }
}

/// Appends a tuple of the layout `output`. Each of `inputs` must have the layout that its runs were
/// planned for.
#[inline(always)]
pub(super) fn copy_runs(
    output: &Layout,
    runs: &[Runs],
    inputs: &[TupleView<'_>],
    out: &mut Vec<u8>,
) -> Result<()> {
    let (start, form) = (out.len(), contract::RULES.slots);
    let mut slot_at = start + output.null_bitmap_size();
    kernel::append_zeros(out, output.null_bitmap_size() + output.var_count() * WORD, false);
    for (runs, input) in runs.iter().zip(inputs) {
        let input = input.as_bytes();
        for &Bits { from, to, len } in &runs.bits {
            let bits = u64::from_le_bytes(load(input, from as usize / 64 * WORD)) >> (from % 64);
            let at = start + to as usize / 64 * WORD;
            let word =
                u64::from_le_bytes(load(out, at)) | (bits & u64::MAX >> (64 - len)) << (to % 64);
            out[at..at + WORD].copy_from_slice(&word.to_le_bytes());
        }
        for run in &runs.values {
            kernel::append(out, &[], &input[run.clone()], false);
        }
    }

    let mut end = output.min_size() as u64;
    for (runs, input) in runs.iter().zip(inputs) {
        // Values that are adjacent in the input are gathered in `run`, and then copied at once.
        let (input, mut run) = (input.as_bytes(), 0..0);
        for place in &runs.slots {
            let is_null = input[usize::from(place.null_byte)] & place.null_mask != 0;
            let span = form.span(load(input, place.offset as usize));
            // NULLs occur at random, so a branch on them would be mispredicted. The slot of a NULL
            // can hold anything.
            let len = select_unpredictable(is_null, 0, span.len);
            let offset = select_unpredictable(is_null, run.end, span.offset as usize);
            if offset != run.end {
                flush(&input[run], end, out)?;
                run = offset..offset;
            }
            let slot = Span { offset: select_unpredictable(is_null, 0, end as u32), len };
            out[slot_at..slot_at + WORD].copy_from_slice(&form.slot(slot));
            (slot_at, run.end, end) =
                (slot_at + WORD, run.end + len as usize, end + u64::from(len));
        }
        flush(&input[run], end, out)?;
    }
    Ok(())
}

/// Appends `values`, unless the tuple would be too large. `end` is the size of the tuple including
/// these values.
#[inline(always)]
fn flush(values: &[u8], end: u64, out: &mut Vec<u8>) -> Result<()> {
    if !values.is_empty() {
        if end > contract::RULES.max_size as u64 {
            return Err(Error::limit("bytes in one tuple or row", contract::RULES.max_size));
        }
        kernel::append(out, &[], values, false);
    }
    Ok(())
}
