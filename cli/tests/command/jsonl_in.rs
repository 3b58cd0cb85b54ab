//! `pack` from JSON Lines.

use crate::{EVERY_TYPE, EVERY_VALUE, Folder};

#[test]
fn every_type_comes_back() {
    assert_eq!(Folder::packed(EVERY_VALUE, &["--schema", EVERY_TYPE]).rows(), EVERY_VALUE);
}

#[test]
fn keys_may_be_missing_or_in_any_order() {
    let folder = Folder::new();
    let input = "\u{feff}{\"id\":1,\"at\":{\"x\":1},\"tags\":[]}\r\n\r\n\
        {\"tags\":[\"a\",null],\"day\":\"2024-02-29\",\"at\":{\"y\":true,\"x\":0.5},\"id\":2}";
    let schema = "id:i64, at:struct<x:f64,y:bool?>, tags:list<text?>, day:date?";
    folder.pack(input, &[]).says(0, &[schema]);
    let rows = concat!(
        r#"{"id":1,"at":{"x":1.0,"y":null},"tags":[],"day":null}"#,
        "\n",
        r#"{"id":2,"at":{"x":0.5,"y":true},"tags":["a",null],"day":"2024-02-29"}"#,
        "\n"
    );
    assert_eq!(folder.rows(), rows);
}

#[test]
fn mixed_and_long_values_keep_their_text() {
    let input = r#"{"a":1.10,"b":[1],"c":1234567890123456789012345,"d":"12"}
        {"a":"n/a","b":2,"c":1,"d":"7"}"#;
    let folder = Folder::new();
    folder.pack(input, &[]).says(0, &["a:text, b:text, c:i128, d:text", "line 2", "--null"]);
    let first = r#"{"a":"1.10","b":"[1]","c":"1234567890123456789012345","d":"12"}"#;
    assert_eq!(folder.rows().lines().next(), Some(first));
    folder.pack(input, &["--null", "n/a"]).says(0, &["a:f64?"]);
}

#[test]
fn pythons_bare_floats_are_floats_and_strings_are_left_alone() {
    let row =
        r#"{"a":NaN,"b":[-1e-3,Infinity,-Infinity],"s":{"NaN":"\\\" NaN, Infinity\\"},"t":"NaN"}"#;
    let expected =
        r#"{"a":"NaN","b":[-0.001,"inf","-inf"],"s":{"NaN":"\\\" NaN, Infinity\\"},"t":"NaN"}"#;
    for input in [row.into(), format!("[\n{row}]")] {
        let folder = Folder::new();
        folder.pack(input, &[]).says(0, &["a:f64, b:list<f64>", "t:text"]);
        assert_eq!(folder.rows().trim_end(), expected);
    }
    Folder::new().pack(r#"{"a":NaN}"#, &["--schema", "a:i64?"]).says(1, &["\"a\"", "--null"]);
    assert_eq!(Folder::packed(r#"{"a":NaN}"#, &["--null", "NaN"]).rows(), "{\"a\":null}\n");
}

#[test]
fn bad_lines_are_named() {
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(5000), "]".repeat(5000));
    let long = format!("{{\"a\":\"{}\"}}", "x".repeat(16 << 20));
    for (input, words) in [
        (&b"{\"a\":1}\n{\"a\":}\n"[..], &["line 2", "invalid JSON"][..]),
        (b"{\"a\":1}\n{\"a\":\"\xe9\"}\n", &["line 2", "UTF-8"]),
        (b"{\"a\":1,\"a\":2}\n", &["line 1", "repeated"]),
        (b"{\n  \"a\": 1\n}\n", &["line 1", "jq -c ."]),
        (b"[\n  {\"a\": 1},\n  {\"a\": 1,\n\"a\": 2}]\n", &["line 3", "repeated"]),
        (b"[{\"a\": 1},\n", &["invalid JSON", "line 2"]),
        (b"[{\"a\": 1}]\n[{\"a\": 2}]\n", &["trailing", "line 2"]),
        (format!("[{long}]").as_bytes(), &["line 1", "16 MiB"]),
        (format!("{{\"a\":{}", "[".repeat(8 << 20)).as_bytes(), &["line 1", "nesting"]),
        (b"{\"a\": NaNa}\n", &["line 1", "invalid JSON"]),
        (b"{}\r{}\r", &["line 1", "CRLF"]),
        (deep.as_bytes(), &["line 1", "nesting"]),
        (long.as_bytes(), &["line 1", "16 MiB"]),
    ] {
        Folder::new().pack(input, &[]).says(1, words);
    }
    Folder::new()
        .pack(r#"{"a":1,"b":2}"#, &["--schema", "a:i8"])
        .says(1, &["\"b\"", "--drop-extra"]);
}

#[test]
fn objects_that_are_maps_need_a_type() {
    let input: String = (0..5000).map(|n| format!("{{\"m\":{{\"k{n}\":{n}}}}}\n")).collect();
    let folder = Folder::new();
    folder.pack(&input, &[]).says(1, &["line 4096", "map<text,T>"]);
    folder.pack(&input, &["--type", "m:map<text,i32>"]).ok();
    assert_eq!(folder.run("get t.tv 4999").ok(), "{\"m\":[[\"k4999\",4999]]}\n");
}
