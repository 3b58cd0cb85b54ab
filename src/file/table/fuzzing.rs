//! Lets the fuzzer open a commit without a disk. Other builds lack this file.

use std::path::Path;

use bytes::Bytes;

use super::files::{Files, Load, Loader};
use super::parts::{Origin, Table, TupleFile};
use crate::error::{Error, Result};
use crate::file::format::commit::Commit;
use crate::file::storage::Memory;

impl TupleFile {
    /// Opens the bytes of commit `number`. `part` returns the bytes of the part with a given name.
    pub fn from_commit(bytes: Bytes, number: u64, part: fn(&str) -> Option<Bytes>) -> Result<Self> {
        let commit = Commit::parse(bytes, number)?;
        let parts = Vec::from_iter(commit.parts.iter().map(|entry| part(&entry.name)));
        let load: Load<_> = Box::new(move |_, index| match &parts[index] {
            Some(bytes) => Ok(Memory::new(bytes.clone(), true)),
            None => Err(Error::corrupt("the part is missing")),
        });
        let origin = Origin { path: None, folder: None, reopen: None };
        Table::new(Files::listed(Path::new(""), commit, Loader::new(load)), origin, None)
    }
}
