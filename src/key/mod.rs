//! Keys made of some fields of a row. A key can be compared and hashed in place, or encoded as
//! bytes that sort in the same order.
//!
//! ```
//! use tupleview::key::{KeyDesc, Order};
//! use tupleview::{TupleBuilder, TupleDesc, TupleView};
//!
//! let desc = TupleDesc::new(&"city:text, score:f64?".parse()?)?;
//! let mut builder = TupleBuilder::new(&desc);
//! let low = builder.set("city", "Oslo")?.set("score", -1.5)?.finish()?.to_vec();
//! let high = builder.set("city", "Oslo")?.set("score", 8.0)?.finish()?.to_vec();
//! let (low, high) = (TupleView::new(&desc, &low)?, TupleView::new(&desc, &high)?);
//!
//! let key = KeyDesc::new(&desc, [("city", Order::ASCENDING), ("score", Order::DESCENDING)])?;
//! assert!(key.compare(high, low).is_lt());
//! assert_ne!(key.hash(low), key.hash(high));
//!
//! let (mut first, mut second) = (Vec::new(), Vec::new());
//! key.encode(high, &mut first)?;
//! key.encode(low, &mut second)?;
//! assert!(first < second);
//! # Ok::<(), tupleview::Error>(())
//! ```
//!
//! Text and binary values sort by their bytes. Floats sort as in [`f64::total_cmp`]: `-0.0` is less
//! than `0.0`, and NaNs lie beyond the infinities, ordered by their bits. NULL equals NULL.
//!
//! The encoding and the hash are stable formats that you can store. `docs/engines.md` specifies
//! them.

mod compare;
mod decode;
mod desc;
mod encode;
mod hash;
mod head;
mod join;
#[cfg(feature = "std")]
mod nearest;
mod operand;
mod order;
mod part;
#[cfg(feature = "std")]
mod sought;
mod values;

pub use desc::KeyDesc;
pub use join::Join;
pub use order::Order;
#[cfg(feature = "std")]
pub(crate) use values::Given;
pub use values::KeyValues;
