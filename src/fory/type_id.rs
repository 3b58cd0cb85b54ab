//! Converts between data types and Fory's type ids, with an error for any that the other side
//! lacks.

use alloc::string::ToString;

use crate::error::{Error, ErrorKind, Result};
use crate::format::fory::type_id;
use crate::schema::{DataType, PLAIN_TYPES};

// Fory's schema codecs know these two, but its row writers have no dependable value for either.
const FLOAT16_ID: u8 = 17;
const DECIMAL_ID: u8 = 40;

/// The segments that an error's field path uses for a list's item and for a map's key and value.
pub(super) const ITEM: &str = "[]";
pub(super) const KEY: &str = "[].key";
pub(super) const VALUE: &str = "[].value";

/// Returns the [`type_id`] of a type, or an error that names the type if Fory lacks it.
pub(super) fn require_type_id(data_type: &DataType) -> Result<u8> {
    type_id(data_type).ok_or_else(|| unsupported(data_type))
}

/// The type for an id other than those of list, map and struct.
pub(super) fn leaf_type(id: u8) -> Result<DataType> {
    // `timestamp` comes before `timestamptz`, which has the same id.
    let mut leaves = PLAIN_TYPES.into_iter().map(|(_, leaf)| leaf);
    leaves.find(|leaf| type_id(leaf) == Some(id)).ok_or_else(|| match id {
        FLOAT16_ID => unsupported("float16"),
        DECIMAL_ID => unsupported("decimal"),
        _ => Error::invalid_schema(alloc::format!("{id} is not the id of a Fory row type")),
    })
}

pub(super) fn unsupported(type_name: impl ToString) -> Error {
    ErrorKind::UnsupportedType { format: "a Fory row", type_name: type_name.to_string().into() }
        .into()
}
