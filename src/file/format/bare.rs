//! A bare file: slotted pages and nothing else, as MuduDB writes them.
//!
//! It has no directory, so the first call that needs row numbers reads every page to make one.

use std::ops::Range;
use std::sync::OnceLock;

use super::index::{self, Entries};
use super::slotted_page::Rules;
use super::version::{Blocked, Facts, PageKind, Post, Span, Version, check_page_size};
use crate::error::{Error, Result};
use crate::file::storage::{Fetch, Window};
use crate::page::PageView;
use crate::tuple::TupleDesc;

pub struct Bare {
    rules: Rules,
    /// The posts around the pages before the first bad one, and the fault of that page.
    counted: OnceLock<(Vec<Post>, Option<Error>)>,
}

impl Bare {
    pub fn new(page_size: usize, schema_hash: Option<u64>) -> Result<Self> {
        let page_size = check_page_size(page_size as u64)? as u64;
        Ok(Self {
            rules: Rules { page_size, is_bare: true, schema_hash },
            counted: OnceLock::new(),
        })
    }

    pub(super) fn facts(&self, file: &impl Fetch, stored: TupleDesc) -> Facts {
        let page_count = self.page_count(file);
        Facts {
            version: 0,
            stored,
            page_size: self.rules.page_size as usize,
            page_count,
            data_pages: 0..page_count,
            data_page_count: page_count,
            data_offset: 0,
            index: None,
            checksum: 0,
        }
    }

    /// Returns the number of pages, including a last page that is cut short.
    fn page_count(&self, file: &impl Fetch) -> u64 {
        file.size().div_ceil(self.rules.page_size)
    }

    fn unlisted(&self, number: u64) -> Span {
        let bytes = self.rules.bytes_of(number..number + 1);
        Span { number, next: number + 1, bytes, rows: 0..0, checksum: None }
    }

    fn counted(&self, file: &impl Fetch) -> &(Vec<Post>, Option<Error>) {
        self.counted.get_or_init(|| {
            let (mut posts, mut rows, mut window) = (Vec::new(), 0, Window::default());
            let mut count = |span: Span| {
                let place = file.slide(&mut window, span.bytes.clone(), file.size())?;
                let page = &file.in_window(&window)[place];
                let checksums = file.compares_checksums();
                file.check_once(span.number, || self.check_rows(page, &span, checksums))?;
                let page = PageView::already_checked(page);
                posts.push(Post::new(rows, span.number, page.stored_checksum()));
                rows += page.len() as u64;
                Ok(())
            };
            let counted = (0..self.page_count(file)).try_for_each(|number| {
                count(self.unlisted(number)).map_err(|error: Error| error.in_page(number))
            });
            posts.push(Post::new(rows, posts.len() as u64, 0));
            (posts, counted.err())
        })
    }
}

impl Version for Bare {
    fn numbered_rows(&self, file: &impl Fetch) -> (u64, Option<&Error>) {
        let (posts, cut) = self.counted(file);
        (posts[posts.len() - 1].row(), cut.as_ref())
    }

    fn span_of_row(&self, file: &impl Fetch, row: u64) -> Result<Span, Blocked> {
        let page = self.counted(file).0.partition_point(|post| post.row() <= row) - 1;
        self.span_of_page(file, page as u64)
    }

    fn span_of_page(&self, _: &impl Fetch, number: u64) -> Result<Span, Blocked> {
        let posts = self.counted.get().and_then(|(posts, _)| posts.get(number as usize..));
        Ok(match posts {
            Some([start, end, ..]) => Span {
                rows: start.row()..end.row(),
                checksum: Some(start.checksum.get()),
                ..self.unlisted(number)
            },
            _ => self.unlisted(number),
        })
    }

    fn check_rows(&self, page: &[u8], span: &Span, checksums: bool) -> Result<()> {
        self.rules.check_rows(page, span, checksums)
    }

    fn entries<'a, F: Fetch>(&self, _: &'a F, _: u64) -> Result<Entries<F::Bytes<'a>>> {
        Err(index::dangling())
    }

    fn follow(&self, _: &impl Fetch, _: u64) -> Result<(Span, usize)> {
        Err(index::dangling())
    }

    fn locator(&self, _: &Span, _: usize) -> Option<u64> {
        None
    }

    fn first_place(&self, _: u64) -> Option<u64> {
        None
    }

    fn locate_page(&self, number: u64) -> (PageKind, Range<u64>) {
        (PageKind::Data, self.unlisted(number).bytes)
    }

    fn check_other(&self, _: &impl Fetch, number: u64, page: &[u8]) -> Result<()> {
        self.check_rows(page, &self.unlisted(number), true)
    }
}
