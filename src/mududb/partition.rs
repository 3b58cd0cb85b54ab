//! One pair of a table's files, and the versions of each key in it.

use std::path::Path;
use std::{fmt, iter};

use super::chain::Chain;
use super::{KEY, TableDesc, VALUE};
use crate::error::{Error, Result};
use crate::file::{ReadOptions, TupleFile};
use crate::limits::MIN_PAGE_BYTES as PAGE_BYTES;
use crate::page::{PageView, SLOT_BYTES};

const _: () = assert!(PAGE_BYTES / SLOT_BYTES <= u8::MAX as usize && size_of::<Version>() == 24);

/// Reads a file, or maps it.
pub(super) type Opener = fn(&ReadOptions, &Path) -> Result<TupleFile>;

pub(super) const READ: Opener = |options, path| options.open(path);

/// # Safety
/// That of [`ReadOptions::map`], for every file that the result is used on.
#[allow(unsafe_code)]
pub(super) unsafe fn mapping() -> Opener {
    // SAFETY: the caller makes the same promise.
    |options, path| unsafe { options.map(path) }
}

/// One pair of a table's files, with every version of every row. Most tables have one pair.
#[derive(Clone)]
pub struct Partition {
    pub(super) id: u128,
    pub(super) files: [TupleFile; 2],
}

impl Partition {
    /// The number that starts the files' names, which is 0 for a table that is not partitioned.
    pub fn id(&self) -> u128 {
        self.id
    }

    /// The file of key tuples: one for each insert, update and delete.
    pub fn key_file(&self) -> &TupleFile {
        &self.files[KEY]
    }

    /// The file of value tuples: one for each insert and update.
    pub fn value_file(&self) -> &TupleFile {
        &self.files[VALUE]
    }

    /// For the spot of a [`Version`].
    #[inline(always)]
    pub(super) fn page(&self, part: usize, spot: Spot) -> PageView<'_> {
        let start = spot.page as usize * PAGE_BYTES;
        PageView::already_checked(&self.files[part].bytes()[start..start + PAGE_BYTES])
    }

    #[inline(always)]
    pub(super) fn record(&self, part: usize, spot: Spot) -> &[u8] {
        self.page(part, spot).known_record(spot.slot.into())
    }

    pub(super) fn survey(self) -> Survey {
        let [(keys, key_chain), (values, value_chain)] =
            [KEY, VALUE].map(|part| self.versions(part));
        let (versions, mut chains) = ([keys, values], [key_chain, value_chain]);
        // This is the one cut that leaves no page to link past it.
        for (part, other, why) in [
            (KEY, VALUE, "the value file is not: it was cut"),
            (VALUE, KEY, "the key file is not: it was cut, or every insert failed"),
        ] {
            let file = &self.files[part];
            if file.page_count() == 0 && !versions[other].is_empty() {
                let fault = Error::corrupt(format!("the file is empty, but {why}"));
                chains[part].lose_all(file.blame(fault));
            }
        }
        Survey { partition: self, versions, chains }
    }

    /// Every version in one of the files, once, sorted by tuple id and then by falling timestamp.
    fn versions(&self, part: usize) -> (Vec<Version>, Chain) {
        let mut versions = Vec::new();
        let chain = Chain::survey(&self.files[part], |page| {
            let number = page.header().page_id() as u32;
            versions.extend(page.slots().zip(0..).map(|(slot, index)| Version {
                tuple_id: slot.tuple_id(),
                timestamp: slot.timestamp(),
                spot: Spot { page: number, slot: index },
                is_ambiguous: false,
            }));
        });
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
        (versions, chain)
    }
}

impl fmt::Debug for Partition {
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
    /// Whether the file has copies of it that differ, and the chain does not order them.
    pub is_ambiguous: bool,
}

/// A partition with its pages checked and its records sorted.
pub(super) struct Survey {
    pub partition: Partition,
    versions: [Vec<Version>; 2],
    pub chains: [Chain; 2],
}

impl Survey {
    pub fn open<T>(
        id: u128,
        desc: &TableDesc,
        [key, value]: [T; 2],
        open: impl Fn(&ReadOptions, T) -> Result<TupleFile>,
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
        // Keys first: a write that lands between the two then shows as an error, not as a deletion.
        let partition = Partition { id, files: [open(KEY, key)?, open(VALUE, value)?] };
        Ok(partition.survey())
    }

    /// In order of tuple id.
    pub fn histories(&self) -> impl Iterator<Item = History<'_>> {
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
#[derive(Clone, Copy)]
pub(super) struct History<'a> {
    survey: &'a Survey,
    pub versions: [&'a [Version]; 2],
}

impl<'a> History<'a> {
    /// Those of both files, so most come twice.
    pub fn timestamps(self) -> impl Iterator<Item = u64> {
        self.versions.into_iter().flatten().map(|version| version.timestamp)
    }

    pub fn highest_timestamp(self) -> u64 {
        self.timestamps().max().unwrap_or(0)
    }

    pub fn version(self, part: usize, timestamp: u64) -> Option<&'a Version> {
        let versions = self.versions[part];
        let found = versions.binary_search_by(|version| timestamp.cmp(&version.timestamp));
        found.ok().map(|index| &versions[index])
    }

    pub fn key(self) -> Option<&'a [u8]> {
        Some(self.survey.partition.record(KEY, self.versions[KEY].first()?.spot))
    }

    /// Whether the key has several versions, or may have had another in a lost page.
    pub fn is_contested(self) -> bool {
        self.timestamps().min() != self.timestamps().max()
            || !self.survey.chains[KEY].damage.is_empty()
    }
}
