//! Goes over unchecked bytes, one container at a time.

use alloc::vec::Vec;
use core::ops::Range;

use super::label::{Label, Part, Path, Step};
use crate::check::{Array, CheckedCell, open_map};
use crate::format::{LIST_HEADER, PREFIX, Rules, WORD, load};
use crate::layout::{Cell, Layout, Shape};
use crate::{DataType, FromField, Value};

const NULLS_NAMED: usize = 64;

pub(super) fn record(layout: &Layout, bytes: &[u8], visit: &mut dyn FnMut(Label<'_>)) {
    Walk { path: Vec::new(), visit }.record(layout, bytes, 0);
}

struct Walk<'a, 'v> {
    path: Vec<Step<'a>>,
    visit: &'v mut dyn FnMut(Label<'_>),
}

/// A field or an item.
#[derive(Clone, Copy)]
struct Member<'a> {
    cell: Cell<'a>,
    data_type: &'a DataType,
    step: Step<'a>,
    /// `"key"` or `"value"`, if the member is part of a map entry.
    half: Option<&'a str>,
}

/// A record or a list, and how far it has been labelled.
struct Container {
    rules: &'static Rules,
    /// Where the container starts in the row. The other offsets count from there.
    base: usize,
    len: usize,
    variable_area: usize,
    labelled: usize,
    /// The bytes that no value has claimed yet. A value is read only if it fits in them, so that
    /// slots which share bytes cannot multiply the work.
    unclaimed: usize,
}

impl Container {
    fn new(rules: &'static Rules, bytes: &[u8], base: usize, variable_area: usize) -> Self {
        let len = bytes.len();
        Self { rules, base, len, variable_area, labelled: 0, unclaimed: len }
    }
}

impl<'a> Walk<'a, '_> {
    fn emit(&mut self, base: usize, range: Range<usize>, part: Part<'_>) {
        let range = base + range.start..base.saturating_add(range.end);
        (self.visit)(Label { range, part, path: Path(&self.path), fault: None });
    }

    /// Labels any gap before `range` as padding or unused, and marks `range` as labelled.
    fn reach(&mut self, container: &mut Container, range: &Range<usize>) {
        let gap = container.labelled..range.start.min(container.len);
        container.labelled = container.labelled.max(range.end);
        if !gap.is_empty() {
            let may_pad = container.rules.slots.alignment > 1 || gap.end <= container.variable_area;
            let is_padding = may_pad && gap.len() < WORD && gap.end.is_multiple_of(WORD);
            self.emit(container.base, gap, if is_padding { Part::Padding } else { Part::Unused });
        }
    }

    fn header(&mut self, container: &mut Container, range: Range<usize>, part: Part<'_>) {
        if !range.is_empty() {
            self.reach(container, &range);
            self.emit(container.base, range, part);
        }
    }

    fn bitmap(
        &mut self,
        container: &mut Container,
        range: Range<usize>,
        members: impl Iterator<Item = Member<'a>>,
    ) {
        if !range.is_empty() {
            let nulls = members.filter(|member| is_null(member.cell)).map(|member| member.step);
            let nulls: Vec<_> = nulls.take(NULLS_NAMED).collect();
            self.header(container, range, Part::Bitmap(&nulls));
        }
    }

    fn record(&mut self, layout: &'a Layout, bytes: &'a [u8], base: usize) {
        let rules = layout.rules();
        let mut container = Container::new(rules, bytes, base, layout.min_size());
        let fields = layout.places().iter().zip(layout.stored_schema());
        let member = fields.map(|(&place, field)| Member {
            cell: Cell { base, ..Cell::of_field(layout.nodes(), rules, bytes, place) },
            data_type: field.data_type(),
            step: Step::Field(field.name()),
            half: None,
        });
        let mut members: Vec<_> = member.collect();
        if rules.starts_with_size() && bytes.len() >= PREFIX {
            self.header(&mut container, 0..PREFIX, size_prefix(bytes));
        }
        self.bitmap(&mut container, 0..layout.null_bitmap_size(), members.iter().copied());
        members.sort_by_key(|member| member.cell.at);
        self.members(container, members.len(), |index, _| members[index]);
    }

    fn array(&mut self, array: Array<'a>, data_type: &'a DataType, half: Option<&'a str>) {
        let mut container = Container::new(array.rules, array.bytes, array.base, array.data_at());
        let member = |index, packed_at| Member {
            cell: array.cell(index, packed_at),
            data_type,
            step: Step::Item(index),
            half,
        };
        let count_at = if array.rules.packs_lists() { PREFIX } else { 0 };
        self.header(&mut container, 0..count_at, size_prefix(array.bytes));
        self.header(&mut container, count_at..LIST_HEADER, Part::Count(array.len));
        let items = (0..array.len).map(|index| member(index, 0));
        self.bitmap(&mut container, LIST_HEADER..array.items_at, items);
        self.members(container, array.len, member);
    }

    /// Labels the `count` members of a container. `member` returns one of them, given its index in
    /// the order of the fixed area and the offset at which the previous member ends.
    fn members(
        &mut self,
        mut container: Container,
        count: usize,
        member: impl Fn(usize, usize) -> Member<'a>,
    ) {
        let mut pointed_at = Vec::new();
        for index in 0..count {
            let member @ Member { cell, .. } = member(index, container.labelled);
            if cell.width != 0 {
                self.value(&mut container, member, cell.range());
            } else if cell.lacks_slot {
                let has_prefix = container.len.saturating_sub(cell.at) >= PREFIX;
                let Some(range) = has_prefix.then(|| claimed(cell)).filter(|r| r.len() >= PREFIX)
                else {
                    break;
                };
                self.value(&mut container, member, range);
            } else if let Some(start) = self.slot(&mut container, member) {
                pointed_at.push((start, index));
            }
        }
        pointed_at.sort_unstable();
        for (_, index) in pointed_at {
            let member = member(index, 0);
            self.value(&mut container, member, claimed(member.cell));
        }
        let end = container.len;
        self.reach(&mut container, &(end..end));
    }

    /// Labels a slot. Returns the start of its value, if the value is not empty and starts in the
    /// variable area.
    fn slot(&mut self, container: &mut Container, member: Member<'a>) -> Option<usize> {
        let (cell, range) = (member.cell, member.cell.at..member.cell.at + WORD);
        let (part, value) = match range.end <= container.len {
            false => (Part::MissingSlot, None),
            true if is_null(cell) => (Part::NullSlot, None),
            true => (Part::Slot(cell.span().offset.into()..cell.span().end()), Some(claimed(cell))),
        };
        self.reach(container, &range);
        self.inside(member, |walk| walk.emit(container.base, range, part));
        let area = container.variable_area..container.len;
        value.filter(|value| !value.is_empty() && area.contains(&value.start)).map(|v| v.start)
    }

    fn value(&mut self, container: &mut Container, member: Member<'a>, range: Range<usize>) {
        self.reach(container, &range);
        let is_readable = range.end <= container.len && range.len() <= container.unclaimed;
        if is_readable {
            container.unclaimed -= range.len();
        }
        self.inside(member, |walk| {
            let is_labelled = is_readable && walk.content(member, range.clone()).is_some();
            if !is_labelled {
                walk.emit(container.base, range, Part::Invalid(member.data_type));
            }
        });
    }

    /// Labels a value that lies in its container, unless it cannot be read.
    fn content(&mut self, member: Member<'a>, range: Range<usize>) -> Option<()> {
        let (cell, rules) = (CheckedCell::alone(member.cell, 0, false).ok()?, member.cell.rules);
        let (bytes, base) = (&cell.container[range.clone()], cell.base + range.start);
        match (&cell.node().shape, member.data_type) {
            (Shape::List(item), DataType::List(item_type) | DataType::FixedList(item_type, _)) => {
                let array = Array::open(item, rules.nested(), bytes, base).ok()?;
                self.array(array, item_type.data_type(), None);
            }
            (Shape::Map(entry), DataType::Map(key, value)) => {
                let [keys, values] = open_map(entry, rules.nested(), bytes, base).ok()?;
                self.emit(base, 0..WORD, Part::Size(keys.bytes.len() as u64));
                self.array(keys, key.data_type(), Some("key"));
                self.array(values, value.data_type(), Some("value"));
            }
            (Shape::Struct(layout), _) if bytes.len() < layout.min_size() => return None,
            (Shape::Struct(layout), _) => self.record(layout, bytes, base),
            _ => self.emit(cell.base, range, Part::Value(Value::read(cell).ok()?)),
        }
        Some(())
    }

    fn inside(&mut self, member: Member<'a>, label: impl FnOnce(&mut Self)) {
        let depth = self.path.len();
        self.path.extend([member.step].into_iter().chain(member.half.map(Step::Field)));
        label(self);
        self.path.truncate(depth);
    }
}

fn is_null(cell: Cell<'_>) -> bool {
    cell.null_byte < cell.container.len() && cell.is_null()
}

/// Returns the range that a cell's slot or length prefix claims. The slot or prefix must lie inside
/// the container.
fn claimed(cell: Cell<'_>) -> Range<usize> {
    cell.span().offset as usize..usize::try_from(cell.span().end()).unwrap_or(usize::MAX)
}

fn size_prefix(bytes: &[u8]) -> Part<'static> {
    Part::Size(u32::from_be_bytes(load(bytes, 0)).into())
}
