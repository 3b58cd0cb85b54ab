//! The values of several fields, which are written as a row in one call.

use super::key::Fits;
use super::sink::Sink;
use super::to_field::Private;
use crate::error::Result;
use crate::view::{ColumnType, for_tuples};

/// A Rust tuple that has one value for each field of a [`Columns<T>`](crate::Columns). Each value
/// must implement [`Fits`] for the type of its field. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a value for each of `{T}`",
    note = "pass a tuple of the same length, in which each value has the type that the handle names"
)]
pub trait RowValues<T>: Sealed<T> {
    #[doc(hidden)]
    fn write_to(&self, row: &mut impl RowWriter) -> Result<()>;
}

pub trait Sealed<T> {
    /// Returns whether only this crate's code runs to write the values.
    fn are_plain(&self) -> bool;
}

pub trait RowWriter {
    /// Has `write` fill the field of the column at `index`.
    fn put<T: ColumnType>(
        &mut self,
        index: usize,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<()>;
}

macro_rules! writable {
    ($($index:tt $type:ident $value:ident,)*) => {
        impl<$($type, $value: Fits<$type>),*> Sealed<($($type,)*)> for ($($value,)*) {
            #[inline(always)]
            fn are_plain(&self) -> bool {
                $(self.$index.fits_plainly(Private))&&*
            }
        }

        impl<$($type: ColumnType, $value: Fits<$type>),*> RowValues<($($type,)*)> for ($($value,)*) {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn write_to(&self, row: &mut impl RowWriter) -> Result<()> {
                $(row.put::<$type>($index, #[inline(always)] |sink| self.$index.write_by_handle(sink))?;)*
                Ok(())
            }
        }
    };
}

for_tuples!(writable);
