//! The values that a file is searched for. Unlike a key's own order, they match floats as SQL does.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Ordering;

use super::compare::{compare_all, compare_parts};
use super::desc::KeyDesc;
use super::encode::encode;
use super::hash::hash;
use super::nearest::write_nearest;
use super::operand::{Operand, sides};
use super::part::Part;
use super::values::{Given, KeyValues};
use crate::error::{ErrorKind, Result};
use crate::format::{Format, contract};
use crate::view::View;

/// Each float zero in a key doubles the hashes that the key can have, since it may be `0.0` or
/// `-0.0`. With more zeros than this, reading every row is simpler.
const MOST_ZEROS: usize = 6;

/// The bit that is set in the sortable word of a float that is not negative.
const SIGN: u64 = 1 << 63;

/// Wraps a field of an ascending key so that both zeros read as `0.0`, and every NaN reads as the
/// same quiet NaN.
#[derive(Clone, Copy)]
struct United<O>(O);

impl<'a, O: Operand<'a>> Operand<'a> for United<O> {
    #[inline(always)]
    fn part(self) -> &'a Part {
        self.0.part()
    }

    #[inline(always)]
    fn is_null(self) -> bool {
        self.0.is_null()
    }

    #[inline(always)]
    fn word(self) -> u64 {
        let (part, word) = (self.0.part(), self.0.word());
        if part.flip_if_negative == 0 {
            return word;
        }
        let infinity = if part.size == 4 {
            u64::from(f32::INFINITY.to_bits()) << 32
        } else {
            f64::INFINITY.to_bits()
        };
        match if word >= SIGN { word ^ SIGN } else { word ^ part.flip_if_negative } {
            0 => SIGN,
            magnitude if magnitude > infinity => SIGN | infinity | infinity >> 1,
            _ => word,
        }
    }

    #[inline(always)]
    fn wide(self) -> u128 {
        self.0.wide()
    }

    #[inline(always)]
    fn bytes(self) -> &'a [u8] {
        self.0.bytes()
    }
}

/// One end of a range of keys: the values of its first fields.
pub(crate) struct Limit {
    given: Given,
    /// How a key that starts with `given` compares with the values that the caller gave. It is not
    /// `Equal` if the last value did not fit its field's type and was replaced by the nearest one
    /// that does.
    side: Ordering,
}

impl<F: Format> KeyDesc<F> {
    /// Hashes the key of a row of the key's own descriptor, so that both zeros have one hash, and
    /// so do all NaNs.
    #[inline]
    pub(crate) fn united_hash(&self, view: View<'_, F>) -> u64 {
        debug_assert!(self.lies_in(view.layout()));
        self.with_rules(|rules| hash(sides(&self.parts, view.as_bytes(), rules).map(United)))
    }

    /// Appends an encoding in which keys that match have equal bytes. The view must be of this
    /// key's own descriptor. The bytes sort as the keys do, except that all NaNs come last.
    #[inline]
    pub(crate) fn encode_united(&self, view: View<'_, F>, out: &mut Vec<u8>) {
        debug_assert!(self.lies_in(view.layout()));
        self.with_rules(|rules| {
            encode(sides(&self.parts, view.as_bytes(), rules).map(United), out)
        });
    }

    /// Appends the encoding of [`Self::encode_united`] for the values that are searched for.
    pub(crate) fn encode_sought(&self, given: &Given, out: &mut Vec<u8>) {
        encode(self.sides_of(given).map(United), out);
    }

    /// Stores `values`, one for each field, in `given`, and returns the [hash](Self::united_hash)
    /// of the rows that have these values.
    #[inline(always)]
    pub(crate) fn seek(&self, values: &impl KeyValues, given: &mut Given) -> Result<u64> {
        self.give(values, given)?;
        self.check_complete(given)?;
        Ok(hash(self.sides_of(given).map(United)))
    }

    /// Whether a zero or a NaN is among the values, so that equal keys can differ in their bits.
    pub(crate) fn has_many_forms(&self, given: &Given) -> bool {
        let mut floats =
            self.alone_parts.iter().filter_map(|part| part.float(&given.tuple, contract::RULES));
        floats.any(|float| float == 0.0 || float.is_nan())
    }

    /// Returns the bitwise hash of every form that a matching key can have, or `None` if there are
    /// too many forms to try.
    pub(crate) fn hashes_of_forms(&self, given: &Given) -> Option<Vec<u64>> {
        let mut tuples = vec![given.tuple.clone()];
        for part in &self.alone_parts {
            match part.float(&given.tuple, contract::RULES) {
                Some(0.0) if tuples.len() < 1 << MOST_ZEROS => {
                    let sign_at = (part.place.offset + part.size - 1) as usize;
                    let mut flipped = tuples.clone();
                    flipped.iter_mut().for_each(|tuple| tuple[sign_at] ^= 0x80);
                    tuples.append(&mut flipped);
                }
                Some(float) if float == 0.0 || float.is_nan() => return None,
                _ => {}
            }
        }
        Some(
            tuples
                .iter()
                .map(|tuple| hash(sides(&self.alone_parts, tuple, contract::RULES)))
                .collect(),
        )
    }

    /// Returns whether a tuple's key has these values. The key's fields must be valid, and be
    /// stored as the key's descriptor says.
    #[inline(always)]
    pub(crate) fn matches_in_place(&self, tuple: &[u8], given: &Given) -> bool {
        self.with_rules(
            #[inline(always)]
            |rules| {
                let ours = sides(&self.parts, tuple, rules).map(United);
                compare_all(ours, self.sides_of(given).map(United)).is_eq()
            },
        )
    }

    /// Whether a row that shows the fields of the key's descriptor has these values.
    pub(crate) fn matches(&self, view: View<'_, F>, given: &Given) -> bool {
        compare_all(self.read(view).map(United), self.sides_of(given).map(United)).is_eq()
    }

    pub(crate) fn limit(&self, values: &impl KeyValues) -> Result<Limit> {
        let (mut given, mut side) = (Given::default(), Ordering::Equal);
        let mut decided_by = usize::MAX;
        self.give_with(values, &mut given, |index, value, field| {
            let Err(error) = field.sink().filled_by(value) else { return Ok(()) };
            let is_beyond =
                matches!(error.kind(), ErrorKind::DoesNotFit { .. } | ErrorKind::WrongSize { .. });
            let nearest = is_beyond.then(|| write_nearest(value, field.sink())).flatten();
            let nearest_side = nearest.ok_or(error)??;
            if side.is_eq() {
                (side, decided_by) = (nearest_side, index + 1);
            }
            Ok(())
        })?;
        given.len = given.len.min(decided_by);
        Ok(Limit { given, side })
    }

    /// Compares a row with a limit. `0.0` and `-0.0` count as equal only in the limit's last field,
    /// because the rows that they would match in an earlier field are not adjacent.
    pub(crate) fn compare_with_limit(&self, view: View<'_, F>, limit: &Limit) -> Ordering {
        let is_zero = |word| word == SIGN;
        let pairs = self.read(view).zip(self.sides_of(&limit.given));
        let orderings = pairs.zip(1..).map(|((ours, theirs), count)| {
            let are_floats =
                ours.part().flip_if_negative != 0 && !ours.is_null() && !theirs.is_null();
            let are_zeros =
                are_floats && is_zero(United(ours).word()) && is_zero(United(theirs).word());
            if are_zeros && count == limit.given.len {
                Ordering::Equal
            } else {
                compare_parts(ours, theirs)
            }
        });
        orderings.chain([limit.side]).find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
    }
}
