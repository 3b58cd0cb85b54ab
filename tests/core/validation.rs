//! Each rule of a tuple's own level, with the kind, field and offset of its error.

use tupleview::ErrorKind::*;
use tupleview::{Result, TupleBuilder, TupleDesc, TupleView};

use crate::{assert_fails, contract, mududb, unhex};

/// The fields as `Debug` shows them.
fn read(desc: &TupleDesc, hex: &str) -> Result<String> {
    TupleView::new(desc, &unhex(hex)).map(|view| format!("{view:?}"))
}

#[test]
fn a_tuple_has_at_least_its_fixed_part() {
    for desc in [contract("n:i32?, s:text"), mududb("n:i32?, s:text")] {
        assert_fails!(TupleView::new(&desc, &[0; 19]), Truncated { needed: 20, found: 19 }, "", 19);
        assert_fails!(TupleView::new(&desc, &[]), Truncated { needed: 20, found: 0 }, "", 0);
    }
}

#[test]
fn no_spare_null_bit_may_be_set() {
    for count in [1, 63, 65, 127] {
        let text = (0..count).map(|index| format!("f{index}:i32?")).collect::<Vec<_>>().join(",");
        for desc in [contract(&text), mududb(&text)] {
            for bit in 0..8 * (desc.min_tuple_size() - desc.total_fixed_size()) {
                let mut bytes = vec![0; desc.min_tuple_size()];
                bytes[bit / 8] = 1 << (bit % 8);
                match TupleView::new(&desc, &bytes) {
                    Ok(view) => assert!(view.is_null(bit).unwrap()),
                    Err(error) => assert_eq!(
                        (bit >= count, error.kind(), error.offset()),
                        (true, &StrayNullBit { bit }, Some(bit as u64 / 8))
                    ),
                }
            }
        }
    }
}

#[test]
fn a_value_lies_inside_the_variable_area() {
    let desc = contract("a:binary, b:binary, n:u8");
    let with = |slot| read(&desc, &format!("0000000000000000 {slot} 09 0102"));
    assert_eq!(with("1100000002000000").unwrap(), r#"{"a": [], "b": [1, 2], "n": 9}"#);
    assert_fails!(
        with("1200000002000000"),
        SlotOutOfBounds { offset: 18, len: 2, start: 17, end: 19 },
        "b",
        8
    );
    // In the fixed area; empty but past the end; and two whose end wraps round in 32 bits.
    for slot in ["1000000001000000", "1400000000000000", "ffffffff02000000", "11000000f0ffffff"] {
        assert_fails!(with(slot), SlotOutOfBounds { .. }, "b", 8);
    }
    assert_eq!(with("1300000000000000").unwrap(), r#"{"a": [], "b": [], "n": 9}"#);
}

#[test]
fn every_slot_of_a_wide_tuple_is_checked() {
    let text = (0..70).map(|index| format!("f{index}:text")).collect::<Vec<_>>().join(",");
    let desc = contract(&text);
    for index in 0..70 {
        let mut bytes = vec![0; desc.min_tuple_size() + 1];
        bytes[8 * index + 4] = 1;
        let (name, at) = (format!("f{index}"), 8 * index as u64);
        assert_fails!(TupleView::new(&desc, &bytes), SlotOutOfBounds { .. }, name, at);
    }
}

#[test]
fn values_may_lie_anywhere_but_not_outgrow_their_area() {
    let desc = contract("a:text, b:text");
    let out_of_order = "1300000001000000 1000000002000000 6869 ff 21 ff";
    assert_eq!(read(&desc, out_of_order).unwrap(), r#"{"a": "!", "b": "hi"}"#);
    let aliased = "1000000002000000 1000000002000000 6869";
    assert_fails!(read(&desc, &format!("{aliased} 00")), Overlap { area: 3 }, "b", 8);
    assert_eq!(read(&desc, &format!("{aliased} 0000")).unwrap(), r#"{"a": "hi", "b": "hi"}"#);
}

#[test]
fn the_slot_and_bytes_of_a_null_are_never_looked_at() {
    let garbage = format!("0700000000000000 {}", "ff".repeat(32));
    let nulls = r#"{"s": NULL, "t": NULL, "d": NULL}"#;
    for desc in [contract, mududb].map(|desc| desc("s:text?, t:time?, d:decimal(1,0)?")) {
        assert_eq!(read(&desc, &garbage).unwrap(), nulls);
    }
}

#[test]
fn text_is_utf8_and_the_error_points_at_the_bad_byte() {
    let desc = contract("s:text");
    // A stray continuation, an overlong form, a surrogate, past U+10FFFF, and a cut character.
    for bad in ["80", "c080", "eda080", "f4908080", "e282"] {
        let hex = format!("08000000 {:02x}000000 61{bad}", 1 + bad.len() / 2);
        assert_fails!(read(&desc, &hex), InvalidUtf8, "s", 9);
    }
    assert_fails!(read(&mududb("s:text"), "0000000800000006 00000002 61ff"), InvalidUtf8, "s", 13);
}

#[test]
fn a_bad_byte_is_found_anywhere_in_text_of_any_length() {
    for desc in [contract("s:text"), mududb("s:text")] {
        let mut builder = TupleBuilder::new(&desc);
        for len in (1..70).chain([127, 128, 129, 300]) {
            let mut bytes = builder.set(0, "a".repeat(len)).unwrap().finish().unwrap().to_vec();
            for at in bytes.len() - len..bytes.len() {
                bytes[at] = 0x80;
                assert_fails!(TupleView::new(&desc, &bytes), InvalidUtf8, "s", at as u64);
                bytes[at] = b'a';
            }
        }
    }
}

#[test]
fn neighbours_cannot_share_a_character() {
    let desc = contract("a:text, b:text");
    assert_fails!(read(&desc, "1000000001000000 1100000001000000 c3a9"), InvalidUtf8, "a", 16);
    // The other part of the character lies in a gap between the two.
    assert_fails!(read(&desc, "1000000001000000 1200000001000000 c3a961"), InvalidUtf8, "a", 16);
    assert_fails!(read(&desc, "1000000001000000 1200000001000000 61c3a9"), InvalidUtf8, "b", 18);
    // An empty text is valid even in the middle of one.
    let inside = "1000000002000000 1100000000000000 c3a9";
    assert_eq!(read(&desc, inside).unwrap(), r#"{"a": "é", "b": ""}"#);
}

#[test]
fn bad_text_is_found_before_a_gap_and_out_of_order() {
    let (desc, gap) = (contract("a:text, b:text"), "00".repeat(8));
    let apart = format!("1000000001000000 1900000001000000 ff {gap} 61");
    assert_fails!(read(&desc, &apart), InvalidUtf8, "a", 16);
    assert_fails!(read(&desc, "1100000001000000 1000000001000000 ff61"), InvalidUtf8, "b", 16);
}

#[test]
fn a_scalar_is_one_that_its_type_can_hold() {
    assert_fails!(read(&contract("n:u8, on:bool"), "00 02"), InvalidBool, "on", 1);
    for (desc, last, beyond, negative) in [
        (contract("t:time"), "ff5fd71d14000000", "0060d71d14000000", "ffffffffffffffff"),
        (mududb("t:time"), "800000141dd75fff", "800000141dd76000", "7fffffffffffffff"),
    ] {
        assert_eq!(read(&desc, last).unwrap(), r#"{"t": 23:59:59.999999}"#);
        assert_fails!(read(&desc, beyond), DoesNotFit { .. }, "t", 0);
        assert_fails!(read(&desc, negative), DoesNotFit { .. }, "t", 0);
    }
}

#[test]
fn a_decimal_has_its_size_and_at_most_its_digits() {
    let desc = contract("d:decimal(2,1)");
    let with = |len, n: i128| {
        read(&desc, &format!("08000000 {len}000000 {} 00", hex::encode(n.to_le_bytes())))
    };
    assert_eq!(with("10", -99).unwrap(), r#"{"d": -9.9}"#);
    for n in [100, -100, i128::MIN] {
        assert_fails!(with("10", n), DoesNotFit { .. }, "d", 8);
    }
    assert_fails!(with("0f", 1), WrongSize { expected: 16, found: 15 }, "d", 0);
    assert_fails!(with("11", 1), WrongSize { expected: 16, found: 17 }, "d", 0);
    assert_fails!(with("00", 1), WrongSize { expected: 16, found: 0 }, "d", 0);
    let hundred = "80000000000000000000000000000064";
    assert_fails!(read(&mududb("d:decimal(2,1)"), hundred), DoesNotFit { .. }, "d", 0);
}

#[test]
fn a_mududb_prefix_matches_its_slot() {
    let (text, binary) = (mududb("a:text"), mududb("a:binary"));
    let [counts_content, counts_all] = [2, 6].map(|n| format!("0000000800000006 0000000{n} 6869"));
    assert_eq!(read(&text, &counts_content).unwrap(), r#"{"a": "hi"}"#);
    assert_eq!(read(&binary, &counts_all).unwrap(), r#"{"a": [104, 105]}"#);
    assert_fails!(read(&text, &counts_all), WrongSize { expected: 10, found: 6 }, "a", 8);
    assert_fails!(read(&binary, &counts_content), WrongSize { expected: 2, found: 6 }, "a", 8);
    // The second would agree with a prefix that was read from the slot before it.
    for short in ["0000000800000003 000000", "0000000800000000"] {
        assert_fails!(read(&binary, short), Truncated { needed: 4, .. }, "a", 8);
    }
}

#[test]
fn mududb_values_lie_back_to_back_and_end_the_tuple() {
    let desc = mududb("a:text, b:text");
    let with = |a, b, rest| read(&desc, &format!("000000{a}00000004 000000{b}00000004 {rest}"));
    let (empties, spare) = ("00000000 00000000", "00000000 00000000 00");
    assert_eq!(with("10", "14", empties).unwrap(), r#"{"a": "", "b": ""}"#);
    assert_fails!(with("14", "10", empties), NotContiguous { expected: 16, found: 20 }, "a", 0);
    assert_fails!(with("10", "10", empties), NotContiguous { expected: 20, found: 16 }, "b", 8);
    assert_fails!(with("10", "15", spare), NotContiguous { expected: 20, found: 21 }, "b", 8);
    assert_fails!(with("10", "14", spare), NotContiguous { expected: 24, found: 25 }, "", 24);
    assert_fails!(with("10", "14", "00000000"), SlotOutOfBounds { .. }, "b", 8);
    assert_fails!(read(&mududb("n:i32"), "00000007 00"), NotContiguous { .. }, "", 4);
    assert_eq!(read(&contract("n:i32"), "07000000 00").unwrap(), r#"{"n": 7}"#);
}

#[test]
fn a_projection_checks_all_slots_but_only_its_own_values() {
    let desc = contract("s:text, on:bool, n:u8");
    let only = |name| desc.project([name]).unwrap();
    let bad_values = "0a00000001000000 02 07 ff";
    assert_eq!(read(&only("n"), bad_values).unwrap(), r#"{"n": 7}"#);
    assert_fails!(read(&only("s"), bad_values), InvalidUtf8, "s", 10);
    assert_fails!(read(&only("on"), bad_values), InvalidBool, "on", 8);
    assert_fails!(read(&desc, bad_values), InvalidUtf8, "s", 10);
    assert_fails!(read(&only("n"), "0a00000002000000 01 07 61"), SlotOutOfBounds { .. }, "s", 0);
}

#[test]
fn a_message_says_where_and_holds_no_stored_value() {
    let error = read(&contract(r#""a\nb":text"#), "0800000003000000 6869ff").unwrap_err();
    assert_eq!(error.to_string(), r#"field "a\nb", byte 10: text is not valid UTF-8"#);
}
