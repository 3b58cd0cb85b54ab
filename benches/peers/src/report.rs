//! Several whole runs: the median of each measure, its range, and the Markdown tables of them.

use std::process::{Command, Stdio};

use crate::Outcome;
use crate::measures::{GROUPS, Group, Measure};
use crate::score::{Score, figure};

pub struct Report {
    scores: Vec<Score>,
}

/// The run of one measure whose ratio is the median, so that no ratio compares two runs.
pub struct Median<'a> {
    pub score: &'a Score,
    least: f64,
    greatest: f64,
}

impl Report {
    /// Each run is a process of its own, which has other addresses and its own files.
    pub fn of_runs(runs: usize, arguments: &[String]) -> Outcome<Self> {
        let mut scores = Vec::new();
        for run in 1..=runs {
            eprintln!("Run {run} of {runs}");
            let mut command = Command::new(std::env::current_exe()?);
            let output = command.arg("--tsv").args(arguments).stderr(Stdio::inherit()).output()?;
            if !output.status.success() {
                return Err(format!("run {run} failed").into());
            }
            for line in String::from_utf8(output.stdout)?.lines() {
                scores.push(line.parse()?);
            }
        }
        Ok(Self { scores })
    }

    /// Of an even number of runs, it takes the lower of the two in the middle.
    fn median(&self, measure: &Measure) -> Option<Median<'_>> {
        let mut runs =
            Vec::from_iter(self.scores.iter().filter(|run| run.measure.name == measure.name));
        runs.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
        let (least, greatest) = (runs.first()?.ratio(), runs.last()?.ratio());
        Some(Median { score: runs[(runs.len() - 1) / 2], least, greatest })
    }

    /// The groups that were run, with their measures.
    pub fn groups(&self) -> impl Iterator<Item = (&'static Group, Vec<Median<'_>>)> {
        let medians =
            |group: &Group| Vec::from_iter(group.measures.iter().flat_map(|m| self.median(m)));
        GROUPS.iter().map(move |group| (group, medians(group))).filter(|(_, all)| !all.is_empty())
    }

    pub fn markdown(&self) -> String {
        let mut text = String::from(
            "| Measure | Against | tupleview, ns | Other, ns | Ratio | Range | Aim |\n",
        );
        text += "|---|---|--:|--:|--:|--:|--:|\n";
        for (Group { against, .. }, medians) in self.groups() {
            for Median { score, least, greatest } in medians {
                let Measure { name, target, .. } = score.measure;
                let [ours, theirs, ratio, least, greatest] =
                    [score.ours, score.theirs, score.ratio(), least, greatest].map(figure);
                let aim = target.map(|target| target.to_string()).unwrap_or_default();
                text += &format!(
                    "| `{name}` | {against} | {ours} | {theirs} | **{ratio}** | {least}–{greatest} | {aim} |\n"
                );
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measure_shows_both_times_of_its_median_run_and_the_range_of_all() {
        let lines = ["open_wide\t8\t40\t5", "open_wide\t5\t5\t1", "open_wide\t10\t30\t3"];
        let table = Report { scores: lines.map(|line| line.parse().unwrap()).into() }.markdown();
        assert!(table.ends_with("| 10.0 | 30.0 | **3.00** | 1.00–5.00 | 16 |\n"), "{table}");
    }
}
