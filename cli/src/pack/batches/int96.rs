//! Parquet's INT96 timestamps: a day and its nanoseconds, which no 64 bits can always hold.
//!
//! The reader wraps or rounds them in silence, so they are looked at before it is told their unit.

use std::fs::File;
use std::sync::Arc;

use arrow_schema::TimeUnit;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{Int96, Int96Type};
use parquet::errors::Result;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

const JULIAN_DAY_OF_1970: i128 = 2_440_588;
const DAY_NANOS: i128 = 86_400_000_000_000;
const ROWS_AT_A_TIME: usize = 1024;

/// The coarsest unit that holds every value of a column exactly, if one does.
pub fn unit(
    file: &Arc<File>,
    metadata: &ParquetMetaData,
    column: usize,
) -> Result<Option<TimeUnit>> {
    let (mut fit_micros, mut fit_nanos) = (true, true);
    for group in metadata.row_groups() {
        let (chunk, rows) = (group.column(column), group.num_rows() as usize);
        let pages = SerializedPageReader::new(Arc::clone(file), chunk, rows, None)?;
        let mut reader =
            ColumnReaderImpl::<Int96Type>::new(chunk.column_descr_ptr(), Box::new(pages));
        loop {
            let (mut nulls, mut repeats, mut values) = (Vec::new(), Vec::new(), Vec::new());
            let (.., read) = reader.read_records(
                ROWS_AT_A_TIME,
                Some(&mut nulls),
                Some(&mut repeats),
                &mut values,
            )?;
            if read == 0 {
                break;
            }
            for nanos in values.iter().map(nanos) {
                fit_micros &= nanos % 1000 == 0 && i64::try_from(nanos / 1000).is_ok();
                fit_nanos &= i64::try_from(nanos).is_ok();
            }
        }
    }
    Ok(fit_micros.then_some(TimeUnit::Microsecond).or(fit_nanos.then_some(TimeUnit::Nanosecond)))
}

fn nanos(value: &Int96) -> i128 {
    let [low, high, day] = [0, 1, 2].map(|word| value.data()[word]);
    let in_day = (u64::from(high) << 32 | u64::from(low)) as i64;
    (i128::from(day as i32) - JULIAN_DAY_OF_1970) * DAY_NANOS + i128::from(in_day)
}
