//! Comparing the keys of two tables.

use alloc::format;
use alloc::vec::Vec;
use core::cmp::Ordering;

use super::compare::compare_all;
use super::desc::KeyDesc;
use super::operand::sides;
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Digits, Format, TupleFormat, Widening};
use crate::scalar::Decimal;
use crate::schema::DataType;
use crate::view::View;

/// The keys of two tables, checked once to be comparable with each other.
///
/// The two keys may differ in field names, nullability and format, and in the widths of their
/// numbers. An `i32` can be joined with an `i64` or a `u32`, an `f32` with an `f64`, and a decimal
/// with an integer or with a decimal of another scale. A float can be joined only with a float, and
/// a timestamp only with a timestamp of the same unit.
///
/// For a hash join or a shared index, hash and encode the rows with the keys that
/// [`left`](Self::left) and [`right`](Self::right) return. These give equal keys the same hash and
/// the same bytes.
///
/// ```
/// use tupleview::key::{Join, KeyDesc, Order};
/// use tupleview::{TupleDesc, TupleView};
///
/// let (users, orders) = (TupleDesc::new(&"id:i16".parse()?)?, TupleDesc::mududb(&"user:i32".parse()?)?);
/// let by_id = KeyDesc::new(&users, [("id", Order::ASCENDING)])?;
/// let join = Join::new(&by_id, &KeyDesc::new(&orders, [("user", Order::ASCENDING)])?)?;
///
/// let (user, order) = (TupleView::new(&users, &[7, 0])?, TupleView::new(&orders, &[0, 0, 0, 7])?);
/// assert!(join.compare(user, order).is_eq());
/// assert_eq!(join.left().hash(user), join.right().hash(order));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Join<F = TupleFormat, G = F> {
    left: KeyDesc<F>,
    right: KeyDesc<G>,
}

impl<F: Format, G: Format> Join<F, G> {
    /// Checks that the two keys are comparable, and finds for each pair of fields a type that holds
    /// the values of both.
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](ErrorKind::SchemaMismatch) if the keys have different numbers
    /// of fields, if a pair of fields has different sort orders, or if no type holds the values of
    /// both fields of a pair.
    pub fn new(left: &KeyDesc<F>, right: &KeyDesc<G>) -> Result<Self> {
        let (ours, theirs) = (left.schema(), right.schema());
        let differ = |what| {
            let why = format!("the keys ({ours}) and ({theirs}) have other {what}");
            Error::from(ErrorKind::SchemaMismatch(why.into()))
        };
        let pairs = ours.fields().iter().zip(theirs);
        let types: Option<Vec<_>> =
            pairs.map(|(a, b)| common_type(a.data_type(), b.data_type())).collect();
        if ours.len() != theirs.len() {
            return Err(differ("numbers of fields"));
        }
        let types = types.ok_or_else(|| differ("types"))?;
        if left.parts.iter().zip(&right.parts).any(|(a, b)| a.order != b.order) {
            return Err(differ("orders"));
        }
        Ok(Self { left: left.widened(&types)?, right: right.widened(&types)? })
    }

    /// Returns the left key, with its fields widened to the types that both keys share.
    pub fn left(&self) -> &KeyDesc<F> {
        &self.left
    }

    /// Returns the right key, with its fields widened to the types that both keys share.
    pub fn right(&self) -> &KeyDesc<G> {
        &self.right
    }

    /// Compares a row of the left table with a row of the right table, without allocating.
    ///
    /// # Panics
    /// Panics if a view does not have the schema of its key's descriptor.
    #[inline]
    #[track_caller]
    pub fn compare(&self, left: View<'_, F>, right: View<'_, G>) -> Ordering {
        if !(self.left.lies_in(left.layout()) && self.right.lies_in(right.layout())) {
            return self.left.compare_read(left, &self.right, right);
        }
        compare_all(
            sides(&self.left.parts, left.as_bytes(), left.layout().rules()),
            sides(&self.right.parts, right.as_bytes(), right.layout().rules()),
        )
    }
}

/// Returns a type that holds every value of both types. A float goes only with a float, because
/// `-0.0` and `0.0` are different keys, while an integer has one zero.
fn common_type(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::{F32, F64, I16, I32, I64, I128};
    if matches!(a, F32 | F64) != matches!(b, F32 | F64) {
        return None;
    }
    let scale = Digits::of(a).scale.max(Digits::of(b).scale);
    let decimal = DataType::Decimal { precision: Decimal::MAX_DIGITS, scale };
    let holds = |wide: &DataType, narrow: &DataType| {
        wide == narrow
            || wide.is_relabelled(narrow)
            || Widening::between(narrow, wide).is_some_and(|way| !way.can_overflow())
    };
    [a, b, &I16, &I32, &I64, &I128, &decimal]
        .into_iter()
        .find(|wide| holds(wide, a) && holds(wide, b))
        .cloned()
}
