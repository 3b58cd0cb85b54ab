//! CSV in, as people and their programs save it.

mod codes;
mod column;
mod dialect;
mod infer;
mod names;
pub(super) mod options;
mod records;
mod sheet;
mod spelling;

use tupleview::file::FileWriter;
use tupleview::{DataType, Field, Scoped, TupleBuilder, TupleFormat, json};

use self::infer::Spellings;
use self::sheet::{Entry, Sheet};
use self::spelling::{Spelling, null_word};
use super::input::Input;
use super::inputs::Inputs;
use super::options::Args;
use crate::console::{self, count, quoted};
use crate::failure::{Failure, Result};
use crate::limits::MAX_ROW_BYTES;
use crate::lines::too_long;
use crate::output::Output;

/// Where the cells of one column go.
struct Target<'a> {
    index: usize,
    field: &'a Field,
    spelling: Spelling,
}

pub fn pack(inputs: &mut Inputs, args: &Args, out: &mut Output) -> Result<u64> {
    let (schema, spellings) = infer::infer(inputs, args)?;
    args.write(&schema, out, |writer| {
        inputs.for_each(|input, _| copy(input, &spellings, args, writer))
    })
}

fn copy(
    input: &mut Input,
    spellings: &Spellings,
    args: &Args,
    writer: &mut FileWriter<&mut Output>,
) -> Result<()> {
    let (schema, sample) = (writer.desc().schema().clone(), input.head().to_vec());
    let mut sheet = Sheet::open(input.last_pass()?, &sample, args)?;
    let names: Vec<_> = sheet.header.columns.iter().map(|(_, name)| name.as_str()).collect();
    let fields =
        if names.is_empty() { Ok(Vec::new()) } else { args.match_columns(&schema, &names) };
    let fields = fields.map_err(|failure| match sheet.dialect.likely_header {
        Some(line) if line > sheet.header.line => {
            failure.hint(format_args!("if the header is on line {line}, use --skip {}", line - 1))
        }
        _ => failure,
    });
    let target = |index: usize| {
        let field = &schema.fields()[index];
        let inferred = spellings.get(field.name());
        Target {
            index,
            field,
            spelling: inferred.copied().unwrap_or(args.csv.spelling_of(field.data_type())),
        }
    };
    let fields = fields.map_err(|failure| failure.at_line(sheet.header.line))?;
    let targets: Vec<_> = fields.into_iter().map(|index| index.map(target)).collect();
    if sheet.dialect.has_title {
        console::note(format_args!(
            "line {} names the columns, so what stands above it is skipped as a title",
            sheet.header.line
        ));
    }
    if sheet.header.is_spaced {
        console::note(
            "the header has a space after each delimiter, so cells are trimmed; --keep-spaces turns that off",
        );
    }

    let options = args.json_options();
    let mut builder = TupleBuilder::new(writer.desc());
    let empty_rows = sheet.for_each_row(|row| {
        let mut tuple = builder.start();
        for (target, entry) in targets.iter().zip(row.entries()) {
            target.iter().try_for_each(|target| target.set(entry, &options, &mut tuple))?;
        }
        Ok(writer.push_bytes(tuple.finish()?).map(drop)?)
    })?;
    if empty_rows > 0 && !args.csv.keeps_empty_rows() {
        let rows = count(empty_rows, "empty row");
        console::note(match sheet.keeps_empty_rows() {
            true => format!(
                "kept {rows}, as that is NULL in one column; --skip-empty-rows skips such a row"
            ),
            false => format!("skipped {rows}; --keep-empty-rows takes such a row as NULLs"),
        });
    }
    Ok(())
}

impl Target<'_> {
    fn set(
        &self,
        entry: Entry<'_>,
        options: &json::ReadOptions,
        tuple: &mut Scoped<'_, TupleFormat>,
    ) -> Result<()> {
        let (data_type, nullable) = (self.field.data_type(), self.field.is_nullable());
        let has_empty_value = matches!(data_type, DataType::Text | DataType::Binary);
        let text = match entry {
            Entry::Text(text)
                if *data_type == DataType::Text || (has_empty_value && text.is_empty()) =>
            {
                text
            }
            Entry::Text(text) if null_word(text.trim_ascii()).is_none() => text.trim_ascii(),
            Entry::Empty if has_empty_value && !nullable => "",
            _ if nullable => return Ok(()),
            _ => {
                let hint = format!("allow NULL with a ?, as in '{}?'", self.field);
                return Err(Failure::data(format_args!(
                    "column {} has no value",
                    quoted(self.field.name())
                ))
                .hint(hint));
            }
        };
        let Some(plain) = self.spelling.to_plain(text) else {
            let cause = format!(
                "field {}: not a number under {}",
                quoted(self.field.name()),
                self.spelling.flag()
            );
            return Err(self.refusal(cause, text, options, tuple));
        };
        if let Err(error) = tuple.set(self.index, options.plain(&plain)) {
            return Err(self.refusal(error.to_string(), text, options, tuple));
        }
        // The library bounds each nested value, but not their sum.
        if data_type.is_nested() && tuple.encoded_len() > MAX_ROW_BYTES {
            return Err(too_long("packed row", MAX_ROW_BYTES));
        }
        Ok(())
    }

    /// Names the cell, and the options under which it could be read.
    #[cold]
    fn refusal(
        &self,
        cause: String,
        text: &str,
        options: &json::ReadOptions,
        tuple: &mut Scoped<'_, TupleFormat>,
    ) -> Failure {
        let would_work = |spelling: &Spelling| {
            spelling
                .to_plain(text)
                .is_some_and(|plain| tuple.set(self.index, options.plain(&plain)).is_ok())
        };
        let flags: Vec<_> = Spelling::ALL
            .into_iter()
            .skip(1)
            .filter(would_work)
            .map(Spelling::flag)
            .take(2)
            .collect();
        let failure = Failure::data(format_args!("{cause}; the cell is {}", quoted(text)));
        match flags[..] {
            [] => failure
                .hint("give the column another type with --type or --schema or, if this means no value, name it with --null"),
            _ => failure.hint(format_args!("use {}", flags.join(" or "))),
        }
    }
}
