//! Comparing keys in place.

use core::cmp::Ordering;

use super::desc::KeyDesc;
use super::operand::{Operand, sides};
use super::part::Class;
use crate::format::Format;
use crate::view::View;

/// Compares one field of two keys. Both operands must have the same type and order.
#[inline(always)]
pub(super) fn compare_parts<'a, 'b>(a: impl Operand<'a>, b: impl Operand<'b>) -> Ordering {
    let (part, a_is_null, b_is_null) = (a.part(), a.is_null(), b.is_null());
    if a_is_null | b_is_null {
        let nulls_last = a_is_null.cmp(&b_is_null);
        return if part.order.has_nulls_first { nulls_last.reverse() } else { nulls_last };
    }
    if part.class == Class::Word {
        a.word().cmp(&b.word())
    } else if part.class == Class::Wide {
        a.wide().cmp(&b.wide())
    } else {
        let ascending = a.bytes().cmp(b.bytes());
        if part.order.is_descending { ascending.reverse() } else { ascending }
    }
}

/// Compares two keys field by field, up to the length of the shorter key. The first field that
/// differs decides.
#[inline(always)]
pub(super) fn compare_all<'a, 'b>(
    a: impl Iterator<Item: Operand<'a>>,
    b: impl Iterator<Item: Operand<'b>>,
) -> Ordering {
    for (a, b) in a.zip(b) {
        let ordering = compare_parts(a, b);
        if ordering.is_ne() {
            return ordering;
        }
    }
    Ordering::Equal
}

impl<F: Format> KeyDesc<F> {
    /// Compares two rows by this key, without allocating.
    ///
    /// # Panics
    /// Panics if either view does not have the schema of the key's descriptor.
    #[inline(always)]
    #[track_caller]
    pub fn compare(&self, a: View<'_, F>, b: View<'_, F>) -> Ordering {
        if !(self.lies_in(a.layout()) && self.lies_in(b.layout())) {
            return self.compare_read(a, self, b);
        }
        let (a, b) = (a.as_bytes(), b.as_bytes());
        let is_big_endian = self.with_rules(|rules| rules.coding.is_big_endian());
        for plain in &self.leading {
            let (a, b) = (plain.number(a, is_big_endian), plain.number(b, is_big_endian));
            if a != b {
                return if a < b { Ordering::Less } else { Ordering::Greater };
            }
        }
        // Most texts differ early, and a call to `memcmp` would take longer than all the rest.
        if let Some(text) = &self.text_after_leading {
            let (a, b) = self.with_rules(
                #[inline(always)]
                |rules| (text.first_word(a, rules), text.first_word(b, rules)),
            );
            if a != b {
                return (a ^ text.reverse).cmp(&(b ^ text.reverse));
            }
        }
        self.compare_rest(a, b)
    }

    #[inline(never)]
    fn compare_rest(&self, a: &[u8], b: &[u8]) -> Ordering {
        self.with_rules(
            #[inline(always)]
            |rules| {
                let rest = &self.parts[self.leading.len()..];
                compare_all(sides(rest, a, rules), sides(rest, b, rules))
            },
        )
    }

    #[inline(never)]
    #[track_caller]
    pub(super) fn compare_read<G: Format>(
        &self,
        a: View<'_, F>,
        other: &KeyDesc<G>,
        b: View<'_, G>,
    ) -> Ordering {
        self.assert_shown_by(a.layout());
        other.assert_shown_by(b.layout());
        compare_all(self.read(a), other.read(b))
    }
}
