//! The `encode` and `decode` commands.

use std::io::{self, BufReader, Write};

use tupleview::{Builder, Desc, Format, Schema, json};

use crate::codec::{Codec, RowFormat, TupleArgs};
use crate::failure::{Failure, Faults, Result};
use crate::inspect;
use crate::limits::{MAX_HEX_LINE_BYTES, MAX_LINE_BYTES, MAX_ROW_BYTES};
use crate::lines::Lines;
use crate::output::Output;
use crate::pack::explain_json;

#[derive(clap::Args)]
pub struct Args {
    /// Schema text, such as 'id:i64, email:text?', or @FILE
    #[arg(long, value_parser = crate::schema::parse)]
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
    let codec = Codec::new(&args.schema, args.format, &args.tuple)?;
    match &codec {
        Codec::Tuple(desc) => encode_as(desc, &[], args),
        Codec::Fory(desc) => encode_as(desc, &[], args),
        Codec::Framed(framer) => encode_as(framer.desc(), &codec.frame(), args),
    }
}

fn encode_as<F: Format>(desc: &Desc<F>, frame: &[u8], args: &Args) -> Result<()> {
    let (mut builder, options) =
        (Builder::new(desc), json::ReadOptions::new().max_bytes(MAX_ROW_BYTES));
    convert_lines(MAX_LINE_BYTES, args.keep_going, |text, out| {
        if text.is_empty() {
            return Ok(());
        }
        let row =
            options.read_row(text, &mut builder).map_err(|error| explain_json(error, text))?;
        json::write_plain(frame.into(), &mut *out)?;
        json::write_plain(row.into(), &mut *out)?;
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
    let mut work = |mut out: Output| {
        while let Some(line) = lines.next()? {
            if let Err(fault) = line.text().and_then(|text| convert(text, &mut out)) {
                faults.add(fault.at_line(line.number))?;
            }
            // A person or a program may wait for this answer before sending more.
            if lines.input().buffer().is_empty() {
                out.flush()?;
            }
        }
        out.finish()
    };
    let outcome = work(Output::stdout());
    faults.conclude(outcome)
}

/// Hex as tools print it: in either case, with spaces, and with `0x` or `\x` before any group.
pub fn parse_hex(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for group in text.split_ascii_whitespace() {
        let digits = ["0x", "0X", "\\x"].iter().find_map(|prefix| group.strip_prefix(prefix));
        let (digits, start) = (digits.unwrap_or(group), bytes.len());
        bytes.resize(start + digits.len() / 2, 0);
        hex::decode_to_slice(digits, &mut bytes[start..]).map_err(|_| {
            Failure::data(match digits.chars().find(|c| !c.is_ascii_hexdigit()) {
                Some(c) => format!("{c:?} is not a hex digit"),
                None => "the hex has an odd number of digits".into(),
            })
        })?;
    }
    Ok(bytes)
}
