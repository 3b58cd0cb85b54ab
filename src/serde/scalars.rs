//! serde's traits for our errors and scalars. Dates, times and decimals serialize as text.

use alloc::string::{String, ToString};
use core::fmt::Display;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::error::Error;
use crate::scalar::{
    Date, Decimal, Duration, DurationNs, Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs,
};

impl ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::invalid_input(message.to_string())
    }
}

macro_rules! as_text {
    ($($type:ty),*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }
    )*};
}

// A `DurationNs` is text with its unit, because a bare number could be mistaken for the
// microseconds of a `Duration`.
as_text!(Date, Time, Timestamp, TimestampTz, TimestampNs, TimestampTzNs, DurationNs, Decimal);

/// Serializes the duration as an `i64` number of microseconds.
impl Serialize for Duration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(self.micros())
    }
}

impl<'de> Deserialize<'de> for Duration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        i64::deserialize(deserializer).map(Self::from_micros)
    }
}
