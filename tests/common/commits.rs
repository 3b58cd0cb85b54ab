//! A golden folder whose newest commit has been forged, for the tests and the fuzzer.

use std::fs;
use std::path::Path;
use std::time::Duration;

use tupleview::file::{Dataset, TupleFile};
use xxhash_rust::xxh3::xxh3_64;

const HEADER_BYTES: usize = 56;
const VERSIONS: u8 = 7;

/// The first byte chooses the version, and each three after it a place and the byte to put there.
/// It returns whether the table opened.
pub fn forgery_is_contained(input: &[u8]) -> bool {
    let Some((version, edits)) = input.split_first() else { return false };
    let mut roots =
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().map(|it| it.join("golden/folder"));
    let (golden, home) = (roots.find(|it| it.exists()).unwrap(), tempfile::tempdir().unwrap());
    let (folder, version) = (home.path(), version % VERSIONS);
    let name = format!("_commit-0000000{version}");
    for entry in fs::read_dir(&golden).unwrap().map(Result::unwrap) {
        let own = entry.file_name().into_string().unwrap();
        let is_later = own.len() > 16 && own.as_bytes()[12] > b'0' + version;
        if own.ends_with(".tv") && !is_later {
            fs::copy(entry.path(), folder.join(own)).unwrap();
        }
    }
    let mut bytes = fs::read(golden.join(&name)).unwrap();
    let end = bytes.len() - 8;
    for &[low, high, byte] in edits.as_chunks().0 {
        bytes[usize::from(u16::from_le_bytes([low, high])) % end] = byte;
    }
    for sealed in [HEADER_BYTES, end] {
        let checksum = xxh3_64(&bytes[..sealed]).to_le_bytes();
        bytes[sealed..sealed + 8].copy_from_slice(&checksum);
    }
    fs::write(folder.join(name), bytes).unwrap();

    let Ok(mut table) = Dataset::open(folder) else { return false };
    let (rows, faults) = (table.row_count().unwrap(), table.verify().count());
    let scanned = table.scan().filter(Result::is_ok).count() as u64;
    assert!(scanned <= rows && (faults > 0 || TupleFile::open(folder).is_err() || scanned == rows));
    let found = table.find((3,)).into_iter().flatten().flatten();
    found.chain(table.get(rows / 2)).for_each(|row| drop(format!("{row:?}")));
    drop((table.key_range((1,)..(4,)), table.history()));
    if table.delete([(3,)]).and_then(|_| table.compact()).is_ok() {
        assert!(table.row_count().unwrap() <= rows);
        table.vacuum(Duration::ZERO).unwrap();
    }
    true
}
