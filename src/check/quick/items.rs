//! The quick pass over the items of a list. They need no plan, because they form a single run.

use super::text::Suspects;
use crate::format::{AnyFormat, Coding, Kind, Rules, Scalar, Unscaled, WORD, load, with_rules};
use crate::kernel::{GROUP, Job, Kernel, Lanes, Tally, dispatch};
use crate::layout::Node;
use crate::scalar::{Decimal, Time};

/// Returns `true` only if the bools, times or decimals that fill `items` are all valid. The zeros
/// of a NULL item count as valid.
#[inline]
pub(in crate::check) fn inline_items(rules: &Rules, item: &Node, items: &[u8]) -> bool {
    let (coding, precision) = (rules.coding, item.digits().precision);
    let is_time = |bytes| Time::is_valid(Time::decode(bytes, coding).micros());
    let has_digits = |bytes| Decimal::has_digits(Unscaled::decode(bytes, coding).0, precision);
    match item.kind() {
        Kind::Bool => items.iter().fold(0, |bits, byte| bits | byte) <= 1,
        Kind::Time => items.as_chunks().0.iter().fold(true, |all, &time| all & is_time(time)),
        Kind::Decimal if !coding.shortens(Kind::Decimal) => {
            items.as_chunks().0.iter().all(|&decimal| has_digits(decimal))
        }
        _ => false,
    }
}

/// Returns `true` only if every one of `slots` points to a value of the size that the item type
/// requires and, for decimals, to a valid value. The slots must be in bounds. A list with a NULL is
/// left to the exact pass.
#[inline]
pub(in crate::check) fn sized_items(
    rules: &Rules,
    item: &Node,
    bytes: &[u8],
    slots: &[u8],
) -> bool {
    let has_digits =
        |at| Decimal::has_digits(i128::from_le_bytes(load(bytes, at)), item.digits().precision);
    rules.coding == Coding::LittleEndian
        && slots.as_chunks().0.iter().map(|&slot| rules.slots.span(slot)).all(|span| {
            Some(span.len) == item.kind().size()
                && (item.kind() != Kind::Decimal || has_digits(span.offset as usize))
        })
}

/// Returns `true` only if the `count` slots at `at` point to values that are in bounds and, with
/// `are_texts`, are UTF-8. The slots must lie in `bytes`, and the items must have no prefix.
#[inline(always)]
pub(in crate::check) fn items(
    rules: &'static Rules,
    bytes: &[u8],
    (at, count): (usize, usize),
    are_texts: bool,
) -> bool {
    // A container has fewer than 2^32 bytes, so each offset fits half of the word.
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
    /// The offsets at which the slots start and end, packed to fit one register.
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

/// Checks the texts of a list for UTF-8, once its slots are known to be in bounds and it has turned
/// out not to be all ASCII.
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
