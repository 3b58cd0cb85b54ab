//! The command's own limits, which bound its memory.

/// Bytes in a line of JSON or a record of CSV. Each is held up to three times over.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// Bytes in a row that is built from text. A builder holds two and the file's writer a third.
pub const MAX_ROW_BYTES: usize = 24 << 20;

/// Bytes in a line of hex: enough for any row that `encode` prints.
pub const MAX_HEX_LINE_BYTES: usize = 64 << 20;

/// Distinct keys in JSON whose schema is inferred. Every row pays for every key, so objects that
/// are really maps would otherwise make a file that grows with the square of the input.
pub const MAX_INFERRED_KEYS: usize = 4096;

/// Bytes of a MuduDB table's pages that are kept in memory, where a running server cannot change them.
pub const MUDUDB_CACHE_BYTES: usize = 100 << 20;

/// Arrays and objects inside one another in a line of JSON. The parser keeps a byte for each, at
/// every level of the schema.
pub const MAX_JSON_DEPTH: usize = 10_000;

/// Mebibytes that Parquet or Arrow input may expand to in memory, unless `--max-memory` says more.
pub const DEFAULT_MAX_MEMORY: u32 = 512;

/// Bytes of memory beyond that, for each byte of the input.
pub const MEMORY_PER_INPUT_BYTE: u64 = 4;
