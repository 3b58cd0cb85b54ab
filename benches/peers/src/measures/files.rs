//! Races over a file of narrow rows, or of line items.

use std::fs::File;
use std::iter::repeat_with;
use std::path::{Path, PathBuf};
use std::thread;

use fastrand::Rng;
use tempfile::TempDir;
use tupleview::file::{FileWriter, OwnedScan, ReadAt, ReadOptions, TupleFile};
use tupleview::{Column, TupleDesc, TupleView};

use super::Settings;
use crate::Outcome;
use crate::race::{Contender, Race, Role, Timing};
use crate::shared::codec::{Codec, Packed};
use crate::shared::handles::{LineitemTuple, NarrowTuple};
use crate::shared::tables::Lineitem;
use crate::shared::workload::*;

/// With the row's offset and its share of the page.
pub const BYTES_PER_NARROW_ROW: u64 = 155;
const BYTES_PER_LINE_ITEM: u64 = 229;
const SMALL_FILE_BYTES: u64 = 10_000_000;
pub const RANDOM_READS: usize = 4 * VISITS;
pub const PAGE: usize = 4096;
const OPENS: usize = 100;

/// A file in a temporary folder, which goes when this is dropped.
pub struct Fixture {
    /// Mapped with checksums on, and every page already seen.
    pub file: TupleFile,
    id: Column<i64>,
    /// Which of the workload's rows each row of the file is.
    picks: Vec<u32>,
    ids: Table<u64>,
    path: PathBuf,
    _folder: TempDir,
}

impl Fixture {
    pub fn narrow(bytes: u64) -> Outcome<Self> {
        let values = Narrow::values(Script::Ascii);
        let mut codec = NarrowTuple::new(&values, TupleDesc::new);
        Self::write(&values, &codec.pack(), &codec.desc, bytes / BYTES_PER_NARROW_ROW)
    }

    fn lineitem(bytes: u64) -> Outcome<Self> {
        let values = Lineitem::values(Script::Ascii);
        let mut codec = LineitemTuple::new(&values, TupleDesc::new);
        Self::write(&values, &codec.pack(), &codec.desc, bytes / BYTES_PER_LINE_ITEM)
    }

    fn write(
        values: &[impl Shape; ROWS],
        packed: &Packed,
        desc: &TupleDesc,
        row_count: u64,
    ) -> Outcome<Self> {
        let (mut rng, row_count) = (Rng::with_seed(3), u32::try_from(row_count)?);
        let picks: Vec<_> = (0..row_count).map(|_| rng.u32(..ROWS as u32)).collect();

        let folder = tempfile::Builder::new().prefix("tupleview-peers-").tempdir()?;
        let path = folder.path().join("rows.tv");
        let (mut writer, rows) = (FileWriter::create(&path, desc)?, packed.rows());
        for &pick in &picks {
            writer.push_bytes(rows[pick as usize])?;
        }
        writer.finish()?;

        let file = map(&path, desc);
        file.scan().try_for_each(|row| row.map(drop))?;
        let ids = table(values.iter().map(|row| row.id().digest()));
        Ok(Self { file, id: desc.column("id")?, picks, ids, path, _folder: folder })
    }

    /// The same warm mapping, with no page checked yet.
    fn reopen(&self, checksums: bool) -> TupleFile {
        let options = ReadOptions::new().desc(self.file.desc()).checksums(checksums);
        options.open_bytes(self.file.bytes().clone()).unwrap()
    }

    fn scanning<'a>(
        &'a self,
        name: &'static str,
        role: Role,
        open: impl Fn() -> TupleFile + 'a,
    ) -> Contender<'a> {
        Contender::new(name, role, move |_| scan_rows(&open(), self.id, 0..self.picks.len() as u64))
    }

    pub fn race_scans(
        &self,
        settings: &Settings,
        contenders: Vec<Contender>,
    ) -> Outcome<Vec<Timing>> {
        let (sum, operations) = (sum_over(&self.ids, &self.picks, |&id| id), self.picks.len());
        let race = Race {
            rounds: settings.file_rounds,
            operations,
            order: &|_| vec![],
            expected: &|_| sum,
        };
        race.run(contenders)
    }

    fn race_reads(&self, settings: &Settings, contenders: Vec<Contender>) -> Outcome<Vec<Timing>> {
        let race = Race {
            rounds: settings.file_rounds,
            operations: RANDOM_READS,
            order: &|rng| {
                repeat_with(|| rng.u32(..self.picks.len() as u32)).take(RANDOM_READS).collect()
            },
            expected: &|numbers| {
                let picks: Vec<_> = numbers.iter().map(|&row| self.picks[row as usize]).collect();
                sum_over(&self.ids, &picks, |&id| id)
            },
        };
        race.run(contenders)
    }
}

pub fn map(path: &Path, desc: &TupleDesc) -> TupleFile {
    // SAFETY: the file is in a folder of this process's own, and is never written again.
    unsafe { ReadOptions::new().desc(desc).map(path) }.unwrap()
}

#[inline(always)]
fn sum_ids<'a>(
    id: Column<i64>,
    rows: impl Iterator<Item = tupleview::Result<TupleView<'a>>>,
) -> u64 {
    let mut sum = 0_u64;
    for row in rows {
        sum = sum.wrapping_add(row.unwrap().get(id).digest());
    }
    sum
}

#[inline(never)]
fn scan_rows(file: &TupleFile, id: Column<i64>, rows: std::ops::Range<u64>) -> u64 {
    sum_ids(id, file.scan_range(rows))
}

#[inline(never)]
fn get_rows(file: &TupleFile, id: Column<i64>, numbers: &[u32]) -> u64 {
    sum_ids(id, numbers.iter().map(|&number| file.get(number.into())))
}

#[inline(never)]
fn get_batches(file: &TupleFile, id: Column<i64>, numbers: &[u32]) -> u64 {
    sum_ids(id, file.get_many(numbers.iter().map(|&number| number.into())))
}

#[inline(always)]
fn add_words(bytes: &[u8]) -> u64 {
    bytes.as_chunks().0.iter().fold(0, |sum, &word| sum.wrapping_add(u64::from_le_bytes(word)))
}

#[inline(never)]
fn sum_bytes(bytes: &[u8]) -> u64 {
    add_words(bytes)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline(never)]
fn sum_bytes_avx2(bytes: &[u8]) -> u64 {
    add_words(bytes)
}

pub fn scan(settings: &Settings, checksums: bool) -> Outcome<Vec<Timing>> {
    scan_against_sum(settings, settings.fixture()?, checksums)
}

pub fn scan_lineitem(settings: &Settings) -> Outcome<Vec<Timing>> {
    scan_against_sum(settings, &Fixture::lineitem(settings.file_bytes)?, false)
}

fn scan_against_sum(
    settings: &Settings,
    fixture: &Fixture,
    checksums: bool,
) -> Outcome<Vec<Timing>> {
    let bytes: &[u8] = fixture.file.bytes();
    let sum = add_words(bytes);
    let mut contenders = vec![
        fixture.scanning("tupleview", Role::Ours, move || fixture.reopen(checksums)),
        fixture.scanning("tupleview, pages seen before", Role::Reference, || fixture.file.clone()),
        Contender::new("sum of the bytes", Role::Rival, |_| sum_bytes(bytes))
            .expecting(move |_| sum),
    ];
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        let run = |_: &[u32]| unsafe { sum_bytes_avx2(bytes) };
        contenders.push(
            Contender::new("sum of the bytes, AVX2", Role::Rival, run).expecting(move |_| sum),
        );
    }
    fixture.race_scans(settings, contenders)
}

#[inline(never)]
fn scan_lent(mut scan: OwnedScan, id: Column<i64>) -> u64 {
    let mut sum = 0_u64;
    while let Some(row) = scan.next_view() {
        sum = sum.wrapping_add(row.unwrap().get(id).digest());
    }
    sum
}

/// In pieces of the size that the scan reads.
#[inline(never)]
fn sum_read(file: &File, len: usize) -> u64 {
    let mut buffer = vec![0; 256 << 10];
    (0..len).step_by(buffer.len()).fold(0, |sum: u64, offset| {
        let piece = &mut buffer[..(len - offset).min(256 << 10)];
        file.fill_at(piece, offset as u64).unwrap();
        sum.wrapping_add(sum_bytes(piece))
    })
}

pub fn scan_safe(settings: &Settings) -> Outcome<Vec<Timing>> {
    let fixture @ Fixture { file, id, path, .. } = settings.fixture()?;
    let (reader, plain) = (ReadOptions::new().desc(file.desc()).reader(path)?, File::open(path)?);
    let (sum, len) = (add_words(file.bytes()), file.bytes().len());
    let contenders = vec![
        Contender::new("tupleview", Role::Ours, |_| scan_lent(reader.scan(), *id)),
        Contender::new("tupleview, owned rows", Role::Reference, |_| {
            reader
                .scan()
                .fold(0, |sum, row| sum.wrapping_add(row.unwrap().view().get(*id).digest()))
        }),
        Contender::new("pread and sum", Role::Rival, |_| sum_read(&plain, len))
            .expecting(move |_| sum),
    ];
    fixture.race_scans(settings, contenders)
}

pub fn first_scan(settings: &Settings) -> Outcome<Vec<Timing>> {
    let fixture = settings.fixture()?;
    let contenders = vec![
        fixture.scanning("fresh mapping", Role::Ours, || map(&fixture.path, fixture.file.desc())),
        fixture.scanning("warm mapping", Role::Rival, || fixture.reopen(true)),
        fixture.scanning("read into memory", Role::Reference, || {
            ReadOptions::new().desc(fixture.file.desc()).open(&fixture.path).unwrap()
        }),
    ];
    fixture.race_scans(settings, contenders)
}

pub fn two_threads(settings: &Settings) -> Outcome<Vec<Timing>> {
    let fixture = settings.fixture()?;
    let (id, end) = (fixture.id, fixture.picks.len() as u64);
    let halves = Contender::new("two threads", Role::Ours, |_| {
        let file = fixture.reopen(true);
        thread::scope(|scope| {
            let first = scope.spawn(|| scan_rows(&file, id, 0..end / 2));
            scan_rows(&file, id, end / 2..end).wrapping_add(first.join().unwrap())
        })
    });
    let whole = fixture.scanning("one thread", Role::Rival, || fixture.reopen(true));
    fixture.race_scans(settings, vec![halves, whole])
}

pub fn get_many(settings: &Settings) -> Outcome<Vec<Timing>> {
    let fixture @ Fixture { file, id, .. } = settings.fixture()?;
    let batches = Contender::new("get_many", Role::Ours, |rows| get_batches(file, *id, rows));
    let plain = Contender::new("get in a loop", Role::Rival, |rows| get_rows(file, *id, rows));
    fixture.race_reads(settings, vec![batches, plain])
}

#[cfg(feature = "lmdb")]
pub fn get_row(settings: &Settings) -> Outcome<Vec<Timing>> {
    use crate::peers::archived::NarrowRkyv;
    use crate::peers::lmdb::{Lmdb, environment};

    let fixture @ Fixture { file, id, picks, .. } = settings.fixture()?;
    let packed = NarrowRkyv::new(&Narrow::values(Script::Ascii)).pack();
    let archives = packed.rows();
    let env = environment(&fixture.path.with_file_name("lmdb"))?;
    let rows =
        (0_u64..).zip(picks).map(|(row, &pick)| (row.to_ne_bytes(), archives[pick as usize]));
    let lmdb = Lmdb::<heed::IntegerComparator>::create(&env, heed::PutFlags::APPEND, rows)?;
    let transaction = env.read_txn()?;
    // Its mapping must be as warm as ours.
    lmdb.get_rows(&transaction, &Vec::from_iter(0..picks.len() as u32));

    let ours = Contender::new("tupleview", Role::Ours, |rows| get_rows(file, *id, rows));
    let theirs =
        Contender::new("LMDB with rkyv", Role::Rival, |rows| lmdb.get_rows(&transaction, rows));
    fixture.race_reads(settings, vec![ours, theirs])
}

/// Reads 4 KiB from where each row of a file of `row_count` rows lies, and returns how many bytes that was.
#[inline(never)]
pub fn read_pages(file: &File, row_count: u64, numbers: &[u32]) -> u64 {
    let (mut page, pages) = ([0; PAGE], file.size().unwrap() / PAGE as u64);
    let read = |&row: &u32| {
        file.fill_at(&mut page, u64::from(row) * pages / row_count * PAGE as u64).unwrap();
        std::hint::black_box(&page).len() as u64
    };
    numbers.iter().map(read).sum()
}

pub fn get_row_safe(settings: &Settings) -> Outcome<Vec<Timing>> {
    let fixture @ Fixture { file, id, path, picks, .. } = settings.fixture()?;
    let (reader, plain) = (ReadOptions::new().desc(file.desc()).reader(path)?, File::open(path)?);
    let ours = Contender::new("tupleview", Role::Ours, |rows| {
        let ids = rows.iter().map(|&row| reader.get(row.into()).unwrap().view().get(*id).digest());
        ids.fold(0, u64::wrapping_add)
    });
    let theirs =
        Contender::new("pread", Role::Rival, |rows| read_pages(&plain, picks.len() as u64, rows));
    fixture.race_reads(settings, vec![ours, theirs.expecting(|rows| (rows.len() * PAGE) as u64)])
}

#[inline(never)]
fn open_files(fixture: &Fixture) -> u64 {
    (0..OPENS).map(|_| map(&fixture.path, fixture.file.desc()).row_count().unwrap()).sum()
}

pub fn open_by_size(settings: &Settings) -> Outcome<Vec<Timing>> {
    let small = Fixture::narrow(SMALL_FILE_BYTES)?;
    let sides =
        [("large file", Role::Ours, settings.fixture()?), ("10 MB file", Role::Rival, &small)];
    let contenders = sides.map(|(name, role, fixture)| {
        Contender::new(name, role, |_| open_files(fixture))
            .expecting(|_| (OPENS * fixture.picks.len()) as u64)
    });
    let race = Race {
        rounds: settings.file_rounds,
        operations: OPENS,
        order: &|_| vec![],
        expected: &|_| 0,
    };
    race.run(contenders.into())
}
