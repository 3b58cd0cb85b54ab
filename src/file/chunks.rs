//! The records of one file in order, read many pages at a time and past the cache.

use std::ops::Range;

use super::directory::span;
use super::format::Post;
use super::mark::PageKind;
use super::outline::Position;
use super::reader::Opened;
use super::source::fill;
use crate::error::Result;
use crate::page::PageView;

/// Enough to make a system call cheap, and little enough to stay in the processor's cache.
const CHUNK_BYTES: u64 = 256 << 10;

#[derive(Default)]
pub(super) struct Chunks {
    /// Those that no page has been turned to yet.
    rows: Range<u64>,
    buffer: Vec<u8>,
    /// Around the pages in the buffer, from the first.
    posts: Vec<Post>,
    /// The next of those pages.
    next: usize,
    /// The checked page in the buffer, and its slots that are left.
    page: Range<usize>,
    slots: Range<usize>,
}

impl Chunks {
    /// Keeps the buffer.
    pub fn restart(&mut self, rows: Range<u64>) {
        self.posts.clear();
        (self.rows, self.next, self.slots) = (rows, 0, 0..0);
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.slots.is_empty() && self.rows.is_empty()
    }

    /// For rows that are not done. A bad page is one error.
    #[inline(always)]
    pub fn advance(&mut self, file: &Opened) -> Result<()> {
        if self.slots.is_empty() {
            let row = self.rows.start;
            self.turn_page(file).map_err(|error| file.outline.blame(Some(row), error))?;
        }
        self.slots.start += 1;
        Ok(())
    }

    /// The one that [`Self::advance`] has moved to.
    #[inline(always)]
    pub fn record(&self) -> &[u8] {
        PageView::already_checked(&self.buffer[self.page.clone()])
            .known_record(self.slots.start - 1)
    }

    pub fn position(&self) -> Option<Position> {
        let (post, slot) =
            (self.posts.get(self.next.checked_sub(1)?)?, self.slots.start.checked_sub(1)?);
        Some(Position { row: Some(post.row() + slot as u64), page: post.page(), slot })
    }

    #[inline(never)]
    fn turn_page(&mut self, file: &Opened) -> Result<()> {
        self.slots = 0..0;
        if self.next + 1 >= self.posts.len() {
            self.read_chunk(file)?;
        }
        let (rules, first) = (&file.pages.rules, self.posts[0].page());
        let span @ [start, end] = span(&self.posts[self.next..]);
        let slots = self.rows.start - start.row()..self.rows.end.min(end.row()) - start.row();
        (self.rows.start, self.next) = (end.row(), self.next + 1);
        let offset = |post: &Post| (post.page() - first) as usize * rules.page_size;
        self.page = offset(start)..offset(end);
        let page = rules.check(&self.buffer[self.page.clone()], start.page(), PageKind::Data);
        page.and_then(|page| rules.check_listed(*page, span))
            .map_err(|error| error.in_page(start.page()))?;
        self.slots = slots.start as usize..slots.end as usize;
        Ok(())
    }

    fn read_chunk(&mut self, Opened { pages, outline }: &Opened) -> Result<()> {
        let row = self.rows.start;
        self.restart(self.rows.clone());
        let leaf = outline.listed().leaf_of_row(pages, row).map_err(|blocked| {
            self.rows.start = blocked.end.row();
            blocked.error
        })?;
        let posts = leaf.lead(row).follow(row, Post::row);
        let last_page = posts[0].page() + CHUNK_BYTES / pages.rules.page_size as u64;
        let is_wanted =
            |pair: &&[Post]| pair[0].row() < self.rows.end && pair[1].page() <= last_page;
        let wanted = posts.windows(2).take_while(is_wanted).count().max(1);
        let mut read = |count: usize| {
            let (offset, len) = pages.extent(&(posts[0].page()..posts[count].page()))?;
            self.buffer.resize(len, 0);
            fill(&*pages.source, &mut self.buffer, offset).map(|()| count)
        };
        // The first page may lie before whatever cannot be read.
        match read(wanted).or_else(|_| read(1)) {
            Ok(count) => self.posts.extend(&posts[..=count]),
            Err(error) => {
                self.rows.start = posts[1].row();
                return Err(error.in_page(posts[0].page()));
            }
        }
        Ok(())
    }
}
