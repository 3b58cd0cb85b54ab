//! Field types that are stored as another type, converted with `TryFrom`.

use crate::error::{Error, Result};

/// Makes a type a field type in one style. With `by_value` its getter returns the type itself, and
/// with `in_place` the stored type.
macro_rules! as_field {
    ($how:ident [$($generics:tt)*] $style:ty, $type:ty => $stored:ty, $store:path) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Field<$style> for $type {
            const NODE: Node = <$stored as Field<$style>>::NODE;

            type View<'a, P: Placement> = crate::__present!(@view $how Self, $stored);

            #[inline]
            fn write(&self, sink: Sink<'_>) -> Result<()> {
                sink.stored::<$stored>($store(*self)?)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Decode<'_, $style> for $type {
            #[inline]
            fn decode<P: Placement>(view: Self::View<'_, P>) -> Result<Self> {
                convert(view)
            }
        }

        ordinary!($how [$($generics)*] $type, $style);
    };
}
pub(super) use as_field;

#[inline]
pub(super) fn convert<T, U: TryFrom<T, Error: IntoError>>(value: T) -> Result<U> {
    U::try_from(value).map_err(IntoError::into_error)
}

/// Stands in for `Into<Error>`. `Error` does not implement `From<Infallible>`, because that would
/// break type inference for `?` in users' code.
pub(super) trait IntoError {
    fn into_error(self) -> Error;
}

impl IntoError for Error {
    fn into_error(self) -> Error {
        self
    }
}

impl IntoError for core::convert::Infallible {
    fn into_error(self) -> Error {
        match self {}
    }
}

impl IntoError for core::num::TryFromIntError {
    fn into_error(self) -> Error {
        Error::does_not_fit("this machine's `isize` or `usize`")
    }
}
