//! The other libraries.

pub mod archived;
#[cfg(feature = "bitcode")]
pub mod bitcode;
#[cfg(feature = "flatbuffers")]
pub mod flatbuffers;
pub mod fory;
#[cfg(feature = "lmdb")]
pub mod lmdb;
#[cfg(feature = "stores")]
pub mod stores;
