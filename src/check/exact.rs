//! The exact pass, which defines what is valid. It checks one value at a time, and has a precise
//! error for each rule.

use crate::error::{Error, ErrorKind, Result};
use crate::format::{Header, Kind, PREFIX, Rules, Unscaled, WORD, load};
use crate::kernel::utf8_fault;
use crate::layout::{Cell, Layout};
use crate::limits::MAX_TUPLE_BYTES;
use crate::scalar::{Decimal, Time};

#[cold]
#[inline(never)]
pub(super) fn record(layout: &Layout, bytes: &[u8]) -> Result<()> {
    let rules = layout.rules();
    container_size(bytes, layout.min_size())?;
    match rules.header {
        Header::Size => own_size(bytes)?,
        Header::BitPerNullable => no_stray_bits(layout, bytes)?,
        Header::BitPerField => {}
    }
    let cell = |place| Cell::of_field(layout.nodes(), rules, bytes, place);
    let mut area = Area::new(bytes, layout.min_size());
    for &place in layout.places() {
        let placed = area.admit(cell(place), !place.nullable);
        placed.map_err(|error| layout.node(place).name.blame(error))?;
    }
    area.finish(rules)?;
    for &place in layout.shown().iter().filter(|&&place| layout.stores(place)) {
        content(cell(place)).map_err(|error| layout.node(place).name.blame(error))?;
    }
    Ok(())
}

/// Checks one field against the rules that do not involve any other field.
#[inline(always)]
pub(super) fn lone_field(cell: Cell<'_>, min_size: usize, required: bool) -> Result<()> {
    if cell.container.len() < min_size {
        return Err(Error::truncated(min_size, cell.container.len()));
    }
    if cell.is_null() {
        return null(cell, required);
    }
    if cell.width == 0 {
        Area::new(cell.container, min_size).bounds(cell)?;
        value_size(cell)?;
    }
    content(cell)
}

#[inline(always)]
pub(super) fn container_size(bytes: &[u8], needed: usize) -> Result<()> {
    if bytes.len() < needed {
        Err(Error::truncated(needed, bytes.len()))
    } else if !(..=MAX_TUPLE_BYTES).contains(&bytes.len()) {
        Err(Error::limit("bytes in one tuple or row", MAX_TUPLE_BYTES))
    } else {
        Ok(())
    }
}

fn own_size(bytes: &[u8]) -> Result<()> {
    let claimed = u64::from(u32::from_be_bytes(load(bytes, 0)));
    if claimed == bytes.len() as u64 {
        Ok(())
    } else {
        Err(Error::wrong_size(claimed, bytes.len()).at(0))
    }
}

fn no_stray_bits(layout: &Layout, bytes: &[u8]) -> Result<()> {
    let mut spare = layout.nullable_count()..layout.null_bitmap_size() * 8;
    let Some(last_word) = bytes[..layout.null_bitmap_size()].last_chunk::<WORD>() else {
        return Ok(());
    };
    match spare.find(|bit| u64::from_le_bytes(*last_word) >> (bit % 64) & 1 != 0) {
        Some(bit) => Err(Error::from(ErrorKind::StrayNullBit { bit }).at(bit / 8)),
        None => Ok(()),
    }
}

#[inline(always)]
fn null(cell: Cell<'_>, required: bool) -> Result<()> {
    if required { Err(Error::from(ErrorKind::UnexpectedNull).at(cell.null_byte)) } else { Ok(()) }
}

/// The variable area of one container, and how many of its bytes the values so far have claimed.
pub(super) struct Area {
    start: u64,
    end: u64,
    claimed: u64,
}

impl Area {
    #[inline(always)]
    pub fn new(container: &[u8], start: usize) -> Self {
        Self { start: start as u64, end: container.len() as u64, claimed: 0 }
    }

    /// Returns where the next value starts if the values lie back to back.
    pub fn next(&self) -> usize {
        (self.start + self.claimed) as usize
    }

    /// Checks where a value lies, but not what it holds.
    #[inline]
    pub fn admit(&mut self, cell: Cell<'_>, required: bool) -> Result<()> {
        match (cell.is_null(), cell.width) {
            (true, _) => null(cell, required),
            (false, 0) => self.claim(cell),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn bounds(&self, cell: Cell<'_>) -> Result<()> {
        let (&Self { start, end, .. }, span) = (self, cell.span());
        let (offset, len) = (u64::from(span.offset), u64::from(span.len));
        if span.end() > end || (len > 0 && offset < start) {
            let fault = ErrorKind::SlotOutOfBounds { offset, len, start, end };
            return Err(Error::from(fault).at(cell.at));
        }
        Ok(())
    }

    fn claim(&mut self, cell: Cell<'_>) -> Result<()> {
        if cell.lacks_slot {
            container_size(cell.container, cell.at.saturating_add(PREFIX))?;
        }
        self.bounds(cell)?;
        let Self { start, end, claimed } = *self;
        let (offset, len) = (u64::from(cell.span().offset), u64::from(cell.span().len));
        let fault = if cell.rules.contiguous && offset != start + claimed {
            ErrorKind::NotContiguous { expected: start + claimed, found: offset }
        } else if claimed + len > end - start {
            ErrorKind::Overlap { area: end - start }
        } else {
            self.claimed += len;
            return value_size(cell);
        };
        Err(Error::from(fault).at(cell.at))
    }

    pub fn finish(&self, rules: &Rules) -> Result<()> {
        if rules.contiguous && self.start + self.claimed != self.end {
            let fault =
                ErrorKind::NotContiguous { expected: self.start + self.claimed, found: self.end };
            return Err(Error::from(fault).at(self.next()));
        }
        Ok(())
    }
}

/// Checks that the length in a value's slot agrees with the value's prefix.
#[inline(always)]
fn value_size(cell: Cell<'_>) -> Result<()> {
    if !cell.rules.prefixed || cell.kind.size().is_some() {
        return Ok(());
    }
    let range = cell.range();
    let Some(&prefix) = cell.container[range.clone()].first_chunk::<PREFIX>() else {
        return Err(Error::truncated(PREFIX, range.len()).at(range.start));
    };
    match cell.rules.size_by_prefix(prefix, cell.kind) {
        expected if expected == range.len() as u64 => Ok(()),
        expected => Err(Error::wrong_size(expected, range.len()).at(range.start)),
    }
}

/// Checks what a value holds. `Area` must already have checked where the value lies.
#[inline(always)]
pub(super) fn content(cell: Cell<'_>) -> Result<()> {
    if cell.is_null() {
        return Ok(());
    }
    let range = cell.range();
    if cell.width == 0
        && let Some(size) = cell.kind.size()
        && !cell.rules.coding.allows_size(cell.kind, range.len() as u32)
    {
        return Err(Error::wrong_size(size.into(), range.len()).at(cell.at));
    }
    let fits = match cell.kind {
        Kind::Text => return utf8(cell.content(), range.end),
        Kind::Bool if cell.scalar::<u8>() > 1 => {
            return Err(Error::from(ErrorKind::InvalidBool).at(range.start));
        }
        Kind::Time => Time::is_valid(cell.scalar::<Time>().micros()),
        Kind::Decimal => Decimal::has_digits(cell.scalar::<Unscaled>().0, cell.digits.precision),
        _ => cell.fits_shown_type(),
    };
    if fits { Ok(()) } else { Err(cell.node().cannot_hold().at(range.start)) }
}

/// `end` is where `text` ends in its container.
#[inline]
fn utf8(text: &[u8], end: usize) -> Result<()> {
    match utf8_fault(text) {
        Some(at) => Err(Error::from(ErrorKind::InvalidUtf8).at(end - text.len() + at)),
        None => Ok(()),
    }
}
