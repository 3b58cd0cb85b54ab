//! The pages of a file that does not open: a bare one with no schema, or a `.tv` file with no root.

use std::path::Path;

use indicatif::HumanBytes;
use tupleview::file::LoosePages;

use super::page;
use super::screen::{Screen, fact, heading};
use crate::console::{self, count};
use crate::failure::{Failure, Result};

/// `unopened` is why the file does not open, which for a bare one is no fault.
pub fn inspect(
    out: &mut Screen,
    (path, bare_page_size): (&Path, usize),
    number: Option<u64>,
    unopened: Failure,
) -> Result<()> {
    let size = path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
    let Some((size, Ok(pages))) = size.map(|size| (size, LoosePages::open(path, bare_page_size)))
    else {
        return Err(unopened);
    };
    if let Some(number) = number {
        let title = format!("page {number} of {}", path.display());
        page::draw(out, &title, &pages.page(number)?, None)?;
    } else {
        let kind =
            if pages.is_bare() { "a bare page file" } else { "a .tv file that does not open" };
        heading(out, path.display(), kind)?;
        fact(out, "size", HumanBytes(size))?;
        if let Some(page_size) = pages.page_size() {
            fact(out, "pages", format_args!("{} of {page_size} bytes", size / page_size))?;
            if let left @ 1.. = size % page_size {
                fact(out, "left over", count(left, "byte"))?;
            }
        }
    }
    if !pages.is_bare() {
        return Err(unopened);
    }
    console::note("to see the rows of a bare page file, give --schema and --format");
    Ok(())
}
