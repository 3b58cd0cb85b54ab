//! Schemas, scalars, descriptors, views and builders, through the public API alone.

#[path = "../common/model/mod.rs"]
mod model;
#[path = "../common/vectors.rs"]
mod vectors;

mod golden;
mod properties;

use tupleview::Schema;

fn schema(text: &str) -> Schema {
    text.parse().unwrap()
}
