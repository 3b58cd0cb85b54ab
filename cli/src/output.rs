//! Where data goes: standard output, or a file that appears whole or not at all.

use std::fs;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use tupleview::file::AtomicFile;

use crate::console;
use crate::failure::{Failure, Result};

const BUFFER_BYTES: usize = 64 << 10;

/// Buffered output. On a terminal it escapes control characters other than the line feed, for
/// which each write must hold whole characters.
pub struct Output {
    buffer: BufWriter<Target>,
    is_terminal: bool,
}

enum Target {
    Stdout(io::Stdout),
    File(AtomicFile),
}

impl Output {
    pub fn stdout() -> Self {
        let is_terminal = io::stdout().is_terminal();
        Self {
            buffer: BufWriter::with_capacity(BUFFER_BYTES, Target::Stdout(io::stdout())),
            is_terminal,
        }
    }

    /// The file at `path`, which may not be `input`. A `-` is standard output.
    pub fn create(path: &Path, input: &Path) -> Result<Self> {
        if is_dash(path) {
            return Ok(Self::stdout());
        }
        refuse_same_file(path, input)?;
        let file = AtomicFile::create(path).map_err(Failure::usage)?;
        Ok(Self {
            buffer: BufWriter::with_capacity(BUFFER_BYTES, Target::File(file)),
            is_terminal: false,
        })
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

    /// Flushes, and gives a file its name. Dropping the output instead discards the file.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        match self.buffer.into_parts().0 {
            Target::Stdout(_) => Ok(()),
            Target::File(file) => Ok(file.commit()?),
        }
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

pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn refuse_same_file(output: &Path, input: &Path) -> Result<()> {
    let input = if is_dash(input) { Path::new("/dev/stdin") } else { input };
    match (fs::canonicalize(output), fs::canonicalize(input)) {
        (Ok(resolved), Ok(input)) if resolved == input => {
            Err(Failure::usage("the output is the input; give -o another name")
                .at(output.display()))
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

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stdout(out) => out.write(bytes),
            Self::File(out) => out.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stdout(out) => out.flush(),
            Self::File(out) => out.flush(),
        }
    }
}
