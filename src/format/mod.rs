//! The rules of each format, one file to a format.
//!
//! Each format's file draws its bytes and states them as a constant [`Rules`]. The rest of the
//! crate asks about a rule, never about a format, and is compiled separately for each constant.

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
