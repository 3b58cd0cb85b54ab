//! The encodings that Apache Fory uses around its rows: schema bytes, the schema hash, framed
//! messages and streams.
//!
//! Every reader in this module accepts untrusted input. It returns an error for bad bytes, and
//! never panics.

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
