//! The quick pass over texts. It tests a whole run at a time for ASCII, and checks for UTF-8 only
//! if a run is not ASCII.

use core::hint::select_unpredictable;

use crate::format::{Rules, load};
use crate::kernel::Kernel;

/// Records which runs of a container's texts are not ASCII: none, exactly one, or several. For
/// exactly one, it holds the run's start and end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Suspects(u64);

impl Suspects {
    pub const NONE: Self = Self(0);
    pub const SEVERAL: Self = Self(u64::MAX);

    /// Records one run. The positions may be garbled in a container of 2^31 bytes or more, but such
    /// a container fails the quick pass anyway.
    #[inline(always)]
    pub fn only(start: usize, end: usize) -> Self {
        Self((start as u64) << 32 | end as u64)
    }

    /// Records the run `bytes[start..]` if it is not ASCII.
    #[inline(always)]
    pub fn test_run(&mut self, kernel: impl Kernel, bytes: &[u8], start: usize) {
        if !kernel.is_ascii(bytes, start) {
            *self =
                if *self == Self::NONE { Self::only(start, bytes.len()) } else { Self::SEVERAL };
        }
    }

    /// Returns `true` only if the texts are UTF-8. `slots` are the offsets of their slots, which
    /// must be in bounds and agree with any prefixes.
    #[inline(always)]
    pub fn are_utf8(
        self,
        kernel: impl Kernel,
        rules: &Rules,
        bytes: &[u8],
        slots: impl Iterator<Item = usize>,
    ) -> bool {
        // A prefix between two texts can hold any bytes, so a run with prefixes need not be UTF-8
        // as a whole. Its texts are checked one by one.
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
        // If a text starts or ends outside the run, the run's first byte is tested in its place.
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
