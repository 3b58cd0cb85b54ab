//! Untidy rows that Fory's own writers emit, and bytes that its readers ignore.

use tupleview::{ListView, MapView, RowBuilder, RowView};

use crate::{desc, padded, pointer, row_around, shown, words};

const GARBAGE: u64 = 0xa5a5_a5a5_a5a5_a5a5;

#[test]
fn garbage_in_null_slots() {
    let desc = desc("a:bool?, b:text?, c:list<i32>?, d:map<i8,i8>?, e:struct<x:i8>?, f:text");
    for garbage in [GARBAGE, u64::MAX, pointer(56, 2), pointer(57, 1)] {
        let nulls = [garbage; 5];
        let bytes = words(&[&[0b1_1111], &nulls[..], &[pointer(56, 2), padded("é")]].concat());
        let expected = r#"{"a": NULL, "b": NULL, "c": NULL, "d": NULL, "e": NULL, "f": "é"}"#;
        assert_eq!(shown(&desc, &bytes), expected);
    }
}

#[test]
fn stale_values_and_pointers_in_null_items() {
    for stale in [GARBAGE, pointer(32, 8)] {
        let texts = row_around(&words(&[2, 0b01, stale, pointer(32, 8), padded("8 bytes!")]));
        assert_eq!(shown(&desc("a:list<text?>"), &texts), r#"{"a": [NULL, "8 bytes!"]}"#);
    }
    let flags = row_around(&words(&[2, 0b01, padded([0xa5, 1])]));
    assert_eq!(shown(&desc("a:list<bool?>"), &flags), r#"{"a": [NULL, true]}"#);
}

#[test]
fn an_array_without_padding_and_the_unaligned_values_after_it() {
    let desc = desc("a:list<i8>, b:list<i64>");
    let bytes = [
        words(&[0, pointer(24, 19), pointer(43, 24), 3, 0]),
        vec![1, 2, 3],
        words(&[1, 0, 1 << 40]),
    ]
    .concat();
    assert_eq!(shown(&desc, &bytes), r#"{"a": [1, 2, 3], "b": [1099511627776]}"#);
    let row = RowView::new(&desc, &bytes).unwrap();
    assert_eq!(row.try_get::<ListView<i8>>("a").unwrap().as_slice().unwrap(), [1, 2, 3]);
    assert_eq!(row.try_get::<ListView<i64>>("b").unwrap().as_slice().unwrap()[0], 1 << 40);
}

#[test]
fn a_map_whose_arrays_have_no_padding() {
    let map = [words(&[18, 2, 0]), vec![7, 8], words(&[2, 0]), vec![1, 0]].concat();
    assert_eq!(shown(&desc("m:map<i8,bool>"), &row_around(&map)), r#"{"m": {7: true, 8: false}}"#);
}

#[test]
fn a_row_at_any_address() {
    let desc = desc("id:i64, scores:list<f64>, name:text");
    let mut builder = RowBuilder::new(&desc);
    let row = builder
        .set("id", -2)
        .unwrap()
        .set("scores", [0.5])
        .unwrap()
        .set("name", "字")
        .unwrap()
        .finish()
        .unwrap();
    for shift in 0..16 {
        let shifted = [&vec![0xff; shift], row].concat();
        assert_eq!(shown(&desc, &shifted[shift..]), r#"{"id": -2, "scores": [0.5], "name": "字"}"#);
    }
}

#[test]
fn values_out_of_order() {
    let row = words(&[0, pointer(32, 3), pointer(24, 2), padded("é"), padded("字")]);
    assert_eq!(shown(&desc("a:text, b:text"), &row), r#"{"a": "字", "b": "é"}"#);

    let list = words(&[2, 0, pointer(40, 3), pointer(32, 2), padded("é"), padded("字")]);
    assert_eq!(shown(&desc("a:list<text>"), &row_around(&list)), r#"{"a": ["字", "é"]}"#);
}

#[test]
fn dead_bytes_before_between_and_after_the_values() {
    let (a, b) = (padded("a"), padded("b"));
    let mut row = words(&[0, pointer(32, 1), pointer(48, 1), GARBAGE, a, GARBAGE, b, GARBAGE]);
    row.push(0xff);
    assert_eq!(shown(&desc("a:text, b:text"), &row), r#"{"a": "a", "b": "b"}"#);

    let list = words(&[1, 0, pointer(32, 1), GARBAGE, a, GARBAGE]);
    assert_eq!(shown(&desc("a:list<text>"), &row_around(&list)), r#"{"a": ["a"]}"#);
    assert_eq!(shown(&desc("a:i8"), &words(&[0, 7, GARBAGE])), r#"{"a": 7}"#);
}

#[test]
fn empty_values_at_any_offset_up_to_the_end() {
    let desc = desc("a:text, b:binary, c:struct<>, d:text");
    // 0 is a field that was never written, and 41 lies inside a character.
    for offset in [0, 8, 40, 41, 48] {
        let empty = pointer(offset, 0);
        let bytes = words(&[0, empty, empty, empty, pointer(40, 3), padded("字")]);
        assert_eq!(shown(&desc, &bytes), r#"{"a": "", "b": [], "c": {}, "d": "字"}"#);
    }
}

#[test]
fn spare_bitmap_bits() {
    let row = words(&[!0b11, 7, pointer(24, 1), padded("x")]);
    assert_eq!(shown(&desc("a:i32, b:text"), &row), r#"{"a": 7, "b": "x"}"#);

    let texts = row_around(&words(&[1, !1, pointer(24, 1), padded("x")]));
    assert_eq!(shown(&desc("a:list<text>"), &texts), r#"{"a": ["x"]}"#);

    let (desc, numbers) = (desc("a:list<i8>"), row_around(&words(&[2, !0b11, padded([4, 5])])));
    let list: ListView<i8> = RowView::new(&desc, &numbers).unwrap().try_get("a").unwrap();
    assert_eq!(list.as_slice().unwrap(), [4, 5]);
}

#[test]
fn garbage_in_padding_and_in_the_upper_bytes_of_a_slot() {
    let dirty = |bytes: &[u8]| padded(bytes) | GARBAGE << (8 * bytes.len());
    let desc = desc("a:bool, b:i16, c:text, d:text, e:list<bool>");
    let slots = [dirty(&[1]), dirty(&[2, 0]), pointer(48, 2), pointer(56, 1), pointer(64, 24)];
    let values = [dirty("é".as_bytes()), dirty(b"x"), 2, 0, dirty(&[0, 1])];
    assert_eq!(
        shown(&desc, &words(&[&[0], &slots[..], &values].concat())),
        r#"{"a": true, "b": 2, "c": "é", "d": "x", "e": [false, true]}"#
    );
}

#[test]
fn unsorted_and_repeated_keys_of_which_the_last_counts() {
    let desc = desc("m:map<i8,i8>");
    let bytes = row_around(&words(&[24, 3, 0, padded([9, 1, 9]), 3, 0, padded([10, 20, 30])]));
    assert_eq!(shown(&desc, &bytes), r#"{"m": {9: 10, 1: 20, 9: 30}}"#);
    let map: MapView<i8, i8> = RowView::new(&desc, &bytes).unwrap().try_get("m").unwrap();
    assert_eq!(map.get(9).unwrap(), Some(30));
}

#[test]
fn the_bits_of_a_nan_survive_reading_and_writing() {
    let desc = desc("wide:f64, narrow:f32");
    let bytes = words(&[0, 0x7ff8_0000_0000_0001, 0xffc0_0001]);
    let row = RowView::new(&desc, &bytes).unwrap();
    assert_eq!(row.try_get::<f64>("wide").unwrap().to_bits(), 0x7ff8_0000_0000_0001);
    let mut builder = RowBuilder::new(&desc);
    let mut copy = builder.start();
    for (name, value) in row.fields() {
        copy.set(name, value.unwrap()).unwrap();
    }
    assert_eq!(copy.finish().unwrap(), bytes);
}
