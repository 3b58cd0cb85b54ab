//! The binary, run as a user runs it.

mod batches;
mod csv_in;
mod csv_out;
mod damage;
mod folders;
mod hex_rows;
mod inputs;
mod jsonl_in;
mod keys;
mod mududb;
mod other_tools;
mod output;
#[cfg(unix)]
mod races;
mod reading;
#[cfg(unix)]
mod shell;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

/// An empty folder in which commands run.
struct Folder(tempfile::TempDir);

struct Outcome {
    status: Option<i32>,
    stdout: Vec<u8>,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `t.tv`, packed from `input`.
    fn packed(input: impl AsRef<[u8]>, options: &[&str]) -> Self {
        let folder = Self::new();
        folder.pack(input, options).ok();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    fn spawn(&self, args: &[&str]) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tupleview"));
        command.args(args).current_dir(self.0.path()).env("NO_COLOR", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn feed(&self, args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        let (mut child, input) = (self.spawn(args), input.as_ref());
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // The command may stop reading early.
            scope.spawn(move || stdin.write_all(input).is_ok());
            Outcome::of(child)
        })
    }

    /// For arguments with no spaces in them.
    fn run(&self, line: &str) -> Outcome {
        self.feed(&line.split(' ').collect::<Vec<_>>(), "")
    }

    /// From a pipe to `t.tv`.
    fn pack(&self, input: impl AsRef<[u8]>, options: &[&str]) -> Outcome {
        self.feed(&[&["pack", "-", "-o", "t.tv"], options].concat(), input)
    }

    fn rows(&self) -> String {
        self.run("cat t.tv").ok()
    }
}

impl Outcome {
    fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Self { status: output.status.code(), stdout: output.stdout, stderr }
    }

    fn text(&self) -> String {
        String::from_utf8(self.stdout.clone()).unwrap()
    }

    #[track_caller]
    fn ok(&self) -> String {
        self.says(0, &[]).text()
    }

    /// Checks the exit status, and that standard error has each of `words`.
    #[track_caller]
    fn says(&self, status: i32, words: &[&str]) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        assert_has(&self.stderr, words);
        self
    }
}

#[track_caller]
fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in:\n{text}");
    }
}

fn golden(name: &str) -> String {
    format!("{}/../golden/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// CSV of `rows` rows, which fill a page for every 60 or so.
fn numbered_csv(rows: usize) -> String {
    (0..rows).fold("id,name\n".into(), |csv: String, id| csv + &format!("{id},name {id}\n"))
}

const EVERY_TYPE: &str = "b:bool, n:i8, u:u64, big:i128, huge:u128, x:f32, y:f64?, d:decimal(9,2), \
    day:date, at:time, ts:timestamp, tz:timestamptz, span:duration, t:text?, bytes:binary?, \
    two:binary(2), l:list<i32?>, m:map<text,i64>, s:struct<a:text>?";

const EVERY_VALUE: &str = concat!(
    r#"{"b":true,"n":-128,"u":18446744073709551615,"big":"-170141183460469231731687303715884105728","#,
    r#""huge":"340282366920938463463374607431768211455","x":0.10000000149011612,"y":"-inf","d":"-0.50","#,
    r#""day":"+12345-01-01","at":"23:59:59.999999","ts":"2024-02-29T12:00:00.000001","#,
    r#""tz":"1969-12-31T23:59:59.999999Z","span":-1,"t":"é, \"x\"\r\n","bytes":"00ff","two":"0102","#,
    r#""l":[1,null],"m":[["k",1]],"s":{"a":"\""}}"#,
    "\n",
    r#"{"b":false,"n":0,"u":0,"big":"0","huge":"0","x":"NaN","y":-0.0,"d":"0.00","day":"1970-01-01","#,
    r#""at":"00:00:00.000000","ts":"1970-01-01T00:00:00.000000","tz":"1970-01-01T00:00:00.000000Z","#,
    r#""span":0,"t":"","bytes":"","two":"0000","l":[],"m":[],"s":null}"#,
    "\n",
    r#"{"b":false,"n":0,"u":0,"big":"0","huge":"0","x":0.5,"y":null,"d":"0.00","day":"1970-01-01","#,
    r#""at":"00:00:00.000000","ts":"1970-01-01T00:00:00.000000","tz":"1970-01-01T00:00:00.000000Z","#,
    r#""span":0,"t":null,"bytes":null,"two":"0000","l":[],"m":[],"s":null}"#,
    "\n",
);
