//! LMDB holding rkyv rows under native integer keys, appended in order so that its pages are full.

use std::fs;
use std::path::Path;

use heed::byteorder::NativeEndian;
use heed::types::{Bytes, U64};
use heed::{CommitOrAbort, Database, Env, EnvOpenOptions, IntegerComparator, PutFlags, RoTxn};

use crate::Outcome;
use crate::shared::archived::NarrowRkyv;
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
pub struct Lmdb<'e> {
    rows: Database<'e, U64<NativeEndian>, Bytes, IntegerComparator>,
}

impl<'e> Lmdb<'e> {
    pub fn create<'a>(env: &'e Env, archives: impl Iterator<Item = &'a [u8]>) -> Outcome<Self> {
        let created =
            env.create_databases_and_commit(env.write_txn()?, |opener, transaction| {
                let options = opener.database_options().types().key_comparator();
                options.create(transaction).map(CommitOrAbort::<_, ()>::Commit)
            })?;
        let (lmdb, mut transaction) = (Self { rows: created.unwrap_commit() }, env.write_txn()?);
        for (number, archive) in (0..).zip(archives) {
            lmdb.rows.put_with_flags(&mut transaction, PutFlags::APPEND, &number, archive)?;
        }
        transaction.commit()?;
        Ok(lmdb)
    }

    #[inline(never)]
    pub fn get_rows(&self, transaction: &RoTxn, numbers: &[u32]) -> u64 {
        numbers.iter().fold(0, |sum, &number| {
            let archive = self.rows.get(transaction, &number.into()).unwrap().unwrap();
            sum.wrapping_add(NarrowRkyv::access(archive).id.digest())
        })
    }
}
