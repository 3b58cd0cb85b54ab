//! Descriptors as bytes, fingerprints and stamped tuples, which let a tuple be read by a program
//! other than the one that wrote it.

use alloc::format;
use alloc::vec::Vec;

use bytes::{BufMut, Bytes};

use super::desc::{Dialect, OwnedTuple, TupleDesc, TupleOptions, TupleView};
use crate::build::Scoped;
use crate::error::{Error, Result};
use crate::format::{TupleFormat, contract, mududb};
use crate::layout::descriptor::{Descriptor, malformed, open_stamp};

const STAMP_BYTES: usize = size_of::<u64>();

impl TupleDesc {
    /// Returns a 64-bit fingerprint of everything that gives a tuple's bytes their meaning: field
    /// names, types, nullability, dialect, padding and null bits. It takes O(1), and is the same on
    /// every machine and in every release.
    ///
    /// A projection has the same fingerprint as the descriptor of the whole tuple. The fingerprint
    /// guards against mistakes, not against forgery.
    #[inline]
    pub fn fingerprint(&self) -> u64 {
        self.stored_fingerprint()
    }

    /// Serializes the descriptor, to keep in a catalog or to send ahead of a stream.
    ///
    /// The bytes start with the [fingerprint](Self::fingerprint) and describe all stored fields,
    /// including any that a projection hides.
    ///
    /// ```
    /// use tupleview::TupleDesc;
    ///
    /// let desc = TupleDesc::mududb(&"id:i64, name:text?".parse()?)?;
    /// assert_eq!(TupleDesc::from_bytes(&desc.to_bytes())?, desc);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Vec<u8> {
        self.stamped_descriptor()
    }

    /// Reads a descriptor from the bytes that [`to_bytes`](Self::to_bytes) returned, in linear
    /// time.
    ///
    /// # Errors
    /// Fails if the bytes are truncated or damaged, if they describe a format other than a tuple,
    /// or if the schema exceeds the [`limits`](crate::limits).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::described(Descriptor::read_stamped(bytes)?)
    }

    pub(crate) fn described(descriptor: Descriptor<'_>) -> Result<Self> {
        let Descriptor { format, padded, null_bits, schema } = descriptor;
        let dialect = match format {
            tag if tag == contract::RULES.tag => Dialect::Contract,
            tag if tag == mududb::RULES.tag => Dialect::MuduDb,
            _ => {
                return Err(Error::corrupt("the stored descriptor is malformed, or not a tuple's"));
            }
        };
        if schema.fields().iter().filter(|field| field.is_nullable()).count() != null_bits.len() {
            return Err(malformed());
        }
        let mut bits = null_bits.iter().map(|bit| bit.get());
        let by_field = schema
            .fields()
            .iter()
            .map(|field| if field.is_nullable() { bits.next() } else { None });
        let options = TupleOptions::new().dialect(dialect).padded(padded).null_bits(by_field);
        Self::with_options(&schema, &options)
            .map_err(|error| Error::corrupt(format!("in the descriptor: {error}")))
    }

    /// Returns a view of a stamped tuple, which is an 8-byte [fingerprint](Self::fingerprint)
    /// followed by a tuple. It checks the fingerprint and then validates the tuple.
    ///
    /// ```
    /// use tupleview::{TupleBuilder, TupleDesc};
    ///
    /// let desc = TupleDesc::new(&"id:i64".parse()?)?;
    /// let mut message = Vec::new();
    /// TupleBuilder::new(&desc).set("id", 7)?.finish_stamped(&mut message)?;
    /// assert_eq!(desc.view_stamped(&message)?.try_get::<i64>("id")?, 7);
    /// assert!(TupleDesc::new(&"id:f64".parse()?)?.view_stamped(&message).is_err());
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch), which gives both
    /// fingerprints, if the message's fingerprint is not this descriptor's. It also fails if the
    /// message is shorter than a fingerprint, or if the tuple is not valid. The byte offset of a
    /// validation error counts from the start of the tuple, not of the message.
    #[inline(always)]
    pub fn view_stamped<'a>(&'a self, message: &'a [u8]) -> Result<TupleView<'a>> {
        TupleView::new(self, open_stamp(self.fingerprint(), message)?)
    }

    /// Fails if `bytes` is a stamped tuple. Such bytes can pass validation as an unstamped tuple,
    /// and every field would then be read from the wrong offset.
    #[inline]
    pub(crate) fn refuse_stamped(&self, bytes: &[u8]) -> Result<()> {
        match bytes.strip_prefix(&self.fingerprint().to_le_bytes()) {
            Some(behind) => self.refuse_tuple_behind_stamp(behind),
            None => Ok(()),
        }
    }

    #[cold]
    fn refuse_tuple_behind_stamp(&self, behind: &[u8]) -> Result<()> {
        let why =
            "this is a stamped tuple, but a bare one is needed; `split_stamp` takes the stamp off";
        // An unstamped tuple may hold the fingerprint in its first field, but then the bytes after
        // it are not a valid tuple of their own.
        TupleView::new(self, behind).map_or(Ok(()), |_| Err(Error::invalid_input(why).at(0)))
    }
}

impl OwnedTuple {
    /// Checks and validates a stamped tuple as [`TupleDesc::view_stamped`] does, and takes
    /// ownership of its bytes without copying them.
    ///
    /// # Errors
    /// Fails if `message` does not start with the fingerprint of `desc`, or if the tuple after the
    /// fingerprint is not valid.
    pub fn from_stamped(desc: &TupleDesc, message: impl Into<Bytes>) -> Result<Self> {
        let message = message.into();
        open_stamp(desc.fingerprint(), &message)?;
        Self::new(desc, message.slice(STAMP_BYTES..))
    }
}

impl Scoped<'_, TupleFormat> {
    /// Finishes the tuple and writes it to `out` as a stamped tuple: the descriptor's
    /// [fingerprint](TupleDesc::fingerprint), followed by the bytes that
    /// [`finish_into`](Self::finish_into) would write. Returns the total number of bytes.
    ///
    /// # Errors
    /// Fails if a field that is not nullable has no value, or if `out` is a slice that is too
    /// short. After an error, both the tuple and `out` are unchanged.
    pub fn finish_stamped(&mut self, out: impl BufMut) -> Result<usize> {
        self.finish_behind(&self.desc().fingerprint().to_le_bytes(), out)
    }
}
