//! Every limit of the library, with its reason.
//!
//! Going past one is [`ErrorKind::LimitExceeded`](crate::ErrorKind::LimitExceeded).

/// Fields in a schema, counting those of nested structs, list items, and map keys and values.
///
/// Far above the widest SQL tables, and low enough for a hostile schema to cost tens of megabytes.
pub const MAX_FIELDS: usize = 100_000;

/// Lists, maps and structs inside one another. It is Fory's limit in Go, and bounds all recursion.
pub const MAX_DEPTH: usize = 64;

/// Bytes in all the field names of a schema together, which a descriptor copies.
pub const MAX_NAME_BYTES: usize = 4 << 20;

/// Bytes in a schema's text or Fory encoding. Any schema within the other limits fits.
pub const MAX_SCHEMA_BYTES: usize = 32 << 20;

/// Bytes in a tuple before its variable area. A builder allocates them for the schema alone.
pub const MAX_FIXED_BYTES: usize = 64 << 20;

/// Bytes in a tuple, whose offsets are unsigned 32-bit numbers.
pub const MAX_TUPLE_BYTES: usize = u32::MAX as usize;

/// Bytes in a Fory row, array or map that we write. Java reads its offsets as signed numbers.
pub const MAX_ROW_BYTES: usize = i32::MAX as usize;

/// Bytes in the smallest page, which is MuduDB's page size. Page sizes are multiples of it.
pub const MIN_PAGE_BYTES: usize = 4096;

/// Bytes in the largest page size of a file. A writer holds one page in memory.
pub const MAX_PAGE_BYTES: usize = 64 << 20;

/// Fields in the key of a file, whose root page lists them.
pub const MAX_KEY_FIELDS: usize = 64;

/// Arrays and maps inside one another in MuduDB's MessagePack. MuduDB itself needs fewer than ten.
#[cfg(feature = "mududb")]
pub(crate) const MAX_MESSAGEPACK_DEPTH: usize = 32;

/// Bytes that one row may grow to, on its way to or from Arrow, however small its source is.
///
/// A NULL struct takes room in each of its Arrow columns, and Arrow can repeat a value for free.
#[cfg(feature = "arrow")]
pub(crate) const ARROW_ROW_ALLOWANCE: usize = 64 << 20;

/// Bytes that such a row may take beyond [`ARROW_ROW_ALLOWANCE`], for each byte of its source.
#[cfg(feature = "arrow")]
pub(crate) const MAX_ARROW_GROWTH: usize = 64;

/// Columns in a MuduDB table, whose sort is quadratic. Its catalog has room for fewer than 200.
pub const MAX_TABLE_COLUMNS: usize = 2048;

/// Other readings of one value that serde's reader tries, if the likeliest is refused. Only values
/// that serde buffers have any, and each costs a pass over the value.
#[cfg(feature = "serde")]
pub(crate) const MAX_SERDE_READINGS: usize = 1024;

/// The most items of a list whose type fixes its length. In Arrow even a NULL of that type takes room for them all.
pub const MAX_FIXED_LIST_ITEMS: usize = 1 << 24;

/// How long [`vacuum`](crate::file::Dataset::vacuum) keeps a replaced version by default: seven days,
/// which leaves a long job the time to finish reading it.
#[cfg(feature = "std")]
pub const RETENTION: core::time::Duration = core::time::Duration::from_secs(7 * 24 * 60 * 60);
