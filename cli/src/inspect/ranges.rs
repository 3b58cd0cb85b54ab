//! What each range of a row's bytes is for. It takes any bytes, as it is most needed for bad ones.

use std::borrow::Cow;
use std::ops::Range;

use tupleview::{FieldDesc, Value};

use crate::codec::{Codec, RowFormat};
use crate::console::{count, escaped};
use crate::print::{cut, preview};

const SLOT_BYTES: usize = 8;
const MEANING_WIDTH: usize = 44;
/// A larger value is only measured.
const LARGEST_READ: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Hash,
    Bitmap,
    Slot,
    Field,
    Padding,
    /// Bytes that nothing points at.
    Unused,
}

pub struct Labelled<'a> {
    /// It may reach past the end of a bad row.
    pub range: Range<usize>,
    pub part: Part,
    pub field: &'a str,
    pub meaning: String,
}

/// Labels all of `row`, which has no frame, in order of offset.
pub fn label<'a>(codec: &'a Codec, row: &[u8]) -> Vec<Labelled<'a>> {
    let (layout, format) = (codec.layout(), codec.row_format());
    let is_null = |field: &FieldDesc<'_>| {
        field.null_bit().is_some_and(|bit| {
            row.get(bit as usize / 8).is_some_and(|byte| byte >> (bit % 8) & 1 == 1)
        })
    };
    let mut labels = Vec::new();
    let mut add =
        |range, part, field, meaning| labels.push(Labelled { range, part, field, meaning });
    if layout.null_bitmap_size() > 0 {
        let nulls: Vec<_> = layout.fields().filter(is_null).map(|field| field.name()).collect();
        let meaning = if nulls.is_empty() {
            "no NULLs".into()
        } else {
            format!("NULL: {}", nulls.join(", "))
        };
        add(0..layout.null_bitmap_size(), Part::Bitmap, "", cut(&escaped(&meaning), MEANING_WIDTH));
    }
    // The fields that a cut row still has are read as if it went on with zeros.
    let mut whole = Cow::Borrowed(row);
    if row.len() < layout.min_size() {
        whole.to_mut().resize(layout.min_size(), 0);
    }
    // Slots that share bytes must not multiply the work.
    let mut budget = 2 * row.len();
    let mut read = |field: &FieldDesc<'_>, range: Range<usize>| {
        let bytes = row.get(range).filter(|bytes| bytes.len() <= LARGEST_READ.min(budget))?;
        budget -= bytes.len();
        Some(read_alone(codec, &whole, field))
    };
    for field in layout.fields() {
        let (slot, name) = (field.slot(), field.name());
        let part = if field.is_fixed_len() { Part::Field } else { Part::Slot };
        match field.claimed_range(row) {
            None => add(slot, part, name, "past the end".into()),
            Some(_) if is_null(&field) => add(slot, part, name, "NULL".into()),
            Some(_) if field.is_fixed_len() => {
                add(slot.clone(), part, name, read(&field, slot).unwrap_or_default())
            }
            Some(Range { start, end }) => {
                let value = start as usize..usize::try_from(end).unwrap_or(usize::MAX);
                add(
                    slot,
                    part,
                    name,
                    format!("{} at {}", count(value.len() as u64, "byte"), value.start),
                );
                if (layout.min_size()..row.len()).contains(&value.start) && !value.is_empty() {
                    let cut_short = (value.end > row.len())
                        .then(|| format!("runs {} past the end", value.end - row.len()));
                    add(
                        value.clone(),
                        Part::Field,
                        name,
                        cut_short.or_else(|| read(&field, value)).unwrap_or_default(),
                    );
                }
            }
        }
    }
    labels.sort_by_key(|label| label.range.start);
    let is_padding = |gap: &Range<usize>| {
        gap.len() < SLOT_BYTES
            && gap.end.is_multiple_of(SLOT_BYTES)
            && (format == RowFormat::Fory || gap.end <= layout.min_size())
    };
    with_gaps(labels, row.len(), is_padding)
}

fn with_gaps(
    labels: Vec<Labelled<'_>>,
    len: usize,
    is_padding: impl Fn(&Range<usize>) -> bool,
) -> Vec<Labelled<'_>> {
    let gap = |range: Range<usize>| {
        let part = if is_padding(&range) { Part::Padding } else { Part::Unused };
        (!range.is_empty()).then(|| Labelled { range, part, field: "", meaning: String::new() })
    };
    let (mut all, mut end) = (Vec::new(), 0);
    for label in labels {
        all.extend(gap(end..label.range.start.min(len)));
        end = end.max(label.range.end);
        all.push(label);
    }
    all.extend(gap(end..len));
    all
}

/// Reads one value alone, so that a fault elsewhere does not hide it.
fn read_alone(codec: &Codec, row: &[u8], field: &FieldDesc<'_>) -> String {
    let verified = |value| {
        match value {
            Value::List(list) => list.verify(),
            Value::Map(map) => map.verify(),
            Value::Struct(fields) => fields.verify(),
            _ => Ok(()),
        }
        .map(|()| value)
    };
    match codec.peek(row, field.name()).and_then(verified) {
        Ok(value) => preview(value, MEANING_WIDTH),
        Err(_) => {
            format!("not a valid {}", cut(&escaped(&field.data_type().to_string()), MEANING_WIDTH))
        }
    }
}
