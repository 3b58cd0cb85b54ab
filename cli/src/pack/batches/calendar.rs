//! Dates that Spark stored in its old calendar, which is the Julian one before 15 October 1582.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    ArrowTimestampType, Date32Type, TimestampMicrosecondType, TimestampMillisecondType,
    TimestampNanosecondType,
};
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, make_array};
use arrow_schema::{DataType, TimeUnit};
use parquet::basic::{LogicalType, Type};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescPtr;

use crate::console::quoted;
use crate::failure::{Failure, Result};

/// 1582-10-15 and 1900-01-01, in days from 1970.
const FIRST_GREGORIAN_DAY: i64 = -141_427;
const FIRST_DAY_OF_1900: i64 = -25_567;

pub struct OldCalendar {
    /// For each of the file's leaf columns whose dates or times are of that calendar, its column.
    leaves: Vec<Option<String>>,
    /// Early releases of Spark leave no version, and Spark itself refuses their old dates.
    is_certain: bool,
    /// Before 1900 the old calendar has other offsets too, in any zone but UTC.
    is_utc: bool,
}

impl OldCalendar {
    /// By the rules of Spark's own reader, for the columns that are packed.
    pub fn of(file: &FileMetaData, is_packed: impl Fn(&str) -> bool) -> Option<Self> {
        let pairs = file.key_value_metadata()?;
        let find =
            |key| pairs.iter().find(|pair| pair.key.strip_prefix("org.apache.spark.") == Some(key));
        let stated = find("version").and_then(|pair| {
            let mut numbers = pair.value.as_deref()?.split('.').map(|it| it.parse::<u32>().ok());
            numbers.next()?.zip(numbers.next()?)
        });
        let version = stated.or(find("sql.parquet.row.metadata").map(|_| (0, 0)))?;
        let is_old =
            |column: &ColumnDescPtr| match (column.physical_type(), column.logical_type_ref()) {
                (Type::INT96, _) => version < (3, 1) || find("legacyINT96").is_some(),
                (_, Some(LogicalType::Timestamp(time))) if !time.is_adjusted_to_u_t_c => false,
                _ => version < (3, 0) || find("legacyDateTime").is_some(),
            };
        let leaves = file.schema_descr().columns().iter().map(|leaf| {
            leaf.path().parts().first().filter(|name| is_old(leaf) && is_packed(name)).cloned()
        });
        let leaves: Vec<_> = leaves.collect();
        let zone = find("timeZone").and_then(|pair| pair.value.as_deref());
        let is_utc = matches!(zone, Some("UTC" | "Etc/UTC" | "GMT" | "Z" | "+00:00"));
        let is_certain = stated.is_some();
        leaves.iter().any(Option::is_some).then_some(Self { leaves, is_certain, is_utc })
    }

    /// The same days as Spark shows, in the calendar of ISO 8601.
    pub fn rebase(&self, batch: RecordBatch) -> Result<RecordBatch> {
        let mut leaf = 0;
        let columns = batch.columns().iter().map(|column| self.array(column, &mut leaf));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        RecordBatch::try_new_with_options(batch.schema(), columns.collect::<Result<_>>()?, &options)
            .map_err(Failure::data)
    }

    fn array(&self, array: &ArrayRef, leaf: &mut usize) -> Result<ArrayRef> {
        if array.data_type().is_nested() {
            let data = array.to_data();
            let children = data.child_data().iter().map(|child| {
                self.array(&make_array(child.clone()), leaf).map(|child| child.to_data())
            });
            let children = children.collect::<Result<_>>()?;
            let built = data.into_builder().child_data(children).build();
            return built.map(make_array).map_err(Failure::data);
        }
        *leaf += 1;
        let Some(Some(name)) = self.leaves.get(*leaf - 1) else { return Ok(Arc::clone(array)) };
        let rebased = match array.data_type() {
            DataType::Date32 => array
                .as_primitive::<Date32Type>()
                .try_unary::<_, Date32Type, _>(|day| {
                    Ok(day.saturating_add(self.exact_shift(day.into())? as i32))
                })
                .map(|days| Arc::new(days) as ArrayRef),
            DataType::Timestamp(TimeUnit::Millisecond, _) => {
                self.instants::<TimestampMillisecondType>(array, 86_400_000)
            }
            DataType::Timestamp(TimeUnit::Microsecond, _) => {
                self.instants::<TimestampMicrosecondType>(array, 86_400_000_000)
            }
            DataType::Timestamp(TimeUnit::Nanosecond, _) => {
                self.instants::<TimestampNanosecondType>(array, 86_400_000_000_000)
            }
            _ => Ok(Arc::clone(array)),
        };
        rebased.map_err(|cause| {
            Failure::data(format_args!("column {} has {cause}", quoted(name))).hint(
                "write it again in Spark 3.1 or later, with spark.sql.parquet.datetimeRebaseModeInWrite \
                 and int96RebaseModeInWrite set to CORRECTED, or leave it out with --schema and --drop-extra",
            )
        })
    }

    fn instants<T: ArrowTimestampType>(
        &self,
        array: &ArrayRef,
        day: i64,
    ) -> Result<ArrayRef, &'static str> {
        let rebased = array.as_primitive::<T>().try_unary::<_, T, _>(|at| {
            if !self.is_utc && at.div_euclid(day) < FIRST_DAY_OF_1900 {
                return Err(
                    "a timestamp before 1900 in Spark's legacy calendar, which is not known \
                            to be in UTC and so could be off by its zone's old offset",
                );
            }
            Ok(at.saturating_add(self.exact_shift(at.div_euclid(day))? * day))
        })?;
        Ok(Arc::new(rebased.with_data_type(array.data_type().clone())))
    }

    fn exact_shift(&self, day: i64) -> Result<i64, &'static str> {
        if day < FIRST_GREGORIAN_DAY && !self.is_certain {
            Err("a day before 1582-10-15, and the file does not say which calendar Spark used")
        } else if day + 1 < FIRST_GREGORIAN_DAY && shift(day) != shift(day + 1) {
            Err("a 29 February of Spark's legacy calendar in a year that has none in ISO 8601")
        } else {
            Ok(shift(day))
        }
    }
}

/// The days from a day of the old calendar to the Gregorian day of the same name.
fn shift(day: i64) -> i64 {
    const JULIAN_MARCH_OF_YEAR_0: i64 = -719_470;
    // A year that starts in March has its leap day at its end.
    let year = (4 * (day - JULIAN_MARCH_OF_YEAR_0) + 3).div_euclid(4 * 365 + 1);
    if day < FIRST_GREGORIAN_DAY { 2 - year.div_euclid(100) + year.div_euclid(400) } else { 0 }
}
