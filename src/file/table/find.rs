//! Finding rows by key. The index only gives candidates, and each candidate's own key is compared.

use std::collections::VecDeque;
use std::fmt;
use std::iter::{self, FusedIterator};

use super::batch::{BATCH, load_records, load_together};
use super::part::Part;
use super::parts::Table;
use super::storage::Storage;
use crate::error::Result;
use crate::file::format::index::{FileKey, Index, Probe};
use crate::file::storage::Memory;
use crate::key::{Given, KeyValues};

impl<S: Storage> Table<S> {
    /// Returns an iterator over every row whose [key](crate::file::WriteOptions::key) has these
    /// values, in row order. [`Find::row`] gives the number of each row. In a folder, the search
    /// looks in each part whose range of keys includes this key.
    ///
    /// Floats match as in SQL: `0.0` finds `-0.0`, and a NaN finds every NaN.
    ///
    /// ```
    /// use tupleview::TupleDesc;
    /// use tupleview::file::{TupleFile, WriteOptions};
    ///
    /// let desc = TupleDesc::new(&"n:i32".parse()?)?;
    /// let mut writer = WriteOptions::new().key(["n"]).stream(Vec::new(), &desc)?;
    /// [1, 5, 5, 8].into_iter().try_for_each(|n: i32| writer.push_bytes(&n.to_le_bytes()).map(drop))?;
    /// let file = TupleFile::from_bytes(writer.into_inner()?)?;
    /// assert_eq!((file.find((5,))?.count(), file.find((6,))?.count()), (2, 0));
    /// assert_eq!(file.key_range((2,)..=(8,))?, 1..4);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails with [`NoIndex`](crate::ErrorKind::NoIndex) if the table has no key, or if its files
    /// do not all have the same key. Also fails if `key` does not have exactly one suitable value
    /// for each field of the key.
    ///
    /// The iterator yields an error wherever damage could be hiding a row with this key.
    #[inline(always)]
    pub fn find(&self, key: impl KeyValues) -> Result<Find<'_, S>> {
        let (own, mut given) = (self.searchable_key()?, Given::default());
        let (hash, part) = (own.desc.seek(&key, &mut given)?, self.only_part());
        let (candidates, later) = match part {
            Some(only) => (Candidates::new(only, (own, &given, hash)), Vec::new()),
            None => (Candidates::OfHash(Probe::SPENT), self.parts_around(own, &given)),
        };
        Ok(Find {
            table: self,
            part,
            later,
            key: own,
            given,
            hash,
            candidates,
            page: None,
            row: None,
        })
    }

    #[inline(never)]
    fn parts_around(&self, key: &FileKey, given: &Given) -> Vec<usize> {
        self.shared.files.around(|out| key.desc.encode_sought(given, out))
    }

    /// Looks up each of `keys`, and yields the results of [`find`](Self::find) in the same order.
    ///
    /// If the table is a single file in memory, the keys are looked up 32 at a time, so that their
    /// CPU cache misses overlap.
    pub fn find_many<I: IntoIterator<Item: KeyValues>>(
        &self,
        keys: I,
    ) -> impl Iterator<Item = Result<Find<'_, S>>> {
        let (mut keys, mut ready) = (keys.into_iter().fuse(), VecDeque::with_capacity(BATCH));
        iter::from_fn(move || {
            if ready.is_empty() {
                ready.extend(keys.by_ref().take(BATCH).map(|key| self.find(key)));
                if let Some(only) = self.only_part().filter(|it| it.file.storage.keeps_rows()) {
                    load_first_rows(only, ready.make_contiguous());
                }
            }
            ready.pop_front()
        })
    }
}

/// An iterator over the rows that have a given key, returned by [`Table::find`].
#[must_use = "no row is read until this is iterated"]
pub struct Find<'a, S: Storage = Memory> {
    table: &'a Table<S>,
    /// The part that is being searched. `later` has the positions of the remaining parts, in
    /// reverse order.
    part: Option<&'a Part<S>>,
    later: Vec<usize>,
    key: &'a FileKey,
    given: Given,
    hash: u64,
    candidates: Candidates,
    /// The number and bytes of the last candidate's page, kept so that several candidates in one
    /// page do not each read and check it.
    page: Option<(u64, Result<S::Bytes<'a>>)>,
    row: Option<u64>,
}

/// The locators of the rows in one part that may have the key, in order.
enum Candidates {
    OfHash(Probe),
    /// `find_many` has already taken this locator from the probe, and prefetched its row.
    Loaded(u64, Probe),
    /// The part's index hashes floats by their bits, and the key has a zero or a NaN, which has
    /// several bit patterns.
    OfForms(Box<dyn Iterator<Item = Result<u64>> + Send + Sync>),
}

#[inline(always)]
fn index_of<S>(part: &Part<S>) -> &Index {
    part.file.index.as_ref().expect("every part of a table with a key has an index")
}

#[inline(always)]
fn next_locator<S: Storage>(part: &Part<S>, probe: &mut Probe) -> Result<Option<u64>> {
    let file = &*part.file;
    let found = probe.next(
        index_of(part),
        #[inline(always)]
        |place| file.entries(&file.storage, place),
    );
    found.map_err(|error| file.blame(None, error))
}

/// Prefetches the first row of each search. Errors are ignored, because they occur again when the
/// row is read.
#[inline(never)]
fn load_first_rows<S: Storage>(part: &Part<S>, finds: &mut [Result<Find<'_, S>>]) {
    let probe_of = |find: &Find<'_, S>| match find.candidates {
        Candidates::OfHash(probe) => Some(probe),
        _ => None,
    };
    let probes = finds.iter().flatten().filter_map(probe_of);
    load_together(probes.map(|probe| part.file.entries_near(probe.near)));
    let mut locators = [None; BATCH];
    for (first, find) in locators.iter_mut().zip(finds.iter_mut().flatten()) {
        if let Some(mut probe) = probe_of(find)
            && let Ok(Some(locator)) = next_locator(part, &mut probe)
        {
            (*first, find.candidates) = (Some(locator), Candidates::Loaded(locator, probe));
        }
    }
    load_together(locators.iter().flatten().map(|&locator| part.file.posts_of_locator(locator)));
    let place = |locator| part.file.follow(locator).ok().map(|(span, slot)| (part, span, slot));
    load_records(locators.iter().map(|&locator| place(locator?)));
}

impl Candidates {
    #[inline(always)]
    fn new<S: Storage>(part: &Part<S>, (key, given, hash): (&FileKey, &Given, u64)) -> Self {
        let index = index_of(part);
        if !index.unites_floats && key.desc.has_many_forms(given) {
            return Self::of_forms(part, key.desc.hashes_of_forms(given));
        }
        Self::OfHash(index.probe(hash))
    }

    /// Finds the candidates in a part that hashes floats by their bits, where a locator is a row
    /// number. If `hashes` is `None`, there were too many forms to try, so every row is a
    /// candidate.
    #[cold]
    fn of_forms<S: Storage>(part: &Part<S>, hashes: Option<Vec<u64>>) -> Self {
        let Some(hashes) = hashes else {
            return Self::OfForms(Box::new((0..part.file.numbered_rows().0).map(Ok)));
        };
        let rows = hashes.into_iter().flat_map(|hash| {
            let mut probe = index_of(part).probe(hash);
            iter::from_fn(move || next_locator(part, &mut probe).transpose())
        });
        Self::OfForms(match rows.collect::<Result<std::collections::BTreeSet<_>>>() {
            Ok(rows) => Box::new(rows.into_iter().map(Ok)),
            Err(error) => Box::new(iter::once(Err(error))),
        })
    }
}

impl<'a, S: Storage> Find<'a, S> {
    /// Returns the number of the row that was yielded last, which [`Table::get`] accepts. It is
    /// `None` before the first row.
    pub fn row(&self) -> Option<u64> {
        self.row
    }

    /// Returns the row that a locator points to, if it has the key. Fails if the row cannot be read
    /// and might have the key.
    #[inline(always)]
    fn row_at(
        &mut self,
        part: &'a Part<S>,
        locator: u64,
        is_loaded: bool,
    ) -> Result<Option<S::Row<'a>>> {
        if !is_loaded {
            part.file.guess_page(locator);
        }
        let (span, slot) = part.file.follow(locator)?;
        if !is_loaded {
            part.file.guess_record(&span, slot);
        }
        let (at, file) = (span.position(slot), &*part.file);
        let (_, page) = match &mut self.page {
            Some(last) if last.0 == span.number => last,
            other => other.insert((span.number, file.data_page(&span))),
        };
        let page = page.as_ref().map_err(|error| file.blame(at.row, error.clone()))?;
        let bytes = file.record_in(page, at)?;
        let (row, tuple) = (S::row(&part.reading, page, bytes.clone()), &page[bytes]);
        let matches = if row.is_ok() && part.reading.shows_key {
            Ok(self.key.desc.matches_in_place(tuple, &self.given))
        } else {
            part.reading.key_of(tuple).map(|key| self.key.desc.matches(key, &self.given))
        };
        let row = matches.and_then(|matches| matches.then_some(row).transpose());
        if let Ok(Some(_)) = row {
            self.row = at.row.map(|row| part.first_row + row);
        }
        row.map_err(|error| part.file.blame_record(at, error))
    }

    #[inline(never)]
    fn next_part(&mut self) -> Option<Result<()>> {
        Some(self.table.part(self.later.pop()?).map(|part| {
            (self.part, self.page) = (Some(part), None);
            self.candidates = Candidates::new(part, (self.key, &self.given, self.hash));
        }))
    }
}

impl<'a, S: Storage> Iterator for Find<'a, S> {
    type Item = Result<S::Row<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Some(part) = self.part else {
                match self.next_part()? {
                    Ok(()) => continue,
                    Err(error) => return Some(Err(error)),
                }
            };
            let is_loaded = matches!(self.candidates, Candidates::Loaded(..));
            let locator = match &mut self.candidates {
                Candidates::OfHash(probe) => next_locator(part, probe).transpose(),
                &mut Candidates::Loaded(locator, probe) => {
                    self.candidates = Candidates::OfHash(probe);
                    Some(Ok(locator))
                }
                Candidates::OfForms(rows) => rows.next(),
            };
            match locator {
                None => self.part = None,
                Some(Err(error)) => return Some(Err(error)),
                Some(Ok(locator)) => {
                    if let Some(found) = self.row_at(part, locator, is_loaded).transpose() {
                        return Some(found);
                    }
                }
            }
        }
    }
}

impl<S: Storage> FusedIterator for Find<'_, S> {}

impl<S: Storage> fmt::Debug for Find<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Find").field("row", &self.row).finish_non_exhaustive()
    }
}
