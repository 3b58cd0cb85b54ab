//! A measure's result, as a line of TSV and as a table for a terminal.

use std::fmt;
use std::str::FromStr;

use crate::measures::{self, Measure};
use crate::race::{Role, Timing, fastest};

/// Both times are in nanoseconds for one operation.
pub struct Score {
    pub measure: &'static Measure,
    pub ours: f64,
    pub theirs: f64,
}

impl Score {
    pub fn new(measure: &'static Measure, timings: &[Timing]) -> Self {
        let time = |role| fastest(timings, role).nanoseconds;
        Self { measure, ours: time(Role::Ours), theirs: time(Role::Rival) }
    }

    pub fn ratio(&self) -> f64 {
        self.theirs / self.ours
    }

    /// Such as "4, met". It is empty if there is no target.
    fn verdict(&self) -> String {
        self.measure.target.map_or(String::new(), |target| {
            format!("{target}, {}", if self.ratio() >= target { "met" } else { "missed" })
        })
    }

    /// The ratio and target, then every contender with its time over ours.
    pub fn table(&self, timings: &[Timing]) -> String {
        let rival = fastest(timings, Role::Rival).name;
        let mut text = format!("{}: {}x against {rival}", self.measure.name, figure(self.ratio()));
        if self.measure.target.is_some() {
            text += &format!(" (target {})", self.verdict());
        }
        for Timing { name, role, nanoseconds } in timings {
            let (time, ratio) = (figure(*nanoseconds), figure(nanoseconds / self.ours));
            let note = if *role == Role::Reference { "  for reference" } else { "" };
            text += &format!("\n    {name:<30}{time:>8} ns{ratio:>8}x{note}");
        }
        text + "\n"
    }
}

/// Three significant digits, or two below 1.
pub fn figure(number: f64) -> String {
    let decimals = match number {
        100.0.. => 0,
        10.0.. => 1,
        0.1.. => 2,
        _ => 3,
    };
    format!("{number:.decimals$}")
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\t{:.3}\t{:.3}\t{:.3}",
            self.measure.name,
            self.ours,
            self.theirs,
            self.ratio()
        )
    }
}

impl FromStr for Score {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let [name, ours, theirs, _ratio] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Err("expected a name, two times and a ratio, with tabs between".into());
        };
        let time = |text: &str| {
            let time = text.parse().ok().filter(|&time: &f64| time.is_finite() && time > 0.0);
            time.ok_or(format!("{text:?} is not a time"))
        };
        let measure = measures::all().find(|measure| measure.name == name);
        let measure = measure.ok_or(format!("this build has no measure {name:?}"))?;
        Ok(Self { measure, ours: time(ours)?, theirs: time(theirs)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratio_is_against_the_fastest_rival_and_survives_the_tsv() {
        let times =
            [(Role::Ours, 10.0), (Role::Rival, 50.0), (Role::Rival, 30.0), (Role::Reference, 1.0)];
        let timings = times.map(|(role, nanoseconds)| Timing { name: "", role, nanoseconds });
        let line = Score::new(measures::all().next().unwrap(), &timings).to_string();
        assert_eq!(line, "open_narrow\t10.000\t30.000\t3.000");
        assert_eq!(line.parse::<Score>().unwrap().verdict(), "6, missed");
        assert!("open_narrow\t0\t30\t3".parse::<Score>().is_err());
    }
}
