//! Batches from a scan that only lends its rows: they are gathered first, a batch at a time.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::batcher::{Batcher, Batches, Cut};
use super::origin::{Borrowed, Counted, Origin, Scanning};
use crate::error::{Error, Result};
use crate::file::OwnedScan;
use crate::{TupleDesc, TupleView};

/// Consecutive rows that are valid at all levels.
struct Gathered {
    desc: TupleDesc,
    first_row: u64,
    bytes: Vec<u8>,
    /// Where each starts, and the last one ends.
    bounds: Vec<usize>,
}

impl Origin for Gathered {
    fn batches(&self) -> Borrowed<'_> {
        let rows = self
            .bounds
            .windows(2)
            .map(|row| TupleView::new(&self.desc, &self.bytes[row[0]..row[1]]));
        let rows = Counted::new(&self.desc, rows, self.first_row);
        Box::new(Batcher::new(self.desc.schema(), [&self.desc], rows))
    }
}

pub(super) struct Gatherer {
    scan: OwnedScan,
    is_nested: bool,
    current: Option<Scanning>,
    /// What ended the rows of `current`, and so comes after them.
    fault: Option<Error>,
}

impl Gatherer {
    pub fn new(scan: OwnedScan) -> Self {
        let is_nested = scan.desc().fields().any(|field| field.data_type().is_nested());
        Self { scan, is_nested, current: None, fault: None }
    }

    fn gather(&mut self, cut: Cut) -> Gathered {
        let desc = self.scan.desc().clone();
        let mut rows = Gathered { desc, first_row: 0, bytes: Vec::new(), bounds: vec![0] };
        while rows.bounds.len() == 1
            || (rows.bounds.len() <= cut.rows && rows.bytes.len() < cut.bytes)
        {
            let verified = match self.scan.next_view() {
                None => break,
                Some(Ok(row)) => {
                    rows.bytes.extend_from_slice(row.as_bytes());
                    let verified = if self.is_nested { row.verify() } else { Ok(()) };
                    verified.map_err(|error| self.scan.blame(error))
                }
                Some(Err(fault)) => Err(fault),
            };
            if let Err(fault) = verified {
                self.fault = Some(fault);
                break;
            }
            if rows.bounds.len() == 1 {
                rows.first_row = self.scan.row().unwrap_or(0);
            }
            rows.bounds.push(rows.bytes.len());
        }
        rows
    }
}

impl Batches for Gatherer {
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
