//! The data pages of a file in order, for a scan and for verification.

use super::frame::Frame;
use super::outline::Outline;
use super::version::{Blocked, Seek, Span, disordered_posts};
use crate::error::Result;
use crate::file::storage::Fetch;

#[derive(Clone)]
pub struct Walk {
    next: Seek,
    /// The offset and the row at which the last listed page ended.
    end: (u64, u64),
    /// Whether the next page must start exactly there, as none has been passed over.
    is_adjacent: bool,
}

impl Walk {
    pub fn from(start: Seek) -> Self {
        Self { next: start, end: (0, 0), is_adjacent: false }
    }

    /// Returns the span of the next data page, without checking the page. A bad directory page
    /// yields one error for all the data pages that it lists.
    #[inline]
    pub fn next<S: Fetch>(&mut self, outline: &Outline<S>, file: &S) -> Option<Result<Span>> {
        let found = match self.next {
            Seek::Row(row) if row < outline.numbered_rows().0 => outline.span_of_row(file, row),
            Seek::Page(page) if page < outline.data_pages.end => outline.span_of_page(file, page),
            _ => return None,
        };
        let was_adjacent = core::mem::take(&mut self.is_adjacent);
        let span = match found {
            Ok(span) => span,
            Err(Blocked { error, resume }) => {
                self.next = resume;
                return Some(Err(error));
            }
        };
        self.next = Seek::Page(span.next);
        if span.checksum.is_some() {
            // Pages that overlap would let a forged directory multiply the work.
            let start = (span.bytes.start, span.rows.start);
            if start.0 < self.end.0 || start.1 < self.end.1 || (was_adjacent && start != self.end) {
                return Some(Err(disordered_posts().in_page(span.number)));
            }
            (self.end, self.is_adjacent) = ((span.bytes.end, span.rows.end), true);
        }
        Some(Ok(span))
    }
}

/// Like a [`Walk`] from the start, but also finds the data pages that a bad directory page hides.
/// It finds each such page from the length of the page before it.
pub struct Sweep {
    walk: Walk,
    /// The page after the one that was found last.
    number: u64,
    /// The offset of the next page. It never decreases, so forged lengths cannot multiply the work.
    offset: u64,
}

impl Sweep {
    pub fn new<S>(outline: &Outline<S>) -> Self {
        let number = outline.data_pages.start;
        Self { walk: Walk::from(Seek::Page(number)), number, offset: outline.data_offset }
    }

    pub fn next<S: Fetch>(&mut self, outline: &Outline<S>, file: &S) -> Option<Result<Span>> {
        let found = self.hidden(outline, file).map(Ok).or_else(|| self.walk.next(outline, file))?;
        Some(found.inspect(|span| {
            (self.number, self.offset) = (span.next, span.bytes.end.max(self.offset));
        }))
    }

    /// The next page that the walk has passed over.
    fn hidden<S: Fetch>(&self, outline: &Outline<S>, file: &S) -> Option<Span> {
        let (&Self { number, offset, .. }, page_size) = (self, outline.page_size as u64);
        if !matches!(self.walk.next, Seek::Page(listed) if number < listed.min(outline.data_pages.end))
        {
            return None;
        }
        let start = Frame::start_at(file, offset).ok()?;
        let claimed = outline.frame.claimed_len(&start).filter(|len| offset + len <= file.size());
        let (len, next) = match (outline.frame, claimed) {
            (Frame::Dense, Some(len)) => (len, number + 1),
            // Nothing says where the next page starts.
            (Frame::Dense, None) => (start.len() as u64, u64::MAX),
            (Frame::Slotted, len) => {
                let len = len.filter(|len| len.is_multiple_of(page_size)).unwrap_or(page_size);
                (len, number + len / page_size)
            }
        };
        Some(Span { number, next, bytes: offset..offset + len, rows: 0..0, checksum: None })
    }
}
