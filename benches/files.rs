//! Scans, point reads and writing, on rows of about 150 bytes.
//!
//! The file takes 1 GiB in the temporary folder, unless `TUPLEVIEW_BENCH_MIB` gives another size.

use std::hint::black_box;
use std::iter::repeat_with;
use std::path::Path;
use std::{env, io};

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use tupleview::file::{FileWriter, ReadOptions, TupleFile, WriteOptions};
use tupleview::{Column, Result, TupleBuilder, TupleDesc, TupleView};

const SCHEMA: &str =
    "id:i64, age:i32, score:f64, parent:i64?, flags:i32, name:text, email:text?, bio:text";
/// With its slot and its share of the page.
const BYTES_PER_ROW: u64 = 192;
const READS: usize = 4096;

fn distinct_rows(desc: &TupleDesc) -> Result<Vec<Vec<u8>>> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut builder = TupleBuilder::new(desc);
    let row = |id: i64| {
        let mut tuple = builder.start();
        tuple
            .set("id", id)?
            .set("age", random.i32(..))?
            .set("score", random.f64())?
            .set("flags", random.i32(..))?;
        tuple
            .set("parent", (random.u8(..4) > 0).then_some(id))?
            .set("name", "n".repeat(random.usize(4..=12)))?;
        tuple.set("email", (random.u8(..4) > 0).then(|| "e".repeat(random.usize(12..=36))))?;
        Ok(tuple.set("bio", "b".repeat(random.usize(30..=90)))?.finish()?.to_vec())
    };
    (0..1024).map(row).collect()
}

fn push_rows(
    writer: &mut FileWriter<impl io::Write>,
    distinct: &[Vec<u8>],
    rows: u64,
) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(2);
    (0..rows)
        .try_for_each(|_| writer.push_bytes(&distinct[random.usize(..distinct.len())]).map(drop))
}

#[allow(unsafe_code)]
fn map(path: &Path, desc: &TupleDesc) -> TupleFile {
    // SAFETY: the file is in a folder of this process's own, and is never written again.
    unsafe { ReadOptions::new().desc(desc).map(path) }.unwrap()
}

fn sum<'a>(id: Column<i64>, rows: impl Iterator<Item = Result<TupleView<'a>>>) -> i64 {
    rows.map(|row| row.unwrap().get(id)).sum()
}

fn scans(criterion: &mut Criterion, file: &TupleFile, id: Column<i64>) {
    let (path, desc, bytes) = (file.path().unwrap(), file.desc(), file.bytes());
    let unchecked = |checksums| {
        ReadOptions::new().desc(desc).checksums(checksums).open_bytes(bytes.clone()).unwrap()
    };
    let words = || bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    let mut group = criterion.benchmark_group("scan");
    group.sample_size(10).throughput(Throughput::Bytes(bytes.len() as u64));
    group.bench_function("sum_of_bytes", |b| b.iter(|| words().fold(0, u64::wrapping_add)));
    group.bench_function("pages_seen_before", |b| b.iter(|| sum(id, file.scan())));
    group.bench_function("without_checksums", |b| b.iter(|| sum(id, unchecked(false).scan())));
    group.bench_function("with_checksums", |b| b.iter(|| sum(id, unchecked(true).scan())));
    group.bench_function("fresh_mapping", |b| b.iter(|| sum(id, map(path, desc).scan())));
    group.bench_function("verify", |b| b.iter(|| assert_eq!(file.verify().count(), 0)));
}

fn point_reads(criterion: &mut Criterion, file: &TupleFile, id: Column<i64>) {
    let row_count = file.scan().count() as u64;
    let rows = || repeat_with(|| fastrand::u64(..row_count)).take(READS).collect::<Vec<_>>();
    let places = || rows().into_iter().map(|row| file.locate(row).unwrap()).collect::<Vec<_>>();
    let size = BatchSize::PerIteration;
    let mut group = criterion.benchmark_group("point");
    group.throughput(Throughput::Elements(READS as u64));
    group.bench_function("get", |b| {
        b.iter_batched(rows, |rows| sum(id, rows.iter().map(|&row| file.get(row))), size)
    });
    group.bench_function("get_many", |b| {
        b.iter_batched(rows, |rows| sum(id, file.get_many(rows)), size)
    });
    group.bench_function("record", |b| {
        b.iter_batched(
            places,
            |places| sum(id, places.iter().map(|&(page, slot)| file.record(page, slot))),
            size,
        )
    });
}

fn files(criterion: &mut Criterion) {
    let desc = TupleDesc::new(&SCHEMA.parse().unwrap()).unwrap();
    let (id, distinct) = (desc.column("id").unwrap(), distinct_rows(&desc).unwrap());
    // `cargo test` runs each benchmark once, unoptimized.
    let default_mib = if cfg!(debug_assertions) { 1 } else { 1024 };
    let mib: u64 = env::var("TUPLEVIEW_BENCH_MIB").map_or(default_mib, |mib| mib.parse().unwrap());

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.tv");
    let mut writer = FileWriter::create(&path, &desc).unwrap();
    push_rows(&mut writer, &distinct, (mib << 20) / BYTES_PER_ROW).unwrap();
    writer.finish().unwrap();

    let file = map(&path, &desc);
    scans(criterion, &file, id);
    point_reads(criterion, &file, id);
    criterion.bench_function("map_and_open", |b| b.iter(|| map(black_box(&path), &desc)));
    criterion.benchmark_group("write").throughput(Throughput::Elements(100_000)).bench_function(
        "to_sink",
        |b| {
            b.iter(|| {
                let mut writer = WriteOptions::new().stream(io::sink(), &desc).unwrap();
                push_rows(&mut writer, &distinct, 100_000).unwrap();
                writer.into_inner().unwrap()
            })
        },
    );
}

criterion_group!(benches, files);
criterion_main!(benches);
