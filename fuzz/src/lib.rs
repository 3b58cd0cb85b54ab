//! The model that the property tests use, for the fuzz targets.

#[path = "../../tests/common/model/mod.rs"]
mod model;

pub use model::generate::Dice;
pub use model::{Kind, Subject, agree, encode, pages, properties};
