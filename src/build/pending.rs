//! A nested value that is being written, and that is removed from the buffer unless it is finished.

use alloc::vec::Vec;

use super::sink::Sink;
use crate::error::{Error, Result};
use crate::format::{PREFIX, Rules};
use crate::layout::{Node, Shape};
use crate::schema::DataType;

impl Sink<'_> {
    /// Makes whatever `write` appends to the buffer the value of this sink.
    #[inline(always)]
    pub(crate) fn appended_by(self, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let pending = Pending::new(self);
        write(pending.sink.buffer)?;
        pending.finish()
    }
}

/// Fills in the prefix of a list or struct that starts with its own total size.
#[inline(always)]
pub(super) fn write_own_size(value: &mut [u8]) {
    let size = value.len() as u32;
    value[..PREFIX].copy_from_slice(&size.to_be_bytes());
}

/// A nested value that is being appended. Dropping it unfinished takes its bytes away again.
pub(crate) struct Pending<'w> {
    pub sink: Sink<'w>,
    pub start: usize,
    finished: bool,
}

impl<'w> Pending<'w> {
    #[inline(always)]
    pub fn new(sink: Sink<'w>) -> Self {
        Self { start: sink.buffer.len(), sink, finished: false }
    }

    /// Starts a whole row at the end of `buffer`.
    pub fn of_root(rules: &'static Rules, buffer: &'w mut Vec<u8>) -> Self {
        static ROOT: Node = Node::constant(Shape::Scalar(DataType::Binary));
        Self::new(Sink::of_root(&ROOT, rules, buffer))
    }

    /// Adds this value's field path to an error, unless a caller will add it.
    #[inline(always)]
    pub fn locate(&self, error: Error) -> Error {
        if self.sink.names_itself { error.in_field(&self.sink.node().path) } else { error }
    }

    /// Hands the value to its container.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(mut self) -> Result<()> {
        self.sink.check_room(0).map_err(|error| self.locate(error))?;
        if self.sink.target.rules.prefixed {
            write_own_size(&mut self.sink.buffer[self.start..]);
        }
        // The value's parts are already padded, so the value needs no padding of its own.
        self.sink.attach(self.start, self.sink.buffer.len() - self.start);
        self.finished = true;
        Ok(())
    }
}

impl Drop for Pending<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.finished {
            self.sink.buffer.truncate(self.start);
        }
    }
}
