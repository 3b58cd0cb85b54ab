//! A sound table, and the kind of file that it is to be.

use std::ops::Range;

use tupleview::file::WriteOptions;
use tupleview::{TupleBuilder, TupleDesc};

use super::contents::Contents;
use super::forge::Forger;
use super::{PAGE, dense, slotted};
use crate::Dice;

pub struct Sample {
    pub desc: TupleDesc,
    pub ids: Vec<Option<i32>>,
    pub rows: Vec<Vec<u8>>,
    pub is_bare: bool,
    pub is_keyed: bool,
    pub page_size: usize,
    /// That of a file of version 1 or 2. Without one, it is of version 3.
    fanout: Option<usize>,
}

impl Sample {
    pub fn new(dice: &mut Dice<'_>) -> Self {
        let (is_bare, page_size) = (dice.one_in(6), PAGE * (1 + usize::from(dice.one_in(8))));
        let is_keyed = !is_bare && !dice.one_in(3);
        let fanout = (is_bare || dice.one_in(2)).then(|| dice.pick(&[2, 3, 9, page_size / 32]));
        // So long a name gives a slotted descriptor a second page.
        let body = "b".repeat(if dice.one_in(16) { PAGE } else { 1 });
        let schema = |more| format!("id:i32?, tags:list<text>?, {body}:binary{more}").parse();
        let desc = match dice.below(8) {
            0..4 => TupleDesc::mududb(&schema("").unwrap()),
            // Version 1 lacks this type.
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
        Self { desc, ids, rows, is_bare, is_keyed, page_size, fanout }
    }

    fn contents(&self) -> Contents<'_> {
        let key = if self.is_keyed { &["id"][..] } else { &[] };
        Contents { desc: &self.desc, page_size: self.page_size, key, rows: &self.rows }
    }

    pub fn laid_out(&self, forger: Forger<'_, '_>) -> Vec<u8> {
        match self.fanout {
            _ if self.is_bare => slotted::bare(self.contents(), forger),
            Some(fanout) => slotted::described(self.contents(), fanout, forger),
            None => dense::described(self.contents(), forger),
        }
    }

    /// Where the pages of its sound file lie. One of version 3 must be what the library writes.
    pub fn pages_of(&self, sound: &[u8]) -> Vec<Range<usize>> {
        if self.fanout.is_some() {
            return (0..sound.len()).step_by(PAGE).map(|start| start..start + PAGE).collect();
        }
        let options = WriteOptions::new().page_size(self.page_size).key(self.contents().key);
        let mut writer = options.stream(Vec::new(), &self.desc).unwrap();
        self.rows.iter().for_each(|row| _ = writer.push_bytes(row).unwrap());
        assert!(writer.into_inner().unwrap() == sound);
        dense::pages_of(sound)
    }
}
