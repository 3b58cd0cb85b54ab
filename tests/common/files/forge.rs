//! Makes pages whose checksums are right, and whose contents may be anything.

use tupleview::limits::MAX_KEY_FIELDS;
use tupleview::page::{PageBuilder, PageView, RawPage};

use crate::Dice;

const HEADER_BYTES: usize = 128;
const TAILER_BYTES: usize = 12;

#[derive(Clone)]
pub struct Page {
    /// The last letter of its mark.
    pub kind: u8,
    pub len: usize,
    pub seal: u64,
    pub first_id: u64,
    pub records: Vec<Vec<u8>>,
}

impl Page {
    pub fn of(page: PageView<'_>) -> Self {
        Self {
            kind: (page.header().page_flags() >> 56) as u8,
            len: page.as_bytes().len(),
            seal: page.header().tuple_flags(),
            first_id: page.slot(0).unwrap().tuple_id(),
            records: page.records().map(|(_, record)| record.to_vec()).collect(),
        }
    }

    fn forge_records(&mut self, dice: &mut Dice<'_>) {
        let at = dice.below(self.records.len());
        match dice.below(8) {
            _ if self.records.is_empty() => {}
            0 => drop(self.records.remove(at)),
            // In a root, a section that is unknown, and may be required or have pages.
            1 => self.records.push(
                [*b"NEXT", [dice.byte() % 2, 0, 0, 0], [dice.byte() % 2, 0, 0, 0], [0; 4]].concat(),
            ),
            // In the section of an index, too many fields.
            2 => self.records[at].extend([0; 4 * MAX_KEY_FIELDS]),
            // In an index, the right hashes with the highest row number that a small file has bits for.
            3 if self.kind == b'X' => {
                self.records[at].iter_mut().step_by(8).for_each(|low| *low |= 15)
            }
            _ => dice.damage(&mut self.records[at]),
        }
    }
}

/// Changes a byte of the header or the first slots, and renews the page's checksum.
fn forge_frame(page: &mut [u8], dice: &mut Dice<'_>) {
    let len = page.len();
    let at = if dice.one_in(2) {
        len - 1 - dice.below(TAILER_BYTES + 64)
    } else {
        dice.below(HEADER_BYTES)
    };
    page[at] ^= dice.byte();
    let checksum = RawPage::new(page).unwrap().computed_checksum();
    page[len - 4..].copy_from_slice(&checksum.to_le_bytes());
}

pub struct Press<'a, 'd> {
    pub bytes: Vec<u8>,
    page_size: usize,
    schema_hash: u64,
    is_bare: bool,
    /// The pages to forge: a kind, and how many of it come first.
    victims: Vec<(u8, isize)>,
    dice: Option<&'a mut Dice<'d>>,
}

impl<'a, 'd> Press<'a, 'd> {
    pub fn new(
        page_size: usize,
        schema_hash: u64,
        is_bare: bool,
        mut dice: Option<&'a mut Dice<'d>>,
    ) -> Self {
        let victims = dice.as_mut().map(|dice| {
            (0..=dice.below(2))
                .map(|_| (dice.pick(b"RRRDDIIXXSH"), dice.pick(&[0, 0, 0, 1, 2])))
                .collect()
        });
        Self {
            bytes: Vec::new(),
            page_size,
            schema_hash,
            is_bare,
            victims: victims.unwrap_or_default(),
            dice,
        }
    }

    pub fn next_number(&self) -> u64 {
        (self.bytes.len() / self.page_size) as u64
    }

    /// Returns the checksum that the directory is to list.
    pub fn put(&mut self, mut page: Page) -> u32 {
        let mut is_victim = false;
        for (_, to_come) in self.victims.iter_mut().filter(|(kind, _)| *kind == page.kind) {
            is_victim |= *to_come == 0;
            *to_come -= 1;
        }
        let (number, start) = (self.next_number(), self.bytes.len());
        let mut forger = self.dice.as_mut().filter(|_| is_victim);
        if let Some(dice) = forger.take_if(|dice| !dice.one_in(3)) {
            page.forge_records(dice);
        }

        self.bytes.resize(start + page.len, 0);
        let bytes = &mut self.bytes[start..];
        let mut builder = PageBuilder::new(bytes, number).unwrap();
        let mark = u64::from_le_bytes(*b"TUPVIEW\0") | u64::from(page.kind) << 56;
        let is_marked = !self.is_bare || forger.as_mut().is_some_and(|dice| dice.one_in(4));
        builder.set_flags(if is_marked { mark } else { 0 }, page.seal);
        builder.set_lsn(page.len as u64).set_schema_hash(self.schema_hash);
        // A forged record may not fit.
        (page.first_id..)
            .zip(&page.records)
            .for_each(|(id, record)| _ = builder.push(0, id, record));
        let sound = builder.finish().stored_checksum();

        let Some(dice) = forger else { return sound };
        forge_frame(bytes, dice);
        // Or the directory lists another page than this.
        if dice.one_in(4) { sound } else { RawPage::new(bytes).unwrap().stored_checksum() }
    }
}
