//! The values that a file is searched for. Unlike a key's own order, they match floats as SQL does.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Ordering;

use super::compare::compare_parts;
use super::desc::KeyDesc;
use super::hash::hash;
use super::nearest::write_nearest;
use super::operand::{Side, sides};
use super::values::{Given, KeyValues};
use crate::error::{ErrorKind, Result};
use crate::format::{Format, contract};
use crate::view::View;

/// Each zero doubles the hashes that a key can have. Past this many, reading every row is simpler.
const MOST_ZEROS: usize = 6;

/// What the index of a file can list a key's rows under.
pub(crate) enum Hashes {
    One(u64),
    /// One for each choice of signs for the zeros.
    Several(Vec<u64>),
    /// A NaN has too many forms to try.
    Any,
}

/// One end of a range of keys: the values of its first fields.
pub(crate) struct Limit {
    given: Given,
    /// How a key that starts with `given` compares with the values that the caller gave. It is not
    /// `Equal` if the last of those was beyond its field's type, and gave way to the nearest one.
    side: Ordering,
}

impl<F: Format> KeyDesc<F> {
    #[inline]
    pub(crate) fn hashes_of(&self, given: &Given) -> Result<Hashes> {
        let own = self.hash_given(given)?;
        let is_ambiguous = |float: f64| float == 0.0 || float.is_nan();
        let mut floats =
            self.alone_parts.iter().filter_map(|part| part.float(&given.tuple, contract::RULES));
        Ok(if floats.any(is_ambiguous) { self.hashes_of_equals(given) } else { Hashes::One(own) })
    }

    #[cold]
    fn hashes_of_equals(&self, given: &Given) -> Hashes {
        let mut tuples = vec![given.tuple.clone()];
        for part in &self.alone_parts {
            match part.float(&given.tuple, contract::RULES) {
                Some(0.0) if tuples.len() < 1 << MOST_ZEROS => {
                    let sign_at = (part.place.offset + part.size - 1) as usize;
                    let mut flipped = tuples.clone();
                    flipped.iter_mut().for_each(|tuple| tuple[sign_at] ^= 0x80);
                    tuples.append(&mut flipped);
                }
                Some(float) if float == 0.0 || float.is_nan() => return Hashes::Any,
                _ => {}
            }
        }
        let hashes =
            tuples.iter().map(|tuple| hash(sides(&self.alone_parts, tuple, contract::RULES)));
        Hashes::Several(hashes.collect())
    }

    /// Whether the row has these values, where both zeros are one value and so are all NaNs.
    #[inline]
    pub(crate) fn matches(&self, view: View<'_, F>, given: &Given) -> bool {
        self.pairs(view, given).all(|(ours, theirs)| {
            compare_parts(ours, theirs).is_eq()
                || floats(ours, theirs).is_some_and(|(a, b)| a == b || (a.is_nan() && b.is_nan()))
        })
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

    /// Orders a row and a limit. The zeros are equal only in the limit's last field, as the rows
    /// that they would match in an earlier one do not lie together.
    pub(crate) fn compare_with_limit(&self, view: View<'_, F>, limit: &Limit) -> Ordering {
        let orderings = self.pairs(view, &limit.given).zip(1..).map(|((ours, theirs), count)| {
            match floats(ours, theirs) {
                Some((0.0, 0.0)) if count == limit.given.len => Ordering::Equal,
                _ => compare_parts(ours, theirs),
            }
        });
        orderings.chain([limit.side]).find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
    }

    /// Each field of a row of the key's own descriptor, beside the value that was given for it.
    #[inline]
    fn pairs<'a>(
        &'a self,
        view: View<'a, F>,
        given: &'a Given,
    ) -> impl Iterator<Item = (Side<'a>, Side<'a>)> {
        debug_assert!(self.lies_in(view.layout()));
        sides(&self.parts, view.as_bytes(), view.layout().rules()).zip(self.sides_of(given))
    }
}

fn floats(
    Side(left, a, a_rules): Side<'_>,
    Side(right, b, b_rules): Side<'_>,
) -> Option<(f64, f64)> {
    left.float(a, a_rules).zip(right.float(b, b_rules))
}
