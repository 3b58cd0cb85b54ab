//! The scoreboard: tupleview beside other libraries. `docs/performance.md` describes the method.

mod chart;
mod derived;
mod measures;
mod peers;
mod race;
mod report;
mod score;
mod shared;

use std::fs;
use std::io::{Write, stdout};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;

use measures::Settings;
use pico_args::Arguments;
use report::Report;
use score::Score;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
Usage: tupleview-peers [--tsv] [--rounds N] [--file-mib N] [FILTER...]
       tupleview-peers --list [FILTER...]
       tupleview-peers --report [--runs N] [--svg FILE] [--rounds N] [--file-mib N] [FILTER...]

  FILTER        a measure's name, or a part of several names; without one, all measures
  --tsv         print name, our time, the other's time (both in ns) and theirs over ours
  --rounds N    rounds to take the minimum of (100 for rows, 15 for files)
  --file-mib N  size of the file, which goes in the temporary folder (1024)
  --list        print the measures' names
  --report      print a Markdown table of the median and the range of several runs;
                without a filter, of the measures that the docs publish
  --runs N      runs in a report (5)
  --svg FILE    also draw the medians as a bar chart";

fn main() -> ExitCode {
    let mut arguments = Arguments::from_env();
    let outcome = if arguments.contains(["-h", "--help"]) {
        writeln!(stdout(), "{USAGE}").map_err(Into::into)
    } else if arguments.contains("--report") {
        report(arguments)
    } else {
        measure(arguments)
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// What is left once the options are taken.
fn operands(arguments: Arguments) -> Outcome<Vec<String>> {
    let operands = arguments.finish().into_iter().map(|operand| match operand.to_str() {
        Some(text) if !text.starts_with('-') => Ok(text.to_owned()),
        _ => Err(format!("unexpected argument {operand:?}\n\n{USAGE}").into()),
    });
    operands.collect()
}

fn measure(mut arguments: Arguments) -> Outcome<()> {
    let (tsv, list) = (arguments.contains("--tsv"), arguments.contains("--list"));
    let rounds = arguments.opt_value_from_str("--rounds")?.map(NonZeroUsize::get);
    let file_mib = arguments.opt_value_from_str("--file-mib")?.map_or(1024, NonZeroU32::get);
    let settings = Settings::new(rounds, u64::from(file_mib) << 20);
    let chosen = measures::choose(&operands(arguments)?)?;
    if list {
        return Ok(chosen.iter().try_for_each(|measure| writeln!(stdout(), "{}", measure.name))?);
    }
    if cfg!(debug_assertions) {
        eprintln!("This is a debug build: its times mean nothing.");
    }
    if cfg!(tupleview_portable) {
        eprintln!("This build has only the portable kernel.");
    }
    for measure in chosen {
        let timings =
            (measure.run)(&settings).map_err(|error| format!("{}: {error}", measure.name))?;
        let score = Score::new(measure, &timings);
        writeln!(stdout(), "{}", if tsv { score.to_string() } else { score.table(&timings) })?;
    }
    Ok(())
}

fn report(mut arguments: Arguments) -> Outcome<()> {
    let svg: Option<PathBuf> = arguments.opt_value_from_str("--svg")?;
    let runs = arguments.opt_value_from_str("--runs")?.map_or(5, NonZeroUsize::get);
    let mut for_each_run = Vec::new();
    for option in ["--rounds", "--file-mib"] {
        let value: Option<String> = arguments.opt_value_from_str(option)?;
        for_each_run.extend(value.into_iter().flat_map(|value| [option.into(), value]));
    }
    match operands(arguments)? {
        none if none.is_empty() => {
            for_each_run.extend(measures::published().map(|m| m.name.into()))
        }
        filters => for_each_run.extend(filters),
    }
    let report = Report::of_runs(runs, &for_each_run)?;
    if let Some(path) = svg {
        fs::write(&path, chart::svg(&report))
            .map_err(|error| format!("{}: {error}", path.display()))?;
    }
    Ok(write!(stdout(), "{}", report.markdown())?)
}
