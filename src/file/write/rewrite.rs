//! The loop that re-encodes stored rows, shared by migrations and by every change to a folder.

use std::ops::RangeBounds;

use super::conversion::each_field;
use crate::error::{Error, ErrorKind, Result};
use crate::file::table::{Cursor, Storage, Table};
use crate::layout::{Pairs, Source};
use crate::{TupleBuilder, TupleDesc, TupleView};

/// The number of rows between two progress reports.
pub(super) const REPORT_EVERY: u64 = 4096;

/// Calls `put` for each row, with its stored bytes and the row converted to `target`.
pub(super) fn rewrite<S: Storage>(
    (source, rows): (&Table<S>, impl RangeBounds<u64>),
    (target, pairs): (&TupleDesc, &Pairs),
    mut put: impl FnMut(&[u8], TupleView<'_>) -> Result<()>,
) -> Result<()> {
    let stays =
        |(to, pair): (usize, &Source)| matches!(pair, Source::Stored(from, _) if *from == to);
    let is_same = **source.desc() == **target && pairs.iter().enumerate().all(stays);
    let source = if is_same { source.with_desc(target)? } else { source.clone() };
    let (mut rows, mut builder) = (Cursor::new(source, rows), TupleBuilder::new(target));
    while let Some(row) = rows.next_view() {
        let (row, stored) = row.map(|row| (row, row.as_bytes()))?;
        // Files from an earlier release may hold stamped tuples. Writers refuse those bytes, so
        // such a row is rebuilt field by field.
        let outcome =
            if row.layout().id() == target.id() && is_same && target.refuse_stamped(stored).is_ok()
            {
                put(stored, row)
            } else {
                let mut tuple = builder.start();
                each_field(row.as_struct(), pairs, |to, value| tuple.set(to, value).map(drop))
                    .and_then(|()| put(stored, tuple.finish_view()?))
            };
        let is_about_row =
            |error: &Error| error.path().is_none() && !matches!(error.kind(), ErrorKind::Io { .. });
        outcome.map_err(|error| if is_about_row(&error) { rows.blame(error) } else { error })?;
    }
    Ok(())
}
