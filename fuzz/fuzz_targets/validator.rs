//! Damaged records of a pool of schemas, in every format.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tupleview_fuzz::validator(input));
