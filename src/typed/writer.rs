//! Writes a page file from derived structs.

use std::fmt;
use std::io::Write;
use std::marker::PhantomData;
use std::path::Path;

use super::tuple::Tuple;
use crate::error::{ErrorKind, Result};
use crate::file::{AtomicFile, FileWriter};

/// The same struct as `T`, with any lifetimes. So a row can borrow from what does not outlive a call.
pub trait SameStruct<T: Tuple>: Tuple<Identity = T::Identity> {}

impl<T: Tuple, Row: Tuple<Identity = T::Identity>> SameStruct<T> for Row {}

/// Writes a `.tv` file a struct at a time, with the guarantees of a [`FileWriter`].
///
/// ```
/// use tupleview::Tuple;
/// use tupleview::typed::TypedWriter;
///
/// #[derive(Tuple)]
/// struct Line<'a> { number: u64, text: &'a str }
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("lines.tv");
/// let mut writer = TypedWriter::<Line>::create(&path)?;
/// for number in 0..3 {
///     writer.push(&Line { number, text: &format!("line {number}") })?;
/// }
/// assert_eq!(writer.finish()?, 3);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[must_use = "the file is discarded unless it is finished"]
pub struct TypedWriter<T, W = AtomicFile> {
    writer: FileWriter<W>,
    tuple: Vec<u8>,
    row: PhantomData<fn(T)>,
}

impl<W: Write> FileWriter<W> {
    /// The same writer, taking each row as a `T`.
    ///
    /// # Errors
    /// Fails if its descriptor is not equal to [`T::desc()`](Tuple::desc).
    pub fn typed<T: Tuple>(self) -> Result<TypedWriter<T, W>> {
        TypedWriter::new(self)
    }
}

impl<T: Tuple> TypedWriter<T> {
    /// Starts a file. Nothing is at `path` before [`finish`](Self::finish).
    ///
    /// # Errors
    /// Those of [`FileWriter::create`].
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(FileWriter::create(path, T::LAYOUTS.desc()?)?)
    }

    /// Ends and commits the file, and returns the number of rows.
    ///
    /// # Errors
    /// Those of [`FileWriter::finish`].
    pub fn finish(self) -> Result<u64> {
        self.writer.finish()
    }
}

impl<T: Tuple, W: Write> TypedWriter<T, W> {
    /// Writes through a writer that was made with [options](crate::file::WriteOptions) of your own.
    ///
    /// # Errors
    /// Its descriptor is not equal to [`T::desc()`](Tuple::desc).
    pub fn new(writer: FileWriter<W>) -> Result<Self> {
        if !writer.desc().stores_like(T::LAYOUTS.desc()?) {
            let why = format!("the writer needs the plain descriptor of {}", T::tuple_schema());
            return Err(ErrorKind::SchemaMismatch(why.into()).into());
        }
        Ok(Self { writer, tuple: Vec::new(), row: PhantomData })
    }

    /// Adds a row and returns its number.
    ///
    /// # Errors
    /// Those of [`Tuple::write_tuple`], after which the writer stays usable, or a write fails.
    pub fn push(&mut self, row: &impl SameStruct<T>) -> Result<u64> {
        self.tuple.clear();
        row.write_tuple(&mut self.tuple).map_err(|error| error.in_row(self.writer.row_count()))?;
        self.writer.push_bytes(&self.tuple)
    }

    /// Ends the file and returns the flushed output.
    ///
    /// # Errors
    /// A write fails.
    pub fn into_inner(self) -> Result<W> {
        self.writer.into_inner()
    }
}

impl<T, W: Write> fmt::Debug for TypedWriter<T, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypedWriter").field("rows", &self.writer.row_count()).finish()
    }
}
