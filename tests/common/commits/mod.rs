//! Forges the commits of a golden folder, for the tests and the fuzzers.

mod naive;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use bytes::Bytes;
use tupleview::file::{Dataset, TupleFile};
use xxhash_rust::xxh3::xxh3_64;

use crate::Dice;

const HEADER_BYTES: usize = 56;
const VERSIONS: usize = 7;

/// The files of `golden/folder`, by name.
pub static GOLDEN: LazyLock<BTreeMap<String, Bytes>> = LazyLock::new(|| {
    let mut roots =
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().map(|it| it.join("golden/folder"));
    let entries = fs::read_dir(roots.find(|it| it.exists()).unwrap()).unwrap().map(Result::unwrap);
    entries
        .map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap().into()))
        .collect()
});

pub struct Forgery {
    pub number: u64,
    pub bytes: Bytes,
}

impl Forgery {
    /// Damages one of the commits, and mostly makes its two checksums right again.
    pub fn new(input: &[u8]) -> Self {
        let mut dice = Dice(input);
        let (number, stale_checksum) = (dice.below(VERSIONS) as u64, dice.below(32));
        let mut bytes = GOLDEN[&name_of(number)].to_vec();
        while !dice.0.is_empty() {
            dice.damage(&mut bytes);
        }
        for (which, sealed) in [(30, HEADER_BYTES), (31, bytes.len().saturating_sub(8))] {
            if which != stale_checksum && sealed + 8 <= bytes.len() {
                let checksum = xxh3_64(&bytes[..sealed]).to_le_bytes();
                bytes[sealed..sealed + 8].copy_from_slice(&checksum);
            }
        }
        Self { number, bytes: bytes.into() }
    }

    pub fn is_intact(&self) -> bool {
        self.bytes == GOLDEN[&name_of(self.number)]
    }

    /// Checks a table that has opened from this commit, and returns its number of rows.
    pub fn is_read_safely(&self, table: &TupleFile) -> u64 {
        assert!(
            naive::read(&self.bytes, self.number).is_some(),
            "the commit should not have opened"
        );
        let (rows, faults) = (table.row_count().unwrap(), table.verify().count());
        let scanned = table.scan().filter(Result::is_ok).count() as u64;
        assert!(scanned == rows || (scanned < rows && faults > 0));
        assert!(faults == 0 || !self.is_intact());
        let found = table.find((3,)).into_iter().flatten().flatten();
        found.chain(table.get(rows / 2)).for_each(|row| row.verify().unwrap());
        drop((
            table.key_range((1,)..(4,)),
            table.size(),
            table.page_count(),
            table.data_page_count(),
        ));
        rows
    }

    /// Opens the commit in a folder on disk and commits on top of it. Returns whether it opened.
    pub fn is_contained_on_disk(&self) -> bool {
        let home = tempfile::tempdir().unwrap();
        let is_later =
            |name: &str| name.len() > 16 && name.as_bytes()[12] > b'0' + self.number as u8;
        for (name, bytes) in
            GOLDEN.iter().filter(|(name, _)| name.ends_with(".tv") && !is_later(name))
        {
            fs::write(home.path().join(name), bytes).unwrap();
        }
        fs::write(home.path().join(name_of(self.number)), &self.bytes).unwrap();

        let Ok(mut table) = Dataset::open(&home) else { return false };
        let rows = TupleFile::open(&home)
            .map_or_else(|_| table.row_count().unwrap(), |it| self.is_read_safely(&it));
        drop(table.history());
        if table.delete([(3,)]).and_then(|_| table.compact()).is_ok() {
            assert!(table.row_count().unwrap() <= rows);
            table.vacuum(Duration::ZERO).unwrap();
        }
        true
    }
}

fn name_of(number: u64) -> String {
    format!("_commit-{number:08}")
}
