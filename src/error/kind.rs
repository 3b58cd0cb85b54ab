//! The causes of errors.

use alloc::borrow::Cow;
use alloc::string::String;

/// The cause of an [`Error`](crate::Error).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant's fields")]
pub enum ErrorKind {
    /// The bytes end before the structure that is being read does.
    #[error("truncated: needs {needed} bytes, has {found}")]
    Truncated { needed: u64, found: u64 },
    /// A tuple's null bitmap has a bit set that belongs to no field.
    #[error("null bit {bit} is set but belongs to no field")]
    StrayNullBit { bit: usize },
    /// A slot points outside the variable area of its tuple, row or array.
    #[error("{len} bytes at {offset} lie outside the variable area {start}..{end}")]
    SlotOutOfBounds { offset: u64, len: u64, start: u64, end: u64 },
    /// Values share bytes: their sizes add up to more than the area that holds them.
    #[error("values overlap: together they are larger than the {area} bytes that hold them")]
    Overlap { area: u64 },
    /// In MuduDB's dialect, a value does not start where the previous value ends, or bytes follow
    /// the last value.
    #[error("values are not back to back: expected offset {expected}, found {found}")]
    NotContiguous { expected: u64, found: u64 },
    /// A value's size differs from the size that its type or its length prefix requires.
    #[error("wrong size: expected {expected} bytes, found {found}")]
    WrongSize { expected: u64, found: u64 },
    /// A list claims more items than its bytes can hold.
    #[error("{count} items cannot fit in {bytes} bytes")]
    CountTooLarge { count: u64, bytes: u64 },
    /// A map has different numbers of keys and values, or a list does not have the number of items
    /// that was announced or that its type requires.
    #[error("expected {expected} items, found {found}")]
    CountMismatch { expected: u64, found: u64 },
    /// Text is not UTF-8.
    #[error("text is not valid UTF-8")]
    InvalidUtf8,
    /// A bool is stored as neither 0 nor 1.
    #[error("bool is neither 0 nor 1")]
    InvalidBool,
    /// A value lies outside its type's range, or would lose precision in it.
    #[error("value does not fit {target}")]
    DoesNotFit { target: Cow<'static, str> },
    /// A stored discriminant or variant name matches none of the enum's variants.
    #[error("{type_name} has no variant {value}")]
    #[non_exhaustive]
    UnknownVariant { type_name: &'static str, value: String },
    /// A list's items are not aligned in memory as their Rust type requires.
    #[error("the items do not lie at a multiple of {alignment} bytes; use as_slice or iter")]
    #[non_exhaustive]
    Misaligned { alignment: usize },
    /// NULL was stored in, written to or read as something that is not nullable.
    #[error("NULL where a value is required")]
    UnexpectedNull,
    /// A builder was finished without a value for a field that is not nullable.
    #[error("no value was set for this required field")]
    MissingValue,
    /// A field was read or written as a type that it does not have.
    #[error("wrong type: the field is {field_type}, not {used_as}")]
    WrongType { field_type: String, used_as: Cow<'static, str> },
    /// No field has the given name.
    #[error("no such field")]
    UnknownField,
    /// A `.tv` file lies in a table's folder, and none of the folder's commits accounts for it.
    #[error("{0}")]
    StrayFile(Cow<'static, str>),
    /// Another writer changed the table in a way that conflicts with this change. Nothing was
    /// committed.
    #[error("conflict: {0}")]
    Conflict(Cow<'static, str>),
    /// A file has no key or a different key from the one needed, or its rows are not sorted by the
    /// key.
    #[error("{0}")]
    NoIndex(Cow<'static, str>),
    /// A page has no record with this timestamp and tuple id.
    #[error("no record has timestamp {timestamp} and tuple id {tuple_id}")]
    #[non_exhaustive]
    UnknownRecord { timestamp: u64, tuple_id: u64 },
    /// There is no field, item, slot, page or row with this number.
    #[error("no {what} {index}: there are {len}, numbered from 0")]
    OutOfRange { what: &'static str, index: u64, len: u64 },
    /// A schema, its text or its encoding is not well formed.
    #[error("invalid schema: {0}")]
    InvalidSchema(Cow<'static, str>),
    /// Data was written under a schema other than the reader's.
    #[error("schemas differ: {0}")]
    SchemaMismatch(Cow<'static, str>),
    /// A format cannot carry this type.
    #[error("{format} cannot carry {type_name}")]
    UnsupportedType { format: &'static str, type_name: Cow<'static, str> },
    /// The data has a format version that this release cannot read. The data was not changed.
    #[error("unsupported {format} format version {found}; supported: {supported:?}")]
    UnsupportedFormatVersion { format: &'static str, found: u32, supported: &'static [u32] },
    /// A `.tv` file from a later release has a required section that this release does not know.
    #[error("the file needs the section \"{}\", which this release does not know", tag.escape_ascii())]
    #[non_exhaustive]
    UnknownSection { tag: [u8; 4] },
    /// The request or the data needs something that this release does not do.
    #[error("not supported: {0}")]
    Unsupported(Cow<'static, str>),
    /// One of the [`limits`](crate::limits) was exceeded.
    #[error("too many {what}: the limit is {limit}")]
    LimitExceeded { what: &'static str, limit: u64 },
    /// The caller's buffer or page has no room for what was to be written.
    #[error("no room: needs {needed} bytes, has {available}")]
    NoRoom { needed: u64, available: u64 },
    /// An option, an argument or the text of a value is not valid.
    #[error("{0}")]
    InvalidInput(Cow<'static, str>),
    /// Bytes do not match their checksum.
    #[error("{what} checksum is {computed:#x}, but {stored:#x} is recorded")]
    ChecksumMismatch { what: &'static str, stored: u64, computed: u64 },
    /// A page, file, catalog or log breaks a rule of its format.
    #[error("{0}")]
    Corrupt(Cow<'static, str>),
    /// A MuduDB data directory has a problem that is specific to MuduDB.
    #[cfg(feature = "mududb")]
    #[error("{0}")]
    MuduDb(super::mududb::Problem),
    /// The operating system refused an operation.
    #[cfg(feature = "std")]
    #[error("cannot {action}: {message}")]
    #[non_exhaustive]
    Io { action: &'static str, kind: std::io::ErrorKind, os_code: Option<i32>, message: String },
}
