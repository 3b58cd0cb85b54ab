//! What Apache Fory puts around a row: schema bytes, the schema hash, frames and streams.
//!
//! Every reader here takes untrusted bytes, returns an error for bad ones and never panics.

pub(crate) mod collection;
mod compare;
pub(crate) mod frame;
pub(crate) mod hash;
mod name;
pub(crate) mod row;
mod schema_bytes;
mod stream;
mod type_id;

pub use compare::{Compare, compare_schemas};
pub use frame::Framer;
pub use hash::schema_hash;
pub use schema_bytes::{schema_from_bytes, schema_to_bytes};
pub use stream::{Messages, append_message};
