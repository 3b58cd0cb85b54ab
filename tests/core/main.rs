//! Schemas, scalars, descriptors, views and builders, through the public API alone.

#[path = "../common/vectors.rs"]
mod vectors;

mod golden;
