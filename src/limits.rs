//! The limits of the library, each with its reason.
//!
//! Exceeding a maximum fails with [`ErrorKind::LimitExceeded`](crate::ErrorKind::LimitExceeded),
//! unless the constant's description says otherwise.

/// The maximum number of fields in a schema, counting the fields of nested structs, list items, and
/// map keys and values.
///
/// It is far above the widest SQL tables, and low enough that a hostile schema costs only tens of
/// megabytes.
pub const MAX_FIELDS: usize = 100_000;

/// The maximum depth to which lists, maps and structs can be nested. It is the limit of Fory's Go
/// library, and it bounds all recursion in this crate.
pub const MAX_DEPTH: usize = 64;

/// The maximum total size in bytes of all the field names in a schema. It is limited because a
/// descriptor copies the names.
pub const MAX_NAME_BYTES: usize = 4 << 20;

/// The maximum size in bytes of a schema's text or Fory encoding. Any schema within the other
/// limits fits.
pub const MAX_SCHEMA_BYTES: usize = 32 << 20;

/// The maximum size in bytes of the part of a tuple before its variable area. It is limited because
/// a builder allocates that part from the schema alone, before it has any value.
pub const MAX_FIXED_BYTES: usize = 64 << 20;

/// The maximum size of a tuple in bytes. A tuple's offsets are unsigned 32-bit numbers.
pub const MAX_TUPLE_BYTES: usize = u32::MAX as usize;

/// The maximum size in bytes of a Fory row, array or map that this crate writes. Java reads the
/// offsets as signed 32-bit numbers.
pub const MAX_ROW_BYTES: usize = i32::MAX as usize;

/// The minimum size of a page in bytes, which is also MuduDB's page size. The page size of a file
/// is a multiple of it.
pub const MIN_PAGE_BYTES: usize = 4096;

/// The maximum page size of a file, in bytes. It is limited because a writer holds one page in
/// memory.
pub const MAX_PAGE_BYTES: usize = 64 << 20;

/// The maximum number of fields in the key of a file. It is limited because the file's root page
/// lists them.
pub const MAX_KEY_FIELDS: usize = 64;

/// The maximum depth of nested arrays and maps in MuduDB's MessagePack. MuduDB itself needs fewer
/// than ten levels.
#[cfg(feature = "mududb")]
pub(crate) const MAX_MESSAGEPACK_DEPTH: usize = 32;

/// The size in bytes that one row may grow to when it is converted to or from Arrow, however small
/// its source is.
///
/// A row can grow because a NULL struct takes room in each of its Arrow columns, and because Arrow
/// can repeat a value without storing it again.
#[cfg(feature = "arrow")]
pub(crate) const ARROW_ROW_ALLOWANCE: usize = 64 << 20;

/// The bytes that a converted row may take beyond [`ARROW_ROW_ALLOWANCE`], for each byte of its
/// source.
#[cfg(feature = "arrow")]
pub(crate) const MAX_ARROW_GROWTH: usize = 64;

/// The maximum number of columns in a MuduDB table. It is limited because sorting the columns takes
/// quadratic time. MuduDB's own catalog has room for fewer than 200.
pub const MAX_TABLE_COLUMNS: usize = 2048;

/// The maximum number of other interpretations of one value that the serde reader tries after the
/// likeliest is refused. Only values that serde buffers have other interpretations, and each costs
/// a pass over the value.
#[cfg(feature = "serde")]
pub(crate) const MAX_SERDE_READINGS: usize = 1024;

/// The maximum `n` of a `list<T,n>`. It is limited because in Arrow even a NULL of that type takes
/// room for all `n` items. A larger `n` is reported as an invalid schema.
pub const MAX_FIXED_LIST_ITEMS: usize = 1 << 24;

/// How long [`vacuum`](crate::file::Dataset::vacuum) keeps a replaced version by default: seven days,
/// which leaves a long job the time to finish reading it.
#[cfg(feature = "std")]
pub const RETENTION: core::time::Duration = core::time::Duration::from_secs(7 * 24 * 60 * 60);
