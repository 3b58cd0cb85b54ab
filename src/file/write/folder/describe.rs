//! How a file relates to a table: which columns its fields are, whether its index is usable, and
//! its entry in a commit.

use bytes::Bytes;

use crate::TupleView;
use crate::error::{Error, Result};
use crate::evolution::Terms;
use crate::file::format::columns::Columns;
use crate::file::format::commit::{Entry, Ids, cut};
use crate::file::format::index::FileKey;
use crate::file::table::FileReader;
use crate::file::table::files::{facts_of, key_fields_of};
use crate::layout::Pairs;

pub fn pairs(file: &FileReader, ids: &Ids, columns: &Columns, terms: Terms) -> Result<Pairs> {
    let positions = columns.positions_among(ids.iter());
    columns
        .evolution_to(&columns.desc)?
        .pairs(terms, file.desc(), &positions)
        .map_err(|it| file.blame(it))
}

/// Checks that a file's rows can be read as the table's rows without being rewritten.
pub fn check_in_place(file: &FileReader, ids: &Ids, columns: &Columns) -> Result<()> {
    pairs(file, ids, columns, Terms::Folder).map(drop)
}

/// Returns a file's key if it matches the table's key, with the same columns and the same types.
pub fn usable_key<'f>(file: &'f FileReader, ids: &Ids, columns: &Columns) -> Option<&'f FileKey> {
    let (outline, ids) = (file.only_file().ok()?, Vec::from_iter(ids.iter()));
    let stored = key_fields_of(outline).iter().map(|field| {
        (outline.stored.schema().index_of(field.name()).map(|at| ids[at]), field.data_type())
    });
    let wanted =
        columns.key.iter().zip(columns.key_fields()).map(|(&id, it)| (Some(id), it.data_type()));
    outline.index.as_ref().map(|index| &index.key).filter(|_| stored.eq(wanted))
}

/// Calls `visit` with the key fields of each row, until it returns `false`.
pub fn each_key(
    file: &FileReader,
    key: &FileKey,
    rows: std::ops::Range<u64>,
    mut visit: impl FnMut(TupleView<'_>) -> Result<bool>,
) -> Result<()> {
    let mut rows = file.with_desc(&key.shown)?.scan_range(rows);
    while let Some(row) = rows.next_view()
        && visit(row?)?
    {}
    Ok(())
}

/// Builds the commit entry for a file, which must have rows. To find the bounds of the keys, it
/// reads the first and last key if the file is sorted. Otherwise it reads every key, unless
/// `within` already gives bounds.
pub fn describe(
    file: &FileReader,
    ids: Ids,
    columns: &Columns,
    within: Option<&[Bytes; 2]>,
) -> Result<Entry> {
    let (facts, mut bounds) = (facts_of(file.only_file()?), [Vec::new(), Vec::new()]);
    if let Some(key) = usable_key(file, &ids, columns) {
        let (rows, mut encoded) = (facts.rows.get(), Vec::new());
        let is_in_order = facts.is_in_order == 1 && !key.has_floats();
        let needed = match within {
            _ if is_in_order => [0..1, rows - 1..rows],
            None => [0..1, 1..rows],
            Some(within) => {
                bounds = within.each_ref().map(|bound| bound.to_vec());
                [0..0, 0..0]
            }
        };
        for rows in needed {
            each_key(file, key, rows, |row| {
                encoded.clear();
                key.desc.encode_united(row, &mut encoded);
                let (key, [low, high]) = (cut(&encoded), &mut bounds);
                if low.is_empty() || *key < **low {
                    key.clone_into(low);
                }
                if *key > **high {
                    key.clone_into(high);
                }
                Ok(true)
            })?;
        }
    }
    Ok(Entry { name: name_of(file)?, facts, ids, bounds: bounds.map(Bytes::from) })
}

pub fn name_of(file: &FileReader) -> Result<String> {
    let name = file.path().and_then(|path| path.file_name()?.to_str()).map(String::from);
    name.ok_or_else(|| file.blame(Error::invalid_input("its name is not UTF-8; rename it")))
}
