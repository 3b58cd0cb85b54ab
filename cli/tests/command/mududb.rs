//! Data directories and bare page files that MuduDB wrote.

use serde_json::Value as Json;

use crate::{Folder, Outcome, assert_has, golden};

fn run(command: &str, directory: &str, options: &[&str]) -> Outcome {
    let path = golden(&format!("mududb/{directory}/data"));
    Folder::new().feed(&[&[command, &path], options].concat(), "")
}

fn sorted(jsonl: &str) -> Vec<String> {
    let normal = |line| serde_json::from_str::<Json>(line).unwrap().to_string();
    let mut rows: Vec<_> = jsonl.lines().map(normal).collect();
    rows.sort();
    rows
}

fn expected(name: &str) -> Vec<String> {
    sorted(&std::fs::read_to_string(golden(&format!("mududb/{name}/expected.jsonl"))).unwrap())
}

#[test]
fn tables_give_their_live_rows_also_through_parquet() {
    for name in [
        "all_types",
        "composite_key",
        "key_only",
        "large_values",
        "small_log",
        "wide_nulls",
        "overlapping",
        "partitioned",
        "deltas",
        "release_catalog",
    ] {
        let rows = run("cat", name, &["--table", name]).ok();
        assert_eq!(sorted(&rows), expected(name), "{name}");
        assert_eq!(
            run("get", name, &["4", "--table", name, "--no-map"]).ok().lines().next(),
            rows.lines().nth(4)
        );
        let parquet = run("cat", name, &["--table", name, "--to", "parquet"]).stdout;
        assert_eq!(Folder::packed(parquet, &[]).rows(), rows, "{name}");
        assert_has(&run("verify", name, &[]).ok(), &["ok"]);
    }
}

#[test]
fn a_table_must_be_named_if_there_are_several() {
    run("cat", "key_only", &[]).says(2, &["--table", "\"key_only\""]);
    run("cat", "small_log", &["--table", "log"]).says(2, &["\"small_log\""]);
    assert_has(&run("inspect", "key_only", &[]).ok(), &["2 tables", "406"]);
    assert_has(
        &run("inspect", "small_log", &[]).ok(),
        &["primary key", "id:i32, n:i64?, msg:text?"],
    );
}

#[test]
fn broken_rows_are_named_and_shown() {
    let outcome = run("cat", "damaged_rows", &["--keep-going"]);
    assert_eq!(sorted(&outcome.says(1, &["4 faults"]).text()), expected("damaged_rows"));
    run("verify", "damaged_rows", &[]).says(1, &["4 faults"]);
    let row = outcome.stderr.split_once(": row ").unwrap().1.split_once(',').unwrap().0;
    assert_has(
        &run("inspect", "damaged_rows", &["--row", row]).says(1, &[]).text(),
        &["key", "^^"],
    );
    run("verify", "large_values", &[]).says(0, &["warning"]);
}

#[test]
fn a_bare_file_is_read_with_a_schema() {
    let summary = run("inspect", "small_log", &[]).ok();
    let file = summary.split_once("value file").unwrap().1.split_once(", ").unwrap().0.trim();
    let folder = Folder::new();
    folder.write("pages.dat", std::fs::read(file).unwrap());
    folder.run("cat pages.dat").says(2, &["--schema and --format"]);
    assert_has(&folder.run("inspect pages.dat --page 0").ok(), &["matches", "chain"]);
    let rows = folder.run("cat pages.dat --schema n:i64?,msg:text? --format mududb").ok();
    assert_has(&rows, &["tuple héllo"]);

    let from = "--from-schema n:i64?,msg:text? --from-format mududb";
    folder.run(&format!("migrate pages.dat -o t.tv --schema n:i64?,msg:text? {from}")).ok();
    assert_eq!(folder.rows(), rows);
}

#[test]
fn keys_that_the_logs_do_not_decide_are_named_and_fail_the_command() {
    let named = ["{\"id\": 101}", "{\"id\": 102}", "two workers"];
    for form in ["jsonl", "parquet"] {
        run("cat", "two_workers", &["--to", form]).says(1, &named).says(1, &["2 keys"]);
    }
    let rows = run("cat", "two_workers", &[]).text();
    let row_of = |id| rows.lines().position(|row| row.contains(id)).unwrap().to_string();
    assert_eq!(rows.lines().count(), 10);
    run("get", "two_workers", &[&row_of(":101,")]).says(1, &named[..1]);
    let certain = row_of(":104,");
    for (command, options) in
        [("cat", &["--limit", "1"][..]), ("get", &[&certain]), ("inspect", &["--row", &certain])]
    {
        let guess = run(command, "two_workers", options).says(1, &["--guess"]).text();
        let accepted = run(command, "two_workers", &[options, &["--guess"]].concat());
        assert_eq!(accepted.says(0, &named).text(), guess);
    }
    for options in [&[][..], &["--table", "two_workers"]] {
        let verdict = run("verify", "two_workers", options).says(0, &named).text();
        assert!(verdict.contains("2 keys in doubt") && !verdict.contains(": ok"));
    }
}

#[cfg(unix)]
#[test]
fn inspect_tells_partitions_apart_and_a_missing_log_leaves_a_guess() {
    let whole = run("inspect", "partitioned", &[]).ok();
    let line = |text: &str, name| {
        let line = text.lines().find(|line| line.trim_start().starts_with(name)).unwrap();
        line.split_whitespace().map(String::from).collect::<Vec<_>>()
    };
    assert_has(&whole, &["by_region, on region"]);
    assert_eq!(line(&whole, "low")[1..4], ["MINVALUE", "10", "written"]);
    assert_eq!([&line(&whole, "only_read")[3], &line(&whole, "untouched")[3]], ["empty", "never"]);

    let (folder, mid) = (Folder::new(), &line(&whole, "mid")[4]);
    let copy = format!("cp -R '{}' data; rm data/*.xl", golden("mududb/partitioned/data"));
    crate::shell::shell(&folder, &copy).ok();
    folder.run("cat data").says(1, &["--guess"]);
    folder.run("cat data --guess").says(0, &["warning", "no transaction log"]);
    crate::shell::shell(&folder, &format!("rm data/relation/{mid}.*")).ok();
    folder.run("cat data").says(1, &["partition \"mid\" is lost"]);
    assert_eq!(line(&folder.run("inspect data").says(1, &["lost"]).text(), "mid")[3], "LOST");
}
