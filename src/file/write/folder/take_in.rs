//! Version 0 of a folder: the files that lay in it before it had commits.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::admit::{Admission, Claims};
use super::describe::{check_in_place, describe, name_of};
use super::merge::Occasion;
use crate::error::Result;
use crate::file::format::commit::{Commit, Operation};
use crate::file::storage::disk::random;
use crate::file::table::ReadOptions;

/// Builds version 0 from these files. It has their rows in the same order, and every column that
/// any of them stores.
pub fn take_in(paths: &[PathBuf]) -> Result<Commit> {
    let mut commit = Commit::void(random());
    if paths.is_empty() {
        return Ok(commit);
    }
    let table = ReadOptions::new().reader_of(paths)?;
    let claims = Claims { declared: Some(HashSet::new()), desc: None };
    let mut admission = Admission::to(None, 0);
    for file in table.files().rev() {
        let file = file?;
        let names = file.schema().fields().iter().map(|field| Some(field.name().into())).collect();
        // Merge without the key and restore it afterwards, since an older file may lack its
        // columns.
        let key = admission.columns.as_mut().map(|columns| std::mem::take(&mut columns.key));
        admission
            .add(&file, (&claims, &names), Occasion::Stored)
            .map_err(|error| file.blame(error))?;
        admission.columns.iter_mut().zip(key).for_each(|(columns, key)| columns.key = key);
    }
    let columns = admission.columns.expect("there is at least one file");
    for (file, ids) in table.files().zip(admission.ids.into_iter().rev()) {
        let file = file?;
        if file.row_count()? == 0 {
            commit.retired.push(name_of(&file)?);
        } else {
            check_in_place(&file, &ids, &columns)?;
            commit.parts.push(describe(&file, ids, &columns, None)?);
        }
    }
    let (operation, page_size) = (Operation::TakeIn, table.page_size());
    Ok(Commit { operation, page_size, columns: Arc::new(columns), ..commit })
}
