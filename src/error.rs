//! The library's one error type: what went wrong, and where.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

/// A name or key can be megabytes long, and a message should not.
const SHOWN_CHARACTERS: usize = 500;
const PATH_CHARACTERS: usize = 1000;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What went wrong ([`kind`](Self::kind)) and where. It is one pointer wide.
///
/// Messages hold names, types and positions, but no stored value other than the [`key`](Self::key)
/// and an unknown discriminant.
///
/// ```
/// use tupleview::{ErrorKind, TupleDesc, TupleView};
///
/// let desc = TupleDesc::new(&"id:i8, active:bool".parse()?)?;
/// let error = TupleView::new(&desc, &[7, 2]).unwrap_err();
/// assert_eq!(error.kind(), &ErrorKind::InvalidBool);
/// assert_eq!((error.field(), error.offset()), (Some("active"), Some(1)));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    field: Option<Arc<str>>,
    offset: Option<u64>,
    row: Option<u64>,
    key: Option<String>,
    page: Option<u64>,
    slot: Option<usize>,
    #[cfg(feature = "std")]
    path: Option<std::path::PathBuf>,
}

/// The cause of an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant's fields")]
pub enum ErrorKind {
    /// The bytes end before a structure does.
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
    /// In MuduDB's dialect, a value or the end is not where the value before it ends.
    #[error("values are not back to back: expected offset {expected}, found {found}")]
    NotContiguous { expected: u64, found: u64 },
    /// A value's size is not the one that its type or its own prefix gives.
    #[error("wrong size: expected {expected} bytes, found {found}")]
    WrongSize { expected: u64, found: u64 },
    /// A list claims more items than its bytes can hold.
    #[error("{count} items cannot fit in {bytes} bytes")]
    CountTooLarge { count: u64, bytes: u64 },
    /// A map's keys and values differ in number, or a list was not given the announced items.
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
    /// A stored discriminant, or the name of a stored variant, is none of the enum's.
    #[error("{type_name} has no variant {value}")]
    #[non_exhaustive]
    UnknownVariant { type_name: &'static str, value: String },
    /// Items do not lie at an address that their Rust type allows.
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
    /// A MuduDB directory has no table of this name.
    #[error("no table is named {name:?}; the tables are {tables:?}")]
    UnknownTable { name: String, tables: Vec<String> },
    /// A `.tv` file lies in a table's folder, and none of the folder's commits accounts for it.
    #[error("{0}")]
    StrayFile(Cow<'static, str>),
    /// Another writer changed the table in a way that this change cannot go on top of. Nothing was committed.
    #[error("conflict: {0}")]
    Conflict(Cow<'static, str>),
    /// A file has no key, or not the one that is needed, or its rows are not in the key's order.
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
    /// The data is of a version that this release does not read. It was left as it is.
    #[error("unsupported {format} format version {found}; supported: {supported:?}")]
    UnsupportedFormatVersion { format: &'static str, found: u32, supported: &'static [u32] },
    /// A `.tv` file of a later release has a section without which it cannot be read.
    #[error("the file needs the section \"{}\", which this release does not know", tag.escape_ascii())]
    #[non_exhaustive]
    UnknownSection { tag: [u8; 4] },
    /// The request or the data needs something that this release does not do.
    #[error("not supported: {0}")]
    Unsupported(Cow<'static, str>),
    /// One of the [`limits`](crate::limits) was passed.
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
    /// A log ends in a frame or an entry that was not written in full. All before it is good.
    #[error("the log has a torn tail: its last {bytes} bytes are not a whole entry")]
    TornLog { bytes: u64 },
    /// MuduDB's log has a committed write that the table's pages lack.
    #[error(
        "transaction {transaction} is committed in the log, but its write to {table} is not in the pages"
    )]
    #[non_exhaustive]
    NotInPages { transaction: u64, table: String },
    /// The files of a MuduDB table do not decide which version of a key is live.
    #[cfg(feature = "mududb")]
    #[error(
        "the key{} is in doubt: {doubt}",
        if *is_taken_as_deleted { " is taken as deleted, but that" } else { "'s live version" }
    )]
    #[non_exhaustive]
    InDoubt { doubt: Doubt, is_taken_as_deleted: bool },
    /// The operating system refused an operation.
    #[cfg(feature = "std")]
    #[error("cannot {action}: {message}")]
    #[non_exhaustive]
    Io { action: &'static str, kind: std::io::ErrorKind, os_code: Option<i32>, message: String },
}

/// Why MuduDB's files do not decide which version of a key committed last, and the guess that is made.
#[cfg(feature = "mududb")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Doubt {
    /// There is no transaction log. The highest timestamp is taken, which is right unless the key's
    /// writers overlapped.
    #[error("there is no transaction log to say which of its versions committed last")]
    NoLog,
    /// The log lacks some of the key's versions. The last that it has is taken, unless it has none, or
    /// is torn or damaged and lacks one with a higher timestamp.
    #[error("the log lacks some of its versions, so it was cut, damaged or started anew")]
    NotInLog,
    /// The key was written by more than one worker. The highest timestamp is taken.
    #[error("it is in the logs of two workers, and nothing orders them")]
    SeveralLogs,
    /// The key's last committed write failed, or has not reached the pages. What they hold is taken.
    #[error("the log's last write to it is not in the pages")]
    NotInPages,
}

impl Error {
    /// The cause, for matching.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The path of the field at fault, such as `orders[2].note`. A path of several parts is cut
    /// after 1,000 characters.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// The byte at fault, from the start of the tuple, row, page or text that was being read.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The number of the row at fault, from 0.
    pub fn row(&self) -> Option<u64> {
        self.0.row
    }

    /// The primary key of the MuduDB row at fault, such as `{"id": 4}`.
    pub fn key(&self) -> Option<&str> {
        self.0.key.as_deref()
    }

    /// The number of the page at fault, from 0.
    pub fn page(&self) -> Option<u64> {
        self.0.page
    }

    /// The slot of the record at fault within its page, from 0.
    pub fn slot(&self) -> Option<usize> {
        self.0.slot
    }

    /// The file at fault.
    #[cfg(feature = "std")]
    pub fn path(&self) -> Option<&std::path::Path> {
        self.0.path.as_deref()
    }

    #[cold]
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.offset = Some(offset as u64);
        self
    }

    /// Makes the offset count from `base` bytes earlier, on the way out of a nested value.
    #[cold]
    pub(crate) fn shifted(mut self, base: usize) -> Self {
        self.0.offset = Some(self.0.offset.unwrap_or(0) + base as u64);
        self
    }

    /// Puts `outer`, a field name, a path or an `[index]`, in front of the field path.
    #[cold]
    pub(crate) fn in_field(mut self, outer: &str) -> Self {
        if !outer.is_empty() {
            self.0.field =
                Some(self.field().map_or(outer.into(), |at| join_path(outer, at).into()));
        }
        self
    }

    /// As [`in_field`](Self::in_field), but the errors of many rows can share one long name.
    #[cold]
    pub(crate) fn in_shared_field(mut self, name: &Arc<str>) -> Self {
        if self.0.field.is_some() || name.is_empty() {
            return self.in_field(name);
        }
        self.0.field = Some(Arc::clone(name));
        self
    }

    /// Moves an error out of the nested value that has this path and starts at `base`.
    #[cold]
    pub(crate) fn located(self, path: &str, base: usize) -> Self {
        self.in_field(path).shifted(base)
    }

    /// Says in a mismatch which of several schemas is meant.
    #[cold]
    pub(crate) fn about(mut self, which: fmt::Arguments<'_>) -> Self {
        if let ErrorKind::SchemaMismatch(why) = &mut self.0.kind {
            *why = alloc::format!("{which}, {why}").into();
        }
        self
    }

    #[cold]
    pub(crate) fn in_item(self, index: usize) -> Self {
        self.in_field(&alloc::format!("[{index}]"))
    }

    #[cold]
    pub(crate) fn out_of_range(what: &'static str, index: u64, len: u64) -> Self {
        ErrorKind::OutOfRange { what, index, len }.into()
    }

    #[cold]
    pub(crate) fn truncated(needed: usize, found: usize) -> Self {
        Self::from(ErrorKind::Truncated { needed: needed as u64, found: found as u64 }).at(found)
    }

    #[cold]
    pub(crate) fn wrong_size(expected: u64, found: usize) -> Self {
        ErrorKind::WrongSize { expected, found: found as u64 }.into()
    }

    #[cold]
    pub(crate) fn count_mismatch(expected: usize, found: usize) -> Self {
        ErrorKind::CountMismatch { expected: expected as u64, found: found as u64 }.into()
    }

    #[cold]
    pub(crate) fn does_not_fit(target: impl fmt::Display) -> Self {
        ErrorKind::DoesNotFit { target: alloc::format!("{target}").into() }.into()
    }

    #[cold]
    pub(crate) fn unknown_variant(type_name: &'static str, value: impl fmt::Debug) -> Self {
        let value = shortened(&alloc::format!("{value:?}"), SHOWN_CHARACTERS).into();
        ErrorKind::UnknownVariant { type_name, value }.into()
    }

    #[cold]
    pub(crate) fn limit(what: &'static str, limit: usize) -> Self {
        ErrorKind::LimitExceeded { what, limit: limit as u64 }.into()
    }

    #[cold]
    pub(crate) fn corrupt(why: impl Into<Cow<'static, str>>) -> Self {
        ErrorKind::Corrupt(why.into()).into()
    }

    #[cold]
    pub(crate) fn invalid_schema(why: impl Into<Cow<'static, str>>) -> Self {
        ErrorKind::InvalidSchema(why.into()).into()
    }

    #[cold]
    pub(crate) fn invalid_input(why: impl Into<Cow<'static, str>>) -> Self {
        ErrorKind::InvalidInput(why.into()).into()
    }
}

#[cfg(feature = "std")]
impl Error {
    #[cold]
    pub(crate) fn in_row(mut self, row: u64) -> Self {
        self.0.row = Some(row);
        self
    }

    #[cfg(feature = "mududb")]
    #[cold]
    pub(crate) fn with_key(mut self, key: impl fmt::Debug) -> Self {
        self.0.key = Some(format!("{key:?}"));
        self
    }

    #[cold]
    pub(crate) fn in_page(mut self, page: u64) -> Self {
        self.0.page = Some(page);
        self
    }

    #[cold]
    pub(crate) fn in_slot(mut self, slot: usize) -> Self {
        self.0.slot = Some(slot);
        self
    }

    #[cold]
    pub(crate) fn in_file(mut self, path: &std::path::Path) -> Self {
        self.0.path = Some(path.into());
        self
    }

    /// `action` completes the words "cannot ...".
    #[cold]
    pub(crate) fn io(action: &'static str, cause: &std::io::Error) -> Self {
        let (kind, os_code) = (cause.kind(), cause.raw_os_error());
        ErrorKind::Io { action, kind, os_code, message: cause.to_string() }.into()
    }
}

/// The name of a Rust type without its module paths.
#[cold]
pub(crate) fn short_type_name<T>() -> String {
    let pieces = core::any::type_name::<T>().split_inclusive(['<', ' ', '&', '[']);
    pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
}

/// Joins two parts of a field path, either of which may be empty, in bounded time. A name can be
/// megabytes long, and be in the path of every row or of every nested field.
pub(crate) fn join_path(outer: &str, inner: &str) -> String {
    let needs_dot = !outer.is_empty() && !inner.is_empty() && !inner.starts_with('[');
    let [outer, inner] = [outer, inner].map(|part| shortened(part, PATH_CHARACTERS));
    let path = [&*outer, if needs_dot { "." } else { "" }, &inner].concat();
    if path.len() > PATH_CHARACTERS { shortened(&path, PATH_CHARACTERS).into() } else { path }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details {
            kind,
            field: None,
            offset: None,
            row: None,
            key: None,
            page: None,
            slot: None,
            #[cfg(feature = "std")]
            path: None,
        }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[cfg(feature = "std")]
        if let Some(path) = self.path() {
            write!(f, "{}: ", path.display())?;
        }
        let places = [
            self.row().map(|row| alloc::format!("row {row}")),
            self.key().map(|key| alloc::format!("key {}", shortened(key, SHOWN_CHARACTERS))),
            self.page().map(|page| alloc::format!("page {page}")),
            self.slot().map(|slot| alloc::format!("slot {slot}")),
            // Quoted and escaped, because a name can come from a hostile file.
            self.field()
                .map(|field| alloc::format!("field {:?}", shortened(field, SHOWN_CHARACTERS))),
            self.offset().map(|offset| alloc::format!("byte {offset}")),
        ];
        let mut places = places.iter().flatten().peekable();
        while let Some(place) = places.next() {
            write!(f, "{place}{} ", if places.peek().is_some() { ',' } else { ':' })?;
        }
        self.kind().fmt(f)
    }
}

fn shortened(text: &str, characters: usize) -> Cow<'_, str> {
    match text.char_indices().nth(characters) {
        Some((end, _)) => [&text[..end], "..."].concat().into(),
        None => text.into(),
    }
}

/// Shows the message, which is what `unwrap` and a `main` that returns the error print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Error({self})")
    }
}

impl core::error::Error for Error {}

/// An I/O error keeps its kind. Any other becomes `InvalidData`.
#[cfg(feature = "std")]
impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        match *error.kind() {
            ErrorKind::Io { kind, .. } => Self::new(kind, error),
            _ => Self::new(std::io::ErrorKind::InvalidData, error),
        }
    }
}
