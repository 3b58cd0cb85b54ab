//! Comparing keys in place.

use alloc::format;
use core::cmp::Ordering;

use super::desc::KeyDesc;
use super::part::{Class, Part};
use crate::error::{ErrorKind, Result};
use crate::format::{Format, Rules, TupleFormat};
use crate::schema::Field;
use crate::view::View;

/// A record, with its rules and one field of its key.
#[derive(Clone, Copy)]
pub(super) struct Side<'a>(pub &'a Part, pub &'a [u8], pub &'static Rules);

/// The two parts have the same type and order.
#[inline(always)]
pub(super) fn compare_parts(
    Side(left, a, a_rules): Side<'_>,
    Side(right, b, b_rules): Side<'_>,
) -> Ordering {
    let (a_is_null, b_is_null) = (left.is_null(a), right.is_null(b));
    if a_is_null | b_is_null {
        let nulls_last = a_is_null.cmp(&b_is_null);
        return if left.order.has_nulls_first { nulls_last.reverse() } else { nulls_last };
    }
    if left.class == Class::Word {
        left.word(a, a_rules).cmp(&right.word(b, b_rules))
    } else if left.class == Class::Wide {
        left.wide(a, a_rules).cmp(&right.wide(b, b_rules))
    } else {
        let ascending = left.bytes(a, a_rules).cmp(right.bytes(b, b_rules));
        if left.order.is_descending { ascending.reverse() } else { ascending }
    }
}

impl<F: Format> KeyDesc<F> {
    /// Orders two rows by this key, without allocating.
    ///
    /// # Panics
    /// If a view is of another descriptor.
    #[inline(always)]
    #[track_caller]
    pub fn compare(&self, a: View<'_, F>, b: View<'_, F>) -> Ordering {
        let (a, b) = (self.bytes_of(a), self.bytes_of(b));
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
                for part in &self.parts[self.leading.len()..] {
                    let ordering = compare_parts(Side(part, a, rules), Side(part, b, rules));
                    if ordering.is_ne() {
                        return ordering;
                    }
                }
                Ordering::Equal
            },
        )
    }
}

/// The keys of two tables, found once to have the same types and orders.
///
/// Their names, nullability and formats may differ. Keys that it finds equal have the same
/// [hash](KeyDesc::hash) and the same encoding.
///
/// ```
/// use tupleview::key::{Join, KeyDesc, Order};
/// use tupleview::{TupleDesc, TupleView};
///
/// let (users, orders) = (TupleDesc::new(&"id:i32".parse()?)?, TupleDesc::mududb(&"user:i32".parse()?)?);
/// let by_id = KeyDesc::new(&users, [("id", Order::ASCENDING)])?;
/// let by_user = KeyDesc::new(&orders, [("user", Order::ASCENDING)])?;
///
/// let (user, order) = (TupleView::new(&users, &[7, 0, 0, 0])?, TupleView::new(&orders, &[0, 0, 0, 7])?);
/// assert!(Join::new(&by_id, &by_user)?.compare(user, order).is_eq());
/// assert_eq!(by_id.hash(user), by_user.hash(order));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Join<F = TupleFormat, G = F> {
    left: KeyDesc<F>,
    right: KeyDesc<G>,
}

impl<F: Format, G: Format> Join<F, G> {
    /// Checks that the keys agree.
    ///
    /// # Errors
    /// [`SchemaMismatch`](ErrorKind::SchemaMismatch): they differ in length, a type or an order.
    pub fn new(left: &KeyDesc<F>, right: &KeyDesc<G>) -> Result<Self> {
        let (ours, theirs) = (left.schema(), right.schema());
        let types = [ours, theirs].map(|schema| schema.fields().iter().map(Field::data_type));
        let orders = [&left.parts, &right.parts].map(|parts| parts.iter().map(|part| part.order));
        let why = match (types, orders) {
            ([a, b], _) if a.clone().ne(b.clone()) => "types",
            (_, [a, b]) if a.clone().ne(b.clone()) => "orders",
            _ => return Ok(Self { left: left.clone(), right: right.clone() }),
        };
        Err(ErrorKind::SchemaMismatch(
            format!("the keys ({ours}) and ({theirs}) have other {why}").into(),
        )
        .into())
    }

    /// Orders a row of the left table and one of the right, without allocating.
    ///
    /// # Panics
    /// If a view is not of its key's descriptor.
    #[inline]
    #[track_caller]
    pub fn compare(&self, left: View<'_, F>, right: View<'_, G>) -> Ordering {
        let (a, b) = (self.left.bytes_of(left), self.right.bytes_of(right));
        let (a_rules, b_rules) = (left.layout().rules(), right.layout().rules());
        let parts = self.left.parts.iter().zip(&self.right.parts);
        parts
            .map(|(left, right)| compare_parts(Side(left, a, a_rules), Side(right, b, b_rules)))
            .find(|ordering| ordering.is_ne())
            .unwrap_or(Ordering::Equal)
    }
}
