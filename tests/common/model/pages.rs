//! Any edits of a page, sound or damaged, against a `BTreeMap`.

use std::collections::BTreeMap;

use tupleview::page::{PageBuilder, PageView, RawPage, Region};
use tupleview::{ErrorKind, TupleDesc};

use super::generate::Dice;

const HEADER_BYTES: usize = 128;

/// The records of each id, in the order of their slots.
type Model = BTreeMap<(u64, u64), Vec<Vec<u8>>>;

fn read(page: PageView<'_>) -> Model {
    let mut model = Model::new();
    for (slot, record) in page.records() {
        model.entry((slot.timestamp(), slot.tuple_id())).or_default().push(record.to_vec());
    }
    model
}

/// It has no fault, its records are packed, its header has their extent, and all else is zero.
fn assert_canonical(page: PageView<'_>) {
    assert!(page.faults().is_empty(), "{:?}", page.faults());
    let mut ranges: Vec<_> = page.slots().map(|slot| (slot.offset(), slot.size())).collect();
    ranges.sort_unstable();
    let (last, end) = ranges.iter().fold((128, 128_u32), |(_, end), &(offset, size)| {
        assert_eq!(offset, end.next_multiple_of(8));
        (offset, offset + size)
    });
    assert_eq!((page.header().last_record(), page.header().first_free()), (last, end));
    let mut rest = page.as_bytes().to_vec();
    page.regions().for_each(|(_, range): (Region, _)| rest[range].fill(0));
    assert!(rest == vec![0; rest.len()]);
}

fn edit(bytes: &mut [u8], is_sound: bool, dice: &mut Dice<'_>) {
    let desc = TupleDesc::new(&"first:u8".parse().unwrap()).unwrap();
    let (mut other, Ok(mut page)) = (vec![7; bytes.len()], PageBuilder::resume(bytes)) else {
        return;
    };
    let mut model = read(page.view());
    for _ in 0..dice.below(60) {
        let id @ (timestamp, tuple_id) = (dice.below(2) as u64, dice.below(8) as u64);
        let len = dice.pick(&[0, 9, 300, 4200]);
        let record = vec![dice.byte() | 1; dice.below(len)];
        let before = page.view().as_bytes().to_vec();
        let last = model.get(&id).and_then(|records| records.last());
        assert_eq!(page.view().find(timestamp, tuple_id), last.map(Vec::as_slice));
        let (is_there, records) = (last.is_some(), model.entry(id).or_default());
        let outcome = match dice.below(16) {
            // On a damaged page it may sort anywhere among its equals.
            0..7 => page.push(timestamp, tuple_id, &record).map(|index| {
                let earlier = page
                    .view()
                    .slots()
                    .take(index)
                    .filter(|slot| (slot.timestamp(), slot.tuple_id()) == id);
                records.insert(if is_sound { records.len() } else { earlier.count() }, record);
            }),
            7..9 => page.remove(timestamp, tuple_id).map(|()| drop(records.pop().unwrap())),
            9..13 => {
                let room = page.room_to_replace(timestamp, tuple_id);
                let record = match room {
                    Ok(room) if dice.one_in(8) => vec![1; room + dice.below(2)],
                    _ => record,
                };
                let replaced = page.replace(timestamp, tuple_id, &record);
                assert_eq!(replaced.is_ok(), room.is_ok_and(|room| record.len() <= room));
                replaced.map(|()| *records.last_mut().unwrap() = record)
            }
            13..15 => page.edit(timestamp, tuple_id, &desc).map(|mut tuple| {
                tuple.set(0, 42_u8).unwrap();
                records.last_mut().unwrap()[0] = 42;
            }),
            _ => {
                let mut upper = PageBuilder::new(&mut other, 1).unwrap();
                page.split_into(&mut upper).map(|first| {
                    model.retain(|_, records| !records.is_empty());
                    let (moved, upper) = (model.split_off(&first), upper.finish());
                    assert!(
                        read(upper) == moved && !model.is_empty() && moved.contains_key(&first)
                    );
                    if is_sound {
                        assert_canonical(upper);
                    }
                })
            }
        };
        if let Err(error) = outcome {
            assert!(page.view().as_bytes() == before, "{error}");
            assert!(!is_sound || !matches!(error.kind(), ErrorKind::Corrupt(_)), "{error}");
            assert!(!is_there || !matches!(error.kind(), ErrorKind::UnknownRecord { .. }));
        }
        model.retain(|_, records| !records.is_empty());
        assert!(read(page.view()) == model);
    }
    let page = PageView::new(page.finish().as_bytes()).unwrap();
    assert!(read(page) == model);
    if is_sound {
        assert_canonical(page);
    }
}

pub fn edits_keep_every_record(input: &[u8]) {
    let mut dice = Dice(input);
    let mut bytes = vec![0xAA; 4096 + dice.pick(&[0, 0, 3, 4096])];
    PageBuilder::new(&mut bytes, 0).unwrap().finish();
    edit(&mut bytes, true, &mut dice);
    edit(&mut bytes, true, &mut dice);

    let (len, count) = (bytes.len(), RawPage::new(&bytes).unwrap().slots().len());
    let slot = |dice: &mut Dice<'_>| len - 12 - 32 * (1 + dice.below(count));
    for _ in 0..=dice.below(2) {
        let (at, from) = (slot(&mut dice), slot(&mut dice));
        match dice.below(5) {
            0 => bytes.copy_within(from..from + 4, at),
            1 => bytes.copy_within(from + 8..from + 24, at + 8),
            2 => bytes[at] = bytes[at].wrapping_add(dice.pick(&[1, 8, 0xf8])),
            3 => bytes[at + 4] = dice.byte(),
            _ => bytes[HEADER_BYTES + dice.below(len - HEADER_BYTES)] = dice.byte(),
        }
    }
    let checksum = RawPage::new(&bytes).unwrap().computed_checksum();
    bytes[len - 4..].copy_from_slice(&checksum.to_le_bytes());
    edit(&mut bytes, false, &mut dice);
}
