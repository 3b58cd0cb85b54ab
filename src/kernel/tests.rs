//! Holds each kernel equal to its portable twin and to the plain statement of what it does.

use alloc::vec::Vec;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn plain_scan(bytes: &[u8], data_at: usize, spans: &[(u32, u32)]) -> Scan {
    let mut total = 0;
    for &(offset, len) in spans {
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

fn plain_splits(bytes: &[u8], data_at: usize, spans: &[(u32, u32)]) -> bool {
    let mut edges =
        spans.iter().flat_map(|&(offset, len)| [offset as usize, (offset + len) as usize]);
    edges.any(|at| at >= data_at && bytes.get(at).is_some_and(|byte| (0x80..0xc0).contains(byte)))
}

/// Runs the dispatched and the portable kernels on `spans`.
fn assert_agree<const FORY: bool>(bytes: &[u8], data_at: usize, spans: &[(u32, u32)], live: u64) {
    let halves = |&(offset, len): &(u32, u32)| if FORY { [len, offset] } else { [offset, len] };
    let slots: Vec<_> = spans.iter().map(|span| Slot(halves(span).map(u32::to_le_bytes))).collect();
    let counts = |index: &usize| !FORY || live >> index & 1 == 1;
    let counted: Vec<_> = (0..spans.len()).filter(counts).map(|index| spans[index]).collect();

    let expected = plain_scan(bytes, data_at, &counted);
    assert_eq!(scan::<FORY>(bytes, data_at, &slots, live, true), expected);
    assert_eq!(portable::scan::<FORY>(bytes, data_at, &slots, live, true), expected);
    let splits = [splits_character::<FORY>, portable::splits_character::<FORY>]
        .map(|kernel| kernel(bytes, data_at, &slots, live));
    if expected != Scan::Refused {
        assert_eq!(splits, [plain_splits(bytes, data_at, &counted); 2]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn scans_agree(
        data_at in 0..40_usize,
        lens in vec(0..4_u32, 0..140),
        live in prop_oneof![Just(u64::MAX), any::<u64>()],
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
            bytes[at] = [0x80, 0xbf, 0xc0][at % 3];
        }
        assert_agree::<false>(&bytes, data_at, &spans, live);
        assert_agree::<true>(&bytes, data_at, &spans[spans.len().saturating_sub(GROUP)..], live);
    }

    #[test]
    fn tuple_checks_agree(
        texts in vec(".{0,12}", 1..10),
        damage in vec(any::<(usize, u8)>(), 0..3),
        only_text: bool,
    ) {
        let data_at = 8 + 8 * texts.len();
        let (mut bytes, mut end) = (alloc::vec![0; 8], data_at as u32);
        for text in &texts {
            bytes.extend([end, text.len() as u32].map(u32::to_le_bytes).as_flattened());
            end += text.len() as u32;
        }
        bytes.extend(texts.concat().bytes());
        let (slot_count, data_at) = (texts.len() as u32, data_at as u32);
        let parts = TupleParts { slots_at: 8, slot_count, data_at, only_text, stray_bits: !3 };
        prop_assert!(check_tuple(&bytes, &parts));
        for (at, change) in damage {
            let at = at % bytes.len();
            bytes[at] ^= 1 << (change % 8);
            prop_assert_eq!(check_tuple(&bytes, &parts), portable::check_tuple(&bytes, &parts));
        }
    }

    #[test]
    fn utf8_check_agrees_with_core(text in ".{0,300}", cut in any::<(usize, usize)>()) {
        let bytes = &text.as_bytes()[cut.0 % (text.len().min(3) + 1)..];
        let bytes = &bytes[..cut.1 % (bytes.len() + 1)];
        prop_assert_eq!(is_utf8(bytes), core::str::from_utf8(bytes).is_ok());
    }
}

#[test]
fn one_high_byte_is_found_at_every_position_of_every_length() {
    for len in 0..300 {
        let mut bytes = alloc::vec![0x7f; len];
        assert!(is_ascii(&bytes) && scan::<false>(&bytes, 0, &[], 0, true) == Scan::Ascii);
        for at in 0..len {
            bytes[at] = 0x80;
            assert!(!is_ascii(&bytes), "{at} of {len}");
            assert_eq!(scan::<false>(&bytes, 0, &[], 0, true), Scan::InBounds, "{at} of {len}");
            let (to_it, after_it) = (len - at, len - at - 1);
            assert!(
                high_bits(&bytes, to_it) != 0 && high_bits(&bytes, after_it) == 0,
                "{at} of {len}"
            );
            let from = |data_at| scan::<false>(&bytes, data_at, &[], 0, true);
            assert_eq!((from(at), from(at + 1)), (Scan::InBounds, Scan::Ascii), "{at} of {len}");
            bytes[at] = 0x7f;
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
        append(&mut buffer, &source[..len], true);
        append_zeros(&mut buffer, len);
        append(&mut buffer, &source[..len], false);
        let zeros = &[0; 208][..len.next_multiple_of(8)];
        assert_eq!(buffer, [&[0xee; 3], &source[..len], zeros, &source[..len]].concat());
    }
}

#[cfg(all(feature = "std", target_arch = "x86_64", not(tupleview_portable)))]
#[test]
fn crc_equals_the_library_at_every_length_of_two_blocks_and_more() {
    let mut random = fastrand::Rng::with_seed(1);
    let bytes: Vec<u8> = (0..1 << 16).map(|_| random.u8(..)).collect();
    for len in (0..8200).chain([bytes.len() - 12]) {
        let bytes = &bytes[len % 8..][..len];
        // SAFETY: it is called only if the processor has the extensions.
        let own = crc::is_available().then(|| unsafe { crc::crc32c(bytes) });
        assert_eq!(own.unwrap_or_else(|| crc32c(bytes)), crc_fast::crc32_iscsi(bytes), "{len}");
    }
}
