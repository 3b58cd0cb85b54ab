//! The first fields of a key, whose encoding has the same length in every row.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::part::{Class, PRESENT, Part};
use crate::format::{Rules, WORD};
use crate::kernel;

/// The number of bytes reserved to write a head. A field may start at any of the first [`STARTS`]
/// of them.
const WINDOW: usize = STARTS + 2 * WORD;
const STARTS: usize = 32;

/// The first fields of a key that are scalars other than floats and are never NULL. Encoding them
/// takes one capacity check in all, and no branch on their class.
#[derive(Clone)]
pub(super) struct Head {
    /// The parts of up to 8 bytes, each with the offset at which its encoding starts.
    words: Box<[(Part, u8)]>,
    wides: Box<[(Part, u8)]>,
    len: usize,
}

impl Head {
    pub fn new(parts: &[Part]) -> Self {
        let (mut words, mut wides, mut len) = (Vec::new(), Vec::new(), 0);
        for &part in parts {
            match part.class {
                _ if len >= STARTS => break,
                Class::Word if part.as_plain().is_some() => words.push((part, len as u8)),
                Class::Wide if !part.place.nullable => wides.push((part, len as u8)),
                _ => break,
            }
            len += 1 + part.size as usize;
        }
        Self { words: words.into(), wides: wides.into(), len }
    }

    #[inline(always)]
    pub fn part_count(&self) -> usize {
        self.words.len() + self.wides.len()
    }

    #[inline(always)]
    pub fn encode(&self, record: &[u8], rules: &'static Rules, out: &mut Vec<u8>) {
        if self.len == 0 {
            return;
        }
        let start = out.len();
        kernel::append_zeros(out, WINDOW, true);
        let window = out.last_chunk_mut::<WINDOW>().expect("it was appended");
        // A short value is written as a whole word, which the fields after it overwrite.
        for (part, at) in &self.words {
            put(window, *at, &(part.top_aligned(record, rules) ^ part.flip).to_be_bytes());
        }
        for (part, at) in &self.wides {
            put(window, *at, &part.wide(record, rules).to_be_bytes());
        }
        out.truncate(start + self.len);
    }
}

#[inline(always)]
fn put(window: &mut [u8; WINDOW], at: u8, value: &[u8]) {
    let at = usize::from(at) % STARTS;
    window[at] = PRESENT;
    window[at + 1..][..value.len()].copy_from_slice(value);
}
