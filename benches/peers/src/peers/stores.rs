//! redb and SQLite, which read by position into a cache. Both hold tupleview's own tuples, loaded in
//! key order so that their pages are full.

use std::path::Path;

use redb::{ReadOnlyTable, ReadableDatabase, ReadableTable, TableDefinition};
use rusqlite::{Connection, Statement};

use crate::Outcome;

const ROWS: TableDefinition<i64, &[u8]> = TableDefinition::new("rows");

pub struct Redb {
    rows: ReadOnlyTable<i64, &'static [u8]>,
    _database: redb::ReadOnlyDatabase,
}

impl Redb {
    pub fn create(
        path: &Path,
        cache_bytes: usize,
        rows: impl Iterator<Item = (i64, Vec<u8>)>,
    ) -> Outcome<Self> {
        let database = redb::Database::create(path)?;
        let transaction = database.begin_write()?;
        let mut table = transaction.open_table(ROWS)?;
        for (key, tuple) in rows {
            table.insert(key, &*tuple)?;
        }
        drop(table);
        transaction.commit()?;
        drop(database);
        let database = redb::Builder::new().set_cache_size(cache_bytes).open_read_only(path)?;
        Ok(Self { rows: database.begin_read()?.open_table(ROWS)?, _database: database })
    }

    #[inline]
    pub fn read(&self, key: i64, read: impl Fn(&[u8]) -> u64) -> u64 {
        read(self.rows.get(key).unwrap().unwrap().value())
    }
}

pub struct Sqlite(Connection);

impl Sqlite {
    pub fn create(
        path: &Path,
        cache_bytes: usize,
        rows: impl Iterator<Item = (i64, Vec<u8>)>,
    ) -> Outcome<Self> {
        let connection = Connection::open(path)?;
        connection
            .execute_batch("BEGIN; CREATE TABLE rows (id INTEGER PRIMARY KEY, tuple BLOB)")?;
        let mut insert = connection.prepare("INSERT INTO rows VALUES (?, ?)")?;
        for row in rows {
            insert.execute(row)?;
        }
        drop(insert);
        // One transaction for all reads spares each of them a lock.
        let kibibytes = cache_bytes / 1024;
        connection.execute_batch(&format!("COMMIT; PRAGMA cache_size = -{kibibytes}; BEGIN"))?;
        Ok(Self(connection))
    }

    pub fn query(&self) -> Outcome<Query<'_>> {
        Ok(Query(self.0.prepare("SELECT tuple FROM rows WHERE id = ?")?))
    }
}

pub struct Query<'c>(Statement<'c>);

impl Query<'_> {
    #[inline]
    pub fn read(&mut self, key: i64, read: impl Fn(&[u8]) -> u64) -> u64 {
        self.0.query_row([key], |row| Ok(read(row.get_ref(0)?.as_blob()?))).unwrap()
    }
}
