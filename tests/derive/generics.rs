//! Lifetimes, generic code over derived types, and lints in the caller's crate.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use tupleview::typed::{FromRow, FromTuple, MatchedViewOf, RowViewOf, TypedFile, TypedWriter};
use tupleview::{Column, Result, Row, RowDesc, RowView, Tuple};

#[derive(Row, Tuple, Debug, Clone, PartialEq)]
struct Point {
    x: i32,
}

#[derive(Row, Tuple, Debug, PartialEq)]
struct Pin {
    at: Point,
}

#[test]
fn a_view_can_stand_for_one_of_a_shorter_life() -> Result<()> {
    fn _shorten<'long: 'short, 'short>(
        views: (PinRowView<'long>, PinTupleView<'long>, MatchedViewOf<'long, Pin>),
    ) -> (PinRowView<'short>, PinTupleView<'short>, MatchedViewOf<'short, Pin>) {
        views
    }

    let desc = RowDesc::new(&Pin::row_schema())?;
    let at: Column<Option<PointRowView<'static>>> = desc.column("at")?;
    let bytes = Pin { at: Point { x: 3 } }.to_row()?;
    assert_eq!(RowView::new(&desc, &bytes)?.get(at)?.map(|at| at.x()), Some(3));
    assert_eq!(size_of::<PinTupleView<'_>>(), size_of::<&[u8]>());
    Ok(())
}

#[test]
fn generic_code_can_view_and_decode() -> Result<()> {
    fn there_and_back<T: for<'a> FromRow<'a> + for<'a> FromTuple<'a>>(value: &T) -> Result<T> {
        T::from_tuple(&T::from_row(&value.to_row()?)?.to_tuple()?)
    }
    fn view<T: Row>(bytes: &[u8]) -> Result<RowViewOf<'_, T>> {
        T::view_row(bytes)
    }

    assert_eq!(there_and_back(&Point { x: -1 })?, Point { x: -1 });
    assert_eq!(view::<Point>(&Point { x: 9 }.to_row()?)?.x(), 9);
    Ok(())
}

#[derive(Row, Tuple, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Pair<'bytes, 'other> {
    first: &'bytes str,
    second: &'other str,
    #[tupleview(skip)]
    marks: PhantomData<&'bytes ()>,
    #[tupleview(skip)]
    more_marks: PhantomData<&'other ()>,
}

#[derive(Row, Debug, PartialEq)]
struct Counts<'a> {
    by_pair: BTreeMap<Pair<'a, 'a>, i32>,
}

#[test]
fn a_struct_can_have_two_lifetimes_and_be_a_key() -> Result<()> {
    let pair = Pair { first: "a", second: "b", marks: PhantomData, more_marks: PhantomData };
    assert_eq!(Pair::from_tuple(&pair.to_tuple()?)?, pair);
    let counts = Counts { by_pair: [(pair, 2)].into() };
    assert_eq!(Counts::from_row(&counts.to_row()?)?, counts);
    Ok(())
}

#[derive(Row, Tuple, Debug, PartialEq)]
struct Event<'a> {
    level: &'static str,
    message: &'a str,
}

#[test]
fn a_static_text_is_written_and_viewed_and_decodes_from_static_bytes() -> Result<()> {
    let event = Event { level: "warn", message: "low disk" };
    let bytes = event.to_row()?;
    assert_eq!(Event::view_row(&bytes)?.level(), "warn");
    assert_eq!(Event::from_row(bytes.leak())?, event);
    Ok(())
}

#[test]
fn a_writer_takes_rows_that_borrow_for_one_call() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("events.tv");
    let (mut writer, mut line) = (TypedWriter::<Event>::create(&path)?, String::new());
    for word in ["a", "b"] {
        line.push_str(word);
        writer.push(&Event { level: "info", message: &line })?;
    }
    writer.finish()?;
    assert_eq!(TypedFile::<Event>::open(&path)?.get(1)?.message(), "ab");
    Ok(())
}

#[forbid(missing_docs)]
pub mod strict {
    //! Every generated item must be documented.

    /// Its key has a length of its own.
    #[derive(tupleview::Tuple, Debug, PartialEq)]
    #[allow(non_camel_case_types)]
    pub struct sha_sum {
        pub(super) key: [u8; Self::LEN],
    }

    impl sha_sum {
        const LEN: usize = 2;
    }
}

#[test]
fn a_field_type_can_use_a_constant_of_the_struct() -> Result<()> {
    let bytes = strict::sha_sum { key: [1, 2] }.to_tuple()?;
    assert_eq!(strict::sha_sum::view_tuple(&bytes)?.key(), [1, 2]);
    Ok(())
}

#[cfg(target_pointer_width = "64")]
#[test]
fn a_list_that_would_outgrow_memory_is_an_error() -> Result<()> {
    #[derive(Tuple)]
    struct Huge {
        key: [u8; 1 << 25],
    }
    #[derive(Tuple)]
    struct Many {
        items: Vec<Option<Huge>>,
    }
    #[derive(Tuple)]
    struct Nulls {
        items: Vec<Option<Point>>,
    }

    // 64 MB of NULLs would decode to 256 TiB.
    let bytes = Nulls { items: vec![None; 1 << 23] }.to_tuple()?;
    let decode = move || Many::from_tuple(&bytes).err();
    let error = std::thread::Builder::new().stack_size(1 << 30).spawn(decode).unwrap().join();
    let error = error.unwrap().unwrap();
    assert!(matches!(error.kind(), tupleview::ErrorKind::DoesNotFit { .. }), "{error}");
    assert_eq!(error.field(), Some("items"));
    Ok(())
}

/// It is the compiler that is under test: it must not take exponential time.
#[test]
fn structs_nest_ten_deep() -> Result<()> {
    #[derive(Tuple, Debug, Default, PartialEq)]
    struct In<T> {
        inner: T,
    }
    type Five<T> = In<In<In<In<In<T>>>>>;

    let deep = Five::<Five<String>>::default();
    assert_eq!(Five::from_tuple(&deep.to_tuple()?).ok(), Some(deep));
    Ok(())
}
