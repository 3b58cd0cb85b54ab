//! Writes a file, harms it, and reads it in one of the ways there are. A test and a fuzz target share this.

pub mod contents;
pub mod dense;
mod folder;
pub mod forge;
pub mod naive;
mod read;
mod salvage;
mod sample;
mod search;
pub mod slotted;

use std::ops::Range;

use bytes::Bytes;
use tupleview::ErrorKind;
use tupleview::file::{ReadOptions, TupleFile};

use self::forge::Forger;
pub use self::sample::Pool;
use self::sample::Sample;
use crate::Dice;

const PAGE: usize = 4096;

/// What a disk or a careless copy does. No checksum is renewed.
fn have_accident(bytes: &mut Vec<u8>, pages: &[Range<usize>], dice: &mut Dice<'_>) {
    let pages = &pages[..pages.partition_point(|page| page.end <= bytes.len())];
    let Some(last) = pages.len().checked_sub(1) else { return };
    // Counted from the end, where the metadata is.
    let [page, other] = [(); 2].map(|()| pages[last - dice.below(last + 1)].clone());
    let within = page.start + dice.below(page.len());
    match dice.below(9) {
        0 => bytes[page.start + dice.below(page.len().min(160))] ^= dice.byte(),
        1 => bytes[page.end - 1 - dice.below(page.len().min(80))] ^= dice.byte(),
        2 => bytes[within] ^= dice.byte(),
        3 => drop(bytes.splice(page, bytes[other].to_vec())),
        4 => bytes[page].fill(0),
        5 => bytes.truncate(page.start),
        6 => bytes.truncate(within),
        7 => bytes.insert(dice.pick(&[page.start, within]), dice.byte()),
        _ => _ = bytes.remove(within),
    }
}

/// A file of the pool after some harm.
struct Harmed {
    sample: &'static Sample,
    bytes: Bytes,
    checksums: bool,
    is_intact: bool,
    /// The sample, if the file must give its rows or errors, which it need not after a forgery.
    truth: Option<&'static Sample>,
}

impl Harmed {
    /// Also returns dice for the reading. They come first in the input, so that harm can grow.
    fn new(pool: Pool, input: &[u8]) -> (Self, Dice<'_>) {
        let (for_reading, for_harm) = input.split_at(input.len().min(12));
        let (mut dice, mut harm) = (Dice(for_reading), Dice(for_harm));
        let sample = Sample::pooled(pool, dice.byte());
        let (checksums, is_forged) = (!harm.one_in(8), harm.below(3) != 0);
        let mut bytes = if is_forged {
            sample.laid_out(Forger::new(&mut harm, pool == Pool::Large))
        } else {
            sample.sound.to_vec()
        };
        let accidents = if is_forged { harm.one_in(8).into() } else { harm.pick(&[0, 1, 1, 1, 3]) };
        (0..accidents).for_each(|_| have_accident(&mut bytes, &sample.pages, &mut harm));
        let is_intact = sample.sound == bytes;
        // A bare file has no directory to show that it was cut.
        let truth = (is_intact || (!is_forged && checksums && !sample.is_bare)).then_some(sample);
        (Self { sample, bytes: bytes.into(), checksums, is_intact, truth }, dice)
    }

    fn options(&self, as_bare: bool) -> ReadOptions {
        match as_bare {
            true => ReadOptions::bare(&self.sample.desc).page_size(self.sample.page_size),
            false => ReadOptions::new(),
        }
    }

    fn open(&self) -> Option<TupleFile> {
        let options = self.options(self.sample.is_bare).checksums(self.checksums);
        let file = options.open_bytes(self.bytes.clone());
        let Err(error) = file else { return file.ok() };
        assert!(!self.is_intact, "{error}");
        let is_later = matches!(error.kind(), ErrorKind::UnsupportedFormatVersion { .. });
        assert!(
            is_later || naive::dense::version(&self.bytes).is_none_or(|it| (1..=3).contains(&it)),
            "{error}"
        );
        None
    }

    /// The library gives no row that the naive reader refuses, and `verify` finds what that finds.
    fn agrees_with_the_naive_reader(&self, file: &TupleFile, rows: &read::Rows<'_>) {
        let is_sound = file.verify().count() == 0;
        if let Some(truth) = self.truth {
            assert_eq!((is_sound, rows.len()), (self.is_intact, truth.rows.len()));
            let mut pairs = rows.iter().zip(&truth.rows);
            assert!(pairs.all(|(row, right)| row.map_or(!self.is_intact, |row| row == right)));
        }
        if !self.checksums {
            return;
        }
        let naive = match self.sample.is_bare {
            true => naive::slotted::read_bare(&self.bytes, self.sample.page_size),
            false => naive::read(&self.bytes, file.schema().len() as u64)
                .expect("the file should not have opened"),
        };
        assert_eq!(rows.len(), naive.rows.len());
        assert!(rows.iter().zip(&naive.rows).all(|(row, naive)| row.is_none() || row == naive));
        assert!(naive.is_sound || !is_sound, "verify has missed a fault");
    }
}

/// Harms a file of a pool, and reads it without a disk.
///
/// After an accident, every row that is given is right. After a forgery, the ways of reading agree
/// with one another and with the naive reader.
pub fn harm_is_contained(pool: Pool, input: &[u8]) {
    let (harmed, mut dice) = Harmed::new(pool, input);
    let Harmed { sample, is_intact, truth, .. } = &harmed;
    // The fuzzer keeps inputs that reach much code, so it would soon choose a slow way nearly always
    // if it could steer this.
    let way = if xxhash_rust::xxh3::xxh3_64(input).is_multiple_of(8) { dice.below(11) } else { 0 };
    match way {
        1 => return salvage::saves_what_it_says(&harmed.bytes, sample, *truth, *is_intact),
        2 => {
            let as_other_kind = harmed.options(!sample.is_bare).open_bytes(harmed.bytes.clone());
            return assert!(!is_intact || as_other_kind.is_err());
        }
        _ => {}
    }
    let Some(file) = harmed.open() else { return };
    let rows = read::by_number(&file);
    harmed.agrees_with_the_naive_reader(&file, &rows);
    match way {
        3 | 4 => read::in_every_way(&file, &rows, &mut dice),
        5..9 => search::finds_all_or_fails(&file, *truth, *is_intact, &mut dice),
        _ if !harmed.checksums => {}
        9 => read::by_position(&file, harmed.options(sample.is_bare), &rows, &mut dice),
        10 if !sample.is_bare => read::while_it_fails(&file, &rows, &mut dice),
        _ => {}
    }
}

/// Harms a `.tv` file, and reads it as the older part of a folder on disk.
pub fn harm_in_a_folder_is_contained(pool: Pool, input: &[u8]) {
    let (harmed, mut dice) = Harmed::new(pool, input);
    if let Some(file) =
        harmed.open().filter(|file| harmed.checksums && read::scans_as_numbered(file))
    {
        folder::reads_as_its_files(&file, &read::by_number(&file), harmed.truth, &mut dice);
    }
}
