//! The library's one error type: what went wrong, and where.

mod kind;
#[cfg(feature = "mududb")]
pub mod mududb;

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use core::fmt;

pub use kind::ErrorKind;

/// A name or key can be megabytes long, and a message should not.
const SHOWN_CHARACTERS: usize = 500;
const PATH_CHARACTERS: usize = 1000;

/// A `Result` whose error type defaults to [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// The library's error type, which says what went wrong ([`kind`](Self::kind)) and where. It is one
/// pointer wide.
///
/// Messages contain names, types and positions. They contain no stored values, except for the
/// primary key of a MuduDB row and the unknown discriminant of an enum.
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
    #[cfg(feature = "mududb")]
    key: Option<String>,
    page: Option<u64>,
    slot: Option<usize>,
    #[cfg(feature = "std")]
    path: Option<std::path::PathBuf>,
}

impl Error {
    /// Returns the cause of the error, which you can match on.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Returns the path of the field at fault, such as `orders[2].note`. A path that has several
    /// parts is cut off after 1,000 characters.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// Returns the offset of the byte at fault, counted from the start of the tuple, row, page or
    /// text that was being read.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// Returns the number of the row at fault, counting from 0.
    pub fn row(&self) -> Option<u64> {
        self.0.row
    }

    /// Returns the primary key of the MuduDB row at fault, such as `{"id": 4}`.
    #[cfg(feature = "mududb")]
    pub fn key(&self) -> Option<&str> {
        self.0.key.as_deref()
    }

    /// Returns the number of the page at fault, counting from 0.
    pub fn page(&self) -> Option<u64> {
        self.0.page
    }

    /// Returns the slot number of the record at fault within its page, counting from 0.
    pub fn slot(&self) -> Option<usize> {
        self.0.slot
    }

    /// Returns the path of the file at fault.
    #[cfg(feature = "std")]
    pub fn path(&self) -> Option<&std::path::Path> {
        self.0.path.as_deref()
    }

    #[cold]
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.offset = Some(offset as u64);
        self
    }

    /// Adds `base` to the offset, for an error that leaves a nested value which starts at `base`.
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

    /// Does the same as [`in_field`](Self::in_field), but lets the errors of many rows share one
    /// long name.
    #[cold]
    pub(crate) fn in_shared_field(mut self, name: &Arc<str>) -> Self {
        if self.0.field.is_some() || name.is_empty() {
            return self.in_field(name);
        }
        self.0.field = Some(Arc::clone(name));
        self
    }

    /// Adds the path and the offset of a nested value to an error that was found inside that value.
    #[cold]
    pub(crate) fn located(self, path: &str, base: usize) -> Self {
        self.in_field(path).shifted(base)
    }

    /// If this is a `SchemaMismatch`, adds to its message which of several schemas it is about.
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

    #[cold]
    pub(crate) fn in_file_if_any(self, path: Option<&std::path::Path>) -> Self {
        path.into_iter().fold(self, Self::in_file)
    }

    /// `action` completes the words "cannot ...".
    #[cold]
    pub(crate) fn io(action: &'static str, cause: &std::io::Error) -> Self {
        let (kind, os_code) = (cause.kind(), cause.raw_os_error());
        ErrorKind::Io { action, kind, os_code, message: cause.to_string() }.into()
    }
}

/// Returns the name of a Rust type without its module paths.
#[cold]
pub(crate) fn short_type_name<T>() -> String {
    let pieces = core::any::type_name::<T>().split_inclusive(['<', ' ', '&', '[']);
    pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
}

/// Joins two parts of a field path, either of which may be empty. The parts are shortened to bound
/// the time, because a name can be megabytes long and appear in the path of every row or of every
/// nested field.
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
            #[cfg(feature = "mududb")]
            key: None,
            page: None,
            slot: None,
            #[cfg(feature = "std")]
            path: None,
        }))
    }
}

#[cfg(feature = "mududb")]
impl From<mududb::Problem> for Error {
    fn from(problem: mududb::Problem) -> Self {
        ErrorKind::MuduDb(problem).into()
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
            #[cfg(feature = "mududb")]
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

/// An error of kind `Io` keeps its `std::io::ErrorKind`. Any other error becomes `InvalidData`.
#[cfg(feature = "std")]
impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        match *error.kind() {
            ErrorKind::Io { kind, .. } => Self::new(kind, error),
            _ => Self::new(std::io::ErrorKind::InvalidData, error),
        }
    }
}
