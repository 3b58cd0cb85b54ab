//! What a value does to be written.

use super::sink::Sink;
use crate::error::{ErrorKind, Result};

/// A value that a builder can write.
///
/// | Value | Goes in |
/// |---|---|
/// | an integer | any integer field that holds it |
/// | a float or [`Decimal`](crate::Decimal) | a field of its family that holds it exactly |
/// | `bool`, dates and times | the field of its type; a timestamp or a duration also one of the other unit that holds it exactly |
/// | a time of `std::time`, jiff or chrono | the field of its kind. One of nanoseconds takes every digit, and one of microseconds cuts the rest |
/// | `str`, `String`, `char` | `text` |
/// | a slice, array or `Vec` | `list`, and `list<T,n>` if it has `n` items; bytes also go in `binary`, `binary(n)` and `uuid` |
/// | `BTreeMap`, `HashMap` | `map`, in order of key |
/// | a reference, `Box` or `Arc` | the field that its target goes in |
/// | `None` | any nullable field |
/// | a [`Value`](crate::Value), an [`OwnedValue`](crate::OwnedValue) or a view | a field of its kind, copied deeply; a struct's fields go by name |
///
/// Implement it for a type of your own by passing the sink on:
///
/// ```
/// use tupleview::{Result, Sink, ToField};
///
/// struct Point(f64, f64);
///
/// impl ToField for Point {
///     fn write_to(&self, sink: Sink<'_>) -> Result<()> {
///         let mut point = sink.structure()?;
///         point.set("x", self.0)?.set("y", self.1)?;
///         point.finish()
///     }
/// }
/// ```
pub trait ToField {
    /// Writes `self`. The value stands once the sink, or the builder that it gave, has finished, so
    /// do all that can fail before that.
    ///
    /// # Errors
    /// The value does not suit the sink's type.
    fn write_to(&self, sink: Sink<'_>) -> Result<()>;

    /// Whether only this crate's code runs to write it, so that its bytes need no validation.
    #[doc(hidden)]
    #[inline(always)]
    fn is_plain(&self, _: Private) -> bool {
        false
    }

    /// Writes a sequence of `Self`. Numbers do it in bulk.
    #[doc(hidden)]
    #[inline(always)]
    fn write_slice_to(items: &[Self], sink: Sink<'_>) -> Result<()>
    where
        Self: Sized,
    {
        write_items(items, sink)
    }
}

/// No other crate can name it, and so none can override a method that takes it.
#[derive(Clone, Copy, Debug)]
pub struct Private;

/// The method of a type that this crate writes all by itself.
macro_rules! plain {
    ($method:ident) => {
        #[inline(always)]
        fn $method(&self, _: $crate::build::to_field::Private) -> bool {
            true
        }
    };
}
pub(super) use plain;

#[inline(always)]
pub(super) fn write_items<T: ToField>(items: &[T], sink: Sink<'_>) -> Result<()> {
    let mut list = sink.list(items.len())?;
    for item in items {
        list.push(item)?;
    }
    list.finish()
}

impl Sink<'_> {
    /// Has `value` write a field. An impl that returns `Ok` with nothing finished is an error.
    #[inline(always)]
    pub(crate) fn filled_by(self, value: &(impl ToField + ?Sized)) -> Result<()> {
        let mut written = 0;
        value.write_to(Sink { tally: Some(&mut written), ..self })?;
        if written == 0 { Err(ErrorKind::MissingValue.into()) } else { Ok(()) }
    }
}

/// The bytes that the contract would store for `value` in a field of a type that is not nested.
#[cfg(feature = "std")]
pub(crate) fn bytes_as(
    value: &dyn ToField,
    data_type: crate::DataType,
) -> Result<alloc::vec::Vec<u8>> {
    use super::sink::Target;
    use crate::layout::{Node, Shape};

    let width = data_type.size().unwrap_or(0);
    let node = Node::constant(Shape::Scalar(data_type));
    let mut bytes = alloc::vec![0; width as usize];
    let sink = Sink::of_root(&node, crate::format::contract::RULES, &mut bytes);
    let (kind, digits) = (node.kind(), node.digits());
    Sink { target: Target { width, kind, digits, ..sink.target }, ..sink }.filled_by(value)?;
    Ok(bytes)
}
