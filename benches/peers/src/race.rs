//! Timing contenders in turn, and checking what each returns.

use std::hint::black_box;
use std::time::Instant;

use fastrand::Rng;

use crate::Outcome;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Ours,
    /// The fastest of these gives the ratio.
    Rival,
    /// Shown, but no part of the ratio.
    Reference,
}

type Loop<'a> = Box<dyn FnMut(&[u32]) -> u64 + 'a>;

pub struct Contender<'a> {
    name: &'static str,
    role: Role,
    run: Loop<'a>,
    expected: Option<Loop<'a>>,
}

impl<'a> Contender<'a> {
    pub fn new(name: &'static str, role: Role, run: impl FnMut(&[u32]) -> u64 + 'a) -> Self {
        Self { name, role, run: Box::new(run), expected: None }
    }

    /// A run that is not timed.
    #[cfg(feature = "lmdb")]
    pub fn warm(&mut self, order: &[u32]) {
        black_box((self.run)(order));
    }

    /// For a loop that sums something other than the rows' values, such as the bytes it wrote.
    pub fn expecting(self, expected: impl FnMut(&[u32]) -> u64 + 'a) -> Self {
        Self { expected: Some(Box::new(expected)), ..self }
    }
}

#[derive(Debug)]
pub struct Timing {
    pub name: &'static str,
    pub role: Role,
    pub nanoseconds: f64,
}

pub struct Race<'a> {
    pub rounds: usize,
    /// What one run's time is divided by.
    pub operations: usize,
    /// The row numbers for one run.
    pub order: &'a dyn Fn(&mut Rng) -> Vec<u32>,
    /// The sum that a run over them must return, from the values before any library saw them.
    pub expected: &'a dyn Fn(&[u32]) -> u64,
}

impl Race<'_> {
    /// Each contender's least time for one operation.
    pub fn run(&self, mut contenders: Vec<Contender>) -> Outcome<Vec<Timing>> {
        let mut rng = Rng::with_seed(2);
        let mut timings: Vec<_> = contenders
            .iter()
            .map(|&Contender { name, role, .. }| Timing { name, role, nanoseconds: f64::INFINITY })
            .collect();
        let mut turns = Vec::from_iter(0..contenders.len());
        for _ in 0..self.rounds {
            rng.shuffle(&mut turns);
            for &turn in &turns {
                let (contender, timing) = (&mut contenders[turn], &mut timings[turn]);
                // An order of its own, or it would find in the cache what the last one fetched.
                let order = (self.order)(&mut rng);
                let start = Instant::now();
                let sum = black_box((contender.run)(black_box(&order)));
                let each = start.elapsed().as_secs_f64() * 1e9 / self.operations as f64;
                timing.nanoseconds = timing.nanoseconds.min(each);

                let expected = match &mut contender.expected {
                    Some(expected) => expected(&order),
                    None => (self.expected)(&order),
                };
                check_sum(contender.name, sum, expected)?;
            }
        }
        Ok(timings)
    }
}

pub fn check_sum(name: &str, sum: u64, expected: u64) -> Outcome<()> {
    if sum == expected {
        return Ok(());
    }
    Err(format!("{name} returned the sum {sum}, not {expected}").into())
}

pub fn fastest(timings: &[Timing], role: Role) -> &Timing {
    let in_role = timings.iter().filter(|timing| timing.role == role);
    in_role.min_by(|a, b| a.nanoseconds.total_cmp(&b.nanoseconds)).expect("a race has both sides")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_sum_fails_the_race_and_names_the_contender() {
        let race = Race { rounds: 1, operations: 1, order: &|_| vec![], expected: &|_| 7 };
        let right = Contender::new("right", Role::Ours, |_| 7);
        let wrong = Contender::new("wrong", Role::Reference, |_| 8);
        let error = race.run(vec![right, wrong]).unwrap_err();
        assert_eq!(error.to_string(), "wrong returned the sum 8, not 7");
    }
}
