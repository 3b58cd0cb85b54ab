//! Opening, reading and building single rows. `benches/peers` compares them with other libraries.

#[path = "peers/src/shared/mod.rs"]
#[allow(dead_code, unused_imports, unused_macros, reason = "the scoreboard uses the rest")]
mod shared;

use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{
    BatchSize, BenchmarkGroup, Criterion, Throughput, criterion_group, criterion_main,
};
use fastrand::Rng;
use shared::codec::Codec;
use shared::handles::{NarrowTuple, NestedRow, WideTuple, get_integer, get_text};
use shared::workload::{Narrow, Nested, Script, Shape, VISITS, Wide, shuffled_order, table};
use tupleview::{TupleDesc, TupleView};

type Group<'a> = BenchmarkGroup<'a, WallTime>;

fn group<'a>(criterion: &'a mut Criterion, name: &str) -> Group<'a> {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(VISITS as u64));
    group
}

/// Each pass has a new order, which the branch predictor cannot have learnt.
fn time(group: &mut Group, name: &str, mut run: impl FnMut(&[u32]) -> u64) {
    let mut rng = Rng::with_seed(2);
    group.bench_function(name, |bencher| {
        bencher.iter_batched_ref(
            || shuffled_order(&mut rng),
            |order| run(order),
            BatchSize::PerIteration,
        )
    });
}

fn time_codec(group: &mut Group, mut codec: impl Codec) {
    let packed = codec.pack();
    let rows = packed.rows();
    time(group, "open", |order| codec.open(&rows, order));
    time(group, "build", |order| codec.build(order, None));
    time(group, "open_and_read", |order| codec.read(&rows, order));
}

fn rows(criterion: &mut Criterion) {
    let (narrow, wide) = (Narrow::values(Script::Ascii), Wide::values(Script::Ascii));
    time_codec(&mut group(criterion, "narrow"), NarrowTuple::new(&narrow, TupleDesc::new));
    time_codec(&mut group(criterion, "wide"), WideTuple::new(&wide, TupleDesc::new));
    time_codec(&mut group(criterion, "nested"), NestedRow::new(&Nested::values(Script::Ascii)));
}

fn getters(criterion: &mut Criterion) {
    let mut codec = NarrowTuple::new(&Narrow::values(Script::Ascii), TupleDesc::new);
    let (packed, desc) = (codec.pack(), &codec.desc);
    let views = table(packed.rows().map(|bytes| TupleView::new(desc, bytes).unwrap()));
    let (id, bio) = (desc.column("id").unwrap(), desc.column("bio").unwrap());
    let mut group = group(criterion, "get");
    time(&mut group, "integer", |order| get_integer(&views, id, order));
    time(&mut group, "text", |order| get_text(&views, bio, order));
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = rows, getters
}
criterion_main!(benches);
