//! A view's `get`, which takes the handle of one field or of several.

use super::column::Column;
use super::columns::{ColumnTypes, Columns, for_tuples};
use super::from_field::FromField;
use super::record::View;
use crate::check::{Handle, Handles, Ticket};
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
    pub fn get<T: Readable<'a>>(&self, handle: impl HandleOf<T>) -> T::Output {
        T::read(self, handle.untyped())
    }
}

/// What [`View::get`] reads: a [`FromField`] type, or a tuple of them. It is sealed.
pub trait Readable<'a> {
    /// The value or, if it may open a nested level, a `Result` of it. Of a tuple, the tuple of those.
    type Output;

    #[doc(hidden)]
    fn read<F: Format>(view: &View<'a, F>, handle: Untyped<'_>) -> Self::Output;
}

/// A [`Column<T>`], or a reference to [`Columns<T>`]. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no handle",
    note = "pass a `Column`, or a reference to `Columns`; to read by name or index, use `try_get`"
)]
pub trait HandleOf<T> {
    #[doc(hidden)]
    fn untyped(&self) -> Untyped<'_>;
}

/// Which of the two it is follows from the type that is read, so it costs nothing to ask.
#[allow(missing_debug_implementations, reason = "it cannot be named outside the crate")]
pub struct Untyped<'h>(Either<'h>);

enum Either<'h> {
    One(&'h Handle),
    Several(&'h Handles),
}

impl<T> HandleOf<T> for Column<T> {
    #[inline(always)]
    fn untyped(&self) -> Untyped<'_> {
        Untyped(Either::One(&self.handle))
    }
}

impl<T> HandleOf<T> for &Columns<T> {
    #[inline(always)]
    fn untyped(&self) -> Untyped<'_> {
        Untyped(Either::Several(&self.handles))
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: FromField<'a>> Readable<'a> for T {
    type Output = T::Outcome<T>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn read<F: Format>(view: &View<'a, F>, handle: Untyped<'_>) -> Self::Output {
        let Either::One(handle) = handle.0 else { unreachable!("no tuple is a field's type") };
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

            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn read<F: Format>(view: &View<'a, F>, handle: Untyped<'_>) -> Self::Output {
                let Either::Several(handles) = handle.0 else { unreachable!("no field is a tuple") };
                let own = view.0.read_by_all(
                    handles,
                    Self::EXPECTATIONS,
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
