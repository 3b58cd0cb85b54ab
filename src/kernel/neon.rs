//! The kernel for little-endian AArch64.

use core::arch::aarch64::*;

use zerocopy::transmute;

use super::portable::{Blocks, Kernel, ScalarTally, ScalarWalk, Tally, Walk};
use super::slot::{GROUP, Lanes, SlotForm};

type Words = [u8; GROUP * 8];

#[derive(Clone, Copy)]
pub(super) struct Neon;

impl Kernel for Neon {
    #[inline(always)]
    fn walk_from(self, offset: u32) -> impl Walk {
        Vectors(ScalarWalk { end: offset.into(), astray: 0 })
    }

    #[inline(always)]
    fn tally_in(self, start: u32, end: u32) -> impl Tally {
        Vectors(ScalarTally::new(start, end))
    }

    #[inline(always)]
    fn or_blocks(self, blocks: Blocks<'_>) -> u128 {
        let mut seen: uint8x16_t = transmute!(0_u128);
        for &block in blocks {
            // SAFETY: the target has NEON.
            seen = unsafe { vorrq_u8(seen, transmute!(block)) };
        }
        transmute!(seen)
    }
}

/// Handles full groups with vector instructions, and passes the other groups to the portable
/// implementation that it wraps.
struct Vectors<T>(T);

/// Returns the words of a group if vectors should handle it. NEON has no masked load, so all the
/// words must lie in `bytes`. A group with few slots is cheaper to check one slot at a time.
#[inline(always)]
fn full_group<'a>(bytes: &'a [u8], at: usize, lanes: &Lanes) -> Option<&'a Words> {
    bytes[at..].first_chunk().filter(|_| lanes.len() > GROUP / 2)
}

impl Walk for Vectors<ScalarWalk> {
    #[inline(always)]
    fn step(&mut self, bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm) -> [u32; GROUP] {
        match full_group(bytes, at, lanes) {
            Some(words) => follow(&mut self.0, load(words, lanes, form), form.alignment),
            None => self.0.step(bytes, at, lanes, form),
        }
    }

    #[inline(always)]
    fn end(&self) -> Option<usize> {
        self.0.end()
    }
}

impl Tally for Vectors<ScalarTally> {
    #[inline(always)]
    fn add(&mut self, bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm) {
        match full_group(bytes, at, lanes) {
            Some(words) => count(&mut self.0, load(words, lanes, form)),
            None => self.0.add(bytes, at, lanes, form),
        }
    }

    #[inline(always)]
    fn fits(self) -> bool {
        self.0.fits()
    }
}

/// The offsets and the lengths of the first four slots, and of the other four.
type Spans = [(uint32x4_t, uint32x4_t); 2];

#[inline(always)]
fn load(words: &Words, lanes: &Lanes, form: SlotForm) -> Spans {
    // SAFETY: the target has NEON, and none of these touches memory.
    unsafe {
        let words: [uint8x16_t; 4] = transmute!(*words);
        let masks: [uint8x16_t; 4] = transmute!(*lanes.masks());
        let pair = {
            #[inline(always)]
            |at: usize| {
                let slots = vandq_u8(words[at], masks[at]);
                vreinterpretq_u32_u8(if form.big_endian { vrev32q_u8(slots) } else { slots })
            }
        };
        let four = {
            #[inline(always)]
            |low, high| {
                let (firsts, seconds) = (vuzp1q_u32(low, high), vuzp2q_u32(low, high));
                if form.length_first { (seconds, firsts) } else { (firsts, seconds) }
            }
        };
        [four(pair(0), pair(1)), four(pair(2), pair(3))]
    }
}

#[inline(always)]
fn count(tally: &mut ScalarTally, spans: Spans) {
    // SAFETY: the target has NEON, and none of these touches memory.
    unsafe {
        let (start, end) = (vdupq_n_u32(tally.start as u32), vdupq_n_u32(tally.end as u32));
        let outside = {
            #[inline(always)]
            |(offsets, lens)| {
                let before_start = vandq_u32(vcltq_u32(offsets, start), vtstq_u32(lens, lens));
                vorrq_u32(before_start, vcgtq_u32(vqaddq_u32(offsets, lens), end))
            }
        };
        tally.outside |=
            u64::from(vmaxvq_u32(vorrq_u32(outside(spans[0]), outside(spans[1])))) << 32;
        tally.claimed += vaddvq_u64(vpadalq_u32(vpaddlq_u32(spans[0].1), spans[1].1));
    }
}

/// A running sum of the sizes gives where each value must end.
#[inline(always)]
fn follow(walk: &mut ScalarWalk, spans: Spans, alignment: u32) -> [u32; GROUP] {
    // SAFETY: the target has NEON, and none of these touches memory.
    unsafe {
        let (zero, spare) = (vdupq_n_u32(0), vdupq_n_u32(alignment - 1));
        let (mut start, mut astray) = (vdupq_n_u32(walk.end as u32), zero);
        let mut four = {
            #[inline(always)]
            |(offsets, lens)| {
                let sizes = vbicq_u32(vaddq_u32(lens, spare), spare);
                let sums = vaddq_u32(sizes, vextq_u32::<3>(zero, sizes));
                let ends = vaddq_u32(start, vaddq_u32(sums, vextq_u32::<2>(zero, sums)));

                let is_blank = vceqzq_u32(vorrq_u32(offsets, lens));
                let gaps = vbicq_u32(veorq_u32(vaddq_u32(offsets, sizes), ends), is_blank);
                // While every length and every sum stays below 2^31, no sum has wrapped.
                astray =
                    vorrq_u32(astray, vorrq_u32(gaps, vshrq_n_u32::<31>(vorrq_u32(lens, ends))));
                start = vdupq_laneq_u32::<3>(ends);
                ends
            }
        };
        let ends: [u32; GROUP] = transmute!([four(spans[0]), four(spans[1])]);
        walk.astray |= walk.end >> 31 | u64::from(vmaxvq_u32(astray));
        walk.end = ends[GROUP - 1].into();
        ends
    }
}
