//! Positioned reads: the answers of a file in memory, whatever happens to the source.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use tupleview::bytes::Bytes;
use tupleview::file::{ReadAt, ReadOptions, TupleFile, WriteOptions};
use tupleview::{ErrorKind, OwnedTuple, Result, TupleView};

use crate::{PAGE, notes, notes_desc, pages, write, write_keyed};

#[derive(Default)]
struct Changing {
    bytes: Mutex<Bytes>,
    read: AtomicUsize,
    reads: AtomicUsize,
}

impl ReadAt for Changing {
    fn size(&self) -> io::Result<u64> {
        self.bytes.lock().unwrap().size()
    }

    fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.read.fetch_add(buffer.len(), Relaxed);
        self.reads.fetch_add(1, Relaxed);
        self.bytes.lock().unwrap().fill_at(buffer, offset)
    }
}

fn source(bytes: Vec<u8>) -> Arc<Changing> {
    Arc::new(Changing { bytes: Mutex::new(bytes.into()), ..Changing::default() })
}

fn lengths() -> impl Iterator<Item = usize> {
    (0..400).map(|row| if row == 77 { 300_000 } else { 900 + row * 5 })
}

#[test]
fn it_gives_what_a_file_in_memory_gives_also_with_damage() -> Result<()> {
    let owned = |row: Result<OwnedTuple>| {
        row.map(|row| row.as_bytes().to_vec()).map_err(|it| it.to_string())
    };
    let viewed = |row: Result<TupleView<'_>>| {
        row.map(|row| row.as_bytes().to_vec()).map_err(|it| it.to_string())
    };
    let good = write_keyed(&notes(0, lengths()));
    let pages = pages(&good);
    for page in [0, 1, 30, 100].into_iter().chain(pages.len() - 4..pages.len() - 1) {
        let mut bytes = good.clone();
        bytes[pages[page].start + 40] ^= 1;
        let (file, reader) =
            (TupleFile::from_bytes(bytes.clone())?, ReadOptions::new().reader_from(source(bytes))?);
        assert!(reader.scan().map(owned).eq(file.scan().map(viewed)));
        assert!(
            reader
                .scan_range(5..401)
                .map(owned)
                .map(Result::ok)
                .eq(file.scan_range(5..401).map(viewed).map(Result::ok))
        );
        assert!((0..=400).all(|row| owned(reader.get(row)) == viewed(file.get(row))));
        assert!(
            reader.verify().map(|it| it.to_string()).eq(file.verify().map(|it| it.to_string()))
        );
    }
    Ok(())
}

#[test]
fn a_file_that_is_cut_or_rewritten_gives_old_rows_or_errors() -> Result<()> {
    let tuples = notes(0, lengths());
    let good = write(&notes_desc(), PAGE, &tuples);
    for changed in
        [good[..20 * PAGE + 5].to_vec(), write(&notes_desc(), PAGE, &notes(1, lengths()))]
    {
        let source = source(good.clone());
        let reader = ReadOptions::new().checksums(false).reader_from(source.clone())?;
        reader.get(3)?;
        *source.bytes.lock().unwrap() = changed.into();
        assert!(
            reader.get(3).is_ok() && reader.get(399).is_err() && reader.verify().next().is_some()
        );
        assert!(reader.scan().any(|row| row.is_err()));
        let is_cut = source.size().unwrap() < good.len() as u64;
        assert_eq!(reader.get(399).unwrap_err().to_string().contains("cut short"), is_cut);
        assert!(reader.scan().flatten().zip(&tuples).all(|(row, tuple)| row.as_bytes() == tuple));
    }
    Ok(())
}

#[test]
fn opening_reads_little_and_the_cache_keeps_its_bound() -> Result<()> {
    let source = source(write_keyed(&notes(0, (0..400).map(|_| 4100))));
    for (cache_bytes, fits) in [(16 << 20, true), (100 * PAGE, false)] {
        let pages_read = || (source.read.swap(0, Relaxed) / PAGE) as u64;
        let reader = ReadOptions::new().cache_bytes(cache_bytes).reader_from(source.clone())?;
        assert_eq!(pages_read(), 0);
        let [first, second] = [(); 2].map(|()| {
            std::thread::scope(|scope| {
                drop(
                    scope.spawn(|| (0..400).try_for_each(|row| reader.get(row).map(drop)).unwrap()),
                )
            });
            pages_read()
        });
        assert!(first >= 400 && if fits { second == 0 } else { second >= 300 }, "{first} {second}");
    }
    Ok(())
}

#[test]
fn a_get_makes_three_reads_and_a_find_three_until_the_cache_knows_the_way() -> Result<()> {
    let (desc, ids) = (notes_desc(), 0..20_000);
    let mut writer = WriteOptions::new().key(["id"]).stream(Vec::new(), &desc)?;
    notes(0, ids.clone().map(|_| 100))
        .iter()
        .try_for_each(|row| writer.push_bytes(row).map(drop))?;
    let source = source(writer.into_inner()?);
    let open = || ReadOptions::new().reader_from(source.clone());
    let reads = || source.reads.swap(0, Relaxed);
    // The end of the file, the root and the descriptor.
    assert_eq!((open().map(drop)?, reads()), ((), 3));

    // The row map, the directory and the data page. Then only a data page, and then nothing.
    let reader = open()?;
    reads();
    assert_eq!([7, 1007, 8].map(|row| reader.get(row).map(|_| reads()).unwrap()), [3, 1, 0]);

    // The index, the directory and the data page. Later, at most the first and the last.
    let reader = open()?;
    reads();
    let find = |id: u64| reader.find((id,)).unwrap().next().unwrap().map(|_| reads()).unwrap();
    assert_eq!([7, 7].map(find), [3, 0]);
    let pages = reader.page_count() - reader.data_page_count();
    assert!(ids.step_by(100).map(find).sum::<usize>() as u64 <= 200 + pages);
    Ok(())
}

#[test]
fn a_find_reads_each_page_once_even_if_it_is_bad_or_the_cache_cannot_keep_it() -> Result<()> {
    let good = write_keyed(&notes(0, [0; 200]));
    let mut bad = good.clone();
    bad[pages(&good)[0].start + 500] ^= 1;
    for (bytes, found) in [(good, 200), (bad, 0)] {
        let (page, source) = (pages(&bytes)[0].len(), source(bytes));
        // There is room for the index and the directory, and none for the rows.
        let reader = ReadOptions::new().cache_bytes(page - 1).reader_from(source.clone())?;
        source.reads.store(0, Relaxed);
        assert_eq!((reader.find(("",))?.flatten().count(), source.reads.load(Relaxed)), (found, 3));
    }
    Ok(())
}

#[test]
fn a_full_cache_takes_a_page_that_is_asked_for_again_and_stays_in_its_bound() -> Result<()> {
    let source = source(write(&notes_desc(), PAGE, &notes(0, [9000; 120])));
    let reader = ReadOptions::new().cache_bytes(110 * PAGE).reader_from(source.clone())?;
    let reads = |row| {
        source.read.store(0, Relaxed);
        reader.get(row).map(|_| source.read.load(Relaxed) > 0).unwrap()
    };
    assert!((0..100).all(reads));
    assert_eq!([119; 3].map(reads), [true, true, false]);
    (0..240).for_each(|turn| _ = reads(turn / 2));
    assert!((0..120).filter(|&row| reads(row)).count() >= 70);
    Ok(())
}

#[test]
fn whichever_read_fails_while_opening_the_error_is_the_disks() {
    struct FailsOnce(Bytes, AtomicUsize);
    impl ReadAt for FailsOnce {
        fn size(&self) -> io::Result<u64> {
            self.0.size()
        }
        fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
            let fails = self.1.fetch_sub(1, Relaxed) == 0;
            if fails { Err(io::ErrorKind::TimedOut.into()) } else { self.0.fill_at(buffer, offset) }
        }
    }
    for (bytes, reads) in
        [(write_keyed(&[]), 3), (crate::earlier::write_keyed(&[]), 3), (vec![0; PAGE], 2)]
    {
        for read in 0..reads {
            let error = ReadOptions::new()
                .reader_from(FailsOnce(bytes.clone().into(), read.into()))
                .unwrap_err();
            assert!(
                matches!(error.kind(), ErrorKind::Io { kind: io::ErrorKind::TimedOut, .. }),
                "{error}"
            );
        }
    }
}

#[cfg(feature = "arrow")]
#[test]
fn its_batches_are_those_of_a_file_in_memory() -> Result<()> {
    use tupleview::arrow::BatchReader;

    let mut bytes = write_keyed(&notes(0, lengths()));
    bytes[9 * PAGE + 200] ^= 1;
    let (file, reader) =
        (TupleFile::from_bytes(bytes.clone())?, ReadOptions::new().reader_from(source(bytes))?);
    let all = |batches: BatchReader<'_>| {
        Vec::from_iter(batches.max_rows(50).map(|batch| batch.map_err(|it| it.to_string())))
    };
    assert!(all(BatchReader::from_scan(reader.scan())) == all(BatchReader::from_file(&file)));
    Ok(())
}
