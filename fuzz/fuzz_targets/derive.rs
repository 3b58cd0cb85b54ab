//! The derived and the run-time path must give any bytes the same verdict, error and values.

#![no_main]

#[path = "../../tests/derive/sample.rs"]
mod sample;
#[path = "../../tests/derive/shop.rs"]
mod shop;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use sample::{Line, Order, assert_paths_agree, read_order};
use tupleview::file::WriteOptions;
use tupleview::typed::{RowReader, TypedFile};
use tupleview::{Row, RowDesc, Schema, Tuple, TupleBuilder, TupleDesc, TupleView};

/// An order as another version of the program stores it: fields in another order, and one more.
static OTHER_VERSION: LazyLock<TupleDesc> = LazyLock::new(|| {
    let extra: Schema = "extra:text?".parse().unwrap();
    let fields = sample::TUPLE.schema().fields().iter().rev().chain(extra.fields());
    TupleDesc::new(&Schema::new(fields.cloned()).unwrap()).unwrap()
});

fn in_other_version(order: &Order) -> Vec<u8> {
    let (tuple, mut builder) = (order.to_tuple().unwrap(), TupleBuilder::new(&OTHER_VERSION));
    let mut other = builder.start();
    for (name, value) in TupleView::new(&sample::TUPLE, &tuple).unwrap().fields() {
        other.set(name, value.unwrap()).unwrap();
    }
    other.finish().unwrap().to_vec()
}

/// A typed file, which matches fields by name, reads what the run-time path reads.
fn assert_typed_file_agrees(tuple: &[u8]) {
    let mut writer = WriteOptions::new().stream(Vec::new(), &OTHER_VERSION).unwrap();
    if writer.push_bytes(tuple).is_ok() {
        let file = TypedFile::<Order>::from_bytes(writer.into_inner().unwrap()).unwrap();
        let view = TupleView::new(&OTHER_VERSION, tuple).unwrap();
        assert_eq!(file.get(0).unwrap().name(), view.try_get::<&str>("name").unwrap());
        assert_eq!(file.decode_all().next().unwrap().ok(), read_order(view).ok());
    }
}

/// serde reads an enum where the derive does, and as the same value.
fn assert_serde_agrees(tuple: &[u8]) {
    static DESC: LazyLock<TupleDesc> =
        LazyLock::new(|| TupleDesc::new(&shop::Sale::tuple_schema()).unwrap());
    #[derive(serde::Deserialize)]
    struct Part {
        refunds: Vec<shop::Payment>,
    }
    let part = TupleView::new(&DESC, tuple).and_then(tupleview::de::from_view::<Part, _>);
    if let Ok(sale) = shop::Sale::from_tuple(tuple) {
        assert_eq!(part.unwrap().refunds, sale.refunds);
    }
}

/// A reader puts an empty value in place of a NULL, and a default in place of a field that is not stored.
fn assert_stand_ins_agree(text: &str, nulls: u8, damaged: impl Fn(Vec<u8>) -> Vec<u8>) {
    #[derive(Row)]
    #[row(null_as_empty)]
    struct Lenient {
        counts: BTreeMap<String, i32>,
        name: String,
        tags: Vec<String>,
        #[row(default)]
        version: i32,
    }
    #[derive(Row)]
    struct Written {
        counts: Option<BTreeMap<String, i32>>,
        name: Option<String>,
        tags: Option<Vec<String>>,
    }
    static READER: LazyLock<RowReader<Lenient>> =
        LazyLock::new(|| RowReader::new(&RowDesc::new(&Written::row_schema()).unwrap()).unwrap());
    let written = Written {
        counts: (nulls & 1 == 0).then(|| [(text.into(), 1)].into()),
        name: (nulls & 2 == 0).then(|| text.into()),
        tags: (nulls & 4 == 0).then(|| vec![text.into()]),
    };
    let row = damaged(written.to_row().unwrap());
    let read = READER.decode(&row);
    if let Ok(Written { counts, name, tags }) = Written::from_row(&row) {
        let read = read.unwrap();
        assert_eq!(
            (read.counts, read.name, read.tags, read.version),
            (counts.unwrap_or_default(), name.unwrap_or_default(), tags.unwrap_or_default(), 0)
        );
    }
}

fuzz_target!(|input: (&str, u8, Vec<(u16, u8)>, &[u8])| {
    let (text, count, changes, raw) = input;
    let damaged = |mut bytes: Vec<u8>| {
        let len = bytes.len();
        changes.iter().for_each(|&(at, byte)| bytes[usize::from(at) % len] = byte);
        bytes
    };
    assert_stand_ins_agree(text, count, damaged);
    assert_paths_agree(raw);

    let sale = shop::sale(text, count);

    // Noise seldom gets past the first level, so also start from a valid record.
    let count = usize::from(count % 4);
    let line = Line { counts: [None, Some(1)].repeat(count), label: text.into(), size: -1 };
    let order = Order {
        active: true,
        day: None,
        id: 7,
        lines: vec![line.clone(); count],
        name: text.into(),
        note: (count > 1).then(|| text.into()),
        parent: (count > 0).then_some(line),
        stock: text.split(' ').map(|word| (word.into(), word.parse().ok())).collect(),
        tags: Some(vec![text.split(',').map(String::from).collect(); count]),
    };
    assert_paths_agree(&damaged(order.to_tuple().unwrap()));
    assert_paths_agree(&damaged(order.to_row().unwrap()));
    assert_typed_file_agrees(&damaged(in_other_version(&order)));
    shop::assert_readers_agree(&damaged(sale.to_tuple().unwrap()));
    shop::assert_readers_agree(&damaged(sale.to_row().unwrap()));
    assert_serde_agrees(&damaged(sale.to_tuple().unwrap()));
});
