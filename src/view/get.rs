//! A view's `get`, which takes the handle of one field or of several.
//!
//! Reading a field takes three steps, and all of them are inlined:
//!
//! 1. [`HandleOf::read`], here, chooses the code for one handle or for several.
//! 2. `Checked::read_by`, in `check/record.rs`, compares the handle's key with the layout, and makes
//!    a `Cell` from the field's place.
//! 3. [`FromField::read`], in `from_field.rs`, decodes the cell.
//!
//! The other functions in this file serve a handle that another layout made.

use super::column::Column;
use super::columns::{ColumnTypes, Columns, for_tuples};
use super::from_field::FromField;
use super::record::View;
use crate::check::Ticket;
use crate::format::Format;

impl<'a, F: Format> View<'a, F> {
    /// Reads one field by its [`Column`], or a tuple of fields by a reference to their [`Columns`],
    /// in O(1).
    ///
    /// A scalar, text or binary is returned as a plain value. A list, map, struct or
    /// [`Value`](crate::Value) is returned in a `Result`, because reading it may open a nested
    /// level that has not been checked yet.
    ///
    /// # Panics
    /// Panics if the handle was made for another schema. [`try_get`](Self::try_get) returns an
    /// error instead.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn get<T: Readable<'a>>(&self, handle: impl HandleOf<'a, T>) -> T::Output {
        handle.read(self)
    }
}

/// A type that [`View::get`] can read: a [`FromField`] type, or a tuple of such types. This trait
/// is sealed.
pub trait Readable<'a> {
    /// What `get` returns: the value, or a `Result` of the value if reading it can fail, as opening
    /// a nested level can. For a tuple, it is the tuple of the elements' outputs.
    type Output;
}

/// A handle that [`View::get`] accepts: a [`Column<T>`], or a reference to [`Columns<T>`]. This
/// trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no handle",
    note = "pass a `Column`, or a reference to `Columns`; to read by name or index, use `try_get`"
)]
pub trait HandleOf<'a, T: Readable<'a>>: Sealed {
    #[doc(hidden)]
    fn read<F: Format>(&self, view: &View<'a, F>) -> T::Output;
}

pub trait Sealed {}

impl<T> Sealed for Column<T> {}
impl<T> Sealed for &Columns<T> {}

#[diagnostic::do_not_recommend]
impl<'a, T: FromField<'a>> Readable<'a> for T {
    type Output = T::Outcome<T>;
}

impl<'a, T: FromField<'a>> HandleOf<'a, T> for Column<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn read<F: Format>(&self, view: &View<'a, F>) -> T::Outcome<T> {
        let handle = &self.handle;
        let read = view.0.read_by(
            handle,
            T::EXPECTED,
            #[inline(always)]
            |cell| T::outcome(T::read(cell)),
        );
        match read {
            Ok(value) => value,
            // When the format is known only at run time, a record often has other rules than the
            // first dialect's, so this case is not treated as cold.
            Err(read) if F::IS_OPEN => {
                view.0.read_at(handle.ticket().index_or_panic(view.layout()), read)
            }
            Err(_) => read_apart::<T, F>(*view, handle.ticket()),
        }
    }
}

/// Reads a field through a handle that another layout is known to have made.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
fn read_by_route<'a, T: FromField<'a>, F: Format>(
    view: View<'a, F>,
    ticket: Ticket,
) -> T::Outcome<T> {
    let read = view.0.read_by_route(
        ticket.route(),
        T::EXPECTED,
        #[inline(always)]
        |cell| T::outcome(T::read(cell)),
    );
    match read {
        Ok(value) => value,
        Err(_) => read_apart::<T, F>(view, ticket),
    }
}

/// Reads a field out of line. This is the slow path, for a field that is widened or that belongs to
/// an earlier schema version in a less common dialect.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
fn read_apart<'a, T: FromField<'a>, F: Format>(view: View<'a, F>, ticket: Ticket) -> T::Outcome<T> {
    // A call returns a list or a struct through memory, and the fast path would then have to use
    // the same memory. So for these types the call returns only the cell.
    if T::EXPECTED.kind().is_none() {
        return T::outcome(T::read(view.0.read_apart(ticket, |cell| cell)));
    }
    view.0.read_apart(
        ticket,
        #[inline(always)]
        |cell| T::outcome(T::read(cell)),
    )
}

macro_rules! readable {
    ($($index:tt $type:ident $other:ident,)*) => {
        #[diagnostic::do_not_recommend]
        impl<'a, $($type: FromField<'a>),*> Readable<'a> for ($($type,)*) {
            type Output = ($($type::Outcome<$type>,)*);
        }

        impl<'a, $($type: FromField<'a>),*> HandleOf<'a, ($($type,)*)> for &Columns<($($type,)*)> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn read<F: Format>(&self, view: &View<'a, F>) -> ($($type::Outcome<$type>,)*) {
                let handles = &self.handles;
                let own = view.0.read_by_all(
                    handles,
                    <($($type,)*)>::EXPECTATIONS,
                    #[inline(always)]
                    |cells| ($($type::outcome($type::read(cells.get($index))),)*),
                );
                if let Some(values) = own {
                    return values;
                }
                ($(read_by_route::<$type, F>(*view, handles.get($index).ticket()),)*)
            }
        }
    };
}

for_tuples!(readable);
