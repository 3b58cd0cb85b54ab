//! The kernel for little-endian AArch64. The portable test for ASCII compiles to NEON as it is.

use core::arch::aarch64::*;

use zerocopy::transmute;

use super::portable::{Kernel, ScalarWalk, Walk};
use super::slot::{GROUP, Lanes, SlotForm};

#[derive(Clone, Copy)]
pub(super) struct Neon;

impl Kernel for Neon {
    #[inline(always)]
    fn walk_from(self, offset: u32) -> impl Walk {
        VectorWalk(ScalarWalk { end: offset.into(), astray: 0 })
    }
}

struct VectorWalk(ScalarWalk);

impl Walk for VectorWalk {
    #[inline(always)]
    fn step(&mut self, bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm) -> [u32; GROUP] {
        // NEON has no masked load, so it takes a group only if all its words are there. That of a
        // few slots is cheaper without it.
        match bytes[at..].first_chunk::<{ GROUP * 8 }>() {
            // SAFETY: this file is compiled only for targets that have NEON.
            Some(words) if lanes.len() > GROUP / 2 => unsafe {
                follow(&mut self.0, words, lanes, form)
            },
            _ => self.0.step(bytes, at, lanes, form),
        }
    }

    #[inline(always)]
    fn end(self) -> Option<usize> {
        self.0.end()
    }
}

/// A running sum of the lengths gives where each value must end.
#[inline]
#[target_feature(enable = "neon")]
fn follow(
    walk: &mut ScalarWalk,
    words: &[u8; GROUP * 8],
    lanes: &Lanes,
    form: SlotForm,
) -> [u32; GROUP] {
    let (words, masks): ([uint8x16_t; 4], [uint8x16_t; 4]) =
        (transmute!(*words), transmute!(*lanes.masks()));
    let pair = |at: usize| {
        let slots = vandq_u8(words[at], masks[at]);
        vreinterpretq_u32_u8(if form.big_endian { vrev32q_u8(slots) } else { slots })
    };
    let (zero, spare) = (vdupq_n_u32(0), vdupq_n_u32(form.alignment - 1));
    let (mut start, mut astray) = (vdupq_n_u32(walk.end as u32), zero);
    let mut four = |low, high| {
        let (firsts, seconds) = (vuzp1q_u32(low, high), vuzp2q_u32(low, high));
        let (offsets, lens) = if form.length_first { (seconds, firsts) } else { (firsts, seconds) };
        let sizes = vbicq_u32(vaddq_u32(lens, spare), spare);
        let sums = vaddq_u32(sizes, vextq_u32::<3>(zero, sizes));
        let ends = vaddq_u32(start, vaddq_u32(sums, vextq_u32::<2>(zero, sums)));

        let is_blank = vceqzq_u32(vorrq_u32(offsets, lens));
        let gaps = vbicq_u32(veorq_u32(vaddq_u32(offsets, sizes), ends), is_blank);
        // While every length and every sum stays below 2^31, no sum has wrapped.
        astray = vorrq_u32(astray, vorrq_u32(gaps, vshrq_n_u32::<31>(vorrq_u32(lens, ends))));
        start = vdupq_laneq_u32::<3>(ends);
        ends
    };
    let ends: [u32; GROUP] = transmute!([four(pair(0), pair(1)), four(pair(2), pair(3))]);
    walk.astray |= walk.end >> 31 | u64::from(vmaxvq_u32(astray));
    walk.end = ends[GROUP - 1].into();
    ends
}
