//! Any bytes as a Fory schema: no panic, and what is accepted survives being written and read.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tupleview::Schema;
use tupleview::fory::{Compare, compare_schemas, schema_from_bytes, schema_hash, schema_to_bytes};

fuzz_target!(|bytes: &[u8]| {
    let schema = match schema_from_bytes(bytes) {
        Ok(schema) => schema,
        Err(error) => {
            assert!(error.offset().is_some_and(|offset| offset <= bytes.len() as u64), "{error}");
            return;
        }
    };
    let again = schema_from_bytes(&schema_to_bytes(&schema).unwrap()).unwrap();
    assert_eq!(again, schema);
    compare_schemas(&schema, &again, Compare::Exact).unwrap();
    assert!(schema_hash(&schema).unwrap() >= 0);
    assert_eq!(schema.to_string().parse::<Schema>().unwrap(), schema);
});
