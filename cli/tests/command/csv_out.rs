//! CSV out: safe in a spreadsheet, and exact on the way back in.

use serde_json::json;

use crate::{EVERY_TYPE, EVERY_VALUE, Folder};

#[test]
fn csv_text_cannot_be_run_by_a_spreadsheet() {
    let csv = "@t,n\n=1+1,-1\n-x,-2\n\"a;=b\",3\n";
    let folder = Folder::packed(csv, &[]);
    let guarded = folder.run("cat t.tv --to csv");
    assert_eq!(guarded.ok(), "'@t,n\n'=1+1,-1\n'-x,-2\n\"a;=b\",3\n");
    assert_eq!(guarded.stderr.matches("--verbatim").count(), 1);
    let verbatim = folder.run("cat t.tv --to csv --verbatim");
    assert_eq!((verbatim.ok().as_str(), verbatim.stderr.as_str()), (csv, ""));
}

#[test]
fn nor_by_one_that_splits_at_semicolons() {
    let csv = |schema, rows: &[serde_json::Value]| {
        let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
        Folder::packed(lines, &["--schema", schema]).run("cat t.tv --to csv").ok()
    };
    for (text, written) in [
        ("x;=1+1;", "x;'=1+1;"),
        ("x; @a\t-b\n+c()", "x;' @a\t'-b\n'+c()"),
        ("x;\"=1", "x;'\"\"=1"),
        ("1;-2; +3.5e4;-", "1;-2; +3.5e4;-"),
    ] {
        let expected = format!("a,b\n1,\"{written}\"\n");
        assert_eq!(csv("a:i8, b:text", &[json!({"a": 1, "b": text})]), expected);
    }
    let nested = csv("a:i8, b:list<text>", &[json!({"a": 1, "b": ["x;=1", "1;-2"]})]);
    assert_eq!(nested, "a,b\n1,\"[\"\"x\\u003b=1\"\",\"\"1;-2\"\"]\"\n");
    let left_open = [json!({"a": "", "b": "x;"}), json!({"a": "y;=1", "b": ""})];
    assert!(csv("a:text, b:text", &left_open).contains("y;'=1"));
    assert_eq!(csv(r#""sep=|":i8"#, &[]), "\"'sep=|\"\n");
}

#[test]
fn verbatim_csv_comes_back_whole() {
    let texts =
        ["", " ", "\\N", "NA", "=1", "a|b;c", "\u{feff}", "\r\n", "\""].map(|text| json!(text));
    let one_text =
        texts.iter().chain([&json!(null)]).map(|text| format!("{}\n", json!({"sep=|": text})));
    for (schema, rows) in [
        (EVERY_TYPE, EVERY_VALUE.into()),
        (r#""sep=|":text?"#, one_text.collect()),
        (r#"" ":text?, "":i8?, "\ufeff":binary?"#, "{}\n{\" \":\" \"}\n{}\n".into()),
        ("", String::from("{}\n{}\n")),
    ] {
        let folder = Folder::packed(rows, &["--schema", schema]);
        let original = folder.read("t.tv");
        let csv = folder.run("cat t.tv --to csv --verbatim --null \\N").ok();
        folder
            .pack(&csv, &["--from", "csv", "--verbatim", "--null", "\\N", "--schema", schema])
            .ok();
        assert!(folder.read("t.tv") == original, "{csv}");
    }
}

#[test]
fn one_column_keeps_null_apart_from_empty_text() {
    for name in ["a", "a;b"] {
        let values = [None, Some("reed"), Some(""), Some(" "), None];
        let rows: String =
            values.iter().map(|value| format!("{}\n", json!({name: value}))).collect();
        let folder = Folder::packed(&rows, &[]);
        folder.pack(folder.run("cat t.tv --to csv").ok(), &[]).ok();
        assert_eq!(folder.rows(), rows);
    }
}

#[test]
fn rows_of_nulls_are_counted_or_kept() {
    for (schema, rows) in
        [("a:i8?", "{}\n{\"a\":1}\n{}\n"), ("a:i8?, b:text?", "{}\n{\"a\":1}\n{}\n")]
    {
        let folder = Folder::packed(rows, &["--schema", schema]);
        let (original, csv) = (folder.rows(), folder.run("cat t.tv --to csv").ok());
        folder.pack(&csv, &["--schema", schema, "--keep-empty-rows"]).ok();
        assert_eq!(folder.rows(), original);
    }
    let blanks = "a\r\n1\r\n\r\n\r\n2\r\n";
    Folder::new().pack(blanks, &[]).says(0, &["kept 2 empty rows", "4 rows into"]);
    for options in [&["--skip-empty-rows"][..], &["--schema", "a:i8"]] {
        Folder::new().pack(blanks, options).says(0, &["skipped 2 empty rows", "2 rows into"]);
    }
    Folder::new().pack("a,b\n\n1,2\n \n,\n", &["--keep-empty-rows"]).says(0, &["2 rows into"]);
    Folder::packed("{}", &["--schema", "a:text?"]).run("cat t.tv --to csv").says(0, &["--null"]);
}
