//! The data pages of a file in order, for a scan and for verification.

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

    /// The next page, unchecked. A bad page of the directory is one error for all that it hides.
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
