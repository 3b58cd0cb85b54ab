//! The bytes that a positioned read gives.

use std::cell::Cell;
use std::ops::Deref;
use std::sync::Arc;

/// A thread keeps no larger buffer than this.
const MOST_SPARE_BYTES: usize = 128 << 10;

thread_local! {
    /// Allocating and clearing a buffer for each read would add a sixth to its time.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

#[derive(Clone, Debug)]
pub enum Page<'a> {
    Settled(&'a [u8]),
    Cached(Arc<[u8]>),
    Fresh(Buffer),
}

impl Deref for Page<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Settled(page) => page,
            Self::Cached(page) => page,
            Self::Fresh(buffer) => &buffer.0,
        }
    }
}

/// A read buffer. When it is dropped, it becomes the current thread's spare buffer.
#[derive(Clone, Debug)]
pub struct Buffer(pub Vec<u8>);

impl Buffer {
    /// Returns a buffer of `len` bytes, which may still hold data from an earlier read.
    pub fn new(len: usize) -> Self {
        let mut bytes = SPARE.try_with(Cell::take).unwrap_or_default();
        bytes.resize(len, 0);
        Self(bytes)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.0.capacity() <= MOST_SPARE_BYTES {
            _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.0)));
        }
    }
}
