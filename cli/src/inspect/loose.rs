//! The pages of a file that does not open: a bare one with no schema, or a `.tv` file with no root.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use indicatif::HumanBytes;
use tupleview::file::PageMark;
use tupleview::limits::MIN_PAGE_BYTES;
use tupleview::page::RawPage;

use super::page;
use super::screen::{Screen, fact, heading};
use crate::console::{self, count};
use crate::failure::{Failure, Result};

pub struct LoosePages<'a> {
    path: &'a Path,
    file: File,
    len: u64,
    page_size: usize,
    is_bare: bool,
}

impl<'a> LoosePages<'a> {
    /// `None` unless the file starts with a page.
    pub fn open(path: &'a Path, bare_page_size: usize) -> Option<Self> {
        let len = path.metadata().ok().filter(|metadata| metadata.is_file())?.len();
        let (mut file, mut first) = (File::open(path).ok()?, [0; MIN_PAGE_BYTES]);
        file.read_exact(&mut first).ok()?;
        let first = RawPage::new(&first).ok().filter(RawPage::has_magic)?;
        let is_bare = PageMark::of(first).is_none();
        Some(Self {
            path,
            file,
            len,
            page_size: own_size(first).unwrap_or(bare_page_size),
            is_bare,
        })
    }

    /// `unopened` is why the file does not open, which for a bare one is no fault.
    pub fn inspect(
        mut self,
        out: &mut Screen,
        number: Option<u64>,
        unopened: Failure,
    ) -> Result<()> {
        let pages = self.len / self.page_size as u64;
        match number {
            Some(number) if number >= pages => {
                return Err(Failure::usage(format_args!(
                    "no page {number}: there are {pages}, numbered from 0"
                )));
            }
            Some(number) => {
                let bytes = self.read(number)?;
                let (page, title) =
                    (RawPage::new(&bytes)?, format!("page {number} of {}", self.path.display()));
                page::draw(out, &title, page, &page.faults(), None)?;
            }
            None => {
                let kind =
                    if self.is_bare { "a bare page file" } else { "a .tv file that does not open" };
                heading(out, self.path.display(), kind)?;
                fact(out, "size", HumanBytes(self.len))?;
                fact(out, "pages", format_args!("{pages} of {} bytes", self.page_size))?;
                if let left @ 1.. = self.len % self.page_size as u64 {
                    fact(out, "left over", count(left, "byte"))?;
                }
            }
        }
        if !self.is_bare {
            return Err(unopened);
        }
        console::note("to see the rows of a bare page file, give --schema and --format");
        Ok(())
    }

    fn read(&mut self, number: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.page_size];
        self.file.seek(SeekFrom::Start(number * self.page_size as u64))?;
        self.file.read_exact(&mut bytes)?;
        let more =
            own_size(RawPage::new(&bytes)?).map_or(0, |size| size.saturating_sub(bytes.len()));
        (&self.file).take(more as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

fn own_size(page: RawPage<'_>) -> Option<usize> {
    PageMark::of(page)?.size
}
