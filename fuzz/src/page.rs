//! Builds a slotted page, damages it, and holds the library's verdict to the naive reader's.

use tupleview::page::{PageBuilder, PageView, RawPage};

use crate::files::{naive, slotted::reseal};
use crate::model::generate::Dice;

/// The header, and the tailer with the slots of eight records.
const START_BYTES: usize = 128;
const END_BYTES: usize = 12 + 8 * 32;

/// A timestamp, a tuple id and the bytes of each record.
type Records = Vec<(u64, u64, Vec<u8>)>;

fn read(page: PageView<'_>) -> Records {
    page.records()
        .map(|(slot, record)| (slot.timestamp(), slot.tuple_id(), record.to_vec()))
        .collect()
}

/// Pushes a few records if they fit, and keeps `model` equal to the page.
fn fill(mut builder: PageBuilder<'_>, mut dice: Dice<'_>, model: &mut Records) {
    for _ in 0..dice.below(9) {
        let (timestamp, tuple_id) = (dice.below(3) as u64, dice.below(4) as u64);
        let record = vec![model.len() as u8; dice.pick(&[5, 0, 8, 40, 1200, 3900])];
        let (fits, pushed) =
            (builder.fits(record.len()), builder.push(timestamp, tuple_id, &record));
        assert_eq!(pushed.is_ok(), fits);
        if let Ok(index) = pushed {
            model.insert(index, (timestamp, tuple_id, record));
        }
    }
    assert_eq!(&read(PageView::new(builder.finish().as_bytes()).unwrap()), model);
}

/// Damages one part of the page, and keeps its length.
fn damage(page: &mut [u8], dice: &mut Dice<'_>) {
    let len = page.len();
    let part =
        &mut page[dice.pick(&[0..80, len - 76..len, len - END_BYTES..len, START_BYTES..256])];
    let mut damaged = part.to_vec();
    dice.damage(&mut damaged);
    part.iter_mut().zip(damaged).for_each(|(byte, new)| *byte = new);
}

pub fn page(input: &[u8]) {
    let (for_records, for_damage) = input.split_at(input.len().min(16));
    let mut dice = Dice(for_damage);
    let mut bytes = vec![0xAA; 4096 + dice.pick(&[0, 0, 1, 255])];
    fill(PageBuilder::new(&mut bytes, 0).unwrap(), Dice(for_records), &mut Vec::new());

    let (keeps_checksum, is_cut) = (dice.one_in(8), dice.one_in(64));
    while !dice.0.is_empty() {
        damage(&mut bytes, &mut dice);
    }
    if !keeps_checksum {
        reseal(&mut bytes);
    }
    if is_cut {
        return assert!(RawPage::new(&bytes[..4095]).is_err());
    }

    let (naive, page) = (naive::slotted::page(&bytes), PageView::new(&bytes));
    let faults = RawPage::new(&bytes).unwrap().faults();
    assert_eq!(faults.is_empty(), naive.as_ref().is_some_and(|page| page.is_regular), "{faults:?}");
    let records =
        page.as_ref().ok().map(|page| page.records().map(|(_, it)| it).collect::<Vec<_>>());
    assert_eq!(records, naive.map(|page| page.records));
    if let Ok(mut model) = page.map(read) {
        let is_found = |(timestamp, id, _): &(u64, u64, _)| {
            PageView::new(&bytes).unwrap().find(*timestamp, *id).is_some()
        };
        assert!(model.iter().take(8).all(is_found));
        fill(PageBuilder::resume(&mut bytes).unwrap(), Dice(for_records), &mut model);
    }
}
