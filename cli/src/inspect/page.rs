//! One page, sound or not: its header, a map of its bytes and its records.

use std::collections::BTreeSet;
use std::io::Write;
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use tupleview::file::{PageKind, PageMark};
use tupleview::page::{RawPage, Region};
use tupleview::{Error, Value};

use super::screen::{Screen, fact, fault, heading};
use crate::codec::Codec;
use crate::console::{DIM, FAULT, count, escaped};
use crate::failure::{Failure, Result};
use crate::width::preview;

const MAP_COLUMNS: usize = 64;
const MAP_CELLS: usize = 4 * MAP_COLUMNS;
const PREVIEW_WIDTH: usize = 56;

type Glyph = (char, Style);

const HEADER: Glyph = ('H', AnsiColor::Magenta.on_default());
/// Neighbours differ, so that they can be told apart.
const RECORDS: [Glyph; 2] =
    [('█', AnsiColor::Green.on_default()), ('▒', AnsiColor::Green.on_default())];
const FREE: Glyph = ('·', DIM);
const SLOTS: Glyph = ('S', AnsiColor::Cyan.on_default());
const TAILER: Glyph = ('T', AnsiColor::Magenta.on_default());
const BAD: Glyph = ('X', FAULT);

/// Fails if the page has `faults`, or a record that `codec` refuses.
pub fn draw(
    out: &mut Screen,
    title: &str,
    page: RawPage<'_>,
    faults: &[Error],
    codec: Option<&Codec>,
) -> Result<()> {
    let kind = PageMark::of(page).and_then(|mark| mark.kind);
    let name = match kind {
        Some(PageKind::Head | PageKind::Descriptor) => "a descriptor page",
        Some(PageKind::Section) => "a page of the index or another section",
        Some(PageKind::Directory) => "a directory page",
        Some(PageKind::Root) => "the root page",
        _ => "a data page",
    };
    heading(out, title, format_args!("{name} of {} bytes", page.as_bytes().len()))?;
    facts(out, page)?;

    let views = || {
        // Slots that share bytes must not multiply the work.
        let mut budget = page.as_bytes().len();
        page.slots().map(move |slot| {
            let bytes = page.claimed_record(slot)?;
            budget = budget.checked_sub(bytes.len())?;
            Some(codec?.view(bytes))
        })
    };
    let invalid = views()
        .enumerate()
        .filter(|(_, view)| matches!(view, Some(Err(_))))
        .map(|(index, _)| index);
    let (invalid, damaged) =
        (BTreeSet::from_iter(invalid), BTreeSet::from_iter(faults.iter().filter_map(Error::slot)));
    writeln!(out)?;
    map(out, page, faults, &(&invalid | &damaged))?;

    let id = if kind == Some(PageKind::Data) { "row" } else { "tuple id" };
    writeln!(
        out,
        "\n{DIM}  {:>5}  {:>7}  {:>6}  {id:>9}  {:>9}  content{DIM:#}",
        "slot", "offset", "bytes", "timestamp"
    )?;
    for (index, (slot, view)) in page.slots().zip(views()).enumerate() {
        let (style, content) = match view {
            Some(Err(error)) => (FAULT, format!("fault: {}", escaped(&error.to_string()))),
            Some(Ok(row)) => (Style::new(), preview(Value::Struct(row), PREVIEW_WIDTH)),
            None => (
                Style::new(),
                preview(page.claimed_record(slot).unwrap_or_default().into(), PREVIEW_WIDTH)
                    .replace('"', ""),
            ),
        };
        let (mark, style) = if damaged.contains(&index) || invalid.contains(&index) {
            (BAD.0, FAULT)
        } else {
            (' ', style)
        };
        let (offset, size, id, timestamp) =
            (slot.offset(), slot.size(), slot.tuple_id(), slot.timestamp());
        writeln!(
            out,
            "{style}{mark} {index:>5}  {offset:>7}  {size:>6}  {id:>9}  {timestamp:>9}  {content}{style:#}"
        )?;
    }
    if !faults.is_empty() {
        writeln!(out)?;
    }
    faults.iter().try_for_each(|error| fault(out, error))?;
    match faults.len() + invalid.len() {
        0 => Ok(()),
        found => {
            Err(Failure::data(format_args!("found {}", count(found as u64, "fault"))).at(title))
        }
    }
}

fn facts(out: &mut Screen, page: RawPage<'_>) -> Result<()> {
    let header = page.header();
    let (stored, computed) = (page.stored_checksum(), page.computed_checksum());
    fact(out, "page id", header.page_id())?;
    fact(
        out,
        "versions",
        format_args!("page {}, tuple {}", header.version(), header.tuple_format_version()),
    )?;
    fact(out, "records", header.record_count())?;
    fact(
        out,
        "free",
        format_args!(
            "{} from offset {}",
            count(header.free_bytes().into(), "byte"),
            header.first_free()
        ),
    )?;
    if PageMark::of(page).is_none() {
        let [previous, next] = [header.previous(), header.next()]
            .map(|page| page.map_or("none".into(), |page| page.to_string()));
        fact(out, "chain", format_args!("previous {previous}, next {next}"))?;
        fact(out, "LSN", header.lsn())?;
    }
    fact(out, "schema hash", format_args!("{:#018x}", header.schema_hash()))?;
    let verdict = if stored == computed {
        "matches".into()
    } else {
        format!("but the bytes give {computed:#010x}")
    };
    Ok(fact(out, "checksum", format_args!("{stored:#010x}, {verdict}"))?)
}

fn map(
    out: &mut Screen,
    page: RawPage<'_>,
    faults: &[Error],
    bad_slots: &BTreeSet<usize>,
) -> Result<()> {
    let len = page.as_bytes().len();
    let cell_bytes = len.div_ceil(MAP_CELLS);
    let mut cells = [FREE; MAP_CELLS];
    let mut paint = |bytes: Range<usize>, glyph| {
        let cells =
            cells.get_mut(bytes.start / cell_bytes..bytes.end.min(len).div_ceil(cell_bytes));
        cells.unwrap_or_default().fill(glyph);
    };
    for (region, bytes) in page.regions() {
        match region {
            Region::Header => paint(bytes, HEADER),
            Region::Record(slot) => paint(bytes, RECORDS[slot % 2]),
            Region::Slots => paint(bytes, SLOTS),
            Region::Tailer => paint(bytes, TAILER),
        }
    }
    for (region, bytes) in page.regions() {
        if matches!(region, Region::Record(slot) if bad_slots.contains(&slot)) {
            paint(bytes, BAD);
        }
    }
    for offset in faults.iter().filter_map(Error::offset) {
        paint(offset as usize..offset as usize + 1, BAD);
    }
    for (index, line) in cells.chunks(MAP_COLUMNS).enumerate() {
        write!(out, "  {DIM}{:>8}{DIM:#}  ", index * MAP_COLUMNS * cell_bytes)?;
        for run in line.chunk_by(PartialEq::eq) {
            let (glyph, style) = run[0];
            write!(out, "{style}{}{style:#}", glyph.to_string().repeat(run.len()))?;
        }
        writeln!(out)?;
    }
    let legend = "H header  █▒ records  · free  S slots  T tailer  X fault";
    Ok(writeln!(out, "  {:>8}  {DIM}{legend}; {cell_bytes} bytes each{DIM:#}", "")?)
}
