//! The quick pass on single values, whose slots the walk has found to be zero or in bounds.

use core::hint::select_unpredictable;

use crate::format::{Kind, PREFIX, Unscaled, load};
use crate::kernel::Span;
use crate::layout::{Bounded, Cell};
use crate::scalar::Time;

/// Whether a field is NULL, or one of MuduDB's or Spark's decimals of the right size and digits.
#[inline(always)]
pub(super) fn is_decimal(cell: Cell<'_>, bounded: &Bounded) -> bool {
    if cell.rules.coding.shortens(Kind::Decimal) {
        let has_size =
            cell.width != 0 || cell.rules.coding.allows_size(Kind::Decimal, cell.span().len);
        return cell.is_null() || (has_size && bounded.range.holds(cell.scalar::<Unscaled>().0));
    }
    // NULLs fall at random, so nothing may branch on them.
    cell.width != 0 && bounded.range.holds(cell.scalar::<Unscaled>().0) | cell.is_null()
}

/// Whether a field is NULL, a time or a widened number in range, or something with no range that has its size.
#[inline(always)]
pub(super) fn is_other_scalar(cell: Cell<'_>) -> bool {
    cell.is_null()
        | match (cell.kind, cell.width) {
            (Kind::Time, 1..) => Time::is_valid(cell.scalar::<Time>().micros()),
            (Kind::Number(_), 1..) => cell.fits_shown_type(),
            (Kind::Number(_) | Kind::FixedBinary(_), 0) if cell.widening.is_none() => {
                cell.kind.size() == Some(cell.span().len)
            }
            _ => false,
        }
}

/// Whether a value takes bytes only if it is not NULL, and then agrees with its prefix.
#[inline(always)]
pub(super) fn fills_its_slot(cell: Cell<'_>, nullable: bool) -> bool {
    let Span { offset, len } = cell.span();
    let at = offset as usize;
    let Some(prefix) = cell.container.get(at..at + PREFIX) else {
        return len == 0 && cell.is_null();
    };
    let size = cell.rules.size_by_prefix(load(prefix, 0), cell.kind);
    // It would leave no room for itself. A text's never does.
    if size < PREFIX as u64 && !cell.is_null() {
        return false;
    }
    u64::from(len) == if nullable { select_unpredictable(cell.is_null(), 0, size) } else { size }
}
