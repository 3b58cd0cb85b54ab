//! Which version of a key committed last.
//!
//! A record's timestamp is taken when its transaction begins, so only the log knows the order of
//! commits. There are three steps: `ask` registers the keys that have several versions, `note`
//! takes each committed write in the log, and `judge` picks the live version of each key.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use bytes::Bytes;

use super::VALUE;
use super::partition::{History, Survey};
use crate::error::mududb::Doubt;
use crate::file::Storage;

#[derive(Default)]
pub(super) struct CommitOrder {
    /// The number of workers' logs that are not empty.
    logs: usize,
    /// Whether a log has a fault, which shows that writes are missing from it.
    pub has_gaps: bool,
    /// By table and partition.
    tables: BTreeMap<u128, BTreeMap<u128, Pair>>,
    hasher: RandomState,
}

#[derive(Default)]
struct Pair {
    is_written: bool,
    contests: HashMap<Box<[u8]>, Contest>,
    /// Each contest's timestamps in ascending order, each with whether the log has a write by that
    /// transaction.
    timestamps: Vec<(u64, bool)>,
    /// Maps a key's hash to the log that writes the key, or to `None` if several logs do. Two
    /// workers can use the same transaction number, so keys with only one version are tracked too.
    /// The map stays empty if there is only one log.
    writers: HashMap<u64, Option<usize>>,
}

struct Contest {
    timestamps: Range<usize>,
    /// The last logged write that is also in the pages: its transaction, and whether it leaves the
    /// row live.
    winner: Option<(u64, bool)>,
    /// Whether the log has a later write that is not in the pages.
    is_overtaken: bool,
}

/// One committed write.
pub(super) struct Committed<'a> {
    pub log: usize,
    pub transaction: u64,
    pub table: u128,
    pub partition: u128,
    pub key: &'a [u8],
    pub leaves_row: bool,
}

pub(super) struct Verdict {
    pub timestamp: u64,
    pub doubt: Option<Doubt>,
    /// Whether the log has a later write, of which the pages that were read have no record.
    pub is_overtaken: bool,
}

impl CommitOrder {
    pub fn of_logs(logs: usize) -> Self {
        Self { logs, ..Self::default() }
    }

    /// Registers the keys of a table whose live version only the log can decide.
    pub fn ask(&mut self, table: u128, surveys: &[Survey<impl Storage>]) {
        let pairs = self.tables.entry(table).or_default();
        for survey in surveys.iter().filter(|_| self.logs > 0) {
            let (pair, mut own) = (pairs.entry(survey.partition.id).or_default(), Vec::new());
            for history in survey.histories().filter(|history| history.is_contested()) {
                let Some(key) = history.key() else { continue };
                own.extend(history.timestamps().map(|timestamp| (timestamp, false)));
                own.sort_unstable();
                own.dedup();
                let timestamps = pair.timestamps.len()..pair.timestamps.len() + own.len();
                pair.timestamps.append(&mut own);
                let contest = Contest { timestamps, winner: None, is_overtaken: false };
                pair.contests.insert(key[..].into(), contest);
            }
        }
    }

    /// Whether any verdict depends on the log.
    pub fn has_questions(&self) -> bool {
        let mut pairs = self.tables.values().flat_map(BTreeMap::values);
        self.logs > 1 || pairs.any(|pair| !pair.contests.is_empty())
    }

    /// Records a committed write. Writes must be passed in the order in which they were logged.
    pub fn note(&mut self, write: &Committed<'_>) {
        let Some(pairs) = self.tables.get_mut(&write.table) else { return };
        let pair = pairs.entry(write.partition).or_default();
        pair.is_written = true;
        if self.logs > 1 {
            let log =
                pair.writers.entry(self.hasher.hash_one(write.key)).or_insert(Some(write.log));
            log.take_if(|log| *log != write.log);
        }
        let Some(contest) = pair.contests.get_mut(write.key) else { return };
        let timestamps = &mut pair.timestamps[contest.timestamps.clone()];
        let found =
            timestamps.binary_search_by_key(&write.transaction, |&(timestamp, _)| timestamp);
        contest.is_overtaken = found.is_err();
        if let Ok(index) = found {
            timestamps[index].1 = true;
            contest.winner = Some((write.transaction, write.leaves_row));
        }
    }

    pub fn has_log(&self) -> bool {
        self.logs > 0
    }

    /// The partitions of a table that the log writes to.
    pub fn written(&self, table: u128) -> impl Iterator<Item = u128> {
        let pairs = self.tables.get(&table).into_iter().flatten();
        pairs.filter(|(_, pair)| pair.is_written).map(|(&partition, _)| partition)
    }

    /// Returns a function that picks the live version of each key in one partition.
    pub fn judge<S: Storage>(
        &self,
        table: u128,
        partition: u128,
    ) -> impl Fn(&History<'_, S>) -> Verdict {
        let pair = self.tables.get(&table).and_then(|pairs| pairs.get(&partition));
        move |history| {
            let highest = history.highest_timestamp();
            let by_pages = |doubt| Verdict { timestamp: highest, doubt, is_overtaken: false };
            let keyed = || pair.zip(history.key());
            let is_in_several = |(pair, key): (&Pair, Bytes)| {
                pair.writers.get(&self.hasher.hash_one(&key[..])) == Some(&None)
            };
            if self.logs > 1 && keyed().is_some_and(is_in_several) {
                return by_pages(Some(Doubt::SeveralLogs));
            }
            if !history.is_contested() {
                return by_pages(None);
            }
            match keyed().and_then(|(pair, key)| Some((pair, pair.contests.get(&key[..])?))) {
                Some((pair, contest)) => contest.verdict(&pair.timestamps, history, self.has_gaps),
                None if self.has_log() => by_pages(Some(Doubt::NotInLog)),
                None => by_pages(Some(Doubt::NoLog)),
            }
        }
    }
}

impl Contest {
    fn verdict(
        &self,
        timestamps: &[(u64, bool)],
        history: &History<'_, impl Storage>,
        has_gaps: bool,
    ) -> Verdict {
        let timestamps = &timestamps[self.timestamps.clone()];
        let is_logged = |timestamp| timestamps.binary_search(&(timestamp, true)).is_ok();
        // The files may have been read again since `ask`, and may no longer hold the winner.
        let winner = self.winner.filter(|&(won, _)| history.timestamps().any(|own| own == won));
        let lacks_value = |(won, leaves_row)| leaves_row && history.version(VALUE, won).is_none();
        let unlogged = history.timestamps().filter(|&timestamp| !is_logged(timestamp)).max();
        let doubt = if unlogged.is_some() {
            Some(Doubt::NotInLog)
        } else {
            (self.is_overtaken || winner.is_none_or(lacks_value)).then_some(Doubt::NotInPages)
        };
        // An unlogged version can win only if the log has gaps. A log without gaps may have been
        // restarted, with its transaction numbers, so a higher number need not be newer.
        let likeliest = winner.map(|(won, _)| won).max(unlogged.filter(|_| has_gaps));
        let timestamp = likeliest.unwrap_or(history.highest_timestamp());
        Verdict { timestamp, doubt, is_overtaken: self.is_overtaken }
    }
}
