//! Chooses a few pages of a file, and changes what they hold. Their checksums will be right.

use tupleview::limits::MAX_KEY_FIELDS;

use super::contents::Post;
use crate::Dice;

/// The default forges nothing.
#[derive(Default)]
pub struct Forger<'a, 'd> {
    /// The pages to forge: the letter of a kind, and how many of that kind come first. `P` stands
    /// for the posts.
    victims: Vec<(u8, isize)>,
    dice: Option<&'a mut Dice<'d>>,
}

impl<'a, 'd> Forger<'a, 'd> {
    /// In a large file it aims at what small files lack.
    pub fn new(dice: &'a mut Dice<'d>, is_large: bool) -> Self {
        let (kinds, earlier): (&[u8], &[isize]) = match is_large {
            true => (b"IIIDX", &[0, 1]),
            false => (b"RRRDDIIXXMSHP", &[0, 0, 0, 1, 2]),
        };
        let victims = (0..=dice.below(2)).map(|_| (dice.pick(kinds), dice.pick(earlier))).collect();
        Self { victims, dice: Some(dice) }
    }

    /// May move one post before the directory, the root and the seal are made from them, so that
    /// all of those tell the same lie.
    pub fn move_post(&mut self, posts: &mut [Post]) {
        let is_victim = self.victims.iter().any(|&(victim, _)| victim == b'P');
        let Some(dice) = self.dice.as_deref_mut().filter(|_| is_victim) else { return };
        let (row, start, _) = &mut posts[posts.len() - 1 - dice.below(posts.len())];
        let number = if dice.one_in(2) { start } else { row };
        *number = number.saturating_add_signed(dice.pick(&[1, -1, 2, -2, 40, 3000, -3000]));
    }

    /// Is shown each page in turn, and may change its records. It gives dice if the page's own
    /// bytes are to be changed instead.
    pub fn strike(&mut self, kind: u8, records: &mut Vec<Vec<u8>>) -> Option<&mut Dice<'d>> {
        let mut is_victim = false;
        for (_, to_come) in self.victims.iter_mut().filter(|(victim, _)| *victim == kind) {
            is_victim |= *to_come == 0;
            *to_come -= 1;
        }
        let dice = self.dice.as_deref_mut().filter(|_| is_victim)?;
        if dice.one_in(3) {
            return Some(dice);
        }
        let at = dice.below(records.len());
        match dice.below(12) {
            _ if records.is_empty() => {}
            0 => drop(records.remove(at)),
            // In a root, a section that is unknown, and may be required or have pages.
            1 => records.push(
                [*b"NEXT", [dice.byte() % 2, 0, 0, 0], [dice.byte() % 2, 0, 0, 0], [0; 4]].concat(),
            ),
            // In the section of an index, too many fields.
            2 => records[at].extend([0; 4 * MAX_KEY_FIELDS]),
            // In an index, the right hashes with the highest locator that a small file has bits for.
            3 if kind == b'X' => records[at].iter_mut().step_by(8).for_each(|low| *low |= 15),
            // In the section of an index, no fields.
            3 if kind == b'R' => {
                let shorter = records[at].len().saturating_sub(4);
                records[at].truncate(shorter);
            }
            4 => records.insert(at, Vec::new()),
            // The same bytes as two records.
            5 => {
                let cut = records[at].len().saturating_sub(dice.pick(&[2, 8, 20]));
                let rest = records[at].split_off(cut);
                records.insert(at + 1, rest[rest.len().min(dice.pick(&[0, 2]))..].into());
            }
            // The first or the last post of a directory's page, which must agree with another page.
            6..9 if kind == b'I' => {
                let start =
                    dice.pick(&[0, records[at].len().saturating_sub(20)]) + dice.pick(&[0, 8]);
                if let Some(number) = records[at].get_mut(start..).and_then(<[u8]>::first_chunk_mut)
                {
                    let step = dice.pick(&[1, -1, 1 << 20, -1 << 20]);
                    *number = u64::from_le_bytes(*number).saturating_add_signed(step).to_le_bytes();
                }
            }
            _ => (0..=dice.below(2)).for_each(|_| dice.damage(&mut records[at])),
        }
        None
    }
}
