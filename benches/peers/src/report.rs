//! Saved runs, and the Markdown table of them.

use std::fs;
use std::path::Path;

use crate::Outcome;
use crate::measures::{GROUPS, Group};
use crate::score::{Score, figure};

/// The output of `--tsv`, named after its file. Of a repeated measure, the quietest run counts.
pub struct Run {
    name: String,
    scores: Vec<Score>,
}

impl Run {
    pub fn read(path: &Path) -> Outcome<Self> {
        let shown = path.display();
        let text = fs::read_to_string(path).map_err(|error| format!("{shown}: {error}"))?;
        let scores = text.lines().zip(1..).map(|(line, number)| {
            line.parse().map_err(|error| format!("{shown}, line {number}: {error}"))
        });
        let scores = quietest(scores.collect::<Result<_, _>>()?);
        if scores.is_empty() {
            return Err(format!("{shown} has no results").into());
        }
        Ok(Self { name: path.file_stem().unwrap_or_default().display().to_string(), scores })
    }

    fn score(&self, name: &str) -> Option<&Score> {
        self.scores.iter().find(|score| score.measure.name == name)
    }

    /// The groups that have scores, with them.
    pub fn groups(&self) -> impl Iterator<Item = (&'static Group, Vec<&Score>)> {
        let scores =
            |group: &Group| group.measures.iter().filter_map(|m| self.score(m.name)).collect();
        GROUPS
            .iter()
            .map(move |group| (group, scores(group)))
            .filter(|(_, scores): &(_, Vec<_>)| !scores.is_empty())
    }
}

/// Keeps both times of one run, so that a ratio never compares two. Their product favours no side.
fn quietest(all: Vec<Score>) -> Vec<Score> {
    let mut best: Vec<Score> = Vec::new();
    for score in all {
        match best.iter_mut().find(|kept| kept.measure.name == score.measure.name) {
            Some(kept) if score.ours * score.theirs < kept.ours * kept.theirs => *kept = score,
            Some(_) => {}
            None => best.push(score),
        }
    }
    best
}

/// A table for each group of `main`, with a column of ratios for each of the `others`.
pub fn markdown(main: &Run, others: &[Run]) -> String {
    let mut head = String::from("| Measure | tupleview, ns | Other, ns | Ratio |");
    head.extend(others.iter().map(|run| format!(" Ratio, {} |", run.name)));
    head += &format!("\n|---|--:|--:|--:|{}\n", "--:|".repeat(others.len()));
    let mut text = String::new();
    for (group, scores) in main.groups() {
        text += &format!("\n### {}, against {}\n\n{head}", group.title, group.against);
        for score in scores {
            let name = score.measure.name;
            let [ours, theirs, ratio] = [score.ours, score.theirs, score.ratio()].map(figure);
            text += &format!("| `{name}` | {ours} | {theirs} | {ratio} |");
            for run in others {
                let ratio = run.score(name).map(|score| figure(score.ratio()));
                text += &format!(" {} |", ratio.unwrap_or_default());
            }
            text += "\n";
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_measure_keeps_both_times_of_its_quietest_run() {
        let lines = ["open_narrow\t8\t40\t5", "open_wide\t5\t5\t1", "open_narrow\t10\t30\t3"];
        let best = quietest(lines.map(|line| line.parse().unwrap()).into());
        assert!(best.iter().map(|score| (score.ours, score.theirs)).eq([(10.0, 30.0), (5.0, 5.0)]));
    }
}
