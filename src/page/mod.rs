//! Reads and writes one slotted page in MuduDB's layout, in a byte slice of any alignment.
//!
//! A page consists of a 128-byte header, records that grow upward, free space, 32-byte slots that
//! grow downward, and a 12-byte trailer (the "tailer"). [`PageBuilder`] writes or edits a page, and
//! [`PageView`] validates and reads one. [`RawPage`] shows a page without validating it, so that
//! you can investigate damage. None of them panics, and only [`PageBuilder::edit`] interprets the
//! bytes of a record.
//!
//! ```
//! use tupleview::page::{PageBuilder, PageView};
//!
//! let mut buffer = [0; 4096];
//! let mut builder = PageBuilder::new(&mut buffer, 0)?;
//! builder.push(1, 7, b"a record")?;
//! builder.finish();
//!
//! let page = PageView::new(&buffer)?;
//! assert_eq!(page.record(0)?, b"a record");
//! assert_eq!(page.slot(0)?.tuple_id(), 7);
//! # Ok::<(), tupleview::Error>(())
//! ```

mod builder;
mod edit;
mod frame;
mod layout;
mod raw;
mod split;
mod view;

pub use builder::PageBuilder;
pub use frame::Frame;
pub use layout::{PageHeader, PageSlot, max_record_len};
pub use raw::{RawPage, Region};
pub use view::PageView;

#[cfg(feature = "mududb")]
pub(crate) use layout::slot_at;
pub(crate) use layout::{HEADER_BYTES, MAGIC, SLOT_BYTES, TAILER_BYTES, Tailer, compare_checksums};
