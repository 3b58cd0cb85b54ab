//! serde's data model to tuples and rows, and back.

pub mod de;
mod events;
mod scalars;
pub mod ser;
