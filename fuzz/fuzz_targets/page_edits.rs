//! Any edits of a sound page and of a damaged one, against a `BTreeMap`.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tupleview_fuzz::pages;

fuzz_target!(|input: &[u8]| {
    pages::edits_keep_every_record(input);
});
