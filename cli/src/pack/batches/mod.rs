//! Parquet and Arrow IPC in: one file, a folder of Parquet files, or streams one after another.

mod calendar;
mod folder;
mod footer;
mod index;
mod int96;
mod ipc;
mod nanos;
mod parquet;
mod part;

use std::fs::File;
use std::path::{Path, PathBuf};

use tupleview::Schema;
use tupleview::file::FileWriter;

use self::folder::Union;
pub use self::folder::list_parts;
use self::nanos::Nanos;
use self::part::Part;
use super::input::{Input, Kind};
use super::options::Args;
use crate::console::Progress;
use crate::failure::{Failure, Result};
use crate::memory;
use crate::output::Output;

pub fn pack(input: &mut Input, kind: Kind, args: &Args, out: &mut Output) -> Result<u64> {
    start(args, &input.name())?;
    let mut nanos = Nanos::default();
    let wanted = args.schema.is_none().then_some(&mut nanos);
    if kind == Kind::Arrow && !input.is_arrow_file() {
        let mut streams = ipc::Streams::open(input, wanted)?;
        let first = streams.next_part()?.ok_or(Failure::data("the input is empty"))?;
        let schema = schema_of(&first, &nanos, args)?;
        return args.write(&schema, out, |writer| {
            copy(first, args, writer, &Progress::hidden())?;
            for number in 2.. {
                let in_stream = |failure: Failure| failure.at(format_args!("stream {number}"));
                let Some(part) = streams.next_part().map_err(in_stream)? else { break };
                copy(part, args, writer, &Progress::hidden()).map_err(in_stream)?;
            }
            Ok(())
        });
    }
    let file = input.file()?;
    memory::allow_for(file.metadata()?.len());
    let part = if kind == Kind::Parquet {
        wanted.map_or(Ok(()), |nanos| parquet::look_for_nanos(file.try_clone()?, args, nanos))?;
        parquet::open(file, args)?
    } else {
        ipc::open(file, wanted)?
    };
    let (schema, progress) = (schema_of(&part, &nanos, args)?, Progress::new("packing", part.rows));
    args.write(&schema, out, |writer| copy(part, args, writer, &progress))
}

/// The rows of `parts`, one file after another, with one open at a time.
pub fn pack_folder(folder: &Path, parts: &[PathBuf], args: &Args, out: &mut Output) -> Result<u64> {
    start(args, &folder.display().to_string())?;
    memory::allow_for(
        parts.iter().flat_map(|part| part.metadata()).map(|f| f.len()).max().unwrap_or(0),
    );
    let at = |path: &Path| {
        let path = path.display().to_string();
        move |failure: Failure| failure.at(path)
    };
    let schema = match &args.schema {
        Some(schema) => schema.clone(),
        None => {
            let (mut union, mut nanos) = (Union::default(), Nanos::default());
            for path in parts {
                let file = File::open(path).map_err(Failure::from);
                file.and_then(|file| parquet::look_for_nanos(file, args, &mut nanos))
                    .map_err(at(path))?;
            }
            for path in parts {
                let theirs = File::open(path).map_err(Failure::from).and_then(parquet::schema);
                theirs.and_then(|theirs| union.add(&theirs, &nanos, args)).map_err(at(path))?;
            }
            args.settle(union.fields())?
        }
    };
    let progress = Progress::new("packing", None);
    args.write(&schema, out, |writer| {
        parts.iter().try_for_each(|path| {
            let part = File::open(path).map_err(Failure::from).and_then(|f| parquet::open(f, args));
            part.and_then(|part| copy(part, args, writer, &progress)).map_err(at(path))
        })
    })
}

fn start(args: &Args, input: &str) -> Result<()> {
    if !args.null.is_empty() {
        return Err(Failure::usage(
            "--null is for CSV and JSON Lines; this input has NULLs of its own",
        ));
    }
    memory::limit(args.max_memory, input);
    Ok(())
}

fn schema_of(part: &Part<'_>, nanos: &Nanos, args: &Args) -> Result<Schema> {
    match &args.schema {
        Some(schema) => Ok(schema.clone()),
        None => args.settle(nanos.fields(&part.schema)?),
    }
}

fn copy(
    part: Part<'_>,
    args: &Args,
    writer: &mut FileWriter<&mut Output>,
    progress: &Progress,
) -> Result<()> {
    let schema = writer.desc().schema().clone();
    let part = part.without_unwanted_index(&schema);
    let names: Vec<_> = part.schema.fields().iter().map(|field| field.name().as_str()).collect();
    let fields = args.match_columns(&schema, &names)?;
    let kept: Vec<_> = (0..names.len()).filter(|&column| fields[column].is_some()).collect();
    part.for_each_batch(|batch| {
        writer.push_batch(&batch.project(&kept).map_err(Failure::data)?)?;
        progress.show(writer.row_count());
        Ok(())
    })
}
