//! Finds the first difference between two schemas.

use alloc::format;
use alloc::string::String;

use super::type_id::{ITEM, KEY, VALUE};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{DataType, FieldType, Schema};

/// What [`compare_schemas`] counts as a difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compare {
    /// Compares field names, field order, types and nullability.
    #[default]
    Exact,
    /// Compares field names, field order and types, but not nullability.
    ///
    /// Fory's implementations in different languages disagree on what is nullable, and a row's
    /// layout does not depend on it. It is still an error to read a NULL from a field that your
    /// schema does not mark as nullable.
    IgnoreNullability,
}

/// Checks that a peer's schema is the expected one, in time linear in its fields and names.
///
/// Unlike a comparison of [hashes](super::schema_hash), this check misses no difference.
/// `timestamp` and `timestamptz` count as equal, because Fory has one type for both.
///
/// ```
/// use tupleview::fory::{Compare, compare_schemas};
///
/// let ours = "id:i64, scores:list<i32>".parse()?;
/// let from_python = "id:i64?, scores:list<i32?>?".parse()?;
/// compare_schemas(&ours, &from_python, Compare::IgnoreNullability)?;
///
/// let changed = "id:i64, scores:list<i64>".parse()?;
/// let error = compare_schemas(&ours, &changed, Compare::Exact).unwrap_err();
/// assert_eq!(error.to_string(), r#"field "scores[]": schemas differ: expected i32, found i64"#);
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Errors
/// Fails with [`ErrorKind::SchemaMismatch`] if the schemas differ. The error describes the first
/// difference and gives the path of its field.
pub fn compare_schemas(expected: &Schema, found: &Schema, compare: Compare) -> Result<()> {
    for (index, (ours, theirs)) in expected.fields().iter().zip(found.fields()).enumerate() {
        if ours.name() != theirs.name() {
            let why = format!("expected it as field {index}, found {:?}", theirs.name());
            return Err(mismatch(why).in_field(ours.name()));
        }
        compare_field(ours.name(), ours.field_type(), theirs.field_type(), compare)?;
    }
    let shared = expected.len().min(found.len());
    match expected.fields().get(shared).or(found.fields().get(shared)) {
        Some(unpaired) => {
            let why = format!("expected {} fields, found {}", expected.len(), found.len());
            Err(mismatch(why).in_field(unpaired.name()))
        }
        None => Ok(()),
    }
}

fn compare_field(name: &str, ours: &FieldType, theirs: &FieldType, compare: Compare) -> Result<()> {
    compare_types(ours, theirs, compare).map_err(|error| error.in_field(name))
}

fn compare_types(ours: &FieldType, theirs: &FieldType, compare: Compare) -> Result<()> {
    use DataType::{List, Map, Struct, Timestamp, TimestampTz};

    let differ = || Err(mismatch(format!("expected {ours}, found {theirs}")));
    if compare == Compare::Exact && ours.is_nullable() != theirs.is_nullable() {
        return differ();
    }
    match (ours.data_type(), theirs.data_type()) {
        (List(ours), List(theirs)) => compare_field(ITEM, ours, theirs, compare),
        (Map(our_key, our_value), Map(their_key, their_value)) => {
            compare_field(KEY, our_key, their_key, compare)?;
            compare_field(VALUE, our_value, their_value, compare)
        }
        (Struct(ours), Struct(theirs)) => compare_schemas(ours, theirs, compare),
        (Timestamp | TimestampTz, Timestamp | TimestampTz) => Ok(()),
        (ours, theirs) if ours == theirs => Ok(()),
        _ => differ(),
    }
}

pub(super) fn mismatch(why: String) -> Error {
    ErrorKind::SchemaMismatch(why.into()).into()
}
