//! Writes a transaction log, damages it before and after its checksums are made, and reads it.
#![no_main]

#[path = "../../tests/mududb/synthetic.rs"]
mod synthetic;

use std::fs;

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use synthetic::{Packed, logged, text};
use tupleview::mududb::{Database, Operation, log_frames};

const TABLE: u128 = 1 << 100;

#[derive(Arbitrary, Clone, Copy, Debug, PartialEq)]
enum Step {
    Begin,
    Commit,
    Abort,
    Insert(i32, i64),
    Delete(i32),
}

#[derive(Arbitrary, Debug)]
struct Input {
    entries: Vec<Entry>,
    frame_bytes: u8,
    frames_per_chunk: u8,
    /// A chunk, an offset, and a byte to put there or else the order to cut it there.
    edits: Vec<(u8, u16, Option<u8>)>,
}

#[derive(Arbitrary, Debug)]
struct Entry {
    transactions: Vec<(u8, Vec<Step>)>,
    /// Bytes to put in at an offset, under the checksum.
    insertion: Option<(u16, Vec<u8>)>,
}

impl Step {
    fn packed(&self) -> Packed {
        match *self {
            Self::Insert(id, n) => logged(TABLE, &synthetic::put(0, id, n)),
            Self::Delete(id) => logged(TABLE, &synthetic::delete(0, id)),
            mark => text(&format!("{mark:?}")),
        }
    }

    fn read(operation: &Operation<'_>) -> tupleview::Result<Self> {
        Ok(match operation {
            Operation::Begin => Self::Begin,
            Operation::Commit => Self::Commit,
            Operation::Abort => Self::Abort,
            Operation::Insert(write) => Self::Insert(
                write.key_tuple()?.try_get("id")?,
                write.value_tuple()?.unwrap().try_get("n")?,
            ),
            Operation::Delete(write) => Self::Delete(write.key_tuple()?.try_get("id")?),
            // Only an insertion can spell one.
            Operation::Update(write) => Self::Delete(write.key_tuple()?.try_get("id")?),
            other => panic!("{other:?} is new"),
        })
    }
}

fn chunks(input: &Input) -> Vec<Vec<u8>> {
    let mut frames = Vec::new();
    for Entry { transactions, insertion } in &input.entries {
        let pack = |(number, steps): &(u8, Vec<Step>)| {
            (u64::from(*number), steps.iter().map(Step::packed).collect())
        };
        let mut payload = synthetic::log_entry(transactions.iter().map(pack).collect());
        if let Some((at, bytes)) = insertion {
            let at = usize::from(*at) % (payload.len() + 1);
            payload.splice(at..at, bytes.iter().copied());
        }
        let parts = payload.chunks(usize::from(input.frame_bytes) + 16);
        for (to_come, part) in (0..parts.len() as u32).rev().zip(parts) {
            frames.push(synthetic::frame(frames.len() as u64, to_come, part));
        }
    }
    // Files are slow, so there are at most eight.
    let per_chunk = usize::from(input.frames_per_chunk).max(frames.len() / 8 + 1);
    frames.chunks(per_chunk).map(<[_]>::concat).collect()
}

fuzz_target!(|input: Input| {
    let folder = tempfile::tempdir().unwrap();
    let entry = synthetic::numbers_entry(TABLE, "numbers").bytes();
    synthetic::write_catalog(folder.path(), &[(TABLE, Some(entry))]);
    let files = synthetic::table_files(
        &synthetic::numbers(),
        1,
        &[0, 1].map(|n| synthetic::put(n, 0, n as i64)),
    );
    synthetic::write_pair(&folder.path().join("relation"), 0, TABLE, files);

    let whole = chunks(&input);
    let mut chunks = whole.clone();
    for &(chunk, at, byte) in &input.edits {
        let Some(chunk) = chunks.get_mut(usize::from(chunk % 8)) else { continue };
        match (usize::from(at).checked_rem(chunk.len()), byte) {
            (Some(at), Some(byte)) => chunk[at] = byte,
            (at, _) => chunk.truncate(at.unwrap_or(0)),
        }
    }
    for (sequence, chunk) in chunks.iter().enumerate() {
        let framed: usize = log_frames(chunk).flatten().map(|frame| frame.payload.len() + 32).sum();
        assert_eq!(framed == chunk.len(), log_frames(chunk).all(|frame| frame.is_ok()));
        fs::write(folder.path().join(format!("worker.{sequence}.xl")), chunk).unwrap();
    }

    let database = Database::open(folder.path()).unwrap();
    let (mut read, mut faults) = (Vec::new(), 0);
    for record in database.log().unwrap() {
        match record {
            Ok(record) => read.push((record.transaction, Step::read(&record.operation).ok())),
            Err(_) => faults += 1,
        }
    }
    assert!(database.verify().count() >= faults);
    if input.entries.iter().any(|entry| entry.insertion.is_some()) {
        return;
    }

    let transactions = input.entries.iter().flat_map(|entry| &entry.transactions);
    let written: Vec<_> = transactions
        .flat_map(|(number, steps)| steps.iter().map(|&step| (u64::from(*number), Some(step))))
        .collect();
    let mut rest = written.iter();
    assert!(read.iter().all(|record| rest.any(|written| written == record)), "a record is made up");
    // A log that ends early at the end of an entry is the only loss that cannot show.
    assert!(faults > 0 || written.starts_with(&read));
    assert!(chunks != whole || (faults, &read) == (0, &written));

    // The one row has two versions, and is certain only if the log commits both.
    let table = database.table("numbers").unwrap();
    let commits = |number| read.contains(&(number, Some(Step::Commit)));
    assert!(table.doubts().count() == 1 || (commits(0) && commits(1)));
});
