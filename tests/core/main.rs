//! Schemas, scalars, descriptors, views and builders, through the public API alone.

#[path = "../common/model/mod.rs"]
mod model;
#[path = "../common/vectors.rs"]
mod vectors;

mod builder;
mod columns;
mod descriptor;
mod evolution;
mod explain;
mod fixed_lists;
mod given_up;
mod golden;
mod in_place;
mod keys;
mod limits;
mod lists;
mod nested;
mod peek;
mod properties;
mod rows;
mod scalar;
mod schema_text;
mod uuids;
mod validation;
mod values;
mod versions;
mod view;

use std::fmt::Debug;

use tupleview::{ErrorKind, Result, Schema, TupleDesc};

fn schema(text: &str) -> Schema {
    text.parse().unwrap()
}

fn contract(text: &str) -> TupleDesc {
    TupleDesc::new(&schema(text)).unwrap()
}

fn mududb(text: &str) -> TupleDesc {
    TupleDesc::mududb(&schema(text)).unwrap()
}

fn unhex(text: &str) -> Vec<u8> {
    vectors::bytes_of(&text.into())
}

/// Asserts that a call failed with a matching kind. The field, where `""` is none, and the offset
/// are checked if they are given.
macro_rules! assert_fails {
    ($result:expr, $kind:pat $(, $field:expr $(, $offset:expr)?)?) => {{
        let error = $result.map(drop).unwrap_err();
        assert!(matches!(error.kind(), $kind), "{error}");
        $(
            assert_eq!(error.field().unwrap_or(""), $field, "{error}");
            $(assert_eq!(error.offset(), Some($offset), "{error}");)?
        )?
    }};
}
use assert_fails;

#[track_caller]
fn kind_of<T: Debug>(result: Result<T>) -> ErrorKind {
    result.unwrap_err().kind().clone()
}
