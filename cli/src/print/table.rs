//! Aligned columns for a person to read, measured a block of rows at a time.

use std::io::Write;

use tupleview::{DataType, Schema, Value, json};
use unicode_width::UnicodeWidthStr;

use super::options::TextArgs;
use crate::console::{self, escaped};
use crate::failure::Result;
use crate::output::Output;
use crate::source::Row;
use crate::width::{cut, first_columns, pad, preview};

const GAP: &str = "  ";
const BLOCK_ROWS: usize = 1000;
const BLOCK_BYTES: usize = 8 << 20;
/// Up to this many rows that are too wide for the terminal are shown a field to a line.
const FEW_ROWS: usize = 3;
/// No number or time is wider, so none is ever cut.
const SCALAR_WIDTH: usize = 48;

struct Column {
    name: String,
    type_name: String,
    is_number: bool,
    width: usize,
}

pub struct Table {
    columns: Vec<Column>,
    block: Vec<Vec<String>>,
    block_bytes: usize,
    null: String,
    max_width: usize,
    screen_width: usize,
    /// Those of the columns under the last header.
    shown_widths: Option<Vec<usize>>,
}

impl Table {
    pub fn new(schema: &Schema, args: &TextArgs, is_terminal: bool) -> Self {
        use DataType::*;
        let max_width = args.max_width.into();
        let columns = schema.fields().iter().map(|field| {
            let name = cut(&escaped(field.name()), max_width);
            let type_name = cut(&escaped(&field.field_type().to_string()), max_width);
            let is_number = matches!(
                field.data_type(),
                I8 | I16
                    | I32
                    | I64
                    | I128
                    | U8
                    | U16
                    | U32
                    | U64
                    | U128
                    | F32
                    | F64
                    | Decimal { .. }
                    | Duration
            );
            Column { width: name.width().max(type_name.width()), name, type_name, is_number }
        });
        let screen = terminal_size::terminal_size().filter(|_| is_terminal);
        Self {
            columns: columns.collect(),
            block: Vec::new(),
            block_bytes: 0,
            null: escaped(args.null.as_deref().unwrap_or("NULL")).into(),
            max_width,
            screen_width: screen.map_or(usize::MAX, |(width, _)| width.0.into()),
            shown_widths: None,
        }
    }

    pub fn row(&mut self, row: Row<'_>, out: &mut Output) -> Result<()> {
        let cells: Vec<_> =
            row.values().map(|value| Ok(self.cell(value?))).collect::<Result<_>>()?;
        for (column, cell) in self.columns.iter_mut().zip(&cells) {
            column.width = column.width.max(cell.width());
            self.block_bytes += size_of::<String>() + cell.capacity();
        }
        self.block.push(cells);
        if self.block.len() == BLOCK_ROWS || self.block_bytes > BLOCK_BYTES {
            self.write_block(out)?;
        }
        Ok(())
    }

    pub fn finish(mut self, out: &mut Output) -> Result<()> {
        let hidden = self.columns.len() - self.fitting_columns();
        if hidden > 0 && self.shown_widths.is_none() && (1..=FEW_ROWS).contains(&self.block.len()) {
            return self.write_records(out);
        }
        self.write_block(out)?;
        if hidden > 0 {
            out.flush()?;
            console::note(format_args!(
                "{hidden} of {} columns do not fit; use --columns, or --to table | less -S",
                self.columns.len()
            ));
        }
        Ok(())
    }

    fn cell(&self, value: Value<'_>) -> String {
        use Value::*;
        let width = match value {
            Null => return self.null.clone(),
            F32(short) if short.is_finite() => return format!("{short:?}"),
            // Quoted where it could be taken for NULL or for padding.
            Text(text)
                if text == self.null || text.is_empty() || text.trim_matches(' ') != text =>
            {
                return preview(value, self.max_width);
            }
            Text(_) | Binary(_) | List(_) | Map(_) | Struct(_) => self.max_width,
            _ => SCALAR_WIDTH,
        };
        first_columns(width, |out| json::write_plain(value, out))
    }

    fn fitting_columns(&self) -> usize {
        let mut end = 0;
        let fits = |&(index, column): &(usize, &Column)| {
            end += column.width + GAP.len();
            index == 0 || end - GAP.len() <= self.screen_width
        };
        self.columns.iter().enumerate().take_while(fits).count()
    }

    fn write_block(&mut self, out: &mut Output) -> Result<()> {
        let columns = &self.columns[..self.fitting_columns()];
        let widths: Vec<_> = columns.iter().map(|column| column.width).collect();
        if self.shown_widths.as_ref() != Some(&widths) {
            if self.shown_widths.replace(widths).is_some() {
                writeln!(out)?;
            }
            write_line(columns, columns.iter().map(|column| &column.name), out)?;
            write_line(columns, columns.iter().map(|column| &column.type_name), out)?;
            write_line(columns, columns.iter().map(|column| "─".repeat(column.width)), out)?;
        }
        self.block_bytes = 0;
        self.block.drain(..).try_for_each(|cells| write_line(columns, cells, out))
    }

    fn write_records(&self, out: &mut Output) -> Result<()> {
        let name_width = self.columns.iter().map(|column| column.name.width()).max().unwrap_or(0);
        for (index, cells) in self.block.iter().enumerate() {
            if index > 0 {
                writeln!(out)?;
            }
            for (column, cell) in self.columns.iter().zip(cells) {
                pad(out, &column.name, name_width, false)?;
                writeln!(out, "{GAP}{cell}")?;
            }
        }
        Ok(())
    }
}

fn write_line(
    columns: &[Column],
    cells: impl IntoIterator<Item = impl AsRef<str>>,
    out: &mut Output,
) -> Result<()> {
    for (index, (column, cell)) in columns.iter().zip(cells).enumerate() {
        let ends_line = index + 1 == columns.len();
        let width = if ends_line && !column.is_number { 0 } else { column.width };
        pad(out, cell.as_ref(), width, column.is_number)?;
        out.write_all(if ends_line { "\n" } else { GAP }.as_bytes())?;
    }
    Ok(())
}
