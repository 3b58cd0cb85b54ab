//! The slots of a list. They need no plan, as they are one run.

use super::text::Suspects;
use crate::format::{AnyFormat, Rules, WORD, with_rules};
use crate::kernel::{GROUP, Job, Kernel, Lanes, Tally, dispatch};

/// Whether the `count` slots at `at`, which lie in `bytes` and whose items have no prefix, are
/// surely in bounds and, with `are_texts`, hold UTF-8.
#[inline(always)]
pub(in crate::check) fn items(
    rules: &'static Rules,
    bytes: &[u8],
    (at, count): (usize, usize),
    are_texts: bool,
) -> bool {
    // No container has 2^32 bytes.
    let slots = Slots { rules, range: (at as u64) << 32 | (at + count * WORD) as u64 };
    if are_texts {
        dispatch(Items::<true>(slots), bytes)
    } else {
        dispatch(Items::<false>(slots), bytes)
    }
}

#[derive(Clone, Copy)]
struct Slots {
    rules: &'static Rules,
    /// Their start and their end, in one register.
    range: u64,
}

impl Slots {
    #[inline(always)]
    fn range(self) -> (usize, usize) {
        ((self.range >> 32) as usize, self.range as u32 as usize)
    }
}

struct Items<const ARE_TEXTS: bool>(Slots);

impl<const ARE_TEXTS: bool> Job<&[u8]> for Items<ARE_TEXTS> {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel, bytes: &[u8]) -> bool {
        let (mut at, end) = self.0.range();
        let Ok(len) = i32::try_from(bytes.len()) else { return false };
        let mut tally = kernel.tally_in(end as u32, len as u32);
        with_rules::<AnyFormat, _>(
            self.0.rules,
            #[inline(always)]
            |rules| {
                while end - at > GROUP * WORD {
                    tally.add(bytes, at, &Lanes::FIRST[GROUP], rules.slots);
                    at += GROUP * WORD;
                }
                tally.add(bytes, at, &Lanes::FIRST[(end - at) / WORD], rules.slots);
            },
        );
        if !tally.fits() {
            return false;
        }
        let mut suspects = Suspects::NONE;
        if ARE_TEXTS {
            suspects.test_run(kernel, bytes, end);
        }
        suspects == Suspects::NONE || look_closer(self.0, bytes)
    }
}

#[inline(never)]
fn look_closer(slots: Slots, bytes: &[u8]) -> bool {
    dispatch(Texts(slots), bytes)
}

/// The texts of a list that has its slots in bounds, but is not all ASCII.
struct Texts(Slots);

impl Job<&[u8]> for Texts {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel, bytes: &[u8]) -> bool {
        let (at, end) = self.0.range();
        with_rules::<AnyFormat, _>(
            self.0.rules,
            #[inline(always)]
            |rules| {
                Suspects::only(end, bytes.len()).are_utf8(
                    kernel,
                    rules,
                    bytes,
                    (at..end).step_by(WORD),
                )
            },
        )
    }
}
