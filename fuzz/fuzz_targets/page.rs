//! Builds a page, damages it, and if asked makes its checksum right again.
#![no_main]

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use tupleview::page::{PageBuilder, PageView, RawPage};

const HEADER_BYTES: usize = 128;
const SLOT_BYTES: usize = 32;
const TAILER_BYTES: usize = 12;

#[derive(Arbitrary, Debug)]
struct Input {
    extra_bytes: u8,
    reseal: bool,
    /// Negative offsets count from the end, where the slots are.
    edits: Vec<(i16, u8)>,
    /// A timestamp, a tuple id and a length each.
    records: Vec<(u8, u8, u16)>,
}

type Records = Vec<(u64, u64, Vec<u8>)>;

fn read(page: PageView<'_>) -> Records {
    page.records()
        .map(|(slot, record)| (slot.timestamp(), slot.tuple_id(), record.to_vec()))
        .collect()
}

/// Pushes what fits, and keeps `model` equal to the page.
fn fill(mut builder: PageBuilder<'_>, input: &Input, model: &mut Records) {
    for &(timestamp, tuple_id, len) in input.records.iter().take(150) {
        let record = vec![timestamp ^ tuple_id; usize::from(len % 4200)];
        let fits = builder.fits(record.len());
        let pushed = builder.push(timestamp.into(), tuple_id.into(), &record);
        assert_eq!(pushed.is_ok(), fits);
        if let Ok(index) = pushed {
            model.insert(index, (timestamp.into(), tuple_id.into(), record));
        }
    }
    assert_eq!(&read(PageView::new(builder.finish().as_bytes()).unwrap()), model);
}

fuzz_target!(|input: Input| {
    let len = 4096 + usize::from(input.extra_bytes);
    let mut bytes = vec![0xAA; len];
    fill(PageBuilder::new(&mut bytes, 0).unwrap(), &input, &mut Vec::new());
    assert!(RawPage::new(&bytes).unwrap().faults().is_empty());

    for &(at, byte) in &input.edits {
        bytes[isize::from(at).rem_euclid(len as isize) as usize] = byte;
    }
    if input.reseal {
        let checksum = crc_fast::crc32_iscsi(&bytes[..len - TAILER_BYTES]);
        bytes[len - 4..].copy_from_slice(&checksum.to_le_bytes());
    }

    let raw = RawPage::new(&bytes).unwrap();
    let faults: Vec<_> = raw.faults().iter().map(ToString::to_string).collect();
    assert!(HEADER_BYTES + raw.slots().len() * SLOT_BYTES + TAILER_BYTES <= len);
    let checksum_is_right = raw.stored_checksum() == raw.computed_checksum();
    assert!(checksum_is_right || PageView::new(&bytes).is_err());
    match PageView::new(&bytes).map(read) {
        Err(_) => assert!(!faults.is_empty()),
        Ok(mut model) => {
            assert!(
                model.iter().map(|(_, _, record)| record.len() + SLOT_BYTES).sum::<usize>() < len
            );
            fill(PageBuilder::resume(&mut bytes).unwrap(), &input, &mut model);
        }
    }
});
