//! Forged commits with right checksums: read in every way, and then committed on top of.

#![no_main]

#[path = "../../tests/common/commits.rs"]
mod commits;

use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: &[u8]| {
    _ = commits::forgery_is_contained(input);
});
