//! The trait through which a value writes itself to a field.

use super::sink::Sink;
use crate::error::{ErrorKind, Result};

/// A value that a builder can write.
///
/// | Value | Fields that accept it |
/// |---|---|
/// | an integer | any integer field that holds it |
/// | a float | any float field that holds it exactly |
/// | a [`Decimal`](crate::Decimal) | any decimal field that holds it exactly |
/// | `bool`, dates and times | a field of the same type |
/// | a timestamp or duration | also a field of the other unit (µs or ns) that holds it exactly |
/// | a time of `std::time`, jiff or chrono | a field of the matching date or time type |
/// | `str`, `String`, `char` | `text` |
/// | a slice, array or `Vec` | `list`, and `list<T,n>` if it has `n` items; bytes also go in `binary`, `binary(n)` and `uuid` |
/// | `BTreeMap`, `HashMap` | `map`, in order of key |
/// | a reference, `Box` or `Arc` | any field that accepts the value it points to |
/// | `None` | any nullable field |
/// | a [`Value`](crate::Value), [`OwnedValue`](crate::OwnedValue) or view | a field of its kind |
///
/// When a time comes from `std::time`, jiff or chrono, a nanosecond field keeps every digit, and a
/// microsecond field drops the finer digits. A `Value`, an `OwnedValue` or a view is copied with
/// everything nested in it, and the fields of a struct are matched by name.
///
/// To implement this trait for a type of your own, pass the sink on to another value's `write_to`,
/// or start a builder on the sink:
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
    /// Writes `self` to `sink`.
    ///
    /// The value is committed as soon as the sink is written to, or the builder that the sink
    /// returned is finished. A later error does not undo that, so do everything that can fail
    /// first.
    ///
    /// # Errors
    /// Fails if the value does not suit the sink's type.
    fn write_to(&self, sink: Sink<'_>) -> Result<()>;

    /// Returns whether only this crate's code runs to write the value, in which case its bytes need
    /// no validation.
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

/// A token that no other crate can name, so that no other crate can override a method that takes
/// it.
#[derive(Clone, Copy, Debug)]
pub struct Private;

/// Defines `$method` to return true, for a type that only this crate's code writes.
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

/// Returns the bytes that the contract dialect would store for `value` in a field of `data_type`,
/// which must not be a nested type.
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
