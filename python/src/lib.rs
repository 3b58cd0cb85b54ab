//! The native part of the Python package. It is glue, and knows no byte of any format.

mod arrow;
mod change;
mod errors;
mod from_python;
mod keys;
mod numpy;
mod open;
mod opened;
mod rows;
mod schema;
mod source;
mod threads;
mod to_python;
mod write;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        arrow::{BatchIterator, Batches},
        change::{alter, compact, delete, move_in, newest, plan, vacuum},
        errors::Error,
        open::{open, reopen, split},
        rows::Rows,
        schema::Schema,
        threads::{after_fork, before_fork},
        write::{write_dicts, write_tables},
    };

    #[pymodule_export]
    const MAX_DEPTH: usize = tupleview::limits::MAX_DEPTH;

    #[pymodule_export]
    const MAX_FIELDS: usize = tupleview::limits::MAX_FIELDS;
}
