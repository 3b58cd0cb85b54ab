//! One page, sound or not: its header, a map of its bytes and its records.

use std::collections::BTreeSet;
use std::io::Write;
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use tupleview::file::{PageKind, PageReport};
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

/// Fails if the page has faults, or a record that `codec` refuses.
pub fn draw(out: &mut Screen, title: &str, page: &PageReport, codec: Option<&Codec>) -> Result<()> {
    let name = match page.kind {
        PageKind::Head | PageKind::Descriptor => "a descriptor page",
        PageKind::Section => "a page of the index or another section",
        PageKind::Directory => "a directory page",
        PageKind::RowMap => "a page of the row map",
        PageKind::Root => "the root page",
        _ => "a data page",
    };
    let (faults, slotted) = (&page.faults, page.slotted());
    heading(out, title, format_args!("{name} of {} bytes", page.bytes.len()))?;
    fact(out, "file offset", page.offset)?;
    match slotted {
        Some(slotted) => facts(out, slotted)?,
        None => {
            fact(out, "records", page.records().len())?;
            if faults.is_empty() {
                fact(out, "checksum", "matches")?;
            }
        }
    }

    let views = || {
        // Slots that share bytes must not multiply the work.
        let mut budget = page.bytes.len();
        page.records().map(move |record| {
            let bytes = page.bytes.get(record)?;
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
    map(out, page, &(&invalid | &damaged))?;

    let id = if page.first_row.is_some() { "row" } else { "tuple id" };
    writeln!(
        out,
        "\n{DIM}  {:>5}  {:>7}  {:>6}  {id:>9}  {}content{DIM:#}",
        "slot",
        "offset",
        "bytes",
        if slotted.is_some() { "timestamp  " } else { "" }
    )?;
    for (index, (record, view)) in page.records().zip(views()).enumerate() {
        let (style, content) = match view {
            Some(Err(error)) => (FAULT, format!("fault: {}", escaped(&error.to_string()))),
            Some(Ok(row)) => (Style::new(), preview(Value::Struct(row), PREVIEW_WIDTH)),
            None => (
                Style::new(),
                preview(page.bytes.get(record.clone()).unwrap_or_default().into(), PREVIEW_WIDTH)
                    .replace('"', ""),
            ),
        };
        let (mark, style) = if damaged.contains(&index) || invalid.contains(&index) {
            (BAD.0, FAULT)
        } else {
            (' ', style)
        };
        let (id, timestamp) = match slotted.and_then(|page| page.slot(index).ok()) {
            Some(slot) => (slot.tuple_id(), format!("{:>9}  ", slot.timestamp())),
            None => (page.first_row.unwrap_or(0) + index as u64, String::new()),
        };
        let (offset, size) = (record.start, record.len());
        writeln!(
            out,
            "{style}{mark} {index:>5}  {offset:>7}  {size:>6}  {id:>9}  {timestamp}{content}{style:#}"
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
    if header.page_flags() == 0 {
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

fn map(out: &mut Screen, page: &PageReport, bad_slots: &BTreeSet<usize>) -> Result<()> {
    let len = page.bytes.len();
    let cell_bytes = len.div_ceil(MAP_CELLS).max(1);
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
    for offset in page.faults.iter().filter_map(Error::offset) {
        paint(offset as usize..offset as usize + 1, BAD);
    }
    for (index, line) in cells[..len.div_ceil(cell_bytes)].chunks(MAP_COLUMNS).enumerate() {
        write!(out, "  {DIM}{:>8}{DIM:#}  ", index * MAP_COLUMNS * cell_bytes)?;
        for run in line.chunk_by(PartialEq::eq) {
            let (glyph, style) = run[0];
            write!(out, "{style}{}{style:#}", glyph.to_string().repeat(run.len()))?;
        }
        writeln!(out)?;
    }
    let legend = match page.slotted() {
        Some(_) => "H header  █▒ records  · free  S slots  T tailer  X fault",
        None => "H header  S slots  █▒ records  X fault",
    };
    Ok(writeln!(out, "  {:>8}  {DIM}{legend}; {cell_bytes} bytes each{DIM:#}", "")?)
}
