//! Saying which keys of a MuduDB table have no certain live version.

use tupleview::mududb::Doubt;
use tupleview::{Error, ErrorKind};

use crate::console::{self, count};
use crate::failure::{Failure, Result};

const KEYS_NAMED: u64 = 20;

/// Warns of each doubt. The result is how the command must end, once it has given its rows.
///
/// With no log, or one that is ahead, the rows are still those of the pages, and the usual case is
/// that they are right. With logs that disagree or lack writes, they are a guess.
pub fn report(doubts: impl Iterator<Item = Error>) -> Result<()> {
    let (mut all, mut guessed) = (0, 0);
    for error in doubts {
        all += 1;
        if all <= KEYS_NAMED {
            console::warning(&error);
        }
        guessed += u64::from(!matches!(doubt_of(&error), Some(Doubt::NoLog | Doubt::NotInPages)));
    }
    if all > KEYS_NAMED {
        console::warning(format_args!(
            "{} in doubt in all; `verify` names each",
            count(all, "key")
        ));
    }
    match guessed {
        0 => Ok(()),
        _ => Err(Failure::data(format_args!(
            "the files do not decide {}, for which the output has a guess",
            count(guessed, "key")
        ))),
    }
}

pub fn doubt_of(error: &Error) -> Option<Doubt> {
    match *error.kind() {
        ErrorKind::InDoubt { doubt, .. } => Some(doubt),
        _ => None,
    }
}
