//! Appending to a folder's table, and the commands that change it.

use crate::{Folder, Outcome, assert_has};

impl Folder {
    /// From a pipe to the table `t`. `options` start with the mode.
    pub fn load(&self, input: &str, options: &str) -> Outcome {
        self.feed(&Vec::from_iter("pack - -o t".split(' ').chain(options.split(' '))), input)
    }

    /// The table `t` as CSV, with spaces between its lines.
    pub fn table(&self) -> String {
        self.run("cat t --to csv").ok().trim_end().replace('\n', " ")
    }
}

#[test]
fn rows_are_upserted_deleted_renamed_compacted_and_vacuumed() {
    let folder = Folder::new();
    folder.load("sku,cost\na,1\n", "--upsert").says(2, &["--key"]);
    folder.load("sku,cost,fax\na,1,x\nb,2,y\n", "--upsert --key sku").ok();
    folder.load("sku,cost\nc,3\na,4\n", "--upsert").ok();
    assert_eq!(folder.table(), "sku,cost,fax a,4, b,2,y c,3,");
    folder.run("delete t b").says(0, &["1 row"]);
    folder.run("delete t b").says(0, &["0 rows"]);
    folder.run("delete t a b").says(2, &["2 values", "\"sku\""]);
    folder.run("alter t --drop fax --rename cost=price").says(0, &["sku:text, price:i64"]);
    folder.run("alter t --drop sku").says(2, &["\"sku\"", "key"]);
    folder.run("alter t --rename cost=x").says(2, &["no column \"cost\""]);
    folder.run("compact t").says(0, &["2 parts to 1"]);
    assert_eq!(folder.table(), "sku,price a,4 c,3");

    assert_has(&folder.run("inspect t").ok(), &["upsert", "delete", "alter", "compact"]);
    assert_eq!(folder.run("find t b --version 2 --to csv").ok(), "sku,cost,fax\nb,2,y\n");
    folder.run("migrate t --version 1 -o first.tv").says(0, &["2 rows"]);
    folder.run("vacuum t").says(0, &["0 versions and 0 files"]);
    folder.run("vacuum t --older-than 7").says(2, &["7d"]);
    folder.run("vacuum t --older-than 0s").says(0, &["4 versions and 4 files"]);
    folder.run("cat t --version 2").says(2, &["vacuum"]);
    assert_has(&folder.run("verify t").ok(), &["ok, 2 rows"]);
    folder.run("compact first.tv").says(2, &["is a file"]);
    folder.run("compact none").says(2, &["none"]);
    folder.run("pack first.csv --append -o none").says(2, &["first.csv"]);
    assert!(!folder.path("none").exists());
}

#[test]
fn an_append_reads_its_input_beside_the_tables_columns() {
    let jsonl = "--append --from jsonl";
    #[rustfmt::skip]
    let cases = [
        ("a\n1\n", "--append", "b,a\nx,\n", "--append", "a,b 1, ,x"),
        ("a\n1\n", "--append", "b,a\n1.2.3,2\n", "--append --drop-extra", "a 1 2"),
        ("a,b\n1,\n", "--append", "a,b\n2,4.5\n", "--append", "a,b 1, 2,4.5"),
        ("a,b\n1,4.5\n", "--append", "a,b\n2,\n3,NA\n", "--append", "a,b 1,4.5 2, 3,"),
        ("a,b\n1,x\n", "--append", "a,b\n2,04101\n3,\"1,5\"\n", "--append", "a,b 1,x 2,04101 3,\"1,5\""),
        ("a,b\n1,\n", "--append --type b:text?", "a,b\n2,1.50\n", "--append", "a,b 1, 2,1.50"),
        ("a\n1\n", "--append --schema a:i8", "a\n300\n", "--append", "a 1 300"),
        ("a\n1.5\n", "--append --schema a:decimal(4,2)", "a\n2.25\n", "--append", "a 1.50 2.25"),
        ("a;b\n1.5;1\n", "--append", "a;b\n2,5;2\n", "--append", "a,b 1.5,1 2.5,2"),
        ("a\n2020-01-02\n", "--append", "a\n31.12.2020\n", "--append", "a 2020-01-02 2020-12-31"),
        ("a\n1\n", "--append", "a\n2.5\n", "--append", "a 1.0 2.5"),
        ("a\n1.5\n", "--append --type a:decimal(2,1)", "a\n123.25\n", "--append", "a 1.50 123.25"),
        ("a,b\n1,x\n", "--append", "7,z\n", "--append --no-header", "a,b 1,x 7,z"),
        ("a\n1\n", "--append", "a\n", "--append", "a 1"),
        ("a\n1\n", "--append", "", jsonl, "a 1"),
        ("{\"a\":[]}", jsonl, "{\"a\":[2],\"b\":true}", jsonl, "a,b \"[]\", \"[2]\",true"),
        ("{\"a\":\"x\"}", jsonl, "{\"a\":[2]}", jsonl, "a x [2]"),
        ("{\"a\":1.5}", "--append --schema a:decimal(4,2)", "{\"a\":\"2.25\"}", jsonl, "a 1.50 2.25"),
    ];
    for (first, first_options, second, options, expected) in cases {
        let folder = Folder::new();
        folder.load(first, first_options).ok();
        folder.load(second, options).ok();
        assert_eq!(folder.table(), expected);
    }
}

#[test]
fn an_append_changes_no_value_and_names_the_column_that_would() {
    #[rustfmt::skip]
    let cases = [
        ("zip\n73120\n", "--append", "zip\n04101\n", ["line 2", "\"zip\"", "04101"]),
        ("tel\n1\n", "--append", "tel\n+4930\n", ["\"tel\"", "plus", "--type"]),
        ("x\n1.5\n", "--append", "x\n9007199254740993\n", ["\"x\"", "round", "f64"]),
        ("x\n1\n", "--append --type x:i64", "x\n1.5\n", ["line 2", "1.5", "--type"]),
        ("x\n1\n", "--append --type x:f32", "x\n16777217\n", ["\"x\"", "round", "f32"]),
        ("{\"s\":{\"x\":[0.5]}}", "--append", "{\"s\":{\"x\":[9007199254740993]}}", ["s.x[]", "round", "f64"]),
        ("a,b\n1,1\n", "--append --type b:i8", "a,b\n2,\n", ["line 2", "\"b\"", "no value"]),
        ("id,b\n1,1\n", "--append --key id", "b\n2\n", ["\"id\"", "lack", "key"]),
        ("name\nx\n", "--append", "Name\ny\n", ["\"Name\"", "\"name\"", "case"]),
    ];
    for (first, options, second, words) in cases {
        let folder = Folder::new();
        folder.load(first, options).ok();
        let before = folder.table();
        folder.load(second, "--append").says(1, &words);
        assert_eq!(folder.table(), before);
    }
}

#[test]
fn a_missing_part_or_a_strangers_file_is_named() {
    let folder = Folder::new();
    (0..2).for_each(|id| drop(folder.load(&format!("id\n{id}\n"), "--append --key id").ok()));
    folder.pack("id\n5\n", &[]).ok();
    folder.run("migrate t.tv -o t/new.tv").says(2, &["only by a commit"]);
    folder.write("t/new.tv", folder.read("t.tv"));
    folder.run("verify t").says(1, &["new.tv", "move it out"]);
    std::fs::remove_file(folder.path("t/new.tv")).unwrap();

    let paths = std::fs::read_dir(folder.path("t")).unwrap().map(|entry| entry.unwrap().path());
    std::fs::remove_file(paths.max().unwrap()).unwrap();
    for command in ["verify t", "find t 1", "cat t", "inspect t", "compact t"] {
        folder.run(command).says(1, &["part-00000002", "missing"]);
    }
    assert_eq!(folder.run("cat t --keep-going").says(1, &["1 fault"]).text(), "{\"id\":0}\n");
}
