//! Where data goes: a stream, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tupleview::ErrorKind;
use tupleview::file::AtomicFile;

use crate::failure::{Failure, Result};
use crate::{console, interrupt};

const BUFFER_BYTES: usize = 64 << 10;

/// Buffered output. On a terminal it escapes control characters other than the line feed, for
/// which each write must hold whole characters.
pub struct Output {
    buffer: BufWriter<Target>,
    is_terminal: bool,
}

struct Target {
    sink: Sink,
    name: String,
    /// The writers of formats wrap this, and their callers would take it for a fault of the input.
    failure: Option<Failure>,
}

enum Sink {
    Stream(Box<dyn Write + Send>),
    File(AtomicFile),
}

impl Output {
    pub fn stdout() -> Self {
        Self::stream(io::stdout(), "standard output".into())
    }

    /// The file at `path`. A `-` is standard output, and a pipe, device or descriptor is written to.
    pub fn create(path: &Path) -> Result<Self> {
        Self::create_from(path, &[])
    }

    /// As [`Self::create`], for a file that no one may read who cannot read all of `sources`.
    pub fn create_from(path: &Path, sources: &[PathBuf]) -> Result<Self> {
        if is_dash(path) {
            return Ok(Self::stdout());
        }
        match interrupt::create(
            || AtomicFile::create_from(path, sources),
            |it| it.temporary_path().into(),
        )? {
            Ok(file) => Ok(Self::new(Sink::File(file), path.display().to_string(), false)),
            Err(error) if matches!(error.kind(), ErrorKind::InvalidInput(_)) => {
                let stream = open_stream(path).map_err(|e| Failure::usage(e).at(path.display()))?;
                Ok(Self::stream(stream.ok_or(Failure::usage(error))?, path.display().to_string()))
            }
            Err(error) => Err(Failure::usage(error)),
        }
    }

    /// A file that is committed to the table in `folder`.
    pub fn joining(file: AtomicFile, folder: &Path) -> Self {
        Self::new(Sink::File(file), folder.display().to_string(), false)
    }

    fn stream(stream: impl Write + IsTerminal + Send + 'static, name: String) -> Self {
        let is_terminal = stream.is_terminal();
        Self::new(Sink::Stream(Box::new(stream)), name, is_terminal)
    }

    fn new(sink: Sink, name: String, is_terminal: bool) -> Self {
        let target = Target { sink, name, failure: None };
        Self { buffer: BufWriter::with_capacity(BUFFER_BYTES, target), is_terminal }
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    pub fn refuse_terminal(&self) -> Result<()> {
        if self.is_terminal {
            let failure = Failure::usage("binary output would garble the terminal");
            return Err(failure.hint("name a file with -o, or use a pipe"));
        }
        Ok(())
    }

    /// Where large scratch files go: beside the output, as the temporary folder may be memory.
    pub fn scratch_folder(&self) -> PathBuf {
        match &self.buffer.get_ref().sink {
            Sink::File(file) => file.temporary_path().with_file_name(""),
            Sink::Stream(_) => std::env::temp_dir(),
        }
    }

    /// Lets `write` make all of the output. Only if that succeeds does a file get its name.
    pub fn fill<T>(mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let written = write(&mut self);
        // The good rows before a fault still go down a stream.
        let flushed = self.flush();
        let Target { sink, failure, .. } = self.buffer.into_parts().0;
        let value = match (written, failure) {
            (Err(own), Some(Failure::ClosedPipe)) => return Err(own),
            (_, Some(failure)) => return Err(failure),
            (written, None) => written.and_then(|value| Ok(flushed.map(|()| value)?))?,
        };
        if let Sink::File(file) = sink {
            file.commit()?;
        }
        Ok(value)
    }

    #[cold]
    fn write_escaped(&mut self, bytes: &[u8]) -> io::Result<()> {
        for piece in String::from_utf8_lossy(bytes).split_inclusive(console::is_active) {
            let piece = if piece.ends_with('\n') { piece.into() } else { console::escaped(piece) };
            self.buffer.write_all(piece.as_bytes())?;
        }
        Ok(())
    }
}

/// `None` for what is no stream: a folder or a disk.
#[cfg(unix)]
fn open_stream(path: &Path) -> io::Result<Option<File>> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    let found = fs::metadata(path)?;
    if found.is_dir() || found.file_type().is_block_device() {
        return Ok(None);
    }
    // The shell's own descriptor keeps its place in a file, which opening it again would not.
    for own in [io::stdout().as_fd(), io::stderr().as_fd()] {
        let own = File::from(own.try_clone_to_owned()?);
        if own.metadata().is_ok_and(|own| (own.dev(), own.ino()) == (found.dev(), found.ino())) {
            return Ok(Some(own));
        }
    }
    File::options().append(true).open(path).map(Some)
}

#[cfg(not(unix))]
fn open_stream(_: &Path) -> io::Result<Option<File>> {
    Ok(None)
}

pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The name by which an output's file can be looked at, even if the shell opened it.
pub fn reached_by(output: &Path) -> &Path {
    if is_dash(output) { Path::new("/dev/stdout") } else { output }
}

pub fn refuse_same_file(output: &Path, input: &Path) -> Result<()> {
    let input = if is_dash(input) { Path::new("/dev/stdin") } else { input };
    match (fs::canonicalize(reached_by(output)), fs::canonicalize(input)) {
        (Ok(resolved), Ok(input)) if resolved == input && input.is_file() => {
            Err(Failure::usage("the output is the input; give it another name").at(input.display()))
        }
        _ => Ok(()),
    }
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.is_terminal { self.write_escaped(bytes) } else { self.buffer.write_all(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.buffer.flush()
    }
}

impl Target {
    fn attempt<T>(&mut self, work: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        let outcome = match &mut self.sink {
            Sink::Stream(stream) => work(stream),
            Sink::File(file) => work(file),
        };
        outcome.inspect_err(|cause| match cause.kind() {
            io::ErrorKind::Interrupted => {}
            io::ErrorKind::BrokenPipe => self.failure = Some(Failure::ClosedPipe),
            _ => self.failure = Some(Failure::data(cause).at("cannot write").at(&self.name)),
        })
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|out| out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|out| out.flush())
    }
}
