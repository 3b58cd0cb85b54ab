//! What opening a file finds out, wherever its pages come from, and the way from that to a row.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::directory::Directory;
use super::fetch::Fetch;
use super::format::Post;
use super::index::{self, Index};
use super::mark::PageKind;
use super::root::{Contents, read_descriptor};
use crate::error::{Error, ErrorKind, Result};
use crate::layout::descriptor::Descriptor;
use crate::tuple::TupleDesc;

pub(super) struct Outline {
    /// Set at the start for a `.tv` file.
    pub directory: OnceLock<Directory>,
    /// Shows every field.
    pub stored: TupleDesc,
    /// The positions of the data pages. A version 2 has a copy of the descriptor before them.
    pub data_pages: Range<u64>,
    pub descriptor_pages: Range<u64>,
    pub section_pages: Range<u64>,
    pub index: Option<Index>,
    /// 0 for a bare file.
    pub version: u32,
    pub path: Option<PathBuf>,
}

/// Descriptors by their bytes, so that the files of a folder share them.
pub(super) type Known = HashMap<Vec<u8>, TupleDesc>;

/// Where a record lies, for errors.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub row: Option<u64>,
    pub page: u64,
    pub slot: usize,
}

impl Position {
    /// For a `row` that lies between the posts.
    #[inline(always)]
    pub fn of_row(row: u64, [start, _]: &[Post; 2]) -> Self {
        Self { row: Some(row), page: start.page(), slot: (row - start.row()) as usize }
    }
}

impl Outline {
    pub fn of_bare(page_count: u64, stored: TupleDesc, path: Option<&Path>) -> Self {
        let (data_pages, none) = (0..page_count, page_count..page_count);
        let (directory, path) = (OnceLock::new(), path.map(Path::to_owned));
        Self {
            directory,
            stored,
            data_pages,
            descriptor_pages: none.clone(),
            section_pages: none,
            index: None,
            version: 0,
            path,
        }
    }

    /// Reads the root and the descriptor of a `.tv` file.
    pub fn read(pages: &impl Fetch, path: Option<&Path>, known: &mut Known) -> Result<Self> {
        let Contents { version, directory, descriptor_pages, section_pages, sections } =
            Contents::read(pages)?;
        let encoded = read_descriptor(pages, descriptor_pages.clone(), PageKind::Descriptor)?;
        let stored = match known.get(&encoded) {
            Some(stored) => stored.clone(),
            None => {
                let stored = Descriptor::read(&encoded).and_then(TupleDesc::described);
                let stored = stored.map_err(|error| error.in_page(descriptor_pages.start))?;
                known.entry(encoded).or_insert(stored).clone()
            }
        };
        let (rows, page_size) = (directory.end().row(), pages.rules().page_size);
        let index = sections.into_iter().find(|section| section.tag == index::TAG);
        let index = index
            .map(|section| Index::read(&section.body, section.pages, &stored, rows, page_size));
        Ok(Self {
            index: index.transpose().map_err(|error| error.in_page(section_pages.end))?,
            data_pages: directory.start()..descriptor_pages.start,
            directory: directory.into(),
            stored,
            descriptor_pages,
            section_pages,
            version,
            path: path.map(Path::to_owned),
        })
    }

    /// That of a `.tv` file, or of a bare one whose pages have been counted.
    #[inline(always)]
    pub fn listed(&self) -> &Directory {
        self.directory.get().expect("the directory has been read")
    }

    pub fn key(&self) -> Option<&crate::Schema> {
        self.index.as_ref().map(|index| index.key.desc.schema())
    }

    #[inline(always)]
    pub fn span_of_row(&self, pages: &impl Fetch, row: u64) -> Result<[Post; 2]> {
        self.listed()
            .span_of_row(pages, row)
            .map_err(|blocked| self.blame(Some(row), blocked.error))
    }

    /// The checked page of a row, and where the row lies in it.
    #[inline(always)]
    pub fn page_of_row<'a, F: Fetch>(
        &self,
        pages: &'a F,
        row: u64,
    ) -> Result<(F::Bytes<'a>, Position)> {
        let span = self.span_of_row(pages, row)?;
        let page = pages.listed(&span).map_err(|error| self.blame(Some(row), error))?;
        Ok((page, Position::of_row(row, &span)))
    }

    /// A checked data page, and the number of its first row if that is known without an indexing pass.
    #[inline]
    pub fn data_page<'a, F: Fetch>(
        &self,
        pages: &'a F,
        number: u64,
    ) -> Result<(F::Bytes<'a>, Option<u64>)> {
        let found = || {
            if number >= self.data_pages.end {
                return Err(Error::out_of_range("data page", number, self.data_pages.end));
            }
            if number < self.data_pages.start {
                return Err(Error::invalid_input(format!(
                    "page {number} holds the descriptor, and no rows"
                )));
            }
            if pages.rules().bare {
                return Ok((pages.page(number..number + 1, PageKind::Data, |_| Ok(()))?, None));
            }
            let span =
                self.listed().span_of_page(pages, number).map_err(|blocked| blocked.error)?;
            check_starts_page(number, span[0].page())?;
            Ok((pages.listed(&span)?, Some(span[0].row())))
        };
        found().map_err(|error| self.blame(None, error))
    }

    /// A projection of the stored descriptor, or one that is equal to it.
    pub fn accept(&self, desc: &TupleDesc) -> Result<TupleDesc> {
        check_same_tuples(&self.stored, desc)
            .map(|()| desc.clone())
            .map_err(|error| self.blame(None, error))
    }

    #[cold]
    pub fn blame(&self, row: Option<u64>, mut error: Error) -> Error {
        if let Some(row) = row {
            error = error.in_row(row);
        }
        match &self.path {
            Some(path) => error.in_file(path),
            None => error,
        }
    }

    #[cold]
    pub fn blame_record(&self, at: Position, error: Error) -> Error {
        self.blame(at.row, error.in_page(at.page).in_slot(at.slot))
    }
}

pub(super) fn check_starts_page(number: u64, start: u64) -> Result<()> {
    if number == start {
        return Ok(());
    }
    Err(Error::invalid_input(format!("page {number} is only a part of the oversized page {start}")))
}

/// Says where the two differ first.
fn check_same_tuples(stored: &TupleDesc, given: &crate::Layout) -> Result<()> {
    if stored.stores_like(given) {
        return Ok(());
    }
    let why = match stored.stored_schema().first_difference(given.stored_schema()) {
        Some([ours, theirs]) => format!("the file has {ours} where the descriptor has {theirs}"),
        None => {
            "the file has the descriptor's fields, but another dialect, padding or null bits".into()
        }
    };
    Err(ErrorKind::SchemaMismatch(why.into()).into())
}
