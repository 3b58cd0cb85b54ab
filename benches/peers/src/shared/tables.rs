//! Shapes after real tables, which also have bools, decimals, times, binary and other alphabets.

use std::ops::RangeInclusive;

use tupleview::{Date, Decimal, Time, Timestamp};

use super::workload::*;

const CYRILLIC: RangeInclusive<char> = 'а'..='я';
const MICROS_PER_DAY: i64 = 86_400_000_000;

digests! {
    bool => |flag| u64::from(*flag);
    Decimal => |number| number.unscaled() as u64;
    Date => |date| date.days().digest();
    Time => |time| time.micros().digest();
    Timestamp => |instant| instant.micros().digest();
}

fields! {
    bool as "bool", |source| source.rng.bool();
    Decimal as "decimal(15,2)", |source| Decimal::new(source.rng.i128(0..10_000_000), 2).unwrap();
    Date as "date", |source| Date::from_days(source.rng.i32(8000..11_000));
    Time as "time", |source| Time::from_micros(source.rng.i64(0..MICROS_PER_DAY)).unwrap();
    Timestamp as "timestamp", |source| {
        Timestamp::from_micros(source.rng.i64(0..20_000 * MICROS_PER_DAY))
    };
}

fields! {
    [u8; 16] as "binary(16)", |bytes| -> &'a [u8] { bytes }, |source| {
        source.rng.u128(..).to_le_bytes()
    };
}

macro_rules! lineitem {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Lineitem {
            id: i64, part: i64, supplier: i64, line: i32,
            quantity: tupleview::Decimal, price: tupleview::Decimal,
            discount: tupleview::Decimal, tax: tupleview::Decimal,
            returned: String, status: String,
            shipped: tupleview::Date, committed: tupleview::Date, received: tupleview::Date,
            instructions: String, mode: String, comment: String,
        } }
    };
}

macro_rules! ticks {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Ticks {
            id: i64, at: tupleview::Timestamp, symbol: i32, bid: f64, ask: f64, size: i32,
            order: Option<i64>, is_buy: bool,
        } }
    };
}

macro_rules! accounts {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Accounts {
            id: i64, uuid: [u8; 16], is_active: bool, is_admin: bool,
            created: tupleview::Timestamp, last_seen: Option<tupleview::Timestamp>,
            reminder: tupleview::Time, name: String, email: String, secret: Vec<u8>,
            nickname: Option<String>,
        } }
    };
}

macro_rules! hits {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Hits {
            id: i64, at: tupleview::Timestamp, is_mobile: bool, region: i32,
            url: String, title: String, referrer: Option<String>, search: Option<String>,
        } }
    };
}

/// Nothing in it can be wrong but its length, so a peer has next to nothing to check.
macro_rules! numbers {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Numbers {
            id: i64, at: tupleview::Timestamp, sensor: i32, day: tupleview::Date,
            low: f64, high: f64, mean: f64, count: i64,
        } }
    };
}

/// A decimal is 24 bytes with its slot, and must be checked, where a peer has a plain `i64`.
macro_rules! payments {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Payments {
            id: i64, amount: tupleview::Decimal, fee: Option<tupleview::Decimal>,
            day: tupleview::Date, at: tupleview::Time, is_settled: Option<bool>,
            currency: String, balance: tupleview::Decimal,
        } }
    };
}

macro_rules! edges {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Edges { id: i64, to: i64, weight: f64, } }
    };
}

macro_rules! rides {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Rides {
            id: i64, pickup: tupleview::Timestamp, dropoff: tupleview::Timestamp,
            passengers: Option<i32>, distance: f64, flag: Option<String>, from: i32, to: i32,
            fare: tupleview::Decimal, extra: tupleview::Decimal, tax: tupleview::Decimal,
            tip: tupleview::Decimal, tolls: Option<tupleview::Decimal>, total: tupleview::Decimal,
        } }
    };
}

pub(crate) use {accounts, edges, hits, lineitem, numbers, payments, rides, ticks};

lineitem!(flat_shape![1..=1, 1..=1, 4..=17, 3..=7, 10..=43]);
ticks!(flat_shape![]);
numbers!(flat_shape![]);
edges!(flat_shape![]);
rides!(flat_shape![1..=1] (digits 10));
payments!(flat_shape![3..=3]);

accounts! { flat_shape![7..=23, 12..=30, 32..=32, 7..=23] |row, source| {
    for name in [Some(&mut row.name), row.nickname.as_mut()].into_iter().flatten() {
        if source.rng.u8(..10) < 3 {
            let at = source.rng.usize(..name.len());
            name.replace_range(at..=at, "é");
        }
    }
} }

hits! { flat_shape![30..=120, 10..=60, 20..=90, 4..=20] |row, source| {
    for text in [Some(&mut row.title), row.search.as_mut()].into_iter().flatten() {
        *text = text.chars().map(|_| source.rng.char(CYRILLIC)).collect();
    }
} }
