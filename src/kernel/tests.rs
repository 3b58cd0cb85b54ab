//! Holds the processor's kernel, and the portable one, to the plain statement of what they do.

use alloc::vec::Vec;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::portable::Portable;
use super::*;

/// The job's answer, which both kernels must give.
fn by_both<J: Job<I, Output: PartialEq + core::fmt::Debug> + Copy, I: Copy>(
    job: J,
    input: I,
) -> J::Output {
    let answer = dispatch(job, input);
    assert_eq!(answer, job.run(Portable, input));
    answer
}

/// Walks over words, of which those with `true` are slots. It gives where the values end at each word.
#[derive(Clone, Copy)]
struct Walking(u32, SlotForm);

impl Job<&[(bool, Span)]> for Walking {
    type Output = Option<(usize, Vec<u32>)>;

    #[inline(always)]
    fn run(self, kernel: impl Kernel, words: &[(bool, Span)]) -> Self::Output {
        let Self(start, form) = self;
        let bytes = stored(words, form);
        let (mut walk, mut all_ends) = (kernel.walk_from(start), Vec::new());
        for (index, group) in words.chunks(GROUP).enumerate() {
            let ends = walk.step(&bytes, index * GROUP * 8, &lanes_of(group), form);
            all_ends.extend(&ends[..lanes_of(group).len()]);
        }
        Some((walk.end()?, all_ends))
    }
}

fn plain_walk(start: u32, form: SlotForm, words: &[(bool, Span)]) -> Option<(usize, Vec<u32>)> {
    let (mut end, mut ends) = (u64::from(start), Vec::new());
    for &(is_slot, span) in words.chunks(GROUP).flat_map(|group| &group[..lanes_of(group).len()]) {
        let Span { offset, len } = if is_slot { span } else { Span { offset: 0, len: 0 } };
        if (offset, len) != (0, 0) && u64::from(offset) != end {
            return None;
        }
        end += u64::from(len).next_multiple_of(form.alignment.into());
        ends.push(end as u32);
    }
    (end < 1 << 31).then_some((end as usize, ends))
}

/// Tallies the same words, for an area.
#[derive(Clone, Copy)]
struct Tallying(u32, u32, SlotForm);

impl Job<&[(bool, Span)]> for Tallying {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel, words: &[(bool, Span)]) -> bool {
        let Self(start, end, form) = self;
        let (bytes, mut tally) = (stored(words, form), kernel.tally_in(start, end));
        for (index, group) in words.chunks(GROUP).enumerate() {
            tally.add(&bytes, index * GROUP * 8, &lanes_of(group), form);
        }
        tally.fits()
    }
}

fn plain_tally(start: u32, end: u32, words: &[(bool, Span)]) -> bool {
    let mut spans = words.iter().filter(|(is_slot, _)| *is_slot).map(|(_, span)| span);
    spans.clone().map(|span| u64::from(span.len)).sum::<u64>() <= u64::from(end - start)
        && spans.all(|span| span.end() <= end.into() && (span.len == 0 || span.offset >= start))
}

fn stored(words: &[(bool, Span)], form: SlotForm) -> Vec<u8> {
    words.iter().flat_map(|&(_, span)| form.slot(span)).collect()
}

fn lanes_of(group: &[(bool, Span)]) -> Lanes {
    let mut lanes = Lanes::NONE;
    (0..group.len()).filter(|&lane| group[lane].0).for_each(|lane| lanes.add(lane));
    lanes
}

/// Whether the bytes from a position on are ASCII, and whether they are UTF-8.
#[derive(Clone, Copy)]
struct Text(usize);

impl Job<&[u8]> for Text {
    type Output = (bool, bool);

    #[inline(always)]
    fn run(self, kernel: impl Kernel, bytes: &[u8]) -> Self::Output {
        (kernel.is_ascii(bytes, self.0), kernel.is_utf8(bytes, self.0))
    }
}

/// Whether the decimals in the bytes have at most so many digits.
#[derive(Clone, Copy)]
struct Digits(u8);

impl Job<&[u8]> for Digits {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel, values: &[u8]) -> bool {
        kernel.have_digits(values, GROUP, self.0)
    }
}

#[test]
fn decimals_pass_up_to_the_last_digit_wherever_they_lie() {
    for precision in 1..=38 {
        let largest = 10_i128.pow(precision.into()) - 1;
        let numbers = [0, largest, largest + 1, 1 << 63, (1 << 64) - 1, 1 << 64, i128::MAX];
        for number in numbers.into_iter().flat_map(|number| [number, -number, !number]) {
            for (len, at) in [(1, 0), (2, 1), (3, 2), (8, 0), (8, 7)] {
                let values = (0..len).flat_map(|n| if n == at { number } else { -1 }.to_le_bytes());
                let passes = by_both(Digits(precision), &values.collect::<Vec<_>>());
                assert_eq!(passes, (-largest..=largest).contains(&number), "{precision} {number}");
            }
        }
    }
}

/// Whether the third of five slots, which follow a bitmap, has the size of a decimal with this null bit.
#[derive(Clone, Copy)]
struct Sizes(Option<u32>, SlotForm);

impl Job<&[u8]> for Sizes {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel, bytes: &[u8]) -> bool {
        let mut decimals = DecimalLanes::NONE;
        decimals.add(2, self.0);
        kernel.have_decimal_sizes(bytes, 8, &Lanes::FIRST[5], &decimals, self.1)
    }
}

#[test]
fn a_decimal_has_sixteen_bytes_unless_it_is_null() {
    for length_first in [false, true] {
        let form = SlotForm { big_endian: false, length_first, alignment: 1 };
        for (bit, len) in [None, Some(0), Some(40)]
            .into_iter()
            .flat_map(|bit| [0, 15, 16, 48].map(|len| (bit, len)))
        {
            for bitmap in [0_u64, 1, 1 << 40, 1 << 8] {
                let slots = [3, 3, len, 3, 3].map(|len| form.slot(Span { offset: 16, len }));
                let bytes = [&bitmap.to_le_bytes(), slots.as_flattened()].concat();
                let is_null = bit.is_some_and(|bit| bitmap >> bit & 1 == 1);
                assert_eq!(by_both(Sizes(bit, form), &bytes), len == if is_null { 0 } else { 16 });
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn walks_and_tallies_agree(
        start in 8..100_u32,
        (big_endian, length_first, padded) in any::<(bool, bool, bool)>(),
        // Lengths whose sums wrap are as likely as a plain fault.
        lens in vec(prop_oneof![60 => 0..20_u32, 1 => (1..8_u32).prop_map(|n| n << 29), 1 => u32::MAX - 9..], 0..30),
        roles in vec(0..8_u8, 30),
        damage in proptest::option::of(any::<(usize, bool)>()),
    ) {
        let form = SlotForm { big_endian, length_first, alignment: if padded { 8 } else { 1 } };
        let mut end = start;
        let mut words = Vec::from_iter(lens.iter().zip(roles).map(|(&len, role)| match role {
            0 => (true, Span::default()),
            1 => (false, Span { offset: 3, len }),
            _ => {
                let offset = end;
                end = end.wrapping_add(form.padded(len.into()) as u32);
                (true, Span { offset, len })
            }
        }));
        if let Some((at, in_offset)) = damage.filter(|_| !words.is_empty()) {
            let span = &mut words[at % lens.len()].1;
            *if in_offset { &mut span.offset } else { &mut span.len } ^= 1 << (at / 64 % 32);
        }
        prop_assert_eq!(by_both(Walking(start, form), &words), plain_walk(start, form, &words));
        for end in [end.wrapping_sub(1), end, u32::MAX].map(|end| end.clamp(start, i32::MAX as u32)) {
            prop_assert_eq!(by_both(Tallying(start, end, form), &words), plain_tally(start, end, &words));
            // Every value in one place, so that only their total can be too large.
            let piled = Vec::from_iter(words.iter().map(|&(is_slot, span)| (is_slot, Span { offset: start, ..span })));
            prop_assert_eq!(by_both(Tallying(start, end, form), &piled), plain_tally(start, end, &piled));
        }
    }

    #[test]
    fn text_checks_agree_with_core(before in vec(any::<u8>(), 8..80), text in ".{0,120}", cut in any::<(usize, usize)>()) {
        let text = &text.as_bytes()[cut.0 % (text.len().min(3) + 1)..];
        let text = &text[..cut.1 % (text.len() + 1)];
        let found = by_both(Text(before.len()), &[&before, text].concat());
        prop_assert_eq!(found, (text.is_ascii(), core::str::from_utf8(text).is_ok()));
    }
}

#[test]
fn a_slot_that_is_astray_and_too_long_is_refused() {
    let form = SlotForm { big_endian: false, length_first: false, alignment: 1 };
    assert_eq!(by_both(Walking(8, form), &[(true, Span { offset: 9, len: 1 << 31 })]), None);
}

#[test]
fn one_high_byte_is_found_at_every_position_of_every_length() {
    for len in 8..300 {
        let mut bytes = alloc::vec![0x7f; len];
        assert_eq!(by_both(Text(0), &bytes), (true, true));
        for at in 0..len {
            bytes[at] = 0x80;
            let found = [0, at, at + 1].map(|start| by_both(Text(start), &bytes));
            assert_eq!(found, [(false, false), (false, false), (true, true)], "{at} of {len}");
            bytes[at] = 0x7f;
        }
        // Two of them must not cancel.
        for (first, second) in (0..if len < 50 { len } else { 0 })
            .flat_map(|at| (0..at).map(move |before| (before, at)))
        {
            (bytes[first], bytes[second]) = (0x80, 0x80);
            assert_eq!(by_both(Text(0), &bytes), (false, false), "{first} and {second} of {len}");
            (bytes[first], bytes[second]) = (0x7f, 0x7f);
        }
    }
}

#[test]
fn appending_is_exact_at_every_length() {
    let source: Vec<u8> = (1..=200).collect();
    for len in 0..source.len() {
        // Old bytes in the spare capacity show up if any new one is not written.
        let mut buffer = alloc::vec![0xee; 1000];
        buffer.truncate(3);
        append(&mut buffer, &[], &source[..len], true);
        append_zeros(&mut buffer, len, len % 2 == 0);
        append(&mut buffer, &[9; 4], &source[..len], false);
        let zeros = &[0; 208][..len.next_multiple_of(8)];
        assert_eq!(buffer, [&[0xee; 3], &source[..len], zeros, &[9; 4], &source[..len]].concat());
    }
}
