//! Makes batches from a scan that only lends its rows, by first copying a batch's worth of them.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::batcher::{Batches, Cut};
use super::origin::{Borrowed, Kept, Origin, Scanning};
use crate::error::{Error, Result};
use crate::file::{Cursor, Storage, Table};
use crate::{Rows, Schema, TupleDesc, TupleView};

/// A scan whose rows have `PARTS` tuples each, and live only until the next one is asked for.
pub(super) trait Lender<const PARTS: usize>: Send {
    fn next_row(&mut self) -> Option<Result<[TupleView<'_>; PARTS]>>;

    /// The number of the last row.
    fn row(&self) -> Option<u64>;

    /// Adds the location of the last row to `error`.
    fn blame(&self, error: Error) -> Error;
}

impl<S: Storage> Lender<1> for Cursor<Table<S>> {
    #[inline(always)]
    fn next_row(&mut self) -> Option<Result<[TupleView<'_>; 1]>> {
        Some(self.next_view()?.map(|row| [row]))
    }

    fn row(&self) -> Option<u64> {
        Cursor::row(self)
    }

    fn blame(&self, error: Error) -> Error {
        Cursor::blame(self, error)
    }
}

/// Consecutive rows.
struct Gathered<const PARTS: usize> {
    schema: Schema,
    rows: [Rows; PARTS],
    len: usize,
    first_row: u64,
}

impl<const PARTS: usize> Origin for Gathered<PARTS> {
    fn batches(&self) -> Borrowed<'_> {
        let rows = self.first_row..self.first_row + self.len as u64;
        Box::new(Kept::batches(&self.schema, self.rows.each_ref(), rows))
    }
}

pub(super) struct Gatherer<L, const PARTS: usize> {
    scan: L,
    schema: Schema,
    descs: [TupleDesc; PARTS],
    current: Option<Scanning>,
    /// The error that ended the rows of `current`, which is returned after them.
    fault: Option<Error>,
}

impl<L: Lender<PARTS>, const PARTS: usize> Gatherer<L, PARTS> {
    /// The tuples are kept under `descs`, one of which shows each field of `schema`.
    pub fn new(scan: L, schema: &Schema, descs: [&TupleDesc; PARTS]) -> Self {
        let (schema, descs) = (schema.clone(), descs.map(TupleDesc::clone));
        Self { scan, schema, descs, current: None, fault: None }
    }

    fn gather(&mut self, cut: Cut) -> Gathered<PARTS> {
        let (mut rows, mut len, mut first_row, mut size) =
            (self.descs.each_ref().map(Rows::new), 0, 0, 0);
        while len == 0 || (len < cut.rows && size < cut.bytes) {
            let pushed = match self.scan.next_row() {
                None => break,
                Some(Ok(tuples)) => {
                    size += tuples.iter().map(|tuple| tuple.as_bytes().len()).sum::<usize>();
                    let pushed =
                        rows.iter_mut().zip(tuples).try_for_each(|(rows, it)| rows.push(it));
                    pushed.map_err(|error| self.scan.blame(error))
                }
                Some(Err(fault)) => Err(fault),
            };
            if let Err(fault) = pushed {
                self.fault = Some(fault);
                break;
            }
            if len == 0 {
                first_row = self.scan.row().unwrap_or(0);
            }
            len += 1;
        }
        Gathered { schema: self.schema.clone(), rows, len, first_row }
    }
}

impl<L: Lender<PARTS>, const PARTS: usize> Batches for Gatherer<L, PARTS> {
    fn next_batch(&mut self, schema: &SchemaRef, cut: Cut) -> Option<Result<RecordBatch>> {
        if let Some(batch) = self.current.as_mut().and_then(|rows| rows.next_batch(schema, cut)) {
            return Some(batch);
        }
        self.current = None;
        if self.fault.is_none() {
            let rows = Scanning::of(self.gather(cut));
            if let Some(batch) = self.current.insert(rows).next_batch(schema, cut) {
                return Some(batch);
            }
        }
        self.fault.take().map(Err)
    }
}
