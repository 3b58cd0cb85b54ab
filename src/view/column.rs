//! Typed handles, and the other ways to name a field.

use alloc::string::String;
use core::fmt;
use core::marker::PhantomData;

use super::from_field::ColumnType;
use crate::check::Handle;
use crate::error::{Error, Result};
use crate::format::Rules;
use crate::layout::Layout;

/// A typed handle to a field, whose name, type and nullability [`Layout::column`] has checked once.
///
/// A handle is `Copy` and borrows nothing, so the handle of a text field is a
/// `Column<&'static str>`. It works with every descriptor of the same schema, and with the views of
/// older rows that an [`Evolution`](crate::Evolution) to that schema returns. Using it with any
/// other schema is an error. [`View::get`](crate::View::get) cannot return that error, so it
/// panics.
pub struct Column<T> {
    pub(crate) handle: Handle,
    /// The field's [turn](turn_of) in a builder. It is 0 if the field and `T` disagree on whether
    /// the value can be NULL.
    pub(crate) turn: u64,
    // Covariant in `T`, so that a `Column<&'static str>` can read text of any lifetime. That is
    // sound because what the handle proves does not depend on `T`.
    value: PhantomData<fn() -> T>,
}

/// Returns a field's turn: a number that no other field of any layout has. `position` is the
/// layout's id plus the field's stored index.
///
/// A builder counts through the positions, so one comparison tells it that a handle belongs to its
/// layout, that the handle's field comes next, and which rules apply.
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
    /// Returns a handle that reads and writes a field as a `T`. [`FromField`](crate::FromField)
    /// lists the types that `T` can be.
    ///
    /// For a nullable field, `T` must be an `Option` or a [`Value`](crate::Value). A required field
    /// may be read as an `Option` too.
    ///
    /// # Errors
    /// Fails if there is no such field, if the field cannot be read as a `T`, or if the field is
    /// nullable and `T` cannot hold a NULL.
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

/// A way to name a field: a [`Column`], an index or a name. This trait is sealed.
///
/// Finding a field takes O(1) by handle or by index, and O(log n) by name. A handle that was made
/// for another schema causes a [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) error.
pub trait FieldKey: Sealed {
    /// Returns the field's position among the fields that `layout` shows.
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

/// Implements `FieldKey` for each type that iterating over a borrowed list of names can yield.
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
