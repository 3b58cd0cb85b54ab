//! The quick pass on single values, whose slots the walk has found to be zero or in bounds.

use core::hint::select_unpredictable;

use crate::format::{Kind, PREFIX, Scalar, Unscaled, load};
use crate::kernel::Span;
use crate::layout::{Bounded, Cell};
use crate::scalar::Time;

/// Whether a field is NULL, or a decimal of the right size and digits.
#[inline(always)]
pub(super) fn is_decimal(cell: Cell<'_>, bounded: &Bounded) -> bool {
    if cell.rules.coding.shortens(Kind::Decimal) {
        let has_size =
            cell.width != 0 || cell.rules.coding.allows_size(Kind::Decimal, cell.span().len);
        return cell.is_null() || (has_size && bounded.range.holds(cell.scalar::<Unscaled>().0));
    }
    let (at, has_size) = match cell.width {
        0 => (cell.span().offset as usize, cell.span().len as usize == size_of::<i128>()),
        _ => (cell.at, true),
    };
    // A NULL's slot points at the bitmap, which with that slot is enough bytes to read.
    let Some(stored) = cell.container.get(at..at + size_of::<i128>()) else { return false };
    let Unscaled(digits) = Unscaled::decode(load(stored, 0), cell.rules.coding);
    // NULLs fall at random, so only a required field may branch on the outcome.
    if bounded.place.nullable {
        (has_size & bounded.range.holds(digits)) | cell.is_null()
    } else {
        has_size && bounded.range.holds(digits)
    }
}

/// Whether a field is NULL, a time in range, or something with no range that has its size.
#[inline(always)]
pub(super) fn is_other_scalar(cell: Cell<'_>) -> bool {
    cell.is_null()
        | match (cell.kind, cell.width) {
            (Kind::Time, 1..) => Time::is_valid(cell.scalar::<Time>().micros()),
            (Kind::Number(_) | Kind::FixedBinary(_), 0) => {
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
