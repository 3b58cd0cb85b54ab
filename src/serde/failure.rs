//! The error that a `Deserialize` gives, with what it tells about a reading that might work.

use alloc::format;
use alloc::string::ToString;
use core::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};

use crate::error::Error;

pub(super) type Outcome<T> = Result<T, Failure>;

#[derive(Debug)]
pub(super) struct Failure {
    pub error: Error,
    pub clue: Clue,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Clue {
    /// The fault is in the bytes, or every reading has been tried.
    Final,
    MissingField(&'static str),
    UnwantedBool,
    /// Bytes, a sequence or a map.
    UnwantedContainer,
    /// Such as an enum of which no variant matched.
    Unspecific,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, clue: Clue::Final }
    }
}

impl de::Error for Failure {
    fn custom<T: Display>(message: T) -> Self {
        Self { error: Error::invalid_input(message.to_string()), clue: Clue::Unspecific }
    }

    fn missing_field(name: &'static str) -> Self {
        Self { clue: Clue::MissingField(name), ..Self::custom(format!("missing field `{name}`")) }
    }

    fn invalid_type(found: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        let clue = match found {
            Unexpected::Bool(true) => Clue::UnwantedBool,
            Unexpected::Bytes(_) | Unexpected::Seq | Unexpected::Map => Clue::UnwantedContainer,
            _ => Clue::Final,
        };
        Self { clue, ..Self::custom(format!("invalid type: {found}, expected {wanted}")) }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl core::error::Error for Failure {}
