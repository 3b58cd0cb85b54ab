//! The bytes that Fory's own four implementations wrote.

use serde_json::Value as Json;
use tupleview::fory::{schema_from_bytes, schema_hash, schema_to_bytes};
use tupleview::{Field, FieldType, Schema};

use crate::unhex;

/// Each case of one producer, with its schema.
fn cases(producer: &str) -> Vec<(Json, Schema)> {
    let path = format!("{}/golden/fory/{producer}.json", env!("CARGO_MANIFEST_DIR"));
    let cases: Vec<Json> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(cases.len() > 50);
    let field = |field: &Json| {
        let data_type = field["type"].as_str().unwrap().parse().unwrap();
        let field_type = FieldType::new(data_type, field["nullable"].as_bool().unwrap());
        Field::new(field["name"].as_str().unwrap(), field_type)
    };
    let with_schema = |case: Json| {
        let schema = Schema::new(case["fields"].as_array().unwrap().iter().map(field)).unwrap();
        (case, schema)
    };
    cases.into_iter().map(with_schema).collect()
}

#[test]
fn schema_bytes_and_hashes_are_reproduced() {
    for producer in ["go", "java", "python"] {
        for (case, schema) in cases(producer) {
            let name = format!("{producer} {}", case["name"]);
            let bytes = unhex(case["schema_hex"].as_str().unwrap());
            assert_eq!(schema_from_bytes(&bytes).unwrap(), schema, "{name}");
            assert_eq!(schema_to_bytes(&schema).unwrap(), bytes, "{name}");
            match case["schema_hash"].as_str() {
                Some(hash) => assert_eq!(schema_hash(&schema).unwrap().to_string(), hash, "{name}"),
                None => assert_eq!(producer, "python", "{name} has no hash"),
            }
        }
    }
}
