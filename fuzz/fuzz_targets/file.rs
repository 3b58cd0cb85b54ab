//! Files after accidents and forgeries: by both readers, by key, in a folder and by salvage.

#![no_main]

#[path = "../../tests/common/files/mod.rs"]
mod files;

use libfuzzer_sys::fuzz_target;
use tupleview_fuzz::Dice;

fuzz_target!(|input: &[u8]| files::harm_is_contained(input));
