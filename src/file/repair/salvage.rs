//! Copying the intact rows out of a truncated or damaged file.

use std::fmt;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::census::{Census, Found, Run, for_each_page};
use crate::error::{Error, ErrorKind, Result};
use crate::file::format::{Outline, PageKind};
use crate::file::storage::{Cache, Positioned, ReadAt, Window, open_regular};
use crate::file::write::{FileWriter, WriteOptions};
use crate::limits::MIN_PAGE_BYTES;
use crate::{Dialect, Schema, TupleDesc, TupleOptions, TupleView};

/// Recovers the intact rows of a damaged or truncated `.tv` file, even one that no longer opens.
///
/// Pages are found at any offset, even if bytes were inserted or lost before them. A row is
/// recovered if its page is intact and belongs to this file, and the row is valid down to its
/// innermost values. Where the file's page directory has survived, it must also list exactly that
/// page.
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
/// assert_eq!((writer.finish()?, losses.from_row), (402, Some(402)));
/// # Ok::<(), tupleview::Error>(())
/// ```
pub struct Salvage {
    path: Option<PathBuf>,
    source: Arc<dyn ReadAt>,
    file: Positioned,
    census: Census,
    fingerprint: u64,
    /// Which original file to recover, in case several files were concatenated.
    chosen: u64,
    root: Option<Found>,
    key: Vec<String>,
}

/// The rows that a [`Salvage`] could not copy, identified by their numbers in the damaged file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Losses {
    /// The ranges of lost rows, in ascending order. No two ranges overlap or touch.
    pub rows: Vec<Range<u64>>,
    /// This is `Some` if the end of the file is missing. Any rows from this number on are then lost
    /// too, and there is no way to tell how many there were.
    pub from_row: Option<u64>,
    /// The number of intact data pages that were not copied, because they belong to another file,
    /// or repeat or contradict pages that were copied. Possible pages that the search skipped, in
    /// order to stay within linear time, are counted here too.
    pub stray_pages: u64,
}

impl Losses {
    /// Returns `true` if every row was copied and there were no [stray pages](Self::stray_pages).
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.from_row.is_none() && self.stray_pages == 0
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
    /// Opens a file and reads all of it, to find the pages that are intact.
    ///
    /// # Errors
    /// Fails if the file cannot be opened, if it has a newer format than this release can read, or
    /// if it contains no intact page of a `.tv` file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = open_regular(path).map_err(|cause| Error::io("open the file", &cause));
        let surveyed = file.and_then(|file| Self::survey(Arc::new(file), Some(path.into())));
        surveyed.map_err(|error| error.in_file(path))
    }

    /// Does what [`open`](Self::open) does, for bytes in memory or a source of your own.
    ///
    /// # Errors
    /// Fails if the source cannot be read, is of a later version, or has no intact page.
    pub fn open_from(source: impl ReadAt + 'static) -> Result<Self> {
        Self::survey(Arc::new(source), None)
    }

    fn survey(source: Arc<dyn ReadAt>, path: Option<PathBuf>) -> Result<Self> {
        let file = Positioned::new(source.clone(), &Cache::new(0))?;
        let mut census = Census::take(&file)?;
        let roots =
            || census.landmarks.iter().filter(|(_, found)| found.page.kind == PageKind::Root);
        // A root page that ends where it says the file ends identifies the file. Without one, the
        // fingerprint on the most pages wins, so that stray pages of another file are ignored.
        let in_place = roots().find(|(_, root)| root.page.file_size == Some(root.bytes.end));
        let winner =
            census.votes.iter().max_by_key(|(_, (votes, _))| votes).map(|(&owner, _)| owner);
        let fingerprint = (in_place.map(|(_, root)| root.page.owner).or(winner))
            .ok_or_else(|| Error::corrupt("it has no whole page of a .tv file"))?;
        let root = in_place.or_else(|| roots().find(|(_, root)| root.page.owner == fingerprint));
        let first =
            census.runs.iter().find(|run| run.owner == fingerprint).map_or(0, |run| run.file);
        let (chosen, root) = root.map_or((first, None), |(file, root)| (*file, Some(root.clone())));
        census.runs.sort_by_key(|run| (run.rows.start, run.file != chosen));

        let mut this =
            Self { path, source, file, census, fingerprint, chosen, root, key: Vec::new() };
        match this.outline(this.stored_desc()) {
            Some(Err(later)) if is_of_later_release(&later) => return Err(later),
            Some(Ok(outline)) => {
                let fields = outline.index.iter().flat_map(|index| index.key.desc.schema());
                this.key = fields.map(|field| field.name().into()).collect();
            }
            _ => {}
        }
        Ok(this)
    }

    /// Opens the file through its root page, if one was found. If the root has moved, all reads are
    /// shifted by the same distance, because the pages just before it most likely moved with it.
    fn outline(&self, desc: Option<&TupleDesc>) -> Option<Result<Outline<Positioned>>> {
        let Found { page, bytes, .. } = self.root.as_ref()?;
        let size = page.file_size.unwrap_or(bytes.end);
        let source = Shifted { file: Arc::clone(&self.source), size, end: bytes.end };
        let describe = |_: Result<&[u8]>| desc.cloned().ok_or_else(|| self.mismatch());
        let storage = Positioned::new(Arc::new(source), &Cache::new(16 << 20));
        Some(storage.and_then(|storage| Outline::open(storage, None, describe)))
    }

    /// Returns the descriptor stored in the file, or `None` if no copy of it is intact.
    pub fn stored_desc(&self) -> Option<&TupleDesc> {
        self.census.descs.get(&self.fingerprint)
    }

    /// Builds the file's descriptor from its schema, for when no stored copy has survived. It tries
    /// each dialect and padding, and returns the descriptor whose fingerprint the pages carry.
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](ErrorKind::SchemaMismatch) if no descriptor of `schema` has
    /// that fingerprint.
    pub fn desc_for(&self, schema: &Schema) -> Result<TupleDesc> {
        let plain = TupleOptions::new();
        let layouts = [plain.clone().padded(true), plain.clone().dialect(Dialect::MuduDb), plain];
        let descs =
            layouts.iter().filter_map(|options| TupleDesc::with_options(schema, options).ok());
        let stored = self.stored_desc().cloned().filter(|stored| stored.schema() == schema);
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
        Error::from(ErrorKind::SchemaMismatch(why.into())).in_file_if_any(self.path.as_deref())
    }

    fn page_size(&self) -> usize {
        self.census.votes[&self.fingerprint].1.unwrap_or(MIN_PAGE_BYTES)
    }

    /// Returns options for writing the recovered file. They have the damaged file's page size, and
    /// also its key if the root page and a copy of the descriptor are intact.
    ///
    /// On Unix, a file created with these options is readable only by those who can read the
    /// damaged file. After [`open_from`](Self::open_from) there is no such file, so the new file
    /// gets the usual permissions.
    pub fn write_options(&self) -> WriteOptions {
        let mut options = WriteOptions::new().page_size(self.page_size()).key(&self.key);
        options.sources = Vec::from_iter(self.path.clone());
        options
    }

    /// Pushes every intact row to `writer`, in row order, and returns what was lost. Rows that
    /// cannot be read count as lost, and do not cause an error.
    ///
    /// # Errors
    /// Fails if the writer's descriptor is not the one that the pages were written with, or if a
    /// write fails.
    pub fn copy_to<W: Write>(&self, writer: &mut FileWriter<W>) -> Result<Losses> {
        if writer.desc().fingerprint() != self.fingerprint {
            return Err(self.mismatch());
        }
        let (desc, mut window) = (writer.desc().clone(), Window::default());
        let outline = self.outline(Some(&desc)).and_then(Result::ok);
        let row_count = outline.as_ref().map(|outline| outline.numbered_rows().0);
        let mut losses = Losses { stray_pages: self.census.unchecked, ..Losses::default() };
        let (mut next_row, mut last) = (0, None);
        for run in &self.census.runs {
            losses.stray_pages += run.pages;
            for_each_page(&self.file, &mut window, run.bytes.clone(), |found, bytes| {
                let rows = found.page.rows.clone();
                if rows.start < next_row || !self.belongs(&found, run, outline.as_ref()) {
                    return Ok(());
                }
                losses.add(next_row..rows.start);
                for (row, tuple) in rows.clone().zip(found.frame.records(bytes)) {
                    let view = desc.refuse_stamped(tuple).and(TupleView::new(&desc, tuple));
                    match view.and_then(|view| view.verify().map(|()| view)) {
                        Ok(view) => _ = writer.push(view)?,
                        Err(_) => losses.add(row..row + 1),
                    }
                }
                losses.stray_pages = losses.stray_pages.saturating_sub(1);
                (next_row, last) = (rows.end, Some(found));
                Ok(())
            })?;
        }
        match row_count.or_else(|| self.row_count_by_descriptor(last.as_ref(), next_row)) {
            Some(count) => losses.add(next_row..count),
            None => losses.from_row = Some(next_row),
        }
        Ok(losses)
    }

    /// Returns whether a page is a data page of this file. A stale page, left from an earlier file
    /// with the same schema, can be recognized only if the directory survives.
    fn belongs(
        &self,
        Found { page, .. }: &Found,
        run: &Run,
        outline: Option<&Outline<Positioned>>,
    ) -> bool {
        if page.kind != PageKind::Data || page.owner != self.fingerprint || page.rows.is_empty() {
            return false;
        }
        let Some(outline) = outline else { return run.file == self.chosen };
        page.rows.end <= outline.numbered_rows().0
            && match outline.span_of_row(&outline.storage, page.rows.start) {
                Ok(span) => span.rows == page.rows && span.checksum == Some(page.checksum),
                Err(_) => run.file == self.chosen,
            }
    }

    /// Gets the row count from the descriptor page that follows the data. Before format version 3
    /// that page has no count, but its page number can show that no page is missing after `last`.
    fn row_count_by_descriptor(&self, last: Option<&Found>, next_row: u64) -> Option<u64> {
        let own = self.census.landmarks.iter().filter(|(file, _)| *file == self.chosen);
        let own = own.map(|(_, found)| found).filter(|found| found.page.owner == self.fingerprint);
        let descriptor = &own.clone().find(|found| found.page.kind == PageKind::Descriptor)?.page;
        let last = last.or_else(|| own.clone().rfind(|found| found.page.kind == PageKind::Head));
        let next_page = last.map_or(Some(0), |Found { page, bytes, .. }| {
            page.number?.checked_add((bytes.end - bytes.start) / self.page_size() as u64)
        });
        let is_next = descriptor.number.is_some() && descriptor.number == next_page;
        descriptor.row_count.filter(|&count| count >= next_row).or(is_next.then_some(next_row))
    }
}

/// Presents a file of `size` bytes whose contents have moved, so that its end is now at offset
/// `end`.
struct Shifted {
    file: Arc<dyn ReadAt>,
    size: u64,
    end: u64,
}

impl ReadAt for Shifted {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let offset =
            self.end.checked_sub(self.size - offset).ok_or(io::ErrorKind::UnexpectedEof)?;
        self.file.fill_at(buffer, offset)
    }
}

impl fmt::Debug for Salvage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Salvage")
            .field("path", &self.path)
            .field("stored", &self.stored_desc())
            .finish_non_exhaustive()
    }
}

/// Returns whether an intact root page says that a later release wrote the file. The version in a
/// page's own header does not count, because damage can give it any value.
fn is_of_later_release(error: &Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::UnsupportedFormatVersion { format: "file", .. }
            | ErrorKind::UnknownSection { .. }
    )
}
