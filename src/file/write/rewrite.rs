//! The one loop that writes stored rows anew: for a migration, and for every change to a folder.

use std::ops::RangeBounds;

use super::conversion::each_field;
use crate::error::{Error, ErrorKind, Result};
use crate::file::table::{Cursor, Storage, Table};
use crate::layout::{Pairs, Source};
use crate::{TupleBuilder, TupleDesc, TupleView};

/// Rows between two reports of progress.
pub(super) const REPORT_EVERY: u64 = 4096;

/// Gives `put` the stored bytes of each row, and the row under `target`.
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
        // An earlier release could store a stamped tuple, whose bytes no writer takes now.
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
