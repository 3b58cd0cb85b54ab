//! Types, fields and schemas, which hold one another.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use crate::error::{Error, Result};
use crate::limits::{MAX_DEPTH, MAX_FIELDS, MAX_FIXED_LIST_ITEMS, MAX_NAME_BYTES};
use crate::scalar::Decimal;

/// The type of a field, list item, map key or map value.
///
/// `Display` and `FromStr` use the spelling given on each variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataType {
    /// `bool`
    Bool,
    /// `i8`
    I8,
    /// `i16`
    I16,
    /// `i32`
    I32,
    /// `i64`
    I64,
    /// `i128`
    I128,
    /// `u8`
    U8,
    /// `u16`
    U16,
    /// `u32`
    U32,
    /// `u64`
    U64,
    /// `u128`
    U128,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `decimal(p,s)`: an exact [`Decimal`](crate::Decimal).
    Decimal {
        /// The total number of digits, from 1 to 38.
        precision: u8,
        /// The number of digits after the point, at most `precision`.
        scale: u8,
    },
    /// `date`: a [`Date`](crate::Date).
    Date,
    /// `time`: a [`Time`](crate::Time) of day.
    Time,
    /// `timestamp`: a [`Timestamp`](crate::Timestamp), with no zone.
    Timestamp,
    /// `timestamptz`: a [`TimestampTz`](crate::TimestampTz), an instant in UTC.
    TimestampTz,
    /// `duration`: a [`Duration`](crate::Duration).
    Duration,
    /// `text`: UTF-8 of any length.
    Text,
    /// `binary`: bytes of any length.
    Binary,
    /// `binary(n)`: exactly `n` bytes, at least one.
    FixedBinary(u32),
    /// `list<T>`
    List(Box<FieldType>),
    /// `map<K,V>`: holds the type of the keys, and then the type of the values.
    Map(Box<FieldType>, Box<FieldType>),
    /// `struct<a:T,b:T>`
    Struct(Schema),
    /// `timestamp_ns`: a [`TimestampNs`](crate::TimestampNs). Only tuples in the contract dialect
    /// can store it.
    TimestampNs,
    /// `timestamptz_ns`: a [`TimestampTzNs`](crate::TimestampTzNs). Only tuples in the contract
    /// dialect can store it.
    TimestampTzNs,
    /// `duration_ns`: a [`DurationNs`](crate::DurationNs). Only tuples in the contract dialect can
    /// store it.
    DurationNs,
    /// `uuid`: 16 bytes in the order in which the UUID's text shows them, stored like a
    /// `binary(16)`. Only tuples in the contract dialect can store it.
    Uuid,
    /// `list<T,n>`: a list of exactly `n` items, such as a vector, where `n` is at least 1. It is
    /// stored like any other list. Only tuples in the contract dialect can store it.
    FixedList(Box<FieldType>, u32),
}

macro_rules! plain_types {
    ($($word:literal: $variant:ident),*) => {
        /// The types whose whole spelling is one word.
        pub(crate) const PLAIN_TYPES: [(&str, DataType); [$($word),*].len()] =
            [$(($word, DataType::$variant)),*];

        impl DataType {
            /// Returns the type's spelling. Panics unless the type is one of [`PLAIN_TYPES`].
            pub(crate) const fn word(&self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                    _ => panic!("the type has parameters"),
                }
            }
        }
    };
}

plain_types! {
    "bool": Bool, "i8": I8, "i16": I16, "i32": I32, "i64": I64, "i128": I128,
    "u8": U8, "u16": U16, "u32": U32, "u64": U64, "u128": U128, "f32": F32, "f64": F64,
    "date": Date, "time": Time, "timestamp": Timestamp, "timestamptz": TimestampTz,
    "duration": Duration, "text": Text, "binary": Binary,
    "timestamp_ns": TimestampNs, "timestamptz_ns": TimestampTzNs, "duration_ns": DurationNs, "uuid": Uuid
}

impl DataType {
    /// Returns the type `list<item>`. If `item` is a plain [`DataType`], the items are not
    /// nullable.
    pub fn list(item: impl Into<FieldType>) -> Self {
        Self::List(Box::new(item.into()))
    }

    /// Returns the type `list<item,len>`. If `item` is a plain [`DataType`], the items are not
    /// nullable.
    pub fn fixed_list(item: impl Into<FieldType>, len: u32) -> Self {
        Self::FixedList(Box::new(item.into()), len)
    }

    /// Returns the type of the items if this is a `list<T>` or a `list<T,n>`, and otherwise `None`.
    pub fn item(&self) -> Option<&FieldType> {
        if let Self::List(item) | Self::FixedList(item, _) = self { Some(item) } else { None }
    }

    /// Returns a list type whose items have the type `item`. The result is `list<item,n>` if this
    /// type is a `list<T,n>`, and otherwise `list<item>`.
    pub fn with_item(&self, item: impl Into<FieldType>) -> Self {
        Self::list_of_length(item.into(), self.length())
    }

    /// The length of a fixed list, and 0 for any other type.
    pub(crate) const fn length(&self) -> u32 {
        if let Self::FixedList(_, len) = self { *len } else { 0 }
    }

    pub(crate) fn list_of_length(item: FieldType, length: u32) -> Self {
        if length == 0 { Self::list(item) } else { Self::fixed_list(item, length) }
    }

    /// Returns whether one type is `uuid` and the other is `binary(16)`, which store the same
    /// bytes.
    pub(crate) fn is_relabelled(&self, other: &Self) -> bool {
        matches!(
            (self, other),
            (Self::Uuid, Self::FixedBinary(16)) | (Self::FixedBinary(16), Self::Uuid)
        )
    }

    /// Returns the type `map<key,value>`. A key or value given as a plain [`DataType`] is not
    /// nullable.
    pub fn map(key: impl Into<FieldType>, value: impl Into<FieldType>) -> Self {
        Self::Map(Box::new(key.into()), Box::new(value.into()))
    }

    /// Returns a [`FieldType`] of this type that allows NULL.
    pub fn nullable(self) -> FieldType {
        FieldType::new(self, true)
    }

    /// Returns `true` if this is a list, map or struct.
    pub const fn is_nested(&self) -> bool {
        matches!(self, Self::List(_) | Self::FixedList(..) | Self::Map(..) | Self::Struct(_))
    }

    pub(crate) const fn is_integer(&self) -> bool {
        use DataType::*;
        self.is_signed_integer() || matches!(self, U8 | U16 | U32 | U64 | U128)
    }

    pub(crate) const fn is_signed_integer(&self) -> bool {
        use DataType::*;
        matches!(self, I8 | I16 | I32 | I64 | I128)
    }

    /// The bytes that every value takes, or `None` where values differ in size.
    pub(crate) const fn size(&self) -> Option<u32> {
        Some(match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 | Self::Date => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
            Self::Time | Self::Timestamp | Self::TimestampTz | Self::Duration => 8,
            Self::TimestampNs | Self::TimestampTzNs | Self::DurationNs => 8,
            Self::I128 | Self::U128 | Self::Decimal { .. } | Self::Uuid => 16,
            Self::FixedBinary(len) => *len,
            Self::Text
            | Self::Binary
            | Self::List(_)
            | Self::FixedList(..)
            | Self::Map(..)
            | Self::Struct(_) => {
                return None;
            }
        })
    }
}

/// A [`DataType`] together with whether it allows NULL. In text form, a final `?` marks a type that
/// allows NULL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldType {
    data_type: DataType,
    nullable: bool,
}

impl FieldType {
    /// Pairs a type with its nullability.
    pub fn new(data_type: DataType, nullable: bool) -> Self {
        Self { data_type, nullable }
    }

    /// Returns the type of the values, without its nullability.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// Returns `true` if NULL is allowed.
    pub fn is_nullable(&self) -> bool {
        self.nullable
    }
}

impl From<DataType> for FieldType {
    fn from(data_type: DataType) -> Self {
        Self::new(data_type, false)
    }
}

/// A field of a schema, which has a name and a type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    name: String,
    field_type: FieldType,
}

impl Field {
    /// Creates a field with this name and type. A plain [`DataType`] is not nullable, so pass the
    /// result of [`DataType::nullable`] to allow NULL.
    pub fn new(name: impl Into<String>, field_type: impl Into<FieldType>) -> Self {
        Self { name: name.into(), field_type: field_type.into() }
    }

    /// Returns the field's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the field's type together with its nullability.
    pub fn field_type(&self) -> &FieldType {
        &self.field_type
    }

    /// Returns the field's type without its nullability.
    pub fn data_type(&self) -> &DataType {
        self.field_type.data_type()
    }

    /// Returns `true` if the field allows NULL.
    pub fn is_nullable(&self) -> bool {
        self.field_type.is_nullable()
    }
}

/// An ordered list of fields with distinct names. Cloning is O(1).
///
/// In text form, a schema is a comma-separated list of `name:type` pairs. A `?` after a type, at
/// any level, makes that type nullable. Whitespace around names, types and punctuation is ignored.
/// A name that is not a plain identifier goes in double quotes, escaped as in JSON. [`DataType`]
/// lists the types. `Display` and `FromStr` round-trip.
///
/// ```
/// use tupleview::{DataType, Field, Schema};
///
/// let schema: Schema = r#"id:i64, "e-mail":text?, scores:list<i32>"#.parse()?;
/// let built = Schema::new([
///     Field::new("id", DataType::I64),
///     Field::new("e-mail", DataType::Text.nullable()),
///     Field::new("scores", DataType::list(DataType::I32)),
/// ])?;
/// assert_eq!(schema, built);
/// assert_eq!(schema.index_of("e-mail"), Some(1));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Schema(Arc<Inner>);

#[derive(Default)]
struct Inner {
    fields: Box<[Field]>,
    /// Field indexes in order of name. Unlike a hash table, no choice of names can slow it down.
    by_name: Box<[usize]>,
    extent: Extent,
    /// Schemas that have the same nonzero class are equal. Two schemas that compare equal take the
    /// same class, so that the next comparison, which may happen for every row, need not go through
    /// all the names again.
    class: AtomicUsize,
}

impl Schema {
    /// Creates a schema from these fields, in O(n log n).
    ///
    /// # Errors
    /// Fails if a name is repeated, if a type is `binary(0)`, if a decimal's precision or scale or
    /// the `n` of a `list<T,n>` is out of range, or if the schema exceeds the
    /// [`limits`](crate::limits) on fields, depth or names.
    pub fn new(fields: impl IntoIterator<Item = Field>) -> Result<Self> {
        let mut extent = Extent::default();
        let mut accepted = Vec::new();
        for field in fields {
            extent.name_bytes += field.name.len();
            extent.add(field.data_type(), 0).map_err(|error| error.in_field(&field.name))?;
            accepted.push(field);
        }
        Self::within_limits(accepted, extent)
    }

    /// The rest of `new`, which is compiled once and not for each type of iterator.
    fn within_limits(accepted: Vec<Field>, extent: Extent) -> Result<Self> {
        let name = |index: usize| accepted[index].name();
        let mut by_name: Box<[usize]> = (0..accepted.len()).collect();
        by_name.sort_unstable_by_key(|&index| name(index));
        if let Some(pair) = by_name.windows(2).find(|pair| name(pair[0]) == name(pair[1])) {
            return Err(Error::invalid_schema("the name is repeated").in_field(name(pair[0])));
        }
        Ok(Self(Arc::new(Inner {
            fields: accepted.into(),
            by_name,
            extent,
            class: new_class().into(),
        })))
    }

    /// Returns the fields, in order.
    pub fn fields(&self) -> &[Field] {
        &self.0.fields
    }

    /// Returns the number of fields.
    pub fn len(&self) -> usize {
        self.fields().len()
    }

    /// Returns `true` if there are no fields.
    pub fn is_empty(&self) -> bool {
        self.fields().is_empty()
    }

    /// Returns the index of the field with this name, or `None` if there is none. It takes
    /// O(log n).
    pub fn index_of(&self, name: &str) -> Option<usize> {
        let Inner { fields, by_name, .. } = &*self.0;
        let found = by_name.binary_search_by(|&index| fields[index].name().cmp(name));
        found.ok().map(|position| by_name[position])
    }

    /// Returns the field with this name, or `None` if there is none. It takes O(log n).
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.index_of(name).map(|index| &self.fields()[index])
    }

    /// The fields at every level, as the limits count them.
    #[cfg(feature = "arrow")]
    pub(crate) fn total_fields(&self) -> usize {
        self.0.extent.fields
    }

    /// A number that only equal schemas can share.
    pub(crate) fn class(&self) -> Option<usize> {
        Some(self.0.class.load(Relaxed)).filter(|&class| class != 0)
    }
}

impl<'a> IntoIterator for &'a Schema {
    type Item = &'a Field;
    type IntoIter = core::slice::Iter<'a, Field>;

    fn into_iter(self) -> Self::IntoIter {
        self.fields().iter()
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(Self::class);
        if Arc::ptr_eq(&self.0, &other.0) || (ours.is_some() && ours == theirs) {
            return true;
        }
        let is_equal = self.fields() == other.fields();
        if let Some(class) = ours.min(theirs).filter(|_| is_equal) {
            [self, other].iter().for_each(|schema| schema.0.class.store(class, Relaxed));
        }
        is_equal
    }
}

/// Returns a class that no schema has yet, or 0 once the numbers are used up.
fn new_class() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    NEXT.fetch_update(Relaxed, Relaxed, |next| next.checked_add(1)).unwrap_or(0)
}

impl Eq for Schema {}

impl Hash for Schema {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fields().hash(state);
    }
}

/// The quantities that the limits apply to. Each schema stores its own, so that nesting it in
/// another schema does not walk it again.
#[derive(Default)]
pub(super) struct Extent {
    fields: usize,
    depth: usize,
    name_bytes: usize,
}

impl Extent {
    /// Checks and counts one field that lies inside `depth` containers.
    pub fn add(&mut self, data_type: &DataType, depth: usize) -> Result<()> {
        self.fields += 1;
        self.depth = self.depth.max(depth + usize::from(data_type.is_nested()));
        if let DataType::Struct(Schema(inner)) = data_type {
            self.fields += inner.extent.fields;
            self.name_bytes += inner.extent.name_bytes;
            self.depth = self.depth.max(depth + 1 + inner.extent.depth);
        }
        self.check()?;
        match data_type {
            DataType::FixedBinary(0) => {
                Err(Error::invalid_schema("binary(n) needs n of at least 1"))
            }
            &DataType::Decimal { precision, scale }
                if !(1..=Decimal::MAX_DIGITS).contains(&precision) || scale > precision =>
            {
                Err(Error::invalid_schema("decimal(p,s) needs p from 1 to 38 and s from 0 to p"))
            }
            DataType::FixedList(_, len)
                if !(1..=MAX_FIXED_LIST_ITEMS).contains(&(*len as usize)) =>
            {
                Err(Error::invalid_schema(alloc::format!(
                    "list<T,n> needs n from 1 to {MAX_FIXED_LIST_ITEMS}"
                )))
            }
            DataType::List(item) | DataType::FixedList(item, _) => {
                self.add(item.data_type(), depth + 1)
            }
            DataType::Map(key, value) => {
                self.add(key.data_type(), depth + 1)?;
                self.add(value.data_type(), depth + 1)
            }
            _ => Ok(()),
        }
    }

    fn check(&self) -> Result<()> {
        check_growth(self.fields, self.depth)?;
        if self.name_bytes > MAX_NAME_BYTES {
            return Err(Error::limit("bytes of field names", MAX_NAME_BYTES));
        }
        Ok(())
    }
}

/// Lets a parser stop at the limits, before it has built a schema that is past them.
pub(crate) fn check_growth(fields: usize, depth: usize) -> Result<()> {
    if fields > MAX_FIELDS {
        return Err(Error::limit("fields", MAX_FIELDS));
    }
    if depth > MAX_DEPTH {
        return Err(Error::limit("levels of nesting", MAX_DEPTH));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Schema;

    #[test]
    fn only_equal_schemas_come_to_share_a_class() {
        let [a, b, other] = ["n:i8", "n:i8", "n:i8?"].map(|text| text.parse::<Schema>().unwrap());
        assert_ne!(a.class(), b.class());
        assert!(a == b && a != other && other != Schema::default());
        assert!(a.class() == b.class() && a.class() != other.class());
    }
}
