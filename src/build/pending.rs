//! A nested value that is being written, and is either finished or taken away again.

use alloc::vec::Vec;

use super::sink::Sink;
use crate::error::{Error, Result};
use crate::format::{PREFIX, Rules};
use crate::layout::{Node, Shape};
use crate::schema::DataType;

impl Sink<'_> {
    /// Takes as the value whatever `write` appends to the buffer.
    #[inline(always)]
    pub(crate) fn appended_by(self, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let pending = Pending::new(self);
        write(pending.sink.buffer)?;
        pending.finish()
    }
}

/// For a list or struct that starts with its whole size.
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

    /// For a whole row at the end of `buffer`.
    pub fn of_root(rules: &'static Rules, buffer: &'w mut Vec<u8>) -> Self {
        static ROOT: Node = Node::constant(Shape::Scalar(DataType::Binary));
        Self::new(Sink::of_root(&ROOT, rules, buffer))
    }

    /// Adds the way to this value to an error, unless a caller will.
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
        // Its parts are padded, so it needs no padding of its own.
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
