//! Writes a file, harms it, and reads it in one of the ways there are. A test and a fuzz target share this.

pub mod contents;
pub mod dense;
mod folder;
pub mod forge;
mod read;
mod salvage;
mod sample;
mod search;
pub mod slotted;

use std::ops::Range;

use tupleview::file::ReadOptions;

use self::forge::Forger;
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

/// After an accident, every row that is given is right. After a forgery, the ways of reading still agree.
pub fn harm_is_contained(input: &[u8]) {
    let (for_reading, rest) = input.split_at(input.len() / 4);
    let (for_harm, for_sample) = rest.split_at(rest.len() / 2);
    let (mut dice, mut harm) = (Dice(for_reading), Dice(for_harm));
    let sample = Sample::new(&mut Dice(for_sample));

    let (checksums, is_forged) = (!harm.one_in(8), harm.one_in(2));
    let sound = sample.laid_out(Forger::default());
    let mut bytes = if is_forged { sample.laid_out(Forger::new(&mut harm)) } else { sound.clone() };
    let pages = sample.pages_of(&sound);
    (0..harm.pick(&[0, 0, 1, 1, 3])).for_each(|_| have_accident(&mut bytes, &pages, &mut harm));
    let is_intact = sound == bytes;
    // A bare file has no directory to show that it was cut.
    let truth = (is_intact || (!is_forged && checksums && !sample.is_bare)).then_some(&sample);

    let way = dice.below(6);
    if way == 0 {
        return salvage::saves_what_it_says(&bytes, &sample, truth, is_intact);
    }
    let options = match sample.is_bare != dice.one_in(16) {
        true => ReadOptions::bare(&sample.desc).page_size(sample.page_size),
        false => ReadOptions::new(),
    };
    let file = match options.clone().checksums(checksums).open_bytes(bytes) {
        Ok(file) if file.is_bare() == sample.is_bare => file,
        Ok(_) => return assert!(!is_intact || sample.rows.is_empty()),
        Err(error) => {
            return assert!(
                !is_intact
                    || error.to_string().contains("bare page file")
                    || sample.rows.is_empty()
            );
        }
    };
    let rows = read::in_memory(&file, &mut dice);
    if let Some(truth) = truth {
        assert_eq!((file.verify().count() == 0, rows.len()), (is_intact, truth.rows.len()));
        assert!(
            rows.iter()
                .zip(&truth.rows)
                .all(|(row, right)| row.map_or(!is_intact, |row| row == right))
        );
    }
    match way {
        1 => search::finds_all_or_fails(&file, truth, is_intact, &mut dice),
        _ if !checksums => {}
        2 => read::by_position(&file, options, &rows, &mut dice),
        _ if sample.is_bare => {}
        3 => read::while_it_fails(&file, &rows, &mut dice),
        4 if read::scans_as_numbered(&file) => {
            folder::reads_as_its_files(&file, &rows, truth, &mut dice)
        }
        _ => {}
    }
}
