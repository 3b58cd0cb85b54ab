//! The type aliases for tuples, and the constructors of their descriptors, with dialects and
//! options.

use alloc::vec::Vec;

use crate::build::Builder;
use crate::error::{Error, ErrorKind, Result};
use crate::format::{TupleFormat, WORD, contract, mududb};
use crate::layout::{Desc, Layout};
use crate::schema::Schema;
use crate::view::{Owned, View};

const ROW_FORMAT_VERSION: u32 = 1;

/// A schema laid out as a MuduDB tuple. MuduDB's published contract calls it `TupleBinaryDesc`.
///
/// It derefs to a [`Layout`](crate::Layout), which makes handles and tells where each field is
/// stored.
///
/// ```
/// let desc = tupleview::TupleDesc::new(&"id:i64, name:text, email:text?".parse()?)?;
/// assert_eq!((desc.fixed_count(), desc.var_count(), desc.min_tuple_size()), (1, 2, 32));
/// # Ok::<(), tupleview::Error>(())
/// ```
pub type TupleDesc = Desc<TupleFormat>;

/// A validated tuple whose fields can be read in place. The [crate's front page](crate) has an example.
pub type TupleView<'a> = View<'a, TupleFormat>;

/// A reusable builder that writes one tuple after another. The [crate's front page](crate) has an
/// example.
pub type TupleBuilder = Builder<TupleFormat>;

/// A validated tuple that owns its bytes as [`Bytes`](bytes::Bytes), so it is cheap to clone and to
/// send to another thread.
pub type OwnedTuple = Owned<TupleFormat>;

/// The byte encoding of a tuple. There are two, because MuduDB's own files differ from the contract
/// that MuduDB publishes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// The encoding of the published contract. Numbers are little-endian, text has no length
    /// prefix, and every type is supported. Nested values use Fory's layout.
    #[default]
    Contract,
    /// The encoding that MuduDB itself writes. Numbers are big-endian, text has a length prefix,
    /// and only MuduDB's types are supported.
    MuduDb,
}

/// The options that [`TupleDesc::with_options`] takes.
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
    /// Returns the default options: the contract dialect, format version 1, no padding, and null
    /// bits in schema order.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the dialect.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Sets whether the fixed area is padded so that the variable area starts at a multiple of 8.
    /// Only the contract dialect supports padding.
    pub fn padded(self, padded: bool) -> Self {
        Self { padded, ..self }
    }

    /// Sets the number of each field's bit in the null bitmap, with `None` for a field that is not
    /// nullable.
    ///
    /// MuduDB's dialect needs this because a MuduDB table numbers the bits before it sorts the
    /// fields. The contract dialect accepts only bits in schema order, which is the default.
    pub fn null_bits(self, bits: impl IntoIterator<Item = Option<u32>>) -> Self {
        Self { null_bits: Some(bits.into_iter().collect()), ..self }
    }

    /// Sets the format version that the tuples were written in, for an engine that records it. Only
    /// version 1 is supported.
    pub fn row_format_version(self, row_format_version: u32) -> Self {
        Self { row_format_version, ..self }
    }
}

impl TupleDesc {
    /// Lays out `schema` in the contract dialect, in time linear in its size.
    ///
    /// # Errors
    /// Fails if a map key is nullable, or if the fixed-length fields exceed [their size
    /// limit](crate::limits::MAX_FIXED_BYTES).
    pub fn new(schema: &Schema) -> Result<Self> {
        Self::with_options(schema, &TupleOptions::new())
    }

    /// Lays out `schema` in MuduDB's dialect, with fields and null bits in the order given.
    ///
    /// # Errors
    /// Fails if a field has a type that MuduDB lacks, in which case the error names the field, or
    /// if the fixed-length fields exceed [their size limit](crate::limits::MAX_FIXED_BYTES).
    pub fn mududb(schema: &Schema) -> Result<Self> {
        Self::with_options(schema, &TupleOptions::new().dialect(Dialect::MuduDb))
    }

    /// Lays out `schema` with the given options.
    ///
    /// # Errors
    /// Fails if the dialect cannot store the schema: a map key is nullable, the dialect lacks a
    /// field's type, or the fixed-length fields exceed [their size
    /// limit](crate::limits::MAX_FIXED_BYTES).
    ///
    /// It also fails if the dialect does not support one of the options, if the null bits do not
    /// number the nullable fields from 0 without gaps or repeats, or if the options give a format
    /// version other than 1.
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

    /// Returns the dialect of the tuples.
    pub fn dialect(&self) -> Dialect {
        if self.rules().is(mududb::RULES) { Dialect::MuduDb } else { Dialect::Contract }
    }

    /// Returns `true` if the fixed area is padded to a multiple of 8.
    pub fn is_padded(&self) -> bool {
        self.has_padding()
    }

    /// Returns the size in bytes of the fixed area, including any padding. The null bitmap and the
    /// slots are not counted.
    pub fn total_fixed_size(&self) -> usize {
        self.min_size() - self.null_bitmap_size() - self.var_count() * WORD
    }

    /// Returns the size in bytes of the null bitmap, the slots and the fixed area together. No
    /// shorter tuple is valid.
    pub fn min_tuple_size(&self) -> usize {
        self.min_size()
    }
}
