//! A field's type in the form that views and builders use. It can be made at compile time too.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::mem;
use core::ops::Deref;

use super::{Encoding, Layout, WORD};
use crate::error::{Error, ErrorKind};
use crate::schema::{DataType, Field, FieldType, Schema};

/// Data that is either a constant or owned.
pub enum Hold<T: ?Sized + 'static> {
    Constant(&'static T),
    Owned(Box<T>),
}

impl<T: ?Sized> Hold<T> {
    #[inline(always)]
    pub(crate) const fn held(&self) -> &T {
        match self {
            Self::Constant(constant) => constant,
            Self::Owned(owned) => owned,
        }
    }

    pub(crate) fn own(owned: impl Into<Box<T>>) -> Self {
        Self::Owned(owned.into())
    }
}

impl<T: ?Sized> Deref for Hold<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.held()
    }
}

impl<T: ?Sized> Clone for Hold<T>
where
    Box<T>: Clone,
{
    fn clone(&self) -> Self {
        match self {
            Self::Constant(constant) => Self::Constant(constant),
            Self::Owned(owned) => Self::Owned(owned.clone()),
        }
    }
}

/// A field, a list's item (with an empty name), or a map's key or value.
#[derive(Clone)]
pub struct Node {
    pub(crate) name: Hold<str>,
    /// The way here from the root, for the errors of a nested view or builder.
    pub(crate) path: Hold<str>,
    pub(crate) shape: Shape,
    pub(crate) nullable: bool,
    /// Only in a derived type: a NULL reads as the empty text, binary, list or map.
    pub(crate) null_is_empty: bool,
}

#[derive(Clone)]
pub enum Shape {
    /// Any type that is not nested.
    Scalar(DataType),
    List(Hold<Node>),
    Map(Hold<[Node; 2]>),
    Struct(Hold<Layout>),
}

impl Node {
    /// Without a name, and not nullable.
    pub(crate) const fn constant(shape: Shape) -> Self {
        let (name, path) = (Hold::Constant(""), Hold::Constant(""));
        Self { name, path, shape, nullable: false, null_is_empty: false }
    }

    /// Names a constant node.
    pub(crate) const fn named(mut self, name: &'static str) -> Self {
        // A constant cannot run the old names' destructors, which would do nothing.
        mem::forget(mem::replace(&mut self.name, Hold::Constant(name)));
        mem::forget(mem::replace(&mut self.path, Hold::Constant(name)));
        self
    }

    #[inline(always)]
    pub(crate) const fn scalar(&self) -> Option<&DataType> {
        match &self.shape {
            Shape::Scalar(data_type) => Some(data_type),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) const fn is_text(&self) -> bool {
        matches!(self.shape, Shape::Scalar(DataType::Text))
    }

    /// The bytes that every value takes, if they are all alike.
    #[inline(always)]
    pub(crate) const fn size(&self) -> Option<u32> {
        match self.scalar() {
            Some(data_type) => data_type.size(),
            None => None,
        }
    }

    /// The bytes that a value takes in the fixed area of a container, or 0 if it lies outside.
    #[inline(always)]
    pub(crate) const fn width(&self, encoding: Encoding) -> u32 {
        let Some(size) = self.size() else { return 0 };
        match (encoding, self.scalar()) {
            (Encoding::MuduStruct, _)
            | (Encoding::Contract, Some(DataType::Decimal { .. }))
            | (Encoding::Fory, Some(DataType::FixedBinary(_))) => 0,
            (Encoding::Fory, _) if size as usize > WORD => 0,
            _ => size,
        }
    }

    /// Whether a value other than text can be wrong though it lies in bounds.
    #[inline(always)]
    pub(crate) const fn is_ranged(&self, encoding: Encoding) -> bool {
        matches!(self.scalar(), Some(DataType::Bool | DataType::Time | DataType::Decimal { .. }))
            || (self.size().is_some() && self.width(encoding) == 0)
    }

    pub(crate) fn field_type(&self) -> FieldType {
        let data_type = match &self.shape {
            Shape::Scalar(data_type) => data_type.clone(),
            Shape::List(item) => DataType::list(item.field_type()),
            Shape::Map(entry) => DataType::map(entry[0].field_type(), entry[1].field_type()),
            Shape::Struct(layout) => DataType::Struct(layout.to_schema()),
        };
        FieldType::new(data_type, self.nullable)
    }

    #[cold]
    pub(crate) fn wrong_type(&self, used_as: impl Into<Cow<'static, str>>) -> Error {
        ErrorKind::WrongType { field_type: self.field_type().to_string(), used_as: used_as.into() }
            .into()
    }

    /// Names the Rust type `T` without its module paths.
    #[cold]
    pub(crate) fn not_a<T>(&self, advice: &str) -> Error {
        let pieces = core::any::type_name::<T>().split_inclusive(['<', ' ', '&', '[']);
        let names = pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece));
        self.wrong_type(names.chain([advice]).collect::<String>())
    }
}

impl Layout {
    /// The stored schema, which a constant layout does not keep.
    pub(crate) fn to_schema(&self) -> Schema {
        match &self.schemas {
            Some(schemas) => schemas.stored.clone(),
            None => Schema::new(
                self.nodes.iter().map(|node| Field::new(&*node.name, node.field_type())),
            )
            .expect("a derived type has distinct names and lies within the limits"),
        }
    }
}
