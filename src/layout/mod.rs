//! Where the fields of a record lie, and the plan of the checks that its bytes need.
//!
//! A record is a tuple of either dialect, a Fory or Spark row, or a struct nested in one of them.
//! Validation, views and builders all read this one description.
//!
//! The **stored** fields of a layout are those in the bytes, and its **shown** fields are those
//! that getters can read. The two differ in a projection, which hides or reorders fields, and in a
//! **matched** layout, which shows the bytes of one schema as another. A **constant** layout is one
//! that a derive computes at compile time.

#![allow(
    missing_debug_implementations,
    reason = "the types that lack it cannot be named outside the crate"
)]

mod cell;
mod compile;
mod constant;
mod desc;
pub(crate) mod descriptor;
mod field_desc;
mod group;
mod hold;
mod identity;
mod names;
mod pairs;
mod place;
mod plan;
mod projection;
mod route;
mod signature;
mod tree;
mod twin;

pub(crate) use cell::Cell;
pub use constant::{Layouts, Tables};
pub use desc::{Desc, StructDesc};
pub use field_desc::FieldDesc;
pub(crate) use group::{BORDER_BITS, CARRIED, FIRST_BORDER, Group};
pub(crate) use hold::Hold;
pub(crate) use pairs::{DefaultRecord, Match, Pairs, Source};
pub(crate) use place::Place;
pub(crate) use plan::{Bounded, Plan};
pub(crate) use route::Route;
#[cfg(feature = "mududb")]
pub(crate) use tree::MuduDbHash;
pub(crate) use tree::Shape;
pub use tree::{Layout, Node};
