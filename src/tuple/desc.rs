//! The names of the types for tuples, and making their descriptors: the dialects and the options.

use alloc::vec::Vec;

use crate::build::Builder;
use crate::error::{Error, ErrorKind, Result};
use crate::format::{TupleFormat, WORD, contract, mududb};
use crate::layout::{Desc, Layout};
use crate::schema::Schema;
use crate::view::{Owned, View};

const ROW_FORMAT_VERSION: u32 = 1;

/// A schema laid out as a tuple: the contract's `TupleBinaryDesc`.
///
/// It derefs to a [`Layout`](crate::Layout), which makes handles and tells where fields lie.
///
/// ```
/// let desc = tupleview::TupleDesc::new(&"id:i64, name:text, email:text?".parse()?)?;
/// assert_eq!((desc.fixed_count(), desc.var_count(), desc.min_tuple_size()), (1, 2, 32));
/// # Ok::<(), tupleview::Error>(())
/// ```
pub type TupleDesc = Desc<TupleFormat>;

/// A validated tuple whose fields can be read in place. The [crate's front page](crate) has an example.
pub type TupleView<'a> = View<'a, TupleFormat>;

/// Writes one tuple after another. The [crate's front page](crate) has an example.
pub type TupleBuilder = Builder<TupleFormat>;

/// A validated tuple over [`Bytes`](bytes::Bytes), cheap to clone and send.
pub type OwnedTuple = Owned<TupleFormat>;

/// Which bytes a tuple has. The published contract and MuduDB's own files differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// The published contract: little-endian, bare text, every type. Nested values are Fory's.
    #[default]
    Contract,
    /// What MuduDB writes: big-endian, text with a length prefix, MuduDB's types only.
    MuduDb,
}

/// The choices of [`TupleDesc::with_options`].
///
/// ```
/// use tupleview::{Dialect, TupleDesc, TupleOptions};
///
/// let options = TupleOptions::new().dialect(Dialect::MuduDb).null_bits([Some(1), None, Some(0)]);
/// let desc = TupleDesc::with_options(&"qty:i32?, total:i64, note:text?".parse()?, &options)?;
/// assert_eq!(desc.fields().next().unwrap().null_bit(), Some(1));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct TupleOptions {
    dialect: Dialect,
    padded: bool,
    null_bits: Option<Vec<Option<u32>>>,
    row_format_version: u32,
}

impl Default for TupleOptions {
    fn default() -> Self {
        Self {
            dialect: Dialect::Contract,
            padded: false,
            null_bits: None,
            row_format_version: ROW_FORMAT_VERSION,
        }
    }
}

impl TupleOptions {
    /// The contract dialect, version 1, with no padding and null bits in schema order.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the dialect.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Pads the fixed area so that the variable area starts at a multiple of 8. Contract dialect only.
    pub fn padded(self, padded: bool) -> Self {
        Self { padded, ..self }
    }

    /// Gives each field's null bit, `None` for a required one. MuduDB dialect only: its tables
    /// number the bits before they sort the fields.
    pub fn null_bits(self, bits: impl IntoIterator<Item = Option<u32>>) -> Self {
        Self { null_bits: Some(bits.into_iter().collect()), ..self }
    }

    /// States the version that the tuples were written in, for an engine that records it.
    pub fn row_format_version(self, row_format_version: u32) -> Self {
        Self { row_format_version, ..self }
    }
}

impl TupleDesc {
    /// Lays out `schema` in the contract dialect, in time linear in its size.
    ///
    /// # Errors
    /// A map key is nullable, or the fixed-length fields pass [their limit](crate::limits::MAX_FIXED_BYTES).
    pub fn new(schema: &Schema) -> Result<Self> {
        Self::with_options(schema, &TupleOptions::new())
    }

    /// Lays out `schema` in MuduDB's dialect, with fields and null bits in the order given.
    ///
    /// # Errors
    /// MuduDB has no such type; the error names the field.
    pub fn mududb(schema: &Schema) -> Result<Self> {
        Self::with_options(schema, &TupleOptions::new().dialect(Dialect::MuduDb))
    }

    /// Lays out `schema` as `options` say.
    ///
    /// # Errors
    /// Those of [`new`](Self::new) and [`mududb`](Self::mududb), an option that the dialect lacks,
    /// null bits that do not number the nullable fields from 0, or a version other than 1.
    pub fn with_options(schema: &Schema, options: &TupleOptions) -> Result<Self> {
        if options.row_format_version != ROW_FORMAT_VERSION {
            let (found, supported) = (options.row_format_version, &[ROW_FORMAT_VERSION]);
            return Err(
                ErrorKind::UnsupportedFormatVersion { format: "tuple", found, supported }.into()
            );
        }
        let rules = match options.dialect {
            Dialect::Contract => contract::RULES,
            Dialect::MuduDb if options.padded => {
                return Err(Error::invalid_input("MuduDB's dialect has no padding"));
            }
            Dialect::MuduDb => mududb::RULES,
        };
        let mut layout = Layout::new(schema, rules, options.padded)?;
        if let Some(bits) = &options.null_bits {
            layout.renumber_null_bits(bits)?;
            if options.dialect == Dialect::Contract && !bits.iter().flatten().is_sorted() {
                return Err(Error::invalid_input(
                    "the contract dialect has its null bits in schema order",
                ));
            }
        }
        Ok(Self::from_layout(layout))
    }

    /// The dialect.
    pub fn dialect(&self) -> Dialect {
        if self.rules().is(mududb::RULES) { Dialect::MuduDb } else { Dialect::Contract }
    }

    /// Whether the fixed area is padded to a multiple of 8.
    pub fn is_padded(&self) -> bool {
        self.has_padding()
    }

    /// Bytes in the fixed area, with any padding.
    pub fn total_fixed_size(&self) -> usize {
        self.min_size() - self.null_bitmap_size() - self.var_count() * WORD
    }

    /// Bytes in the bitmap, the slots and the fixed area. No shorter tuple is valid.
    pub fn min_tuple_size(&self) -> usize {
        self.min_size()
    }
}
