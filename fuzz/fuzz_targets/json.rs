//! A row survives JSON. So does any row that damaged JSON, or a value in any spelling, is read as.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tupleview::{TupleBuilder, TupleDesc, TupleView, json};
use tupleview_fuzz::{Dice, Kind, encode};

fn to_json(desc: &TupleDesc, tuple: &[u8]) -> String {
    json::to_string(TupleView::new(desc, tuple).unwrap()).unwrap()
}

/// Compares text, as a NaN's bits may change.
fn assert_survives(desc: &TupleDesc, tuple: &[u8]) {
    let text = to_json(desc, tuple);
    let mut builder = TupleBuilder::new(desc);
    assert_eq!(to_json(desc, json::read_row(&text, &mut builder).unwrap()), text);
}

fuzz_target!(|input: (&[u8], &str, &[u8])| {
    let (mut damage, spelling, mut dice) = (Dice(input.0), input.1, Dice(input.2));
    let subject = dice.subject(Kind::Contract);
    let desc = subject.tuple_desc();
    let tuple = encode::record(&subject, &dice.values(&subject.schema));
    let mut builder = TupleBuilder::new(&desc);

    let mut text = to_json(&desc, &tuple).into_bytes();
    for _ in 0..4 {
        if let Ok(tuple) = json::read_row(&String::from_utf8_lossy(&text), &mut builder) {
            assert_survives(&desc, tuple);
        }
        damage.damage(&mut text);
    }

    let options = json::ReadOptions::new();
    let mut row = builder.start();
    row.copy_from(TupleView::new(&desc, &tuple).unwrap()).unwrap();
    for field in 0..desc.schema().len().min(8) {
        // A refusal must leave the row usable.
        let _ = row.set(field, options.value(spelling));
        let _ = row.set(field, options.plain(spelling));
    }
    if let Ok(tuple) = row.finish() {
        assert_survives(&desc, tuple);
    }
});
