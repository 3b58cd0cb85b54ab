//! Fory's numbers for types.

use alloc::string::ToString;

use crate::error::{Error, ErrorKind, Result};
use crate::schema::DataType;

pub(crate) const LIST_ID: u8 = 22;
pub(crate) const MAP_ID: u8 = 24;
pub(crate) const STRUCT_ID: u8 = 27;
// Fory's schema codecs know these two, but its row writers have no dependable value for either.
const FLOAT16_ID: u8 = 17;
const DECIMAL_ID: u8 = 40;

/// How an error's field path steps into the children of a list and a map.
pub(super) const ITEM: &str = "[]";
pub(super) const KEY: &str = "[].key";
pub(super) const VALUE: &str = "[].value";

/// The types without children that an id can be read as.
const LEAF_TYPES: [DataType; 12] = [
    DataType::Bool,
    DataType::I8,
    DataType::I16,
    DataType::I32,
    DataType::I64,
    DataType::F32,
    DataType::F64,
    DataType::Text,
    DataType::Duration,
    DataType::Timestamp,
    DataType::Date,
    DataType::Binary,
];

/// The id of a type, whatever its children are, or `None` where Fory lacks the type.
pub(crate) const fn type_id(data_type: &DataType) -> Option<u8> {
    Some(match data_type {
        DataType::Bool => 1,
        DataType::I8 => 2,
        DataType::I16 => 3,
        DataType::I32 => 4,
        DataType::I64 => 6,
        DataType::F32 => 19,
        DataType::F64 => 20,
        DataType::Text => 21,
        DataType::Duration => 37,
        DataType::Timestamp | DataType::TimestampTz => 38,
        DataType::Date => 39,
        DataType::Binary => 41,
        DataType::List(_) => LIST_ID,
        DataType::Map(..) => MAP_ID,
        DataType::Struct(_) => STRUCT_ID,
        _ => return None,
    })
}

/// As [`type_id`], with an error that names the type.
pub(super) fn require_type_id(data_type: &DataType) -> Result<u8> {
    type_id(data_type).ok_or_else(|| unsupported(data_type))
}

/// The type for an id other than those of list, map and struct.
pub(super) fn leaf_type(id: u8) -> Result<DataType> {
    LEAF_TYPES.into_iter().find(|leaf| type_id(leaf) == Some(id)).ok_or_else(|| match id {
        FLOAT16_ID => unsupported("float16"),
        DECIMAL_ID => unsupported("decimal"),
        _ => Error::invalid_schema(alloc::format!("{id} is not the id of a Fory row type")),
    })
}

pub(super) fn unsupported(type_name: impl ToString) -> Error {
    ErrorKind::UnsupportedType { format: "a Fory row", type_name: type_name.to_string().into() }
        .into()
}
