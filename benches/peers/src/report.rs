//! Saved runs, and the Markdown table of them.

use std::fs;
use std::path::Path;

use crate::Outcome;
use crate::measures::{GROUPS, Group};
use crate::score::{Score, figure};

/// The output of `--tsv`, named after its file.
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
        let scores: Vec<Score> = scores.collect::<Result<_, _>>()?;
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

/// All of `main`, and a column of ratios for each of the `others`.
pub fn markdown(main: &Run, others: &[Run]) -> String {
    let mut text = String::from("| Measure | tupleview, ns | Other, ns | Ratio | Target |");
    text.extend(others.iter().map(|run| format!(" Ratio, {} |", run.name)));
    text += &format!("\n|---|--:|--:|--:|---|{}\n", "--:|".repeat(others.len()));
    for (group, scores) in main.groups() {
        let blanks = " |".repeat(4 + others.len());
        text += &format!("| **{}**, against {} |{blanks}\n", group.title, group.against);
        for score in scores {
            let name = score.measure.name;
            let [ours, theirs, ratio] = [score.ours, score.theirs, score.ratio()].map(figure);
            text += &format!("| `{name}` | {ours} | {theirs} | {ratio} | {} |", score.verdict());
            for run in others {
                let ratio = run.score(name).map(|score| figure(score.ratio()));
                text += &format!(" {} |", ratio.unwrap_or_default());
            }
            text += "\n";
        }
    }
    text
}
