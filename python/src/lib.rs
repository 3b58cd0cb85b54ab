//! The native part of the Python package. It is glue, and knows no byte of any format.

mod arrow;
mod errors;
mod from_python;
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
        arrow::Batches,
        errors::{DoubtWarning, Error},
        rows::{Rows, open, reopen, split},
        schema::Schema,
        threads::{after_fork, before_fork},
        write::{move_in, plan, write},
    };
}
