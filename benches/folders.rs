//! What changing and opening a folder's table costs, each beside the work that it is to be compared with.

use std::path::Path;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use tempfile::TempDir;
use tupleview::file::{Dataset, WriteOptions};
use tupleview::{Result, Rows, TupleBuilder, TupleDesc};

const ROWS: i64 = 10_000_000;
/// The same rows lie in few parts or in many.
const ROWS_IN_PARTS: i64 = 1_000_000;

fn desc() -> TupleDesc {
    TupleDesc::new(&"id:i64, score:f64, count:i32".parse().unwrap()).unwrap()
}

fn each_row(
    ids: impl Iterator<Item = i64>,
    mut put: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let desc = desc();
    let (fields, mut builder) =
        (desc.columns::<(i64, f64, i32)>(["id", "score", "count"])?, TupleBuilder::new(&desc));
    ids.into_iter().try_for_each(|id| put(builder.write(&fields, (id, id as f64, 1))?))
}

fn append(folder: &Path, ids: impl Iterator<Item = i64>) -> Result<u64> {
    let mut writer = WriteOptions::new().key(["id"]).append(folder, &desc())?;
    each_row(ids, |row| writer.push_bytes(row).map(drop))?;
    writer.finish()
}

fn changes(criterion: &mut Criterion) {
    let orders = [("sorted", 1), ("shuffled", 7_368_787)];
    for (order, stride) in orders {
        let written = || {
            let folder = tempfile::tempdir().unwrap();
            append(folder.path(), (0..ROWS).map(|n| n * stride % ROWS)).map(|_| folder).unwrap()
        };
        let mut changed = Rows::new(&desc());
        each_row((0..ROWS / 100).map(|n| n * 9_973 % (ROWS / 100) * 100), |row| {
            changed.push_bytes(row)
        })
        .unwrap();
        let mut group = criterion.benchmark_group(order);
        group.sample_size(10).sampling_mode(criterion::SamplingMode::Flat);
        group.bench_function("write", |bench| bench.iter_with_large_drop(written));
        let upsert =
            |folder: &mut TempDir| Dataset::open(folder).unwrap().upsert(&changed).unwrap();
        group.bench_function("upsert 1%", |bench| {
            bench.iter_batched_ref(written, upsert, BatchSize::PerIteration)
        });
        let keys = || (0..ROWS / 100).map(|n| (n * 100,));
        let delete = |folder: &mut TempDir| Dataset::open(folder).unwrap().delete(keys()).unwrap();
        group.bench_function("delete 1%", |bench| {
            bench.iter_batched_ref(written, delete, BatchSize::PerIteration)
        });
    }
}

fn with_parts(count: i64) -> Result<TempDir> {
    let (folder, options) = (tempfile::tempdir().unwrap(), WriteOptions::new().key(["id"]));
    let paths = Vec::from_iter((0..count).map(|part| folder.path().join(format!("_{part}.tv"))));
    for (part, path) in (0..).zip(&paths) {
        let (mut writer, first) = (options.create(path, &desc())?, part * ROWS_IN_PARTS / count);
        each_row(first..first + ROWS_IN_PARTS / count, |row| writer.push_bytes(row).map(drop))?;
        writer.finish()?;
    }
    Dataset::add_files(&folder, &paths).map(|()| folder)
}

fn scale(criterion: &mut Criterion) {
    for parts in [10, 1000, 10_000] {
        let (folder, mut random) = (with_parts(parts).unwrap(), fastrand::Rng::with_seed(1));
        let table = Dataset::open(&folder).unwrap();
        (0..ROWS_IN_PARTS).for_each(|id| assert_eq!(table.find((id,)).unwrap().count(), 1));
        let mut group = criterion.benchmark_group(format!("{parts} parts"));
        let mut next = || random.i64(0..ROWS_IN_PARTS);
        group.bench_function("open", |bench| bench.iter(|| Dataset::open(&folder).unwrap()));
        group.bench_function("get", |bench| bench.iter(|| table.get(next() as u64).unwrap()));
        group.bench_function("find", |bench| bench.iter(|| table.find((next(),)).unwrap().count()));
        group.sample_size(10).sampling_mode(criterion::SamplingMode::Flat);
        group.bench_function("append a row", |bench| {
            // Each row is taken out again, so that the table keeps its number of parts.
            let undo = || {
                let mut table = Dataset::open(&folder).unwrap();
                table.delete([(-1,)]).and_then(|_| table.vacuum(std::time::Duration::ZERO)).unwrap()
            };
            bench.iter_batched(
                undo,
                |_| append(folder.path(), -1..0).unwrap(),
                BatchSize::PerIteration,
            );
        });
    }
}

criterion_group!(benches, changes, scale);
criterion_main!(benches);
