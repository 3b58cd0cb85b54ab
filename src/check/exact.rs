//! The rules themselves, one value at a time, each with its error.

use crate::error::{Error, ErrorKind, Result};
use crate::layout::{Cell, Encoding, Layout, PREFIX, Unscaled, WORD, load};
use crate::limits::MAX_TUPLE_BYTES;
use crate::scalar::{Decimal, Time};
use crate::schema::DataType;

#[inline(never)]
pub(super) fn record(layout: &Layout, bytes: &[u8]) -> Result<()> {
    let (encoding, data_at) = (layout.encoding, layout.geometry.min_size);
    container_size(bytes, data_at)?;
    if encoding == Encoding::MuduStruct {
        own_size(bytes)?;
    }
    if encoding != Encoding::Fory {
        no_stray_bits(layout, bytes)?;
    }
    let cell = |place| Cell::of_field(layout, encoding, bytes, place);
    let mut area = Area::new(bytes, data_at);
    for &place in layout.places.iter() {
        let placed = area.admit(cell(place), !layout.node(place).nullable);
        placed.map_err(|error| error.in_field(&layout.node(place).name))?;
    }
    area.finish(encoding)?;
    for &place in layout.texts.iter().chain(layout.ranged.iter()) {
        content(cell(place)).map_err(|error| error.in_field(&layout.node(place).name))?;
    }
    Ok(())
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

/// MuduDB's lists and structs start with their whole size.
fn own_size(bytes: &[u8]) -> Result<()> {
    let claimed = u64::from(u32::from_be_bytes(load(bytes, 0)));
    if claimed == bytes.len() as u64 {
        Ok(())
    } else {
        Err(Error::wrong_size(claimed, bytes.len()).at(0))
    }
}

fn no_stray_bits(layout: &Layout, bytes: &[u8]) -> Result<()> {
    for (index, word) in layout.words.iter().enumerate() {
        let stray = u64::from_le_bytes(load(bytes, index * WORD)) & word.forbidden;
        if stray != 0 {
            let bit = index * 64 + stray.trailing_zeros() as usize;
            return Err(Error::from(ErrorKind::StrayNullBit { bit }).at(bit / 8));
        }
    }
    Ok(())
}

/// The variable area of one container, and how much of it the values so far claim.
pub(super) struct Area {
    start: u64,
    end: u64,
    claimed: u64,
}

impl Area {
    pub fn new(container: &[u8], data_at: usize) -> Self {
        Self { start: data_at as u64, end: container.len() as u64, claimed: 0 }
    }

    /// Where the next value starts if they lie back to back.
    pub fn next(&self) -> usize {
        (self.start + self.claimed) as usize
    }

    /// Checks where a value lies, but not what it holds.
    #[inline]
    pub fn admit(&mut self, cell: Cell<'_>, required: bool) -> Result<()> {
        match (cell.is_null(), cell.width) {
            (true, _) if required => Err(Error::from(ErrorKind::UnexpectedNull).at(cell.null_byte)),
            (false, 0) => self.claim(cell),
            _ => Ok(()),
        }
    }

    fn claim(&mut self, cell: Cell<'_>) -> Result<()> {
        let Self { start, end, claimed } = *self;
        if cell.encoding == Encoding::MuduList {
            container_size(cell.container, cell.at.saturating_add(PREFIX))?;
        }
        let span = cell.span();
        let (offset, len) = (u64::from(span.offset), u64::from(span.len));
        let fault = if span.end() > end || (len > 0 && offset < start) {
            ErrorKind::SlotOutOfBounds { offset, len, start, end }
        } else if cell.encoding.is_mududb() && offset != start + claimed {
            ErrorKind::NotContiguous { expected: start + claimed, found: offset }
        } else if claimed + len > end - start {
            ErrorKind::Overlap { area: end - start }
        } else {
            self.claimed += len;
            return value_size(cell);
        };
        Err(Error::from(fault).at(cell.at))
    }

    pub fn finish(&self, encoding: Encoding) -> Result<()> {
        if encoding.is_mududb() && self.start + self.claimed != self.end {
            let fault =
                ErrorKind::NotContiguous { expected: self.start + self.claimed, found: self.end };
            return Err(Error::from(fault).at(self.next()));
        }
        Ok(())
    }
}

/// Holds the length in a slot to MuduDB's prefix.
fn value_size(cell: Cell<'_>) -> Result<()> {
    if !cell.encoding.is_mududb() || cell.node().size().is_some() {
        return Ok(());
    }
    let range = cell.range();
    let Some(&prefix) = cell.container[range.clone()].first_chunk::<PREFIX>() else {
        return Err(Error::truncated(PREFIX, range.len()).at(range.start));
    };
    match u64::from(u32::from_be_bytes(prefix)) + u64::from(cell.uncounted_prefix()) {
        expected if expected == range.len() as u64 => Ok(()),
        expected => Err(Error::wrong_size(expected, range.len()).at(range.start)),
    }
}

/// Checks what a value holds, once its area has admitted it.
pub(super) fn content(cell: Cell<'_>) -> Result<()> {
    let node = cell.node();
    if cell.is_null() {
        return Ok(());
    }
    let range = cell.range();
    if node.is_text() {
        let text = cell.content();
        return simdutf8::compat::from_utf8(text).map(drop).map_err(|fault| {
            Error::from(ErrorKind::InvalidUtf8).at(range.end - text.len() + fault.valid_up_to())
        });
    }
    Err(match (node.scalar(), node.size()) {
        _ if is_in_range(cell) => return Ok(()),
        (_, Some(size)) if size as usize != range.len() => {
            Error::wrong_size(size.into(), range.len()).at(cell.at)
        }
        (Some(DataType::Bool), _) => Error::from(ErrorKind::InvalidBool).at(range.start),
        _ => Error::does_not_fit(node.field_type().data_type()).at(range.start),
    })
}

/// Whether a value that is in bounds and not NULL has the size and range of its type.
#[inline(always)]
pub(super) fn is_in_range(cell: Cell<'_>) -> bool {
    let node = cell.node();
    if cell.width == 0 && node.size().is_some_and(|size| size != cell.span().len) {
        return false;
    }
    match node.scalar() {
        Some(DataType::Bool) => cell.scalar::<u8>() <= 1,
        Some(DataType::Time) => Time::is_valid(cell.scalar::<Time>().micros()),
        Some(&DataType::Decimal { precision, .. }) => {
            Decimal::has_digits(cell.scalar::<Unscaled>().0, precision)
        }
        _ => true,
    }
}
