//! Schemas to and from the bytes that Fory's Java, Python and Go libraries exchange.
//!
//! ```text
//! schema = version fields
//! fields = varint(count) field*
//! field  = header [varint(name length - 15)] name type
//! type   = id | list-id field | map-id field field | struct-id fields
//! ```

use alloc::string::String;
use alloc::vec::Vec;

use super::name;
use super::type_id::{ITEM, KEY, VALUE, leaf_type, require_type_id, unsupported};
use crate::error::{Error, ErrorKind, Result};
use crate::format::fory::{LIST_ID, MAP_ID, STRUCT_ID};
use crate::limits::{MAX_NAME_BYTES, MAX_SCHEMA_BYTES};
use crate::schema::{DataType, Field, FieldType, Schema, check_growth};

const VERSION: u8 = 1;

// The parts of a field's header byte.
const ENCODING_MASK: u8 = 0b11;
const LENGTH_SHIFT: u8 = 2;
const NULLABLE: u8 = 1 << 6;
const RESERVED: u8 = 1 << 7;
/// The length of the longest name whose length fits in the header. When the header's length code
/// has this value, a varint with the rest of the length follows.
const SHORT_NAME: u8 = 0b1111;

/// The size of the smallest field: a header, one byte of name and a type id.
const MIN_FIELD_BYTES: usize = 3;
const VARINT_MORE: u8 = 0x80;

/// Encodes a schema as Fory does, byte for byte, in time linear in its fields and names.
///
/// Fory's schemas cannot tell `timestamptz` from `timestamp`, and their map values are always
/// nullable. So [`schema_from_bytes`] reads a `timestamptz` back as a `timestamp`, and every map
/// value as nullable.
///
/// ```
/// use tupleview::fory::{schema_from_bytes, schema_to_bytes};
///
/// let schema = "id:i64".parse()?;
/// let bytes = schema_to_bytes(&schema)?;
/// assert_eq!(bytes, [1, 1, 0x05, 0xa0, 0x60, 6]);
/// assert_eq!(schema_from_bytes(&bytes)?, schema);
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Errors
/// Fails if the schema has a type that Fory lacks, a nullable map key or an empty field name. The
/// error names the field.
pub fn schema_to_bytes(schema: &Schema) -> Result<Vec<u8>> {
    let mut out = alloc::vec![VERSION];
    write_fields(&mut out, schema)?;
    Ok(out)
}

/// Decodes a schema from Fory's schema bytes, in O(n log n) for n bytes. The bytes may be
/// untrusted.
///
/// Bytes after the schema are ignored, as in Fory. A map's key is never nullable and its value
/// always is, whatever the bytes say.
///
/// ```
/// use tupleview::fory::schema_from_bytes;
///
/// assert_eq!(schema_from_bytes(&[1, 1, 0x45, 0xa0, 0x60, 21])?.to_string(), "id:text?");
/// let float16 = schema_from_bytes(&[1, 1, 0x45, 0xa0, 0x60, 17]).unwrap_err();
/// assert_eq!((float16.field(), float16.offset()), (Some("id"), Some(5)));
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Errors
/// Fails if the bytes are truncated or malformed or have an unknown version, if a field is a
/// decimal or a float16, if a name is repeated or empty, or if the schema exceeds the
/// [`limits`](crate::limits). The error gives the field and the byte offset.
pub fn schema_from_bytes(bytes: &[u8]) -> Result<Schema> {
    if bytes.len() > MAX_SCHEMA_BYTES {
        return Err(Error::limit("bytes in a schema", MAX_SCHEMA_BYTES).at(MAX_SCHEMA_BYTES));
    }
    let mut reader = Reader { bytes, position: 0, fields: 0, name_bytes: 0 };
    match reader.byte()? {
        VERSION => reader.fields(0),
        found => Err(Error::from(ErrorKind::UnsupportedFormatVersion {
            format: "Fory schema",
            found: found.into(),
            supported: &[VERSION as u32],
        })
        .at(0)),
    }
}

fn write_fields(out: &mut Vec<u8>, schema: &Schema) -> Result<()> {
    write_varint(out, schema.len());
    for (index, field) in schema.fields().iter().enumerate() {
        if field.name().is_empty() {
            let why = alloc::format!("Fory cannot write the empty name of field {index}");
            return Err(Error::invalid_schema(why));
        }
        write_field(out, field.name(), field.is_nullable(), field.data_type())
            .map_err(|error| error.in_field(field.name()))?;
    }
    Ok(())
}

fn write_field(out: &mut Vec<u8>, name: &str, nullable: bool, data_type: &DataType) -> Result<()> {
    let (encoding, encoded) = name::encode(name);
    let length_code = (encoded.len() - 1).min(SHORT_NAME.into()) as u8;
    out.push(encoding | length_code << LENGTH_SHIFT | if nullable { NULLABLE } else { 0 });
    if length_code == SHORT_NAME {
        write_varint(out, encoded.len() - usize::from(SHORT_NAME));
    }
    out.extend(encoded);
    write_type(out, data_type)
}

fn write_type(out: &mut Vec<u8>, data_type: &DataType) -> Result<()> {
    out.push(require_type_id(data_type)?);
    let mut child = |name, path, nullable, child: &FieldType| {
        write_field(out, name, nullable, child.data_type()).map_err(|error| error.in_field(path))
    };
    match data_type {
        DataType::List(item) => child("item", ITEM, item.is_nullable(), item),
        DataType::Map(key, _) if key.is_nullable() => Err(unsupported("a nullable map key")),
        DataType::Map(key, value) => {
            child("key", KEY, false, key)?;
            child("value", VALUE, true, value)
        }
        DataType::Struct(schema) => write_fields(out, schema),
        _ => Ok(()),
    }
}

fn write_varint(out: &mut Vec<u8>, mut value: usize) {
    while value >= VARINT_MORE.into() {
        out.push(value as u8 | VARINT_MORE);
        value >>= 7;
    }
    out.push(value as u8);
}

struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    /// Fields announced so far, at all levels.
    fields: usize,
    name_bytes: usize,
}

impl<'a> Reader<'a> {
    /// Reads a count and that many fields, which lie inside `depth` containers.
    fn fields(&mut self, depth: usize) -> Result<Schema> {
        let start = self.position;
        let count = self.varint()?;
        let room = self.bytes.len() - self.position;
        if count > room / MIN_FIELD_BYTES {
            let kind = ErrorKind::CountTooLarge { count: count as u64, bytes: room as u64 };
            return Err(Error::from(kind).at(start));
        }
        self.announce(count, depth, start)?;
        let fields = (0..count).map(|_| self.field(depth)).collect::<Result<Vec<_>>>()?;
        Schema::new(fields).map_err(|error| error.at(start))
    }

    fn field(&mut self, depth: usize) -> Result<Field> {
        let start = self.position;
        let (name, nullable) = self.header_and_name()?;
        self.name_bytes += name.len();
        if self.name_bytes > MAX_NAME_BYTES {
            return Err(too_many_name_bytes().at(start));
        }
        let data_type = self.data_type(depth).map_err(|error| error.in_field(&name))?;
        Ok(Field::new(name, FieldType::new(data_type, nullable)))
    }

    /// Reads a list's item or a map's key or value, whose stored name means nothing.
    fn child(&mut self, path: &str, depth: usize) -> Result<(DataType, bool)> {
        self.announce(1, depth, self.position)
            .and_then(|()| self.header_and_name())
            .and_then(|(_, nullable)| Ok((self.data_type(depth)?, nullable)))
            .map_err(|error| error.in_field(path))
    }

    fn data_type(&mut self, depth: usize) -> Result<DataType> {
        let start = self.position;
        let id = self.byte()?;
        if !matches!(id, LIST_ID | MAP_ID | STRUCT_ID) {
            return leaf_type(id).map_err(|error| error.at(start));
        }
        let depth = depth + 1;
        self.announce(0, depth, start)?;
        Ok(match id {
            LIST_ID => {
                let (item, nullable) = self.child(ITEM, depth)?;
                DataType::list(FieldType::new(item, nullable))
            }
            MAP_ID => {
                DataType::map(self.child(KEY, depth)?.0, self.child(VALUE, depth)?.0.nullable())
            }
            _ => DataType::Struct(self.fields(depth)?),
        })
    }

    /// Reads a field's header and name, and returns the name and whether the field is nullable.
    fn header_and_name(&mut self) -> Result<(String, bool)> {
        let start = self.position;
        let header = self.byte()?;
        if header & RESERVED != 0 {
            return Err(Error::invalid_schema("a field's header has its top bit set").at(start));
        }
        let len = match header >> LENGTH_SHIFT & SHORT_NAME {
            SHORT_NAME => self.varint()?.saturating_add(SHORT_NAME.into()),
            length_code => usize::from(length_code) + 1,
        };
        if len > MAX_NAME_BYTES {
            return Err(too_many_name_bytes().at(start));
        }
        let name = name::decode(header & ENCODING_MASK, self.take(len)?);
        match name.map_err(|error| error.at(start))? {
            name if name.is_empty() => Err(Error::invalid_schema("a name is empty").at(start)),
            name => Ok((name, header & NULLABLE != 0)),
        }
    }

    /// Counts `fields` more fields and checks the limits, before any of those fields is read.
    fn announce(&mut self, fields: usize, depth: usize, offset: usize) -> Result<()> {
        self.fields += fields;
        check_growth(self.fields, depth).map_err(|error| error.at(offset))
    }

    fn varint(&mut self) -> Result<usize> {
        let start = self.position;
        let mut value = 0;
        for shift in (0..u32::BITS).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & !VARINT_MORE) << shift;
            if let (0, Ok(value)) = (byte & VARINT_MORE, u32::try_from(value)) {
                return Ok(value as usize);
            }
        }
        Err(Error::invalid_schema("a count or length is wider than 32 bits").at(start))
    }

    fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let end = self.position + len;
        let taken = self.bytes.get(self.position..end);
        self.position = end;
        taken.ok_or_else(|| Error::truncated(end, self.bytes.len()))
    }
}

fn too_many_name_bytes() -> Error {
    Error::limit("bytes of field names", MAX_NAME_BYTES)
}
