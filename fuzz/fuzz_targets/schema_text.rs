//! Any text as a schema: it is refused with a place, or survives being written and read.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tupleview_fuzz::properties;

fuzz_target!(|input: &[u8]| {
    properties::schema_text_round_trips(&String::from_utf8_lossy(input));
    properties::generated_schema_text_round_trips(input);
});
