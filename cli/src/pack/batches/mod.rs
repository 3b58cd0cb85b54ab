//! Parquet and Arrow IPC in: files, and streams one after another.

mod calendar;
mod footer;
mod hive;
mod index;
mod int96;
mod ipc;
mod nanos;
mod parquet;
mod part;
mod union;

use tupleview::Schema;
use tupleview::file::FileWriter;

use self::hive::Constant;
use self::nanos::Nanos;
use self::part::Part;
use self::union::Union;
use super::folder::Partition;
use super::input::{Input, Kind};
use super::inputs::Inputs;
use super::options::Args;
use crate::console::Progress;
use crate::failure::{Failure, Result};
use crate::memory;
use crate::output::Output;

pub fn pack(inputs: &mut Inputs, args: &Args, out: &mut Output) -> Result<u64> {
    if !args.null.is_empty() {
        let cause = "--null is for CSV and JSON Lines; this input has NULLs of its own";
        return Err(Failure::usage(cause).at(&inputs.name));
    }
    memory::limit(args.max_memory, &inputs.name);
    // Only one file is read at a time. A stream raises the limit as it arrives.
    let mut largest = 0;
    inputs.for_each(|input, _| {
        if !is_stream(input) {
            largest = input.file()?.metadata()?.len().max(largest);
        }
        Ok(())
    })?;
    memory::allow_for(largest);
    let schema = match &args.schema {
        Some(schema) => schema.clone(),
        None => infer(inputs, args)?,
    };
    args.write(&schema, out, |writer| {
        inputs.for_each(|input, partition| {
            if is_stream(input) {
                return copy_streams(input, args, writer);
            }
            let part = match input.kind {
                Kind::Parquet => parquet::open(input.file()?, args)?,
                _ => ipc::open(input.file()?)?,
            };
            let progress = Progress::new("packing", part.rows);
            copy(part, partition, args, writer, &progress)
        })
    })
}

fn is_stream(input: &Input) -> bool {
    input.kind == Kind::Arrow && !input.is_arrow_file()
}

fn infer(inputs: &mut Inputs, args: &Args) -> Result<Schema> {
    let (mut nanos, mut values) = (Nanos::default(), hive::Values::default());
    let mut shapes = Vec::<(arrow_schema::Fields, Vec<String>, String)>::new();
    inputs.for_each(|input, partition| {
        let schema = match input.kind {
            Kind::Parquet => parquet::survey(input.file()?, args, &mut nanos)?,
            _ if is_stream(input) => ipc::survey_streams(input, &mut nanos)?,
            _ => ipc::survey_file(input.file()?, &mut nanos)?,
        };
        values.add(partition);
        let names = partition.iter().map(|(name, _)| name.clone());
        let added: Vec<_> = names.filter(|name| schema.column_with_name(name).is_none()).collect();
        // Most files are like the one before, and tell nothing new.
        if shapes.last().is_none_or(|last| (&last.0, &last.1) != (schema.fields(), &added)) {
            shapes.push((schema.fields().clone(), added, input.name()));
        }
        Ok(())
    })?;
    let mut union = Union::default();
    for (stored, added, input) in shapes {
        let mut add = || {
            let are_typed = stored.iter().map(|field| !field.data_type().is_null());
            let own = nanos.fields(&arrow_schema::Schema::new(stored.clone()))?;
            let mut fields: Vec<_> = own.into_iter().zip(are_typed).collect();
            for name in &added {
                fields.push((values.field(name, args)?, true));
            }
            union.add(&fields, args)
        };
        add().map_err(|failure| failure.at(input))?;
    }
    args.settle(union.fields()).map_err(|failure| failure.at(&inputs.name))
}

fn copy_streams(
    input: &mut Input,
    args: &Args,
    writer: &mut FileWriter<&mut Output>,
) -> Result<()> {
    let mut streams = ipc::Streams::open(input)?;
    let mut copy = |part| copy(part, &Partition::new(), args, writer, &Progress::hidden());
    copy(streams.next_part()?.ok_or(Failure::data(ipc::EMPTY))?)?;
    for number in 2_u64.. {
        let in_stream = |failure: Failure| failure.at(format_args!("stream {number}"));
        let Some(part) = streams.next_part().map_err(in_stream)? else { break };
        copy(part).map_err(in_stream)?;
    }
    Ok(())
}

fn copy(
    part: Part<'_>,
    partition: &Partition,
    args: &Args,
    writer: &mut FileWriter<&mut Output>,
    progress: &Progress,
) -> Result<()> {
    let (schema, first_row) = (writer.desc().schema().clone(), writer.row_count());
    let part = part.without_unwanted_index(&schema);
    let mut names: Vec<_> =
        part.schema.fields().iter().map(|field| field.name().as_str()).collect();
    let stored = names.len();
    let added = partition.iter().map(|(name, _)| name.as_str());
    names.extend(added.filter(|name| part.schema.column_with_name(name).is_none()));
    let fields = args.match_columns(&schema, &names)?;
    let kept: Vec<_> = (0..stored).filter(|&column| fields[column].is_some()).collect();
    let constants = partition
        .iter()
        .filter_map(|(name, value)| Some(Constant::new(schema.field(name)?, value.as_deref())));
    let constants = constants.collect::<Result<Vec<_>>>()?;
    part.for_each_batch(|batch| {
        let batch = batch.project(&kept).map_err(Failure::data)?;
        writer.push_batch(&constants.iter().try_fold(batch, |batch, it| it.add_to(batch))?)?;
        progress.show(writer.row_count() - first_row);
        Ok(())
    })
}
