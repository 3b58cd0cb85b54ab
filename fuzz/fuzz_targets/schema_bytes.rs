//! Any bytes as a Fory schema: no panic, and what is accepted survives being written and read.
//! What follows the schema is then read as a stream of its frames.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tupleview::fory::{
    Compare, Framer, Messages, append_message, compare_schemas, schema_from_bytes, schema_to_bytes,
};
use tupleview::{RowDesc, Schema};

fuzz_target!(|bytes: &[u8]| {
    let schema = match schema_from_bytes(bytes) {
        Ok(schema) => schema,
        Err(error) => {
            assert!(error.offset().is_some_and(|offset| offset <= bytes.len() as u64), "{error}");
            return;
        }
    };
    let encoded = schema_to_bytes(&schema).unwrap();
    let again = schema_from_bytes(&encoded).unwrap();
    assert_eq!(again, schema);
    compare_schemas(&schema, &again, Compare::Exact).unwrap();
    assert_eq!(schema.to_string().parse::<Schema>().unwrap(), schema);

    let framer = Framer::new(&RowDesc::new(&schema).unwrap());
    assert!(framer.hash() >= 0);
    let stream = bytes.get(encoded.len()..).unwrap_or_default();
    let (mut messages, mut copy) = (Messages::new(stream), Vec::new());
    for message in messages.by_ref().flatten() {
        let copied = append_message(&mut copy, |out| match framer.view(message) {
            Ok(row) => framer.encode(row, out),
            Err(_) => {
                out.extend_from_slice(message);
                Ok(())
            }
        });
        copied.unwrap();
    }
    assert_eq!([&copy, messages.remainder()].concat(), stream);
});
