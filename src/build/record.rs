//! The memory that a builder reuses: the bytes of one whole record, and which fields it has.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::draft::{Draft, check_required};
use super::key::SetKey;
use super::pending::write_own_size;
use super::progress::Progress;
use super::sink::Sink;
use crate::error::{Error, Result};
use crate::format::{Format, Rules, in_dialect};
use crate::layout::{Layout, Place};

/// Every method takes the layout that the record was made for.
#[derive(Clone)]
pub(super) struct Record {
    progress: Progress,
    draft: Draft,
    buffer: Vec<u8>,
    blank: Box<[u8]>,
    blank_draft: Draft,
}

impl Record {
    pub fn new(layout: &Layout) -> Self {
        let mut buffer = Vec::new();
        Draft::write_blank(layout, &mut buffer);
        Self {
            progress: Progress::new(layout),
            draft: Draft::new(layout),
            blank_draft: Draft::new(layout),
            blank: buffer.as_slice().into(),
            buffer,
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.buffer.truncate(self.blank.len());
        self.buffer.copy_from_slice(&self.blank);
        self.progress.clear();
        self.draft = self.blank_draft;
    }

    #[inline(always)]
    #[track_caller]
    pub fn set<F: Format, K: SetKey<V>, V>(
        &mut self,
        layout: &Layout,
        key: K,
        value: V,
    ) -> Result<()> {
        let position = self.progress.position;
        in_dialect::<F, _, _, _>(
            (self, value),
            #[inline(always)]
            |rules| key.place_in_turn(position, rules),
            #[inline(always)]
            |(this, value), rules, place| {
                this.set_in_turn::<K, V>(layout, rules, position, place, &value)
            },
            #[inline(always)]
            |(this, value)| {
                let index = layout.shown()[key.shown_index(layout)?].index;
                this.set_by_index::<K, V>(layout, index, value)
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn set_in_turn<K: SetKey<V>, V>(
        &mut self,
        layout: &Layout,
        rules: &'static Rules,
        position: u64,
        place: Place,
        value: &V,
    ) -> Result<()> {
        self.draft.step_on(place);
        let sink = Sink::of_field(layout, rules, &mut self.buffer, 0, place);
        if let Err(error) = K::write(value, sink) {
            return Err(self.failed(layout, place.index, error));
        }
        self.progress.position = position + 1;
        Ok(())
    }

    #[inline(never)]
    fn set_by_index<K: SetKey<V>, V>(
        &mut self,
        layout: &Layout,
        index: u32,
        value: V,
    ) -> Result<()> {
        self.set_with(layout, layout.places()[index as usize], |sink| K::write(&value, sink))
    }

    #[inline(always)]
    pub fn set_with(
        &mut self,
        layout: &Layout,
        place: Place,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<()> {
        match write(self.draft.sink(layout, layout.rules(), &mut self.buffer, 0, place)) {
            Ok(()) => self.progress.mark(place.index as usize),
            Err(error) => return Err(self.failed(layout, place.index, error)),
        }
        Ok(())
    }

    /// The draft has stepped on to the field, so no earlier one may come in turn any more.
    #[cold]
    fn failed(&mut self, layout: &Layout, index: u32, error: Error) -> Error {
        self.progress.pass_over(index as usize + 1);
        layout.blame(layout.places()[index as usize], error)
    }

    pub fn nested_sink<'w>(&'w mut self, layout: &'w Layout, place: Place) -> Sink<'w> {
        self.progress.pass_over(place.index as usize + 1);
        let sink = self.draft.sink(layout, layout.rules(), &mut self.buffer, 0, place);
        Sink { names_itself: true, ..sink }
    }

    pub fn encoded_len(&self, layout: &Layout) -> usize {
        self.draft.encoded_len(layout, &self.buffer)
    }

    /// Makes the bytes canonical, if every required field has a value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn complete<F: Format>(&mut self, layout: &Layout) -> Result<()> {
        // Nested builders leave no mark, so a missing one only calls for a closer look.
        if !self.progress.is_complete() {
            self.check_required(layout)?;
        }
        self.draft.tidy(layout, &mut self.buffer, 0);
        if F::IS_OPEN && layout.rules().starts_with_size() {
            write_own_size(&mut self.buffer);
        }
        Ok(())
    }

    #[inline(never)]
    fn check_required(&self, layout: &Layout) -> Result<()> {
        check_required(layout, &self.buffer, |index| self.progress.is_marked(index))
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        &self.buffer
    }
}
