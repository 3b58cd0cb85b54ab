//! A plan lists the checks that the records of a layout need, as data. `check::quick` can run any
//! plan.

use super::group::{Group, is_in_a_run};
use super::hold::Hold;
use super::place::{Geometry, Place};
use crate::format::{Coding, Header, Kind, Rules, WORD};
use crate::scalar::{DecimalRange, MICROS_PER_DAY};

/// The kind that a plan gives to a field that a projection hides. The quick pass checks the slots
/// of this kind, but not the values.
pub(super) const HIDDEN: Kind = Kind::Nested;

#[derive(Clone)]
pub(crate) struct Plan {
    pub summary: Summary,
    /// The tests of the null bitmap, the bools and the times, except for `summary.first_words`.
    pub words: Hold<[Word]>,
    /// Every slot, in order.
    pub groups: Hold<[Group]>,
    /// The fields whose size or range must be checked one by one, because no word or run covers
    /// them.
    pub bounded: Hold<[Bounded]>,
    /// The offset of each text's slot.
    pub texts: Hold<[u32]>,
}

/// The part of a plan that has the same size for every layout.
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    /// The larger of the fixed area and a word.
    pub least_size: usize,
    /// The size of the fixed area if every record of that size is valid. Otherwise `usize::MAX`,
    /// which is the length of no slice.
    pub bare_size: usize,
    /// The size of the fixed area if a record of that size needs only the tests of its words.
    /// Otherwise `usize::MAX`.
    pub flat_size: usize,
    /// Two word tests, both with a `limit` of 0. Most records need no others, and so need no loop.
    pub first_words: [Word; 2],
    /// Whether the first slot is that of a text.
    pub starts_with_text: bool,
    /// The id of the rules if the slots form one run, and there are no `words`, no decimals and no
    /// `bounded` fields. Otherwise `u8::MAX`, which is the id of no rules.
    one_run_under: u8,
    /// The id of the rules if the slots form one group and no field is `bounded`. Otherwise
    /// `u8::MAX`.
    one_group_under: u8,
}

/// A test of the little-endian word at offset `at`: masked with `bits`, it must not exceed `limit`.
///
/// The word lies in the fixed area. If the fixed area is shorter than a word, `at` is 0.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub at: u32,
    pub bits: u64,
    pub limit: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Bounded {
    pub place: Place,
    /// The valid range, if the field is a decimal.
    pub range: DecimalRange,
}

impl Summary {
    #[inline(always)]
    pub fn is_one_run(&self) -> bool {
        self.one_run_under != u8::MAX
    }

    /// Returns whether the plan is one run and the layout has these rules, in a single comparison.
    #[inline(always)]
    pub fn is_one_run_under(&self, rules: &Rules) -> bool {
        self.one_run_under == rules.id
    }

    #[inline(always)]
    pub fn is_one_group_under(&self, rules: &Rules) -> bool {
        self.one_group_under == rules.id
    }
}

impl Word {
    pub(super) const NONE: Self = Self { at: 0, bits: 0, limit: 0 };
}

impl Bounded {
    pub(super) const NONE: Self = Self { place: Place::NONE, range: DecimalRange::of_precision(0) };
}

/// The buffers that a plan's lists are written to. `words` needs room for two items per field, and
/// the others for one.
pub(super) struct Room<'a> {
    pub words: List<'a, Word>,
    pub groups: List<'a, Group>,
    pub bounded: List<'a, Bounded>,
    pub texts: List<'a, u32>,
}

/// A stand-in for `Vec` that works at compile time.
pub(super) struct List<'a, T> {
    items: &'a mut [T],
    pub len: usize,
}

impl<'a, T: Copy> List<'a, T> {
    pub const fn new(items: &'a mut [T]) -> Self {
        Self { items, len: 0 }
    }

    const fn push(&mut self, item: T) {
        self.items[self.len] = item;
        self.len += 1;
    }

    const fn last(&mut self) -> Option<&mut T> {
        self.items.split_at_mut(self.len).0.last_mut()
    }

    pub fn to_owned(&self) -> Hold<[T]> {
        Hold::own(&self.items[..self.len])
    }
}

/// Plans the checks of the stored fields, at run time and at compile time alike.
pub(super) const fn draw(
    rules: &Rules,
    geometry: Geometry,
    places: &[Place],
    room: &mut Room<'_>,
) -> Summary {
    draw_masks(rules, geometry, places, &mut room.words);
    let mut first_words = [Word::NONE; 2];
    let mut taken = 0;
    while taken < first_words.len() && room.words.len > 0 {
        room.words.len -= 1;
        first_words[taken] = room.words.items[room.words.len];
        taken += 1;
    }
    let (mut index, mut slot_count, mut has_decimals) = (0, 0, false);
    while index < places.len() {
        draw_value(rules, places[index], room);
        has_decimals |= is_in_a_run(rules, places[index]);
        slot_count += (places[index].width == 0) as usize;
        index += 1;
    }
    draw_groups(rules, places, &mut room.groups);
    let first_slot = next_slot(places, 0);
    let starts_with_text = first_slot < places.len() && places[first_slot].kind.is_text();
    let is_flat = room.groups.len + room.bounded.len == 0 && !rules.starts_with_size();
    let flat_size =
        if is_flat && geometry.min_size >= WORD { geometry.min_size } else { usize::MAX };
    let is_one_run = room.words.len + room.bounded.len == 0
        && !has_decimals
        && (room.texts.len == 0 || room.texts.len == slot_count);
    let is_one_group = room.groups.len == 1 && room.bounded.len == 0;
    let least_size = if geometry.min_size < WORD { WORD } else { geometry.min_size };
    Summary {
        least_size,
        bare_size: if is_flat && taken + room.words.len == 0 {
            geometry.min_size
        } else {
            usize::MAX
        },
        flat_size,
        first_words,
        starts_with_text,
        one_run_under: if is_one_run { rules.id } else { u8::MAX },
        one_group_under: if is_one_group { rules.id } else { u8::MAX },
    }
}

/// Adds tests for the bits that must be clear: the bits of the null bitmap that belong to no
/// nullable field, and the upper seven bits of each bool.
const fn draw_masks(
    rules: &Rules,
    geometry: Geometry,
    places: &[Place],
    words: &mut List<'_, Word>,
) {
    let last_word = geometry.min_size.saturating_sub(WORD);
    let used_bits = geometry.nullable_count % 64;
    if matches!(rules.header, Header::BitPerNullable) && used_bits != 0 {
        forbid(words, geometry.bitmap_size - WORD, u64::MAX << used_bits, last_word);
    }
    let mut index = 0;
    while index < places.len() {
        let Place { nullable, null_byte, null_mask, .. } = places[index];
        if !nullable && null_mask != 0 {
            forbid(words, null_byte as usize, null_mask as u64, last_word);
        }
        index += 1;
    }
    index = 0;
    while index < places.len() {
        if matches!(places[index].kind, Kind::Bool) && places[index].width != 0 {
            forbid(words, places[index].offset as usize, !1_u8 as u64, last_word);
        }
        index += 1;
    }
}

/// Requires `bits` at byte `at` to be clear. They are added to the latest word test if that word
/// covers `at`, so calls must come in order of `at`.
const fn forbid(words: &mut List<'_, Word>, at: usize, bits: u64, last_word: usize) {
    match words.last() {
        Some(word) if at < word.at as usize + WORD => {
            word.bits |= bits << (8 * (at - word.at as usize))
        }
        _ => {
            let start = if at < last_word { at } else { last_word };
            words.push(Word { at: start as u32, bits: bits << (8 * (at - start)), limit: 0 });
        }
    }
}

const fn draw_value(rules: &Rules, place: Place, room: &mut Room<'_>) {
    let is_inline = place.width != 0;
    match place.kind {
        Kind::Text => room.texts.push(place.offset),
        _ if matches!(place.widening, Some(widening) if widening.can_overflow()) => {
            room.bounded.push(Bounded { place, ..Bounded::NONE });
        }
        // A NULL time is normally all zeros, which passes this test as midnight.
        Kind::Time if is_inline && matches!(rules.coding, Coding::LittleEndian) => {
            let limit = MICROS_PER_DAY as u64 - 1;
            room.words.push(Word { at: place.offset, bits: u64::MAX, limit });
        }
        Kind::Decimal if is_in_a_run(rules, place) => {}
        Kind::Decimal => {
            room.bounded
                .push(Bounded { place, range: DecimalRange::of_precision(place.digits.precision) });
        }
        Kind::Number(_) | Kind::Bool | Kind::FixedBinary(_) if is_inline => {}
        Kind::Number(_) | Kind::Bool | Kind::FixedBinary(_) | Kind::Time => {
            room.bounded.push(Bounded { place, ..Bounded::NONE });
        }
        Kind::Binary | Kind::Nested => {}
    }
}

const fn draw_groups(rules: &Rules, places: &[Place], groups: &mut List<'_, Group>) {
    let (mut previous, mut index) = (HIDDEN, next_slot(places, 0));
    while index < places.len() {
        let place = places[index];
        index = next_slot(places, index + 1);
        let next = if index < places.len() { places[index].kind } else { HIDDEN };
        if !matches!(groups.last(), Some(group) if group.takes(rules, place)) {
            let mut group = Group::NONE;
            group.at = place.offset;
            groups.push(group);
        }
        groups.last().expect("there is one").add(rules, place, [previous, next]);
        previous = place.kind;
    }
}

/// Returns the index of the first field at or after `index` that has a slot, or the number of
/// fields if there is none.
const fn next_slot(places: &[Place], mut index: usize) -> usize {
    while index < places.len() && places[index].width != 0 {
        index += 1;
    }
    index
}
