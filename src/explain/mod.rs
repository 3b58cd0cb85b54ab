//! Labels every byte of a tuple or row with its purpose, nested values included, for tools that
//! display rows.
//!
//! [`Desc::explain`] accepts any bytes, because an explanation is most useful for invalid ones. It
//! reads each value separately, so one fault does not hide the others.
//!
//! ```
//! use tupleview::explain::Part;
//! use tupleview::{TupleBuilder, TupleDesc};
//!
//! let desc = TupleDesc::new(&"id:i8, tags:list<text>".parse()?)?;
//! let mut builder = TupleBuilder::new(&desc);
//! let bytes = builder.set("id", 7)?.set("tags", ["red"])?.finish()?;
//!
//! let mut values = Vec::new();
//! desc.explain(bytes, |label| {
//!     if let Part::Value(value) = label.part {
//!         values.push(format!("{} = {value:?} at {:?}", label.path, label.range));
//!     }
//! })?;
//! assert_eq!(values, ["id = 7 at 8..9", r#"tags[0] = "red" at 33..36"#]);
//! # Ok::<(), tupleview::Error>(())
//! ```

mod label;
mod walk;

pub use label::{Label, Part, Path, Step};

use crate::error::{Error, Result};
use crate::fory::Framer;
use crate::fory::frame::{HASH_BYTES, open_frame};
use crate::{Desc, Format, View};

impl<F: Format> Desc<F> {
    /// Calls `visit` with a [`Label`] for every range of `bytes`, in order of offset. It takes O(n
    /// log n) time.
    ///
    /// All stored fields are labelled, even if this descriptor is a projection. The [module's
    /// page](crate::explain) has an example.
    ///
    /// # Errors
    /// Fails if the bytes are not valid, with the first fault that [`View::new`] or
    /// [`View::verify`] finds. `visit` has still received every label.
    pub fn explain(&self, bytes: &[u8], mut visit: impl FnMut(Label<'_>)) -> Result<()> {
        let verdict = View::new(self, bytes).and_then(|view| view.verify());
        let fault = verdict.as_ref().err();
        let culprit = fault.and_then(|fault| self.culprit(bytes, fault));
        let mut count = 0;
        walk::record(self, bytes, &mut |label| {
            let at = culprit.filter(|&(number, _)| number == count).map(|(_, at)| at);
            count += 1;
            visit(Label { fault: at.zip(fault), ..label });
        });
        verdict
    }

    /// The number of the label that holds the byte at fault, and that byte's offset.
    fn culprit(&self, bytes: &[u8], fault: &Error) -> Option<(usize, usize)> {
        let at = usize::try_from(fault.offset()?).ok()?;
        let (mut count, mut first, mut named) = (0, None, None);
        walk::record(self, bytes, &mut |label| {
            if label.range.contains(&at) {
                first.get_or_insert(count);
                // Where ranges overlap, the error's field tells which is meant.
                if named.is_none() && fault.field().is_some_and(|field| label.path.is(field)) {
                    named = Some(count);
                }
            }
            count += 1;
        });
        Some((named.or(first)?, at))
    }
}

impl Framer {
    /// Labels a framed message: `visit` first receives a label for the [hash](Part::Hash), and then
    /// the labels that [`Desc::explain`] gives for the row.
    ///
    /// The ranges of the labels count from the start of `message`. The offsets in slots and in
    /// errors count from the start of the row, which follows the hash.
    ///
    /// # Errors
    /// Fails if the hash is wrong or the row is not valid, with the first fault that
    /// [`view`](Self::view) or [`View::verify`] finds. `visit` has still received every label.
    pub fn explain(&self, message: &[u8], mut visit: impl FnMut(Label<'_>)) -> Result<()> {
        let framed = open_frame(self.hash(), message).map(drop);
        let found = message.first_chunk().copied().map(i64::from_le_bytes);
        let (range, fault) = (0..HASH_BYTES, framed.as_ref().err().map(|fault| (0, fault)));
        visit(Label { range, part: Part::Hash(found), path: Path::ROOT, fault });
        let shift = |offset: usize| offset.saturating_add(HASH_BYTES);
        let row = self.desc().explain(message.get(HASH_BYTES..).unwrap_or_default(), |label| {
            let fault =
                label.fault.filter(|_| framed.is_ok()).map(|(at, fault)| (shift(at), fault));
            visit(Label {
                range: shift(label.range.start)..shift(label.range.end),
                fault,
                ..label
            });
        });
        framed.and(row)
    }
}
