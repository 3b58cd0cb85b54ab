//! Writes a page file from derived structs.

use std::fmt;
use std::io::Write;
use std::marker::PhantomData;
use std::path::Path;

use super::tuple::Tuple;
use crate::error::{ErrorKind, Result};
use crate::file::{AtomicFile, FileWriter};

/// A struct that is the same as `T` except, possibly, for its lifetimes.
///
/// This bound lets [`TypedWriter::push`] accept a row that borrows data which lives only for the
/// call, and not as long as the writer.
pub trait SameStruct<T: Tuple>: Tuple<Identity = T::Identity> {}

impl<T: Tuple, Row: Tuple<Identity = T::Identity>> SameStruct<T> for Row {}

/// Writes a `.tv` file one struct at a time, with the same guarantees as a [`FileWriter`].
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
    /// Converts this writer into a [`TypedWriter`], which takes each row as a `T`.
    ///
    /// # Errors
    /// Fails if the writer's descriptor is not equal to [`T::desc()`](Tuple::desc).
    pub fn typed<T: Tuple>(self) -> Result<TypedWriter<T, W>> {
        TypedWriter::new(self)
    }
}

impl<T: Tuple> TypedWriter<T> {
    /// Starts a new file, which does not appear at `path` until [`finish`](Self::finish) is called.
    ///
    /// # Errors
    /// Fails if the folder cannot be written to, if `path` names something other than a regular
    /// file, or if it names a `.tv` file in a folder that has commits.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(FileWriter::create(path, T::LAYOUTS.desc()?)?)
    }

    /// Writes the end of the file, commits the file to its path, and returns the number of rows.
    ///
    /// # Errors
    /// Fails if a write has failed, or if the file cannot be synced or given its name.
    /// [`AtomicFile::commit`] describes what is then left at the path.
    pub fn finish(self) -> Result<u64> {
        self.writer.finish()
    }
}

impl<T: Tuple, W: Write> TypedWriter<T, W> {
    /// Wraps an existing writer. Use this to write with your own
    /// [options](crate::file::WriteOptions).
    ///
    /// # Errors
    /// Fails if the writer's descriptor is not equal to [`T::desc()`](Tuple::desc).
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
    /// Fails if [`Tuple::write_tuple`] cannot write the row, for example because a value does not
    /// fit its stored type. The writer then stays usable. Also fails if writing to the output
    /// fails.
    pub fn push(&mut self, row: &impl SameStruct<T>) -> Result<u64> {
        self.tuple.clear();
        row.write_tuple(&mut self.tuple).map_err(|error| error.in_row(self.writer.row_count()))?;
        self.writer.push_bytes(&self.tuple)
    }

    /// Writes the end of the file, flushes the output and returns it. If the output is an
    /// [`AtomicFile`], you must still commit it.
    ///
    /// # Errors
    /// Fails if writing to the output fails.
    pub fn into_inner(self) -> Result<W> {
        self.writer.into_inner()
    }
}

impl<T, W: Write> fmt::Debug for TypedWriter<T, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypedWriter").field("rows", &self.writer.row_count()).finish()
    }
}
