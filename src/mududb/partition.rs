//! One pair of a table's files, and the versions of each key in it.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{fmt, iter};

use bytes::Bytes;

use super::chain::Chain;
use super::{KEY, TableDesc, VALUE};
use crate::error::{Error, Result};
use crate::file::{self, Cache, Memory, Positioned, ReadOptions, Storage};
use crate::limits::MIN_PAGE_BYTES as PAGE_BYTES;
use crate::page::{PageView, SLOT_BYTES};

const _: () = assert!(PAGE_BYTES / SLOT_BYTES <= u8::MAX as usize && size_of::<Version>() == 24);

/// Opens one of a table's files. Those that are read by position share the cache.
pub(super) type Opener<S> = fn(&ReadOptions, &Path, &Cache) -> Result<file::Table<S>>;

pub(super) const READ: Opener<Memory> = |options, path, _| options.open(path);

pub(super) const BY_POSITION: Opener<Positioned> = ReadOptions::reader_sharing;

/// # Safety
/// The caller must keep the promise of [`ReadOptions::map`] for every file that the result opens.
#[allow(unsafe_code)]
pub(super) unsafe fn mapping() -> Opener<Memory> {
    // SAFETY: the caller makes the same promise.
    |options, path, _| unsafe { options.map(path) }
}

/// One partition of a table: a key file and a value file, which hold every version of the
/// partition's rows. Most tables have only one partition.
pub struct Partition<S = Memory> {
    pub(super) id: u128,
    pub(super) files: [file::Table<S>; 2],
    /// The checksum that each good page had when the table was opened.
    checksums: [Arc<[u32]>; 2],
}

impl Partition {
    /// Returns the page at `spot`, which must come from a [`Version`]. A page in memory cannot
    /// change after it has been checked, so it is not checked again.
    #[inline(always)]
    pub(super) fn page_in_place(&self, part: usize, spot: Spot) -> PageView<'_> {
        let start = spot.page as usize * PAGE_BYTES;
        PageView::already_checked(&self.files[part].bytes()[start..start + PAGE_BYTES])
    }

    #[inline(always)]
    pub(super) fn record_in_place(&self, part: usize, spot: Spot) -> &[u8] {
        self.page_in_place(part, spot).known_record(spot.slot.into())
    }
}

impl<S: Storage> Partition<S> {
    /// Returns the partition's id, which starts the names of its files. The id is 0 if the table is
    /// not partitioned.
    pub fn id(&self) -> u128 {
        self.id
    }

    /// Returns the key file, which has one key tuple for each insert, update and delete.
    pub fn key_file(&self) -> &file::Table<S> {
        &self.files[KEY]
    }

    /// Returns the value file, which has one value tuple for each insert and update.
    pub fn value_file(&self) -> &file::Table<S> {
        &self.files[VALUE]
    }

    /// Returns the page of a [`Version`]. Fails if the page has changed since the table was opened.
    pub(super) fn page(&self, part: usize, spot: Spot) -> Result<Bytes> {
        let bytes = self.files[part].shared_page(spot.page.into())?;
        let page = PageView::already_checked(&bytes);
        if page.stored_checksum() != self.checksums[part][spot.page as usize]
            || usize::from(spot.slot) >= page.len()
        {
            let why = "the page has changed since the table was opened; stop the server, or read the table into memory";
            return Err(self.files[part].blame(Error::corrupt(why).in_page(spot.page.into())));
        }
        Ok(bytes)
    }

    pub(super) fn record(&self, part: usize, spot: Spot) -> Result<Bytes> {
        let page = self.page(part, spot)?;
        Ok(page.slice_ref(PageView::already_checked(&page).known_record(spot.slot.into())))
    }

    pub(super) fn survey(id: u128, files: [file::Table<S>; 2]) -> Survey<S> {
        let [keys, values] = files.each_ref().map(|file| {
            let (mut versions, mut checksums) = (Vec::new(), vec![0; file.page_count() as usize]);
            let chain = Chain::survey(file, |page| {
                let number = page.header().page_id() as u32;
                checksums[number as usize] = page.stored_checksum();
                versions.extend(page.slots().zip(0..).map(|(slot, index)| Version {
                    tuple_id: slot.tuple_id(),
                    timestamp: slot.timestamp(),
                    spot: Spot { page: number, slot: index },
                    is_ambiguous: false,
                }));
            });
            (versions, chain, checksums.into())
        });
        let partition = Self { id, files, checksums: [keys.2, values.2] };
        let (versions, chains) = (Default::default(), [keys.1, values.1]);
        let mut survey = Survey { partition, versions, chains, failure: OnceLock::new() };
        survey.versions = [survey.sorted(KEY, keys.0), survey.sorted(VALUE, values.0)];
        // Links reveal any other truncation, but a file cut to nothing has no links left.
        for (part, other, why) in [
            (KEY, VALUE, "the value file is not: it was cut"),
            (VALUE, KEY, "the key file is not: it was cut, or every insert failed"),
        ] {
            let file = &survey.partition.files[part];
            if file.page_count() == 0 && !survey.versions[other].is_empty() {
                let fault = Error::corrupt(format!("the file is empty, but {why}"));
                survey.chains[part].lose_all(file.blame(fault));
            }
        }
        survey
    }
}

impl<S> Clone for Partition<S> {
    fn clone(&self) -> Self {
        Self { id: self.id, files: self.files.clone(), checksums: self.checksums.clone() }
    }
}

impl<S> fmt::Debug for Partition<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Partition").field("id", &self.id).finish_non_exhaustive()
    }
}

/// A slot of a good page.
#[derive(Clone, Copy)]
#[repr(Rust, packed)]
pub(super) struct Spot {
    pub page: u32,
    pub slot: u8,
}

#[derive(Clone, Copy)]
pub(super) struct Version {
    tuple_id: u64,
    pub timestamp: u64,
    pub spot: Spot,
    /// Whether the file has differing copies of this version, and the chain does not order them.
    pub is_ambiguous: bool,
}

/// A partition with its pages checked and its records sorted.
pub(super) struct Survey<S> {
    pub partition: Partition<S>,
    versions: [Vec<Version>; 2],
    pub chains: [Chain; 2],
    /// Why a record could not be read a second time. If one could not, no verdict can be trusted.
    pub failure: OnceLock<Error>,
}

impl<S: Storage> Survey<S> {
    pub fn open<T>(
        id: u128,
        desc: &TableDesc,
        [key, value]: [T; 2],
        open: impl Fn(&ReadOptions, T) -> Result<file::Table<S>>,
    ) -> Result<Self> {
        let open = |part: usize, source| {
            let options = ReadOptions::bare(&desc.tuples[part].unprojected()?);
            let options = desc.hashes()[part].into_iter().fold(options, ReadOptions::schema_hash);
            let file = open(&options, source)?;
            if file.page_count() > u32::MAX.into() {
                return Err(file.blame(Error::limit("pages", u32::MAX as usize)));
            }
            Ok(file)
        };
        // Keys are read first, so a write between the two reads shows as an error, not a deletion.
        Ok(Partition::survey(id, [open(KEY, key)?, open(VALUE, value)?]))
    }

    /// Every version in one of the files, once, sorted by tuple id and then by falling timestamp.
    fn sorted(&self, part: usize, mut versions: Vec<Version>) -> Vec<Version> {
        let chain = &self.chains[part];
        let order = |version: &Version| (version.tuple_id, !version.timestamp);
        let rank = |version: &Version| chain.pages_from_head(version.spot.page);
        versions
            .sort_unstable_by(|a, b| order(a).cmp(&order(b)).then_with(|| rank(a).cmp(&rank(b))));
        // A restart stores versions again, and the copy nearest the chain's head counts.
        versions.dedup_by(|copy, kept| {
            let is_copy = order(copy) == order(kept);
            kept.is_ambiguous |= is_copy
                && rank(copy) == rank(kept)
                && self.record(part, copy.spot) != self.record(part, kept.spot);
            is_copy
        });
        versions
    }

    pub fn record(&self, part: usize, spot: Spot) -> Option<Bytes> {
        self.partition.record(part, spot).map_err(|fault| self.failure.set(fault)).ok()
    }

    /// Returns the history of each key, in order of tuple id.
    pub fn histories(&self) -> impl Iterator<Item = History<'_, S>> {
        let mut rest = self.versions.each_ref().map(Vec::as_slice);
        iter::from_fn(move || {
            let id = rest.iter().filter_map(|list| Some(list.first()?.tuple_id)).min()?;
            let versions = rest.each_mut().map(|list| {
                let len = list.iter().take_while(|version| version.tuple_id == id).count();
                list.split_off(..len).unwrap_or_default()
            });
            Some(History { survey: self, versions })
        })
    }
}

/// The records of one key, in the key file and the value file. There is at least one.
pub(super) struct History<'a, S> {
    survey: &'a Survey<S>,
    pub versions: [&'a [Version]; 2],
}

impl<'a, S: Storage> History<'a, S> {
    /// Returns the timestamps from both files, so most appear twice.
    pub fn timestamps(&self) -> impl Iterator<Item = u64> + use<'a, S> {
        self.versions.into_iter().flatten().map(|version| version.timestamp)
    }

    pub fn highest_timestamp(&self) -> u64 {
        self.timestamps().max().unwrap_or(0)
    }

    pub fn version(&self, part: usize, timestamp: u64) -> Option<&'a Version> {
        let versions = self.versions[part];
        let found = versions.binary_search_by(|version| timestamp.cmp(&version.timestamp));
        found.ok().map(|index| &versions[index])
    }

    pub fn key(&self) -> Option<Bytes> {
        self.survey.record(KEY, self.versions[KEY].first()?.spot)
    }

    /// Whether the key has several versions, or may have had another in a lost page.
    pub fn is_contested(&self) -> bool {
        self.timestamps().min() != self.timestamps().max()
            || !self.survey.chains[KEY].damage.is_empty()
    }
}
