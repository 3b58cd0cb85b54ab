//! Reading lists, maps and structs.

use std::collections::BTreeMap;

use bytes::Bytes;
use tupleview::{
    CollectionDesc, Date, ErrorKind, ListView, MapView, OwnedRow, RowBuilder, RowDesc, RowView,
    StructView, Value,
};

use crate::{
    assert_blames, assert_fault, collection, desc, padded, pointer, row_around, row_of, shown,
    words,
};

fn first<'a, T: tupleview::FromField<'a>>(desc: &'a RowDesc, bytes: &'a [u8]) -> T {
    RowView::new(desc, bytes).unwrap().try_get(0).unwrap()
}

#[test]
fn views_are_copy_send_and_sync() {
    fn shareable<T: Copy + Send + Sync>() {}
    shareable::<RowView>();
    shareable::<StructView>();
    shareable::<ListView<&str>>();
    shareable::<MapView<&str, ListView>>();
}

#[test]
fn null_and_empty_stay_distinct_at_every_level() {
    type Lists<'a> = Option<ListView<'a, Option<ListView<'a, Option<&'a str>>>>>;
    let desc = desc("a:list<list<text?>?>?");
    let column = desc.column::<Lists>("a").unwrap();
    let values = [
        None,
        Some(vec![]),
        Some(vec![None]),
        Some(vec![Some(vec![])]),
        Some(vec![Some(vec![None])]),
        Some(vec![Some(vec![Some("")])]),
    ];
    for value in values {
        let bytes = row_of(&desc, &value);
        let lists = RowView::new(&desc, &bytes).unwrap().get(column).unwrap();
        let read: Option<Vec<Option<Vec<Option<&str>>>>> = lists.map(|lists| {
            let lists = lists.iter().unwrap().map(Result::unwrap);
            lists.map(|list| list.map(|texts| texts.iter().unwrap().collect())).collect()
        });
        assert_eq!(read, value);
    }
}

#[test]
fn a_null_struct_differs_from_a_struct_of_nulls_and_a_null_map_from_an_empty_one() {
    let desc = desc("s:struct<x:i8?>?, e:struct<>?, m:map<i8,i8>?");
    let mut builder = RowBuilder::new(&desc);
    assert_eq!(
        shown(&desc, builder.start().finish().unwrap()),
        r#"{"s": NULL, "e": NULL, "m": NULL}"#
    );
    let mut row = builder.start();
    row.structure("s").unwrap().finish().unwrap();
    row.structure("e").unwrap().finish().unwrap();
    row.set("m", BTreeMap::<i8, i8>::new()).unwrap();
    assert_eq!(shown(&desc, row.finish().unwrap()), r#"{"s": {"x": NULL}, "e": {}, "m": {}}"#);
}

#[test]
fn nested_text_and_slices_borrow_the_row_and_outlive_their_views() {
    let desc = desc("a:map<text,list<i16>>");
    let bytes = row_of(&desc, BTreeMap::from([("key", [1, -2])]));
    let (key, numbers) = {
        let map: MapView<&str, ListView<i16>> = first(&desc, &bytes);
        (map.keys().get(0).unwrap(), map.values().get(0).unwrap().as_slice().unwrap())
    };
    assert_eq!((key, numbers[1].get()), ("key", -2));
    assert!(bytes.as_ptr_range().contains(&key.as_ptr()));
    assert!(bytes.as_ptr_range().contains(&numbers.as_ptr().cast()));
}

#[test]
fn items_agree_by_index_iterator_and_slice_across_bitmap_words() {
    let desc = desc("a:list<i32?>");
    for len in [0, 1, 63, 64, 65, 129] {
        let items: Vec<i32> = (0..len).map(|item| item * 1000 - 7).collect();
        let bytes = row_of(&desc, &items);
        let list: ListView<i32> = first(&desc, &bytes);
        assert_eq!((list.len(), list.is_empty()), (items.len(), len == 0));
        assert_eq!(list.iter().unwrap().len(), items.len());
        assert_eq!(list.iter().unwrap().collect::<Vec<_>>(), items);
        assert_eq!(list.as_slice().unwrap(), items);
        assert!(items.iter().enumerate().all(|(index, &item)| list.get(index).unwrap() == item));
        let past = ErrorKind::OutOfRange { what: "item", index: len as u64, len: len as u64 };
        assert_blames(list.get(items.len()).unwrap_err(), past, "a");
    }
}

#[test]
fn a_null_item_needs_an_option_and_rules_out_a_slice() {
    let desc = desc("a:list<i32?>");
    let items: Vec<_> = (0..70).map(|item| (item != 66).then_some(item)).collect();
    let bytes = row_of(&desc, &items);
    let (optional, plain): (ListView<Option<i32>>, ListView<i32>) =
        (first(&desc, &bytes), first(&desc, &bytes));
    assert_eq!(optional.iter().unwrap().collect::<Vec<_>>(), items);
    assert_eq!(plain.get(65).unwrap(), 65);
    let errors = [plain.get(66).err(), plain.iter().err(), optional.as_slice().err()];
    for error in errors {
        assert_fault(&error.unwrap(), ErrorKind::UnexpectedNull, Some("a[66]"), 32);
    }
}

#[test]
fn slices_of_dates_and_bools_hold_checked_numbers() {
    let (dates, flags) = (desc("a:list<date>"), desc("a:list<bool>"));
    let bytes = row_of(&dates, [Date::from_days(-3)]);
    assert_eq!(first::<ListView<Date>>(&dates, &bytes).as_slice().unwrap(), [-3]);

    let mut bytes = row_of(&flags, [true, false]);
    assert_eq!(first::<ListView<bool>>(&flags, &bytes).as_slice().unwrap(), [1, 0]);
    bytes[33] = 2;
    let error = first::<ListView<bool>>(&flags, &bytes).as_slice().unwrap_err();
    assert_fault(&error, ErrorKind::InvalidBool, Some("a[1]"), 33);
}

#[test]
fn a_lookup_tells_a_missing_key_from_a_null_value() {
    let desc = desc("a:map<text,i64?>");
    let entries = BTreeMap::from([("", Some(0)), ("bolt", Some(40)), ("nut", None)]);
    let bytes = row_of(&desc, &entries);
    let map: MapView<&str, Option<i64>> = first(&desc, &bytes);
    let found = ["", "bolt", "nut", "bol"].map(|key| map.get(key).unwrap());
    assert_eq!(found, [Some(Some(0)), Some(Some(40)), Some(None), None]);
    assert_eq!((map.len(), map.iter().unwrap().len()), (3, 3));
    assert_eq!(map.iter().unwrap().collect::<BTreeMap<_, _>>(), entries);

    let dynamic: MapView = first(&desc, &bytes);
    assert!(matches!(dynamic.get(Value::Text("bolt")), Ok(Some(Value::I64(40)))));
}

#[test]
fn a_struct_can_be_a_key_and_a_row_can_look_it_up() {
    let (point, grid) = (desc("x:i32"), desc("a:map<struct<x:i32>,text>"));
    let points = [1, 2, 3].map(|x| row_of(&point, x));
    let [one, two, three] = points.each_ref().map(|bytes| RowView::new(&point, bytes).unwrap());
    let mut builder = RowBuilder::new(&grid);
    let mut row = builder.start();
    row.map("a", 2).unwrap().finish_with([(one, "one"), (two, "two")]).unwrap();
    let map: MapView<StructView, &str> = first(&grid, row.finish().unwrap());
    assert_eq!((map.get(two).unwrap(), map.get(three).unwrap()), (Some("two"), None));
}

#[test]
fn a_handle_checks_the_types_of_every_level() {
    let desc = desc("a:map<text,list<i32>>, b:list<i8>, c:binary");
    desc.column::<MapView<&str, ListView<i32>>>("a").unwrap();
    let errors = [
        (desc.column::<MapView<&str, ListView<i64>>>("a").unwrap_err(), "a"),
        (desc.column::<MapView<&[u8], Value>>("a").unwrap_err(), "a"),
        (desc.column::<ListView>("a").unwrap_err(), "a"),
        (desc.column::<&[u8]>("b").unwrap_err(), "b"),
        (desc.column::<ListView<i8>>("c").unwrap_err(), "c"),
    ];
    for (error, field) in errors {
        assert!(matches!(error.kind(), ErrorKind::WrongType { .. }), "{error}");
        assert_eq!(error.field(), Some(field));
    }
}

#[test]
fn handles_of_a_nested_struct_write_and_read_its_items() {
    let desc = desc("lines:list<struct<sku:text,count:i16>>");
    let count = desc.nested("lines").unwrap().column::<i16>("count").unwrap();
    let mut builder = RowBuilder::new(&desc);
    let mut row = builder.start();
    let mut lines = row.list("lines", 2).unwrap();
    for value in [3, 4] {
        let mut line = lines.structure().unwrap();
        line.set(count, value).unwrap().set("sku", "bolt").unwrap();
        line.finish().unwrap();
    }
    lines.finish().unwrap();
    let lines: ListView<StructView> = first(&desc, row.finish().unwrap());
    let counts: Vec<_> = lines.iter().unwrap().map(|line| line.unwrap().get(count)).collect();
    assert_eq!(counts, [3, 4]);
}

#[test]
fn a_nested_value_cut_out_of_its_row_is_a_root() {
    let outer = desc("s:struct<tags:list<text>>");
    let inner = desc("tags:list<text>");
    let inner_bytes = row_of(&inner, ["a", "b"]);
    let bytes = row_of(&outer, RowView::new(&inner, &inner_bytes).unwrap());
    let record: StructView = first(&outer, &bytes);
    assert_eq!(record.as_bytes(), inner_bytes);

    let tags = collection("list<text>");
    let list = ListView::<&str>::new(&tags, record.raw("tags").unwrap().unwrap()).unwrap();
    assert_eq!(list.iter().unwrap().collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn roots_check_their_type_and_their_bytes() {
    let (list, map) = (collection("list<text>"), collection("map<i8,i8>"));
    let bytes = words(&[24, 1, 0, 5, 1, 0, 6]);
    assert_eq!(MapView::<i8, i8>::new(&map, &bytes).unwrap().get(5).unwrap(), Some(6));
    let wrong_types = [
        MapView::<i8, i16>::new(&map, &bytes).unwrap_err(),
        ListView::<Value>::new(&map, &bytes).unwrap_err(),
        CollectionDesc::new(&"text".parse().unwrap()).unwrap_err(),
    ];
    assert!(wrong_types.iter().all(|error| matches!(error.kind(), ErrorKind::WrongType { .. })));

    let error = MapView::<i8, i8>::new(&map, &bytes[..48]).unwrap_err();
    assert_fault(&error, ErrorKind::CountTooLarge { count: 1, bytes: 16 }, None, 32);
    let bytes = words(&[1, 0, pointer(24, 1), 0xff]);
    let error = ListView::<&str>::new(&list, &bytes).unwrap().verify().unwrap_err();
    assert_fault(&error, ErrorKind::InvalidUtf8, Some("[0]"), 24);
}

#[test]
fn an_owned_row_shares_its_bytes_and_outlives_its_descriptor() {
    let desc = desc("tags:list<text>");
    let tags = desc.column::<ListView<&str>>("tags").unwrap();
    let bytes = Bytes::from(row_of(&desc, ["a", "b"]));
    let row = OwnedRow::new(&desc, bytes.clone()).unwrap();
    assert_eq!(row.as_bytes().as_ptr(), bytes.as_ptr());
    assert_eq!(OwnedRow::new(&desc, bytes.slice(..24)).unwrap_err().field(), Some("tags"));
    drop((desc, bytes));
    let reader = std::thread::spawn(move || row.view().get(tags)?.get(1).map(String::from));
    assert_eq!(reader.join().unwrap().unwrap(), "b");
}

#[test]
fn a_projection_checks_every_pointer_but_only_its_own_values() {
    let whole = desc("note:text, bad:list<i8>, id:i8, tags:list<i8>");
    let some = whole.project(["tags", "id"]).unwrap();
    let slots = [pointer(40, 1), pointer(48, 8), 7, pointer(56, 24)];
    let mut bytes = words(&[&[0], &slots[..], &[0xff, u64::MAX, 1, 0, 9]].concat());
    assert_eq!(RowView::new(&whole, &bytes).unwrap_err().field(), Some("note"));
    assert_eq!(shown(&some, &bytes), r#"{"tags": [9], "id": 7}"#);
    let hidden = RowView::new(&some, &bytes).unwrap().value("note").unwrap_err();
    assert_blames(hidden, ErrorKind::UnknownField, "note");

    bytes[8] = 41;
    let outside = ErrorKind::SlotOutOfBounds { offset: 40, len: 41, start: 40, end: 80 };
    assert_fault(&RowView::new(&some, &bytes).unwrap_err(), outside, Some("note"), 8);
}

#[test]
fn equality_goes_by_values_and_not_by_bytes() {
    let desc = desc("a:list<text>");
    let reversed = words(&[2, 0, pointer(40, 1), pointer(32, 1), padded("y"), padded("x")]);
    let rows = [row_around(&reversed), row_of(&desc, ["x", "y"]), row_of(&desc, ["x"])];
    let [untidy, tidy, shorter] = rows.each_ref().map(|bytes| RowView::new(&desc, bytes).unwrap());
    assert_ne!(untidy.as_bytes(), tidy.as_bytes());
    assert_eq!(untidy, tidy);
    assert_ne!(tidy, shorter);
}
