//! Finds the intact pages of a file, at any offset and without relying on its root page.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::error::Result;
use crate::file::format::{Frame, MOST_DESCRIPTOR_BYTES, PageKind, Whole, describe};
use crate::file::storage::{Fetch, Window};
use crate::kernel::Crc64;
use crate::tuple::TupleDesc;

/// An intact page and its position in the file.
#[derive(Clone)]
pub(super) struct Found {
    pub page: Whole,
    pub frame: Frame,
    pub bytes: Range<u64>,
}

/// Calls `visit` for each intact page that starts in `bytes`.
///
/// Returns the number of offsets that looked like the start of a page but were not checked. The
/// work spent on false starts is capped, because a forged file could otherwise make the search take
/// quadratic time.
pub(super) fn for_each_page(
    file: &impl Fetch,
    window: &mut Window,
    bytes: Range<u64>,
    mut visit: impl FnMut(Found, &[u8]) -> Result<()>,
) -> Result<u64> {
    let (mut offset, end) = (bytes.start, bytes.end);
    let (mut waste_left, mut unchecked) = ((end - offset).saturating_mul(4), 0);
    while offset < end {
        let Ok(start) = file.slide(window, offset..end.min(offset + Frame::START_BYTES), end)
        else {
            // Skip only the unreadable sector, since the pages after it may be intact.
            offset = (offset + 1).next_multiple_of(Frame::START_BYTES);
            continue;
        };
        let start = &file.in_window(window)[start];
        let claim =
            Frame::of_start(start).and_then(|frame| Some((frame, frame.claimed_len(start)?)));
        let mut step =
            1 + start[1..].iter().take_while(|&&byte| !Frame::may_start_with(byte)).count() as u64;
        if let Some((frame, len)) = claim.filter(|&(_, len)| len <= end - offset) {
            let (bytes, cost) = (offset..offset + len, len.saturating_sub(Frame::START_BYTES));
            if cost > waste_left {
                unchecked += 1;
            } else if let Ok(place) = file.slide(window, bytes.clone(), end)
                && let Some(page) = frame.identify(&file.in_window(window)[place.clone()])
            {
                visit(Found { page, frame, bytes }, &file.in_window(window)[place])?;
                step = len;
            } else {
                waste_left -= cost;
            }
        }
        offset += step;
    }
    Ok(unchecked)
}

/// Adjacent data pages whose row numbers are consecutive.
pub(super) struct Run {
    pub bytes: Range<u64>,
    pub rows: Range<u64>,
    pub pages: u64,
    pub owner: u64,
    /// Which original file the run belongs to, in case several files were concatenated.
    pub file: u64,
}

/// What was learned from the intact pages of a file.
#[derive(Default)]
pub(super) struct Census {
    pub runs: Vec<Run>,
    /// The head, descriptor and root pages, each with the number of the file that it belongs to.
    pub landmarks: Vec<(u64, Found)>,
    /// The intact descriptors, by fingerprint.
    pub descs: BTreeMap<u64, TupleDesc>,
    /// For each fingerprint, how many pages carry it, and the smallest page size that they state.
    pub votes: BTreeMap<u64, (u64, Option<usize>)>,
    pub unchecked: u64,
}

impl Census {
    pub fn take(file: &impl Fetch) -> Result<Self> {
        let (mut census, mut encoded, mut digest) = (Self::default(), Vec::new(), Crc64::new());
        let (mut number, mut previous) = (0, None::<Found>);
        census.unchecked =
            for_each_page(file, &mut Window::default(), 0..file.size(), |found, bytes| {
                let (page, last) = (&found.page, previous.replace(found.clone()));
                let goes_on = last.as_ref().is_some_and(|last| {
                    (last.page.kind, last.page.owner, last.bytes.end)
                        == (page.kind, page.owner, found.bytes.start)
                });
                let starts_file = |last: Found| {
                    last.page.kind == PageKind::Root
                        || (page.kind == PageKind::Head && last.page.kind != page.kind)
                };
                number += u64::from(last.is_some_and(starts_file));
                match page.kind {
                    PageKind::Data => census.add_rows(&found, number),
                    PageKind::Head | PageKind::Descriptor => {
                        if !goes_on || encoded.len() > MOST_DESCRIPTOR_BYTES {
                            (encoded, digest) = (Vec::new(), Crc64::new());
                        }
                        for part in found.frame.records(bytes) {
                            encoded.extend_from_slice(part);
                            digest.update(part);
                        }
                        if digest.finalize() == page.owner {
                            census.descs.extend(describe(&encoded).map(|desc| (page.owner, desc)));
                            (encoded, digest) = (Vec::new(), Crc64::new());
                        }
                    }
                    PageKind::Root => {}
                    _ => return Ok(()),
                }
                let (votes, page_size) = census.votes.entry(page.owner).or_default();
                (*votes, *page_size) =
                    (*votes + 1, page_size.iter().copied().chain(page.page_size).min());
                if page.kind != PageKind::Data {
                    census.landmarks.push((number, found));
                }
                Ok(())
            })?;
        Ok(census)
    }

    fn add_rows(&mut self, Found { page, bytes, .. }: &Found, file: u64) {
        match self.runs.last_mut() {
            Some(run)
                if (run.bytes.end, run.rows.end, run.owner)
                    == (bytes.start, page.rows.start, page.owner) =>
            {
                (run.bytes.end, run.rows.end, run.pages) =
                    (bytes.end, page.rows.end, run.pages + 1);
            }
            _ => self.runs.push(Run {
                bytes: bytes.clone(),
                rows: page.rows.clone(),
                pages: 1,
                owner: page.owner,
                file,
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use bytes::Bytes;

    use super::Census;
    use crate::file::storage::{Cache, Positioned, ReadAt};

    struct Counting(Bytes, AtomicUsize);

    impl ReadAt for Counting {
        fn size(&self) -> io::Result<u64> {
            self.0.size()
        }

        fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
            self.1.fetch_add(buffer.len(), Relaxed);
            self.0.fill_at(buffer, offset)
        }
    }

    #[test]
    fn pages_that_all_claim_the_rest_of_the_file_cost_linear_work() {
        let header = |left: u32| {
            let mut page =
                [*b"TVP3", [0; 4], (left * 512).to_le_bytes(), (!(left * 512)).to_le_bytes()]
                    .concat();
            page.resize(512, b'D');
            page
        };
        let bytes = Vec::from_iter((1..=4000).rev().flat_map(header));
        let source = Arc::new(Counting(bytes.into(), 0.into()));
        let census =
            Census::take(&Positioned::new(source.clone(), &Cache::new(0)).unwrap()).unwrap();
        assert!(source.1.load(Relaxed) <= 7 * source.0.len() && census.unchecked > 3000);
    }
}
