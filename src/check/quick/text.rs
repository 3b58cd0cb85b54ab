//! The quick pass on texts: a run at a time for ASCII, and then a closer look at those that are not.

use core::hint::select_unpredictable;

use crate::format::{Rules, load};
use crate::kernel::Kernel;

/// The runs of a container's texts that are not ASCII: where the one lies, or that there are several.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Suspects(u64);

impl Suspects {
    pub const NONE: Self = Self(0);
    pub const SEVERAL: Self = Self(u64::MAX);

    /// A container of 2^31 bytes or more fails anyway, so such positions need mean nothing.
    #[inline(always)]
    pub fn only(start: usize, end: usize) -> Self {
        Self((start as u64) << 32 | end as u64)
    }

    /// Adds `bytes[start..]` unless it is ASCII.
    #[inline(always)]
    pub fn test_run(&mut self, kernel: impl Kernel, bytes: &[u8], start: usize) {
        if !kernel.is_ascii(bytes, start) {
            *self =
                if *self == Self::NONE { Self::only(start, bytes.len()) } else { Self::SEVERAL };
        }
    }

    /// Whether the texts, whose `slots` are in bounds and agree with any prefixes, are UTF-8.
    #[inline(always)]
    pub fn are_utf8(
        self,
        kernel: impl Kernel,
        rules: &Rules,
        bytes: &[u8],
        slots: impl Iterator<Item = usize>,
    ) -> bool {
        // A prefix between two texts can be any bytes, so such a run need not be UTF-8.
        if self == Self::SEVERAL || rules.prefixed {
            for at in slots {
                let span = rules.slots.span(load(bytes, at));
                let (text, start) =
                    (&bytes[..span.end() as usize], span.offset as usize + rules.prefix_size());
                if span.len != 0 && !kernel.is_ascii(text, start) && !kernel.is_utf8(text, start) {
                    return false;
                }
            }
            return true;
        }
        // A text inside valid UTF-8 is valid if both its ends lie between characters.
        let (start, end) = ((self.0 >> 32) as usize, self.0 as u32 as usize);
        // The run's first byte stands in for an edge that is not inside it.
        let run = &bytes[start..end];
        let continues = |edge: u64| {
            let at = (edge as usize).wrapping_sub(start);
            (run[select_unpredictable(at < run.len(), at, 0)] as i8) < -0x40
        };
        for at in slots {
            let span = rules.slots.span(load(bytes, at));
            if continues(span.offset.into()) | continues(span.end()) {
                return false;
            }
        }
        kernel.is_utf8(&bytes[..end], start)
    }
}
