//! Forged commits and harmed parts in a folder on disk.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tupleview_fuzz::folder(input));
