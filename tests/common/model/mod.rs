//! A slow, plain model of every format, and the properties that hold the library to it.
//!
//! The seeded property tests and the fuzz targets both run [`properties`], so each takes its random
//! choices from a string of bytes. The model shares nothing with the library but its schema types.

#![allow(dead_code, reason = "each test binary and fuzz target uses its own part")]

mod bridge;
mod building;
mod decode;
pub mod encode;
mod evolution;
pub mod generate;
mod geometry;
pub mod keys;
#[cfg(feature = "std")]
pub mod pages;
pub mod properties;
mod reading;
pub mod rules;
mod splicing;

#[allow(unused_imports, reason = "only a fuzz target uses them")]
pub use reading::{agree, is_valid};
use tupleview::{Dialect, RowDesc, Schema, SparkDesc, TupleDesc, TupleOptions};

/// The format of a whole record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Contract,
    MuduDb,
    Fory,
    Spark,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Contract, Self::MuduDb, Self::Fory, Self::Spark];

    pub fn is_tuple(self) -> bool {
        matches!(self, Self::Contract | Self::MuduDb)
    }

    /// That of the lists, maps and structs inside.
    fn nested(self) -> Self {
        if self == Self::Contract { Self::Fory } else { self }
    }
}

/// All that decides how a record is laid out.
#[derive(Clone, Debug)]
pub struct Subject {
    pub kind: Kind,
    pub schema: Schema,
    pub padded: bool,
    /// Each field's null bit in a tuple.
    pub null_bits: Vec<Option<u32>>,
}

impl Subject {
    /// With no padding, and null bits in schema order.
    pub fn plain(kind: Kind, schema: Schema) -> Self {
        let mut bits = 0..;
        let null_bits =
            schema.fields().iter().map(|field| field.is_nullable().then(|| bits.next()).flatten());
        Self { kind, padded: false, null_bits: null_bits.collect(), schema }
    }

    pub fn tuple_desc(&self) -> TupleDesc {
        let dialect = if self.kind == Kind::MuduDb { Dialect::MuduDb } else { Dialect::Contract };
        let options = TupleOptions::new().dialect(dialect).padded(self.padded);
        TupleDesc::with_options(&self.schema, &options.null_bits(self.null_bits.clone())).unwrap()
    }

    pub fn row_desc(&self) -> RowDesc {
        RowDesc::new(&self.schema).unwrap()
    }

    pub fn spark_desc(&self) -> SparkDesc {
        SparkDesc::new(&self.schema).unwrap()
    }
}

/// An owned value, whose type its schema gives.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Null,
    /// Any scalar of up to 16 bytes, as the integer that is stored. Floats and `u128` are their bits.
    Number(i128),
    Text(String),
    Binary(Vec<u8>),
    List(Vec<Datum>),
    Map(Vec<Datum>, Vec<Datum>),
    Struct(Vec<Datum>),
    /// A list, map or struct whose own level breaks a rule.
    Invalid,
}

impl Datum {
    fn is_valid_throughout(&self) -> bool {
        match self {
            Self::Invalid => false,
            Self::List(items) | Self::Struct(items) => items.iter().all(Self::is_valid_throughout),
            Self::Map(keys, values) => keys.iter().chain(values).all(Self::is_valid_throughout),
            _ => true,
        }
    }
}
