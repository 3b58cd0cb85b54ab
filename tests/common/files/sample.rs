//! A pool of sound files of each kind.

use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;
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
    /// The children of a node in versions 1 and 2, and the most rows of a page in version 3.
    fanout: usize,
    version: u32,
    pub sound: Bytes,
    /// Where the pages of the sound file lie.
    pub pages: Vec<Range<usize>>,
}

/// Which files an input chooses from.
#[derive(Clone, Copy, PartialEq)]
pub enum Pool {
    Bare,
    Version1,
    Version2,
    Version3,
    /// Files of versions 2 and 3 with hundreds of rows, which take far longer to read.
    Large,
}

impl Sample {
    /// One of the samples of a pool. Each is made only once.
    pub fn pooled(pool: Pool, choice: u8) -> &'static Self {
        static SAMPLES: [[OnceLock<Sample>; 64]; 5] = [const { [const { OnceLock::new() }; _] }; _];
        let is_large = pool == Pool::Large;
        let index = usize::from(choice) % if is_large { 8 } else { 64 };
        SAMPLES[pool as usize][index].get_or_init(|| {
            let mut noise = [0; 500];
            fastrand::Rng::with_seed(index as u64).fill(&mut noise);
            let version = if is_large { 2 + u32::from(index > 0) } else { pool as u32 };
            Self::new(version, is_large, &mut Dice(&noise))
        })
    }

    /// Version 0 is a bare file. A sample that `is_large` has a second page of the index. In version 3 it has a second page
    /// of the directory too, or else a page whose offsets take three bytes.
    fn new(version: u32, is_large: bool, dice: &mut Dice<'_>) -> Self {
        let (is_bare, page_size) =
            (version == 0, PAGE * (1 + usize::from(!is_large && dice.one_in(8))));
        let is_keyed = version >= 2 && (is_large || !dice.one_in(3));
        let fanout = match version {
            3 if is_large => dice.pick(&[1, 1, dense::MOST_ROWS]),
            3 => dice.pick(&[dense::MOST_ROWS, dense::MOST_ROWS, 2]),
            _ => dice.pick(&[2, 3, 9, page_size / 32]),
        };
        // So long a name gives a slotted descriptor a second page.
        let body = "b".repeat(if dice.one_in(16) { PAGE } else { 1 });
        let schema = |more| format!("id:i32?, tags:list<text>?, {body}:binary{more}").parse();
        let desc = match dice.below(8) {
            // This type, like a key, needs version 2.
            choice if version >= 2 && (choice == 7 || !is_keyed) => {
                TupleDesc::new(&schema(", at:timestamp_ns?").unwrap())
            }
            0..4 => TupleDesc::mududb(&schema("").unwrap()),
            _ => TupleDesc::new(&schema("").unwrap()),
        };
        let desc = desc.unwrap();

        let (count, is_sorted) = (if is_large { 420 } else { dice.below(9) }, dice.one_in(2));
        let mut ids = Vec::from_iter((0..count).map(|row| {
            (dice.below(7) as i32 + row as i32 / 14).checked_sub(1).filter(|&id| id >= 0)
        }));
        if is_sorted {
            ids.sort();
        }
        let mut builder = TupleBuilder::new(&desc);
        let row = |(number, id): (usize, &Option<i32>)| {
            let len: usize =
                dice.pick(&[0, 5, 5, 1300, 3000, 3000, if is_bare { 2 } else { 9000 }]);
            let len =
                if is_large && fanout == dense::MOST_ROWS && number == 1 { 70_000 } else { len };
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
        let (sound, pages) = Default::default();
        let mut sample =
            Self { desc, ids, rows, is_bare, is_keyed, page_size, fanout, version, sound, pages };
        sample.sound = sample.laid_out(Forger::default()).into();
        sample.pages = sample.pages_of(&sample.sound);
        sample
    }

    fn contents(&self) -> Contents<'_> {
        let key = if self.is_keyed { &["id"][..] } else { &[] };
        Contents { desc: &self.desc, page_size: self.page_size, key, rows: &self.rows }
    }

    pub fn laid_out(&self, forger: Forger<'_, '_>) -> Vec<u8> {
        match self.version {
            0 => slotted::bare(self.contents(), forger),
            3 => dense::described(self.contents(), self.fanout, forger),
            _ => slotted::described(self.contents(), self.fanout, forger),
        }
    }

    /// With the writer's own page lengths, a file of version 3 must be what the library writes.
    fn pages_of(&self, sound: &[u8]) -> Vec<Range<usize>> {
        if self.version < 3 {
            return (0..sound.len()).step_by(PAGE).map(|start| start..start + PAGE).collect();
        }
        let options = WriteOptions::new().page_size(self.page_size).key(self.contents().key);
        let mut writer = options.stream(Vec::new(), &self.desc).unwrap();
        self.rows.iter().for_each(|row| _ = writer.push_bytes(row).unwrap());
        assert!(self.fanout != dense::MOST_ROWS || writer.into_inner().unwrap() == sound);
        dense::pages_of(sound)
    }
}
