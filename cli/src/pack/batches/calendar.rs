//! Dates that Spark stored in its old calendar, which is the Julian one before 15 October 1582.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    ArrowTimestampType, Date32Type, TimestampMicrosecondType, TimestampMillisecondType,
};
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, make_array};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use parquet::basic::{LogicalType, Type};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescPtr;

use crate::console;

/// 1582-10-15 and 1900-01-01, in days from 1970.
const FIRST_GREGORIAN_DAY: i64 = -141_427;
const FIRST_DAY_OF_1900: i64 = -25_567;

pub struct OldCalendar {
    /// For each of the file's leaf columns, whether any dates or times in it are of that calendar.
    leaves: Vec<bool>,
    /// Before 1900 the old calendar has other offsets too, in any zone but UTC.
    must_warn_of_zone: bool,
}

impl OldCalendar {
    /// By the rules of Spark's own reader.
    pub fn of(file: &FileMetaData) -> Option<Self> {
        let pairs = file.key_value_metadata()?;
        let find =
            |key| pairs.iter().find(|pair| pair.key.strip_prefix("org.apache.spark.") == Some(key));
        let version = find("version")?.value.as_deref()?;
        let mut numbers = version.split('.').map(|number| number.parse::<u32>().ok());
        let version = (numbers.next()??, numbers.next()??);
        let is_old =
            |column: &ColumnDescPtr| match (column.physical_type(), column.logical_type_ref()) {
                (Type::INT96, _) => version < (3, 1) || find("legacyINT96").is_some(),
                (_, Some(LogicalType::Timestamp(time))) if !time.is_adjusted_to_u_t_c => false,
                _ => version < (3, 0) || find("legacyDateTime").is_some(),
            };
        let leaves: Vec<_> = file.schema_descr().columns().iter().map(is_old).collect();
        let zone = find("timeZone").and_then(|pair| pair.value.as_deref());
        let must_warn_of_zone = !matches!(zone, Some("UTC" | "Etc/UTC" | "GMT" | "Z" | "+00:00"));
        leaves.contains(&true).then_some(Self { leaves, must_warn_of_zone })
    }

    /// The same days as Spark shows, in the calendar of ISO 8601.
    pub fn rebase(&mut self, batch: RecordBatch) -> Result<RecordBatch, ArrowError> {
        let mut leaf = 0;
        let columns = batch.columns().iter().map(|column| self.array(column, &mut leaf));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        RecordBatch::try_new_with_options(
            batch.schema(),
            columns.collect::<Result<_, _>>()?,
            &options,
        )
    }

    fn array(&mut self, array: &ArrayRef, leaf: &mut usize) -> Result<ArrayRef, ArrowError> {
        if array.data_type().is_nested() {
            let data = array.to_data();
            let children = data.child_data().iter().map(|child| {
                self.array(&make_array(child.clone()), leaf).map(|child| child.to_data())
            });
            let children = children.collect::<Result<_, _>>()?;
            return data.into_builder().child_data(children).build().map(make_array);
        }
        *leaf += 1;
        Ok(match array.data_type() {
            _ if self.leaves.get(*leaf - 1) != Some(&true) => Arc::clone(array),
            DataType::Date32 => {
                let rebased = |day: i32| day.saturating_add(shift(day.into()) as i32);
                Arc::new(array.as_primitive::<Date32Type>().unary::<_, Date32Type>(rebased))
            }
            DataType::Timestamp(TimeUnit::Millisecond, _) => {
                self.instants::<TimestampMillisecondType>(array, 86_400_000)
            }
            DataType::Timestamp(TimeUnit::Microsecond, _) => {
                self.instants::<TimestampMicrosecondType>(array, 86_400_000_000)
            }
            _ => Arc::clone(array),
        })
    }

    fn instants<T: ArrowTimestampType>(&mut self, array: &ArrayRef, day: i64) -> ArrayRef {
        let array = array.as_primitive::<T>();
        if self.must_warn_of_zone && array.iter().flatten().any(|at| at < FIRST_DAY_OF_1900 * day) {
            self.must_warn_of_zone = false;
            console::warning(
                "timestamps before 1900 are in Spark's legacy calendar and not known to be in UTC, so \
                 they can be off by their zone's old offset; Spark 3.1 or later rewrites them exactly \
                 with its rebase modes set to CORRECTED",
            );
        }
        let rebased = array.unary::<_, T>(|at| at.saturating_add(shift(at.div_euclid(day)) * day));
        Arc::new(rebased.with_data_type(array.data_type().clone()))
    }
}

/// The days from a day of the old calendar to the Gregorian day of the same name.
fn shift(day: i64) -> i64 {
    const JULIAN_MARCH_OF_YEAR_0: i64 = -719_470;
    // A year that starts in March has its leap day at its end.
    let year = (4 * (day - JULIAN_MARCH_OF_YEAR_0) + 3).div_euclid(4 * 365 + 1);
    if day < FIRST_GREGORIAN_DAY { 2 - year.div_euclid(100) + year.div_euclid(400) } else { 0 }
}
