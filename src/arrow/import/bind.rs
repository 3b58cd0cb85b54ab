//! Pairs Arrow arrays with fields: encodings, nested types, text and binary.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, GenericListArray, GenericListViewArray, OffsetSizeTrait,
    downcast_dictionary_array, downcast_run_array,
};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType as ArrowType, Fields};

use super::source::{Member, Source, only_default, only_nulls, scalars, source};
use super::{number, time};
use crate::DataType;
use crate::arrow::schema::{check_extension, describe};
use crate::error::{Error, ErrorKind, Result};
use crate::evolution::Changes;
use crate::format::{WORD, fory};
use crate::layout::{Layout, Node, Shape};
use crate::scalar::uuid;

/// One source for each stored field of `layout`, found by its name or an earlier one.
pub(super) fn fields<'a>(
    layout: &Layout,
    changes: &Changes,
    names: &Fields,
    columns: &'a [ArrayRef],
) -> Result<Vec<Box<dyn Source + 'a>>> {
    let mismatch = |why: Cow<'static, str>| Error::from(ErrorKind::SchemaMismatch(why));
    names.iter().try_for_each(|field| {
        check_extension(field).map_err(|error| error.in_field(field.name()))
    })?;
    let names: Vec<_> = names.iter().map(|field| field.name().as_str()).collect();
    let mut distinct = HashSet::new();
    if let Some(name) = names.iter().find(|&name| !distinct.insert(name)) {
        return Err(Error::invalid_schema("the name is repeated").in_field(name));
    }
    let found = layout.nodes().iter().zip(changes.find(layout, layout.nodes().iter(), &names));
    let found =
        found.map(|(node, found)| found.map_err(|why| mismatch(why.into()).in_field(&node.name)));
    let found = found.collect::<Result<Vec<_>>>()?;
    let taken: HashSet<_> = found.iter().flatten().collect();
    if let Some(spare) = (0..names.len()).find(|at| !taken.contains(at)) {
        let why = "this column has no field of its name, so its values would be lost";
        return Err(mismatch(why.into()).in_field(names[spare]));
    }
    let sources = layout.nodes().iter().zip(found).zip(0..).map(|((node, found), index)| {
        match found {
            Some(at) => bind(columns[at].as_ref(), node, changes),
            None => match changes.default_of(layout, index)? {
                Some(record) => Ok(only_default(record)),
                None if node.nullable => Ok(only_nulls()),
                None => Err(mismatch("this required field has no column of its name".into())),
            },
        }
        .map_err(|error| error.in_field(&node.name))
    });
    sources.collect()
}

fn bind<'a>(array: &'a dyn Array, node: &Node, changes: &Changes) -> Result<Box<dyn Source + 'a>> {
    if let ArrowType::List(item)
    | ArrowType::LargeList(item)
    | ArrowType::FixedSizeList(item, _)
    | ArrowType::ListView(item)
    | ArrowType::LargeListView(item) = array.data_type()
    {
        check_extension(item).map_err(|error| error.in_field("[]"))?;
    }
    if let ArrowType::Map(entry, _) = array.data_type()
        && let ArrowType::Struct(halves) = entry.data_type()
    {
        for (half, path) in halves.iter().zip(["[].key", "[].value"]) {
            check_extension(half).map_err(|error| error.in_field(path))?;
        }
    }
    let bound = match (array.data_type(), &node.shape) {
        (ArrowType::Null, _) => Some(only_nulls()),
        (ArrowType::Dictionary(..) | ArrowType::RunEndEncoded(..), _) => {
            Some(encoded(array, node, changes)?)
        }
        (ArrowType::List(_), Shape::List(item)) => {
            Some(offset_list(array.as_list::<i32>(), item, changes)?)
        }
        (ArrowType::LargeList(_), Shape::List(item)) => {
            Some(offset_list(array.as_list::<i64>(), item, changes)?)
        }
        (ArrowType::ListView(_), Shape::List(item)) => {
            Some(view_list(array.as_list_view::<i32>(), item, changes)?)
        }
        (ArrowType::LargeListView(_), Shape::List(item)) => {
            Some(view_list(array.as_list_view::<i64>(), item, changes)?)
        }
        (&ArrowType::FixedSizeList(_, len), Shape::List(item)) => {
            let (values, len) = (array.as_fixed_size_list().values(), len.as_usize());
            Some(list(array, values, item, changes, move |row| row * len..(row + 1) * len)?)
        }
        (ArrowType::Map(..), Shape::Map(entry)) => Some(map(array, entry, changes)?),
        (ArrowType::Struct(names), Shape::Struct(layout)) => {
            Some(record(array, names, layout, changes)?)
        }
        (ArrowType::Boolean, Shape::Scalar(DataType::Bool)) => {
            let values = array.as_boolean();
            Some(scalars(array, |row| Ok(values.value(row))))
        }
        (_, Shape::Scalar(target)) => text_or_binary(array, target)
            .or_else(|| number::bind(array, target))
            .or_else(|| time::bind(array, target)),
        _ => None,
    };
    // Other programs give an arbitrary type to a column that holds only NULLs, so accept any.
    let is_all_null = || !array.is_empty() && array.logical_null_count() == array.len();
    let bound = bound.or_else(|| is_all_null().then(only_nulls));
    bound.ok_or_else(|| {
        let (field_type, used_as) = (node.field_type().to_string(), describe(array.data_type()));
        ErrorKind::WrongType { field_type, used_as: used_as.into() }.into()
    })
}

/// Values are converted as rows refer to them, so one that no row uses is never an error.
fn encoded<'a>(
    array: &'a dyn Array,
    node: &Node,
    changes: &Changes,
) -> Result<Box<dyn Source + 'a>> {
    // A loop, so that no number of layers can use up the stack.
    let (mut layers, mut values) = (Vec::new(), array);
    while let Some((position, inner)) = peel(values) {
        layers.push((values.nulls(), position));
        values = inner;
    }
    let values = bind(values, node, changes)?;
    Ok(source(array, move |row, sink, room| {
        let found = layers.iter().try_fold(row, |index, (nulls, position)| {
            nulls.is_none_or(|nulls| nulls.is_valid(index)).then(|| position(index))
        });
        match found {
            Some(index) => values.write(index, sink, room),
            None => sink.null(),
        }
    }))
}

type Position<'a> = Box<dyn Fn(usize) -> usize + Send + 'a>;

/// Returns the values of a dictionary or a run-end encoding, with a function that maps a row to the
/// index of its value.
fn peel(array: &dyn Array) -> Option<(Position<'_>, &dyn Array)> {
    downcast_dictionary_array! {
        array => Some((Box::new(|row| array.keys().value(row).as_usize()), array.values().as_ref())),
        _ => downcast_run_array! {
            array => Some((Box::new(|row| array.get_physical_index(row)), array.values().as_ref())),
            _ => None
        }
    }
}

fn between<O: OffsetSizeTrait>(offsets: &[O], row: usize) -> Range<usize> {
    offsets[row].as_usize()..offsets[row + 1].as_usize()
}

fn offset_list<'a, O: OffsetSizeTrait>(
    array: &'a GenericListArray<O>,
    item: &Node,
    changes: &Changes,
) -> Result<Box<dyn Source + 'a>> {
    list(array, array.values(), item, changes, |row| between(array.value_offsets(), row))
}

fn view_list<'a, O: OffsetSizeTrait>(
    array: &'a GenericListViewArray<O>,
    item: &Node,
    changes: &Changes,
) -> Result<Box<dyn Source + 'a>> {
    list(array, array.values(), item, changes, |row| {
        let start = array.value_offset(row).as_usize();
        start..start + array.value_size(row).as_usize()
    })
}

/// The items of a list, or one half of a map, and the least bytes that each takes.
fn items<'a>(
    values: &'a ArrayRef,
    item: &Node,
    changes: &Changes,
) -> Result<(Box<dyn Source + 'a>, usize)> {
    let values = bind(values.as_ref(), item, changes)
        .or_else(|error| if values.is_empty() { Ok(only_nulls()) } else { Err(error) })
        .map_err(|error| error.in_field(&item.name).in_field("[]"))?;
    Ok((values, fory::RULES.least_item_size(fory::RULES.item_width(item.kind(), item.digits()))))
}

fn list<'a>(
    array: &'a dyn Array,
    values: &'a ArrayRef,
    item: &Node,
    changes: &Changes,
    range_of: impl Fn(usize) -> Range<usize> + Send + 'a,
) -> Result<Box<dyn Source + 'a>> {
    let (values, item_size) = items(values, item, changes)?;
    Ok(source(array, move |row, sink, room| {
        let range = range_of(row);
        room.claim(range.len().saturating_mul(item_size).saturating_add(WORD))?;
        values.write_list(range, sink, room)
    }))
}

fn map<'a>(
    array: &'a dyn Array,
    [key, value]: &[Node; 2],
    changes: &Changes,
) -> Result<Box<dyn Source + 'a>> {
    let entries = array.as_map();
    let (keys, key_size) = items(entries.keys(), key, changes)?;
    let (values, value_size) = items(entries.values(), value, changes)?;
    Ok(source(array, move |row, sink, room| {
        let range = between(entries.value_offsets(), row);
        room.claim(range.len().saturating_mul(key_size + value_size).saturating_add(WORD))?;
        let mut map = sink.map(range.len())?;
        keys.write_list(range.clone(), map.keys_sink()?, room)?;
        values.write_list(range, map.values_sink()?, room)?;
        map.finish()
    }))
}

fn record<'a>(
    array: &'a dyn Array,
    names: &Fields,
    layout: &Layout,
    changes: &Changes,
) -> Result<Box<dyn Source + 'a>> {
    let members = fields(layout, changes, names, array.as_struct().columns())?;
    let size = layout.min_size();
    Ok(source(array, move |index, sink, room| {
        room.claim(size)?;
        let mut record = sink.structure()?;
        for (field, source) in members.iter().enumerate() {
            record.set(field, Member { source: source.as_ref(), index, room })?;
        }
        record.finish()
    }))
}

fn text_or_binary<'a>(array: &'a dyn Array, target: &DataType) -> Option<Box<dyn Source + 'a>> {
    macro_rules! values_of {
        ($bind:ident, $typed:expr) => {{
            let typed = $typed;
            $bind(array, target, move |row| typed.value(row))
        }};
    }
    match array.data_type() {
        ArrowType::Utf8 => values_of!(text, array.as_string::<i32>()),
        ArrowType::LargeUtf8 => values_of!(text, array.as_string::<i64>()),
        ArrowType::Utf8View => values_of!(text, array.as_string_view()),
        ArrowType::Binary => values_of!(binary, array.as_binary::<i32>()),
        ArrowType::LargeBinary => values_of!(binary, array.as_binary::<i64>()),
        ArrowType::BinaryView => values_of!(binary, array.as_binary_view()),
        ArrowType::FixedSizeBinary(_) => values_of!(binary, array.as_fixed_size_binary()),
        _ => None,
    }
}

fn text<'a>(
    array: &'a dyn Array,
    target: &DataType,
    value: impl Fn(usize) -> &'a str + Send + 'a,
) -> Option<Box<dyn Source + 'a>> {
    Some(match target {
        DataType::Text => source(array, move |row, sink, room| {
            let text = value(row);
            room.claim(text.len())?;
            sink.text(text)
        }),
        DataType::I128 => scalars(array, move |row| number::parse::<i128>(value(row))),
        DataType::U128 => scalars(array, move |row| number::parse::<u128>(value(row))),
        DataType::Uuid => source(array, move |row, sink, room| {
            let bytes = uuid::parse(value(row))?;
            room.claim(bytes.len())?;
            sink.binary(&bytes)
        }),
        _ => return binary(array, target, move |row| value(row).as_bytes()),
    })
}

fn binary<'a>(
    array: &'a dyn Array,
    target: &DataType,
    value: impl Fn(usize) -> &'a [u8] + Send + 'a,
) -> Option<Box<dyn Source + 'a>> {
    let as_text = match target {
        DataType::Text => true,
        DataType::Binary | DataType::FixedBinary(_) | DataType::Uuid => false,
        _ => return None,
    };
    Some(source(array, move |row, sink, room| {
        let bytes = value(row);
        room.claim(bytes.len())?;
        if as_text {
            sink.text(str::from_utf8(bytes).map_err(|_| ErrorKind::InvalidUtf8)?)
        } else {
            sink.binary(bytes)
        }
    }))
}
