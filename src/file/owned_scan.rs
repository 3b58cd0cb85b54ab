//! The rows of a reader or of a folder, in order.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::{Range, RangeBounds};

use bytes::Bytes;

use super::chunks::Chunks;
use super::dataset::Dataset;
use super::reader::FileReader;
use super::scan::resolve_rows;
use crate::error::{Error, Result};
use crate::{OwnedTuple, TupleBuilder, TupleDesc, TupleView};

impl FileReader {
    /// All rows in order. A bad row or page is one error item, and the scan goes on after it.
    pub fn scan(&self) -> OwnedScan {
        self.scan_range(..)
    }

    /// As [`scan`](Self::scan), for some rows. If `rows` reaches past the last row, the last item is an error.
    pub fn scan_range(&self, rows: impl RangeBounds<u64>) -> OwnedScan {
        Dataset::from(self.clone()).scan_range(rows)
    }
}

impl Dataset {
    /// As [`FileReader::scan`], one file after another.
    pub fn scan(&self) -> OwnedScan {
        self.scan_range(..)
    }

    /// As [`FileReader::scan_range`].
    pub fn scan_range(&self, rows: impl RangeBounds<u64>) -> OwnedScan {
        let later = resolve_rows(rows, Some(self.rows()));
        OwnedScan { table: self.clone(), later, part: 0, chunks: Chunks::default(), builder: None }
    }
}

/// The rows of a [`FileReader`] or a [`Dataset`]. It borrows nothing, holds 256 KiB or one page, and
/// leaves the cache as it is.
///
/// As an iterator it copies each row. [`next_view`](Self::next_view) lends it, which is faster.
#[must_use = "a scan reads nothing until it is iterated"]
pub struct OwnedScan {
    table: Dataset,
    /// The rows after those of the current file.
    later: Range<u64>,
    part: usize,
    chunks: Chunks,
    /// For the rows of an earlier schema.
    builder: Option<TupleBuilder>,
}

impl OwnedScan {
    /// The descriptor of the rows.
    pub fn desc(&self) -> &TupleDesc {
        self.table.desc()
    }

    /// The next row, which lives until the one after it is asked for.
    #[inline(always)]
    pub fn next_view(&mut self) -> Option<Result<TupleView<'_>>> {
        if self.chunks.is_done()
            && let Err(error) = self.next_file()?
        {
            return Some(Err(error));
        }
        let (table, part) = (&self.table, &self.table.parts[self.part]);
        if let Err(error) = self.chunks.advance(&part.reader.opened) {
            return Some(Err(error));
        }
        let tuple = match &part.upgrade {
            None => Ok(self.chunks.record()),
            Some(upgrade) => {
                let builder = self.builder.get_or_insert_with(|| table.builder());
                upgrade.view(self.chunks.record()).and_then(|old| builder.convert(old))
            }
        };
        Some(match tuple {
            Ok(tuple) => TupleView::new(table.desc(), tuple)
                .map_err(|error| blame(&part.reader, &self.chunks, error)),
            Err(error) => Err(blame(&part.reader, &self.chunks, error)),
        })
    }

    #[inline(never)]
    fn next_file(&mut self) -> Option<Result<()>> {
        let Range { start, end } = Some(self.later.clone()).filter(|rows| !rows.is_empty())?;
        self.later.start = end;
        Some(self.table.part_of(start).map(|part| {
            let own = &self.table.parts[part].rows;
            (self.part, self.later.start) = (part, end.min(own.end));
            self.chunks.restart(start - own.start..self.later.start - own.start);
        }))
    }

    /// As [`Scan::blame`](super::Scan::blame): adds to an error where the row that was given last lies.
    pub fn blame(&self, error: Error) -> Error {
        blame(&self.table.parts[self.part].reader, &self.chunks, error)
    }

    /// Among the table's rows, that of the one that was given last.
    #[cfg(feature = "arrow")]
    pub(crate) fn row(&self) -> Option<u64> {
        Some(self.table.parts[self.part].rows.start + self.chunks.position()?.row?)
    }
}

#[cold]
fn blame(file: &FileReader, chunks: &Chunks, error: Error) -> Error {
    match chunks.position() {
        Some(at) => file.opened.outline.blame_record(at, error),
        None => file.opened.outline.blame(None, error),
    }
}

impl Iterator for OwnedScan {
    type Item = Result<OwnedTuple>;

    fn next(&mut self) -> Option<Self::Item> {
        let bytes = self.next_view()?.map(|view| Bytes::copy_from_slice(view.as_bytes()));
        Some(bytes.and_then(|bytes| OwnedTuple::new(self.desc(), bytes)))
    }
}

impl FusedIterator for OwnedScan {}

impl fmt::Debug for OwnedScan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnedScan").field("table", &self.table).finish_non_exhaustive()
    }
}
