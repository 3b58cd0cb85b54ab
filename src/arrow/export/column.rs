//! The buffers of one Arrow column, filled from rows that have been checked at every level.

use std::hint::select_unpredictable;
use std::io::Write;
use std::mem;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, FixedSizeBinaryArray, FixedSizeListArray, ListArray,
    MapArray, PrimitiveArray, StringArray, StructArray, downcast_primitive,
};
use arrow_buffer::{
    ArrowNativeType, BooleanBuffer, BooleanBufferBuilder, Buffer, MutableBuffer, NullBuffer,
    OffsetBuffer,
};
use arrow_schema::{ArrowError, DataType as ArrowType, Fields};

use crate::arrow::schema::WIDEST_FIXED_BINARY;
use crate::check::{Array, open_map};
use crate::format::{Dialects, Scalar, TupleFormat, Unscaled};
use crate::kernel;
use crate::layout::{Cell, Layout, Node, Place, Shape};
use crate::{
    DataType, Date, Duration, DurationNs, Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs,
};

/// The number of records that are handled together, so that they stay in the cache while each
/// column goes over them.
pub(super) const GROUP: usize = 64;

const OFFSET: u64 = size_of::<i32>() as u64;
const LONGEST_INTEGER: usize = "-170141183460469231731687303715884105728".len();
const VERIFIED: &str = "the row was verified";

pub(super) struct Column<'a> {
    node: &'a Node,
    /// The bytes that every value takes, even a NULL. The validity bit counts as a byte, so this is
    /// never 0.
    pub base_size: u64,
    /// Whether a value can take more than that.
    pub grows: bool,
    len: usize,
    /// Stays empty for a required field, which holds a zero even below a NULL struct.
    validity: BooleanBufferBuilder,
    /// Stays `[0]` for a type without offsets. The size of a batch is held to `i32::MAX`.
    offsets: Vec<i32>,
    /// Numbers need Arrow's alignment. Texts and binaries go in `bytes`.
    numbers: MutableBuffer,
    bytes: Vec<u8>,
    /// The number of trailing NULL structs that have not yet been appended to the child columns.
    nulls_owed: usize,
    /// A list's item, a map's key and value, or a struct's fields.
    children: Vec<Column<'a>>,
}

impl<'a> Column<'a> {
    pub fn new(node: &'a Node) -> Self {
        let children: Vec<_> = match &node.shape {
            Shape::Scalar(_) => Vec::new(),
            Shape::List(item) => vec![Self::new(item)],
            Shape::Map(entry) => entry.iter().map(Self::new).collect(),
            Shape::Struct(layout) => layout.nodes().iter().map(Self::new).collect(),
        };
        let (size, grows) = match (&node.shape, node.kind().size()) {
            (Shape::Struct(_), _) => (
                children.iter().map(|child| child.base_size).sum(),
                children.iter().any(|child| child.grows),
            ),
            // A fixed list counts as growing, because only growing columns are checked against the
            // size limit of a row.
            (Shape::List(_), _) if node.length != 0 => {
                (u64::from(node.length) * children[0].base_size, true)
            }
            (Shape::Scalar(DataType::I128 | DataType::U128), _) => {
                (OFFSET + LONGEST_INTEGER as u64, false)
            }
            (_, Some(size @ ..=WIDEST_FIXED_BINARY)) => (size.into(), false),
            _ => (OFFSET, true),
        };
        Self {
            node,
            // The cap changes nothing, as no batch may be that large, and it keeps multiples of the
            // size from overflowing.
            base_size: size.min(u32::MAX.into()) + 1,
            grows,
            len: 0,
            validity: BooleanBufferBuilder::new(0),
            offsets: vec![0],
            numbers: MutableBuffer::new(0),
            bytes: Vec::new(),
            nulls_owed: 0,
            children,
        }
    }

    /// The bytes that `cell` takes beyond `base_size`, in time linear in its own bytes.
    #[inline(always)]
    pub fn extra_size(&self, cell: Cell<'a>) -> u64 {
        if self.grows && self.node.scalar().is_some() {
            content(cell).len() as u64
        } else if !self.grows || cell.is_null() {
            0
        } else {
            self.nested_size(cell)
        }
    }

    fn nested_size(&self, cell: Cell<'a>) -> u64 {
        if let Shape::Struct(layout) = &self.node.shape {
            let field =
                |place| Cell::of_field(layout.nodes(), layout.rules(), cell.nested().0, place);
            let fields = self.children.iter().zip(layout.places().iter());
            return fields.map(|(child, &place)| child.extra_size(field(place))).sum();
        }
        let sizes = self.children.iter().zip(arrays(cell)).map(|(child, array)| {
            let extras = items(array).map(|item| child.extra_size(item));
            let counted = array.len as u64 - u64::from(self.node.length);
            counted * child.base_size + if child.grows { extras.sum() } else { 0 }
        });
        sizes.sum()
    }

    /// Appends one field of each record. `None` is a NULL struct, which has no fields.
    pub fn append_field(&mut self, layout: &'a Layout, place: Place, records: &[Option<&'a [u8]>]) {
        let cell = move |rules, record: &Option<_>| {
            Some(Cell::of_field(layout.nodes(), rules, (*record)?, place))
        };
        // The loops for the most common rules are compiled on their own.
        let common = || TupleFormat::DIALECTS[0];
        match layout.rules() {
            rules if rules.is(common()) => {
                self.append(records.iter().map(move |r| cell(common(), r)))
            }
            rules => self.append(records.iter().map(move |r| cell(rules, r))),
        }
    }

    /// NULLs fall at random, so the loops over scalars do not branch on them.
    fn append(&mut self, cells: impl ExactSizeIterator<Item = Option<Cell<'a>>> + Clone) {
        self.len += cells.len();
        if self.node.nullable {
            self.append_validity(cells.clone());
        }
        match &self.node.shape {
            Shape::Scalar(data_type) => self.append_scalars(data_type, cells),
            Shape::Struct(layout) => self.append_structs(layout, cells),
            Shape::List(_) | Shape::Map(_) => cells.for_each(|cell| {
                if let Some(cell) = present(cell) {
                    let halves = self.children.iter_mut().zip(arrays(cell));
                    halves.for_each(|(child, array)| child.append_items(array));
                } else if self.node.length != 0 {
                    self.children[0].append_absent(self.node.length as usize);
                }
                self.offsets.push(self.children[0].len as i32);
            }),
        }
    }

    /// Appends the items of a list. A list stores numbers in the same way as Arrow, so if it has no
    /// NULL they are copied at once.
    #[inline]
    fn append_items(&mut self, array: Array<'a>) {
        match array.plain_numbers().filter(|_| cfg!(target_endian = "little") && self.is_native()) {
            Some(numbers) => {
                self.len += array.len;
                if self.node.nullable {
                    self.validity.append_n(array.len, true);
                }
                self.numbers.extend_from_slice(numbers);
            }
            None => self.append(items(array).map(Some)),
        }
    }

    /// Whether its values go in `numbers`.
    fn is_native(&self) -> bool {
        !matches!(
            self.node.scalar(),
            Some(DataType::I128 | DataType::U128 | DataType::FixedBinary(_) | DataType::Uuid)
        )
    }

    fn append_validity(&mut self, mut cells: impl ExactSizeIterator<Item = Option<Cell<'a>>>) {
        while cells.len() > 0 {
            let (count, mut bits) = (cells.len().min(u64::BITS as usize), 0);
            for (bit, cell) in (0..count).zip(&mut cells) {
                bits |= u64::from(cell.is_some_and(|cell| !cell.is_null())) << bit;
            }
            self.validity.append_packed_range(0..count, &bits.to_le_bytes());
        }
    }

    fn append_structs(
        &mut self,
        layout: &'a Layout,
        mut cells: impl ExactSizeIterator<Item = Option<Cell<'a>>>,
    ) {
        let mut group = [None; GROUP];
        while cells.len() > 0 {
            let records = &mut group[..cells.len().min(GROUP)];
            records.fill_with(|| present(cells.next().flatten()).map(|cell| cell.nested().0));
            if records.iter().all(Option::is_none) {
                self.nulls_owed += records.len();
                continue;
            }
            self.pay_nulls();
            for (child, &place) in self.children.iter_mut().zip(layout.places().iter()) {
                child.append_field(layout, place, records);
            }
        }
    }

    /// Appends the pending NULL structs to the child columns. Deferring them makes a run of NULL
    /// structs cost one step for each field, however long the run is.
    fn pay_nulls(&mut self) {
        if let count @ 1.. = mem::take(&mut self.nulls_owed) {
            self.children.iter_mut().for_each(|child| child.append_absent(count));
        }
    }

    fn append_absent(&mut self, count: usize) {
        self.len += count;
        if self.node.nullable {
            self.validity.append_n(count, false);
        }
        let end = self.offsets[self.offsets.len() - 1];
        match (&self.node.shape, self.node.kind().size().map(|size| size as usize)) {
            (Shape::Struct(_), _) => self.nulls_owed += count,
            _ if self.node.length != 0 => {
                self.children[0].append_absent(count * self.node.length as usize)
            }
            _ if self.grows => self.offsets.resize(self.offsets.len() + count, end),
            (Shape::Scalar(DataType::I128 | DataType::U128), _) => {
                self.append_digits::<i128>(std::iter::repeat_n(None, count))
            }
            (Shape::Scalar(DataType::FixedBinary(_) | DataType::Uuid), Some(size)) => {
                self.bytes.resize(self.bytes.len() + count * size, 0)
            }
            (_, size) => self.numbers.extend_zeros(count * size.unwrap_or(0)),
        }
    }

    fn append_scalars(
        &mut self,
        data_type: &DataType,
        cells: impl ExactSizeIterator<Item = Option<Cell<'a>>>,
    ) {
        use std::convert::identity;
        match data_type {
            DataType::Bool => self.append_natives::<bool, u8>(cells, u8::from),
            DataType::I8 => self.append_natives(cells, identity::<i8>),
            DataType::I16 => self.append_natives(cells, identity::<i16>),
            DataType::I32 => self.append_natives(cells, identity::<i32>),
            DataType::I64 => self.append_natives(cells, identity::<i64>),
            DataType::U8 => self.append_natives(cells, identity::<u8>),
            DataType::U16 => self.append_natives(cells, identity::<u16>),
            DataType::U32 => self.append_natives(cells, identity::<u32>),
            DataType::U64 => self.append_natives(cells, identity::<u64>),
            DataType::F32 => self.append_natives(cells, identity::<f32>),
            DataType::F64 => self.append_natives(cells, identity::<f64>),
            DataType::Decimal { .. } => self.append_natives(cells, |Unscaled(digits)| digits),
            DataType::Date => self.append_natives(cells, Date::days),
            DataType::Time => self.append_natives(cells, Time::micros),
            DataType::Timestamp => self.append_natives(cells, Timestamp::micros),
            DataType::TimestampTz => self.append_natives(cells, TimestampTz::micros),
            DataType::TimestampNs => self.append_natives(cells, TimestampNs::nanos),
            DataType::TimestampTzNs => self.append_natives(cells, TimestampTzNs::nanos),
            DataType::Duration => self.append_natives(cells, Duration::micros),
            DataType::DurationNs => self.append_natives(cells, DurationNs::nanos),
            DataType::Uuid => self.append_scalars(&DataType::FixedBinary(16), cells),
            DataType::I128 => self.append_digits::<i128>(cells),
            DataType::U128 => self.append_digits::<u128>(cells),
            &DataType::FixedBinary(len @ ..=WIDEST_FIXED_BINARY) => {
                cells.for_each(|cell| match present(cell) {
                    Some(cell) => self.bytes.extend_from_slice(content(cell)),
                    None => kernel::append_zeros(&mut self.bytes, len as usize, false),
                })
            }
            DataType::Text | DataType::Binary | DataType::FixedBinary(_) => {
                self.append_bytes(cells)
            }
            DataType::List(_)
            | DataType::FixedList(..)
            | DataType::Map(..)
            | DataType::Struct(_) => {
                unreachable!("nested types have shapes of their own")
            }
        }
    }

    #[inline(never)]
    fn append_bytes(&mut self, cells: impl ExactSizeIterator<Item = Option<Cell<'a>>>) {
        // The buffer is moved into a local, so the compiler knows that storing bytes cannot change
        // its pointer or length.
        let (mut bytes, start) = (mem::take(&mut self.bytes), self.offsets.len());
        self.offsets.resize(start + cells.len(), 0);
        for (offset, cell) in self.offsets[start..].iter_mut().zip(cells) {
            if let Some(cell) = cell {
                kernel::append(&mut bytes, &[], content(cell), false);
            }
            *offset = bytes.len() as i32;
        }
        self.bytes = bytes;
    }

    #[inline(never)]
    fn append_natives<T: Scalar, N: ArrowNativeType>(
        &mut self,
        cells: impl ExactSizeIterator<Item = Option<Cell<'a>>>,
        native: impl Fn(T) -> N,
    ) {
        let (start, zero) = (self.numbers.len() / size_of::<N>(), N::default());
        self.numbers.extend_zeros(cells.len() * size_of::<N>());
        for (number, cell) in self.numbers.typed_data_mut()[start..].iter_mut().zip(cells) {
            *number = match cell {
                Some(cell) if cell.width != 0 => {
                    select_unpredictable(cell.is_null(), zero, native(cell.scalar()))
                }
                _ => present(cell).map_or(zero, |cell| native(cell.scalar())),
            };
        }
    }

    fn append_digits<T: Scalar + Default + std::fmt::Display>(
        &mut self,
        cells: impl Iterator<Item = Option<Cell<'a>>>,
    ) {
        for cell in cells {
            let number = present(cell).map_or(T::default(), Cell::scalar);
            write!(self.bytes, "{number}").expect("a Vec grows");
            self.offsets.push(self.bytes.len() as i32);
        }
    }

    /// Returns the values as an array of `arrow_type`, and empties the column for the next batch.
    fn finish(&mut self, arrow_type: &ArrowType) -> Result<ArrayRef, ArrowError> {
        self.pay_nulls();
        let len = mem::take(&mut self.len);
        let nulls = Some(NullBuffer::new(self.validity.finish())).filter(|n| n.null_count() > 0);
        let offsets = OffsetBuffer::new(take_leaving_room(&mut self.offsets).into());
        self.offsets.push(0);
        Ok(match arrow_type {
            ArrowType::List(item) => {
                let items = self.children[0].finish(item.data_type())?;
                Arc::new(ListArray::try_new(item.clone(), offsets, items, nulls)?)
            }
            ArrowType::FixedSizeList(item, length) => {
                let items = self.children[0].finish(item.data_type())?;
                Arc::new(FixedSizeListArray::try_new(item.clone(), *length, items, nulls)?)
            }
            ArrowType::Map(entry, _) => {
                let ArrowType::Struct(fields) = entry.data_type() else {
                    unreachable!("a map's entry is a struct")
                };
                let halves = finish_all(&mut self.children, fields)?;
                let entries = StructArray::try_new(fields.clone(), halves, None)?;
                Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, false)?)
            }
            ArrowType::Struct(fields) => {
                let members = finish_all(&mut self.children, fields)?;
                Arc::new(StructArray::try_new_with_length(fields.clone(), members, nulls, len)?)
            }
            _ if arrow_type.is_primitive() || *arrow_type == ArrowType::Boolean => {
                let room = MutableBuffer::new(self.numbers.len());
                scalar_array(
                    arrow_type,
                    offsets,
                    mem::replace(&mut self.numbers, room).into(),
                    nulls,
                )?
            }
            _ => {
                scalar_array(arrow_type, offsets, take_leaving_room(&mut self.bytes).into(), nulls)?
            }
        })
    }
}

/// Takes `items` and leaves a vector of about the same capacity. The next batch will be of a
/// similar size, and growing the vector again would cost an extra copy.
fn take_leaving_room<T>(items: &mut Vec<T>) -> Vec<T> {
    mem::replace(items, Vec::with_capacity(items.len() + items.len() / 8))
}

/// Kept out of the recursion, as its stack frame is large.
#[inline(never)]
fn scalar_array(
    arrow_type: &ArrowType,
    offsets: OffsetBuffer<i32>,
    values: Buffer,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef, ArrowError> {
    macro_rules! primitive {
        ($type:ty) => {{
            let array = PrimitiveArray::<$type>::try_new(values.into(), nulls)?;
            Arc::new(array.with_data_type(arrow_type.clone()))
        }};
    }
    Ok(downcast_primitive! {
        arrow_type => (primitive),
        ArrowType::Boolean => {
            let bits = BooleanBuffer::collect_bool(values.len(), |index| values[index] != 0);
            Arc::new(BooleanArray::new(bits, nulls))
        },
        ArrowType::Utf8 => Arc::new(StringArray::try_new(offsets, values, nulls)?),
        ArrowType::Binary => Arc::new(BinaryArray::try_new(offsets, values, nulls)?),
        &ArrowType::FixedSizeBinary(size) => {
            Arc::new(FixedSizeBinaryArray::try_new(size, values, nulls)?)
        },
        other => unreachable!("no type of ours goes out as {other}")
    })
}

pub(super) fn finish_all(
    columns: &mut [Column<'_>],
    fields: &Fields,
) -> Result<Vec<ArrayRef>, ArrowError> {
    columns.iter_mut().zip(fields).map(|(column, field)| column.finish(field.data_type())).collect()
}

/// The bytes of a text or a binary, or none for a NULL, with no branch on which it is.
#[inline(always)]
fn content(cell: Cell<'_>) -> &[u8] {
    let prefix = if cell.width == 0 { cell.rules.prefix_size() } else { 0 };
    let (range, keep) = (cell.range(), usize::from(cell.is_null()).wrapping_sub(1));
    &cell.container[range.start.wrapping_add(prefix) & keep..range.end & keep]
}

#[inline(always)]
fn present(cell: Option<Cell<'_>>) -> Option<Cell<'_>> {
    cell.filter(|cell| !cell.is_null())
}

/// The array of a list, or the two of a map.
fn arrays(cell: Cell<'_>) -> impl Iterator<Item = Array<'_>> {
    let (bytes, _) = cell.nested();
    let (first, second) = match &cell.node().shape {
        Shape::List(item) => {
            (Array::open(item, cell.rules.nested(), bytes, 0).expect(VERIFIED), None)
        }
        Shape::Map(entry) => {
            let [keys, values] = open_map(entry, cell.rules.nested(), bytes, 0).expect(VERIFIED);
            (keys, Some(values))
        }
        _ => unreachable!("only lists and maps hold arrays"),
    };
    std::iter::once(first).chain(second)
}

fn items(array: Array<'_>) -> impl ExactSizeIterator<Item = Cell<'_>> + Clone {
    let mut packed_at = array.items_at;
    (0..array.len).map(move |index| {
        let cell = array.cell(index, packed_at);
        packed_at = array.after(cell);
        cell
    })
}
