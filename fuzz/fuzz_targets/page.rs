//! Damaged slotted pages.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tupleview_fuzz::page(input));
