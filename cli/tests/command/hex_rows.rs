//! `encode`, `decode` and `schema`.

use serde_json::Value as Json;

use crate::{EVERY_TYPE, EVERY_VALUE, Folder, Outcome, assert_has, golden};

fn convert(command: &str, schema: &str, format: &str, input: &str) -> Outcome {
    let mut args: Vec<_> = command.split(' ').collect();
    args.extend(["--schema", schema, "--format", format]);
    Folder::new().feed(&args, input)
}

#[test]
fn every_type_comes_back() {
    let hex = convert("encode", EVERY_TYPE, "tuple", EVERY_VALUE).ok();
    assert_eq!(convert("decode", EVERY_TYPE, "tuple", &hex).ok(), EVERY_VALUE);
}

#[test]
fn mududb_bytes_go_both_ways() {
    let (schema, json) = ("n:i32, a:text?, b:text?", "{\"n\":7,\"a\":\"hi\",\"b\":null}\n");
    let hex = "0200000000000000 0000001C00000006 0000000000000000 00000007 000000026869\n";
    assert_eq!(convert("decode", schema, "mududb", &format!("\u{feff}0x{hex}")).ok(), json);
    assert_eq!(convert("encode", schema, "mududb", json).ok(), hex.replace(' ', "").to_lowercase());
    assert!(convert("encode --null-bits b,a", schema, "mududb", json).ok().starts_with("01"));
}

#[test]
fn java_schemas_rows_and_frames_go_both_ways() {
    let cases: Vec<Json> =
        serde_json::from_slice(&std::fs::read(golden("fory/java.json")).unwrap()).unwrap();
    let is_usable = |row: &&Json| row["framed_hex"].is_string() && row["canonical"] != false;
    let line = |value: &Json| format!("{}\n", value.as_str().unwrap());
    let (folder, mut checked) = (Folder::new(), 0);
    for case in &cases {
        let Some(row) = case["rows"].as_array().unwrap().iter().find(is_usable) else { continue };
        let schema = folder.feed(&["schema", "--from-fory", &line(&case["schema_hex"])], "").ok();
        assert_eq!(
            folder.feed(&["schema", &schema, "--to", "fory"], "").ok(),
            line(&case["schema_hex"])
        );
        assert_eq!(
            folder.feed(&["schema", &schema, "--to", "fory-hash"], "").ok(),
            line(&case["schema_hash"])
        );
        let json = convert("decode", &schema, "fory-framed", &line(&row["framed_hex"])).ok();
        assert_eq!(convert("encode", &schema, "fory-framed", &json).ok(), line(&row["framed_hex"]));
        assert_eq!(convert("encode", &schema, "fory", &json).ok(), line(&row["hex"]));
        checked += 1;
    }
    assert!(checked > 3);
}

#[test]
fn an_empty_line_is_a_row_only_for_decode() {
    assert_eq!(convert("decode", "", "tuple", "\n\r\n").ok(), "{}\n{}\n");
    assert_eq!(convert("encode", "", "tuple", "{}\n\n").ok(), "\n");
    convert("decode", "a:i8", "tuple", "\n").says(1, &["line 1", "truncated"]);
}

#[test]
fn bad_lines_are_named() {
    let input = "01\n02\nzz\n0\n00\n";
    assert_eq!(
        convert("decode", "a:bool", "tuple", input).says(1, &["line 2"]).text(),
        "{\"a\":true}\n"
    );
    let all = convert("decode --keep-going", "a:bool", "tuple", input);
    assert_eq!(
        all.says(1, &["line 3: 'z'", "line 4", "3 faults"]).text(),
        "{\"a\":true}\n{\"a\":false}\n"
    );
    convert("encode", "a:i8", "tuple", "{\"a\":1}\n{\"a\":128}").says(1, &["line 2", "\"a\""]);
    convert("decode", "a:i8", "fory-framed", &"00".repeat(24)).says(1, &["hash"]);
    Folder::new().run("schema --from-fory 0101").says(1, &[]);
}

#[test]
fn explain_labels_each_range_and_marks_the_fault() {
    let hex =
        "0400000000000000 0700000000000000 0200000020000000 0000000000000000 68ff000000000000";
    let dump = convert("decode --explain", "id:i32, name:text, note:text?", "fory", hex);
    let expected = "  \
  offset  bytes                    part     field  meaning
       0  04 00 00 00 00 00 00 00  bitmap          NULL: note
       8  07 00 00 00              field    id     7
      12  00 00 00 00              padding
      16  02 00 00 00 20 00 00 00  slot     name   2 bytes at 32
      24  00 00 00 00 00 00 00 00  slot     note   NULL
      32  68 ff                    field    name   not a valid text
             ^^ text is not valid UTF-8
      34  00 00 00 00 00 00        padding
";
    assert_eq!(dump.says(1, &["line 1"]).text(), expected);
    assert_has(
        &convert("decode --explain", "a:i32", "tuple", "07").text(),
        &["07 -- -- --", "^^ truncated"],
    );
}

#[test]
fn explain_reads_each_value_alone_and_at_every_level() {
    let schema = "id:i32, tags:list<text>";
    let good = convert("encode", schema, "tuple", r#"{"id":7,"tags":["x"]}"#).ok();
    let dump = convert("decode --explain", schema, "tuple", &good.replace("78", "ff"));
    assert_has(&dump.says(1, &["line 1"]).text(), &["id       7", "tags[0]  not a valid text"]);
    let cut = convert("decode --explain", "a:i8, b:i32", "tuple", "2a00");
    assert_has(&cut.says(1, &["line 1"]).text(), &["42", "past the end"]);
}

#[test]
fn explain_passes_over_most_of_a_long_list_but_not_its_fault() {
    let schema = "flags:list<bool>, last:text";
    let row = format!(r#"{{"flags":[{}true],"last":"z"}}"#, "false,".repeat(199));
    let good = convert("encode", schema, "fory", &row).ok();
    let dump = convert("decode --explain", schema, "fory", &good.replace("00017a", "00027a"));
    let text = dump.says(1, &["flags[199]"]).text();
    assert_has(&text, &["200 items", "bytes more", "flags[199]  not a valid bool", "\"z\""]);
    assert!(!text.contains("flags[100]"));
    assert_has(&convert("decode --explain --full", schema, "fory", &good).ok(), &["flags[100]"]);
}

#[test]
fn explain_takes_any_bytes() {
    let schema = "a:i32?, t:text?, l:list<text>, d:decimal(5,1)?";
    let rows =
        [("tuple", schema), ("mududb", schema), ("fory-framed", "a:i32?, t:text?, l:list<text>")];
    for (format, schema) in rows {
        let good = convert("encode", schema, format, r#"{"a":1,"t":"text","l":["x"]}"#).ok();
        let good = good.trim_end();
        let cuts = (0..good.len()).step_by(2);
        let changes =
            cuts.map(|at| format!("{0}\n{0}ff{1}\n{0}21{1}\n", &good[..at], &good[at + 2..]));
        let outcome =
            convert("decode --explain --keep-going", schema, format, &changes.collect::<String>());
        let dumps = outcome.says(1, &["faults"]).text().matches("offset  bytes").count();
        assert_eq!(dumps, 3 * good.len() / 2);
    }
}

#[test]
fn spark_rows_are_encoded_decoded_and_explained() {
    let (folder, schema) = (Folder::new(), "a:decimal(5,2), b:decimal(19,2)");
    let (json, hex) = (
        "{\"a\":\"-1.50\",\"b\":\"-1.50\"}\n",
        "00000000000000006affffffffffffff0200000018000000ff6a0000000000000000000000000000\n",
    );
    let run = |command: &[&str], input| {
        folder.feed(&[command, &["--schema", schema, "--format", "spark"]].concat(), input).ok()
    };
    assert_eq!((run(&["encode"], json), run(&["decode"], hex)), (hex.into(), json.into()));
    assert_eq!(run(&["decode", "--explain"], hex).matches("-1.50").count(), 2);
}
