//! The quick pass over single values. The walk must have found their slots to be zero or in bounds.

use core::hint::select_unpredictable;

use crate::format::{Kind, PREFIX, Unscaled, load};
use crate::kernel::Span;
use crate::layout::{Bounded, Cell};
use crate::scalar::Time;

/// Returns whether a field is NULL, or is a MuduDB or Spark decimal with a valid size and no more
/// digits than its precision allows.
#[inline(always)]
pub(super) fn is_decimal(cell: Cell<'_>, bounded: &Bounded) -> bool {
    if cell.rules.coding.shortens(Kind::Decimal) {
        let has_size =
            cell.width != 0 || cell.rules.coding.allows_size(Kind::Decimal, cell.span().len);
        return cell.is_null() || (has_size && bounded.range.holds(cell.scalar::<Unscaled>().0));
    }
    // NULLs occur unpredictably, so this must not branch on them.
    cell.width != 0 && bounded.range.holds(cell.scalar::<Unscaled>().0) | cell.is_null()
}

/// Returns whether a field is NULL, is a time or a widened number that is in range, or has a type
/// without a range and the right size.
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

/// Returns whether the length in a slot is right: 0 for a NULL, and otherwise the size that the
/// value's prefix gives.
#[inline(always)]
pub(super) fn fills_its_slot(cell: Cell<'_>, nullable: bool) -> bool {
    let Span { offset, len } = cell.span();
    let at = offset as usize;
    let Some(prefix) = cell.container.get(at..at + PREFIX) else {
        return len == 0 && cell.is_null();
    };
    let size = cell.rules.size_by_prefix(load(prefix, 0), cell.kind);
    // Such a size leaves no room for the prefix itself. This cannot happen for a text.
    if size < PREFIX as u64 && !cell.is_null() {
        return false;
    }
    u64::from(len) == if nullable { select_unpredictable(cell.is_null(), 0, size) } else { size }
}
