//! MuduDB's tuple format, as its contract publishes it and as MuduDB really writes it.

mod desc;
mod view_mut;

pub use desc::{Dialect, TupleOptions};
pub use view_mut::TupleViewMut;

use crate::layout::{Desc, TupleFormat};
use crate::value::{Owned, View};
use crate::write::Builder;

/// A schema laid out as a tuple: the contract's `TupleBinaryDesc`.
///
/// It derefs to a [`Layout`](crate::Layout), which makes handles and tells where fields lie.
///
/// ```
/// let desc = tupleview::TupleDesc::new(&"id:i64, name:text, email:text?".parse()?)?;
/// assert_eq!((desc.fixed_count(), desc.var_count(), desc.min_tuple_size()), (1, 2, 32));
/// # Ok::<(), tupleview::Error>(())
/// ```
pub type TupleDesc = Desc<TupleFormat>;

/// A validated tuple whose fields can be read in place. The [crate's front page](crate) has an example.
pub type TupleView<'a> = View<'a, TupleFormat>;

/// Writes one tuple after another. The [crate's front page](crate) has an example.
pub type TupleBuilder = Builder<TupleFormat>;

/// A validated tuple over [`Bytes`](bytes::Bytes), cheap to clone and send.
pub type OwnedTuple = Owned<TupleFormat>;
