//! What each library does with a shape, and the encoded rows that it does it on.

use std::hint::black_box;
use std::ops::Range;

use tupleview::zerocopy::IntoBytes;

use super::workload::{ROWS, Table, table};

pub type Rows<'a> = [&'a [u8]; ROWS];

/// One library's loops over one shape.
///
/// Each is written for a concrete type and never inlined, so that it has a symbol of its own.
pub trait Codec {
    /// Encodes rows into a reused buffer and returns the number of bytes.
    fn build(&mut self, order: &[u32], keep: Option<&mut Packed>) -> u64;

    /// Opens untrusted bytes and sums `id`.
    fn open(&mut self, rows: &Rows, order: &[u32]) -> u64;

    /// Opens untrusted bytes and sums every field.
    fn read(&mut self, rows: &Rows, order: &[u32]) -> u64;

    /// All rows, as the loop that is timed encodes them.
    fn pack(&mut self) -> Packed {
        let mut packed = Packed::default();
        self.build(&Vec::from_iter(0..ROWS as u32), Some(&mut packed));
        packed
    }
}

/// Declares a codec whose only state is its values and a reused buffer, from what it does with one row.
macro_rules! buffered_codec {
    ($codec:ident: $shape:ident as $value:ident, $buffer:ident: $buffer_type:ty,
     build |$row:ident| $build:expr, open |$opened:ident| $open:expr, read |$bytes:ident| $read:expr) => {
        pub struct $codec {
            values: Table<$value>,
            buffer: $buffer_type,
        }

        impl $codec {
            pub fn new(values: &[$shape; ROWS]) -> Self {
                Self { values: table(values.iter().map(Into::into)), buffer: Default::default() }
            }
        }

        #[allow(unused_variables, reason = "only some libraries read with the buffer")]
        impl Codec for $codec {
            #[inline(never)]
            fn build(&mut self, order: &[u32], mut keep: Option<&mut Packed>) -> u64 {
                let $buffer = &mut self.buffer;
                sum_over(&self.values, order, |$row| built($build, &mut keep))
            }

            #[inline(never)]
            fn open(&mut self, rows: &Rows, order: &[u32]) -> u64 {
                let $buffer = &mut self.buffer;
                sum_over(rows, order, |$opened| $open.digest())
            }

            #[inline(never)]
            fn read(&mut self, rows: &Rows, order: &[u32]) -> u64 {
                let $buffer = &mut self.buffer;
                sum_over(rows, order, |$bytes| $read)
            }
        }
    };
}
pub(crate) use buffered_codec;

/// Ends one turn of [`Codec::build`].
#[inline(always)]
pub fn built(row: &[u8], keep: &mut Option<&mut Packed>) -> u64 {
    if let Some(packed) = keep {
        packed.push(row);
    }
    black_box(row.as_ptr());
    row.len() as u64
}

/// Encoded rows, end to end at 8-byte alignment.
#[derive(Default)]
pub struct Packed {
    words: Vec<u64>,
    spans: Vec<Range<usize>>,
}

impl Packed {
    #[cold]
    pub fn push(&mut self, row: &[u8]) {
        let start = self.words.as_bytes().len();
        self.words.resize(self.words.len() + row.len().div_ceil(8), 0);
        self.words.as_mut_bytes()[start..][..row.len()].copy_from_slice(row);
        self.spans.push(start..start + row.len());
    }

    pub fn rows(&self) -> Table<&[u8]> {
        table(self.spans.iter().map(|span| &self.words.as_bytes()[span.clone()]))
    }
}
