//! Types of the standard library and of other crates that need only the public `Convert` trait.

use alloc::borrow::Cow;
use alloc::sync::Arc;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use core::num::NonZero;

use super::convert::Convert;
use crate::error::{Error, Result, short_type_name};

macro_rules! conversions {
    ($($type:ty $([$how:ident])? => $stored:ty, |$value:ident| $to:expr, |$read:ident| $from:expr;)*) => {$(
        impl Convert for $type {
            type As<'a> = $stored;

            #[inline]
            fn to_stored<'a>($value: &'a Self) -> Result<Self::As<'a>> {
                Ok($to)
            }

            #[inline]
            fn from_stored($read: Self::As<'_>) -> Result<Self> {
                let value: Option<Self> = $from;
                value.ok_or_else(|| Error::does_not_fit(short_type_name::<Self>()))
            }
        }

        crate::stored!($type $(, $how)?);
    )*};
}

macro_rules! non_zero {
    ($($type:ty),*) => {
        conversions! { $(NonZero<$type> => $type, |number| number.get(), |number| Self::new(number);)* }
    };
}

non_zero!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

conversions! {
    Arc<str> [in_place] => &'a str, |text| &**text, |text| Some(text.into());
    Ipv4Addr => [u8; 4], |address| address.octets(), |octets| Some(octets.into());
    Ipv6Addr => [u8; 16], |address| address.octets(), |octets| Some(octets.into());
    // The number of bytes gives the IP version, so an IPv4 address stays distinct from its IPv6
    // form.
    IpAddr => Cow<'a, [u8]>,
        |address| match address {
            Self::V4(address) => address.octets().to_vec().into(),
            Self::V6(address) => address.octets().to_vec().into(),
        },
        |octets| (<[u8; 4]>::try_from(&*octets).map(Self::from))
            .or_else(|_| <[u8; 16]>::try_from(&*octets).map(Self::from))
            .ok();
}

#[cfg(feature = "uuid")]
conversions! {
    uuid::Uuid => [u8; 16], |id| id.into_bytes(), |bytes| Some(Self::from_bytes(bytes));
}

#[cfg(feature = "rust_decimal")]
conversions! {
    rust_decimal::Decimal => crate::Decimal,
        |number| crate::Decimal::new(number.mantissa(), number.scale() as u8)?,
        // The number may fit only without its trailing zeros, so try dropping them one by one.
        |number| (0..=number.scale()).rev().map_while(|scale| number.rescale(scale).ok()).find_map(
            |number| Self::try_from_i128_with_scale(number.unscaled(), number.scale().into()).ok()
        );
}

#[cfg(feature = "chrono")]
conversions! {
    chrono::NaiveDate => crate::Date,
        |date| crate::Date::from_days(date.to_epoch_days()),
        |date| Self::from_epoch_days(date.days());
}
