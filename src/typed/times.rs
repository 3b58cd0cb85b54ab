//! The times of `std::time`, jiff and chrono as values and as fields. They count nanoseconds, so
//! each is cut only where the program has chosen microseconds.

use super::placement::Placement;
use super::storable::{AnyUnit, Decode, Field, Micros, Rows, Tuples, ordinary};
use crate::build::{Fits, Sink, ToField};
use crate::check::{CheckedCell, Expected};
use crate::error::{Error, Result};
use crate::format::Scalar;
use crate::layout::Node;
use crate::scalar::Duration;
use crate::view::{ColumnType, FromField, outcome};

/// Lets builders, keys and run-time views take a type. The field's own type chooses the unit.
macro_rules! as_value {
    ($type:ty => $micros:ty $(, $nanos:ty)?) => {
        impl ToField for $type {
            #[inline]
            fn write_to(&self, sink: Sink<'_>) -> Result<()> {
                $(if sink.node().scalar().is_some_and(<$nanos>::is) {
                    return sink.stored(<$nanos>::try_from(*self)?);
                })?
                <$micros>::try_from(*self)?.write_to(sink)
            }
        }

        impl Fits<Self> for $type {}
        impl Fits<Option<Self>> for $type {}

        impl ColumnType for $type {
            const EXPECTED: Expected = <$micros>::EXPECTED;
            const IS_CONVERTED: bool = true;

            #[inline(always)]
            fn accepts(node: &Node) -> bool {
                <$micros>::accepts(node) $(|| <$nanos>::accepts(node))?
            }
        }

        impl<'a> FromField<'a> for $type {
            outcome!(fallible);

            #[inline]
            fn read(cell: CheckedCell<'a>) -> Result<Self> {
                $(if <$nanos>::accepts(cell.node()) {
                    return convert(<$nanos>::read(cell)?).map_err(|error| cell.blame(error));
                })?
                convert(<$micros>::read(cell)?).map_err(|error| cell.blame(error))
            }
        }
    };
}

/// Makes a type a field of one style. Its getter gives the type `by_value`, or `in_place` what is stored.
macro_rules! as_field {
    ($how:ident [$($generics:tt)*] $style:ty, $type:ty => $stored:ty, $store:path) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Field<$style> for $type {
            const NODE: Node = <$stored as Field<$style>>::NODE;

            type View<'a, P: Placement> = crate::__present!(@view $how Self, $stored);

            #[inline]
            fn write(&self, sink: Sink<'_>) -> Result<()> {
                sink.stored::<$stored>($store(*self)?)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Decode<'_, $style> for $type {
            #[inline]
            fn decode<P: Placement>(view: Self::View<'_, P>) -> Result<Self> {
                convert(view)
            }
        }

        ordinary!($how [$($generics)*] $type, $style);
    };
}

/// A timestamp, of which a `Tuple` must say the unit. Fory's rows have only microseconds.
#[cfg(any(feature = "std", feature = "jiff", feature = "chrono"))]
macro_rules! timestamp {
    ($how:ident $type:ty => $micros:ty, $nanos:ty) => {
        as_value!($type => $micros, $nanos);
        as_field!($how [const B: bool, const N: bool] Rows<B, N>, $type => $micros, convert);
        as_field!($how [D] Tuples<(D, Micros)>, $type => $micros, convert);
        as_field!($how [D] Tuples<(D, crate::typed::storable::Nanos)>, $type => $nanos, convert);
        as_field!(by_value [D] Tuples<(D, AnyUnit)>, $type => $micros, convert);
    };
}

/// A duration or a time of day, which no field holds in nanoseconds.
macro_rules! in_micros {
    ($how:ident $type:ty => $micros:ty) => {
        as_value!($type => $micros);
        as_field!($how [D] Tuples<(D, ())>, $type => $micros, whole_micros);
        as_field!($how [D] Tuples<(D, Micros)>, $type => $micros, convert);
        as_field!($how [D] Tuples<(D, AnyUnit)>, $type => $micros, convert);
    };
}

macro_rules! duration {
    ($how:ident $type:ty) => {
        in_micros!($how $type => Duration);
        as_field!($how [const B: bool, const N: bool] Rows<B, N>, $type => Duration, convert);
    };
}

#[inline]
fn convert<T, U: TryFrom<T, Error: IntoError>>(value: T) -> Result<U> {
    U::try_from(value).map_err(IntoError::into_error)
}

/// `Error` itself is not `From<Infallible>`, which would take type inference from callers' `?`.
trait IntoError {
    fn into_error(self) -> Error;
}

impl IntoError for Error {
    fn into_error(self) -> Error {
        self
    }
}

impl IntoError for core::convert::Infallible {
    fn into_error(self) -> Error {
        match self {}
    }
}

#[inline]
fn whole_micros<T, U>(value: T) -> Result<U>
where
    T: TryFrom<U> + PartialEq + Copy,
    U: TryFrom<T, Error = Error> + Scalar,
{
    let stored = U::try_from(value)?;
    if T::try_from(stored).is_ok_and(|read| read == value) {
        Ok(stored)
    } else {
        Err(Error::does_not_fit(
            "whole microseconds; `#[tuple(micros)]` lets the field cut the rest",
        ))
    }
}

duration!(in_place core::time::Duration);
#[cfg(feature = "std")]
timestamp!(in_place std::time::SystemTime => crate::TimestampTz, crate::TimestampTzNs);

#[cfg(feature = "jiff")]
mod with_jiff {
    use jiff::civil;

    use super::*;
    use crate::scalar::{Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs};

    timestamp!(in_place jiff::Timestamp => TimestampTz, TimestampTzNs);
    timestamp!(in_place civil::DateTime => Timestamp, TimestampNs);
    duration!(in_place jiff::SignedDuration);
    in_micros!(in_place civil::Time => Time);
}

#[cfg(feature = "chrono")]
mod with_chrono {
    use super::*;
    use crate::scalar::{Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs};

    timestamp!(by_value chrono::DateTime<chrono::Utc> => TimestampTz, TimestampTzNs);
    timestamp!(by_value chrono::NaiveDateTime => Timestamp, TimestampNs);
    duration!(by_value chrono::TimeDelta);
    in_micros!(by_value chrono::NaiveTime => Time);
}
