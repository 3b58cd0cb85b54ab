//! One file of pages, whichever way it is read.

use std::path::Path;

use tupleview::bytes::Bytes;
use tupleview::file::{FileReader, TupleFile};
use tupleview::{Result, TupleDesc};

#[derive(Clone, Copy)]
pub enum Paged<'a> {
    Described(&'a FileReader),
    Bare(&'a TupleFile),
}

macro_rules! either {
    ($(pub fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        pub fn $name(self, $($argument: $type),*) -> $output {
            match self {
                Self::Described(file) => file.$name($($argument),*),
                Self::Bare(file) => file.$name($($argument),*),
            }
        }
    )*};
}

impl<'a> Paged<'a> {
    either! {
        pub fn desc() -> &'a TupleDesc;
        pub fn path() -> Option<&'a Path>;
        pub fn row_count() -> Result<u64>;
        pub fn page_size() -> usize;
        pub fn page_count() -> u64;
        pub fn data_page_count() -> u64;
        pub fn locate(row: u64) -> Result<(u64, usize)>;
    }

    pub fn bytes(self) -> u64 {
        match self {
            Self::Described(file) => file.page_count() * file.page_size() as u64,
            Self::Bare(file) => file.bytes().len() as u64,
        }
    }

    pub fn raw_page(self, number: u64) -> Result<Bytes> {
        match self {
            Self::Described(file) => file.raw_page(number),
            Self::Bare(file) => Ok(file.bytes().slice_ref(file.raw_page(number)?.as_bytes())),
        }
    }

    /// Why a data page cannot be read, if it cannot.
    pub fn fault_of(self, number: u64) -> Option<tupleview::Error> {
        match self {
            Self::Described(file) => file.page(number).err(),
            Self::Bare(file) => file.page(number).err(),
        }
    }
}
