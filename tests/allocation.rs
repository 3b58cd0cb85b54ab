//! Opening, reading and warm building allocate nothing, and other work no more than it needs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::hint::black_box;

use tupleview::{
    Builder, Desc, Format, ListView, MapView, Result, Row, RowBuilder, RowDesc, RowView, Scoped,
    StructView, Tuple, TupleBuilder, TupleDesc, TupleView, TupleViewMut, Value, View,
};

thread_local! {
    /// For each thread, because tests run side by side.
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: both methods pass their arguments to `System`. The provided ones, `realloc` among them,
// call these.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size());
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract, and `System` made the block.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[track_caller]
fn without_allocating<T>(work: impl FnOnce() -> Result<T>) -> T {
    let before = ALLOCATIONS.get();
    let result = black_box(work());
    let allocations = ALLOCATIONS.get() - before;
    let value = result.unwrap();
    assert_eq!(allocations, 0, "allocations");
    value
}

#[test]
#[should_panic(expected = "allocations")]
fn the_counter_sees_a_buffer_grow() {
    let mut buffer = vec![0_u8];
    without_allocating(|| {
        buffer.reserve(100);
        Ok(black_box(&buffer).capacity())
    });
}

const SCHEMA: &str = "id:i64, name:text, note:text?, blob:binary, scores:list<i32>, \
                      places:list<struct<city:text, zip:i32>>";
const FIELDS: usize = 6;
/// MuduDB's dialect has no maps.
const MAP_SCHEMA: &str = "stock:map<text,list<i64>>";

fn set_field<F: Format>(row: &mut Scoped<'_, F>, field: usize) -> Result<()> {
    match field {
        0 => row.set("id", 7).map(drop),
        1 => row.set(1, "名前").map(drop),
        2 => row.set_null("note").map(drop),
        3 => row.set("blob", b"\xff\x00").map(drop),
        4 => row.set("scores", [95, 87, 92]).map(drop),
        _ => {
            let mut places = row.list("places", 2)?;
            for (city, zip) in [("Oslo", 150), ("Łódź", 90)] {
                let mut place = places.structure()?;
                place.set("zip", zip)?.set("city", city)?;
                place.finish()?;
            }
            places.finish()
        }
    }
}

fn build<F: Format>(
    builder: &mut Builder<F>,
    order: impl IntoIterator<Item = usize>,
) -> Result<&[u8]> {
    let mut row = builder.start();
    order.into_iter().try_for_each(|field| set_field(&mut row, field))?;
    row.finish()
}

/// Reads every level without knowing its type, and counts the scalars and NULLs.
fn count_leaves(value: Value) -> Result<usize> {
    match value {
        Value::List(list) => list.iter()?.map(|item| count_leaves(item?)).sum(),
        Value::Map(map) => {
            Ok(count_leaves(Value::List(map.keys()))? + count_leaves(Value::List(map.values()))?)
        }
        Value::Struct(view) => view.fields().map(|(_, field)| count_leaves(field?)).sum(),
        _ => Ok(1),
    }
}

fn reads_in_place<F: Format>(desc: Desc<F>) -> Result<()> {
    let bytes = build(&mut Builder::new(&desc), 0..FIELDS)?.to_vec();
    let (id, name) = (desc.column::<i64>("id")?, desc.column::<&str>("name")?);
    let places = desc.column::<ListView<StructView>>("places")?;
    let city = desc.nested("places")?.column::<&str>("city")?;
    let projection = desc.project(["name"])?;
    without_allocating(|| {
        let view = View::new(&desc, &bytes)?;
        assert_eq!((view.get(id), view.get(name)), (7, "名前"));
        assert_eq!(view.try_get::<Option<&str>>("note")?, None);
        assert_eq!(view.try_get::<&[u8]>(3)?, b"\xff\x00");
        assert!(view.try_get::<ListView<i32>>("scores")?.iter()?.eq([95, 87, 92]));
        assert_eq!(view.get(places)?.get(1)?.get(city), "Łódź");
        assert_eq!(count_leaves(Value::Struct(view.as_struct()))?, 11);
        assert_eq!(View::new(&projection, &bytes)?.try_get::<&str>(0)?, "名前");
        view.verify()
    });
    Ok(())
}

/// Every order of the fields.
fn orders() -> Vec<Vec<usize>> {
    (0..FIELDS).fold(vec![vec![]], |orders, field| {
        let insertions = |order: Vec<usize>| {
            (0..=field).map(move |at| [&order[..at], &[field], &order[at..]].concat())
        };
        orders.into_iter().flat_map(insertions).collect()
    })
}

fn builds_in_any_order<F: Format>(desc: Desc<F>) -> Result<()> {
    let expected = build(&mut Builder::new(&desc), 0..FIELDS)?.to_vec();
    for order in orders() {
        // One record is all the warming that a builder needs.
        let mut builder = Builder::new(&desc);
        build(&mut builder, order.iter().copied())?;
        for _ in 0..2 {
            assert_eq!(without_allocating(|| build(&mut builder, order.iter().copied())), expected);
        }
    }
    Ok(())
}

fn overwrites_and_copies<F: Format>(desc: Desc<F>) -> Result<()> {
    let original = build(&mut Builder::new(&desc), 0..FIELDS)?.to_vec();
    let (mut builder, name) = (Builder::new(&desc), desc.column::<&str>("name")?);
    let mut out = Vec::new();
    let mut rename = || {
        let mut row = builder.start();
        row.copy_from(View::new(&desc, &original)?)?;
        (0..100).try_for_each(|_| row.set(name, "a longer name").map(drop))?;
        out.clear();
        row.finish_into(&mut out)
    };
    rename()?;
    without_allocating(rename);
    assert_eq!(View::new(&desc, &out)?.get(name), "a longer name");
    Ok(())
}

macro_rules! in_each_format {
    ($($format:ident: $describe:path),*) => {$(
        mod $format {
            use super::*;

            #[test]
            fn opening_and_reading() -> Result<()> {
                reads_in_place($describe(&SCHEMA.parse()?)?)
            }

            #[test]
            fn warm_building_in_any_order() -> Result<()> {
                builds_in_any_order($describe(&SCHEMA.parse()?)?)
            }

            #[test]
            fn warm_copying_and_overwriting() -> Result<()> {
                overwrites_and_copies($describe(&SCHEMA.parse()?)?)
            }
        }
    )*};
}

in_each_format!(contract: TupleDesc::new, mududb: TupleDesc::mududb, fory: RowDesc::new);

fn builds_and_reads_a_map<F: Format>(desc: Desc<F>) -> Result<()> {
    let stock = BTreeMap::from([("bolt", vec![40, 41]), ("nut", vec![25])]);
    let mut builder = Builder::new(&desc);
    builder.set("stock", &stock)?.finish()?;
    without_allocating(|| {
        let view = View::new(&desc, builder.set("stock", &stock)?.finish()?)?;
        let stock: MapView<&str, ListView<i64>> = view.try_get("stock")?;
        assert_eq!(stock.get("bolt")?.unwrap().as_slice()?[1].get(), 41);
        assert_eq!(stock.iter()?.count(), 2);
        assert_eq!(count_leaves(view.value("stock")?)?, 5);
        view.verify()
    });
    Ok(())
}

#[test]
fn maps() -> Result<()> {
    builds_and_reads_a_map(TupleDesc::new(&MAP_SCHEMA.parse()?)?)?;
    builds_and_reads_a_map(RowDesc::new(&MAP_SCHEMA.parse()?)?)
}

#[test]
fn opening_a_row_with_garbage_in_a_null_slot() -> Result<()> {
    let desc = RowDesc::new(&"note:text?".parse()?)?;
    let mut bytes = RowBuilder::new(&desc).start().finish()?.to_vec();
    bytes[8..16].fill(0xff);
    assert!(without_allocating(|| RowView::new(&desc, &bytes)?.is_null("note")));
    Ok(())
}

#[test]
fn appending_a_row_to_a_warm_buffer() -> Result<()> {
    let desc = RowDesc::new(&"id:i64, first:text, last:text".parse()?)?;
    let mut buffer = Vec::with_capacity(256);
    without_allocating(|| {
        let mut row = desc.append_to(&mut buffer);
        row.set("last", "z")?.set("id", 7)?.set("first", "a")?;
        row.finish()
    });
    assert_eq!(RowView::new(&desc, &buffer)?.try_get::<&str>("last")?, "z");
    Ok(())
}

#[test]
fn updating_in_place() -> Result<()> {
    let desc = TupleDesc::new(&SCHEMA.parse()?)?;
    let id = desc.column::<i64>("id")?;
    let mut bytes = build(&mut TupleBuilder::new(&desc), 0..FIELDS)?.to_vec();
    without_allocating(|| TupleViewMut::new(&desc, &mut bytes)?.set(id, 8_i64).map(drop));
    assert_eq!(TupleView::new(&desc, &bytes)?.get(id), 8);
    Ok(())
}

#[cfg(feature = "std")]
#[test]
fn reading_the_rows_of_a_file_seen_before() -> Result<()> {
    use tupleview::file::{TupleFile, WriteOptions};

    let desc = TupleDesc::new(&"n:i64".parse()?)?;
    let mut writer = WriteOptions::new().stream(Vec::new(), &desc)?;
    (0..1000_i64).try_for_each(|n| writer.push_bytes(&n.to_le_bytes()).map(drop))?;
    let file = TupleFile::from_bytes(writer.into_inner()?)?;
    let n = file.desc().column::<i64>("n")?;
    let read = |row: Result<TupleView>| Ok(row?.get(n));
    let scan = || file.scan().map(read).sum::<Result<i64>>();
    scan()?;
    assert_eq!(without_allocating(scan), 499_500);
    assert_eq!(without_allocating(|| read(file.get(900))), 900);
    assert_eq!(without_allocating(|| file.get_many([900, 3]).map(read).sum::<Result<i64>>()), 903);
    Ok(())
}

#[derive(Row, Tuple)]
struct Place {
    city: String,
    zip: Option<i32>,
}

#[derive(Row, Tuple)]
struct Customer {
    id: i64,
    name: String,
    scores: Vec<i32>,
    places: Vec<Place>,
    stock: BTreeMap<String, i64>,
}

#[derive(Row, Tuple, Debug, PartialEq)]
struct Visit<'a> {
    hits: i32,
    page: &'a str,
    referrer: Option<&'a str>,
}

macro_rules! derived {
    ($($test:ident: $write:ident, $view:ident, $decode:ident;)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            let customer = Customer {
                id: 7,
                name: "名前".into(),
                scores: vec![95, 87],
                places: vec![Place { city: "Łódź".into(), zip: None }],
                stock: BTreeMap::from([("bolt".into(), 40), ("nut".into(), 25)]),
            };
            let visit = Visit { hits: 3, page: "/docs", referrer: None };
            // There is no warming call: a derived layout needs no first use to set it up.
            let mut buffer = Vec::with_capacity(1024);
            without_allocating(|| {
                customer.$write(&mut buffer)?;
                let view = Customer::$view(&buffer)?;
                assert_eq!((view.id(), view.name()), (7, "名前"));
                assert!(view.scores()?.iter()?.eq([95, 87]));
                let place = view.places()?.get(0)?;
                assert_eq!((place.city(), place.zip()), ("Łódź", None));
                assert_eq!(view.stock()?.get("nut")?, Some(25));
                view.verify()?;

                buffer.clear();
                visit.$write(&mut buffer)?;
                assert_eq!(Visit::$decode(&buffer)?, visit);
                Ok(())
            });
            Ok(())
        }
    )*};
}

derived! {
    derived_tuples: write_tuple, view_tuple, from_tuple;
    derived_rows: write_row, view_row, from_row;
}

/// Checks that with ten times the size, `work` allocates about ten times the bytes.
#[track_caller]
fn assert_linear(work: impl Fn(usize)) {
    let [small, large] = [1, 10].map(|size| {
        let before = BYTES.get();
        work(size);
        BYTES.get() - before
    });
    assert!(large < 15 * small, "{small} bytes, then {large}");
}

#[test]
fn the_faults_of_many_rows_do_not_each_copy_a_long_name() {
    // The first has a bad bool of its own, and the second a list with a bad count.
    for (field_type, row) in [("bool", &[2][..]), ("list<i8>", &[8, 0, 0, 0, 1, 0, 0, 0, 0])] {
        assert_linear(|size| {
            let schema = format!("{}:{field_type}", "n".repeat(20_000 * size));
            let desc = TupleDesc::new(&schema.parse().unwrap()).unwrap();
            for _ in 0..200 * size {
                assert!(TupleView::new(&desc, row).and_then(|view| view.verify()).is_err());
            }
        });
    }
}

#[cfg(feature = "std")]
#[test]
fn a_migration_does_not_copy_a_long_path_for_each_field() {
    use tupleview::file::{Migration, TupleFile, WriteOptions};
    assert_linear(|size| {
        let fields: Vec<_> = (0..200 * size).map(|index| format!("f{index}:i8")).collect();
        let schema = format!("{}:struct<{}>", "n".repeat(20_000 * size), fields.join(","));
        let desc = TupleDesc::new(&schema.parse().unwrap()).unwrap();
        let empty = WriteOptions::new().stream(Vec::new(), &desc).unwrap().into_inner().unwrap();
        let source = TupleFile::from_bytes(empty).unwrap();
        assert_eq!(
            Migration::new(&desc)
                .run(&source, tupleview::file::Destination::Stream(&mut std::io::sink()))
                .unwrap(),
            0
        );
    });
}

#[path = "derive/shop.rs"]
#[allow(dead_code)]
mod shop;

#[test]
fn own_types_and_other_versions_are_viewed_without_allocating() -> Result<()> {
    #[derive(Tuple)]
    struct Later {
        buyer: shop::Name,
        status: shop::Status,
        payment: shop::Payment,
        #[tuple(default)]
        tags: Vec<String>,
    }

    let message = shop::sale("ann", 2).to_stamped()?;
    let any =
        tupleview::typed::Versions::<Later>::new([&TupleDesc::new(&shop::Sale::tuple_schema())?])?;
    let read = without_allocating(|| {
        let view = any.view_stamped(&message)?;
        Ok((view.buyer(), view.status()?, view.payment()?, view.tags()?.len()))
    });
    assert_eq!(read, ("ann", shop::Status::Lost, shop::PaymentView::Voucher("ann"), 0));
    Ok(())
}

#[test]
fn keys_and_page_edits_allocate_nothing() -> Result<()> {
    use tupleview::key::{KeyDesc, Order};
    use tupleview::page::PageBuilder;

    let desc = TupleDesc::new(&"s:text, n:i64".parse()?)?;
    let bytes = TupleBuilder::new(&desc).set(0, "a")?.set(1, 1)?.finish()?.to_vec();
    let key = KeyDesc::new(&desc, [(0, Order::ASCENDING), (1, Order::DESCENDING)])?;
    let (mut out, [mut lower, mut upper]) = (Vec::with_capacity(64), [[0; 4096]; 2]);
    without_allocating(|| {
        let view = TupleView::new(&desc, &bytes)?;
        key.encode(view, &mut out)?;
        let mut page = PageBuilder::new(&mut lower, 0)?;
        (0..4).try_for_each(|id| page.push(0, id, &bytes).map(drop))?;
        page.edit(0, 1, &desc)?.set(0, "b")?;
        page.replace(0, 2, b"")?;
        page.remove(0, 0)?;
        page.split_into(&mut PageBuilder::new(&mut upper, 1)?)?;
        Ok((key.compare(view, view), key.hash(view), page.finish().len()))
    });
    Ok(())
}
