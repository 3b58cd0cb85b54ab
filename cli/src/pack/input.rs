//! A file or a pipe that can be read twice: once to infer a schema and once to pack.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use flate2::read::MultiGzDecoder;

use crate::console::Progress;
use crate::failure::{Failure, Result};
use crate::lines::BYTE_ORDER_MARK;
use crate::memory;
use crate::output::is_dash;

const HEAD_BYTES: usize = 256 << 10;
const PARQUET_START: &[u8] = b"PAR1\x15";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    Csv,
    Jsonl,
    Parquet,
    Arrow,
}

pub struct Input {
    path: PathBuf,
    pub kind: Kind,
    head: Vec<u8>,
    body: Body,
    /// Where a copy of a pipe goes.
    scratch: PathBuf,
}

enum Body {
    File(File),
    /// What follows the head, and the copy of all that has been read.
    Pipe(Box<dyn Read>, Option<File>),
}

impl Input {
    pub fn open(path: &Path, kind: Option<Kind>, scratch: PathBuf) -> Result<Self> {
        let open = || {
            if is_dash(path) {
                return io::Result::Ok(Body::Pipe(Box::new(io::stdin()), None));
            }
            let mut file = File::open(path)?;
            let is_file = file.metadata()?.is_file();
            Ok(if is_gzip(path) && !(is_file && is_parquet(&mut file)?) {
                Body::Pipe(Box::new(MultiGzDecoder::new(file)), None)
            } else if is_file {
                Body::File(file)
            } else {
                Body::Pipe(Box::new(file), None)
            })
        };
        let mut body = open().map_err(|cause| Failure::usage(cause).at(path.display()))?;
        let mut head = Vec::new();
        let read = (&mut body).take(HEAD_BYTES as u64).read_to_end(&mut head);
        read.map_err(|cause| Failure::data(cause).at(path.display()))?;
        let input = Self { path: path.into(), kind: Kind::Csv, head, body, scratch };
        Ok(Self { kind: kind.unwrap_or_else(|| input.apparent_kind()), ..input })
    }

    pub fn name(&self) -> String {
        name_of(&self.path)
    }

    /// The first bytes, after any byte-order mark.
    pub fn head(&self) -> &[u8] {
        self.head.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(&self.head)
    }

    fn apparent_kind(&self) -> Kind {
        let name = if is_gzip(&self.path) { &self.path.with_extension("") } else { &self.path };
        let extension = name.extension().unwrap_or_default().to_ascii_lowercase();
        let mut marks = self.head().iter().filter(|byte| !byte.is_ascii_whitespace());
        match extension.to_str().unwrap_or_default() {
            "csv" | "tsv" => Kind::Csv,
            "jsonl" | "ndjson" | "json" => Kind::Jsonl,
            "parquet" => Kind::Parquet,
            "arrow" | "arrows" | "feather" | "ipc" => Kind::Arrow,
            _ if self.head.starts_with(PARQUET_START) => Kind::Parquet,
            _ if self.is_arrow_file() || self.is_arrow_stream() => Kind::Arrow,
            _ => match (marks.next(), marks.next()) {
                (Some(b'{'), _) | (Some(b'['), Some(b'{')) => Kind::Jsonl,
                _ => Kind::Csv,
            },
        }
    }

    /// As opposed to JSON Lines.
    pub fn is_json_array(&self) -> bool {
        self.head().trim_ascii_start().starts_with(b"[")
    }

    /// As opposed to an Arrow stream.
    pub fn is_arrow_file(&self) -> bool {
        self.head.starts_with(b"ARROW1\0\0")
    }

    /// The legacy framing has no marker. It starts with a length and the small offset of a
    /// flatbuffer's root, whose zeros no text has.
    fn is_arrow_stream(&self) -> bool {
        matches!(
            self.head[..],
            [0xff, 0xff, 0xff, 0xff, ..]
                | [_, _, _, 0, 4 | 8 | 12 | 16 | 20 | 24 | 28, 0, 0, 0, ..]
        )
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
        // An earlier pass may have made one.
        self.switch_to_copy()?;
        if let Body::Pipe(_, copy) = &mut self.body {
            let file = tempfile::tempfile_in(&self.scratch).map_err(copy_failed)?;
            copy.insert(file).write_all(&self.head).map_err(copy_failed)?;
        }
        Ok(())
    }

    fn switch_to_copy(&mut self) -> Result<()> {
        if matches!(self.body, Body::Pipe(_, Some(_))) {
            io::copy(&mut self.body, &mut io::sink())?;
        }
        if let Body::Pipe(_, copy) = &mut self.body
            && let Some(copy) = copy.take()
        {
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

pub fn name_of(path: &Path) -> String {
    if is_dash(path) { "standard input".into() } else { path.display().to_string() }
}

/// By its name. Spark names Parquet with gzip inside it `.gz.parquet`, which is not this.
fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// Users of pandas name Parquet with gzip inside it `.parquet.gz`.
fn is_parquet(file: &mut File) -> io::Result<bool> {
    let mut start = Vec::new();
    Read::by_ref(file).take(PARQUET_START.len() as u64).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(start == PARQUET_START)
}

/// A full disk is no fault of the input.
fn copy_failed(cause: io::Error) -> io::Error {
    io::Error::other(format!("cannot write a temporary copy of it: {cause}"))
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
                copy.as_mut()
                    .map_or(Ok(()), |copy| copy.write_all(&buffer[..len]))
                    .map_err(copy_failed)?;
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
        memory::allow_for(len as u64);
        Ok(len)
    }
}
