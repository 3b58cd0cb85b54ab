//! Files with several pages of directory and index, after accidents and forgeries.

#![no_main]

use tupleview_fuzz::{Pool, file};

libfuzzer_sys::fuzz_target!(|input: &[u8]| file(Pool::Large, input));
