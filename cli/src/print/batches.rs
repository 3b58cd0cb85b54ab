//! Arrow IPC and Parquet.

use std::error::Error;
use std::io::{self, Write};

use arrow_array::RecordBatch;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::options::Form;
use crate::failure::{Failure, Result};
use crate::output::Output;

/// A row group is held in memory until it is whole.
const ROW_GROUP_BYTES: usize = 32 << 20;
/// Each column's dictionary takes tens of kilobytes before it holds a value.
const MAX_DICTIONARY_COLUMNS: usize = 1000;

pub enum BatchWriter<'a> {
    File(FileWriter<&'a mut Output>),
    Stream(StreamWriter<Unfinished<'a>>),
    Parquet(ArrowWriter<&'a mut Output>),
}

impl<'a> BatchWriter<'a> {
    pub fn start(form: Form, schema: SchemaRef, out: &'a mut Output) -> Result<Self> {
        out.refuse_terminal()?;
        match form {
            Form::Parquet if schema.fields().is_empty() => {
                Err(Failure::usage("Parquet cannot hold rows that have no columns"))
            }
            Form::Parquet => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::SNAPPY)
                    .set_dictionary_enabled(
                        schema.flattened_fields().len() <= MAX_DICTIONARY_COLUMNS,
                    );
                ArrowWriter::try_new(out, schema, Some(properties.build()))
                    .map(Self::Parquet)
                    .map_err(failed)
            }
            Form::ArrowStream => {
                let out = Unfinished { out, bytes_ahead: 0 };
                let mut writer = StreamWriter::try_new(out, &schema).map_err(failed)?;
                writer.get_mut().start_next_message().map(|()| Self::Stream(writer))
            }
            _ => FileWriter::try_new(out, &schema).map(Self::File).map_err(failed),
        }
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        match self {
            Self::File(writer) => writer.write(batch).map_err(failed),
            Self::Stream(writer) => {
                writer.write(batch).map_err(failed)?;
                writer.get_mut().start_next_message()
            }
            Self::Parquet(writer) => {
                writer.write(batch).map_err(failed)?;
                if writer.memory_size() > ROW_GROUP_BYTES {
                    writer.flush().map_err(failed)
                } else {
                    Ok(())
                }
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::File(mut writer) => writer.finish().map_err(failed),
            Self::Stream(mut writer) => writer.finish().map_err(failed),
            Self::Parquet(writer) => writer.close().map(drop).map_err(failed),
        }
    }
}

/// An Arrow stream may end after any message, so a reader would take part of one for the whole.
/// This starts the next message at once, so that a stream that stops for any reason is seen to be cut.
pub struct Unfinished<'a> {
    out: &'a mut Output,
    /// Of what the writer will write next.
    bytes_ahead: usize,
}

impl Unfinished<'_> {
    /// Every message starts so, and so does the mark of the end.
    const CONTINUATION: [u8; 4] = [0xff; 4];

    fn start_next_message(&mut self) -> Result<()> {
        self.bytes_ahead = Self::CONTINUATION.len();
        Ok(self.out.write_all(&Self::CONTINUATION).and_then(|()| self.out.flush())?)
    }
}

impl Write for Unfinished<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.bytes_ahead.min(bytes.len());
        self.bytes_ahead -= written;
        self.out.write_all(&bytes[written..]).map(|()| bytes.len())
    }

    /// The writer asks for this between messages.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Looks through the writers' wrappers for a closed pipe.
fn failed(error: impl Error + 'static) -> Failure {
    let mut causes = std::iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    match causes.find_map(|cause| cause.downcast_ref::<io::Error>()) {
        Some(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::data(format_args!("cannot write the output: {error}")),
    }
}
