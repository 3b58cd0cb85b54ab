//! The `tupleview` command.

mod args;
mod cat;
mod codec;
mod console;
mod doubts;
mod failure;
mod folder;
mod hex_rows;
mod inspect;
mod interrupt;
mod json_text;
mod limits;
mod lines;
mod memory;
mod migrate;
mod output;
mod pack;
mod parse;
mod print;
mod salvage;
mod schema;
mod source;
mod verify;
mod width;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::args::{Cli, Command};
use crate::failure::Result;
use crate::output::Output;

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Pack(args) => pack::run(&args),
        Command::Cat(args) => cat::cat(&args),
        Command::Get(args) => cat::get(&args),
        Command::Find(args) => cat::find(&args),
        Command::Delete(args) => folder::delete(&args),
        Command::Alter(args) => folder::alter(&args),
        Command::Compact(args) => folder::compact(&args),
        Command::Vacuum(args) => folder::vacuum(&args),
        Command::Salvage(args) => salvage::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Migrate(args) => migrate::run(&args),
        Command::Encode(args) => hex_rows::encode(&args),
        Command::Decode(args) => hex_rows::decode(&args),
        Command::Schema(args) => schema::run(&args),
        Command::Completions { shell } => completions(shell),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    // The generator panics if a write fails, so it gets no pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tupleview", &mut script);
    Output::stdout().fill(|out| Ok(out.write_all(&script)?))
}
