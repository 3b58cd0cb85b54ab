//! The pages of a file that are whole in themselves, found with no help from a root.

use std::collections::BTreeMap;

use super::cache::Cached;
use super::fetch::Rules;
use super::format::check_page_size;
use super::mark::{PageKind, PageMark};
use super::source::fill;
use crate::error::Result;
use crate::layout::descriptor::{CRC, Descriptor};
use crate::limits::{MAX_SCHEMA_BYTES, MIN_PAGE_BYTES};
use crate::page::{PageView, RawPage};
use crate::tuple::TupleDesc;

/// Visits whatever is a whole, marked page in itself, with its offset.
pub(super) fn for_each_page(
    file: &Cached,
    mut visit: impl FnMut(u64, PageKind, PageView<'_>) -> Result<()>,
) -> Result<()> {
    const STEP: u64 = MIN_PAGE_BYTES as u64;
    // Every step of a forged file could claim to start a huge page.
    let (mut offset, mut waste_left, mut bytes) = (0, file.size.saturating_mul(4), Vec::new());
    while offset + STEP <= file.size {
        bytes.resize(MIN_PAGE_BYTES, 0);
        let start =
            fill(&*file.source, &mut bytes, offset).and_then(|()| RawPage::new(&bytes)).ok();
        let claim =
            start.and_then(|start| Some((PageMark::of(start)?.kind?, start.header().lsn())));
        let fits = |len: u64| {
            len > 0
                && len.is_multiple_of(STEP)
                && len <= (file.size - offset).min(waste_left).min(u32::MAX.into())
        };
        let mut step = STEP;
        if let Some((kind, len)) = claim.filter(|&(_, len)| fits(len)) {
            bytes.resize(len as usize, 0);
            match fill(&*file.source, &mut bytes[MIN_PAGE_BYTES..], offset + STEP)
                .and_then(|()| PageView::checked(&bytes, true))
            {
                Ok(page) => step = visit(offset, kind, page).map(|()| len)?,
                Err(_) => waste_left -= len - STEP,
            }
        }
        offset += step;
    }
    Ok(())
}

/// What the whole pages of a file say, where its root cannot.
#[derive(Default)]
pub(super) struct Census {
    hashes: BTreeMap<u64, u64>,
    page_sizes: BTreeMap<usize, u64>,
    /// By fingerprint.
    pub descs: BTreeMap<u64, TupleDesc>,
}

impl Census {
    pub fn take(file: &Cached) -> Result<Self> {
        let (mut census, mut encoded, mut digest, mut expected) =
            (Self::default(), Vec::new(), CRC.digest(), None);
        for_each_page(file, |offset, kind, page| {
            let (header, len) = (page.header(), page.as_bytes().len() as u64);
            *census.hashes.entry(header.schema_hash()).or_default() += 1;
            // The first page may be an oversized one, so any other counts for more.
            let (size, votes) =
                offset.checked_div(header.page_id()).map_or((len, 1), |size| (size, 2));
            check_page_size(size)
                .into_iter()
                .for_each(|size| *census.page_sizes.entry(size).or_default() += votes);
            if matches!(kind, PageKind::Head | PageKind::Descriptor) {
                if expected.replace((kind, offset + len)) != Some((kind, offset))
                    || encoded.len() > 2 * MAX_SCHEMA_BYTES
                {
                    (encoded, digest) = (Vec::new(), CRC.digest());
                }
                for (_, part) in page.records() {
                    encoded.extend_from_slice(part);
                    digest.update(part);
                }
                if digest.clone().finalize() == header.schema_hash() {
                    let desc = Descriptor::read(&encoded).and_then(TupleDesc::described);
                    census.descs.extend(desc.map(|desc| (header.schema_hash(), desc)));
                    expected = None;
                }
            }
            Ok(())
        })?;
        Ok(census)
    }

    /// A page of another file is outvoted.
    pub fn rules(&self) -> Option<Rules> {
        fn winner<T: Copy>(votes: &BTreeMap<T, u64>) -> Option<T> {
            votes.iter().max_by_key(|&(_, votes)| votes).map(|(&choice, _)| choice)
        }
        let page_size = winner(&self.page_sizes).unwrap_or(MIN_PAGE_BYTES);
        Some(Rules {
            page_size,
            bare: false,
            checksums: true,
            schema_hash: Some(winner(&self.hashes)?),
        })
    }
}
