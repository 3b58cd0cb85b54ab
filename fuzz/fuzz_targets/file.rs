//! Writes a file, damages it, and reads it in every way. Checksums are kept, forged or switched off.
#![no_main]

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use tupleview::file::{ReadOptions, Salvage, TupleFile, WriteOptions};
use tupleview::page::{HEADER_BYTES, TAILER_BYTES};
use tupleview::{OwnedTuple, Result, TupleBuilder, TupleDesc, TupleView};

const PAGE: usize = 4096;
/// Where a page's header has its flags.
const FLAGS: std::ops::Range<usize> = 40..48;

#[derive(Arbitrary, Clone, Copy, Debug, PartialEq)]
enum Checksums {
    Kept,
    Forged,
    Off,
}

/// Pages count from the end, where the metadata is, and so do negative offsets within a page.
#[derive(Arbitrary, Debug)]
enum Damage {
    Byte { page: u8, at: i16, value: u8 },
    Copy { from: u8, to: u8 },
    Cut { bytes: u16 },
}

#[derive(Arbitrary, Debug)]
struct Input {
    mududb: bool,
    bare: bool,
    /// Enough pages for the directory to need some of its own. Rare, as it is slow.
    #[arbitrary(with = |input: &mut arbitrary::Unstructured<'_>| Ok(input.arbitrary::<u8>()? >= 250))]
    deep: bool,
    checksums: Checksums,
    range: (u8, u8),
    damage: Vec<Damage>,
    lengths: Vec<u16>,
}

impl Input {
    /// Ids repeat after so many rows, if the file has a key.
    fn distinct_keys(&self) -> Option<usize> {
        (!self.bare && self.range.1 % 2 == 1).then_some(1 + usize::from(self.range.0))
    }
}

fn write(desc: &TupleDesc, input: &Input) -> Result<(Vec<u8>, Vec<Vec<u8>>)> {
    let lengths = input.lengths.iter().take(40).map(|len| usize::from(len % 9000));
    let (mut builder, mut tuples) = (TupleBuilder::new(desc), Vec::new());
    let key = input.distinct_keys().map(|_| "id");
    let mut writer = WriteOptions::new().key(key).stream(Vec::new(), desc)?;
    for (id, len) in
        lengths.chain(std::iter::repeat_n(2000, 129 * usize::from(input.deep))).enumerate()
    {
        builder
            .set("id", id % input.distinct_keys().unwrap_or(usize::MAX))?
            .set("body", vec![id as u8; len])?
            .set("tags", (len % 2 == 1).then_some(["a", "é"]))?;
        tuples.push(builder.finish()?.to_vec());
        writer.push_bytes(&tuples[id])?;
    }
    Ok((writer.into_inner()?, tuples))
}

fn damage(bytes: &mut Vec<u8>, damage: &Damage) {
    let Some(last) = (bytes.len() / PAGE).checked_sub(1) else { return };
    let start = |page: u8| (last - usize::from(page) % (last + 1)) * PAGE;
    match *damage {
        Damage::Byte { page, at, value } => {
            bytes[start(page) + at.rem_euclid(PAGE as i16) as usize] = value
        }
        Damage::Copy { from, to } => bytes.copy_within(start(from)..start(from) + PAGE, start(to)),
        Damage::Cut { bytes: cut } => bytes.truncate(bytes.len().saturating_sub(cut.into())),
    }
}

/// Renews each page's checksum, and its copies in the directory, which always follows the page.
fn forge_checksums(bytes: &mut [u8]) {
    let mut renewed = Vec::new();
    for page in bytes.as_chunks_mut::<PAGE>().0 {
        if matches!(page[FLAGS.end - 1], b'I' | b'R') {
            for word in page[HEADER_BYTES..PAGE - TAILER_BYTES].as_chunks_mut::<4>().0 {
                *word = renewed.iter().find(|(old, _)| old == word).map_or(*word, |&(_, new)| new);
            }
        }
        let new = crc_fast::crc32_iscsi(&page[..PAGE - TAILER_BYTES]).to_le_bytes();
        let old = std::mem::replace(page.last_chunk_mut().unwrap(), new);
        renewed.extend((old != new && old != [0; 4]).then_some((old, new)));
    }
}

fn bytes_of(row: Result<TupleView<'_>>) -> Option<&[u8]> {
    row.ok().map(|row| row.as_bytes())
}

/// Returns each row by number, after checking that the other ways of reading agree.
fn read<'a>(file: &'a TupleFile, input: &Input) -> Vec<Option<&'a [u8]>> {
    let most = file.bytes().len() as u64 / 32;
    // In a damaged bare file, as far as rows have numbers.
    let count = file
        .row_count()
        .unwrap_or_else(|_| (0..).take_while(|&row| file.locate(row).is_ok()).count() as u64);
    assert!(count <= most);
    let rows: Vec<_> = (0..count).map(|row| bytes_of(file.get(row))).collect();
    assert!(file.get_many(0..count).map(bytes_of).eq(rows.iter().copied()));
    for (row, bytes) in (0..).zip(&rows) {
        assert_eq!(
            bytes_of(file.locate(row).and_then(|(page, slot)| file.record(page, slot))),
            *bytes
        );
    }
    let (start, len) = (usize::from(input.range.0), usize::from(input.range.1));
    let in_range = rows.iter().skip(start).take(len).flatten().copied();
    assert!(file.scan_range(start as u64..(start + len) as u64).filter_map(bytes_of).eq(in_range));

    let scanned: Vec<_> = file.scan().collect();
    assert!(
        scanned.iter().flatten().map(|row| row.as_bytes().len()).sum::<usize>()
            <= file.bytes().len()
    );
    if file.verify().count() == 0 {
        assert!(scanned.iter().all(|row| row.as_ref().is_ok_and(|row| row.verify().is_ok())));
        assert!(scanned.into_iter().map(bytes_of).eq(rows.iter().copied()));
    }
    for number in 0..=file.page_count() {
        assert!(file.raw_page(number).is_ok() || file.page(number).is_err());
    }
    rows
}

fn copy_of(row: Result<OwnedTuple>) -> Option<Vec<u8>> {
    row.ok().map(|row| row.as_bytes().to_vec())
}

/// With checksums, the safe reader gives what the file in memory gives.
fn read_by_position(file: &TupleFile, rows: &[Option<&[u8]>]) {
    let reader =
        ReadOptions::new().cache_bytes(8 * PAGE).reader_from(file.bytes().clone()).unwrap();
    for (number, row) in (0..).zip(rows) {
        assert_eq!(copy_of(reader.get(number)).as_deref(), *row);
    }
    assert!(reader.scan().filter_map(copy_of).eq(file.scan().filter_map(bytes_of)));
    assert_eq!(reader.verify().count() == 0, file.verify().count() == 0);
    if let (Ok(theirs), Ok(ours)) = (reader.find((1,)), file.find((1,))) {
        assert!(theirs.filter_map(copy_of).eq(ours.filter_map(bytes_of)));
    }
}

/// A search with no error item is whole, unless checksums were forged or are off.
fn find(file: &TupleFile, truth: Option<&[Vec<u8>]>) {
    let id_of = |tuple: &[u8]| TupleView::new(file.desc(), tuple)?.try_get::<i32>("id");
    for (id, found) in (0..).zip(file.find_many((0..4).map(|id| (id,)))) {
        let Ok(found) = found.and_then(Iterator::collect::<Result<Vec<_>>>) else { continue };
        let Some(truth) = truth else { continue };
        let expected = || truth.iter().filter(|tuple| id_of(tuple).is_ok_and(|own| own == id));
        assert!(found.iter().map(|row| row.as_bytes()).eq(expected()));
        if let Ok(range) = file.key_range((id,)..=(id,)) {
            assert!(truth[range.start as usize..range.end as usize].iter().eq(expected()));
        }
    }
    assert!(file.key_range((3,)..(1,)).unwrap_or_default().is_empty());
}

/// With the checksums kept, it gives exactly the rows that it does not list as lost.
fn salvage(bytes: &[u8], desc: &TupleDesc, truth: Option<&[Vec<u8>]>) -> Result<()> {
    let path = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&path, bytes).unwrap();
    let damaged = Salvage::open(&path)?;
    let mut writer =
        damaged.write_options().stream(Vec::new(), damaged.stored_desc().unwrap_or(desc))?;
    let losses = damaged.copy_to(&mut writer)?;
    let saved = TupleFile::from_bytes(writer.into_inner()?).unwrap();
    assert_eq!(saved.verify().count(), 0);
    if let Some(truth) = truth {
        let is_kept = |row: &u64| {
            losses.from_row.is_none_or(|from| *row < from)
                && !losses.rows.iter().any(|lost| lost.contains(row))
        };
        let kept = (0..).zip(truth).filter(|(row, _)| is_kept(row));
        assert!(saved.scan().filter_map(bytes_of).eq(kept.map(|(_, tuple)| tuple)));
    }
    Ok(())
}

fuzz_target!(|input: Input| {
    let schema = "id:i32, tags:list<text>?, body:binary".parse().unwrap();
    let desc =
        if input.mududb { TupleDesc::mududb(&schema) } else { TupleDesc::new(&schema) }.unwrap();
    let (good, tuples) = write(&desc, &input).unwrap();
    let mut bytes = good.clone();
    if input.bare {
        bytes.truncate(bytes.len() - PAGE * (2 + 2 * usize::from(input.deep)));
        bytes.chunks_mut(PAGE).for_each(|page| page[FLAGS].fill(0));
        forge_checksums(&mut bytes);
    }
    input.damage.iter().take(16).for_each(|each| damage(&mut bytes, each));
    if input.checksums == Checksums::Forged {
        forge_checksums(&mut bytes);
    }

    let truth = (input.checksums == Checksums::Kept).then_some(&tuples[..]);
    if !input.bare {
        assert!(salvage(&bytes, &desc, truth).is_ok() || bytes != good);
    }
    let (intact, options) =
        (bytes == good, if input.bare { ReadOptions::bare(&desc) } else { ReadOptions::new() });
    let Ok(file) = options.checksums(input.checksums != Checksums::Off).open_bytes(bytes) else {
        return assert!(!intact);
    };
    let rows = read(&file, &input);
    find(&file, truth);
    if !input.bare && input.checksums != Checksums::Off {
        read_by_position(&file, &rows);
    }
    if !input.bare && input.checksums == Checksums::Kept {
        assert_eq!((file.verify().count() == 0, rows.len()), (intact, tuples.len()));
        assert!(rows.iter().zip(&tuples).all(|(row, tuple)| row.is_none_or(|row| row == tuple)));
    }
});
