//! The command's own limits, which keep its memory under 200 MB.

/// Bytes in a line of JSON or a record of CSV. Each is held up to three times over.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// Bytes in a row that is built from text. A builder holds two and the file's writer a third.
pub const MAX_ROW_BYTES: usize = 24 << 20;

/// Bytes in a line of hex: enough for any row that `encode` prints.
pub const MAX_HEX_LINE_BYTES: usize = 64 << 20;

/// Distinct keys in JSON whose schema is inferred. Every row pays for every key, so objects that
/// are really maps would otherwise make a file that grows with the square of the input.
pub const MAX_INFERRED_KEYS: usize = 4096;

/// Bytes in a MuduDB directory's tables that are read into memory, where a running server cannot
/// change them. Larger ones are mapped.
pub const MAX_COPIED_TABLE_BYTES: u64 = 100 << 20;
