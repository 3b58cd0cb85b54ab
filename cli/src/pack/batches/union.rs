//! One schema for several files that have types of their own.

use std::collections::HashMap;

use tupleview::{Field, FieldType};

use crate::console::quoted;
use crate::failure::{Failure, Result};
use crate::pack::options::Args;

/// The columns of all the parts, in the order first seen.
#[derive(Default)]
pub struct Union {
    parts: usize,
    columns: Vec<Column>,
    by_name: HashMap<String, usize>,
}

struct Column {
    field: Field,
    /// Whether some part gives it a type. One in which it is always NULL need not.
    is_typed: bool,
    /// The parts that have it and allow no NULL.
    required_in: usize,
}

impl Union {
    /// Each field comes with whether the part gives it a type.
    pub fn add(&mut self, part: &[(Field, bool)], args: &Args) -> Result<()> {
        self.parts += 1;
        for (field, is_typed) in part {
            let index = *self.by_name.entry(field.name().into()).or_insert_with(|| {
                self.columns.push(Column { field: field.clone(), is_typed: false, required_in: 0 });
                self.columns.len() - 1
            });
            let column = &mut self.columns[index];
            column.required_in += usize::from(!field.is_nullable());
            if !is_typed || args.typed(field.name()).is_some() {
                continue;
            }
            let (earlier, own) = (column.field.data_type(), field.data_type());
            if column.is_typed && earlier != own {
                let name = quoted(field.name());
                let cause =
                    format!("column {name} is {own} here, and {earlier} in the files before");
                return Err(Failure::data(cause).hint("give it a type that holds both with --type"));
            }
            (column.field, column.is_typed) = (field.clone(), true);
        }
        Ok(())
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.columns.iter().map(|Column { field, required_in, .. }| {
            let nullable = *required_in < self.parts;
            Field::new(field.name(), FieldType::new(field.data_type().clone(), nullable))
        })
    }
}
