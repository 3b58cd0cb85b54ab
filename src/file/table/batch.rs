//! Loading the bytes of many rows into the CPU cache together, one stage of the lookup at a time.

use core::hint::black_box;

use super::part::Part;
use crate::file::format::Span;
use crate::file::storage::Fetch;

/// The number of rows whose loads are started before waiting for the first of them.
pub(super) const BATCH: usize = 32;

/// Loads the first cache lines of each slice. All the addresses are computed first, because the CPU
/// overlaps loads only if there are few instructions between them.
#[inline(always)]
pub(super) fn load_together<'a>(stretches: impl Iterator<Item = &'a [u8]>) {
    let mut batch: [&[u8]; BATCH] = [&[]; BATCH];
    batch.iter_mut().zip(stretches).for_each(|(place, bytes)| *place = bytes);
    let mut sum = 0;
    for bytes in batch.into_iter().filter(|bytes| !bytes.is_empty()) {
        sum = [0, 64, 128, 192].iter().fold(sum, |sum, &at| sum ^ bytes[at.min(bytes.len() - 1)]);
    }
    black_box(sum);
}

/// Loads the slots at these places, and then their rows.
#[inline(always)]
pub(super) fn load_records<'a, S: Fetch>(
    places: impl Iterator<Item = Option<(&'a Part<S>, Span, usize)>>,
) {
    let mut batch = [const { None }; BATCH];
    batch.iter_mut().zip(places).for_each(|(entry, place)| *entry = place);
    let places = batch.iter().flatten();
    load_together(places.clone().map(|(part, span, slot)| part.file.slot_ahead(span, *slot)));
    load_together(places.map(|(part, span, slot)| part.file.record_ahead(span, *slot)));
}
