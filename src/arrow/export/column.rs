//! The buffers of one Arrow column, filled from rows that have been checked at every level.

use std::io::Write;
use std::mem;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, FixedSizeBinaryArray, ListArray, MapArray, PrimitiveArray,
    StringArray, StructArray, downcast_primitive,
};
use arrow_buffer::{
    ArrowNativeType, BooleanBuffer, Buffer, MutableBuffer, NullBuffer, NullBufferBuilder,
    OffsetBuffer,
};
use arrow_schema::{ArrowError, DataType as ArrowType, Fields};

use crate::arrow::schema::WIDEST_FIXED_BINARY;
use crate::check::{Array, open_map};
use crate::layout::{Cell, Layout, Node, Place, Shape, Stored, Unscaled};
use crate::{DataType, Date, Duration, FromField, Time, Timestamp, TimestampTz};

/// Records that each column goes over in turn, while they are in the cache.
pub(super) const GROUP: usize = 64;

const OFFSET: u64 = size_of::<i32>() as u64;
const LONGEST_INTEGER: usize = "-170141183460469231731687303715884105728".len();
const VERIFIED: &str = "the row was verified";

pub(super) struct Column<'a> {
    node: &'a Node,
    /// The bytes that every value takes, NULL too. Validity counts as one, so it is never 0.
    pub base_size: u64,
    /// Whether a value can take more than that.
    pub grows: bool,
    nulls: NullBufferBuilder,
    /// Stays `[0]` for a type without offsets. The size of a batch is held to `i32::MAX`.
    offsets: Vec<i32>,
    values: MutableBuffer,
    /// A list's item, a map's key and value, or a struct's fields.
    children: Vec<Column<'a>>,
}

impl<'a> Column<'a> {
    pub fn new(node: &'a Node) -> Self {
        let children: Vec<_> = match &node.shape {
            Shape::Scalar(_) => Vec::new(),
            Shape::List(item) => vec![Self::new(item)],
            Shape::Map(entry) => entry.iter().map(Self::new).collect(),
            Shape::Struct(layout) => layout.nodes.iter().map(Self::new).collect(),
        };
        let (size, grows) = match (&node.shape, node.size()) {
            (Shape::Struct(_), _) => (
                children.iter().map(|child| child.base_size).sum(),
                children.iter().any(|child| child.grows),
            ),
            (Shape::Scalar(DataType::I128 | DataType::U128), _) => {
                (OFFSET + LONGEST_INTEGER as u64, false)
            }
            (_, Some(size @ ..=WIDEST_FIXED_BINARY)) => (size.into(), false),
            _ => (OFFSET, true),
        };
        Self {
            node,
            base_size: size + 1,
            grows,
            nulls: NullBufferBuilder::new(0),
            offsets: vec![0],
            values: MutableBuffer::new(0),
            children,
        }
    }

    /// The bytes that `cell` takes beyond `base_size`, in time linear in its own bytes.
    #[inline]
    pub fn extra_size(&self, cell: Cell<'a>) -> u64 {
        if !self.grows || cell.is_null() {
            0
        } else if self.node.scalar().is_some() {
            content(cell).len() as u64
        } else {
            self.nested_size(cell)
        }
    }

    fn nested_size(&self, cell: Cell<'a>) -> u64 {
        if let Shape::Struct(layout) = &self.node.shape {
            let field = |place| Cell::of_field(layout, layout.encoding, cell.nested().0, place);
            let fields = self.children.iter().zip(layout.places.iter());
            return fields.map(|(child, &place)| child.extra_size(field(place))).sum();
        }
        let sizes = self.children.iter().zip(arrays(cell)).map(|(child, array)| {
            let extras = items(array).flatten().map(|item| child.extra_size(item));
            array.len as u64 * child.base_size + if child.grows { extras.sum() } else { 0 }
        });
        sizes.sum()
    }

    /// Appends one field of each record. `None` is a NULL struct, which has no fields.
    pub fn append_field(&mut self, layout: &'a Layout, place: Place, records: &[Option<&'a [u8]>]) {
        self.append(records.iter().map(|&record| {
            Some(Cell::of_field(layout, layout.encoding, record?, place)).filter(|c| !c.is_null())
        }));
    }

    fn append(&mut self, cells: impl ExactSizeIterator<Item = Option<Cell<'a>>> + Clone) {
        if self.node.nullable {
            cells.clone().for_each(|cell| self.nulls.append(cell.is_some()));
        } else {
            // Also below a NULL struct, where it holds a zero: a required field may have no NULL.
            self.nulls.append_n_non_nulls(cells.len());
        }
        match &self.node.shape {
            Shape::Scalar(data_type) => self.append_scalars(data_type, cells),
            Shape::Struct(layout) => self.append_structs(layout, cells),
            Shape::List(_) | Shape::Map(_) => cells.for_each(|cell| {
                if let Some(cell) = cell {
                    let halves = self.children.iter_mut().zip(arrays(cell));
                    halves.for_each(|(child, array)| child.append(items(array)));
                }
                self.offsets.push(self.children[0].nulls.len() as i32);
            }),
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
            records.fill_with(|| cells.next().flatten().map(|cell| cell.nested().0));
            for (child, &place) in self.children.iter_mut().zip(layout.places.iter()) {
                child.append_field(layout, place, records);
            }
        }
    }

    fn append_scalars(
        &mut self,
        data_type: &DataType,
        cells: impl Iterator<Item = Option<Cell<'a>>>,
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
            DataType::Duration => self.append_natives(cells, Duration::micros),
            DataType::I128 => self.append_digits::<i128>(cells),
            DataType::U128 => self.append_digits::<u128>(cells),
            &DataType::FixedBinary(len @ ..=WIDEST_FIXED_BINARY) => {
                cells.for_each(|cell| match cell {
                    Some(cell) => self.values.extend_from_slice(content(cell)),
                    None => self.values.extend_zeros(len as usize),
                })
            }
            DataType::Text | DataType::Binary | DataType::FixedBinary(_) => {
                cells.for_each(|cell| self.push_bytes(cell.map_or(&[], content)))
            }
            DataType::List(_) | DataType::Map(..) | DataType::Struct(_) => {
                unreachable!("nested types have shapes of their own")
            }
        }
    }

    fn append_natives<T: Stored, N: ArrowNativeType>(
        &mut self,
        cells: impl Iterator<Item = Option<Cell<'a>>>,
        native: impl Fn(T) -> N,
    ) {
        self.values.extend(cells.map(|cell| cell.map_or(N::default(), |c| native(c.scalar()))));
    }

    fn append_digits<T: Stored + Default + std::fmt::Display>(
        &mut self,
        cells: impl Iterator<Item = Option<Cell<'a>>>,
    ) {
        let mut digits = Vec::new();
        for cell in cells {
            digits.clear();
            write!(digits, "{}", cell.map_or(T::default(), Cell::scalar)).expect("a Vec grows");
            self.push_bytes(&digits);
        }
    }

    #[inline]
    fn push_bytes(&mut self, bytes: &[u8]) {
        self.values.extend_from_slice(bytes);
        self.offsets.push(self.values.len() as i32);
    }

    /// Hands the values over as the Arrow type of the column's field, and starts again.
    fn finish(&mut self, arrow_type: &ArrowType) -> Result<ArrayRef, ArrowError> {
        let (len, nulls) = (self.nulls.len(), self.nulls.finish());
        let offsets = OffsetBuffer::new(mem::replace(&mut self.offsets, vec![0]).into());
        Ok(match arrow_type {
            ArrowType::List(item) => {
                let items = self.children[0].finish(item.data_type())?;
                Arc::new(ListArray::try_new(item.clone(), offsets, items, nulls)?)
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
            _ => scalar_array(arrow_type, offsets, mem::take(&mut self.values).into(), nulls)?,
        })
    }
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

/// The bytes of a text or a binary.
#[inline(always)]
fn content(cell: Cell<'_>) -> &[u8] {
    FromField::read(cell).expect(VERIFIED)
}

/// The array of a list, or the two of a map.
fn arrays(cell: Cell<'_>) -> impl Iterator<Item = Array<'_>> {
    let (bytes, _) = cell.nested();
    let (first, second) = match &cell.node().shape {
        Shape::List(item) => {
            (Array::open(item, cell.encoding.of_list(), bytes).expect(VERIFIED), None)
        }
        Shape::Map(entry) => {
            let [(keys, _), (values, _)] = open_map(entry, bytes).expect(VERIFIED);
            (keys, Some(values))
        }
        _ => unreachable!("only lists and maps hold arrays"),
    };
    std::iter::once(first).chain(second)
}

fn items(array: Array<'_>) -> impl ExactSizeIterator<Item = Option<Cell<'_>>> + Clone {
    let mut packed_at = array.items_at;
    (0..array.len).map(move |index| {
        let cell = array.cell(index, packed_at);
        packed_at = array.after(cell);
        (!cell.is_null()).then_some(cell)
    })
}
