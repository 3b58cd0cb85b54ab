//! A file or a pipe that can be read twice: once to infer a schema and once to pack.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::console::Progress;
use crate::failure::{Failure, Result};
use crate::lines::BYTE_ORDER_MARK;
use crate::output::is_dash;

const HEAD_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    Csv,
    Jsonl,
    Parquet,
    Arrow,
}

pub struct Input {
    path: PathBuf,
    head: Vec<u8>,
    body: Body,
    /// Where a copy of a pipe goes: beside the output, as the temporary folder may be memory.
    scratch: PathBuf,
}

enum Body {
    File(File),
    /// What follows the head, and the copy of all that has been read.
    Pipe(Box<dyn Read>, Option<File>),
}

impl Input {
    pub fn open(path: &Path, output: &Path) -> Result<Self> {
        let open = || {
            let mut body = if is_dash(path) {
                Body::Pipe(Box::new(io::stdin()), None)
            } else {
                let file = File::open(path)?;
                if file.metadata()?.is_file() {
                    Body::File(file)
                } else {
                    Body::Pipe(Box::new(file), None)
                }
            };
            let mut head = Vec::new();
            (&mut body).take(HEAD_BYTES as u64).read_to_end(&mut head)?;
            io::Result::Ok((head, body))
        };
        let (head, body) = open().map_err(|cause| Failure::usage(cause).at(path.display()))?;
        let scratch = match std::path::absolute(output)?.parent() {
            Some(folder) if !is_dash(output) => folder.into(),
            _ => std::env::temp_dir(),
        };
        Ok(Self { path: path.into(), head, body, scratch })
    }

    pub fn name(&self) -> String {
        if is_dash(&self.path) { "standard input".into() } else { self.path.display().to_string() }
    }

    /// The first bytes, after any byte-order mark.
    pub fn head(&self) -> &[u8] {
        self.head.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(&self.head)
    }

    pub fn kind(&self) -> Kind {
        let extension = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        let mut marks = self.head().iter().filter(|byte| !byte.is_ascii_whitespace());
        match extension.to_str().unwrap_or_default() {
            "csv" | "tsv" => Kind::Csv,
            "jsonl" | "ndjson" | "json" => Kind::Jsonl,
            "parquet" => Kind::Parquet,
            "arrow" | "arrows" | "feather" | "ipc" => Kind::Arrow,
            _ if self.head.starts_with(b"PAR1\x15") => Kind::Parquet,
            _ if self.is_arrow_file() || self.head.starts_with(&[0xff; 4]) => Kind::Arrow,
            _ => match (marks.next(), marks.next()) {
                (Some(b'{'), _) | (Some(b'['), Some(b'{')) => Kind::Jsonl,
                _ => Kind::Csv,
            },
        }
    }

    /// As opposed to an Arrow stream.
    pub fn is_arrow_file(&self) -> bool {
        self.head.starts_with(b"ARROW1\0\0")
    }

    /// A pass from the start that must be read to its end, after which another can be made.
    pub fn first_pass(&mut self) -> Result<impl BufRead + use<'_>> {
        self.keep_copy()?;
        self.pass("inferring")
    }

    pub fn last_pass(&mut self) -> Result<impl BufRead + use<'_>> {
        self.switch_to_copy()?;
        self.pass("packing")
    }

    /// All of the input, for a reader that seeks.
    pub fn file(&mut self) -> Result<File> {
        self.keep_copy()?;
        self.switch_to_copy()?;
        match &self.body {
            Body::File(file) => Ok(file.try_clone()?),
            Body::Pipe(..) => unreachable!("a pipe was replaced by its copy"),
        }
    }

    fn keep_copy(&mut self) -> Result<()> {
        if let Body::Pipe(_, copy) = &mut self.body {
            copy.insert(tempfile::tempfile_in(&self.scratch)?).write_all(&self.head)?;
        }
        Ok(())
    }

    fn switch_to_copy(&mut self) -> Result<()> {
        if let Body::Pipe(rest, copy) = &mut self.body
            && let Some(mut copy) = copy.take()
        {
            io::copy(rest, &mut copy)?;
            self.body = Body::File(copy);
        }
        Ok(())
    }

    fn pass(&mut self, label: &'static str) -> Result<impl BufRead + use<'_>> {
        let mut total = None;
        if let Body::File(file) = &mut self.body {
            file.seek(io::SeekFrom::Start(self.head.len() as u64))?;
            total = Some(file.metadata()?.len());
        }
        let head = &self.head[self.head.len() - self.head().len()..];
        let input = head.chain(&mut self.body);
        Ok(BufReader::with_capacity(
            HEAD_BYTES,
            Watched { input, done: 0, progress: Progress::new(label, total) },
        ))
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(buffer),
            Self::Pipe(pipe, copy) => {
                let len = pipe.read(buffer)?;
                if len == 0 {
                    // A terminal would wait for a second end of input.
                    *pipe = Box::new(io::empty());
                }
                copy.as_mut().map_or(Ok(()), |copy| copy.write_all(&buffer[..len]))?;
                Ok(len)
            }
        }
    }
}

struct Watched<R> {
    input: R,
    done: u64,
    progress: Progress,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.input.read(buffer)?;
        self.done += len as u64;
        self.progress.show(self.done);
        Ok(len)
    }
}
