//! Files of version 1 after accidents and forgeries.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tupleview_fuzz::file(1, input));
