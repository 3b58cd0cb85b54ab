//! `cat`, `get`, `inspect` and `migrate` on sound files, and what is said to bad usage.

use crate::{Folder, assert_has, numbered_csv};

#[test]
fn rows_and_columns_are_selected() {
    let folder = Folder::packed(numbered_csv(500), &["--page-size", "8192"]);
    assert_eq!(folder.rows().lines().count(), 500);
    assert_eq!(
        folder.run("cat t.tv --limit 1 --columns name,id").ok(),
        "{\"name\":\"name 0\",\"id\":0}\n"
    );
    assert_eq!(folder.run("get t.tv 499 3 --columns id").ok(), "{\"id\":499}\n{\"id\":3}\n");
    assert_eq!(folder.run("cat t.tv --limit 0 --to csv").ok(), "id,name\n");
    assert_has(&folder.run("verify t.tv").ok(), &["ok, 500 rows"]);
    assert_has(&folder.run("inspect t.tv").ok(), &["500", "8192", "id:i64, name:text"]);
    assert_has(
        &folder.run("inspect t.tv --page 0").ok(),
        &["matches", r#"{"id":1,"name":"name 1"}"#],
    );
    assert_has(
        &folder.run("inspect t.tv --row 499").ok(),
        &["f3 01 00", "8 bytes at 16", "\"name 499\""],
    );
}

#[test]
fn a_table_is_aligned_and_tells_null_from_text() {
    let folder = Folder::packed("n,t,z\n1,日本語,a\n-200,NULL,b\n,,a longer text\n", &[]);
    let table = "   n  t       z\n\
        i64?  text?   text\n\
        ────  ──────  ────────\n   \
           1  日本語  a\n\
        -200  \"NULL\"  b\n\
        NULL  NULL    a longe…\n";
    assert_eq!(folder.run("cat t.tv --to table --max-width 8").ok(), table);
}

#[test]
fn stored_text_cannot_drive_a_terminal() {
    let folder = Folder::new();
    let packed = folder.pack("a\u{1b}[2J,b\n\u{1b}]0;x\u{7},\u{9b}\u{202e}\n", &[]);
    let mut shown = packed.says(0, &["a\\u001b[2J"]).stderr.clone();
    for line in
        ["cat t.tv --to table", "inspect t.tv", "inspect t.tv --page 0", "inspect t.tv --row 0"]
    {
        let text = folder.run(line).ok();
        assert_has(&text, &["a\\u001b[2J"]);
        shown += &text;
    }
    assert!(!shown.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{shown:?}");
}

#[test]
fn migrate_renames_widens_and_says_what_it_drops() {
    let folder = Folder::packed("id,login,old\n300,ann,x\n", &[]);
    let migrate = |schema| {
        folder.run(&format!("migrate t.tv -o new.tv --schema {schema} --rename login=name"))
    };
    migrate("name:text,id:i8").says(1, &["row 0", "\"id\""]);
    migrate("name:text,email:text").says(2, &["email"]);
    assert_eq!(folder.file_count(), 1);
    migrate("name:text,id:i16,email:text?")
        .says(0, &["dropped: \"old\"\n", "every row: \"email\"\n"]);
    assert_eq!(folder.run("cat new.tv").ok(), "{\"name\":\"ann\",\"id\":300,\"email\":null}\n");
}

#[test]
fn bad_usage_exits_with_2_and_prints_no_data() {
    let folder = Folder::packed(numbered_csv(3), &[]);
    std::fs::create_dir(folder.path("empty")).unwrap();
    for (line, word) in [
        ("cat", "PATH"),
        ("cat missing.tv", "missing.tv"),
        ("cat empty", "no .tv file"),
        ("cat t.tv --columns id,nme", "\"name\""),
        ("cat t.tv --table t", "--table"),
        ("cat t.tv --schema a:i8", "--format"),
        ("cat t.tv --schema a:i8 --format tuple", "leave out"),
        ("get t.tv 0 3", "there are 3"),
        ("inspect t.tv --page 99", "no page 99"),
        ("pack missing.csv -o x.tv", "missing.csv"),
        ("pack - -o nowhere/x.tv", "nowhere"),
        ("pack - -o x.tv --page-size 1000", "4096"),
        ("pack - -o x.tv --schema a:int", "int"),
        ("pack - -o x.tv --from jsonl --skip 1", "CSV"),
        ("encode --schema a:u8 --format fory", "cannot carry"),
    ] {
        assert_eq!(folder.run(line).says(2, &[word]).text(), "");
    }
}

#[test]
fn every_help_page_has_an_example_and_a_completion() {
    let folder = Folder::new();
    let script = folder.run("completions bash").ok();
    for command in
        ["pack", "cat", "get", "verify", "inspect", "migrate", "encode", "decode", "schema"]
    {
        let help = folder.run(&format!("{command} --help")).ok();
        assert_has(help.split_once("Example").unwrap().1, &[&format!("tupleview {command} ")]);
        assert_has(&script, &[&format!("tupleview,{command}")]);
    }
}
