//! Any schema, dialect and projection, with damaged and arbitrary tuples: the verdict and every
//! value are the naive checker's.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tupleview_fuzz::{Kind, properties};

fuzz_target!(|input: &[u8]| {
    let Some((dialect, input)) = input.split_first() else { return };
    let kind = if dialect % 2 == 0 { Kind::Contract } else { Kind::MuduDb };
    properties::any_bytes_get_the_models_verdict(kind, input);
});
