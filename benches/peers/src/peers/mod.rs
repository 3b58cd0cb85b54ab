//! The other libraries. rkyv is in [`shared`](crate::shared).

#[cfg(feature = "bitcode")]
pub mod bitcode;
#[cfg(feature = "flatbuffers")]
pub mod flatbuffers;
pub mod fory;
#[cfg(feature = "lmdb")]
pub mod lmdb;
#[cfg(feature = "stores")]
pub mod stores;
