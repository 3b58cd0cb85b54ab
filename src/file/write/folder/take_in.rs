//! Version 0 of a folder: the files that lay in it before it had commits.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::admit::{Admission, Claims};
use super::merge::Occasion;
use super::workshop::{check_in_place, describe};
use crate::error::Result;
use crate::file::format::commit::{Commit, Operation};
use crate::file::storage::folder::random;
use crate::file::table::ReadOptions;

/// It has the same rows in the same order, and every column that any of the files stores.
pub fn take_in(paths: &[PathBuf]) -> Result<Commit> {
    let mut commit = Commit::void(random());
    if paths.is_empty() {
        return Ok(commit);
    }
    let table = ReadOptions::new().reader_of(paths)?;
    let claims = Claims { declared: Some(HashSet::new()), desc: None };
    let (mut admission, mut all_ids) = (Admission::to(None, 0), Vec::new());
    for file in table.files().rev() {
        let file = file?;
        let names = file.schema().fields().iter().map(|field| Some(field.name().into())).collect();
        // The key stays out of it until the end, as an older file need not have its columns.
        let key = admission.columns.as_mut().map(|columns| std::mem::take(&mut columns.key));
        let ids = admission.add(&file, (&claims, &names), Occasion::Stored);
        all_ids.push(ids.map_err(|error| file.blame(error))?);
        admission.columns.iter_mut().zip(key).for_each(|(columns, key)| columns.key = key);
    }
    let columns = admission.columns.expect("there is at least one file");
    for (file, ids) in table.files().zip(all_ids.into_iter().rev()) {
        let file = file?;
        let entry = describe(&file, ids, &columns, None)?;
        if entry.facts.rows == 0 {
            commit.retired.push(entry.name);
        } else {
            check_in_place(&file, &entry.ids, &columns)?;
            commit.parts.push(entry);
        }
    }
    let (operation, page_size) = (Operation::TakeIn, table.page_size());
    Ok(Commit { operation, page_size, columns: Arc::new(columns), ..commit })
}
