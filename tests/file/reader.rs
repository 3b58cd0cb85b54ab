//! Positioned reads: the answers of a file in memory, whatever happens to the source.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use tupleview::bytes::Bytes;
use tupleview::file::{ReadAt, ReadOptions, TupleFile};
use tupleview::{ErrorKind, OwnedTuple, Result, TupleView};

use crate::{PAGE, notes, notes_desc, write, write_keyed};

#[derive(Default)]
struct Changing {
    bytes: Mutex<Bytes>,
    read: AtomicUsize,
}

impl ReadAt for Changing {
    fn size(&self) -> io::Result<u64> {
        self.bytes.lock().unwrap().size()
    }

    fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.read.fetch_add(buffer.len(), Relaxed);
        self.bytes.lock().unwrap().fill_at(buffer, offset)
    }
}

fn source(bytes: Vec<u8>) -> Arc<Changing> {
    Arc::new(Changing { bytes: Mutex::new(bytes.into()), read: 0.into() })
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
    for page in [0, 1, 30, 200, good.len() / PAGE - 4, good.len() / PAGE - 2] {
        let mut bytes = good.clone();
        bytes[page * PAGE + 200] ^= 1;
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
fn opening_reads_three_pages_and_the_cache_keeps_its_bound() -> Result<()> {
    let source = source(write_keyed(&notes(0, (0..400).map(|_| 3000))));
    for (cache_bytes, fits) in [(16 << 20, true), (100 * PAGE, false)] {
        let pages_read = || (source.read.swap(0, Relaxed) / PAGE) as u64;
        let reader = ReadOptions::new().cache_bytes(cache_bytes).reader_from(source.clone())?;
        assert_eq!(pages_read(), 3);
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
fn a_full_cache_takes_a_page_that_is_asked_for_again_and_stays_in_its_bound() -> Result<()> {
    let source = source(write(&notes_desc(), PAGE, &notes(0, [9000; 120])));
    let reader = ReadOptions::new().cache_bytes(150 * PAGE).reader_from(source.clone())?;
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
    for (bytes, reads) in [(write_keyed(&[]), 4), (vec![0; PAGE], 2)] {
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
