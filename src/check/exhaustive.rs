//! Every small record of two slots: the quick pass accepts none that the exact pass refuses.
//!
//! The variable area is any three [`PIECES`] or fewer. Each slot runs between any two of their
//! borders, or just misses them, or is huge. The first two null bits take all their values.

use super::{Borrowed, exact, quick};
use crate::kernel::Span;
use crate::{Desc, Format, RowDesc, Schema, SparkDesc, TupleDesc};

/// ASCII, both halves of "é", a padded text, three of MuduDB's prefixes, and a decimal.
const PIECES: [&[u8]; 8] = [
    b"a",
    &[0xc3],
    &[0xa9],
    b"\xc3\xa9\0\0\0\0\0\0",
    &[0; 4],
    &[0, 0, 0, 1],
    &[0, 0, 0, 4],
    &[0; 16],
];

fn areas() -> Vec<Vec<&'static [u8]>> {
    let mut all = vec![Vec::new()];
    for shorter in 0..1 + PIECES.len() + PIECES.len().pow(2) {
        all.extend(PIECES.map(|piece| [&all[shorter][..], &[piece]].concat()));
    }
    all
}

fn spans(borders: &[u32]) -> Vec<Span> {
    let (start, end) = (borders[0], borders[borders.len() - 1]);
    let between = borders.iter().flat_map(|&from| {
        borders.iter().filter(move |&&to| to >= from).map(move |to| (from, to - from))
    });
    let misses =
        [(0, 0), (0, 1), (start - 1, 1), (end, 1), (end + 1, 0), (start, 1 << 31), (u32::MAX, 2)];
    between.chain(misses).map(|(offset, len)| Span { offset, len }).collect()
}

/// Returns how many records the quick pass accepted.
fn sweep<F: Format>(desc: &Desc<F>) -> usize {
    let [first, second] = desc.pointers() else { panic!("{desc:?} has not two slots") };
    let mut accepted = 0;
    for pieces in areas() {
        let (mut bytes, mut borders) = (vec![0; desc.min_size()], vec![desc.min_size() as u32]);
        for piece in pieces {
            bytes.extend(piece);
            borders.push(bytes.len() as u32);
        }
        let slots: Vec<_> =
            spans(&borders).into_iter().map(|span| desc.rules().slots.slot(span)).collect();
        for (one, other) in slots.iter().flat_map(|one| slots.iter().map(move |other| (one, other)))
        {
            bytes[first.offset as usize..][..8].copy_from_slice(one);
            bytes[second.offset as usize..][..8].copy_from_slice(other);
            for bits in 0..if desc.null_bitmap_size() == 0 { 1 } else { 4 } {
                bytes[0] = if desc.null_bitmap_size() == 0 { bytes[0] } else { bits };
                if quick::record(Borrowed::<F>::new(desc, 0), &bytes) {
                    exact::record(desc, &bytes)
                        .unwrap_or_else(|error| panic!("{error}: {desc:?} {bytes:02x?}"));
                    accepted += 1;
                }
            }
        }
    }
    accepted
}

#[test]
#[ignore = "takes a minute"]
fn exhaustively_on_two_slots() {
    let types = ["text", "text?", "binary?", "decimal(20,0)?"];
    for (a, b) in types.iter().flat_map(|a| types.map(|b| (a, b))) {
        let schema: Schema = format!("a:{a}, b:{b}").parse().unwrap();
        assert!(sweep(&TupleDesc::new(&schema).unwrap()) > 0, "{schema}");
        assert!(sweep(&SparkDesc::new(&schema).unwrap()) > 0, "{schema}");
        // Fory has no decimals, and MuduDB keeps them inline.
        if let Ok(fory) = RowDesc::new(&schema) {
            assert!(sweep(&fory) > 0, "{schema}");
            assert!(sweep(&TupleDesc::mududb(&schema).unwrap()) > 0, "{schema}");
        }
    }
}
