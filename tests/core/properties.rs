//! The library against the naive model: on seeded random input, and on all small damage.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value as Json, json};
use tupleview::{RowDesc, TupleDesc};

use crate::model::{Kind, Subject, properties};
use crate::schema;
use crate::vectors::build;

fn input() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..1200)
}

fn any_kind() -> impl Strategy<Value = Kind> {
    prop::sample::select(&Kind::ALL[..])
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn valid_records_are_read_at_every_misalignment(kind in any_kind(), input in input()) {
        properties::valid_records_are_read(kind, &input);
    }

    #[test]
    fn damaged_records_get_the_models_verdict(kind in any_kind(), input in input()) {
        properties::any_bytes_get_the_models_verdict(kind, &input);
    }

    #[test]
    fn other_versions_of_a_schema_are_read(kind in any_kind(), input in input()) {
        properties::other_versions_are_read(kind, &input);
    }

    #[test]
    fn splices_have_the_models_bytes(input in input()) {
        properties::splices_have_the_models_bytes(&input);
    }

    #[test]
    fn descriptors_have_the_models_bytes(kind in any_kind(), input in input()) {
        properties::descriptors_round_trip(kind, &input);
    }

    #[test]
    fn keys_are_the_models(kind in any_kind(), input in input()) {
        properties::keys_agree(kind, &input);
    }

    #[cfg(feature = "std")]
    #[test]
    fn edits_of_a_page_keep_every_record(input in input()) {
        crate::model::pages::edits_keep_every_record(&input);
    }

    #[test]
    fn any_calls_on_a_builder_give_canonical_bytes(kind in any_kind(), input in input()) {
        properties::builders_write_canonical_bytes(kind, &input);
    }

    #[test]
    fn overwriting_in_place_equals_rebuilding(mududb: bool, input in input()) {
        let kind = if mududb { Kind::MuduDb } else { Kind::Contract };
        properties::overwriting_equals_rebuilding(kind, &input);
    }

    #[test]
    fn schema_text_round_trips(input in input()) {
        properties::generated_schema_text_round_trips(&input);
    }

    #[test]
    fn any_name_survives_schema_text(name in vec(any::<char>(), 0..8)) {
        let field = tupleview::Field::new(String::from_iter(name), tupleview::DataType::I8);
        let named = tupleview::Schema::new([field]).unwrap();
        assert_eq!(schema(&named.to_string()), named);
    }
}

fn sweep(kind: Kind, text: &str, values: Json) {
    let schema = schema(text);
    let valid = match kind {
        Kind::Contract => build(&TupleDesc::new(&schema).unwrap(), &values),
        Kind::MuduDb => build(&TupleDesc::mududb(&schema).unwrap(), &values),
        Kind::Spark => build(&tupleview::SparkDesc::new(&schema).unwrap(), &values),
        Kind::Fory => build(&RowDesc::new(&schema).unwrap(), &values),
    };
    let (accepted, refused) =
        properties::every_small_damage(&Subject::plain(kind, schema), &valid.unwrap());
    assert!(accepted > 0 && refused > 0, "{text}: {accepted} accepted, {refused} refused");
}

#[test]
fn every_small_damage_to_contract_tuples() {
    sweep(Kind::Contract, "a:text, b:text?, c:text?, on:bool", json!(["é", null, "€x", true]));
    sweep(Kind::Contract, "t:time, d:decimal(3,1), b:binary", json!(["12:00", "-9.9", "ff"]));
    sweep(Kind::Contract, "s:struct<b:binary(2),on:bool?>", json!([["0102", false]]));
}

#[test]
fn every_small_damage_to_mududb_tuples() {
    sweep(Kind::MuduDb, "a:text?, b:text?, c:text", json!(["é", null, ""]));
    sweep(Kind::MuduDb, "t:time, d:decimal(3,1), b:binary", json!(["12:00", "-9.9", "ff"]));
    sweep(Kind::MuduDb, "a:list<text>, b:list<date>", json!([["é", ""], ["2024-02-29"]]));
    sweep(Kind::MuduDb, "a:list<struct<n:i32,s:text>>", json!([[[7, "x"]]]));
}

#[test]
fn every_small_damage_to_fory_rows() {
    sweep(Kind::Fory, "a:text, on:bool?, b:text?", json!(["é", null, "€"]));
    sweep(Kind::Fory, "a:list<text?>", json!([["é", null]]));
    sweep(Kind::Fory, "m:map<i8,bool?>", json!([[[1, true], [2, null]]]));
    sweep(Kind::Fory, "a:list<struct<s:binary>>", json!([[["ff"]]]));
}

#[test]
fn every_small_damage_to_spark_rows() {
    sweep(Kind::Spark, "t:time, d:decimal(3,1)?, s:text", json!(["12:00", "-9.9", "é"]));
    sweep(Kind::Spark, "a:decimal(19,0), b:decimal(38,2)?", json!(["-129", null]));
    sweep(Kind::Spark, "a:list<decimal(20,0)?>, b:list<time>", json!([["128", null], ["00:01"]]));
}
