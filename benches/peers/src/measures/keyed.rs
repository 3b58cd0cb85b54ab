//! Races over narrow rows with distinct keys, which come in no order.

use std::iter::repeat_with;
use std::path::Path;

use heed::{Comparator, DefaultComparator, IntegerComparator, PutFlags};
use tupleview::file::{Find, TupleFile, WriteOptions};
use tupleview::{Column, TupleDesc};

use super::Settings;
use super::files::{BYTES_PER_NARROW_ROW, RANDOM_READS, map};
use crate::Outcome;
use crate::peers::archived::NarrowValue;
use crate::peers::lmdb::{Lmdb, environment};
use crate::race::{Contender, Race, Role, Timing};
use crate::shared::handles::describe;
use crate::shared::workload::*;

const INDEX_BYTES_PER_ROW: u64 = 10;

/// The multiplier is odd, so no two rows get the same.
fn id(row: u32) -> i64 {
    ((u64::from(row) + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) & (u64::MAX >> 1)) as i64
}

/// A key of 20 letters, with the zeros after it that keep LMDB's values aligned.
fn name(row: u32) -> [u8; 24] {
    let letter = |at: usize| b'a' + (id(row).rotate_left(4 * at as u32 + 5) & 15) as u8;
    std::array::from_fn(|at| if at < 20 { letter(at) } else { 0 })
}

fn text(name: &[u8; 24]) -> &str {
    // SAFETY: `name` gives ASCII. LMDB's side checks no key either.
    unsafe { str::from_utf8_unchecked(&name[..20]) }
}

struct Rows {
    values: Table<Narrow>,
    count: u32,
    desc: TupleDesc,
    age: Column<i32>,
    folder: tempfile::TempDir,
}

impl Rows {
    fn new(settings: &Settings) -> Outcome<Self> {
        let desc = describe::<Narrow, _>(TupleDesc::new);
        Ok(Self {
            values: Narrow::values(Script::Ascii),
            count: u32::try_from(
                settings.file_bytes / (BYTES_PER_NARROW_ROW + INDEX_BYTES_PER_ROW),
            )?,
            age: desc.column("age")?,
            desc,
            folder: tempfile::Builder::new().prefix("tupleview-peers-").tempdir()?,
        })
    }

    fn value(&self, row: u32) -> Narrow {
        let others = self.values[row as usize % ROWS].clone();
        Narrow { id: id(row), name: text(&name(row)).into(), ..others }
    }

    fn tuple(&self, row: u32) -> Vec<u8> {
        let Narrow { id, age, score, parent, flags, name, email, bio } = self.value(row);
        let mut builder = tupleview::TupleBuilder::new(&self.desc);
        let mut build = || {
            let mut tuple = builder.start();
            tuple.set(0, id)?.set(1, age)?.set(2, score)?.set(3, parent)?.set(4, flags)?;
            tuple.set(5, &name)?.set(6, &email)?.set(7, &bio)?.finish().map(<[u8]>::to_vec)
        };
        build().unwrap()
    }

    fn archive(&self, row: u32) -> rkyv::util::AlignedVec {
        rkyv::to_bytes::<rkyv::rancor::Failure>(&NarrowValue::from(&self.value(row))).unwrap()
    }

    fn in_order_of<K: Ord>(&self, key: fn(u32) -> K) -> impl Iterator<Item = u32> + use<K> {
        let mut rows = Vec::from_iter(0..self.count);
        rows.sort_by_cached_key(|&row| key(row));
        rows.into_iter()
    }

    fn write(&self, path: &Path, key: &str, tuples: impl Iterator<Item: AsRef<[u8]>>) -> u64 {
        let mut writer = WriteOptions::new().key([key]).create(path, &self.desc).unwrap();
        tuples.for_each(|tuple| _ = writer.push_bytes(tuple.as_ref()).unwrap());
        writer.finish().unwrap()
    }

    /// Mapped, with every page already seen.
    fn file(&self, key: &str) -> TupleFile {
        let path = self.folder.path().join("rows.tv");
        self.write(&path, key, (0..self.count).map(|row| self.tuple(row)));
        map(&path, &self.desc)
    }

    /// Each contender first finds `warming` rows, so that its mapping or its cache is warm.
    fn race(
        &self,
        settings: &Settings,
        warming: u32,
        mut contenders: Vec<Contender>,
    ) -> Outcome<Vec<Timing>> {
        let first = Vec::from_iter(0..warming.min(self.count));
        contenders.iter_mut().for_each(|contender| contender.warm(&first));
        let race = Race {
            rounds: settings.file_rounds,
            operations: RANDOM_READS,
            order: &|rng| repeat_with(|| rng.u32(..self.count)).take(RANDOM_READS).collect(),
            expected: &|rows| sum_over(&self.values, rows, |row| row.age.digest()),
        };
        race.run(contenders)
    }

    fn race_lmdb<Order: Comparator + 'static, K: AsRef<[u8]>>(
        &self,
        settings: &Settings,
        (key, in_order): (impl Fn(u32) -> K, impl Iterator<Item = u32>),
        ours: impl FnMut(&[u32]) -> u64,
    ) -> Outcome<Vec<Timing>> {
        let env = environment(&self.folder.path().join("lmdb"))?;
        let archives = in_order.map(|row| (key(row), self.archive(row)));
        let lmdb = Lmdb::<Order>::create(&env, PutFlags::APPEND, archives)?;
        let transaction = env.read_txn()?;
        let theirs = |rows: &[u32]| {
            sum(rows.iter().map(|&row| lmdb.get(&transaction, key(row).as_ref()).age.digest()))
        };
        let contenders = vec![
            Contender::new("tupleview", Role::Ours, ours),
            Contender::new("LMDB with rkyv", Role::Rival, theirs),
        ];
        self.race(settings, self.count, contenders)
    }

    #[inline(always)]
    fn first_age(&self, found: tupleview::Result<Find<'_>>) -> u64 {
        found.unwrap().next().unwrap().unwrap().get(self.age).digest()
    }
}

#[inline(always)]
fn sum(digests: impl Iterator<Item = u64>) -> u64 {
    digests.fold(0, u64::wrapping_add)
}

pub fn find_row(settings: &Settings, is_batched: bool) -> Outcome<Vec<Timing>> {
    let rows = Rows::new(settings)?;
    let file = rows.file("id");
    let keys = (|row| id(row).to_ne_bytes(), rows.in_order_of(id));
    rows.race_lmdb::<IntegerComparator, _>(settings, keys, |numbers| {
        let keys = numbers.iter().map(|&row| (id(row),));
        match is_batched {
            true => sum(file.find_many(keys).map(|found| rows.first_age(found))),
            false => sum(keys.map(|key| rows.first_age(file.find(key)))),
        }
    })
}

pub fn find_text(settings: &Settings) -> Outcome<Vec<Timing>> {
    let rows = Rows::new(settings)?;
    let file = rows.file("name");
    rows.race_lmdb::<DefaultComparator, _>(settings, (name, rows.in_order_of(name)), |numbers| {
        sum(numbers.iter().map(|&row| rows.first_age(file.find((text(&name(row)),)))))
    })
}

#[cfg(feature = "stores")]
pub fn find_row_safe(settings: &Settings) -> Outcome<Vec<Timing>> {
    use tupleview::TupleView;
    use tupleview::file::ReadOptions;

    use crate::peers::stores::{Redb, Sqlite};

    const CACHE_BYTES: usize = 64 << 20;
    let rows = Rows::new(settings)?;
    let (file, path) = (rows.file("id"), |name| rows.folder.path().join(name));
    let options = ReadOptions::new().desc(&rows.desc).cache_bytes(CACHE_BYTES);
    let reader = options.reader(file.path().ok_or("the file has a path")?)?;
    let tuples = || rows.in_order_of(id).map(|row| (id(row), rows.tuple(row)));
    let redb = Redb::create(&path("redb"), CACHE_BYTES, tuples())?;
    let sqlite = Sqlite::create(&path("sqlite"), CACHE_BYTES, tuples())?;
    let mut query = sqlite.query()?;

    let age = |tuple: &[u8]| TupleView::new(&rows.desc, tuple).unwrap().get(rows.age).digest();
    let find = |row| reader.find((id(row),)).unwrap().next().unwrap().unwrap();
    let contenders = vec![
        Contender::new("tupleview", Role::Ours, |numbers| {
            sum(numbers.iter().map(|&row| find(row).view().get(rows.age).digest()))
        }),
        Contender::new("redb", Role::Rival, |numbers| {
            sum(numbers.iter().map(|&row| redb.read(id(row), age)))
        }),
        Contender::new("SQLite", Role::Rival, |numbers| {
            sum(numbers.iter().map(|&row| query.read(id(row), age)))
        }),
    ];
    rows.race(settings, 500_000, contenders)
}

/// Before each run the file is dropped from the page cache, and the reader is opened anew.
#[cfg(target_os = "linux")]
pub fn read_cold(settings: &Settings, by_key: bool) -> Outcome<Vec<Timing>> {
    use rustix::fs::{Advice, fadvise};
    use tupleview::file::ReadOptions;

    use super::files::{PAGE, read_pages};

    const READS: usize = 4096;
    let rows = Rows::new(settings)?;
    let path = rows.folder.path().join("rows.tv");
    rows.write(&path, "id", (0..rows.count).map(|row| rows.tuple(row)));
    let plain = std::fs::File::open(&path)?;
    let ours = Contender::new("tupleview", Role::Ours, |numbers| {
        let reader = ReadOptions::new().desc(&rows.desc).reader(&path).unwrap();
        let read = |row: u32| match by_key {
            true => reader.find((id(row),)).unwrap().next().unwrap(),
            false => reader.get(row.into()),
        };
        sum(numbers.iter().map(|&row| read(row).unwrap().view().get(rows.age).digest()))
    });
    let theirs = Contender::new("pread", Role::Rival, |numbers| {
        read_pages(&plain, rows.count.into(), numbers)
    });
    let race = Race {
        rounds: settings.file_rounds.min(3),
        operations: READS,
        order: &|rng| {
            fadvise(&plain, 0, None, Advice::DontNeed).unwrap();
            repeat_with(|| rng.u32(..rows.count)).take(READS).collect()
        },
        expected: &|numbers| sum_over(&rows.values, numbers, |row| row.age.digest()),
    };
    race.run(vec![ours, theirs.expecting(|_| (READS * PAGE) as u64)])
}

/// Both start from encoded rows, and end with a file that is synced.
pub fn write_keyed(settings: &Settings) -> Outcome<Vec<Timing>> {
    let rows = Rows::new(settings)?;
    let tuples: Vec<_> = (0..rows.count).map(|row| rows.tuple(row)).collect();
    let archives: Vec<_> = (0..rows.count).map(|row| rows.archive(row)).collect();
    let fresh = || tempfile::tempdir_in(&rows.folder).unwrap().keep().join("rows");
    let contenders = vec![
        Contender::new("tupleview", Role::Ours, |_| rows.write(&fresh(), "id", tuples.iter())),
        Contender::new("LMDB", Role::Rival, |_| {
            let env = environment(&fresh()).unwrap();
            let keyed = (0..).map(|row| id(row).to_ne_bytes()).zip(&archives);
            let lmdb = Lmdb::<IntegerComparator>::create(&env, PutFlags::empty(), keyed).unwrap();
            lmdb.len(&env.read_txn().unwrap())
        }),
    ];
    let race = Race {
        rounds: settings.file_rounds.min(2),
        operations: tuples.len(),
        order: &|_| vec![],
        expected: &|_| rows.count.into(),
    };
    race.run(contenders)
}
