//! The row formats that can be named on the command line, behind one type.

use std::collections::HashMap;

use clap::ValueEnum;
use tupleview::explain::Label;
use tupleview::fory::Framer;
use tupleview::{
    Dialect, RowDesc, RowView, Schema, SparkDesc, SparkView, StructView, TupleDesc, TupleOptions,
    TupleView,
};

use crate::failure::{Failure, Result};
use crate::parse::require_fields;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum RowFormat {
    /// A tuple as the published contract describes it
    Tuple,
    /// A tuple as MuduDB writes it
    Mududb,
    /// An Apache Fory row
    Fory,
    /// A Fory row after its schema's 8-byte hash
    ForyFramed,
    /// Spark's UnsafeRow
    Spark,
}

/// The formats that pages hold.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TupleFormat {
    Tuple,
    Mududb,
}

impl TupleFormat {
    pub fn dialect(self) -> Dialect {
        if self == Self::Tuple { Dialect::Contract } else { Dialect::MuduDb }
    }
}

/// The choices in a tuple's layout that schema text does not hold.
#[derive(clap::Args, Default)]
pub struct TupleArgs {
    /// The fixed area is padded to a multiple of 8 bytes (format tuple)
    #[arg(long, requires = "schema")]
    padded: bool,

    /// The nullable fields in the order of their null bits (format mududb)
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "schema")]
    null_bits: Option<Vec<String>>,
}

impl TupleArgs {
    pub fn describe(&self, schema: &Schema, dialect: Dialect) -> Result<TupleDesc> {
        let mut options = TupleOptions::new().dialect(dialect).padded(self.padded);
        if let Some(names) = &self.null_bits {
            require_fields(schema, names.iter().map(String::as_str))?;
            let bits: HashMap<_, _> = names.iter().map(String::as_str).zip(0..).collect();
            let bit = |name| bits.get(name).copied();
            options = options.null_bits(schema.fields().iter().map(|field| bit(field.name())));
        }
        TupleDesc::with_options(schema, &options).map_err(Failure::usage)
    }
}

#[derive(Clone)]
pub enum Codec {
    Tuple(TupleDesc),
    Fory(RowDesc),
    Framed(Framer),
    Spark(SparkDesc),
}

impl Codec {
    pub fn new(schema: &Schema, format: RowFormat, tuple: &TupleArgs) -> Result<Self> {
        let is_tuple = matches!(format, RowFormat::Tuple | RowFormat::Mududb);
        if !is_tuple && (tuple.padded || tuple.null_bits.is_some()) {
            return Err(Failure::usage(
                "--padded and --null-bits are for tuples, not Fory or Spark rows",
            ));
        }
        let fory = || RowDesc::new(schema).map_err(Failure::usage);
        Ok(match format {
            RowFormat::Tuple => Self::Tuple(tuple.describe(schema, Dialect::Contract)?),
            RowFormat::Mududb => Self::Tuple(tuple.describe(schema, Dialect::MuduDb)?),
            RowFormat::Fory => Self::Fory(fory()?),
            RowFormat::ForyFramed => Self::Framed(Framer::new(&fory()?)),
            RowFormat::Spark => Self::Spark(SparkDesc::new(schema).map_err(Failure::usage)?),
        })
    }

    pub fn explain(&self, bytes: &[u8], visit: impl FnMut(Label<'_>)) -> tupleview::Result<()> {
        match self {
            Self::Tuple(desc) => desc.explain(bytes, visit),
            Self::Fory(desc) => desc.explain(bytes, visit),
            Self::Spark(desc) => desc.explain(bytes, visit),
            Self::Framed(framer) => framer.explain(bytes, visit),
        }
    }

    /// Validates `bytes` at all levels.
    pub fn view<'a>(&'a self, bytes: &'a [u8]) -> tupleview::Result<StructView<'a>> {
        let view = match self {
            Self::Tuple(desc) => TupleView::new(desc, bytes)?.as_struct(),
            Self::Fory(desc) => RowView::new(desc, bytes)?.as_struct(),
            Self::Spark(desc) => SparkView::new(desc, bytes)?.as_struct(),
            Self::Framed(framer) => framer.view(bytes)?.as_struct(),
        };
        view.verify().map(|()| view)
    }
}
