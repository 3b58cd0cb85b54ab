//! Spark's UnsafeRow, as a little-endian machine writes it: Fory's layout with two more types.
//!
//! ```text
//! time                     | nanoseconds: i64 |
//! decimal, up to 18 digits | the digits: i64 |
//! any other decimal        | behind a slot: the digits in the fewest big-endian bytes |
//! ```
//!
//! A row or a struct reserves 16 bytes for each decimal of more than 18 digits, even if it is NULL.
//! A list does not.

use super::coding::Coding;
use super::fory;
use super::rules::Rules;
use crate::limits::MAX_FIELDS;
use crate::schema::DataType;

pub(crate) const RULES: &Rules = &Rules {
    id: 4,
    tag: 3,
    name: "Spark's UnsafeRow",
    carries: |data_type| {
        (fory::RULES.carries)(data_type)
            || matches!(data_type, DataType::Time | DataType::Decimal { .. })
    },
    coding: Coding::NanosAndShortDecimals,
    reserves_decimals: true,
    // The room reserved for decimals is added after the size checks, so the limit allows for it.
    max_size: fory::RULES.max_size - MAX_FIELDS * size_of::<i128>(),
    ..*fory::RULES
};
