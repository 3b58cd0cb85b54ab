//! Bare files after accidents and forgeries.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tupleview_fuzz::file(0, input));
