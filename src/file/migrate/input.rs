//! What a migration reads: a file in memory, or a folder.

use crate::error::Result;
use crate::file::dataset::Dataset;
use crate::file::tuple_file::TupleFile;
use crate::{Schema, TupleDesc, TupleView};

pub(super) trait Input {
    /// The descriptor, the key and the page size.
    fn outline(&self) -> (&TupleDesc, Option<&Schema>, usize);

    /// Stops at the first error. The outer one of `visit` is the row's fault, and gets its place.
    fn each(&self, visit: impl FnMut(TupleView<'_>) -> Result<Result<()>>) -> Result<()>;
}

impl Input for TupleFile {
    fn outline(&self) -> (&TupleDesc, Option<&Schema>, usize) {
        (self.desc(), self.key(), self.page_size())
    }

    fn each(&self, mut visit: impl FnMut(TupleView<'_>) -> Result<Result<()>>) -> Result<()> {
        let mut scan = self.scan();
        while let Some(row) = scan.next() {
            visit(row?).map_err(|error| scan.blame(error))??;
        }
        Ok(())
    }
}

impl Input for Dataset {
    fn outline(&self) -> (&TupleDesc, Option<&Schema>, usize) {
        (self.desc(), self.key(), self.newest().page_size())
    }

    fn each(&self, mut visit: impl FnMut(TupleView<'_>) -> Result<Result<()>>) -> Result<()> {
        let mut scan = self.scan();
        while let Some(row) = scan.next_view() {
            visit(row?).map_err(|error| scan.blame(error))??;
        }
        Ok(())
    }
}
