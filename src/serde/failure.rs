//! The error of a failed `Deserialize`, with a clue to which other reading might succeed.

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Clue {
    /// The fault is in the bytes, or every reading has been tried.
    Final,
    MissingField(&'static str),
    DuplicateField,
    UnwantedBool,
    /// The type refused bytes, a sequence or a map.
    UnwantedContainer,
    /// The error does not say what was wrong, as when no variant of an untagged enum matched.
    Unspecific,
}

/// Replaces the clue from the errors created so far on this thread, and returns the previous one.
/// It is the clue of the last error that was certainly about a value's form, or `Final` if there
/// were only other errors.
///
/// serde drops the errors of a flattened `Option` and returns `None`, so a thread-local is the only
/// way for the reader to learn of them.
pub(super) fn swap_hidden(clue: Option<Clue>) -> Option<Clue> {
    #[cfg(feature = "std")]
    {
        std::thread_local!(static LAST: core::cell::Cell<Option<Clue>> = const { core::cell::Cell::new(None) });
        LAST.replace(clue)
    }
    #[cfg(not(feature = "std"))]
    clue.and(None)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, clue: Clue::Final }
    }
}

impl de::Error for Failure {
    fn custom<T: Display>(message: T) -> Self {
        swap_hidden(swap_hidden(None).or(Some(Clue::Final)));
        Self { error: Error::invalid_input(message.to_string()), clue: Clue::Unspecific }
    }

    fn missing_field(name: &'static str) -> Self {
        Self { clue: Clue::MissingField(name), ..Self::custom(format!("missing field `{name}`")) }
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self { clue: Clue::DuplicateField, ..Self::custom(format!("duplicate field `{name}`")) }
    }

    fn invalid_type(found: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        let clue = match found {
            Unexpected::Bool(true) => Clue::UnwantedBool,
            Unexpected::Bytes(_) | Unexpected::Seq | Unexpected::Map => Clue::UnwantedContainer,
            _ => Clue::Final,
        };
        let wanted = wanted.to_string();
        let is_other_form = match found {
            Unexpected::Bool(true) => wanted == "unit",
            Unexpected::Map => wanted.contains("tuple"),
            Unexpected::Bytes(_) => wanted.contains("sequence") || wanted.contains("array"),
            Unexpected::Seq => wanted.contains("UUID"),
            _ => false,
        };
        if is_other_form {
            swap_hidden(Some(clue));
        }
        Self { clue, ..Self::custom(format!("invalid type: {found}, expected {wanted}")) }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl core::error::Error for Failure {}
