//! Columns as MuduDB types them: its names and numbers for types, and its order of fields.

use serde::Deserialize;

use crate::error::{Error, ErrorKind, Result};
use crate::{DataType, Field, FieldType};

/// The declared length of SQL's `TEXT`.
const TEXT_LENGTH: u32 = 65536;
const TIME_PRECISION: u8 = 6;

/// A column definition: a [`Field`], plus the length or precision that SQL declares for it. A
/// table's layout and schema hash depend on these parameters.
///
/// When a plain `Field` is converted, a text field becomes `TEXT`, and a field of a time type gets
/// precision 6. [`TableDesc`](super::TableDesc) has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct ColumnDef {
    pub(super) field: Field,
    /// The type's parameters, spelled exactly as MuduDB spells them, because it hashes this text.
    pub(super) parameters: String,
    /// The precision of a time type, or 0 for any other type.
    precision: u8,
}

impl ColumnDef {
    /// Defines a `VARCHAR(length)` or `CHAR(length)` column.
    pub fn varchar(name: impl Into<String>, length: u32, nullable: bool) -> Self {
        let field = Field::new(name, FieldType::new(DataType::Text, nullable));
        Self { field, parameters: spell(&[("length", length)]), precision: 0 }
    }

    /// Defines a `TIME(precision)`, `TIMESTAMP(precision)` or `TIMESTAMPTZ(precision)` column,
    /// according to the type of `field`.
    ///
    /// # Errors
    /// Fails if `field` does not have one of these three types.
    pub fn with_precision(field: Field, precision: u8) -> Result<Self> {
        if !is_time(field.data_type()) {
            let error = Error::invalid_input("only the time types take a precision");
            return Err(error.in_field(field.name()));
        }
        Ok(Self::timed(field, precision))
    }

    fn timed(field: Field, precision: u8) -> Self {
        Self { field, parameters: spell(&[("precision", precision.into())]), precision }
    }

    /// Builds a column from the type name and the parameters that the catalog stores.
    pub(super) fn stored(name: &str, kind: &str, parameters: &str, nullable: bool) -> Result<Self> {
        #[derive(Deserialize)]
        struct Digits {
            precision: u8,
            #[serde(default)]
            scale: u8,
        }
        let digits = || {
            serde_json::from_str::<Digits>(parameters).map_err(|_| {
                Error::corrupt(format!("the parameters of {kind} give no precision")).in_field(name)
            })
        };
        let data_type = match KINDS.iter().find(|known| known.name == kind) {
            Some(Kind { example: DataType::Decimal { .. }, .. }) => digits()
                .map(|Digits { precision, scale }| DataType::Decimal { precision, scale })?,
            Some(known) => known.example.clone(),
            None => {
                let why = format!("a column of the type {kind:?}");
                return Err(Error::from(ErrorKind::Unsupported(why.into())).in_field(name));
            }
        };
        let precision = if is_time(&data_type) { digits()?.precision } else { 0 };
        let field = Field::new(name, FieldType::new(data_type, nullable));
        Ok(Self { field, parameters: parameters.into(), precision })
    }

    /// Returns MuduDB's id for the type, or `None` for a list or a struct, because it is not known
    /// how MuduDB hashes those types.
    pub(super) fn type_id(&self) -> Option<u32> {
        position_of(self.field.data_type()).map(|position| KINDS[position].id)
    }

    /// Returns a sort key that orders columns the way MuduDB orders their types.
    fn rank(&self) -> Vec<usize> {
        let (mut rank, mut data_type) = (Vec::new(), self.field.data_type());
        while let DataType::List(item) = data_type {
            rank.push(LIST_RANK);
            data_type = item.data_type();
        }
        rank.extend(match data_type {
            DataType::Struct(members) => [LIST_RANK + 1, members.len(), 0],
            DataType::Binary => [LIST_RANK + 2, 0, 0],
            other => {
                let (precision, scale) = match *other {
                    DataType::Decimal { precision, scale } => (precision, scale),
                    _ => (self.precision, 0),
                };
                // A type that MuduDB lacks is refused once the fields are sorted.
                [position_of(other).unwrap_or(0), precision.into(), scale.into()]
            }
        });
        rank
    }
}

impl From<Field> for ColumnDef {
    fn from(field: Field) -> Self {
        let parameters = match *field.data_type() {
            DataType::Text => spell(&[("length", TEXT_LENGTH)]),
            DataType::Decimal { precision, scale } => {
                spell(&[("precision", precision.into()), ("scale", scale.into())])
            }
            ref other if is_time(other) => return Self::timed(field, TIME_PRECISION),
            _ => String::new(),
        };
        Self { field, parameters, precision: 0 }
    }
}

impl From<&Field> for ColumnDef {
    fn from(field: &Field) -> Self {
        field.clone().into()
    }
}

fn is_time(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Time | DataType::Timestamp | DataType::TimestampTz)
}

fn spell(parameters: &[(&str, u32)]) -> String {
    let lines: Vec<_> =
        parameters.iter().map(|(name, value)| format!("  \"{name}\": {value}")).collect();
    format!("{{\n{}\n}}", lines.join(",\n"))
}

struct Kind {
    name: &'static str,
    id: u32,
    example: DataType,
}

/// In order of rank. Lists and then structs rank between the last two.
static KINDS: [Kind; 13] = [
    Kind { name: "I32", id: 0, example: DataType::I32 },
    Kind { name: "I64", id: 1, example: DataType::I64 },
    Kind { name: "F32", id: 2, example: DataType::F32 },
    Kind { name: "F64", id: 3, example: DataType::F64 },
    Kind { name: "U128", id: 5, example: DataType::U128 },
    Kind { name: "I128", id: 6, example: DataType::I128 },
    Kind { name: "Numeric", id: 7, example: DataType::Decimal { precision: 38, scale: 0 } },
    Kind { name: "Date", id: 8, example: DataType::Date },
    Kind { name: "Time", id: 9, example: DataType::Time },
    Kind { name: "Timestamp", id: 10, example: DataType::Timestamp },
    Kind { name: "TimestampTz", id: 11, example: DataType::TimestampTz },
    Kind { name: "String", id: 4, example: DataType::Text },
    Kind { name: "Binary", id: 1003, example: DataType::Binary },
];
const LIST_RANK: usize = KINDS.len() - 1;

fn position_of(data_type: &DataType) -> Option<usize> {
    use std::mem::discriminant;
    KINDS.iter().position(|kind| discriminant(&kind.example) == discriminant(data_type))
}

/// Returns the indexes of `columns` in the order in which they are stored.
///
/// This must be MuduDB's exchange sort. Any other sort would order ties differently, and the schema
/// hash would not catch the mistake, because tied columns mostly have the same type.
pub(super) fn stored_order(columns: &[ColumnDef]) -> Vec<usize> {
    let ranks: Vec<_> = columns.iter().map(ColumnDef::rank).collect();
    let mut order: Vec<_> = (0..columns.len()).collect();
    for i in 0..order.len() {
        for j in i + 1..order.len() {
            if ranks[order[i]] > ranks[order[j]] {
                order.swap(i, j);
            }
        }
    }
    order
}
