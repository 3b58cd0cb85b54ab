//! Tests that no kernel reads out of bounds. Each runs at every small size, on bytes that lie next
//! to unreadable memory.

#![allow(unsafe_code)]

use core::ffi::{c_int, c_void};

use memmap2::MmapMut;

use super::portable::Portable;
use super::*;

/// A multiple of the page size of every processor that is tested.
const FENCE: usize = 64 << 10;

unsafe extern "C" {
    fn mprotect(address: *mut c_void, len: usize, protection: c_int) -> c_int;
}

/// Calls `read` with `len` bytes of `filler` right after a fence, and right before one.
fn between_fences(lens: impl Iterator<Item = usize>, filler: u8, mut read: impl FnMut(&[u8])) {
    let mut mapping = MmapMut::map_anon(3 * FENCE).unwrap();
    let start = mapping.as_mut_ptr();
    // SAFETY: all three parts lie in the mapping, of which only the middle one is used from here on.
    let inside = unsafe {
        assert_eq!(
            mprotect(start.cast(), FENCE, 0) | mprotect(start.add(2 * FENCE).cast(), FENCE, 0),
            0
        );
        core::slice::from_raw_parts_mut(start.add(FENCE), FENCE)
    };
    inside.fill(filler);
    for len in lens {
        read(&inside[..len]);
        read(&inside[FENCE - len..]);
    }
}

#[derive(Clone, Copy)]
struct Texts;

impl Job<&[u8]> for Texts {
    type Output = usize;

    /// Runs both checks on every suffix of `bytes`, and returns how many checks pass.
    #[inline(always)]
    fn run(self, kernel: impl Kernel, bytes: &[u8]) -> usize {
        let passed = |start| {
            usize::from(kernel.is_ascii(bytes, start)) + usize::from(kernel.is_utf8(bytes, start))
        };
        (0..bytes.len()).map(passed).sum()
    }
}

#[derive(Clone, Copy)]
struct Slots(u8, SlotForm);

impl Job<&[u8]> for Slots {
    type Output = (Option<usize>, bool);

    /// Walks and tallies the chosen lanes, placed so that the last one is the last word of `bytes`.
    #[inline(always)]
    fn run(self, kernel: impl Kernel, bytes: &[u8]) -> Self::Output {
        let (Self(chosen, form), mut lanes) = (self, Lanes::NONE);
        (0..GROUP).filter(|lane| chosen >> lane & 1 == 1).for_each(|lane| lanes.add(lane));
        let (mut walk, mut tally) = (kernel.walk_from(8), kernel.tally_in(8, 8));
        let at = bytes.len() - 8 * lanes.len();
        walk.step(bytes, at, &lanes, form);
        tally.add(bytes, at, &lanes, form);
        (walk.end(), tally.fits())
    }
}

#[test]
fn texts_of_every_start_and_length() {
    for (filler, passes) in [(b'a', 2), (0xc3, 0)] {
        between_fences(8..200, filler, |bytes| {
            assert_eq!(
                [dispatch(Texts, bytes), Texts.run(Portable, bytes)],
                [passes * bytes.len(); 2]
            );
        });
    }
}

#[test]
fn slots_in_every_set_of_lanes() {
    between_fences(8..100, 0, |bytes| {
        for chosen in
            (1..=u8::MAX).filter(|chosen| 8 * (chosen.ilog2() as usize + 1) <= bytes.len())
        {
            for big_endian in [false, true] {
                let job =
                    Slots(chosen, SlotForm { big_endian, length_first: !big_endian, alignment: 1 });
                assert_eq!([dispatch(job, bytes), job.run(Portable, bytes)], [(Some(8), true); 2]);
            }
        }
    });
}

#[derive(Clone, Copy)]
struct Decimals;

impl Job<&[u8]> for Decimals {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel, values: &[u8]) -> bool {
        kernel.have_digits(values, GROUP, 10)
    }
}

#[test]
fn decimals_of_every_length() {
    between_fences(0..=16 * GROUP, 0, |values| {
        assert!(dispatch(Decimals, values) && Decimals.run(Portable, values));
    });
}

#[test]
fn checksums_of_every_length() {
    between_fences(0..9000, 7, |bytes| assert_eq!(crc32c(bytes), crc_fast::crc32_iscsi(bytes)));
}
