//! Types in both directions.

use std::sync::Arc;

use arrow_schema::{DataType, Field, IntervalUnit, Schema, TimeUnit};
use tupleview::arrow::{from_arrow_schema, to_arrow_schema};
use tupleview::{ErrorKind, Result};

fn inferred(field: Field) -> Result<String> {
    Ok(from_arrow_schema(&Schema::new(vec![field]))?.fields()[0].field_type().to_string())
}

#[test]
fn stand_ins_carry_our_type_at_every_level() {
    let schema = "a:i128, b:binary(256), c:binary(257)?, d:map<u128,list<struct<e:i128?>>>";
    let schema = schema.parse().unwrap();
    let arrow = to_arrow_schema(&schema);
    let outcome = |index: usize| {
        let field = arrow.field(index);
        (field.data_type().clone(), field.metadata().get("tupleview.type").map(String::as_str))
    };
    assert_eq!(outcome(0), (DataType::Utf8, Some("i128")));
    assert_eq!(outcome(1), (DataType::FixedSizeBinary(256), None));
    assert_eq!(outcome(2), (DataType::Binary, Some("binary(257)")));
    assert_eq!(from_arrow_schema(&arrow).unwrap(), schema);
}

#[test]
fn metadata_counts_only_on_a_type_that_can_stand_in() {
    let marked = |data_type, spelling| {
        let field = Field::new("x", data_type, false);
        inferred(field.with_metadata([("tupleview.type", spelling)])).unwrap()
    };
    let dictionary = DataType::Dictionary(DataType::Int8.into(), DataType::LargeUtf8.into());
    assert_eq!(marked(dictionary, "u128"), "u128");
    assert_eq!(marked(DataType::Utf8View, "i128"), "i128");
    assert_eq!(marked(DataType::Float64, "i128"), "f64");
    assert_eq!(marked(DataType::Utf8, "list<i8>"), "text");
    assert_eq!(marked(DataType::Utf8, "i256"), "text");
    assert_eq!(marked(DataType::Binary, "binary(0)"), "binary");
}

#[test]
fn odd_arrow_types_get_the_nearest_of_ours() {
    for (data_type, expected) in [
        (DataType::Null, "text?"),
        (DataType::Decimal128(2, 5), "decimal(5,5)"),
        (DataType::Decimal256(255, i8::MIN), "decimal(38,0)"),
        (DataType::Decimal256(76, 76), "decimal(38,38)"),
        (DataType::Timestamp(TimeUnit::Second, Some("".into())), "timestamp"),
    ] {
        assert_eq!(inferred(Field::new("x", data_type, false)).unwrap(), expected);
    }
}

#[test]
fn a_type_without_a_counterpart_is_refused_by_name() {
    let interval = Field::new("gap", DataType::Interval(IntervalUnit::MonthDayNano), true);
    let nested = Field::new_list("x", Field::new_struct("item", vec![interval], true), true);
    assert_eq!(
        inferred(nested).unwrap_err().to_string(),
        "field \"x[].gap\": a row cannot carry Arrow's Interval(MonthDayNano)"
    );
    let member = Field::new("a", DataType::Int8, true);
    for data_type in [
        DataType::FixedSizeBinary(-1),
        DataType::Decimal128(0, 0),
        DataType::Map(Arc::new(member.clone()), false),
        DataType::Struct(vec![member.clone(), member].into()),
    ] {
        let error = inferred(Field::new("x", data_type, true)).unwrap_err();
        assert!(error.field().unwrap().starts_with('x'), "{error}");
    }
}

#[test]
fn shared_fields_cannot_make_a_small_schema_huge() {
    let limit_of = |field| match inferred(field).unwrap_err().kind() {
        &ErrorKind::LimitExceeded { what, .. } => what,
        other => panic!("{other}"),
    };
    let leaf = Field::new("x", DataType::Int8, true);
    let deep = (0..65).fold(leaf.clone(), |item, _| Field::new_list("x", item, true));
    assert_eq!(limit_of(deep), "levels of nesting");
    let doubling = (0..60).fold(leaf, |inner, _| {
        let shared = Arc::new(inner);
        Field::new_map("x", "entries", shared.clone(), shared, false, true)
    });
    assert_eq!(limit_of(doubling), "fields");
    let long_name = Field::new("n".repeat(1 << 20), DataType::Int8, true);
    let shared = DataType::Struct(vec![long_name].into());
    let many: Vec<_> =
        (0..40_000).map(|n| Field::new(n.to_string(), shared.clone(), true)).collect();
    assert_eq!(limit_of(Field::new_struct("x", many, true)), "bytes of field names");
}
