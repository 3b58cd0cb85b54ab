//! Any nested schema and projection, with damaged and arbitrary Fory rows: the verdict and every
//! value are the naive checker's.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tupleview_fuzz::{Kind, properties};

fuzz_target!(|input: &[u8]| properties::any_bytes_get_the_models_verdict(Kind::Fory, input));
