//! The live rows: the version of each key that committed last, joined across a pair of files.

use super::chain::Chain;
use super::order::{CommitOrder, Verdict};
use super::partition::{History, Partition, Spot, Survey};
use super::{KEY, VALUE};
use crate::error::Error;
use crate::error::mududb::Doubt;
use crate::file::{Memory, Storage};
use crate::kernel::prefetch;
use crate::limits::MIN_PAGE_BYTES as PAGE_BYTES;
use crate::page::slot_at;

const NO_SPOT: Spot = Spot { page: 0, slot: u8::MAX };

/// What the two files hold of a row's live version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Whole(Option<Doubt>),
    /// Only a value record. The key's spot is that of another version, if there is one.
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
    pub may_be_deleted: bool,
}

const _: () = assert!(size_of::<Entry>() == 12);

impl Entry {
    /// `None` if the live version is a deletion.
    fn of(
        history: &History<'_, impl Storage>,
        verdict: &Verdict,
        chains: &[Chain; 2],
    ) -> Option<Self> {
        let live = verdict.timestamp;
        let [key, value] = [KEY, VALUE].map(|part| history.version(part, live));
        let state = match (key, value) {
            (None, _) => State::NoKey,
            (_, None) if chains[VALUE].lost.may_hold(live) => State::NoValue,
            (_, None) => return None,
            (Some(key), Some(value)) if key.is_ambiguous || value.is_ambiguous => State::Ambiguous,
            _ => State::Whole(verdict.doubt),
        };
        let versions = [key.or(history.versions[KEY].first()), value];
        Some(Self {
            spots: versions.map(|version| version.map_or(NO_SPOT, |version| version.spot)),
            state,
            may_be_deleted: state == State::NoValue
                || chains[KEY].lost.may_hold_newer_than(live)
                || (verdict.is_overtaken && !chains[KEY].damage.is_empty()),
        })
    }

    pub fn spot(&self, part: usize) -> Option<Spot> {
        Some(self.spots[part]).filter(|spot| spot.slot != NO_SPOT.slot)
    }

    #[inline(always)]
    pub fn doubt(&self) -> Option<Doubt> {
        if let State::Whole(doubt) = self.state { doubt } else { None }
    }
}

/// A key that is taken as deleted, but may not be.
pub(super) struct DoubtfulDeletion {
    /// The position of the key's partition in `Index::partitions`.
    pub partition: usize,
    pub key: Spot,
    pub doubt: Doubt,
}

pub(super) struct Index<S> {
    pub partitions: Vec<Partition<S>>,
    /// For each partition, the number after its last row.
    ends: Vec<usize>,
    pub entries: Vec<Entry>,
    pub doubtful_deletions: Vec<DoubtfulDeletion>,
    /// The first row for which a lost page could change its number or whether it is live.
    first_uncertain: Option<usize>,
    pub lost_partitions: Vec<u128>,
    /// The faults of all partitions. `damage` and `disorder` mean what they do in [`Chain`].
    pub damage: Vec<Error>,
    pub disorder: Vec<Error>,
}

impl<S: Storage> Index<S> {
    /// Indexes a table. `surveys` must be sorted by partition id.
    pub fn new(table: u128, surveys: Vec<Survey<S>>, order: &CommitOrder) -> Self {
        let mut index = Self {
            partitions: Vec::new(),
            ends: Vec::new(),
            entries: Vec::new(),
            doubtful_deletions: Vec::new(),
            first_uncertain: None,
            lost_partitions: Vec::new(),
            damage: Vec::new(),
            disorder: Vec::new(),
        };
        for survey in surveys {
            let judge = order.judge(table, survey.partition.id);
            index.add(survey, judge);
        }
        index.entries.shrink_to_fit();
        index
    }

    /// Indexes a pair of files that has no log.
    pub fn of_pages(survey: Survey<S>) -> Self {
        Self::new(0, vec![survey], &CommitOrder::default())
    }

    fn add(&mut self, survey: Survey<S>, judge: impl Fn(&History<'_, S>) -> Verdict) {
        let (start, partition) = (self.entries.len(), self.partitions.len());
        for history in survey.histories() {
            let verdict = judge(&history);
            match (Entry::of(&history, &verdict, &survey.chains), verdict.doubt) {
                (Some(entry), _) => self.entries.push(entry),
                (None, Some(doubt)) => {
                    let key = history.versions[KEY][0].spot;
                    self.doubtful_deletions.push(DoubtfulDeletion { partition, key, doubt });
                }
                (None, None) => {}
            }
        }
        self.ends.push(self.entries.len());

        let added = &self.entries[start..];
        // With pages lost from both files, whole rows can be gone without a trace.
        let has_whole_file = survey.chains.iter().any(|chain| chain.damage.is_empty());
        let first = match has_whole_file && survey.failure.get().is_none() {
            true => added.iter().position(|entry| entry.may_be_deleted),
            false => Some(0),
        };
        self.first_uncertain = self.first_uncertain.or(first.map(|row| start + row));
        let is_unsure = |row: &&Entry| row.may_be_deleted && matches!(row.state, State::Whole(_));
        let unsure = added.iter().filter(is_unsure).count();
        for chain in survey.chains {
            self.damage.extend(chain.damage);
            self.disorder.extend(chain.disorder);
        }
        self.damage.extend(survey.failure.into_inner());
        if unsure > 0 {
            let why = format!("the lost key records may have deleted any of {unsure} older rows");
            self.damage.push(survey.partition.key_file().blame(Error::corrupt(why)));
        }
        self.partitions.push(survey.partition);
    }

    /// Records that rows are missing at the position where the rows of partition `id` belong.
    pub fn miss_rows(&mut self, id: u128, fault: Error) {
        let before = self.partitions.partition_point(|partition| partition.id < id);
        let row = before.checked_sub(1).map_or(0, |last| self.ends[last]);
        self.first_uncertain = Some(self.first_uncertain.map_or(row, |first| first.min(row)));
        self.damage.push(fault);
    }

    /// Returns the number of leading rows that no lost page can have affected.
    #[inline(always)]
    pub fn certain_rows(&self) -> u64 {
        self.first_uncertain.unwrap_or(self.entries.len()) as u64
    }

    /// Returns the partition of `row`, which must be below the number of entries.
    #[inline(always)]
    pub fn partition_of(&self, row: usize) -> &Partition<S> {
        &self.partitions[self.ends.partition_point(|&end| end <= row)]
    }
}

impl Index<Memory> {
    /// Prefetches what later rows of a scan will need: first their slots, and then, once the slots
    /// are cached, their records. The hardware prefetcher does not do this, because it stops at
    /// every page and updated rows can be anywhere.
    #[inline(always)]
    pub fn prefetch_after(&self, row: usize) {
        const ROWS_AHEAD: usize = 16;
        let whole = |row: usize| {
            let entry =
                self.entries.get(row).filter(|entry| matches!(entry.state, State::Whole(_)))?;
            Some((entry.spots, self.partition_of(row)))
        };
        for part in [KEY, VALUE] {
            if let Some((spots, partition)) = whole(row + 2 * ROWS_AHEAD) {
                let page = partition.page_in_place(part, spots[part]).as_bytes();
                prefetch::<1>(&page[slot_at(PAGE_BYTES, spots[part].slot.into())]);
            }
            if let Some((spots, partition)) = whole(row + ROWS_AHEAD) {
                let record = partition.record_in_place(part, spots[part]);
                record
                    .first()
                    .into_iter()
                    .chain(record.last())
                    .for_each(|byte| prefetch::<1>(byte));
            }
        }
    }
}
