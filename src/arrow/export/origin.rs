//! Where rows come from: the caller's iterator, or a scan that is kept together with what it reads.

use std::iter::Fuse;
use std::ops::{Bound, Range};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::batcher::{Batcher, Batches, Cut, Feed};
use crate::error::{Error, ErrorKind, Result};
use crate::file::{Scan, TupleFile};
use crate::{Format, Layout, Rows, RowsIter, Schema, StructView, View};

/// The caller's rows, numbered by their position.
pub(super) struct Counted<'a, I> {
    layout: &'a Layout,
    rows: Fuse<I>,
    taken: u64,
}

impl<'a, I: Iterator> Counted<'a, I> {
    pub fn new(layout: &'a Layout, rows: I) -> Self {
        Self { layout, rows: rows.fuse(), taken: 0 }
    }
}

impl<'a, F: Format, I: Iterator<Item = Result<View<'a, F>>> + Send> Feed<'a, 1> for Counted<'a, I> {
    fn next_row(&mut self) -> Option<Result<[StructView<'a>; 1]>> {
        let row = self.rows.next()?;
        self.taken += 1;
        let row = row.and_then(|row| {
            if row.layout() == self.layout {
                return Ok([row.as_struct()]);
            }
            let why = "the row has another descriptor; `Rows::push` writes an older one as today's";
            Err(ErrorKind::SchemaMismatch(why.into()).into())
        });
        // An error from a file or a table already has a more useful location.
        let is_placed = |error: &Error| error.row().or(error.page()).is_some();
        Some(row.map_err(|error| if is_placed(&error) { error } else { self.blame(error) }))
    }

    fn blame(&self, error: Error) -> Error {
        error.in_row(self.taken - 1)
    }
}

/// Rows that are held in memory. Each row has one tuple in each element of `tuples`.
pub(super) struct Kept<'a, const PARTS: usize> {
    tuples: [RowsIter<'a>; PARTS],
    /// The numbers of the remaining rows.
    rows: Range<u64>,
}

impl<'a, const PARTS: usize> Kept<'a, PARTS> {
    pub fn batches(
        schema: &Schema,
        tuples: [&'a Rows; PARTS],
        rows: Range<u64>,
    ) -> Batcher<'a, Self, PARTS> {
        let layouts = tuples.map(|rows| &**rows.desc());
        Batcher::new(schema, layouts, Self { tuples: tuples.map(Rows::iter), rows })
    }
}

impl<'a, const PARTS: usize> Feed<'a, PARTS> for Kept<'a, PARTS> {
    const IS_VERIFIED: bool = true;

    #[inline(always)]
    fn next_row(&mut self) -> Option<Result<[StructView<'a>; PARTS]>> {
        self.rows.next()?;
        Some(Ok(self
            .tuples
            .each_mut()
            .map(|it| it.next().expect("every row is whole").as_struct())))
    }

    fn blame(&self, error: Error) -> Error {
        error.in_row(self.rows.start - 1)
    }
}

/// Something that a reader owns and scans.
pub(super) trait Origin: Send + Sync {
    fn batches(&self) -> Borrowed<'_>;
}

pub(super) type Borrowed<'a> = Box<dyn Batches + 'a>;

self_cell::self_cell! {
    pub(super) struct Scanning {
        owner: Box<dyn Origin>,
        #[not_covariant]
        dependent: Borrowed,
    }
}

impl Scanning {
    pub fn of(origin: impl Origin + 'static) -> Self {
        Self::new(Box::new(origin), |origin| origin.batches())
    }
}

impl Batches for Scanning {
    fn next_batch(&mut self, schema: &SchemaRef, cut: Cut) -> Option<Result<RecordBatch>> {
        self.with_dependent_mut(|_, batches| batches.next_batch(schema, cut))
    }
}

/// A table in memory whose rows all have one layout, so that they need no copy.
pub(super) struct FileRows {
    pub file: TupleFile,
    pub range: (Bound<u64>, Bound<u64>),
}

impl Origin for FileRows {
    fn batches(&self) -> Borrowed<'_> {
        let scan = self.file.scan_range(self.range);
        Box::new(Batcher::new(self.file.desc().schema(), [self.file.desc()], scan))
    }
}

impl<'a> Feed<'a, 1> for Scan<'a> {
    #[inline(always)]
    fn next_row(&mut self) -> Option<Result<[StructView<'a>; 1]>> {
        Some(self.next()?.map(|row| [row.as_struct()]))
    }

    fn blame(&self, error: Error) -> Error {
        Scan::blame(self, error)
    }
}
