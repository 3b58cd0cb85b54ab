//! serde's data model to tuples and rows, and back.

pub mod de;
mod events;
mod failure;
mod readings;
mod scalars;
pub mod ser;
