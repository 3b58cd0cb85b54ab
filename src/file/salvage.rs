//! Copying what is whole out of a file that is cut or damaged.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cache::{Cache, Cached};
use super::census::{Census, for_each_page};
use super::fetch::Rules;
use super::mark::PageKind;
use super::outline::{Known, Outline};
use super::root::{Contents, find_root};
use super::source::size_of_source;
use super::writer::{FileWriter, WriteOptions};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::MIN_PAGE_BYTES;
use crate::page::PageView;
use crate::{Dialect, Schema, TupleDesc, TupleOptions, TupleView};

/// A `.tv` file that may not open, and what can still be learned from its pages.
///
/// A row is taken if its page's checksum is right, the page is in its place and of this schema, any
/// directory that survives lists that very page, and the row is valid at all levels.
///
/// ```
/// use tupleview::TupleDesc;
/// use tupleview::file::{Salvage, WriteOptions};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let (path, new) = (folder.path().join("cut.tv"), folder.path().join("new.tv"));
/// # let mut writer = WriteOptions::new().stream(Vec::new(), &TupleDesc::new(&"n:i64".parse()?)?)?;
/// # (0..1000_i64).try_for_each(|n| writer.push_bytes(&n.to_le_bytes()).map(drop))?;
/// # std::fs::write(&path, &writer.into_inner()?[..5000]).unwrap();
/// let damaged = Salvage::open(&path)?;
/// let desc = match damaged.stored_desc() {
///     Some(desc) => desc.clone(),
///     None => damaged.desc_for(&"n:i64".parse()?)?,
/// };
/// let mut writer = damaged.write_options().create(&new, &desc)?;
/// let losses = damaged.copy_to(&mut writer)?;
/// assert_eq!((writer.finish()?, losses.from_row), (98, Some(98)));
/// # Ok::<(), tupleview::Error>(())
/// ```
pub struct Salvage {
    path: PathBuf,
    pages: Cached,
    fingerprint: u64,
    stored: Option<TupleDesc>,
    contents: Option<Contents>,
    key: Vec<String>,
}

/// The rows that a [`Salvage`] could not copy, by their numbers in the damaged file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Losses {
    /// In order, and apart.
    pub rows: Vec<Range<u64>>,
    /// If the end is gone: any rows from this one on are lost too, and nothing says how many.
    pub from_row: Option<u64>,
}

impl Losses {
    /// Whether every row was copied.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.from_row.is_none()
    }

    fn add(&mut self, rows: Range<u64>) {
        match self.rows.last_mut() {
            _ if rows.is_empty() => {}
            Some(last) if last.end == rows.start => last.end = rows.end,
            _ => self.rows.push(rows),
        }
    }
}

impl Salvage {
    /// Looks for the root and the descriptor. Unless it finds both, it reads the whole file for them.
    ///
    /// # Errors
    /// The file cannot be opened, is of a later version, or has no whole page of a `.tv` file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::survey(path.as_ref()).map_err(|error| error.in_file(path.as_ref()))
    }

    fn survey(path: &Path) -> Result<Self> {
        let source =
            Arc::new(File::open(path).map_err(|cause| Error::io("open the file", &cause))?);
        let size = size_of_source(&*source)?;
        let unknown =
            Rules { page_size: MIN_PAGE_BYTES, bare: false, checksums: true, schema_hash: None };
        let root = find_root(&*source, size, true).ok();
        let mut pages = Cached {
            source,
            size,
            rules: root.unwrap_or(unknown),
            cache: Cache::new(4 << 20),
            number: 0,
        };
        let contents = match root.map(|_| Contents::read(&pages)) {
            Some(Err(later)) if is_of_later_release(&later) => return Err(later),
            read => read.and_then(Result::ok),
        };
        let outline =
            contents.as_ref().and_then(|_| Outline::read(&pages, None, &mut Known::new()).ok());
        let key = outline
            .iter()
            .filter_map(Outline::key)
            .flatten()
            .map(|field| field.name().into())
            .collect();
        let stored = match outline {
            Some(outline) => Some(outline.stored),
            None => {
                let census = Census::take(&pages)?;
                if contents.is_none() {
                    pages.rules = census
                        .rules()
                        .ok_or_else(|| Error::corrupt("it has no whole page of a .tv file"))?;
                }
                pages.rules.schema_hash.and_then(|hash| census.descs.get(&hash).cloned())
            }
        };
        let fingerprint = pages.rules.schema_hash.expect("a root or a page has given it");
        Ok(Self { path: path.into(), pages, fingerprint, stored, contents, key })
    }

    /// The file's descriptor, if a copy of it is whole.
    pub fn stored_desc(&self) -> Option<&TupleDesc> {
        self.stored.as_ref()
    }

    /// The descriptor of `schema`, in whichever dialect and padding has the fingerprint that the pages carry.
    ///
    /// # Errors
    /// [`SchemaMismatch`](ErrorKind::SchemaMismatch) if none has.
    pub fn desc_for(&self, schema: &Schema) -> Result<TupleDesc> {
        let plain = TupleOptions::new();
        let layouts = [plain.clone().padded(true), plain.clone().dialect(Dialect::MuduDb), plain];
        let descs =
            layouts.iter().filter_map(|options| TupleDesc::with_options(schema, options).ok());
        let stored = self.stored.clone().filter(|stored| stored.schema() == schema);
        descs
            .chain(stored)
            .find(|desc| desc.fingerprint() == self.fingerprint)
            .ok_or_else(|| self.mismatch())
    }

    fn mismatch(&self) -> Error {
        let why = format!(
            "it is not the schema that the pages were written under, whose fingerprint is {:#018x}",
            self.fingerprint
        );
        Error::from(ErrorKind::SchemaMismatch(why.into())).in_file(&self.path)
    }

    /// The file's page size and, if its root and descriptor are whole, its key.
    pub fn write_options(&self) -> WriteOptions {
        WriteOptions::new().page_size(self.pages.rules.page_size).key(&self.key)
    }

    /// Pushes every row that is whole, in order and in linear time. What cannot be read counts as lost.
    ///
    /// # Errors
    /// The writer's descriptor is not that of the pages, or a write fails.
    pub fn copy_to<W: Write>(&self, writer: &mut FileWriter<W>) -> Result<Losses> {
        if writer.desc().fingerprint() != self.fingerprint {
            return Err(self.mismatch());
        }
        let (rules, desc) = (&self.pages.rules, writer.desc().clone());
        // The next row, the page that it belongs in, and whether that page holds no rows any more.
        let (mut losses, mut next_row, mut next_page, mut has_ended) =
            (Losses::default(), 0, 0, false);
        let row_count = self.contents.as_ref().map(|contents| contents.directory.end().row());
        for_each_page(&self.pages, |offset, kind, page| {
            let number = offset / rules.page_size as u64;
            if !offset.is_multiple_of(rules.page_size as u64)
                || rules.check_belongs(*page, number, kind).is_err()
            {
                return Ok(());
            }
            let end = number + (page.as_bytes().len() / rules.page_size) as u64;
            let rows = rows_of(page).filter(|rows| {
                kind == PageKind::Data
                    && rows.start >= next_row
                    && rows.end <= row_count.unwrap_or(u64::MAX)
            });
            match rows.filter(|rows| self.may_be_listed(page, number, rows.start)) {
                Some(rows) => {
                    losses.add(next_row..rows.start);
                    for (row, (_, tuple)) in rows.clone().zip(page.records()) {
                        let view = desc.refuse_stamped(tuple).and(TupleView::new(&desc, tuple));
                        match view.and_then(|view| view.verify().map(|()| view)) {
                            Ok(view) => _ = writer.push(view)?,
                            Err(_) => losses.add(row..row + 1),
                        }
                    }
                    (next_row, next_page, has_ended) = (rows.end, end, false);
                }
                None if kind == PageKind::Head => next_page = end,
                None => has_ended |= kind == PageKind::Descriptor && number == next_page,
            }
            Ok(())
        })?;
        match row_count {
            Some(count) => losses.add(next_row..count),
            None => losses.from_row = (!has_ended).then_some(next_row),
        }
        Ok(losses)
    }

    /// It is false for a stale or foreign page, if the directory can tell.
    fn may_be_listed(&self, page: PageView<'_>, number: u64, first_row: u64) -> bool {
        let span = self
            .contents
            .as_ref()
            .and_then(|contents| contents.directory.span_of_row(&self.pages, first_row).ok());
        span.is_none_or(|span| {
            span[0].page() == number && self.pages.rules.check_listed(*page, &span).is_ok()
        })
    }
}

impl fmt::Debug for Salvage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Salvage")
            .field("path", &self.path)
            .field("stored", &self.stored)
            .finish_non_exhaustive()
    }
}

/// Whether a root that is whole says so. In a damaged one the page's own version can be anything.
fn is_of_later_release(error: &Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::UnsupportedFormatVersion { format: "file", .. }
            | ErrorKind::UnknownSection { .. }
    )
}

/// The tuple ids of a data page are the numbers of its rows.
fn rows_of(page: PageView<'_>) -> Option<Range<u64>> {
    let first = page.slot(0).ok()?.tuple_id();
    let rows = first..first.checked_add(page.len() as u64)?;
    page.slots().map(|slot| slot.tuple_id()).eq(rows.clone()).then_some(rows)
}
