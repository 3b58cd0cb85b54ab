//! What lets a tuple outlive its program: descriptors as bytes, fingerprints and stamped tuples.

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
    /// Names all that gives the bytes their meaning: names, types, nullability, dialect, padding
    /// and null bits. It takes O(1), and is the same on every machine and in every release.
    ///
    /// A projection has that of the whole tuple. It guards against mistakes, not against forgery.
    #[inline]
    pub fn fingerprint(&self) -> u64 {
        self.stored_fingerprint()
    }

    /// The descriptor of all stored fields, behind its [fingerprint](Self::fingerprint), to keep in
    /// a catalog or to send ahead of a stream.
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

    /// Reads what [`to_bytes`](Self::to_bytes) gave, in linear time.
    ///
    /// # Errors
    /// The bytes are cut or damaged, describe no tuple, or pass the [`limits`](crate::limits).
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

    /// Checks the fingerprint that starts a stamped tuple, and validates the tuple behind it.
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
    /// [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch), with both fingerprints, or the tuple's first
    /// fault, whose offset counts from the tuple.
    #[inline(always)]
    pub fn view_stamped<'a>(&'a self, message: &'a [u8]) -> Result<TupleView<'a>> {
        TupleView::new(self, open_stamp(self.fingerprint(), message)?)
    }

    /// A stamped tuple can pass for a bare one, whose fields then all read shifted.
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
        // A bare tuple whose first field holds the fingerprint has no second tuple behind that.
        TupleView::new(self, behind).map_or(Ok(()), |_| Err(Error::invalid_input(why).at(0)))
    }
}

impl OwnedTuple {
    /// As [`TupleDesc::view_stamped`], but keeps the tuple's bytes, without a copy.
    ///
    /// # Errors
    /// Those of [`TupleDesc::view_stamped`].
    pub fn from_stamped(desc: &TupleDesc, message: impl Into<Bytes>) -> Result<Self> {
        let message = message.into();
        open_stamp(desc.fingerprint(), &message)?;
        Self::new(desc, message.slice(STAMP_BYTES..))
    }
}

impl Scoped<'_, TupleFormat> {
    /// As [`finish_into`](Self::finish_into), behind the [fingerprint](TupleDesc::fingerprint).
    ///
    /// # Errors
    /// A required field has no value, or the slice is too short. Neither side has changed then.
    pub fn finish_stamped(&mut self, out: impl BufMut) -> Result<usize> {
        self.finish_behind(&self.desc().fingerprint().to_le_bytes(), out)
    }
}
