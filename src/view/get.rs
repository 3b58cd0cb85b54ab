//! A view's `get`, which takes the handle of one field or of several.

use super::column::Column;
use super::columns::{ColumnTypes, Columns, for_tuples};
use super::from_field::FromField;
use super::record::View;
use crate::check::Handles;
use crate::format::Format;

impl<'a, F: Format> View<'a, F> {
    /// Reads a field by its [`Column`], or a tuple of fields by a reference to their [`Columns`], in O(1).
    ///
    /// It gives a plain value for a scalar, a text or a binary, and a `Result` for a list, map,
    /// struct or [`Value`](crate::Value), which opens a new level.
    ///
    /// # Panics
    /// If the handle came from another descriptor.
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
    One(&'h crate::check::Handle),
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
        view.0.read_by(
            handle,
            T::EXPECTED,
            #[inline(always)]
            |cell| T::outcome(T::read(cell)),
        )
    }
}

/// For a field of [`Columns`] that the bytes lack. It also panics for another descriptor.
#[cold]
#[inline(never)]
#[track_caller]
fn read_apart<'a, T: FromField<'a>, F: Format>(
    view: View<'a, F>,
    handles: &Handles,
    index: usize,
) -> T::Outcome<T> {
    <T as Readable>::read(&view, Untyped(Either::One(handles.get(index))))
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
                view.0.read_by_all(
                    handles,
                    Self::EXPECTATIONS,
                    #[inline(always)]
                    |cells| ($($type::outcome($type::read(cells.get($index))),)*),
                    #[inline(always)]
                    || ($(read_apart::<$type, F>(*view, handles, $index),)*),
                )
            }
        }
    };
}

for_tuples!(readable);
