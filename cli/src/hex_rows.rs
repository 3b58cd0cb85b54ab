//! The `encode` and `decode` commands.

use std::borrow::Cow;
use std::io::{self, BufReader, Write};

use tupleview::{Builder, Desc, Format, RowView, Schema, json};

use crate::codec::{Codec, RowFormat, TupleArgs};
use crate::failure::{Faults, Result};
use crate::inspect;
use crate::json_text::{explain_json, refuse_deep_json};
use crate::limits::{MAX_HEX_LINE_BYTES, MAX_JSON_DEPTH, MAX_LINE_BYTES, MAX_ROW_BYTES};
use crate::lines::Lines;
use crate::output::Output;
use crate::parse::parse_hex;

#[derive(clap::Args)]
pub struct Args {
    /// Schema text, such as 'id:i64, email:text?', or @FILE
    #[arg(long, value_parser = crate::parse::parse_schema)]
    schema: Schema,

    /// The format of the rows
    #[arg(long, value_enum)]
    format: RowFormat,

    #[command(flatten)]
    tuple: TupleArgs,

    /// Name each bad line and go on, then exit with 1
    #[arg(long)]
    keep_going: bool,
}

#[derive(clap::Args)]
pub struct DecodeArgs {
    #[command(flatten)]
    rows: Args,

    /// Show each row as a labelled hex dump, with any fault marked
    #[arg(long)]
    explain: bool,

    /// Show all the bytes of long values
    #[arg(long, requires = "explain")]
    full: bool,
}

pub fn encode(args: &Args) -> Result<()> {
    match &Codec::new(&args.schema, args.format, &args.tuple)? {
        Codec::Tuple(desc) => encode_as(desc, args, |row| Ok(row.into())),
        Codec::Fory(desc) => encode_as(desc, args, |row| Ok(row.into())),
        Codec::Spark(desc) => encode_as(desc, args, |row| Ok(row.into())),
        Codec::Framed(framer) => encode_as(framer.desc(), args, |row| {
            let mut message = Vec::new();
            framer.encode(RowView::new(framer.desc(), row)?, &mut message)?;
            Ok(message.into())
        }),
    }
}

fn encode_as<F: Format>(
    desc: &Desc<F>,
    args: &Args,
    frame: impl Fn(&[u8]) -> Result<Cow<'_, [u8]>>,
) -> Result<()> {
    let (mut builder, options) =
        (Builder::new(desc), json::ReadOptions::new().max_bytes(MAX_ROW_BYTES));
    convert_lines(MAX_LINE_BYTES, args.keep_going, |text, out| {
        if text.is_empty() {
            return Ok(());
        }
        refuse_deep_json(text, MAX_JSON_DEPTH)?;
        let row =
            options.read_row(text, &mut builder).map_err(|error| explain_json(error, text))?;
        json::write_plain((&*frame(row)?).into(), &mut *out)?;
        Ok(writeln!(out)?)
    })
}

pub fn decode(DecodeArgs { rows: args, explain, full }: &DecodeArgs) -> Result<()> {
    let codec = Codec::new(&args.schema, args.format, &args.tuple)?;
    let mut is_first = true;
    convert_lines(MAX_HEX_LINE_BYTES, args.keep_going, |text, out| {
        let bytes = parse_hex(text)?;
        if *explain {
            let mut screen = inspect::screen();
            if !std::mem::take(&mut is_first) {
                writeln!(screen)?;
            }
            return inspect::dump_row(&mut screen, &codec, &bytes, *full);
        }
        json::write_row(codec.view(&bytes)?, &mut *out)?;
        Ok(writeln!(out)?)
    })
}

fn convert_lines(
    limit: usize,
    keep_going: bool,
    mut convert: impl FnMut(&str, &mut Output) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::new(BufReader::with_capacity(64 << 10, io::stdin()), limit);
    let mut faults = Faults::new(keep_going);
    let work = |out: &mut Output| {
        while let Some(line) = lines.next()? {
            if let Err(fault) = line.text().and_then(|text| convert(text, out)) {
                faults.add(fault.at_line(line.number))?;
            }
            // A person or a program may wait for this answer before sending more.
            if lines.input().buffer().is_empty() {
                out.flush()?;
            }
        }
        Ok(())
    };
    let outcome = Output::stdout().fill(work);
    faults.conclude(outcome)
}
