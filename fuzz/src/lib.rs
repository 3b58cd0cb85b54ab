//! What the fuzz targets do with an input. It is compiled once here, and not once for each target.

#[path = "../../tests/common/commits/mod.rs"]
mod commits;
#[path = "../../tests/common/files/mod.rs"]
mod files;
#[path = "../../tests/common/model/mod.rs"]
mod model;
mod page;
mod pool;
mod readers;
mod validator;

use commits::{Forgery, GOLDEN};
pub use files::{Pool, harm_is_contained as file};
pub use model::generate::Dice;
pub use model::{Kind, encode, pages, properties};
pub use page::page;
use tupleview::file::TupleFile;
pub use validator::validator;

/// Forges a commit, and reads its table from parts in memory.
pub fn commit(input: &[u8]) {
    let forgery = Forgery::new(input);
    let part = |name: &str| GOLDEN.get(name).cloned();
    match TupleFile::from_commit(forgery.bytes.clone(), forgery.number, part) {
        Ok(table) => _ = forgery.is_read_safely(&table),
        Err(error) => assert!(!forgery.is_intact(), "{error}"),
    }
}

/// Puts a forged commit or a harmed part in a folder on disk, and reads and changes that table.
pub fn folder(input: &[u8]) {
    let Some((choice, input)) = input.split_first() else { return };
    match [Pool::Version1, Pool::Version2, Pool::Version3].get(usize::from(choice % 4)) {
        Some(&pool) => files::harm_in_a_folder_is_contained(pool, input),
        None => _ = Forgery::new(input).is_contained_on_disk(),
    }
}
