//! Columns into fields of another type: exact, or an error.

use arrow_array::*;
use arrow_buffer::i256;
use tupleview::ErrorKind;
use tupleview::arrow::BatchRows;

use crate::{column, converted, desc};

/// In `expected`, `-` is a row that is refused with its number and its column's name.
#[track_caller]
fn assert_converts(array: impl Array + 'static, field_type: &str, expected: &[&str]) {
    let outcomes =
        converted(&column(array), field_type).into_iter().enumerate().map(|(row, text)| {
            if text.starts_with(&format!("row {row}, field \"x\": ")) { "-".into() } else { text }
        });
    assert_eq!(outcomes.collect::<Vec<_>>(), expected);
}

#[test]
fn integers_go_in_any_field_that_holds_them() {
    assert_converts(Int64Array::from(vec![-129, -128, 127, 128]), "i8", &["-", "-128", "127", "-"]);
    assert_converts(Int8Array::from(vec![-1, 0]), "u64", &["-", "0"]);
    assert_converts(Int8Array::from(vec![-1, 1]), "u128", &["-", "1"]);
    assert_converts(UInt64Array::from(vec![u64::MAX]), "i64", &["-"]);
    assert_converts(UInt64Array::from(vec![u64::MAX]), "i128", &["18446744073709551615"]);
    assert_converts(Int32Array::from(vec![-99, 100]), "decimal(4,2)", &["-99.00", "-"]);
    assert_converts(Int32Array::from(vec![1 << 24, (1 << 24) + 1]), "f32", &["16777216.0", "-"]);
    let edges = Int64Array::from(vec![1 << 53, (1 << 53) + 1, i64::MAX]);
    assert_converts(edges, "f64", &["9007199254740992.0", "-", "-"]);
}

#[test]
fn floats_go_where_they_are_exact() {
    let floats = || Float64Array::from(vec![-3.0, 0.5, 0.1, f64::NAN, f64::INFINITY, 1e300]);
    assert_converts(floats(), "f32", &["-3.0", "0.5", "-", "NaN", "inf", "-"]);
    assert_converts(floats(), "i16", &["-3", "-", "-", "-", "-", "-"]);
    assert_converts(Float32Array::from(vec![0.1]), "f64", &["0.10000000149011612"]);
    let edges = Float64Array::from(vec![2_f64.powi(127), -(2_f64.powi(127))]);
    assert_converts(edges, "i128", &["-", &i128::MIN.to_string()]);
}

#[test]
fn decimals_change_scale_only_if_no_digit_is_lost() {
    let cents = || Decimal128Array::from(vec![1200, -1250, 1255, 100_000]);
    let cents = || cents().with_precision_and_scale(4, 2).unwrap();
    assert_converts(cents(), "decimal(3,1)", &["12.0", "-12.5", "-", "-"]);
    assert_converts(cents(), "i8", &["12", "-", "-", "-"]);
    // Arrow does not hold values to their precision.
    assert_converts(cents(), "decimal(4,2)", &["12.00", "-12.50", "12.55", "-"]);

    let wide = |scale| {
        let values = vec![i256::ZERO, i256::from_parts(u128::MAX, 0), i256::MAX, i256::MIN];
        Decimal256Array::from(values).with_precision_and_scale(76, scale).unwrap()
    };
    assert_converts(wide(0), "u128", &["0", &u128::MAX.to_string(), "-", "-"]);
    for scale in [i8::MIN, -70, 0, 76] {
        assert_converts(wide(scale), "decimal(38,1)", &["0.0", "-", "-", "-"]);
    }
}

#[test]
fn times_keep_every_tick() {
    let nanos = || TimestampNanosecondArray::from(vec![-1000, 1001]);
    assert_converts(nanos(), "timestamp", &["1969-12-31T23:59:59.999999", "-"]);
    assert_eq!(
        converted(&column(nanos()), "timestamp")[1],
        "row 1, field \"x\": value does not fit timestamp, which counts whole microseconds"
    );
    assert_converts(DurationSecondArray::from(vec![i64::MAX, i64::MIN]), "duration", &["-", "-"]);
    assert_converts(Time32SecondArray::from(vec![-1, 86_400]), "time", &["-", "-"]);
    let millis = Date64Array::from(vec![86_400_000, 1, 86_400_000 << 31]);
    assert_converts(millis, "date", &["1970-01-02", "-", "-"]);
    assert_converts(TimestampSecondArray::from(vec![-86_400, 1]), "date", &["1969-12-31", "-"]);
    let midnight = format!("{:?}", tupleview::Timestamp::from_micros(86_400_000_000));
    assert_converts(Date32Array::from(vec![1, i32::MAX]), "timestamp", &[&midnight, "-"]);
}

#[test]
fn text_and_binary_convert_where_the_bytes_allow() {
    let bytes = || BinaryArray::from(vec![&b"ok"[..], &[0xff]]);
    assert_converts(bytes(), "text", &["\"ok\"", "-"]);
    assert_converts(bytes(), "binary(1)", &["-", "[255]"]);
    assert_converts(StringArray::from(vec!["é"]), "binary", &["[195, 169]"]);
}

#[test]
fn only_the_plain_text_of_a_128_bit_integer_is_one() {
    let (min, max) = (i128::MIN.to_string(), u128::MAX.to_string());
    let texts = || StringArray::from(vec![&*min, &*max, "0", "007", "+1", "-0", "", "1 "]);
    assert_converts(texts(), "i128", &[&min, "-", "0", "-", "-", "-", "-", "-"]);
    assert_converts(texts(), "u128", &["-", &max, "0", "-", "-", "-", "-", "-"]);
}

#[test]
fn a_conversion_that_changes_the_meaning_is_refused_whole() {
    let zoned = || column(TimestampSecondArray::from(vec![0]).with_timezone("+01:00"));
    for (batch, field_type) in [
        (zoned(), "timestamp"),
        (zoned(), "date"),
        (column(TimestampSecondArray::from(vec![0])), "timestamptz"),
        (column(DurationSecondArray::from(vec![0])), "time"),
        (column(Date32Array::from(vec![0])), "i32"),
        (column(Int8Array::from(vec![0])), "bool"),
        (column(Int8Array::from(vec![0])), "text"),
        (column(Int8Array::from(vec![0])), "list<i8>"),
        (column(Float64Array::from(vec![0.0])), "decimal(9,2)"),
        (column(Decimal128Array::from(vec![0])), "f64"),
        (column(StringArray::from(vec!["0"])), "i64"),
        (column(IntervalYearMonthArray::from(vec![0])), "duration"),
    ] {
        let error = BatchRows::new(&desc(&format!("x:{field_type}")), &batch).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::WrongType { .. }), "{error}");
        assert_eq!(error.field(), Some("x"));
    }
}
