//! The part of a plan that covers slots.
//!
//! A group is the slots that a kernel checks in one step, and a lane is one word of a group. A run
//! is a series of neighbouring texts, or of decimals, whose bytes are checked as one piece.

use super::place::Place;
use crate::format::{Kind, Rules, WORD};
use crate::kernel::{DecimalLanes, GROUP, Lanes};

/// The slots among up to `GROUP` neighbouring words of the fixed area.
///
/// The start and the end of a run are each named by a **border**. A border is either [`CARRIED`],
/// or [`FIRST_BORDER`] plus the number of a lane. The latter stands for the offset at which that
/// lane's value starts, which is also where the value before it ends.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub at: u32,
    pub lanes: Lanes,
    /// One byte for each run of texts that ends in this group. Its low four bits are the border at
    /// which the run starts, and its high four bits the border at which it ends.
    pub text_runs: u32,
    /// The border at the start of a run of texts that continues into the next group.
    pub open_run: u8,
    pub decimals: DecimalLanes,
    decimal_runs: [DecimalRun; GROUP],
    decimal_run_count: u8,
}

/// The border at the start of a run that began in an earlier group.
pub(crate) const CARRIED: u8 = 0;
pub(crate) const FIRST_BORDER: u8 = 1;
pub(crate) const BORDER_BITS: u32 = 4;

/// Neighbouring decimals of one precision.
#[derive(Clone, Copy)]
pub(crate) struct DecimalRun {
    pub from: u8,
    pub to: u8,
    pub count: u8,
    pub precision: u8,
}

impl Group {
    pub(super) const NONE: Self = Self {
        at: 0,
        lanes: Lanes::NONE,
        text_runs: 0,
        open_run: CARRIED,
        decimals: DecimalLanes::NONE,
        decimal_runs: [DecimalRun { from: 0, to: 0, count: 0, precision: 0 }; GROUP],
        decimal_run_count: 0,
    };

    #[inline(always)]
    pub fn has_decimals(&self) -> bool {
        self.decimal_run_count != 0
    }

    #[inline(always)]
    pub fn decimal_runs(&self) -> &[DecimalRun] {
        &self.decimal_runs[..self.decimal_run_count as usize]
    }

    /// Returns whether the slot of `place` can join the group. It must lie after all the group's
    /// slots.
    pub(super) const fn takes(&self, rules: &Rules, place: Place) -> bool {
        ((place.offset - self.at) as usize) < GROUP * WORD
            && (!is_in_a_run(rules, place) || self.decimals.reaches(null_bit(place)))
    }

    /// Adds the slot of `place`. `previous` and `next` are the kinds of the slots before and after
    /// it, which may belong to other groups.
    pub(super) const fn add(&mut self, rules: &Rules, place: Place, [previous, next]: [Kind; 2]) {
        let lane = (place.offset - self.at) as usize / WORD;
        let (from, to) = (FIRST_BORDER + lane as u8, FIRST_BORDER + lane as u8 + 1);
        self.lanes.add(lane);
        if place.kind.is_text() && !previous.is_text() {
            self.open_run = from;
        }
        if place.kind.is_text() && !next.is_text() {
            self.text_runs =
                self.text_runs << u8::BITS | (self.open_run | to << BORDER_BITS) as u32;
        }
        if is_in_a_run(rules, place) {
            self.decimals.add(lane, null_bit(place));
            let (count, precision) = (self.decimal_run_count as usize, place.digits.precision);
            match self.decimal_runs.split_at_mut(count).0.last_mut() {
                Some(run) if matches!(previous, Kind::Decimal) && run.precision == precision => {
                    (run.to, run.count) = (to, run.count + 1);
                }
                _ => {
                    self.decimal_runs[count] = DecimalRun { from, to, count: 1, precision };
                    self.decimal_run_count += 1;
                }
            }
        }
    }
}

pub(super) const fn is_in_a_run(rules: &Rules, place: Place) -> bool {
    rules.is_plain_decimal(place.kind, place.width)
}

const fn null_bit(place: Place) -> Option<u32> {
    if place.nullable { place.null_bit() } else { None }
}
