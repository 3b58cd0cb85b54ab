//! Finding the root of a `.tv` file, and reading it and the descriptor.

use std::ops::Range;

use zerocopy::{FromBytes, FromZeros, IntoBytes};

use super::directory::Directory;
use super::fetch::{Fetch, Rules};
use super::format::{self, Post, Root, Section, VERSIONS};
use super::index;
use super::mark::{PageKind, is_marked};
use super::source::{ReadAt, fill};
use crate::error::{Error, ErrorKind, Result};
use crate::layout::descriptor::checksum;
use crate::limits::MIN_PAGE_BYTES;
use crate::page::{PageView, RawPage, Tailer, compare_checksums};

/// The rules of the file, if its last page says that it is a root. That page's tailer gives its size.
pub(super) fn find_root(source: &dyn ReadAt, size: u64, checksums: bool) -> Result<Rules> {
    let neither = || Error::corrupt("not a .tv file, or one that is cut short");
    if size < MIN_PAGE_BYTES as u64 {
        return Err(neither());
    }
    let (mut tailer, mut start) = (Tailer::new_zeroed(), [0; MIN_PAGE_BYTES]);
    fill(source, tailer.as_mut_bytes(), size - size_of::<Tailer>() as u64)?;
    if let Ok(page_size) = format::check_page_size(tailer.lsn.get())
        && size.is_multiple_of(page_size as u64)
    {
        fill(source, &mut start, size - page_size as u64)?;
        let header = RawPage::new(&start)?.header();
        if header.page_flags() == PageKind::Root.flags() {
            return Ok(Rules {
                page_size,
                bare: false,
                checksums,
                schema_hash: Some(header.schema_hash()),
            });
        }
    }
    fill(source, &mut start, 0)?;
    Err(match RawPage::new(&start)? {
        first if is_marked(first) => {
            Error::corrupt("the .tv file is cut short, or its last page is damaged")
        }
        first if first.has_magic() => {
            Error::invalid_input("this is a bare page file, which needs a descriptor")
        }
        _ => neither(),
    })
}

/// What a root says.
pub(super) struct Contents {
    pub version: u32,
    pub directory: Directory,
    pub descriptor_pages: Range<u64>,
    pub section_pages: Range<u64>,
    pub sections: Vec<Listed>,
}

pub(super) struct Listed {
    pub tag: [u8; 4],
    pub pages: Range<u64>,
    pub body: Vec<u8>,
}

impl Contents {
    pub fn read(pages: &impl Fetch) -> Result<Self> {
        let last = pages.page_count() - 1;
        Self::parse(&pages.unchecked(last..last + 1)?, last, pages.rules())
            .map_err(|error| error.in_page(last))
    }

    fn parse(bytes: &[u8], number: u64, rules: &Rules) -> Result<Self> {
        let page = PageView::checked(bytes, rules.checksums)?;
        let record = page.record(0).map_err(|_| malformed())?;
        // The version comes before all that another version could change.
        let version = u32::from_le_bytes(*record.first_chunk().ok_or_else(malformed)?);
        if !VERSIONS.contains(&version) {
            return Err(ErrorKind::UnsupportedFormatVersion {
                format: "file",
                found: version,
                supported: VERSIONS,
            }
            .into());
        }
        rules.check_belongs(*page, number, PageKind::Root)?;

        let root = Root::ref_from_bytes(record).map_err(|_| malformed())?;
        let most_records = if version == 1 { 2 } else { usize::MAX };
        if !(2..=most_records).contains(&page.len())
            || !(2..=format::max_fanout(rules.page_size)).contains(&(root.fanout.get() as usize))
        {
            return Err(malformed());
        }
        let (section_pages, sections) = sections(page, number)?;
        let top = <[Post]>::ref_from_bytes(page.record(1)?).map_err(|_| malformed())?;
        let data_end = top.last().ok_or_else(malformed)?.page();
        let descriptor_pages =
            format::descriptor_pages(data_end, root.descriptor_len.get(), rules.page_size);
        let data_start =
            if version == 1 { 0 } else { descriptor_pages.end - descriptor_pages.start };
        let (fanout, nodes) = (root.fanout.get().into(), descriptor_pages.end..section_pages.start);
        let directory = Directory::stored(
            top,
            data_start,
            root.data_pages.get(),
            fanout,
            nodes,
            rules.page_size,
        )?;
        Ok(Self { version, directory, descriptor_pages, section_pages, sections })
    }
}

fn malformed() -> Error {
    Error::corrupt("the root page is malformed")
}

/// Their pages end at the root, which is page `number`.
fn sections(root: PageView<'_>, number: u64) -> Result<(Range<u64>, Vec<Listed>)> {
    let (mut end, mut sections) = (number, Vec::new());
    for (_, record) in root.records().skip(2).rev() {
        let (head, body) = Section::ref_from_prefix(record).map_err(|_| malformed())?;
        if head.is_required.get() != 0 && head.tag != index::TAG {
            return Err(ErrorKind::UnknownSection { tag: head.tag }.into());
        }
        let pages = end.checked_sub(head.pages.get()).ok_or_else(malformed)?..end;
        end = pages.start;
        sections.push(Listed { tag: head.tag, pages, body: body.into() });
    }
    Ok((end..number, sections))
}

pub(super) fn read_descriptor(
    pages: &impl Fetch,
    numbers: Range<u64>,
    kind: PageKind,
) -> Result<Vec<u8>> {
    let mut encoded = Vec::new();
    for number in numbers.clone() {
        let page = pages.page(number..number + 1, kind, |_| Ok(()))?;
        PageView::already_checked(&page)
            .records()
            .for_each(|(_, part)| encoded.extend_from_slice(part));
    }
    if let Some(hash) = pages.rules().schema_hash.filter(|_| pages.rules().checksums) {
        compare_checksums("the descriptor's", hash, checksum(&encoded))
            .map_err(|error| error.in_page(numbers.start))?;
    }
    Ok(encoded)
}
