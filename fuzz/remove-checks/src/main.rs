//! Removes each check of bad bytes in turn, and times how long the fuzzers take to notice.
//!
//! `remove-checks SECONDS [TEXT]` gives each check that many seconds. With `TEXT`, it tries only the
//! checks whose line of the report contains it. All the checks are switches in one build of a copy
//! of the repository, and every try starts from the committed corpus.

mod find;
mod scope;

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::time::Instant;
use std::{fs, thread};

use scope::{NOT_CHECKS, PARTS, PREDICATES, Part};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// What CI gives each target.
const CI_SECONDS: f64 = 10.0;

struct Removal {
    number: usize,
    part: &'static Part,
    description: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    NoticedAfterSeconds(f64),
    /// The check would have refused some input, and no harm came of letting it pass.
    Unnoticed,
    /// No input would have been refused by the check.
    Unreached,
}

/// Copies the repository to `copy`, with a switch at each check.
fn prepare(root: &Path, copy: &Path) -> Result<Vec<Removal>> {
    let list = ["ls-files", "--cached", "--others", "--exclude-standard"];
    let names =
        String::from_utf8(Command::new("git").args(list).current_dir(root).output()?.stdout)?;
    let mut removals = Vec::new();
    // Inputs that have left the corpus must leave the copy too.
    if copy.join("fuzz/seeds").exists() {
        fs::remove_dir_all(copy.join("fuzz/seeds"))?;
    }
    for name in names.lines().filter(|name| root.join(name).is_file()) {
        let (from, to) = (root.join(name), copy.join(name));
        let bytes = match name.strip_prefix("src/") {
            Some("lib.rs") => (fs::read_to_string(&from)? + find::SWITCHES).into_bytes(),
            Some(file) => {
                add_switches(file, &fs::read_to_string(&from)?, &mut removals)?.into_bytes()
            }
            None => fs::read(&from)?,
        };
        // A file that is left alone is not compiled again.
        if fs::read(&to).ok().as_ref() != Some(&bytes) {
            fs::create_dir_all(to.parent().ok_or("a file has a folder")?)?;
            fs::write(&to, bytes)?;
            fs::set_permissions(&to, from.metadata()?.permissions())?;
        }
    }
    Ok(removals)
}

fn add_switches(file: &str, source: &str, removals: &mut Vec<Removal>) -> Result<String> {
    let part = PARTS.iter().find(|part| part.paths.iter().any(|path| file.starts_with(path)));
    let Some(part) = part else { return Ok(source.into()) };
    let others =
        NOT_CHECKS.iter().filter(|(name, _)| *name == file).flat_map(|(_, others)| *others);
    let (mut checks, first) = (find::checks_in(source, PREDICATES)?, removals.len());
    checks.retain(|check| {
        !others
            .clone()
            .any(|other| check.function == *other || source[check.bytes.clone()].starts_with(other))
    });
    removals.extend((first..).zip(&checks).map(|(number, check)| {
        let words = Vec::from_iter(source[check.bytes.clone()].split_whitespace()).join(" ");
        Removal { number, part, description: format!("src/{file}:{}: {words:.70}", check.line) }
    }));
    Ok(find::with_switches(source, &checks, first))
}

/// Runs one target. `removed` is the number of a check, and 0 seconds only replay the corpus.
fn fuzz(copy: &Path, removed: Option<usize>, target: &str, seconds: u64) -> Result<Outcome> {
    let name = removed.map_or("none".into(), |number| number.to_string());
    let (scratch, start) = (copy.join("tries").join(&name), Instant::now());
    let run = Command::new(copy.join("fuzz/run"))
        .args([&seconds.to_string(), target])
        .envs([("REMOVED_CHECK", Path::new(&name)), ("FUZZ_OUTPUT", &scratch)])
        .env("ASAN_OPTIONS", "symbolize=0")
        .output()?;
    let elapsed = start.elapsed().as_secs_f64();
    let log = fs::read(scratch.join(format!("{target}.log")));
    let log =
        log.map_err(|_| format!("{target} did not run: {}", String::from_utf8_lossy(&run.stderr)))?;
    fs::remove_dir_all(scratch)?;
    match (
        run.status.success(),
        String::from_utf8_lossy(&log).contains("the removed check would have refused"),
    ) {
        (true, true) => Ok(Outcome::Unnoticed),
        (true, false) => Ok(Outcome::Unreached),
        (false, true) => Ok(Outcome::NoticedAfterSeconds(elapsed)),
        (false, false) => {
            Err(format!("{target} fails by itself:\n{}", String::from_utf8_lossy(&run.stdout))
                .into())
        }
    }
}

/// Replays the corpus of each target, and then shares the time among those that reach the check.
fn try_without(copy: &Path, removal: &Removal, seconds: u64) -> Result<Outcome> {
    let mut reaching = Vec::new();
    for &target in removal.part.targets {
        match fuzz(copy, Some(removal.number), target, 0)? {
            Outcome::Unnoticed => reaching.push(target),
            Outcome::Unreached => {}
            noticed => return Ok(noticed),
        }
    }
    let (mut outcome, targets) = match reaching.is_empty() {
        true => (Outcome::Unreached, removal.part.targets),
        false => (Outcome::Unnoticed, &reaching[..]),
    };
    for target in targets.iter().filter(|_| seconds > 0) {
        match fuzz(copy, Some(removal.number), target, seconds.div_ceil(targets.len() as u64))? {
            Outcome::Unnoticed => outcome = Outcome::Unnoticed,
            Outcome::Unreached => {}
            noticed => return Ok(noticed),
        }
    }
    Ok(outcome)
}

fn print_row(name: &str, outcomes: &[Outcome]) {
    let count =
        |wanted: &dyn Fn(Outcome) -> bool| outcomes.iter().filter(|&&it| wanted(it)).count();
    let within =
        |most| count(&|it| matches!(it, Outcome::NoticedAfterSeconds(time) if time <= most));
    let [unnoticed, unreached] =
        [Outcome::Unnoticed, Outcome::Unreached].map(|kind| count(&|it| it == kind));
    println!(
        "| {name} | {} | {} | {} | {unnoticed} | {unreached} |",
        outcomes.len(),
        within(CI_SECONDS),
        within(f64::MAX)
    );
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let seconds: u64 = arguments.next().ok_or("usage: remove-checks SECONDS [TEXT]")?.parse()?;
    let text = arguments.next().unwrap_or_default();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let copy = root.join("target/remove-checks");
    let removals = prepare(&root, &copy)?;
    let chosen = Vec::from_iter(removals.iter().filter(|it| it.description.contains(&text)));
    // This builds each target, and shows that it passes with every check in place.
    for target in
        chosen.iter().flat_map(|it| it.part.targets).collect::<std::collections::BTreeSet<_>>()
    {
        fuzz(&copy, None, target, 0)?;
    }

    let (waiting, results) = (Mutex::new(chosen.iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().expect("no thread panics").next();
    let work = || -> Result<()> {
        while let Some(removal) = next() {
            let outcome = try_without(&copy, removal, seconds)?;
            eprintln!("{outcome:.1?} {}", removal.description);
            results.lock().expect("no thread panics").push((removal.part.name, outcome));
        }
        Ok(())
    };
    thread::scope(|scope| {
        let workers =
            Vec::from_iter((0..thread::available_parallelism()?.get()).map(|_| scope.spawn(work)));
        workers.into_iter().try_for_each(|worker| worker.join().expect("no thread panics"))
    })?;

    let results = results.into_inner().expect("no thread panics");
    println!(
        "| Checks of | Removed | Noticed in {CI_SECONDS} s | Noticed in {seconds} s | Unnoticed | Unreached |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    for part in &PARTS {
        let own = results.iter().filter(|(name, _)| *name == part.name);
        print_row(part.name, &Vec::from_iter(own.map(|(_, outcome)| *outcome)));
    }
    print_row("**All**", &Vec::from_iter(results.iter().map(|(_, outcome)| *outcome)));
    Ok(())
}
