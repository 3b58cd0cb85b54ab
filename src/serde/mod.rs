//! Converts between serde's data model and tuples or rows.

pub mod de;
mod events;
mod failure;
mod readings;
mod scalars;
pub mod ser;
