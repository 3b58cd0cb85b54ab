//! What Apache Fory puts around a row: schema bytes, the schema hash and framed messages.
//!
//! Every function here takes untrusted bytes, returns an error for bad ones and never panics.

mod compare;
pub(crate) mod hash;
mod name;
mod schema_bytes;
pub(crate) mod type_id;

pub use compare::{Compare, compare_schemas};
pub use hash::schema_hash;
pub use schema_bytes::{schema_from_bytes, schema_to_bytes};
