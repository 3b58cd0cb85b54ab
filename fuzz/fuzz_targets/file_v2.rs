//! Files of version 2 after accidents and forgeries.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tupleview_fuzz::file(2, input));
