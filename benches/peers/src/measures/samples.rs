//! Training samples: an id and two lists of numbers, as one struct with both libraries' derives.

use std::hint::black_box;
use std::iter::repeat_with;
use std::mem::MaybeUninit;

use fastrand::Rng;
use rkyv::api::low::to_bytes_in_with_alloc;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::SubAllocator;
use rkyv::util::AlignedVec;
use tupleview::Tuple;

use super::Settings;
use super::rows::{building, race_over};
use crate::Outcome;
use crate::race::{Contender, Role, Timing};
use crate::shared::codec::{Packed, Rows, built};
use crate::shared::workload::*;

#[derive(Clone, Copy)]
pub enum Work {
    Read,
    Decode,
    Build,
}

#[derive(Tuple, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct Sample {
    id: i64,
    tokens: Vec<i32>,
    features: Vec<f64>,
}

impl Sample {
    fn random(rng: &mut Rng) -> Self {
        let tokens = (0..rng.usize(20..=120)).map(|_| rng.i32(..)).collect();
        Self { id: rng.i64(..), tokens, features: (0..64).map(|_| rng.f64()).collect() }
    }

    /// It reads only the ends of the lists, so that the time is that of decoding them.
    #[inline(always)]
    fn digest_ends(&self) -> u64 {
        let Self { id, tokens, features } = black_box(self);
        digest_all!(id, tokens.last().copied(), features.last().copied())
    }
}

#[inline(always)]
fn digest(
    id: i64,
    tokens: impl Iterator<Item = impl Digest>,
    features: impl Iterator<Item = impl Digest>,
) -> u64 {
    id.digest().wrapping_add(digest_items(tokens)).wrapping_add(digest_items(features))
}

#[inline(never)]
fn read_tuples(rows: &Rows, order: &[u32]) -> u64 {
    sum_over(rows, order, |bytes| {
        let view = Sample::view_tuple(bytes).unwrap();
        let (tokens, features) = (view.tokens().unwrap(), view.features().unwrap());
        digest(view.id(), tokens.iter().unwrap(), features.iter().unwrap())
    })
}

#[inline(never)]
fn read_archives(rows: &Rows, order: &[u32]) -> u64 {
    sum_over(rows, order, |bytes| {
        let row = rkyv::api::low::access::<ArchivedSample, Failure>(bytes).unwrap();
        digest(row.id.into(), row.tokens.iter().copied(), row.features.iter().copied())
    })
}

#[inline(never)]
fn decode_tuples(rows: &Rows, order: &[u32]) -> u64 {
    sum_over(rows, order, |bytes| Sample::from_tuple(bytes).unwrap().digest_ends())
}

#[inline(never)]
fn decode_archives(rows: &Rows, order: &[u32]) -> u64 {
    sum_over(rows, order, |bytes| rkyv::from_bytes::<Sample, Failure>(bytes).unwrap().digest_ends())
}

#[inline(never)]
fn build_tuples(
    samples: &[Sample; ROWS],
    order: &[u32],
    buffer: &mut Vec<u8>,
    mut keep: Option<&mut Packed>,
) -> u64 {
    sum_over(samples, order, |sample| {
        buffer.clear();
        sample.write_tuple(buffer).unwrap();
        built(buffer, &mut keep)
    })
}

#[inline(never)]
fn build_archives(
    samples: &[Sample; ROWS],
    order: &[u32],
    buffer: &mut AlignedVec,
    mut keep: Option<&mut Packed>,
) -> u64 {
    sum_over(samples, order, |sample| {
        buffer.clear();
        let mut space = [MaybeUninit::uninit(); 256];
        to_bytes_in_with_alloc::<_, _, Failure>(
            sample,
            &mut *buffer,
            SubAllocator::new(&mut space),
        )
        .unwrap();
        built(buffer, &mut keep)
    })
}

pub fn race(settings: &Settings, work: Work) -> Outcome<Vec<Timing>> {
    let mut rng = Rng::with_seed(1);
    let samples = table(repeat_with(|| Sample::random(&mut rng)));
    let (mut tuples, mut archives) = (Packed::default(), Packed::default());
    let (mut ours, mut theirs) = (Vec::new(), AlignedVec::new());
    let all = Vec::from_iter(0..ROWS as u32);
    build_tuples(&samples, &all, &mut ours, Some(&mut tuples));
    build_archives(&samples, &all, &mut theirs, Some(&mut archives));
    let (our_rows, their_rows) = (tuples.rows(), archives.rows());
    let contenders = match work {
        Work::Read => vec![
            Contender::new("tupleview", Role::Ours, |order| read_tuples(&our_rows, order)),
            Contender::new("rkyv", Role::Rival, |order| read_archives(&their_rows, order)),
        ],
        Work::Decode => vec![
            Contender::new("tupleview", Role::Ours, |order| decode_tuples(&our_rows, order)),
            Contender::new("rkyv", Role::Rival, |order| decode_archives(&their_rows, order)),
        ],
        Work::Build => vec![
            building("tupleview", Role::Ours, &tuples, |order| {
                build_tuples(&samples, order, &mut ours, None)
            }),
            building("rkyv", Role::Rival, &archives, |order| {
                build_archives(&samples, order, &mut theirs, None)
            }),
        ],
    };
    let sums = table(samples.iter().map(|sample| match work {
        Work::Decode => sample.digest_ends(),
        _ => digest(sample.id, sample.tokens.iter().copied(), sample.features.iter().copied()),
    }));
    race_over(settings, false, &sums, contenders)
}
