//! One Parquet file, as small batches that mean what its writer meant.

use std::fs::File;
use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type;
use parquet::file::metadata::{FileMetaData, ParquetMetaData};

use super::calendar::OldCalendar;
use super::index::RangeIndex;
use super::nanos::{Nanos, candidates};
use super::part::{Part, guarded};
use super::{footer, int96};
use crate::console::{self, quoted};
use crate::failure::{Failure, Result};
use crate::pack::options::Args;

const FORMAT: &str = "Parquet";
const BATCH_BYTES: i64 = 4 << 20;
const BATCH_ROWS: i64 = 4096;
/// What a value takes once it is decoded, however few bits it was stored in.
const VALUE_BYTES: i64 = 16;

/// The schema that [`open`] gives, but with INT96 in nanoseconds. It reads the columns that could
/// need nanoseconds, and no others.
pub fn survey(file: File, args: &Args, nanos: &mut Nanos) -> Result<SchemaRef> {
    let (stored, rows) = load(&file)?;
    let columns = candidates(stored.schema());
    if !columns.is_empty() {
        let mask = ProjectionMask::roots(stored.parquet_schema(), columns);
        let (_, mut reader) = read(file, &stored, mask, args)?;
        while let Some(batch) = guarded(FORMAT, || reader.next().transpose())? {
            nanos.look_at(&batch);
        }
    }
    Ok(RangeIndex::complete(stored.schema().clone(), Some(rows)))
}

pub fn open(file: File, args: &Args) -> Result<Part<'static>> {
    let (stored, rows) = load(&file)?;
    let metadata = stored.metadata();
    let stated = metadata.file_metadata().num_rows();
    if u64::try_from(stated) != Ok(rows) {
        let cause = format!("the footer's row count is {stated}, but its row groups hold {rows}");
        if u64::try_from(stated).is_ok_and(|stated| stated > rows) {
            return Err(Failure::data(format_args!("it is damaged: {cause}")));
        }
        console::warning(format_args!("{cause}, which are all read"));
    }
    let (schema, reader) = read(file, &stored, ProjectionMask::all(), args)?;
    let mut part = Part::new(FORMAT, schema, Some(rows), reader);
    part.calendar = OldCalendar::of(metadata.file_metadata(), |name| args.keeps(name));
    Ok(part)
}

fn read(
    file: File,
    stored: &ArrowReaderMetadata,
    columns: ProjectionMask,
    args: &Args,
) -> Result<(SchemaRef, ParquetRecordBatchReader)> {
    let metadata = stored.metadata();
    let mut units = int96_units(&file, metadata, args)?.into_iter();
    let fields = stored.schema().fields().iter().map(|field| to_read_as(field, &mut units));
    let schema = Arc::new(Schema::new_with_metadata(
        fields.collect::<Vec<_>>(),
        stored.schema().metadata().clone(),
    ));
    let reader = guarded(FORMAT, || {
        let options = ArrowReaderOptions::new().with_schema(Arc::clone(&schema));
        let wanted = ArrowReaderMetadata::try_new(without_row_count(metadata).into(), options)?;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, wanted);
        builder.with_projection(columns).with_batch_size(batch_rows(metadata)).build()
    })?;
    Ok((schema, reader))
}

/// With the rows of its row groups.
fn load(file: &File) -> Result<(ArrowReaderMetadata, u64)> {
    footer::check_depth(file)?;
    let stored = guarded(FORMAT, || ArrowReaderMetadata::load(file, ArrowReaderOptions::new()))?;
    let mut groups = stored.metadata().row_groups().iter();
    let rows =
        groups.try_fold(0_u64, |sum, group| sum.checked_add(group.num_rows().try_into().ok()?));
    Ok((stored, rows.ok_or(Failure::data("it is damaged: a row group's row count is impossible"))?))
}

/// The reader makes no batch larger than the footer's count, so a count of 0 would hide every row.
fn without_row_count(metadata: &ParquetMetaData) -> ParquetMetaData {
    let file = metadata.file_metadata();
    let file =
        FileMetaData::new(file.version(), BATCH_ROWS, None, None, file.schema_descr_ptr(), None);
    ParquetMetaData::new(file, metadata.row_groups().to_vec())
}

fn batch_rows(metadata: &ParquetMetaData) -> usize {
    let row_bytes = metadata.row_groups().iter().map(|group| {
        let decoded =
            group.columns().iter().map(|chunk| chunk.num_values().saturating_mul(VALUE_BYTES));
        decoded.fold(group.total_byte_size(), i64::saturating_add) / group.num_rows().max(1)
    });
    (BATCH_BYTES / row_bytes.max().unwrap_or(1).max(1)).clamp(1, BATCH_ROWS) as usize
}

/// For each leaf column: its unit, if it is of INT96 and is packed.
fn int96_units(
    file: &File,
    metadata: &ParquetMetaData,
    args: &Args,
) -> Result<Vec<Option<TimeUnit>>> {
    let (file, leaves) = (Arc::new(file.try_clone()?), metadata.file_metadata().schema_descr());
    let unit = |leaf| {
        let name = leaves.get_column_root(leaf).name();
        if leaves.column(leaf).physical_type() != Type::INT96 || !args.keeps(name) {
            return Ok(None);
        }
        guarded(FORMAT, || int96::unit(&file, metadata, leaf))?.map(Some).ok_or_else(|| {
            let cause =
                "has INT96 timestamps that fit 64 bits neither as micro- nor as nanoseconds";
            Failure::data(format_args!("column {} {cause}", quoted(name)))
                .hint("leave it out with --schema and --drop-extra")
        })
    };
    (0..leaves.num_columns()).map(unit).collect()
}

/// `units` has an item for each leaf, in order.
fn to_read_as(field: &FieldRef, units: &mut impl Iterator<Item = Option<TimeUnit>>) -> FieldRef {
    use DataType::*;
    let mut inner = |field| to_read_as(field, units);
    let data_type = match field.data_type() {
        Struct(fields) => Struct(fields.iter().map(inner).collect()),
        List(item) => List(inner(item)),
        LargeList(item) => LargeList(inner(item)),
        ListView(item) => ListView(inner(item)),
        LargeListView(item) => LargeListView(inner(item)),
        FixedSizeList(item, len) => FixedSizeList(inner(item), *len),
        Map(entry, is_sorted) => Map(inner(entry), *is_sorted),
        // The reader makes dictionaries of only some types.
        leaf => {
            match (if let Dictionary(_, values) = leaf { values } else { leaf }, units.next()) {
                (Timestamp(_, zone), Some(Some(unit))) => Timestamp(unit, zone.clone()),
                // Views share a dictionary's value among its rows, where a plain array would copy it.
                (Utf8 | LargeUtf8, _) if field.metadata().is_empty() => Utf8View,
                (Binary | LargeBinary, _) => BinaryView,
                (other, _) => other.clone(),
            }
        }
    };
    field.as_ref().clone().with_data_type(data_type).into()
}
