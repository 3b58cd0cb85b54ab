//! Converts our types to Arrow's, and Arrow's types to ours.

use std::sync::Arc;

use arrow_schema::{DataType as ArrowType, Field as ArrowField, Schema as ArrowSchema, TimeUnit};

use crate::error::{Error, ErrorKind, Result};
use crate::limits::MAX_NAME_BYTES;
use crate::schema::check_growth;
use crate::{DataType, Decimal, Field, FieldType, Schema};

/// The metadata key under which a field records our type, if its Arrow type is only a stand-in.
const TYPE_KEY: &str = "tupleview.type";
const LONGEST_SPELLING: usize = "binary(4294967295)".len();

const EXTENSION_KEY: &str = arrow_schema::extension::EXTENSION_TYPE_NAME_KEY;
const UUID: &str = "arrow.uuid";
const JSON: &str = "arrow.json";
/// The most characters of an extension type's name that a message shows.
const LONGEST_EXTENSION_NAME: usize = 100;

/// A wider `binary(n)` is exported as `Binary`, in which a NULL does not take `n` bytes.
pub(super) const WIDEST_FIXED_BINARY: u32 = 256;

/// Without a zone database, arrow-rs can neither print nor cast a zone named "UTC".
const UTC: &str = "+00:00";

/// Returns the Arrow schema of the batches that rows of `schema` are converted to. It takes time
/// linear in the size of the schema.
///
/// Arrow has no 128-bit integers, so they are exported as decimal text. The field's metadata
/// records the original type under the key `tupleview.type`, so [`from_arrow_schema`] returns
/// exactly `schema` again.
///
/// ```
/// use arrow_schema::DataType;
/// use tupleview::arrow::{from_arrow_schema, to_arrow_schema};
///
/// let schema = "id:u128, price:decimal(9,2)?".parse()?;
/// let arrow = to_arrow_schema(&schema);
/// assert_eq!(arrow.field(0).data_type(), &DataType::Utf8);
/// assert_eq!(arrow.field(1).data_type(), &DataType::Decimal128(9, 2));
/// assert_eq!(from_arrow_schema(&arrow)?, schema);
/// # Ok::<(), tupleview::Error>(())
/// ```
pub fn to_arrow_schema(schema: &Schema) -> ArrowSchema {
    ArrowSchema::new(to_arrow_fields(schema))
}

fn to_arrow_fields(schema: &Schema) -> arrow_schema::Fields {
    schema.fields().iter().map(|field| to_arrow_field(field.name(), field.field_type())).collect()
}

fn to_arrow_field(name: &str, field_type: &FieldType) -> ArrowField {
    let field = |arrow_type| ArrowField::new(name, arrow_type, field_type.is_nullable());
    let stand_in = |arrow_type| {
        field(arrow_type).with_metadata([(TYPE_KEY, field_type.data_type().to_string())])
    };
    field(match field_type.data_type() {
        DataType::I128 | DataType::U128 => return stand_in(ArrowType::Utf8),
        &DataType::FixedBinary(len) if len > WIDEST_FIXED_BINARY => {
            return stand_in(ArrowType::Binary);
        }
        DataType::Uuid => {
            return field(ArrowType::FixedSizeBinary(16)).with_metadata([(EXTENSION_KEY, UUID)]);
        }
        DataType::Bool => ArrowType::Boolean,
        DataType::I8 => ArrowType::Int8,
        DataType::I16 => ArrowType::Int16,
        DataType::I32 => ArrowType::Int32,
        DataType::I64 => ArrowType::Int64,
        DataType::U8 => ArrowType::UInt8,
        DataType::U16 => ArrowType::UInt16,
        DataType::U32 => ArrowType::UInt32,
        DataType::U64 => ArrowType::UInt64,
        DataType::F32 => ArrowType::Float32,
        DataType::F64 => ArrowType::Float64,
        &DataType::Decimal { precision, scale } => ArrowType::Decimal128(precision, scale as i8),
        DataType::Date => ArrowType::Date32,
        DataType::Time => ArrowType::Time64(TimeUnit::Microsecond),
        DataType::Timestamp => ArrowType::Timestamp(TimeUnit::Microsecond, None),
        DataType::TimestampTz => ArrowType::Timestamp(TimeUnit::Microsecond, Some(UTC.into())),
        DataType::TimestampNs => ArrowType::Timestamp(TimeUnit::Nanosecond, None),
        DataType::TimestampTzNs => ArrowType::Timestamp(TimeUnit::Nanosecond, Some(UTC.into())),
        DataType::Duration => ArrowType::Duration(TimeUnit::Microsecond),
        DataType::DurationNs => ArrowType::Duration(TimeUnit::Nanosecond),
        DataType::Text => ArrowType::Utf8,
        DataType::Binary => ArrowType::Binary,
        &DataType::FixedBinary(len) => ArrowType::FixedSizeBinary(len as i32),
        DataType::List(item) => ArrowType::List(Arc::new(to_arrow_field("item", item))),
        DataType::FixedList(item, len) => {
            ArrowType::FixedSizeList(Arc::new(to_arrow_field("item", item)), *len as i32)
        }
        DataType::Map(key, value) => {
            let entry = vec![to_arrow_field("key", key), to_arrow_field("value", value)];
            ArrowType::Map(Arc::new(ArrowField::new_struct("entries", entry, false)), false)
        }
        DataType::Struct(schema) => ArrowType::Struct(to_arrow_fields(schema)),
    })
}

/// Returns a schema that can hold the batches of an Arrow schema, in O(n log n) for n fields.
/// [`to_arrow_schema`] has an example.
///
/// Encodings (dictionary, run-end, large, view) do not affect the resulting type. A timestamp with
/// any time zone becomes `timestamptz`, and Arrow's `Null` becomes `text?`. A `FixedSizeList`
/// becomes `list<T,n>`, and `arrow.uuid` becomes `uuid`. A timestamp or a duration in nanoseconds
/// keeps that unit, and all other times are stored in microseconds.
///
/// A value that the resulting type cannot hold is refused when its row is converted. Examples are a
/// time of day that is not a whole number of microseconds, and a decimal with 39 digits.
///
/// # Errors
/// Fails if the schema has a union, an interval, an extension type other than `arrow.uuid` and
/// `arrow.json`, or a repeated name, or if it exceeds the [`limits`](crate::limits). The error
/// names the field.
pub fn from_arrow_schema(schema: &ArrowSchema) -> Result<Schema> {
    Inference::default().schema(schema.fields(), 0)
}

/// Checks the limits while it converts. Arrow fields can be shared, so a schema that is small in
/// memory can expand to a huge tree.
#[derive(Default)]
struct Inference {
    fields: usize,
    name_bytes: usize,
}

impl Inference {
    fn schema(&mut self, fields: &arrow_schema::Fields, depth: usize) -> Result<Schema> {
        let fields = fields.iter().map(|field| {
            self.name_bytes += field.name().len();
            if self.name_bytes > MAX_NAME_BYTES {
                return Err(Error::limit("bytes of field names", MAX_NAME_BYTES));
            }
            let field_type = self.field_type(field, depth);
            Ok(Field::new(field.name(), field_type.map_err(|error| error.in_field(field.name()))?))
        });
        Schema::new(fields.collect::<Result<Vec<_>>>()?)
    }

    fn field_type(&mut self, field: &ArrowField, depth: usize) -> Result<FieldType> {
        self.fields += 1;
        check_growth(self.fields, depth)?;
        check_extension(field)?;
        let arrow_type = value_type(field.data_type());
        let data_type = match (self.data_type(arrow_type, depth)?, spelled_type(field)) {
            (DataType::Text, Some(spelled @ (DataType::I128 | DataType::U128)))
            | (DataType::Binary, Some(spelled @ DataType::FixedBinary(_))) => spelled,
            (DataType::FixedBinary(16), _) if field.extension_type_name() == Some(UUID) => {
                DataType::Uuid
            }
            // Ignore metadata that does not fit the type: other programs keep a field's metadata
            // when they change its type.
            (inferred, _) => inferred,
        };
        Ok(FieldType::new(data_type, field.is_nullable() || arrow_type.is_null()))
    }

    fn data_type(&mut self, arrow_type: &ArrowType, depth: usize) -> Result<DataType> {
        use ArrowType::*;
        let mut item = |field: &ArrowField, path: &str| {
            self.field_type(field, depth + 1).map_err(|error| error.in_field(path))
        };
        Ok(match arrow_type {
            Boolean => DataType::Bool,
            Int8 => DataType::I8,
            Int16 => DataType::I16,
            Int32 => DataType::I32,
            Int64 => DataType::I64,
            UInt8 => DataType::U8,
            UInt16 => DataType::U16,
            UInt32 => DataType::U32,
            UInt64 => DataType::U64,
            Float16 | Float32 => DataType::F32,
            Float64 => DataType::F64,
            &(Decimal32(precision, scale)
            | Decimal64(precision, scale)
            | Decimal128(precision, scale)
            | Decimal256(precision, scale)) => decimal(precision, scale),
            Date32 | Date64 => DataType::Date,
            Time32(_) | Time64(_) => DataType::Time,
            Timestamp(TimeUnit::Nanosecond, zone) if is_zoned(zone) => DataType::TimestampTzNs,
            Timestamp(TimeUnit::Nanosecond, _) => DataType::TimestampNs,
            Timestamp(_, zone) if is_zoned(zone) => DataType::TimestampTz,
            Timestamp(..) => DataType::Timestamp,
            Duration(TimeUnit::Nanosecond) => DataType::DurationNs,
            Duration(_) => DataType::Duration,
            Null | Utf8 | LargeUtf8 | Utf8View => DataType::Text,
            Binary | LargeBinary | BinaryView | FixedSizeBinary(0) => DataType::Binary,
            &FixedSizeBinary(len @ 1..) => DataType::FixedBinary(len as u32),
            &FixedSizeList(ref field, len @ 1..) => {
                DataType::fixed_list(item(field, "[]")?, len as u32)
            }
            List(field)
            | LargeList(field)
            | ListView(field)
            | LargeListView(field)
            | FixedSizeList(field, _) => DataType::list(item(field, "[]")?),
            Map(entry, _) => match entry.data_type() {
                Struct(entry) if entry.len() == 2 => {
                    // Arrow allows no NULL key, whatever the field says.
                    let key = item(&entry[0], "[].key")?.data_type().clone();
                    DataType::map(key, item(&entry[1], "[].value")?)
                }
                _ => return Err(Error::invalid_schema("a map's entry needs a key and a value")),
            },
            Struct(fields) => DataType::Struct(self.schema(fields, depth + 1)?),
            other => {
                let type_name = describe(other).into();
                return Err(ErrorKind::UnsupportedType { format: "a row", type_name }.into());
            }
        })
    }
}

/// Refuses a field if it, or the values that it encodes, has an extension type that we do not know.
/// The storage of such a type can mislead: a period, for example, is stored as a bare integer.
pub(super) fn check_extension(field: &ArrowField) -> Result<()> {
    let layers = std::iter::successors(Some(field), |field| {
        let mut arrow_type = field.data_type();
        while let ArrowType::Dictionary(_, values) = arrow_type {
            arrow_type = values;
        }
        if let ArrowType::RunEndEncoded(_, values) = arrow_type { Some(&**values) } else { None }
    });
    let mut names = layers.filter_map(ArrowField::extension_type_name);
    let Some(name) = names.find(|&name| name != UUID && name != JSON) else { return Ok(()) };
    let name: String = name.chars().take(LONGEST_EXTENSION_NAME).collect();
    let why = format!(
        "the Arrow extension type {name:?}, whose meaning would be lost; convert the column to a \
         plain type first, such as text, a timestamp or a flat list"
    );
    Err(ErrorKind::Unsupported(why.into()).into())
}

/// What a dictionary or a run-end encoding holds.
fn value_type(mut arrow_type: &ArrowType) -> &ArrowType {
    loop {
        arrow_type = match arrow_type {
            ArrowType::Dictionary(_, values) => values,
            ArrowType::RunEndEncoded(_, values) => values.data_type(),
            plain => return plain,
        };
    }
}

fn spelled_type(field: &ArrowField) -> Option<DataType> {
    let spelling = field.metadata().get(TYPE_KEY)?;
    if spelling.len() > LONGEST_SPELLING { None } else { spelling.parse().ok() }
}

/// Returns the decimal type for an Arrow decimal, whose scale may be negative or larger than its
/// precision.
fn decimal(precision: u8, scale: i8) -> DataType {
    let places = scale.max(0).unsigned_abs();
    let digits = precision.saturating_add(scale.min(0).unsigned_abs()).max(places);
    DataType::Decimal {
        precision: digits.min(Decimal::MAX_DIGITS),
        scale: places.min(Decimal::MAX_DIGITS),
    }
}

/// Whether a timestamp has a zone. In Arrow's format, an empty zone means that there is none.
pub(super) fn is_zoned(zone: &Option<Arc<str>>) -> bool {
    zone.as_deref().is_some_and(|zone| !zone.is_empty())
}

/// An Arrow type for a message. It leaves out what a nested type holds, which can be of any size.
pub(super) fn describe(arrow_type: &ArrowType) -> String {
    match arrow_type {
        ArrowType::Struct(_) => "Arrow's Struct".into(),
        ArrowType::Map(..) => "Arrow's Map".into(),
        ArrowType::Union(..) => "Arrow's Union".into(),
        list if list.is_nested() => "Arrow's List".into(),
        scalar => format!("Arrow's {scalar}"),
    }
}
