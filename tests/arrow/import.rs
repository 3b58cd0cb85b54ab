//! Every Arrow encoding as input, and how columns find their fields.

use std::sync::Arc;

use arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{OffsetBuffer, i256};
use arrow_schema::{DataType, Field};
use tupleview::arrow::BatchRows;
use tupleview::file::{TupleFile, WriteOptions};
use tupleview::{ErrorKind, StructView, TupleBuilder, TupleDesc};

use crate::{assert_imports, column, converted, desc, item_field, to_rows};

#[test]
fn text_and_binary_of_every_layout() {
    let texts = vec![Some("é"), None, Some(""), Some("longer than twelve")];
    let shown = ["\"é\"", "NULL", "\"\"", "\"longer than twelve\""];
    assert_imports(StringArray::from(texts.clone()), "text?", &shown);
    assert_imports(LargeStringArray::from(texts.clone()), "text?", &shown);
    assert_imports(StringViewArray::from(texts.clone()), "text?", &shown);
    assert_imports(DictionaryArray::<Int8Type>::from_iter(texts.clone()), "text?", &shown);
    assert_imports(DictionaryArray::<UInt64Type>::from_iter(texts.clone()), "text?", &shown);
    assert_imports(RunArray::<Int16Type>::from_iter(texts), "text?", &shown);

    let bytes: Vec<Option<&[u8]>> = vec![Some(&[0, 255]), None, Some(&[1, 2])];
    let shown = ["[0, 255]", "NULL", "[1, 2]"];
    assert_imports(BinaryArray::from(bytes.clone()), "binary?", &shown);
    assert_imports(LargeBinaryArray::from(bytes.clone()), "binary?", &shown);
    assert_imports(BinaryViewArray::from(bytes.clone()), "binary?", &shown);
    let fixed = FixedSizeBinaryArray::try_from_sparse_iter_with_size(bytes.into_iter(), 2);
    assert_imports(fixed.unwrap(), "binary(2)?", &shown);
    let empty = FixedSizeBinaryArray::try_new_with_len(0, Vec::<u8>::new().into(), None, 2);
    assert_imports(empty.unwrap(), "binary?", &["[]", "[]"]);
}

#[test]
fn bools_nulls_and_half_floats() {
    let bools = BooleanArray::from(vec![Some(true), None, Some(false)]);
    assert_imports(bools, "bool?", &["true", "NULL", "false"]);
    assert_imports(NullArray::new(2), "text?", &["NULL", "NULL"]);
    assert_eq!(converted(&column(NullArray::new(1)), "list<i8>?"), ["NULL"]);
    let halves =
        [1.5, -65504.0, f32::NAN].map(<Float16Type as ArrowPrimitiveType>::Native::from_f32);
    assert_imports(Float16Array::from(halves.to_vec()), "f32?", &["1.5", "-65504.0", "NaN"]);
}

#[test]
fn decimals_of_every_width_and_scale() {
    let narrow = Decimal32Array::from(vec![Some(-1250), None]).with_precision_and_scale(5, 2);
    assert_imports(narrow.unwrap(), "decimal(5,2)?", &["-12.50", "NULL"]);
    let thousands = Decimal64Array::from(vec![7, -12]).with_precision_and_scale(10, -3);
    assert_imports(thousands.unwrap(), "decimal(13,0)?", &["7000", "-12000"]);
    let nines = "9".repeat(38);
    let full = Decimal128Array::from(vec![nines.parse::<i128>().unwrap()]);
    assert_imports(full.with_precision_and_scale(38, 0).unwrap(), "decimal(38,0)?", &[&nines]);
    let wide = Decimal256Array::from(vec![i256::from(-5)]).with_precision_and_scale(76, 1);
    assert_imports(wide.unwrap(), "decimal(38,1)?", &["-0.5"]);
}

#[test]
fn dates_and_times_of_every_unit() {
    let days = ["1969-12-31", "1970-01-03"];
    assert_imports(Date32Array::from(vec![-1, 2]), "date?", &days);
    assert_imports(Date64Array::from(vec![-86_400_000, 172_800_000]), "date?", &days);

    let time = ["00:01:01.000000"];
    assert_imports(Time32SecondArray::from(vec![61]), "time?", &time);
    assert_imports(Time32MillisecondArray::from(vec![61_000]), "time?", &time);
    assert_imports(Time64MicrosecondArray::from(vec![61_000_000]), "time?", &time);
    assert_imports(Time64NanosecondArray::from(vec![61_000_000_000]), "time?", &time);

    fn two_seconds_before<T: ArrowTimestampType, D: ArrowPrimitiveType<Native = i64>>(second: i64) {
        let duration = format!("{:?}", tupleview::Duration::from_micros(-2_000_000));
        let spans = PrimitiveArray::<D>::from_value(-2 * second, 1);
        assert_eq!(converted(&column(spans.clone()), "duration_ns?"), ["-2000000000ns"]);
        assert_eq!(converted(&column(spans.clone()), "duration?"), [&*duration]);
        match second {
            1_000_000_000 => assert_imports(spans, "duration_ns?", &["-2000000000ns"]),
            _ => assert_imports(spans, "duration?", &[&duration]),
        }
        let stamps = PrimitiveArray::<T>::from_value(-2 * second, 1);
        let (unit, zeros) =
            if second == 1_000_000_000 { ("_ns", "000000000") } else { ("", "000000") };
        let shown = format!("1969-12-31T23:59:58.{zeros}");
        assert_imports(stamps.clone(), &format!("timestamp{unit}?"), &[&shown]);
        assert_eq!(
            converted(&column(stamps.clone()), "timestamp?"),
            ["1969-12-31T23:59:58.000000"]
        );
        let zoned = stamps.with_timezone("America/New_York");
        assert_imports(zoned, &format!("timestamptz{unit}?"), &[&format!("{shown}Z")]);
    }
    two_seconds_before::<TimestampSecondType, DurationSecondType>(1);
    two_seconds_before::<TimestampMillisecondType, DurationMillisecondType>(1_000);
    two_seconds_before::<TimestampMicrosecondType, DurationMicrosecondType>(1_000_000);
    two_seconds_before::<TimestampNanosecondType, DurationNanosecondType>(1_000_000_000);
}

#[test]
fn lists_of_every_layout() {
    let lists = || [Some(vec![Some(1), None]), None, Some(vec![Some(3), Some(4)])];
    let (inferred, shown) = ("list<i32?>?", ["[1, NULL]", "NULL", "[3, 4]"]);
    assert_imports(ListArray::from_iter_primitive::<Int32Type, _, _>(lists()), inferred, &shown);
    let large = LargeListArray::from_iter_primitive::<Int32Type, _, _>(lists());
    assert_imports(large, inferred, &shown);
    let fixed = FixedSizeListArray::from_iter_primitive::<Int32Type, _, _>(lists(), 2);
    assert_imports(fixed, "list<i32?,2>?", &shown);
    let large_view = LargeListViewArray::from_iter_primitive::<Int32Type, _, _>(lists());
    assert_imports(large_view, inferred, &shown);

    let values = Arc::new(Int32Array::from(vec![1, 2, 3]));
    let (starts, lens) = (vec![1, 0, 3].into(), vec![2, 3, 0].into());
    let overlapping = ListViewArray::new(item_field(&*values), starts, lens, values, None);
    assert_imports(overlapping, inferred, &["[2, 3]", "[1, 2, 3]", "[]"]);
}

#[test]
fn encodings_nest_in_one_another() {
    let texts = StringArray::from(vec![Some("a"), None]);
    let keys = Int8Array::from(vec![Some(1), Some(0), None]);
    let dictionary = DictionaryArray::new(keys, Arc::new(texts));
    let runs = RunArray::<Int32Type>::try_new(&vec![1, 3, 4].into(), &dictionary).unwrap();
    assert_imports(runs.clone(), "text?", &["NULL", "\"a\"", "\"a\"", "NULL"]);

    let lengths = OffsetBuffer::from_lengths([1, 3]);
    let lists = ListArray::new(item_field(&runs), lengths, Arc::new(runs), None);
    let of_lists = DictionaryArray::new(Int8Array::from(vec![1, 0]), Arc::new(lists));
    assert_imports(of_lists, "list<text?>?", &[r#"["a", "a", NULL]"#, "[NULL]"]);

    let no_values = Arc::new(StringArray::new_null(0));
    assert_imports(DictionaryArray::new(Int8Array::new_null(1), no_values), "text?", &["NULL"]);
}

#[test]
fn maps_keep_their_order_and_repeats() {
    let mut maps = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    maps.append(false).unwrap();
    maps.keys().extend([Some("b"), Some("a"), Some("b")]);
    maps.values().extend([Some(1), None, Some(300)]);
    maps.append(true).unwrap();
    let maps = maps.finish();
    assert_imports(maps.clone(), "map<text,i32?>?", &["NULL", r#"{"b": 1, "a": NULL, "b": 300}"#]);
    assert_eq!(
        converted(&column(maps), "map<text,i8?>?")[1],
        r#"row 1, field "x[2].value": value does not fit i8"#
    );
}

fn points() -> StructArray {
    let fields =
        vec![Field::new("a", DataType::Int32, false), Field::new("b", DataType::Utf8, true)];
    let members: Vec<ArrayRef> = vec![
        create_array!(Int32, [Some(1), None, Some(999), Some(300)]),
        create_array!(Utf8, [Some("p"), None, None, None]),
    ];
    StructArray::new(fields.into(), members, Some(vec![true, false, false, true].into()))
}

#[test]
fn struct_fields_go_by_name_and_values_under_a_null_play_no_part() {
    let shown = [r#"{"a": 1, "b": "p"}"#, "NULL", "NULL", r#"{"a": 300, "b": NULL}"#];
    assert_imports(points(), "struct<a:i32,b:text?>?", &shown);
    assert_eq!(
        converted(&column(points()), "struct<new:i8?,b:text?,a:i8>?"),
        [
            r#"{"new": NULL, "b": "p", "a": 1}"#,
            "NULL",
            "NULL",
            r#"row 3, field "x.a": value does not fit i8"#
        ]
    );
    assert_imports(StructArray::new_empty_fields(1, None), "struct<>?", &["{}"]);
}

#[test]
fn a_null_in_a_required_field_names_column_and_row() {
    let error = |row, field| format!("row {row}, field {field:?}: NULL where a value is required");
    let numbers = column(Int32Array::from(vec![Some(1), None, Some(3)]));
    assert_eq!(converted(&numbers, "i32"), ["1", &error(1, "x"), "3"]);
    let texts = column(StringArray::from(vec![None, Some("a")]));
    assert_eq!(converted(&texts, "text"), [&error(0, "x"), "\"a\""]);
    let lengths = OffsetBuffer::from_lengths([1, 3]);
    let lists = column(ListArray::new(item_field(&points()), lengths, Arc::new(points()), None));
    assert_eq!(converted(&lists, "list<struct<a:i32,b:text?>>")[1], error(1, "x[0]"));
    assert_eq!(converted(&lists, "list<struct<a:i32,b:text>?>")[1], error(1, "x[2].b"));
}

#[test]
fn columns_go_by_name_and_give_the_builders_bytes() {
    let batch = record_batch!(("name", Utf8, ["alice"]), ("id", Int32, [7])).unwrap();
    let desc = desc("id:i64, note:text?, age:u8?, name:text");
    let mut builder = TupleBuilder::new(&desc);
    let expected = builder.set("id", 7).unwrap().set("name", "alice").unwrap().finish().unwrap();
    assert_eq!(to_rows(&desc, &batch)[0].as_ref().unwrap(), expected);
    assert_eq!(to_rows(&desc.project(["age"]).unwrap(), &batch)[0].as_ref().unwrap(), expected);
}

#[test]
fn columns_that_do_not_match_are_refused_before_any_row() {
    let refusal = |schema, batch| BatchRows::new(&desc(schema), batch).unwrap_err().to_string();
    let nested = column(points()).slice(0, 0);
    let lost = "schemas differ: this column has no field of its name, so its values would be lost";
    assert_eq!(refusal("y:i8?", &nested), format!("field \"x\": {lost}"));
    assert_eq!(refusal("x:struct<a:i32>", &nested), format!("field \"x.b\": {lost}"));
    assert_eq!(
        refusal("x:struct<a:i32,b:text,c:i8>", &nested),
        "field \"x.c\": schemas differ: this required field has no column of its name"
    );
    assert_eq!(
        refusal("x:struct<a:date,b:text>", &nested),
        "field \"x.a\": wrong type: the field is date, not Arrow's Int32"
    );
    let twice = record_batch!(("x", Int8, [1]), ("x", Int8, [2])).unwrap();
    assert_eq!(refusal("x:i8", &twice), "field \"x\": invalid schema: the name is repeated");
}

#[test]
fn a_bad_row_spoils_no_other_in_any_block() {
    let batch = column(Int32Array::from_iter_values((0..1000).map(|n| n % 129)));
    for (index, row) in to_rows(&desc("x:i8"), &batch).into_iter().enumerate() {
        let expected = if index % 129 < 128 { Ok(vec![(index % 129) as u8]) } else { Err(index) };
        assert_eq!(row.map_err(|error| error.row().unwrap() as usize), expected);
    }
}

#[test]
fn a_writer_numbers_rows_across_batches_and_keeps_the_good_ones() {
    let mut writer = WriteOptions::new().stream(Vec::new(), &desc("x:u8")).unwrap();
    writer.push_batch(&column(Int32Array::from(vec![1, 2]))).unwrap();
    let error = writer.push_batch(&column(Int32Array::from(vec![3, -4, 5]))).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::DoesNotFit { .. }));
    assert_eq!((error.row(), error.field()), (Some(3), Some("x")));
    let file = TupleFile::from_bytes(writer.into_inner().unwrap()).unwrap();
    assert_eq!(file.scan().map(|row| row.unwrap().as_bytes()[0]).collect::<Vec<_>>(), [1, 2, 3]);
}

#[test]
fn a_nested_descriptor_gives_valid_rows_or_is_refused() {
    let batch = column(Int32Array::from(vec![7]));
    let outer = desc("s:struct<x:i32>");
    let inner = outer.nested("s").unwrap();
    let bytes = to_rows(&inner, &batch).remove(0).unwrap();
    assert_eq!(StructView::new(&inner, &bytes).unwrap().try_get::<i32>("x").unwrap(), 7);

    let inner = TupleDesc::mududb(outer.schema()).unwrap().nested("s").unwrap();
    let error = BatchRows::new(&inner, &batch).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Unsupported(_)));
}
