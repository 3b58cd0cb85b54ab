//! The derived and the run-time path must give any bytes the same verdict, error and values.

#![no_main]

#[path = "../../tests/derive/sample.rs"]
mod sample;

use libfuzzer_sys::fuzz_target;
use sample::{Line, Order, assert_paths_agree};
use tupleview::{Row, Tuple};

fuzz_target!(|input: (&str, u8, Vec<(u16, u8)>, &[u8])| {
    let (text, count, changes, raw) = input;
    assert_paths_agree(raw);

    // Noise seldom gets past the first level, so also start from a valid record.
    let count = usize::from(count % 4);
    let line = Line { counts: [None, Some(1)].repeat(count), label: text.into(), size: -1 };
    let order = Order {
        active: true,
        day: None,
        id: 7,
        lines: vec![line.clone(); count],
        name: text.into(),
        note: (count > 1).then(|| text.into()),
        parent: (count > 0).then_some(line),
        stock: text.split(' ').map(|word| (word.into(), word.parse().ok())).collect(),
        tags: Some(vec![text.split(',').map(String::from).collect(); count]),
    };
    for mut bytes in [order.to_tuple().unwrap(), order.to_row().unwrap()] {
        let len = bytes.len();
        changes.iter().for_each(|&(at, byte)| bytes[usize::from(at) % len] = byte);
        assert_paths_agree(&bytes);
    }
});
