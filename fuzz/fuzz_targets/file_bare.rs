//! Bare files after accidents and forgeries.

#![no_main]

use tupleview_fuzz::{Pool, file};

libfuzzer_sys::fuzz_target!(|input: &[u8]| file(Pool::Bare, input));
