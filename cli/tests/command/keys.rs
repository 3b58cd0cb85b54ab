//! Keys, folders, salvage and nanoseconds.

use std::fs;

use serde_json::{Value, json};

use crate::Folder;

fn people(ids: std::ops::Range<i32>) -> String {
    ids.fold("id,team,note\n".into(), |csv, id| {
        csv + &format!("{id},t{},n{id}\n", id.rem_euclid(3))
    })
}

fn summary(folder: &Folder, path: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("inspect {path} --to json")).ok()).unwrap()
}

#[test]
fn rows_are_found_by_their_key() {
    let folder = Folder::packed(people(-2..500), &["--key", "team, id"]);
    assert_eq!(folder.run("find t.tv t2 -1 --columns note").ok(), "{\"note\":\"n-1\"}\n");
    assert_eq!(folder.run("find t.tv t1 -1").ok(), "");
    folder.run("find t.tv t1").says(2, &["1 value", "\"team\", \"id\""]);
    folder.run("find t.tv t1 one").says(2, &["\"id\""]);
    assert_eq!(summary(&folder, "t.tv")["key"], json!(["team", "id"]));
    let last = summary(&folder, "t.tv")["pages"].as_u64().unwrap() - 1;
    for (page, title) in [(0, "a data page"), (last - 1, "a page of the index"), (last, "the root")]
    {
        assert!(folder.run(&format!("inspect t.tv --page {page}")).ok().contains(title));
    }
    folder.pack(people(0..1), &["--key", "name"]).says(2, &["no column \"name\""]);

    folder.run("migrate t.tv -o none.tv --no-key").ok();
    folder.run("find none.tv 1").says(2, &["no key", "--key"]);
    folder.run("migrate none.tv -o team.tv --key team").ok();
    assert_eq!(folder.run("find team.tv t0").ok().lines().count(), 167);
    folder.run("migrate team.tv -o x.tv --schema id:i64").says(2, &["\"team\"", "key"]);

    let folder = Folder::packed("a,b\n,1\n7,2\n", &["--key", "a"]);
    assert_eq!(folder.run("find t.tv NA --null NA --columns b").ok(), "{\"b\":1}\n");
}

#[test]
fn a_folder_is_one_table() {
    let folder = Folder::new();
    let append = |csv: &str, more: &[&str]| {
        folder.feed(&[&["pack", "-", "--append", "-o", "a/b"], more].concat(), csv)
    };
    append(&people(0..3), &["--key", "id"]).ok();
    // Alone, this note would be inferred as a number.
    append("note,id,team\n5,1,t9\n", &[]).ok();
    append(&people(0..1), &["--type", "id:text"]).says(1, &["\"id\"", "the table has i64"]);
    append("id,age\n7,30\n", &["--schema", "id:i64, age:i8?, note:text?"]).ok();
    folder.write("a/b/_SUCCESS", "");

    let ones = "{\"id\":1,\"team\":\"t1\",\"note\":\"n1\",\"age\":null}\n\
                {\"id\":1,\"team\":\"t9\",\"note\":\"5\",\"age\":null}\n";
    assert_eq!(folder.run("find a/b 1").ok(), ones);
    assert_eq!(folder.run("get a/b 1 3").ok(), ones);
    assert_eq!(folder.run("cat a/b --offset 2 --limit 2 --columns id --to csv").ok(), "id\n2\n1\n");
    assert_eq!(folder.run("cat a/b --offset 99").ok(), "");
    assert!(folder.run("verify a/b").ok().contains("ok, 5 rows in 21 pages of 3 files"));
    assert!(folder.run("inspect a/b").ok().contains("part-00000003-"));
    assert!(folder.run("inspect a/b --row 3").ok().contains("part-00000002-"));
    assert_eq!(summary(&folder, "a/b")["files"][1]["rows"], 1);
    folder.run("cat a/b -o a/b/part-00000000.tv").says(2, &["would become a part"]);

    folder.run("migrate a/b -o t.tv").ok();
    assert_eq!(
        (folder.rows(), folder.run("find t.tv 1").ok()),
        (folder.run("cat a/b").ok(), ones.into())
    );
    folder.run("cat a/b --offset 4 -o last.arrow").ok();
    folder.pack(folder.read("last.arrow"), &[]).ok();
    assert_eq!(folder.rows(), "{\"id\":7,\"team\":null,\"note\":null,\"age\":30}\n");
}

#[test]
fn salvage_says_what_is_lost() {
    let folder = Folder::packed(people(0..500), &[]);
    let (good, schema) = (
        folder.read("t.tv"),
        summary(&folder, "t.tv")["schema"].as_str().unwrap().replace(' ', ""),
    );
    // Both copies of the schema are gone.
    folder.write("cut.tv", &good[10..9000]);
    folder.run("salvage cut.tv -o new.tv").says(2, &["--schema"]);
    folder.run("salvage cut.tv -o new.tv --schema id:i64").says(2, &["fingerprint"]);
    let outcome = folder.run(&format!("salvage cut.tv -o new.tv --schema {schema}"));
    let rows = folder.run("cat new.tv").ok();
    outcome.says(1, &[&format!("from row {} on", rows.lines().count())]);
    assert!(!rows.is_empty() && folder.rows().starts_with(&rows));

    folder.write("rootless.tv", &good[..good.len() - 1]);
    folder.run("salvage rootless.tv -o new.tv").ok();
    assert_eq!(folder.read("new.tv"), good);
    folder.write("holed.tv", [&[0; 4096], &good[4096..]].concat());
    folder.run("salvage holed.tv -o new.tv").says(1, &["lost rows 0 to "]);
    folder.write("twice.tv", good.repeat(2));
    folder.run("salvage twice.tv -o new.tv").says(1, &["500 rows", "left behind"]);
}

#[test]
fn nanoseconds_are_inferred_only_where_a_value_needs_them() {
    let csv = "fine,whole\n2024-02-29T00:00:00Z,2024-02-29T00:00\n1969-12-31T23:59:59.999999999Z,2024-03-01\n";
    let folder = Folder::packed(csv, &["--schema", "fine:timestamptz_ns, whole:timestamp_ns"]);
    fs::create_dir(folder.path("parts")).unwrap();
    for (output, input) in [
        ("a.arrow", "a.arrow"),
        ("a.arrows", "a.arrows"),
        ("parts/a.parquet", "parts/a.parquet"),
        ("parts/b.parquet", "parts"),
    ] {
        folder.run(&format!("cat t.tv -o {output}")).ok();
        folder.run(&format!("pack {input} -o back.tv")).ok();
        assert_eq!(summary(&folder, "back.tv")["schema"], "fine:timestamptz_ns, whole:timestamp");
        assert!(folder.run("get back.tv 1").ok().contains("1969-12-31T23:59:59.999999999Z"));
    }
    folder.run("migrate t.tv -o us.tv --schema whole:timestamp").ok();
    folder
        .run("migrate t.tv -o us.tv --schema fine:timestamptz")
        .says(1, &["row 1", "whole microseconds"]);
    folder.run("migrate t.tv -o us.tv --format mududb").says(2, &["cannot carry timestamptz_ns"]);
}

#[cfg(unix)]
#[test]
fn a_file_that_is_cut_while_it_is_read_is_an_error() {
    use std::io::Read;

    use tupleview::page::PageBuilder;

    let folder = Folder::packed(people(0..100_000), &[]);
    let mut bare = vec![0; 4096 * 200];
    for (number, page) in (0..).zip(bare.chunks_mut(4096)) {
        let mut page = PageBuilder::new(page, number).unwrap();
        (0..50).for_each(|id| _ = page.push(0, id, &[0x55; 16]).unwrap());
        page.finish();
    }
    folder.write("bare.dat", bare);
    for line in ["cat t.tv", "cat bare.dat --schema n:i128 --format tuple"] {
        let args: Vec<_> = line.split(' ').collect();
        // It stops at a full pipe, long before the end.
        let mut child = folder.spawn(&args);
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        fs::File::create(folder.path(args[1])).unwrap();
        crate::Outcome::of(child).says(1, &["cut short"]);
    }
}

#[test]
fn a_folder_is_not_doubled_narrowed_or_mixed_in_silence() {
    let folder = Folder::packed(people(0..3), &["--key", "team"]);
    folder.feed(&["pack", "-", "--append", "-o", "all", "--key", "id"], people(0..3)).ok();
    folder.run("migrate all -o all/merged.tv").says(2, &["a part of the table"]);
    folder.run("cat all -o all/rows.tv").says(2, &["a part of the table"]);
    folder.run("cat all -o rows.tv").says(0, &["migrate"]);
    let narrow = ["pack", "-", "--append", "-o", "all", "--schema", "id:i64"];
    folder.feed(&narrow, "id\n7\n").ok();
    assert_eq!(summary(&folder, "all")["schema"], "id:i64, team:text?, note:text?");
    folder.run("migrate all -o ids.tv").ok();
    fs::remove_dir_all(folder.path("all"))
        .and_then(|()| fs::create_dir(folder.path("all")))
        .unwrap();
    fs::copy(folder.path("ids.tv"), folder.path("all/part-0.tv")).unwrap();
    fs::copy(folder.path("t.tv"), folder.path("all/other.tv")).unwrap();
    folder.run("verify all").says(1, &["other.tv", "not indexed by the key"]);
    folder.write("all/other.tv", &folder.read("t.tv")[..500]);
    folder.run("verify all").says(1, &["other.tv", "salvage"]);
}
