//! Batches from a scan that only lends its rows: they are gathered first, a batch at a time.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::batcher::{Batches, Cut};
use super::origin::{Borrowed, Kept, Origin, Scanning};
use crate::Rows;
use crate::error::{Error, Result};
use crate::file::OwnedScan;

/// Consecutive rows.
struct Gathered {
    rows: Rows,
    first_row: u64,
}

impl Origin for Gathered {
    fn batches(&self) -> Borrowed<'_> {
        Box::new(Kept::batches(&self.rows, self.first_row))
    }
}

pub(super) struct Gatherer {
    scan: OwnedScan,
    current: Option<Scanning>,
    /// What ended the rows of `current`, and so comes after them.
    fault: Option<Error>,
}

impl Gatherer {
    pub fn new(scan: OwnedScan) -> Self {
        Self { scan, current: None, fault: None }
    }

    fn gather(&mut self, cut: Cut) -> Gathered {
        let (mut rows, mut first_row, mut size) = (Rows::new(self.scan.desc()), 0, 0);
        while rows.is_empty() || (rows.len() < cut.rows && size < cut.bytes) {
            let pushed = match self.scan.next_view() {
                None => break,
                Some(Ok(row)) => {
                    size += row.as_bytes().len();
                    rows.push(row).map_err(|error| self.scan.blame(error))
                }
                Some(Err(fault)) => Err(fault),
            };
            if let Err(fault) = pushed {
                self.fault = Some(fault);
                break;
            }
            if rows.len() == 1 {
                first_row = self.scan.row().unwrap_or(0);
            }
        }
        Gathered { rows, first_row }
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
