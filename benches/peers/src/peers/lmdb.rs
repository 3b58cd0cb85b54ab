//! LMDB holding rkyv rows, under native integer keys or under text.

use std::fs;
use std::path::Path;

use heed::types::Bytes;
use heed::{CommitOrAbort, Comparator, Database, Env, EnvOpenOptions, PutFlags, RoTxn};

use crate::Outcome;
use crate::peers::archived::{ArchivedNarrowValue, NarrowRkyv};
use crate::shared::workload::Digest;

/// Address space only: the file grows as it is written.
const MAP_BYTES: usize = 1 << 36;

/// Opens an environment in a new folder.
pub fn environment(folder: &Path) -> Outcome<Env> {
    fs::create_dir(folder)?;
    // SAFETY: the folder is this process's own, and nothing else opens it.
    Ok(unsafe { EnvOpenOptions::new().map_size(MAP_BYTES).open(folder) }?)
}

/// rkyv needs 8-byte alignment. LMDB promises less, but keeps it while every key and value is a
/// multiple of 8 long.
pub struct Lmdb<'e, Order> {
    rows: Database<'e, Bytes, Bytes, Order>,
}

impl<'e, Order: Comparator + 'static> Lmdb<'e, Order> {
    /// Rows that come in key order can be appended, which fills the pages.
    pub fn create(
        env: &'e Env,
        flags: PutFlags,
        archives: impl Iterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
    ) -> Outcome<Self> {
        let created =
            env.create_databases_and_commit(env.write_txn()?, |opener, transaction| {
                let options = opener.database_options().types().key_comparator();
                options.create(transaction).map(CommitOrAbort::<_, ()>::Commit)
            })?;
        let (lmdb, mut transaction) = (Self { rows: created.unwrap_commit() }, env.write_txn()?);
        for (key, archive) in archives {
            lmdb.rows.put_with_flags(&mut transaction, flags, key.as_ref(), archive.as_ref())?;
        }
        transaction.commit()?;
        Ok(lmdb)
    }

    #[inline(always)]
    pub fn get<'t>(&'t self, transaction: &'t RoTxn, key: &[u8]) -> &'t ArchivedNarrowValue {
        NarrowRkyv::access(self.rows.get(transaction, key).unwrap().unwrap())
    }

    pub fn len(&self, transaction: &RoTxn) -> u64 {
        self.rows.len(transaction).unwrap()
    }

    #[inline(never)]
    pub fn get_rows(&self, transaction: &RoTxn, numbers: &[u32]) -> u64 {
        numbers.iter().fold(0, |sum, &number| {
            sum.wrapping_add(self.get(transaction, &u64::from(number).to_ne_bytes()).id.digest())
        })
    }
}
