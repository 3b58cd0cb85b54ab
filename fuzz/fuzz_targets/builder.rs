//! Any calls on a builder, failing and abandoned ones too, give the naive writer's bytes. So does
//! overwriting a tuple in place.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tupleview_fuzz::{Kind, properties};

fuzz_target!(|input: &[u8]| {
    let Some((&format, input)) = input.split_first() else { return };
    let kind = Kind::ALL[usize::from(format) % Kind::ALL.len()];
    properties::builders_write_canonical_bytes(kind, input);
    if kind.is_tuple() {
        properties::overwriting_equals_rebuilding(kind, input);
    }
});
