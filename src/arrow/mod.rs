//! Converts rows to and from Arrow record batches, without changing any value.
//!
//! | | To Arrow | From Arrow |
//! |---|---|---|
//! | Schemas | [`to_arrow_schema`] | [`from_arrow_schema`] |
//! | Data | [`BatchReader`] | [`BatchRows`], [`FileWriter::push_batch`](crate::file::FileWriter::push_batch) |
//!
//! ```
//! use arrow_array::record_batch;
//! use tupleview::TupleDesc;
//! use tupleview::arrow::{BatchReader, from_arrow_schema};
//! use tupleview::file::{TupleFile, WriteOptions};
//!
//! let batch = record_batch!(("id", Int64, [7, 8]), ("name", Utf8, [Some("alice"), None]))?;
//! let desc = TupleDesc::new(&from_arrow_schema(batch.schema_ref())?)?;
//! let mut writer = WriteOptions::new().stream(Vec::new(), &desc)?;
//! writer.push_batch(&batch)?;
//!
//! let file = TupleFile::from_bytes(writer.into_inner()?)?;
//! assert_eq!(file.get(0)?.try_get::<&str>("name")?, "alice");
//! assert_eq!(BatchReader::from_file(&file).next().unwrap()?, batch);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! In both directions, a bad row yields one error that says where the fault is, and the rows after
//! it can still be converted. Neither stored bytes nor any batch that Arrow's safe constructors
//! accept can cause a panic. The Arrow types come from version 60 of `arrow-array` and
//! `arrow-schema`.

mod export;
mod import;
mod schema;

use arrow_schema::ArrowError;

pub use {arrow_array, arrow_schema};

pub use export::BatchReader;
pub use import::BatchRows;
pub use schema::{from_arrow_schema, to_arrow_schema};

use crate::error::{Error, ErrorKind};
use crate::limits::{ARROW_ROW_ALLOWANCE, MAX_ARROW_GROWTH};

/// Wraps the error in [`ArrowError::ExternalError`], from which you can downcast it again.
impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        Self::ExternalError(Box::new(error))
    }
}

/// The bytes that one row may take once it is converted from a source of `source_bytes`.
fn row_limit(source_bytes: usize) -> u64 {
    let growth = (source_bytes as u64).saturating_mul(MAX_ARROW_GROWTH as u64);
    growth.saturating_add(ARROW_ROW_ALLOWANCE as u64)
}

#[cold]
fn too_large(limit: u64) -> Error {
    ErrorKind::LimitExceeded { what: "bytes in this row once it is converted", limit }.into()
}
