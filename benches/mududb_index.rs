//! The CPU time and memory that indexing a MuduDB table takes, as Linux accounts for them.
//!
//! The table has five million keys, unless `TUPLEVIEW_BENCH_ROWS` gives another number. After the
//! inserts come updates of one random key in ten, then deletions of one in fifty. Each write is a
//! transaction in the log. The files go in the temporary folder, and are mapped.

#[path = "../tests/mududb/synthetic.rs"]
mod synthetic;

use std::io::{BufWriter, Write};
use std::path::Path;
use std::{env, fs};

use synthetic::{PageFile, text};
use tupleview::TupleBuilder;
use tupleview::mududb::{Database, Table, TableDesc};

const TABLE: u128 = 1 << 100;
const ROUNDS: usize = 5;
const DELETE_EVERY: u64 = 50;

/// Each write's timestamp and key, which is also its tuple id, and whether it has a value.
fn history(keys: u64) -> impl Iterator<Item = (u64, (u64, bool))> {
    let mut random = fastrand::Rng::with_seed(1);
    let updates = (0..keys / 10).map(move |_| random.u64(1..=keys));
    let deletions = (1..=keys / DELETE_EVERY).map(|n| (n * DELETE_EVERY, false));
    (1..).zip((1..=keys).chain(updates).map(|id| (id, true)).chain(deletions))
}

fn generate(folder: &Path, desc: &TableDesc, keys: u64) {
    let mut builder = TupleBuilder::new(desc.value_desc());
    let mut value = |timestamp: u64| {
        let name = &"abcdefghijklmnopqrstuvwx"[timestamp as usize % 17..];
        builder.set("n", timestamp).unwrap().set("name", name).unwrap().finish().unwrap().to_vec()
    };
    let key_records = history(keys).map(|(timestamp, (id, _))| (timestamp, id, id.to_be_bytes()));
    let value_records = history(keys)
        .filter(|&(_, (_, has_value))| has_value)
        .map(|(timestamp, (id, _))| (timestamp, id, value(timestamp)));
    let files = [
        PageFile::of_keys(desc, usize::MAX).with(key_records),
        PageFile::of_values(desc, usize::MAX).with(value_records),
    ];
    synthetic::write_pair(&folder.join("relation"), 0, TABLE, files);
    let columns = [
        synthetic::column("id", "I64", "", false),
        synthetic::column("n", "I64", "", true),
        synthetic::column("name", "String", "{\n  \"length\": 65536\n}", false),
    ];
    let entry = synthetic::catalog_entry(TABLE, "t", columns.into());
    synthetic::write_catalog(folder, &[(TABLE, Some(entry.bytes()))]);

    let mut log = BufWriter::new(fs::File::create(folder.join("worker.0.xl")).unwrap());
    for (timestamp, (id, has_value)) in history(keys) {
        let version = (timestamp, id, id.to_be_bytes().into(), has_value.then(|| value(timestamp)));
        let operations = vec![text("Begin"), synthetic::logged(TABLE, &version), text("Commit")];
        let entry = synthetic::log_entry(vec![(timestamp, operations)]);
        log.write_all(&synthetic::frame(timestamp - 1, 0, &entry)).unwrap();
    }
    log.flush().unwrap();
}

/// The first number after `label` in a file of `/proc/self`.
fn accounted(file: &str, label: &str) -> f64 {
    let text = fs::read_to_string(format!("/proc/self/{file}")).unwrap();
    text.split_once(label).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

/// Prints the least and the most CPU time, user and system, that a round of `work` takes.
fn time(name: &str, rows: u64, work: impl Fn()) {
    let round = |_| {
        let before = accounted("schedstat", "");
        work();
        accounted("schedstat", "") - before
    };
    let mut nanoseconds: [f64; ROUNDS] = std::array::from_fn(round);
    nanoseconds.sort_by(f64::total_cmp);
    let [least, .., most] = nanoseconds;
    let per_row = least / rows as f64;
    println!(
        "{name}: {:.0} to {:.0} ms of CPU; at best {per_row:.0} ns a row",
        least / 1e6,
        most / 1e6
    );
}

fn main() {
    if !cfg!(target_os = "linux") {
        return println!("this benchmark reads /proc, so it needs Linux");
    }
    // `cargo test` runs benchmarks unoptimized.
    let default_keys = if cfg!(debug_assertions) { 1000 } else { 5_000_000 };
    let keys = env::var("TUPLEVIEW_BENCH_ROWS").map_or(default_keys, |rows| rows.parse().unwrap());
    let desc = synthetic::desc("id:i64, n:i64?, name:text");
    let folder = tempfile::tempdir().unwrap();
    generate(folder.path(), &desc, keys);
    // SAFETY: nothing else knows of the folder.
    #[allow(unsafe_code)]
    let database = unsafe { Database::map(folder.path()) }.unwrap();
    let open = || database.table("t").unwrap();

    // This starts the peak anew.
    fs::write("/proc/self/clear_refs", "5").unwrap();
    let before = accounted("status", "VmRSS:") * 1024.0;
    let table = open();
    let files = &table.partitions()[0];
    let mapped = files.key_file().size() + files.value_file().size();
    let rows = table.row_count().unwrap();
    assert_eq!((rows, table.doubts().count()), (keys - keys / DELETE_EVERY, 0));
    let per_row =
        |label| (accounted("status", label) * 1024.0 - before - mapped as f64) / rows as f64;
    let log_bytes = fs::metadata(folder.path().join("worker.0.xl")).unwrap().len();
    let (pages, log) = (mapped >> 20, log_bytes >> 20);
    println!("{rows} live rows in {pages} MiB of pages and {log} MiB of log");
    println!("bytes a row: {:.1} kept, {:.1} at the peak", per_row("VmRSS:"), per_row("VmHWM:"));

    time("check every page, stream the log and index", rows, || drop(open()));
    let [key, value] = [files.key_file(), files.value_file()].map(|file| file.bytes());
    time("the same with no log", rows, || {
        drop(Table::from_bytes(&desc, key.clone(), value.clone()))
    });
    let desc = table.desc();
    let id = desc.column::<i64>("id").unwrap();
    let live_ids: u64 = (1..=keys).filter(|id| !id.is_multiple_of(DELETE_EVERY)).sum();
    time("validate every row and sum a column", rows, || {
        assert_eq!(table.scan().map(|row| row.unwrap().get(id)).sum::<i64>(), live_ids as i64);
    });
}
