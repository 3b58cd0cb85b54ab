//! Keeps a few of a folder's files open, and opens the others when they are read.

use std::fs::File;
use std::io;
use std::sync::Arc;

use super::source::ReadAt;

/// Far below the 256 or 1,024 descriptors that a process gets by default.
const MOST_OPEN_FILES: usize = 64;

#[derive(Clone)]
pub struct Pool(Arc<quick_cache::sync::Cache<u64, Arc<File>>>);

impl Pool {
    pub fn new() -> Self {
        Self(Arc::new(quick_cache::sync::Cache::new(MOST_OPEN_FILES)))
    }

    pub fn source(&self, number: u64, open: Opener) -> Arc<dyn ReadAt> {
        Arc::new(Pooled { pool: self.clone(), number, open })
    }
}

/// Opens the same file each time, whatever has happened to the working directory.
pub type Opener = Box<dyn Fn() -> io::Result<File> + Send + Sync>;

struct Pooled {
    pool: Pool,
    number: u64,
    open: Opener,
}

impl Pooled {
    fn file(&self) -> io::Result<Arc<File>> {
        self.pool.0.get_or_insert_with(&self.number, || (self.open)().map(Arc::new))
    }
}

impl ReadAt for Pooled {
    fn size(&self) -> io::Result<u64> {
        self.file()?.size()
    }

    fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.file()?.fill_at(buffer, offset)
    }
}
