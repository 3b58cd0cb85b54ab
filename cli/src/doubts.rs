//! Saying which keys of a MuduDB table have no certain live version.

use tupleview::Error;

use crate::console::{self, count};
use crate::failure::{Failure, Result};

const KEYS_NAMED: u64 = 20;

#[derive(clap::Args)]
#[group(id = "doubts")]
pub struct Args {
    /// Accept the best guess for keys whose live version the files do not decide, and exit with 0
    #[arg(long, help_heading = "MuduDB directories")]
    guess: bool,
}

impl Args {
    /// Warns of each doubt. The result is how the command must end, once it has given its rows.
    ///
    /// Every doubt of the table counts, as a key that is taken as live or deleted moves the numbers
    /// of other rows.
    pub fn report(&self, doubts: impl Iterator<Item = Error>) -> Result<()> {
        let mut all = 0;
        for error in doubts {
            all += 1;
            if all <= KEYS_NAMED {
                console::warning(&error);
            }
        }
        let keys = count(all, "key");
        if all > KEYS_NAMED {
            console::warning(format_args!("{keys} in doubt in all; `verify` names each"));
        }
        if all == 0 || self.guess {
            return Ok(());
        }
        Err(Failure::data(format_args!("the files do not decide {keys}, so the rows are a guess"))
            .hint("accept that with --guess"))
    }
}
