//! Any key of any table, against the model.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tupleview_fuzz::{Dice, Kind, properties};

fuzz_target!(|input: &[u8]| {
    let mut dice = Dice(input);
    properties::keys_agree(dice.pick(&Kind::ALL), dice.0);
});
