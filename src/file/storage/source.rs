//! Bytes that can be read at any position.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

/// A source of bytes that a [`FileReader`](crate::file::FileReader) can read at any offset, such as
/// a file or an object in an object store.
///
/// The reader checks everything that it reads, so it is safe for the bytes to change between two
/// reads.
pub trait ReadAt: Send + Sync {
    /// Returns the size of the source in bytes. The reader calls this only once.
    ///
    /// # Errors
    /// An implementation may return any error. The reader passes it on to its caller.
    fn size(&self) -> io::Result<u64>;

    /// Fills all of `buffer` with the bytes from `offset` on.
    ///
    /// # Errors
    /// An implementation must return [`UnexpectedEof`](io::ErrorKind::UnexpectedEof) if the source
    /// ends before `buffer` is full. It may return any other error if the read fails.
    fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
}

/// Refuses anything but a regular file, as opening a pipe would wait for its writer.
pub fn open_regular(path: &Path) -> io::Result<File> {
    match fs::metadata(path)?.is_file() {
        true => File::open(path),
        false => Err(io::Error::other("it is not a regular file")),
    }
}

impl ReadAt for File {
    fn size(&self) -> io::Result<u64> {
        self.metadata().map(|metadata| metadata.len())
    }

    #[cfg(unix)]
    fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, buffer, offset)
    }

    #[cfg(windows)]
    fn fill_at(&self, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !buffer.is_empty() {
            match std::os::windows::fs::FileExt::seek_read(self, buffer, offset)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                len => (buffer, offset) = (&mut buffer[len..], offset + len as u64),
            }
        }
        Ok(())
    }

    #[cfg(not(any(unix, windows)))]
    fn fill_at(&self, _: &mut [u8], _: u64) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl ReadAt for Bytes {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        io::Read::read_exact(&mut rest.unwrap_or_default(), buffer)
    }
}

impl<T: ReadAt + ?Sized> ReadAt for Arc<T> {
    fn size(&self) -> io::Result<u64> {
        T::size(self)
    }

    fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        T::fill_at(self, buffer, offset)
    }
}
