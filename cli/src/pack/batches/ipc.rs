//! Arrow IPC: a file, or streams one after another.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, Cursor, Read};
use std::rc::Rc;

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::SchemaRef;

use super::index::RangeIndex;
use super::nanos::{Nanos, candidates};
use super::part::{Part, guarded};
use crate::failure::{Failure, Result};
use crate::pack::input::Input;

const FORMAT: &str = "Arrow";
pub const EMPTY: &str = "the input is empty";
const CONTINUATION: [u8; 4] = [0xff; 4];

pub fn open(file: File) -> Result<Part<'static>> {
    let first = file_reader(&file)?;
    let schema = first.schema();
    if !needs_survey(&schema, false) {
        return Ok(Part::new(FORMAT, schema, None, first));
    }
    let rows = survey(first, None)?;
    Ok(Part::new(FORMAT, schema, Some(rows), file_reader(&file)?))
}

/// The schema that [`open`] gives.
pub fn survey_file(file: File, nanos: &mut Nanos) -> Result<SchemaRef> {
    let reader = file_reader(&file)?;
    let schema = reader.schema();
    let rows = needs_survey(&schema, true).then(|| survey(reader, Some(nanos))).transpose()?;
    Ok(RangeIndex::complete(schema, rows))
}

/// The schema of the first stream.
pub fn survey_streams(input: &mut Input, nanos: &mut Nanos) -> Result<SchemaRef> {
    let (schema, rows) = look_ahead(input, Some(nanos))?;
    Ok(RangeIndex::complete(schema, rows.front().copied()))
}

fn file_reader(file: &File) -> Result<impl RecordBatchReader + use<>> {
    guarded(FORMAT, || FileReader::try_new_buffered(file.try_clone()?, None))
}

/// The schema of the first stream and, if they had to be read for it, the rows of each.
fn look_ahead(
    input: &mut Input,
    mut nanos: Option<&mut Nanos>,
) -> Result<(SchemaRef, VecDeque<u64>)> {
    let mut rows = VecDeque::new();
    // This fails for a schema that is longer than the head.
    let schema = guarded(FORMAT, || StreamReader::try_new(input.head(), None).map(|r| r.schema()));
    if let Some(schema) = schema.ok().filter(|schema| !needs_survey(schema, nanos.is_some())) {
        return Ok((schema, rows));
    }
    let (mut streams, mut first) = (Streams::of(input.first_pass()?, VecDeque::new()), None);
    while let Some(reader) = streams.next_reader()? {
        first.get_or_insert_with(|| reader.schema());
        rows.push_back(survey(reader, nanos.as_deref_mut())?);
    }
    Ok((first.ok_or(Failure::data(EMPTY))?, rows))
}

/// Only an index needs the rows counted, and only nanoseconds need their values looked at.
fn needs_survey(schema: &arrow_schema::Schema, infers: bool) -> bool {
    RangeIndex::is_named(schema) || (infers && !candidates(schema).is_empty())
}

/// Counts the rows.
fn survey(mut reader: impl RecordBatchReader, mut nanos: Option<&mut Nanos>) -> Result<u64> {
    let mut rows = 0;
    while let Some(batch) = guarded(FORMAT, || reader.next().transpose())? {
        rows += batch.num_rows() as u64;
        nanos.iter_mut().for_each(|nanos| nanos.look_at(&batch));
    }
    Ok(rows)
}

pub struct Streams<'a> {
    input: Rc<RefCell<Box<dyn BufRead + 'a>>>,
    /// Those of the streams that are left, if they were counted.
    rows: VecDeque<u64>,
}

/// The input, of which the streams take turns.
struct Turn<'a>(Rc<RefCell<Box<dyn BufRead + 'a>>>);

impl Read for Turn<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().read(buffer)
    }
}

impl<'a> Streams<'a> {
    pub fn open(input: &'a mut Input) -> Result<Self> {
        let (_, rows) = look_ahead(input, None)?;
        Ok(Self::of(input.last_pass()?, rows))
    }

    fn of(input: impl BufRead + 'a, rows: VecDeque<u64>) -> Self {
        Self { input: Rc::new(RefCell::new(Box::new(input))), rows }
    }

    /// The part before must have been read to its end.
    pub fn next_part(&mut self) -> Result<Option<Part<'a>>> {
        let reader = self.next_reader()?;
        Ok(reader.map(|reader| Part::new(FORMAT, reader.schema(), self.rows.pop_front(), reader)))
    }

    fn next_reader(&mut self) -> Result<Option<impl RecordBatchReader + use<'a>>> {
        let mut input = Turn(self.input.clone());
        let Some(start) = guarded(FORMAT, || first_message(&mut input))? else { return Ok(None) };
        // The reader of files checks this, but not that of streams.
        let header = start.strip_prefix(&CONTINUATION).unwrap_or(&start);
        let message = arrow_ipc::root_as_message(&header[size_of::<u32>()..]).ok();
        let schema = message.and_then(|message| message.header_as_schema());
        if schema.is_some_and(|schema| !schema.endianness().equals_to_target_endianness()) {
            let failure = Failure::data("the Arrow stream has the other byte order (endianness)");
            return Err(failure.hint("read it with pyarrow, which converts it, and write it again"));
        }
        guarded(FORMAT, || StreamReader::try_new(Cursor::new(start).chain(input), None)).map(Some)
    }
}

/// A message's marker, length and header, after any empty ones, or `None` at the end of the input.
fn first_message(input: &mut impl Read) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    loop {
        let word_at = bytes.len();
        input.take(size_of::<u32>() as u64).read_to_end(&mut bytes)?;
        match bytes[word_at..] {
            [] if word_at == 0 => return Ok(None),
            [0, 0, 0, 0] => bytes.clear(),
            [0xff, 0xff, 0xff, 0xff] if word_at == 0 => {}
            [a, b, c, d] => {
                input.take(u32::from_le_bytes([a, b, c, d]).into()).read_to_end(&mut bytes)?;
                return Ok(Some(bytes));
            }
            _ => return Err(io::Error::other("the last bytes are no message")),
        }
    }
}
