//! Typed handles, and the other ways to name a field.

use alloc::string::String;
use core::fmt;
use core::marker::PhantomData;

use super::from_field::ColumnType;
use crate::check::Handle;
use crate::error::{Error, Result};
use crate::format::Rules;
use crate::layout::Layout;

/// A field whose name, type and nullability were checked once, by [`Layout::column`].
///
/// It is `Copy` and borrows nothing: a handle for text is a `Column<&'static str>`. It works with
/// every descriptor of the same schema, and with the views of older rows that an
/// [`Evolution`](crate::Evolution) to that schema gives. With any other it is an error, and
/// [`View::get`](crate::View::get), which has no error to give, panics.
pub struct Column<T> {
    pub(crate) handle: Handle,
    /// The field's [turn](turn_of) in a builder, or 0 unless it is nullable just when `T` is.
    pub(crate) turn: u64,
    // Covariant, so that a `Column<&'static str>` reads text of any lifetime. The handle's proof
    // does not rest on `T`.
    value: PhantomData<fn() -> T>,
}

/// A number that no other field of any layout has, from a `position` of the layout's id plus the
/// field's stored index. A builder counts through the positions, so one comparison says that a
/// handle is its own, that it comes next, and which rules apply.
#[inline(always)]
pub(crate) fn turn_of(position: u64, rules: &Rules) -> u64 {
    position + u64::from(rules.id) * Layout::FIELD_NUMBERS
}

impl<T> Column<T> {
    pub(super) fn erased(self) -> Column<()> {
        Column { handle: self.handle, turn: self.turn, value: PhantomData }
    }
}

impl<T> Clone for Column<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Column<T> {}

impl<T> fmt::Debug for Column<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Column<{}>({})", core::any::type_name::<T>(), self.handle.place().index)
    }
}

impl Layout {
    /// A handle that reads and writes a field as a `T`. [`FromField`](crate::FromField) lists the types.
    ///
    /// A nullable field needs an `Option`; a required one may be read as an `Option` too.
    ///
    /// # Errors
    /// There is no such field, or its type is not `T`.
    pub fn column<T: ColumnType>(&self, key: impl FieldKey) -> Result<Column<T>> {
        let index = key.shown_index(self)?;
        let handle = Handle::new(self, index, T::EXPECTED)
            .ok_or_else(|| Error::invalid_input("the layout of a derived type has no handles"))?;
        let place = handle.place();
        let node = self.node(place);
        if !T::accepts(node) || (node.nullable && !T::EXPECTED.may_be_null) {
            let advice = if T::accepts(node) { "; use an Option" } else { "" };
            return Err(self.blame(place, node.not_a::<T>(advice)));
        }
        let turn = turn_of(self.id() + u64::from(place.index), self.rules());
        let turn = if node.nullable == T::EXPECTED.may_be_null { turn } else { 0 };
        Ok(Column { handle, turn, value: PhantomData })
    }
}

/// Names a field: a [`Column`] or an index, in O(1), or a name, in O(log n). It is sealed.
///
/// A handle of another schema is a [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch).
pub trait FieldKey: Sealed {
    /// The field's position among those that `layout` shows.
    #[doc(hidden)]
    fn shown_index(&self, layout: &Layout) -> Result<usize>;
}

pub trait Sealed {}

impl Sealed for usize {}
impl<T> Sealed for Column<T> {}

impl FieldKey for usize {
    #[inline(always)]
    fn shown_index(&self, layout: &Layout) -> Result<usize> {
        match layout.shown().len() {
            count if *self < count => Ok(*self),
            count => Err(Error::out_of_range("field", *self as u64, count as u64)),
        }
    }
}

/// A name, in each form that a borrowed list of names gives it.
macro_rules! names {
    ($($name:ty),*) => {$(
        impl Sealed for $name {}

        impl FieldKey for $name {
            #[inline]
            fn shown_index(&self, layout: &Layout) -> Result<usize> {
                layout.index_of(self)
            }
        }
    )*};
}

names!(&str, &&str, &String);

impl<T> FieldKey for Column<T> {
    #[inline(always)]
    fn shown_index(&self, layout: &Layout) -> Result<usize> {
        self.handle.ticket().index_in(layout)
    }
}
