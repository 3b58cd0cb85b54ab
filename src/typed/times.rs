//! Lets the time types of `std::time`, jiff and chrono be values and fields. They count
//! nanoseconds, so they lose digits only where the program has chosen microseconds.

use super::placement::Placement;
use super::pointers::boxed;
use super::storable::{AnyUnit, Decode, Field, Micros, Rows, Tuples, ordinary};
use super::try_from::{as_field, convert};
use crate::build::{Fits, Sink, ToField};
use crate::check::{CheckedCell, Expected};
use crate::error::{Error, Result};
use crate::format::Scalar;
use crate::layout::Node;
use crate::scalar::Duration;
use crate::view::{ColumnType, FromField, outcome};

/// Lets builders, keys and run-time views accept a type, and lets a `Box` of the type be a field.
/// The stored type of the field decides the unit.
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

        boxed!([S] $type, S);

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

/// Makes a timestamp a field type. In a `Tuple` the field must name its unit. Fory's rows have only
/// microseconds.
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

/// Makes a duration or a time of day a field type. It is stored in microseconds by default, and
/// only a duration can be stored in nanoseconds.
macro_rules! in_micros {
    ($how:ident $type:ty => $micros:ty $(, $nanos:ty)?) => {
        as_value!($type => $micros $(, $nanos)?);
        $(as_field!($how [D] Tuples<(D, crate::typed::storable::Nanos)>, $type => $nanos, convert);)?
        as_field!($how [D] Tuples<(D, ())>, $type => $micros, whole_micros);
        as_field!($how [D] Tuples<(D, Micros)>, $type => $micros, convert);
        as_field!($how [D] Tuples<(D, AnyUnit)>, $type => $micros, convert);
    };
}

macro_rules! duration {
    ($how:ident $type:ty) => {
        in_micros!($how $type => Duration, crate::DurationNs);
        as_field!($how [const B: bool, const N: bool] Rows<B, N>, $type => Duration, convert);
    };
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
    use crate::scalar::{Date, Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs};
    use crate::typed::storable::Key;

    timestamp!(in_place jiff::Timestamp => TimestampTz, TimestampTzNs);
    timestamp!(in_place civil::DateTime => Timestamp, TimestampNs);
    duration!(in_place jiff::SignedDuration);
    in_micros!(in_place civil::Time => Time);

    as_value!(civil::Date => Date);
    as_field!(in_place [D] Tuples<D>, civil::Date => Date, convert);
    as_field!(in_place [const B: bool, const N: bool] Rows<B, N>, civil::Date => Date, convert);

    #[diagnostic::do_not_recommend]
    impl<const B: bool, const N: bool> Key<Rows<B, N>> for civil::Date {}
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
