//! The rules of each format, one file to a format.
//!
//! Such a file draws the format's bytes and states them as a constant [`Rules`]. The code above
//! asks about a rule, never about a format, and is compiled for each constant on its own.

#![allow(
    missing_debug_implementations,
    reason = "the types that lack it cannot be named outside the crate"
)]

mod append;
mod coding;
pub(crate) mod contract;
pub(crate) mod fory;
pub(crate) mod frames;
mod kind;
mod marker;
pub(crate) mod mududb;
mod rules;
pub(crate) mod spark;
mod widening;

pub(crate) use append::append_whole;
pub(crate) use coding::{Coding, Scalar, Unscaled, decimal_size, for_scalar_types};
pub(crate) use kind::{Digits, Kind};
pub use marker::{AnyFormat, Format, RowFormat, SparkFormat, TupleFormat};
pub(crate) use marker::{Dialects, in_dialect, with_rules};
pub(crate) use rules::{
    FixedArea, Header, LIST_HEADER, Lists, PREFIX, Rules, WORD, bitmap_size, load,
};
pub(crate) use widening::Widening;
