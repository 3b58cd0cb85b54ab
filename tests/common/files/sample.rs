//! A sound table, and its file laid out again from the specification, at any fanout.

use tupleview::file::WriteOptions;
use tupleview::page::{PageView, RawPage};
use tupleview::{TupleBuilder, TupleDesc};

use super::PAGE;
use super::forge::{Page, Press};
use crate::Dice;

pub struct Sample {
    pub desc: TupleDesc,
    pub ids: Vec<Option<i32>>,
    pub rows: Vec<Vec<u8>>,
    pub is_bare: bool,
    pub is_keyed: bool,
    pub page_size: usize,
    fanout: usize,
    written: Vec<u8>,
}

impl Sample {
    pub fn new(dice: &mut Dice<'_>) -> Self {
        let (is_bare, page_size) = (dice.one_in(6), PAGE * (1 + usize::from(dice.one_in(8))));
        let (is_keyed, fanout) =
            (!is_bare && !dice.one_in(3), dice.pick(&[2, 3, 9, page_size / 32]));
        // So long a name gives the descriptor a second page.
        let body = "b".repeat(if dice.one_in(16) { PAGE } else { 1 });
        let schema = |more| format!("id:i32?, tags:list<text>?, {body}:binary{more}").parse();
        let desc = match dice.below(8) {
            0..4 => TupleDesc::mududb(&schema("").unwrap()),
            // Only version 2 has this type.
            4 if !is_bare => TupleDesc::new(&schema(", at:timestamp_ns?").unwrap()),
            _ => TupleDesc::new(&schema("").unwrap()),
        };
        let desc = desc.unwrap();

        // So many rows give the index a second page.
        let (count, is_sorted) =
            (if dice.one_in(32) { 420 } else { dice.below(14) }, dice.one_in(2));
        let mut ids = Vec::from_iter((0..count).map(|row| {
            (dice.below(7) as i32 + row as i32 / 14).checked_sub(1).filter(|&id| id >= 0)
        }));
        if is_sorted {
            ids.sort();
        }
        let mut builder = TupleBuilder::new(&desc);
        let row = |(number, id): (usize, &Option<i32>)| {
            let len: usize = dice.pick(&[0, 5, 1300, 3000, if is_bare { 2 } else { 9000 }]);
            let mut tuple = builder.start();
            tuple
                .set(0, id)
                .unwrap()
                .set(1, (!len.is_multiple_of(10)).then_some(["a", "é"]))
                .unwrap();
            tuple.set(2, vec![number as u8; if number < 14 { len } else { 0 }]).unwrap();
            tuple.finish().unwrap().to_vec()
        };
        let rows = Vec::from_iter(ids.iter().enumerate().map(row));

        let options = WriteOptions::new().page_size(page_size).key(is_keyed.then_some("id"));
        let mut writer = options.stream(Vec::new(), &desc).unwrap();
        rows.iter().for_each(|row| _ = writer.push_bytes(row).unwrap());
        let written = writer.into_inner().unwrap();
        Self { desc, ids, rows, is_bare, is_keyed, page_size, fanout, written }
    }

    /// The writer's pages of this kind.
    fn pages(&self, kind: u8) -> Vec<Page> {
        let (mut rest, mut pages) = (&self.written[..], Vec::new());
        while let Ok(start) = RawPage::new(rest) {
            let bytes = rest.split_off(..start.header().lsn() as usize).unwrap();
            if (start.header().page_flags() >> 56) as u8 == kind {
                pages.push(Page::of(PageView::new(bytes).unwrap()));
            }
        }
        pages
    }

    /// With dice, a few pages are forged on the way.
    pub fn laid_out(&self, dice: Option<&mut Dice<'_>>) -> Vec<u8> {
        let is_as_written = dice.is_none() && !self.is_bare && self.fanout == self.page_size / 32;
        let mut press = Press::new(self.page_size, self.desc.fingerprint(), self.is_bare, dice);
        self.pages(b'H').into_iter().for_each(|page| _ = press.put(page));
        // A row, a page and a checksum each.
        let (mut posts, mut row) = (Vec::new(), 0);
        for page in self.pages(b'D') {
            let (number, count) = (press.next_number(), page.records.len() as u64);
            posts.push((row, number, press.put(page)));
            row += count;
        }
        if self.is_bare {
            return press.bytes;
        }
        posts.push((row, press.next_number(), 0));
        self.pages(b'S').into_iter().for_each(|page| _ = press.put(page));

        let mut root = self.pages(b'R').remove(0);
        let node = |posts: &[(u64, u64, u32)]| -> Vec<u8> {
            let post = |(row, page, checksum): &(u64, u64, u32)| {
                [&row.to_le_bytes()[..], &page.to_le_bytes(), &checksum.to_le_bytes()].concat()
            };
            posts.iter().flat_map(post).collect()
        };
        while let last = posts.len() - 1
            && last > self.fanout
        {
            let above = (0..last).step_by(self.fanout).map(|first| {
                let records = vec![node(&posts[first..=last.min(first + self.fanout)])];
                (
                    posts[first].0,
                    posts[first].1,
                    press.put(Page { kind: b'I', records, ..root.clone() }),
                )
            });
            posts = above.chain([posts[last]]).collect();
        }
        self.pages(b'X').into_iter().for_each(|page| _ = press.put(page));
        root.records[0][4..8].copy_from_slice(&(self.fanout as u32).to_le_bytes());
        root.records[1] = node(&posts);
        press.put(root);
        assert!(!is_as_written || press.bytes == self.written);
        press.bytes
    }
}
