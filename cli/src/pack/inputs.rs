//! All the files that are packed as one. There may be more of them than can be open at once.

use std::path::PathBuf;

use super::folder::{Partition, list_parts};
use super::input::{Input, Kind, name_of};
use crate::console::count;
use crate::failure::{Failure, Result};
use crate::output::{is_dash, refuse_same_file};

pub struct Inputs {
    /// What a message calls all the inputs together.
    pub name: String,
    members: Vec<Member>,
    /// Where a copy of a pipe goes.
    pub scratch: PathBuf,
}

struct Member {
    path: PathBuf,
    /// `None` where the file itself must tell.
    kind: Option<Kind>,
    partition: Partition,
    /// An input that cannot be opened a second time stays open between the passes.
    open: Option<Input>,
}

impl Inputs {
    /// Replaces each folder by its files.
    pub fn list(paths: &[PathBuf], from: Option<Kind>, output: &std::path::Path) -> Result<Self> {
        if paths.iter().filter(|path| is_dash(path)).count() > 1 {
            return Err(Failure::usage("standard input can be read only once"));
        }
        let mut members = Vec::new();
        for path in paths {
            let found = (!is_dash(path)).then(|| path.metadata()).transpose();
            let found = found.map_err(|cause| Failure::usage(cause).at(path.display()))?;
            let (files, kind) = match from {
                _ if !found.is_some_and(|it| it.is_dir()) => {
                    (vec![(path.clone(), Vec::new())], from)
                }
                None | Some(Kind::Parquet) => (list_parts(path)?, Some(Kind::Parquet)),
                Some(_) => {
                    let failure = Failure::usage("only Parquet can be read from a folder");
                    return Err(failure.at(path.display()).hint("name its files as the inputs"));
                }
            };
            for (path, partition) in files {
                refuse_same_file(output, &path)?;
                members.push(Member { path, kind, partition, open: None });
            }
        }
        let name = match paths {
            [only] => name_of(only),
            _ => format!("the {}", count(paths.len() as u64, "input")),
        };
        Ok(Self { name, members, scratch: PathBuf::new() })
    }

    /// The kind of them all. Parquet and Arrow may be mixed, as they have the same types.
    pub fn kind(&mut self) -> Result<Kind> {
        let mut first = None;
        self.for_each(|input, _| {
            let kind = if input.kind == Kind::Arrow { Kind::Parquet } else { input.kind };
            let (expected, name) = first.get_or_insert_with(|| (kind, input.name()));
            if kind == *expected {
                return Ok(());
            }
            Err(Failure::usage(format_args!("it is another kind of input than {name}"))
                .hint("add each kind to a folder with --append or, if they are alike, use --from"))
        })?;
        Ok(first.ok_or(Failure::usage("there is no input"))?.0)
    }

    /// One pass over them all. A failure gets the name of its input.
    pub fn for_each(
        &mut self,
        mut visit: impl FnMut(&mut Input, &Partition) -> Result<()>,
    ) -> Result<()> {
        let is_alone = self.members.len() == 1;
        for Member { path, kind, partition, open } in &mut self.members {
            let mut input = match open.take() {
                Some(input) => input,
                None => Input::open(path, *kind, self.scratch.clone())?,
            };
            visit(&mut input, partition).map_err(|failure| failure.at(input.name()))?;
            *open = (is_alone || is_dash(path) || !path.is_file()).then_some(input);
        }
        Ok(())
    }
}
