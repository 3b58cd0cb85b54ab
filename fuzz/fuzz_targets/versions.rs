//! Records under another version of their schema, splices of them, and descriptors as bytes, against the model.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tupleview_fuzz::{Dice, Kind, properties};

fuzz_target!(|input: &[u8]| {
    let mut dice = Dice(input);
    let kind = dice.pick(&Kind::ALL);
    if dice.one_in(4) {
        properties::descriptors_round_trip(kind, dice.0);
    } else if dice.one_in(3) {
        properties::splices_have_the_models_bytes(dice.0);
    } else {
        properties::other_versions_are_read(kind, dice.0);
    }
});
