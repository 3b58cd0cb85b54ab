//! The schema hash that starts a framed message.

use super::type_id::{ITEM, KEY, VALUE, require_type_id};
use crate::error::Result;
use crate::schema::{DataType, Schema};

/// The hash of a schema without fields.
pub(crate) const HASH_SEED: i64 = 17;

/// Adds one type to a hash. Types go in schema order, each before its children.
pub(crate) const fn hash_step(mut hash: i64, type_id: u8) -> i64 {
    // Fory never lets the hash wrap: it drops low bits until the result fits.
    while hash > (i64::MAX - type_id as i64) / 31 {
        hash >>= 2;
    }
    hash * 31 + type_id as i64
}

/// Computes Fory's hash of a schema, in time linear in the number of fields. The hash is never
/// negative.
///
/// **Equal hashes do not prove equal schemas.** The hash ignores names, nullability and where a
/// struct ends, and with 12 or more fields it can miss a changed type. To be sure, exchange [schema
/// bytes](super::schema_to_bytes) and [compare](super::compare_schemas) the schemas.
///
/// ```
/// use tupleview::fory::schema_hash;
///
/// let profile = "email:text?, id:i64, scores:list<i32>?, username:text?".parse()?;
/// assert_eq!(schema_hash(&profile)?, 506_289_541);
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Errors
/// Fails if the schema contains a type that Fory lacks.
pub fn schema_hash(schema: &Schema) -> Result<i64> {
    add_fields(HASH_SEED, schema)
}

fn add_fields(hash: i64, schema: &Schema) -> Result<i64> {
    let mut fields = schema.fields().iter();
    fields.try_fold(hash, |hash, field| add_field(hash, field.name(), field.data_type()))
}

fn add_field(hash: i64, name: &str, data_type: &DataType) -> Result<i64> {
    add_type(hash, data_type).map_err(|error| error.in_field(name))
}

fn add_type(hash: i64, data_type: &DataType) -> Result<i64> {
    let hash = hash_step(hash, require_type_id(data_type)?);
    match data_type {
        DataType::List(item) => add_field(hash, ITEM, item.data_type()),
        DataType::Map(key, value) => {
            add_field(add_field(hash, KEY, key.data_type())?, VALUE, value.data_type())
        }
        DataType::Struct(schema) => add_fields(hash, schema),
        _ => Ok(hash),
    }
}
