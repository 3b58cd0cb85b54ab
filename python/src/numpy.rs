//! A column of numbers, or of vectors of them, as a NumPy array.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::errors::located;

/// The array has memory of its own, so PyTorch may write to it.
pub fn to_numpy<'py>(
    py: Python<'py>,
    field: &Field,
    mut arrays: Vec<ArrayRef>,
) -> PyResult<Bound<'py, PyAny>> {
    let name = field.name();
    let refusal = |why| {
        let message =
            format!("column {name:?} {why}, which a NumPy array cannot hold; read it as Arrow");
        Err(located(message, None, None, Some(name), None))
    };
    let (mut shape, mut data_type) =
        (vec![arrays.iter().map(|it| it.len()).sum()], field.data_type());
    loop {
        if arrays.iter().any(|array| array.null_count() > 0) {
            return refusal("has a NULL");
        }
        let (item, length) = match data_type {
            DataType::FixedSizeList(item, length) => (item, *length as usize),
            DataType::List(item) => {
                let mut lengths =
                    arrays.iter().flat_map(|it| it.as_list::<i32>().offsets().lengths());
                let length = lengths.next().unwrap_or(0);
                if lengths.any(|other| other != length) {
                    return refusal("has lists of several lengths");
                }
                (item, length)
            }
            _ => break,
        };
        // Our own lists are never slices, so their items are all the values that they have.
        let items = |lists: &ArrayRef| match lists.as_fixed_size_list_opt() {
            Some(lists) => Arc::clone(lists.values()),
            None => Arc::clone(lists.as_list::<i32>().values()),
        };
        (arrays, data_type) = (arrays.iter().map(items).collect(), item.data_type());
        shape.push(length);
    }
    let kind = match data_type {
        DataType::Boolean => 'b',
        number if number.is_floating() => 'f',
        number if number.is_signed_integer() => 'i',
        number if number.is_unsigned_integer() => 'u',
        _ => {
            return Err(PyTypeError::new_err(format!(
                "column {name:?} holds no numbers; read it as Arrow"
            )));
        }
    };
    let width = data_type.primitive_width().unwrap_or(1);
    let bytes = PyByteArray::new_with(py, shape.iter().product::<usize>() * width, |mut out| {
        for array in &arrays {
            let own;
            (own, out) = out.split_at_mut(array.len() * width);
            match array.as_boolean_opt() {
                Some(flags) => {
                    own.iter_mut().zip(flags.values()).for_each(|(byte, flag)| *byte = flag.into())
                }
                None => own.copy_from_slice(&array.to_data().buffers()[0][..own.len()]),
            }
        }
        Ok(())
    })?;
    py.import("numpy")?.call_method1("ndarray", (shape, format!("{kind}{width}"), bytes))
}
