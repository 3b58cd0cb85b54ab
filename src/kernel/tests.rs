//! Holds each kernel equal to its portable twin and to the plain statement of what it does.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn plain_scan(bytes: &[u8], data_at: usize, spans: &[(u32, u32)], live: &[u64]) -> Scan {
    let counted = spans.iter().enumerate().filter(|(i, _)| live[i / 64] >> (i % 64) & 1 == 1);
    let mut total = 0;
    for (_, &(offset, len)) in counted {
        total += u64::from(len);
        if u64::from(offset) + u64::from(len) > bytes.len() as u64
            || (len > 0 && (offset as usize) < data_at)
        {
            return Scan::Refused;
        }
    }
    match &bytes[data_at..] {
        area if total > area.len() as u64 => Scan::Refused,
        area if area.is_ascii() => Scan::Ascii,
        _ => Scan::InBounds,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn scans_agree(
        data_at in 0..40_usize,
        lens in vec(0..4_u32, 0..140),
        live in vec(prop_oneof![Just(u64::MAX), any::<u64>()], 3),
        damage in vec((any::<usize>(), 0..300_u32, prop_oneof![0..300_u32, any::<u32>()]), 0..2),
        high_byte in proptest::option::of(any::<usize>()),
    ) {
        let mut bytes = alloc::vec![0xff; data_at];
        let mut spans = alloc::vec::Vec::new();
        for len in lens {
            spans.push((bytes.len() as u32, len));
            bytes.resize(bytes.len() + len as usize, b'a');
        }
        for (at, offset, len) in damage {
            spans.insert(at % (spans.len() + 1), (offset, len));
        }
        if let Some(at) = high_byte.and_then(|at| at.checked_rem(bytes.len())) {
            bytes[at] = 0x80;
        }
        let expected = plain_scan(&bytes, data_at, &spans, &live);
        let live = |word: usize| live[word];
        let mut slots: alloc::vec::Vec<_> = spans.iter().map(|&(offset, len)| Slot([offset.to_le_bytes(), len.to_le_bytes()])).collect();
        prop_assert_eq!(scan::<false>(&bytes, data_at, &slots, live, true), expected);
        prop_assert_eq!(portable::scan::<false>(&bytes, data_at, &slots, live, true), expected);
        slots.iter_mut().for_each(|slot| slot.0.reverse());
        prop_assert_eq!(scan::<true>(&bytes, data_at, &slots, live, true), expected);
        prop_assert_eq!(portable::scan::<true>(&bytes, data_at, &slots, live, true), expected);
    }

    #[test]
    fn utf8_check_agrees_with_core(text in ".{0,40}", cut in any::<(usize, usize)>()) {
        let bytes = &text.as_bytes()[cut.0 % (text.len() + 1)..];
        let bytes = &bytes[..cut.1 % (bytes.len() + 1)];
        prop_assert_eq!(is_utf8(bytes), core::str::from_utf8(bytes).is_ok());
    }
}

#[test]
fn one_high_byte_is_found_at_every_position_of_every_length() {
    for len in 0..300 {
        let mut bytes = alloc::vec![0x7f; len];
        assert!(is_ascii(&bytes) && scan::<false>(&bytes, 0, &[], |_| 0, true) == Scan::Ascii);
        for at in 0..len {
            bytes[at] = 0x80;
            assert!(!is_ascii(&bytes), "{at} of {len}");
            assert_eq!(scan::<false>(&bytes, 0, &[], |_| 0, true), Scan::InBounds, "{at} of {len}");
            bytes[at] = 0x7f;
        }
    }
}

#[test]
fn append_copies_every_length() {
    let source: alloc::vec::Vec<u8> = (1..=200).collect();
    for len in 0..source.len() {
        let mut buffer = alloc::vec![0; 3];
        append(&mut buffer, &source[..len]);
        assert_eq!(buffer, [&[0; 3], &source[..len]].concat());
    }
}
