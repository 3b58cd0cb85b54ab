//! Rows by key.

use std::ops::RangeBounds;

use tupleview::file::TupleFile;
use tupleview::{ErrorKind, Result};

use super::read::any_range;
use super::sample::Sample;
use crate::Dice;

impl Sample {
    /// The numbers of the rows whose id is in the range.
    pub fn numbers_in(&self, ids: impl RangeBounds<(Option<i32>,)>) -> Vec<u64> {
        (0..)
            .zip(&self.ids)
            .filter(|&(_, &id)| ids.contains(&(id,)))
            .map(|(number, _)| number)
            .collect()
    }
}

fn any_id(dice: &mut Dice<'_>) -> (Option<i32>,) {
    (dice.pick(&[None, Some(0), Some(1), Some(2), Some(5), Some(30), Some(99)]),)
}

/// A search that gives no error gives every match.
pub fn finds_all_or_fails(
    file: &TupleFile,
    truth: Option<&Sample>,
    is_intact: bool,
    dice: &mut Dice<'_>,
) {
    let ids = Vec::from_iter((0..dice.pick(&[3, 40])).map(|_| any_id(dice)));
    for (&id, found) in ids.iter().zip(file.find_many(&ids)) {
        let numbers = found.and_then(|mut found| {
            std::iter::from_fn(|| Some(found.next()?.map(|_| found.row().unwrap())))
                .collect::<Result<Vec<_>>>()
        });
        match (numbers, truth) {
            (Ok(numbers), Some(truth)) => assert_eq!(numbers, truth.numbers_in(id..=id)),
            (Ok(numbers), None) => assert!(numbers.is_sorted_by(|a, b| a < b)),
            (Err(error), _) => {
                assert!(!is_intact || truth.is_some_and(|truth| !truth.is_keyed), "{error}")
            }
        }
    }
    assert!(file.find((1, 2)).is_err() && file.find(("text",)).is_err());

    let range = any_range(dice, any_id);
    let (found, Some(truth)) = (file.key_range(range), truth) else { return };
    let has_ranges = truth.is_keyed && truth.ids.is_sorted();
    match found {
        Ok(numbers) => assert!(has_ranges && numbers.eq(truth.numbers_in(range))),
        Err(error) if matches!(error.kind(), ErrorKind::NoIndex(_)) => assert!(!has_ranges),
        Err(error) => assert!(!is_intact, "{error}"),
    }
}
