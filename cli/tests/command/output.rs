//! Output that is whole or absent, and pipes that close.

use std::io::{BufRead, BufReader, Read, Write};

use crate::{Folder, Outcome, numbered_csv};

#[test]
fn a_failure_leaves_the_earlier_output() {
    let folder = Folder::packed(numbered_csv(500), &[]);
    folder.write("out", "earlier");
    folder.feed(&["pack", "-", "-o", "out", "--schema", "a:i8"], "a\n1\nx\n").says(1, &[]);
    folder.run("migrate t.tv -o out --schema id:i8").says(1, &[]);
    let mut bytes = folder.read("t.tv");
    bytes[5000] ^= 1;
    folder.write("t.tv", bytes);
    for form in ["jsonl", "csv", "arrow", "parquet"] {
        folder.run(&format!("cat t.tv -o out --to {form}")).says(1, &["page 1"]);
    }
    assert_eq!((folder.read("out"), folder.file_count()), ("earlier".into(), 2));
}

#[test]
fn a_kill_leaves_the_earlier_output() {
    let folder = Folder::new();
    folder.write("t.tv", "earlier");
    let mut child = folder.spawn(&["pack", "-", "-o", "t.tv", "--schema", "a:text"]);
    // The write returns once most of it is read, which is more than the file's writer buffers.
    let csv = format!("a\n{}", format!("{}\n", "x".repeat(3000)).repeat(2000));
    child.stdin.as_mut().unwrap().write_all(csv.as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(folder.read("t.tv"), b"earlier");
}

#[test]
fn the_input_is_never_the_output() {
    let folder = Folder::packed(numbered_csv(3), &[]);
    folder.write("in.csv", "a\n1\n");
    for line in
        ["pack in.csv -o ./in.csv", "cat t.tv -o ./t.tv", "migrate t.tv -o ./t.tv --schema id:i64"]
    {
        folder.run(line).says(2, &["the output is the input"]);
    }
    assert_eq!((folder.read("in.csv"), folder.rows().lines().count()), ("a\n1\n".into(), 3));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = Folder::packed(numbered_csv(20_000), &[]);
    for form in ["jsonl", "csv", "table", "arrow", "arrow-stream", "parquet"] {
        let mut child = folder.spawn(&["cat", "t.tv", "--to", form]);
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(Outcome::of(child).says(0, &[]).stderr, "", "{form}");
    }
}

#[test]
fn decode_answers_each_line_before_the_next_comes() {
    let folder = Folder::new();
    let mut child = folder.spawn(&["decode", "--schema", "a:i8", "--format", "tuple"]);
    child.stdin.as_mut().unwrap().write_all(b"07\n").unwrap();
    let answer = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(answer, r#"{"a":7}"#);
    Outcome::of(child).ok();
}

#[test]
fn an_arrow_stream_that_fails_cannot_be_read_as_whole() {
    let folder = Folder::packed(numbered_csv(500), &[]);
    let good = folder.read("t.tv");
    for page in [0, 3] {
        let mut bytes = good.clone();
        bytes[page * 4096 + 200] ^= 1;
        folder.write("t.tv", bytes);
        let outcome = folder.run("cat t.tv --to arrow-stream");
        let stream =
            arrow_ipc::reader::StreamReader::try_new(&outcome.says(1, &[]).stdout[..], None);
        assert!(stream.unwrap().any(|batch| batch.is_err()), "page {page}");
    }
}
