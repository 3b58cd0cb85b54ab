//! Finding the live rows: the newest version of each tuple id, joined across a pair of files.

use std::fmt;

use super::chain::{Chain, Lost};
use super::{KEY, VALUE};
use crate::error::{Error, Result};
use crate::file::TupleFile;
use crate::kernel::prefetch;
use crate::limits::MIN_PAGE_BYTES as PAGE_BYTES;
use crate::page::{PageView, SLOT_BYTES, slot_at};

const _: () = assert!(PAGE_BYTES / SLOT_BYTES <= u8::MAX as usize);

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

    /// For a spot that [`versions`] gave.
    #[inline(always)]
    pub(super) fn page(&self, part: usize, spot: Spot) -> PageView<'_> {
        let start = spot.page as usize * PAGE_BYTES;
        PageView::already_checked(&self.files[part].bytes()[start..start + PAGE_BYTES])
    }

    #[inline(always)]
    pub(super) fn record(&self, part: usize, spot: Spot) -> &[u8] {
        self.page(part, spot).known_record(spot.slot.into())
    }

    /// Every version in one of the files, once, sorted by tuple id and then newest first.
    pub(super) fn versions(&self, part: usize) -> (Vec<Version>, Chain) {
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
        versions.sort_unstable_by_key(Version::order);
        versions.dedup_by(|copy, kept| {
            let is_copy = copy.order() == kept.order();
            kept.is_ambiguous |=
                is_copy && self.record(part, copy.spot) != self.record(part, kept.spot);
            is_copy
        });
        (versions, chain)
    }

    fn newest_versions(&self, part: usize) -> (Vec<Version>, Chain) {
        let (mut versions, chain) = self.versions(part);
        versions.dedup_by_key(|version| version.tuple_id);
        versions.shrink_to_fit();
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

impl Spot {
    const NONE: Self = Self { page: 0, slot: u8::MAX };
}

#[derive(Clone, Copy)]
pub(super) struct Version {
    pub tuple_id: u64,
    pub timestamp: u64,
    pub spot: Spot,
    /// Whether the file has it more than once, with different bytes.
    is_ambiguous: bool,
}

impl Version {
    pub fn order(&self) -> (u64, u64) {
        (self.tuple_id, !self.timestamp)
    }
}

/// What the two files hold of a row's newest version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Whole,
    /// Only a value record. The key's spot is that of an older version, if there is one.
    NoKey,
    /// Only a key record, which is a deletion unless a lost page has the value.
    NoValue,
    Ambiguous,
}

/// One row.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub spots: [Spot; 2],
    pub state: State,
    /// Whether a lost page could have told that the row is deleted.
    pub is_doubtful: bool,
}

const _: () = assert!(size_of::<Version>() == 24 && size_of::<Entry>() == 12);

impl Entry {
    /// `None` if the newest version is a deletion.
    fn of(key: Option<&Version>, value: Option<&Version>, lost: [&Lost; 2]) -> Option<Self> {
        let timestamps = [key, value].map(|version| version.map(|version| version.timestamp));
        let newest = timestamps[KEY].max(timestamps[VALUE])?;
        let (state, value) = match timestamps.map(|timestamp| timestamp == Some(newest)) {
            [false, _] => (State::NoKey, value),
            [_, false] if lost[VALUE].may_hold(newest) => (State::NoValue, None),
            [_, false] => return None,
            _ if key?.is_ambiguous || value?.is_ambiguous => (State::Ambiguous, value),
            _ => (State::Whole, value),
        };
        Some(Self {
            spots: [key, value].map(|version| version.map_or(Spot::NONE, |version| version.spot)),
            state,
            is_doubtful: state == State::NoValue || lost[KEY].may_hold_newer_than(newest),
        })
    }

    pub fn spot(&self, part: usize) -> Option<Spot> {
        Some(self.spots[part]).filter(|spot| spot.slot != Spot::NONE.slot)
    }
}

#[derive(Default)]
pub(super) struct Index {
    pub partitions: Vec<Partition>,
    /// For each partition, the number after its last row.
    ends: Vec<usize>,
    pub entries: Vec<Entry>,
    /// The first row whose number, or whose being live, depends on a lost page.
    first_doubt: Option<usize>,
    /// As in [`Chain`].
    pub damage: Vec<Error>,
    pub disorder: Vec<Error>,
}

impl Index {
    pub fn new(partitions: Vec<Partition>) -> Result<Self> {
        let mut index = Self::default();
        for partition in &partitions {
            if let Some(file) =
                partition.files.iter().find(|file| file.page_count() > u32::MAX.into())
            {
                return Err(file.blame(Error::limit("pages", u32::MAX as usize)));
            }
            index.add(partition);
        }
        index.entries.shrink_to_fit();
        Ok(Self { partitions, ..index })
    }

    fn add(&mut self, partition: &Partition) {
        let (keys, mut key_chain) = partition.newest_versions(KEY);
        let (values, mut value_chain) = partition.newest_versions(VALUE);
        // This is the one cut that leaves no page to link past it.
        for (file, chain, others, why) in [
            (partition.key_file(), &mut key_chain, &values, "the value file is not: it was cut"),
            (
                partition.value_file(),
                &mut value_chain,
                &keys,
                "the key file is not: it was cut, or every insert failed",
            ),
        ] {
            if file.page_count() == 0 && !others.is_empty() {
                chain
                    .damage
                    .push(file.blame(Error::corrupt(format!("the file is empty, but {why}"))));
                chain.lost = Lost::anywhere();
            }
        }

        let start = self.entries.len();
        let (mut keys, mut values) = (keys.iter().peekable(), values.iter().peekable());
        while let Some(id) = [keys.peek(), values.peek()].iter().flatten().map(|v| v.tuple_id).min()
        {
            let [key, value] =
                [&mut keys, &mut values].map(|list| list.next_if(|v| v.tuple_id == id));
            self.entries.extend(Entry::of(key, value, [&key_chain.lost, &value_chain.lost]));
        }
        self.ends.push(self.entries.len());

        let added = &self.entries[start..];
        // With pages lost from both files, whole rows can be gone without a trace.
        let first_doubt = match key_chain.damage.is_empty() || value_chain.damage.is_empty() {
            true => added.iter().position(|entry| entry.is_doubtful),
            false => Some(0),
        };
        self.first_doubt = self.first_doubt.or(first_doubt.map(|row| start + row));
        let unsure =
            added.iter().filter(|row| row.is_doubtful && row.state == State::Whole).count();
        for chain in [key_chain, value_chain] {
            self.damage.extend(chain.damage);
            self.disorder.extend(chain.disorder);
        }
        if unsure > 0 {
            let why = format!("the lost key records may have deleted any of {unsure} older rows");
            self.damage.push(partition.key_file().blame(Error::corrupt(why)));
        }
    }

    /// The rows below this number are as they would be with no page lost.
    #[inline(always)]
    pub fn certain_rows(&self) -> u64 {
        self.first_doubt.unwrap_or(self.entries.len()) as u64
    }

    /// Asks for what later rows of a scan will need: first their slots, then, with those at hand,
    /// their records. Hardware prefetch stops at every page, and updated rows lie anywhere.
    #[inline(always)]
    pub fn prefetch_after(&self, row: usize) {
        const ROWS_AHEAD: usize = 16;
        let whole = |row: usize| {
            let entry = self.entries.get(row).filter(|entry| entry.state == State::Whole)?;
            Some((entry.spots, self.partition_of(row)))
        };
        for part in [KEY, VALUE] {
            if let Some((spots, partition)) = whole(row + 2 * ROWS_AHEAD) {
                let page = partition.page(part, spots[part]).as_bytes();
                prefetch(&page[slot_at(PAGE_BYTES, spots[part].slot.into())]);
            }
            if let Some((spots, partition)) = whole(row + ROWS_AHEAD) {
                let record = partition.record(part, spots[part]);
                record.first().into_iter().chain(record.last()).for_each(prefetch);
            }
        }
    }

    /// For one of the entries.
    #[inline(always)]
    pub fn partition_of(&self, row: usize) -> &Partition {
        &self.partitions[self.ends.partition_point(|&end| end <= row)]
    }
}
