//! The `Row` and `Tuple` derives, through the public API.

#![cfg(all(feature = "derive", feature = "std"))]

mod agreement;
mod attributes;
mod by_hand;
mod characters;
mod files;
mod foreign;
mod generics;
mod own_types;
mod pointers;
mod refined;
mod released_messages;
mod released_types;
mod run_time;
mod sample;
#[cfg(feature = "serde")]
mod serde;
#[cfg(feature = "serde")]
mod serde_attributes;
mod shop;
mod times;
mod types;
mod versions;

/// The compiler's wording changes between releases, so the expected messages are those of one.
/// `.ci/run compile_fail` runs this with that one, whatever the default is.
#[rustversion::attr(not(stable(1.95)), ignore = "the expected messages are those of Rust 1.95")]
#[test]
fn misuse_is_a_compile_error_that_says_what_to_do() {
    trybuild::TestCases::new().compile_fail("tests/derive/ui/*.rs");
}
