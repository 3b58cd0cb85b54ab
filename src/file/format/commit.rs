//! A commit: one version of a folder's table, whole. `docs/folders.md` specifies it.
//!
//! ```text
//! | header | page size | last overwrite | last id | descriptor | columns | key | parts | retired | checksum |
//! ```
//!
//! Numbers are little-endian. Bytes and lists start with their count, in 4 bytes.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::little_endian::{U32, U64};

use super::columns::{Column, Columns, Filled, NO_COLUMN, default_desc, inner_types};
use super::version::{check_page_size, describe};
use crate::error::{Error, ErrorKind, Result};
use crate::file::storage::folder::is_part;
use crate::kernel::{Overlay, overlay};
use crate::limits::{MAX_FIELDS, MAX_KEY_FIELDS, MIN_PAGE_BYTES};
use crate::page::compare_checksums;
use crate::{DataType, OwnedTuple};

const MAGIC: [u8; 8] = *b"TVCOMMIT";
const COMMIT_FORMAT: u32 = 1;
pub const HEADER_BYTES: usize = size_of::<Header>() + size_of::<u64>();

/// Far more rows than any disk holds, but few enough that no sum of row counts can overflow.
const MOST_ROWS: u64 = 1 << 56;

/// The most bytes of an encoded key that each of a part's two bounds keeps.
pub const BOUND_BYTES: usize = 128;

/// The operation that created a version of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// Version 0 of a folder that had no files. The folder is not yet a table at this version, and
    /// the history does not list it.
    Create = 0,
    /// Version 0 of a folder that already held `.tv` files before its first commit. Those files
    /// became the table's first parts.
    TakeIn = 1,
    /// Rows were added.
    Append = 2,
    /// Rows were replaced or added by key.
    Upsert = 3,
    /// All rows were replaced, and so was the schema.
    Overwrite = 4,
    /// Rows were removed by key.
    Delete = 5,
    /// Parts were merged.
    Compact = 6,
    /// Columns were dropped or renamed.
    Alter = 7,
    /// Vacuum deleted files that were adopted by [`TakeIn`](Self::TakeIn), so the table no longer
    /// claims their names.
    Vacuum = 8,
}

/// A summary of one version of a table, as listed by [`history`](crate::file::Dataset::history).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VersionInfo {
    /// The version number. Pass it to [`ReadOptions::version`](crate::file::ReadOptions::version)
    /// to read this version.
    pub number: u64,
    /// The time at which the version was committed, according to the writer's clock.
    pub time: SystemTime,
    /// The operation that created the version.
    pub operation: Operation,
    /// The number of rows in the table at this version.
    pub rows: u64,
    /// The number of files that hold those rows.
    pub parts: u64,
}

overlay! {
    /// The start of a commit. It is followed by its own checksum, so that listing the versions
    /// needs to read nothing more.
    struct Header {
        magic: [u8; 8],
        format: U32,
        operation: U32,
        table: U64,
        number: U64,
        micros: U64,
        rows: U64,
        parts: U64,
    }
}

#[derive(Clone)]
pub struct Commit {
    /// Random, and the same in all the versions of a table.
    pub table: u64,
    pub number: u64,
    pub time: SystemTime,
    pub operation: Operation,
    /// The last version that overwrote the table, or 0.
    pub last_overwrite: u64,
    pub page_size: usize,
    pub columns: Arc<Columns>,
    pub parts: Vec<Entry>,
    /// Files that were taken in and are no longer parts. They are listed because their names,
    /// unlike the names of parts that we write, do not show that they belong to the table.
    pub retired: Vec<String>,
    /// The checksum of the commit's bytes. It is set when the commit is parsed.
    pub checksum: u64,
}

/// What a commit says of one part.
#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub facts: PartFacts,
    pub ids: Ids,
    /// The lower and the upper bound of the part's keys, encoded and shortened by `cut`. Both are
    /// empty if the part has no index on the key.
    pub bounds: [Bytes; 2],
}

overlay! {
    #[derive(Clone, Copy, PartialEq)]
    pub struct PartFacts {
        pub size: U64,
        pub rows: U64,
        pub pages: U64,
        pub data_pages: U64,
        /// The checksum of the file's root page.
        pub checksum: U32,
        /// 1 if the file's own index says that its rows are in order, and else 0.
        pub is_in_order: U32,
    }
}

/// The column id of each of a part's fields, stored as runs of consecutive ids. Each run is a first
/// id and a count.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Ids(Bytes);

impl Ids {
    pub fn new(ids: impl IntoIterator<Item = u32>) -> Self {
        let mut runs: Vec<[U32; 2]> = Vec::new();
        for id in ids {
            match runs.last_mut() {
                Some([first, count]) if id.checked_sub(first.get()) == Some(count.get()) => {
                    *count += 1
                }
                _ => runs.push([id.into(), 1.into()]),
            }
        }
        Self(Bytes::copy_from_slice(Overlay::bytes_of(&runs)))
    }

    fn runs(&self) -> &[[U32; 2]] {
        Overlay::overlay_all(&self.0).unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> + Clone {
        self.runs().iter().flat_map(|[first, count]| (0..count.get()).map(|at| first.get() + at))
    }

    /// Returns a copy in which the ids in `columns` are replaced by `NO_COLUMN`.
    pub fn without(&self, columns: &HashSet<u32>) -> Self {
        Self::new(self.iter().map(|id| if columns.contains(&id) { NO_COLUMN } else { id }))
    }

    fn are_valid(&self, last_id: u32) -> bool {
        let wide = |word: &U32| u64::from(word.get());
        let is_known =
            |[first, count]: &[U32; 2]| wide(first) + wide(count) <= u64::from(last_id) + 1;
        self.0.len().is_multiple_of(size_of::<[U32; 2]>())
            && self.runs().iter().all(is_known)
            && self.runs().iter().map(|[_, count]| wide(count)).sum::<u64>() <= MAX_FIELDS as u64
    }
}

impl Entry {
    pub fn is_indexed(&self) -> bool {
        !self.bounds[0].is_empty()
    }
}

/// As much of an encoded key as a bound keeps.
pub fn cut(key: &[u8]) -> &[u8] {
    &key[..key.len().min(BOUND_BYTES)]
}

impl VersionInfo {
    /// Parses the first [`HEADER_BYTES`] of the commit that is named for `number`.
    pub(in crate::file) fn parse(bytes: &[u8], number: u64) -> Result<Self> {
        parse_header(bytes, number).map(|(info, _)| info)
    }

    /// Whether this is version 0 of a folder that had no files, which is no table yet.
    pub(in crate::file) fn is_void(&self) -> bool {
        self.operation == Operation::Create
    }
}

/// Parses a commit's header, and returns the version's summary and the table's id.
fn parse_header(bytes: &[u8], number: u64) -> Result<(VersionInfo, u64)> {
    use Operation::*;
    let bytes =
        bytes.get(..HEADER_BYTES).ok_or_else(|| Error::truncated(HEADER_BYTES, bytes.len()))?;
    let (header, _) = Header::overlay_start(bytes).ok_or_else(malformed)?;
    if header.magic != MAGIC {
        return Err(Error::corrupt("this is not a commit"));
    }
    if header.format != COMMIT_FORMAT {
        let (found, supported) = (header.format.get(), &[COMMIT_FORMAT]);
        return Err(
            ErrorKind::UnsupportedFormatVersion { format: "commit", found, supported }.into()
        );
    }
    unsealed(bytes)?;
    if header.number != number {
        return Err(Error::corrupt(format!("this is a copy of commit {}", header.number)));
    }
    let mut operations =
        [Create, TakeIn, Append, Upsert, Overwrite, Delete, Compact, Alter, Vacuum].into_iter();
    let operation = operations.find(|&it| header.operation == it as u32).ok_or_else(malformed)?;
    let time = SystemTime::UNIX_EPOCH.checked_add(Duration::from_micros(header.micros.get()));
    let (time, rows, parts) = (time.ok_or_else(malformed)?, header.rows.get(), header.parts.get());
    Ok((VersionInfo { number, time, operation, rows, parts }, header.table.get()))
}

/// Verifies the checksum that ends `bytes`. Returns the length without it, and the checksum.
fn unsealed(bytes: &[u8]) -> Result<(usize, u64)> {
    let (content, stored) = bytes.split_last_chunk().ok_or_else(malformed)?;
    let stored = u64::from_le_bytes(*stored);
    compare_checksums("the commit's", stored, xxh3_64(content)).map(|()| (content.len(), stored))
}

fn seal(out: &mut Vec<u8>) {
    out.extend(xxh3_64(out).to_le_bytes());
}

fn malformed() -> Error {
    Error::corrupt("the commit is malformed")
}

impl Commit {
    /// Version 0 of a folder that has no files.
    pub fn void(table: u64) -> Self {
        Self {
            table,
            number: 0,
            time: SystemTime::now(),
            operation: Operation::Create,
            last_overwrite: 0,
            page_size: MIN_PAGE_BYTES,
            columns: Arc::new(Columns::none()),
            parts: Vec::new(),
            retired: Vec::new(),
            checksum: 0,
        }
    }

    pub fn info(&self) -> VersionInfo {
        let &Self { number, time, operation, .. } = self;
        let rows = self.parts.iter().map(|part| part.facts.rows.get()).fold(0, u64::saturating_add);
        VersionInfo { number, time, operation, rows, parts: self.parts.len() as u64 }
    }

    /// The names of the files that the commit knows to be the table's.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|part| &part.name).chain(&self.retired).map(String::as_str)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (VersionInfo { rows, parts, .. }, columns) = (self.info(), &*self.columns);
        let since_epoch = self.time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let header = Header {
            magic: MAGIC,
            format: COMMIT_FORMAT.into(),
            operation: (self.operation as u32).into(),
            table: self.table.into(),
            number: self.number.into(),
            micros: (since_epoch.as_micros() as u64).into(),
            rows: rows.into(),
            parts: parts.into(),
        };
        let mut out = Writer(header.stored_bytes().to_vec());
        seal(&mut out.0);
        out.word(self.page_size as u32);
        out.0.extend(self.last_overwrite.to_le_bytes());
        out.word(columns.last_id);
        out.bytes(&columns.desc.descriptor());
        for column in &columns.each {
            out.word(column.id);
            out.0.push(u8::from(column.is_declared) | u8::from(column.default.is_some()) << 1);
            out.filled(&column.filled);
            column.default.iter().for_each(|default| out.bytes(default.as_bytes()));
        }
        out.word(columns.key.len() as u32);
        columns.key.iter().for_each(|&id| out.word(id));
        for Entry { name, facts, ids, bounds: [low, high] } in &self.parts {
            out.0.extend(facts.stored_bytes());
            [name.as_bytes(), &ids.0, low, high].into_iter().for_each(|bytes| out.bytes(bytes));
        }
        out.word(self.retired.len() as u32);
        self.retired.iter().for_each(|name| out.bytes(name.as_bytes()));
        seal(&mut out.0);
        out.0
    }

    /// Parses the commit that is named for `number`, in time linear in its bytes.
    pub fn parse(bytes: Bytes, number: u64) -> Result<Self> {
        let (VersionInfo { time, operation, rows, parts, .. }, table) =
            parse_header(&bytes, number)?;
        let (len, checksum) = unsealed(&bytes)?;
        let mut body =
            Reader { whole: &bytes, rest: bytes.get(HEADER_BYTES..len).unwrap_or_default() };
        let page_size = check_page_size(body.word()?.into())?;
        let last_overwrite = body.take::<U64>()?.get();
        let columns = Arc::new(body.columns()?);
        let parts = (0..parts).map(|_| body.entry(columns.last_id)).collect::<Result<Vec<_>>>()?;
        let retired = (0..body.word()?).map(|_| body.name()).collect::<Result<_>>()?;
        let total = |count: fn(&PartFacts) -> U64| {
            parts.iter().try_fold(0_u64, |sum, part| sum.checked_add(count(&part.facts).get()))
        };
        let adds_up = total(|it| it.rows) == Some(rows)
            && rows <= MOST_ROWS
            && total(|it| it.size)
                .and(total(|it| it.pages))
                .and(total(|it| it.data_pages))
                .is_some();
        let mut names = HashSet::with_capacity(parts.len());
        if !(adds_up && body.rest.is_empty() && parts.iter().all(|part| names.insert(&part.name))) {
            return Err(malformed());
        }
        Ok(Self {
            table,
            number,
            time,
            operation,
            last_overwrite,
            page_size,
            columns,
            parts,
            retired,
            checksum,
        })
    }
}

struct Writer(Vec<u8>);

impl Writer {
    fn word(&mut self, word: u32) {
        self.0.extend(word.to_le_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.word(bytes.len() as u32);
        self.0.extend(bytes);
    }

    fn filled(&mut self, filled: &Filled) {
        self.0.push(filled.has_value.into());
        filled.inner.iter().for_each(|inner| self.filled(inner));
    }
}

struct Reader<'a> {
    whole: &'a Bytes,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn take<T: Overlay + Copy + 'a>(&mut self) -> Result<T> {
        let (&value, rest) = T::overlay_start(self.rest).ok_or_else(malformed)?;
        self.rest = rest;
        Ok(value)
    }

    fn word(&mut self) -> Result<u32> {
        self.take().map(U32::get)
    }

    fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.word()? as usize;
        self.rest.split_off(..len).ok_or_else(malformed)
    }

    fn shared_bytes(&mut self) -> Result<Bytes> {
        self.bytes().map(|bytes| self.whole.slice_ref(bytes))
    }

    /// A name that led out of the folder would let a forged commit read or delete any file.
    fn name(&mut self) -> Result<String> {
        let is_plain = |name: &&str| {
            is_part(OsStr::new(name))
                && !name.contains(std::path::is_separator)
                && !(cfg!(windows) && name.contains(':'))
        };
        Ok(str::from_utf8(self.bytes()?).ok().filter(is_plain).ok_or_else(malformed)?.into())
    }

    fn filled(&mut self, data_type: &DataType) -> Result<Filled> {
        let has_value = self.take::<u8>()? != 0;
        let inner = inner_types(data_type).into_iter().map(|inner| self.filled(inner.data_type()));
        Ok(Filled { has_value, inner: inner.collect::<Result<_>>()? })
    }

    fn columns(&mut self) -> Result<Columns> {
        let (last_id, desc, mut ids) = (self.word()?, describe(self.bytes()?)?, HashSet::new());
        let mut each = Vec::new();
        for field in desc.schema() {
            let (id, flags) = (self.word()?, self.take::<u8>()?);
            if id == NO_COLUMN || id > last_id || !ids.insert(id) || flags > 3 {
                return Err(malformed());
            }
            let filled = self.filled(field.data_type())?;
            let default = (flags & 2 != 0)
                .then(|| OwnedTuple::new(&default_desc(field.field_type())?, self.shared_bytes()?));
            each.push(Column {
                id,
                is_declared: flags & 1 != 0,
                filled,
                default: default.transpose()?,
            });
        }
        let key = (0..self.word()?).map(|_| self.word()).collect::<Result<Vec<_>>>()?;
        if key.len() > MAX_KEY_FIELDS || !key.iter().all(|id| ids.remove(id)) {
            return Err(malformed());
        }
        Ok(Columns { desc, each, key, last_id })
    }

    fn entry(&mut self, last_id: u32) -> Result<Entry> {
        let (facts, name) = (self.take::<PartFacts>()?, self.name()?);
        let (ids, bounds) =
            (Ids(self.shared_bytes()?), [self.shared_bytes()?, self.shared_bytes()?]);
        if !ids.are_valid(last_id)
            || bounds[0] > bounds[1]
            || !(1..=MOST_ROWS).contains(&facts.rows.get())
        {
            return Err(malformed());
        }
        Ok(Entry { name, facts, ids, bounds })
    }
}

#[test]
fn the_golden_commits_are_what_the_writer_gives() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("golden/folder");
    for number in 0..=6 {
        let bytes =
            std::fs::read(crate::file::storage::folder::commit_path(&folder, number)).unwrap();
        assert_eq!(Commit::parse(bytes.clone().into(), number).unwrap().to_bytes(), bytes);
    }
}
