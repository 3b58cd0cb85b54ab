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
    /// Reads a field by its [`Column`], or a tuple of fields by a reference to their [`Columns`], in O(1).
    ///
    /// It gives a plain value for a scalar, a text or a binary, and a `Result` for a list, map,
    /// struct or [`Value`](crate::Value), which opens a new level.
    ///
    /// # Panics
    /// If the handle is of another schema. [`try_get`](Self::try_get) gives an error instead.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn get<T: Readable<'a>>(&self, handle: impl HandleOf<'a, T>) -> T::Output {
        handle.read(self)
    }
}

/// What [`View::get`] reads: a [`FromField`] type, or a tuple of them. It is sealed.
pub trait Readable<'a> {
    /// The value or, if it may open a nested level, a `Result` of it. Of a tuple, the tuple of those.
    type Output;
}

/// A [`Column<T>`], or a reference to [`Columns<T>`]. It is sealed.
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
            // A record of an open format often has other rules than the first dialect's.
            Err(read) if F::IS_OPEN => {
                view.0.read_at(handle.ticket().index_or_panic(view.layout()), read)
            }
            Err(_) => read_apart::<T, F>(*view, handle.ticket()),
        }
    }
}

/// For a handle that is known to be of another layout.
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

/// For a field that is widened, or lies in an earlier version of a rarer dialect.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
fn read_apart<'a, T: FromField<'a>, F: Format>(view: View<'a, F>, ticket: Ticket) -> T::Outcome<T> {
    // A list or a struct comes back from a call through memory, and the quick way would share that.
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
