//! The measures: what each is called, what it races and the ratio that it aims for.

#[cfg(feature = "arrow")]
mod arrow;
mod evolution;
mod files;
mod getters;
#[cfg(feature = "lmdb")]
mod keyed;
#[cfg(feature = "arrow")]
mod keys;
mod pages;
mod rows;
mod samples;
#[cfg(feature = "arrow")]
mod sort;
mod splice;
mod versions;

use std::cell::OnceCell;

use files::Fixture;
use getters::Getter;
use rows::{Api, Operation, Task};

use crate::Outcome;
use crate::race::Timing;

pub struct Settings {
    row_rounds: usize,
    file_rounds: usize,
    file_bytes: u64,
    fixture: OnceCell<Fixture>,
}

impl Settings {
    pub fn new(rounds: Option<usize>, file_bytes: u64) -> Self {
        let (row_rounds, file_rounds) = (rounds.unwrap_or(100), rounds.unwrap_or(15));
        Self { row_rounds, file_rounds, file_bytes, fixture: OnceCell::new() }
    }

    /// The large file, written when the first measure asks for it.
    fn fixture(&self) -> Outcome<&Fixture> {
        if let Some(fixture) = self.fixture.get() {
            return Ok(fixture);
        }
        let fixture = Fixture::narrow(self.file_bytes)?;
        Ok(self.fixture.get_or_init(|| fixture))
    }
}

pub struct Measure {
    pub name: &'static str,
    /// The least ratio of their time to ours that is aimed for.
    pub target: Option<f64>,
    pub run: fn(&Settings) -> Outcome<Vec<Timing>>,
}

/// Measures of one kind, against one kind of rival.
pub struct Group {
    pub title: &'static str,
    pub against: &'static str,
    pub measures: &'static [Measure],
}

const OPEN: Task = Task::of(Operation::Open);
const READ: Task = Task::of(Operation::Read);
const BUILD: Task = Task::of(Operation::Build);

macro_rules! groups {
    ($($title:literal against $against:literal {
        $($(#[$only:meta])* $name:ident $(>= $target:literal)?: $run:path $(, $argument:expr)?;)*
    })*) => {
        &[$(Group { title: $title, against: $against, measures: &[$(
            $(#[$only])*
            Measure {
                name: stringify!($name),
                target: groups!(@target $($target)?),
                run: |settings| $run(settings $(, $argument)?),
            },
        )*] },)*]
    };
    (@target) => { None };
    (@target $target:literal) => { Some($target) };
}

pub const GROUPS: &[Group] = groups! {
    "Validate a row and read one integer" against "checked rkyv" {
        open_narrow >= 6.0: rows::narrow, OPEN;
        open_wide >= 16.0: rows::wide, OPEN;
        open_narrow_cjk >= 2.0: rows::narrow, OPEN.cjk();
        open_wide_cjk >= 5.0: rows::wide, OPEN.cjk();
        open_narrow_cyclic: rows::narrow, OPEN.cyclic();
        open_narrow_mududb >= 4.0: rows::narrow, OPEN.by(Api::MuduDb);
        open_wide_mududb: rows::wide, OPEN.by(Api::MuduDb);
        open_binary: rows::mixed, OPEN;
    }
    "Validate a row and read every field" against "the best checked peer" {
        read_narrow >= 4.0: rows::narrow, READ;
        read_wide >= 4.0: rows::wide, READ;
        read_narrow_cyclic >= 1.2: rows::narrow, READ.cyclic();
        read_narrow_derive >= 5.0: rows::narrow, READ.by(Api::Derive);
        read_wide_derive >= 7.0: rows::wide, READ.by(Api::Derive);
        read_narrow_cjk: rows::narrow, READ.cjk();
        read_wide_cjk: rows::wide, READ.cjk();
        read_narrow_mududb >= 2.6: rows::narrow, READ.by(Api::MuduDb);
        read_wide_mududb: rows::wide, READ.by(Api::MuduDb);
        read_binary: rows::mixed, READ;
    }
    "Rows of real tables" against "checked rkyv" {
        open_edges >= 1.0: rows::edges, OPEN;
        read_edges >= 1.0: rows::edges, READ.by(Api::Columns);
        read_edges_single: rows::edges, READ;
        read_edges_derive: rows::edges, READ.by(Api::Derive);
        build_edges >= 0.7: rows::edges, BUILD.by(Api::Columns);
        build_edges_single >= 0.35: rows::edges, BUILD;
        build_edges_derive >= 0.9: rows::edges, BUILD.by(Api::Derive);
        open_ticks >= 1.1: rows::ticks, OPEN;
        read_ticks >= 1.1: rows::ticks, READ.by(Api::Columns);
        read_ticks_single: rows::ticks, READ;
        read_ticks_derive: rows::ticks, READ.by(Api::Derive);
        build_ticks >= 0.8: rows::ticks, BUILD.by(Api::Columns);
        build_ticks_single >= 0.5: rows::ticks, BUILD;
        build_ticks_derive >= 1.0: rows::ticks, BUILD.by(Api::Derive);
        open_rides >= 0.7: rows::rides, OPEN;
        read_rides >= 0.8: rows::rides, READ.by(Api::Columns);
        read_rides_single: rows::rides, READ;
        read_rides_derive >= 1.0: rows::rides, READ.by(Api::Derive);
        build_rides >= 0.8: rows::rides, BUILD.by(Api::Columns);
        build_rides_single: rows::rides, BUILD;
        build_rides_derive >= 1.0: rows::rides, BUILD.by(Api::Derive);
        open_lineitem >= 2.5: rows::lineitem, OPEN;
        read_lineitem >= 2.0: rows::lineitem, READ.by(Api::Columns);
        read_lineitem_single: rows::lineitem, READ;
        read_lineitem_derive >= 2.5: rows::lineitem, READ.by(Api::Derive);
        build_lineitem >= 1.2: rows::lineitem, BUILD.by(Api::Columns);
        build_lineitem_single: rows::lineitem, BUILD;
        build_lineitem_derive: rows::lineitem, BUILD.by(Api::Derive);
        open_accounts >= 2.0: rows::accounts, OPEN;
        read_accounts >= 1.7: rows::accounts, READ.by(Api::Columns);
        read_accounts_single: rows::accounts, READ;
        read_accounts_derive >= 2.2: rows::accounts, READ.by(Api::Derive);
        build_accounts >= 1.1: rows::accounts, BUILD.by(Api::Columns);
        build_accounts_single: rows::accounts, BUILD;
        build_accounts_derive: rows::accounts, BUILD.by(Api::Derive);
        open_hits >= 2.4: rows::hits, OPEN;
        read_hits >= 2.1: rows::hits, READ.by(Api::Columns);
        read_hits_single: rows::hits, READ;
        read_hits_derive >= 2.3: rows::hits, READ.by(Api::Derive);
        build_hits >= 1.1: rows::hits, BUILD.by(Api::Columns);
        build_hits_single: rows::hits, BUILD;
        build_hits_derive >= 1.6: rows::hits, BUILD.by(Api::Derive);
        open_numbers >= 1.0: rows::numbers, OPEN;
        read_numbers >= 1.0: rows::numbers, READ.by(Api::Columns);
        read_numbers_single: rows::numbers, READ;
        read_numbers_derive: rows::numbers, READ.by(Api::Derive);
        build_numbers >= 0.7: rows::numbers, BUILD.by(Api::Columns);
        build_numbers_single: rows::numbers, BUILD;
        build_numbers_derive >= 0.9: rows::numbers, BUILD.by(Api::Derive);
        open_payments >= 0.7: rows::payments, OPEN;
        read_payments >= 0.8: rows::payments, READ.by(Api::Columns);
        read_payments_single: rows::payments, READ;
        read_payments_derive >= 1.0: rows::payments, READ.by(Api::Derive);
        build_payments >= 0.8: rows::payments, BUILD.by(Api::Columns);
        build_payments_single: rows::payments, BUILD;
        build_payments_derive >= 1.0: rows::payments, BUILD.by(Api::Derive);
        open_lineitem_mududb >= 1.8: rows::lineitem, OPEN.by(Api::MuduDb);
        read_samples_derive >= 1.0: samples::race, samples::Work::Read;
        decode_samples_derive >= 1.0: samples::race, samples::Work::Decode;
        build_samples_derive >= 1.0: samples::race, samples::Work::Build;
    }
    "Read every field of a trusted row" against "unchecked rkyv" {
        read_narrow_unchecked >= 0.9: rows::narrow_unchecked;
    }
    "Read one field of an open row" against "rkyv" {
        get_derive >= 0.9: getters::against_rkyv, Getter::DerivedInteger;
        get_handle >= 0.45: getters::against_rkyv, Getter::Integer;
        get_text: getters::against_rkyv, Getter::Text;
    }
    "Build a row" against "rkyv" {
        build_narrow >= 1.5: rows::narrow, BUILD;
        build_wide >= 1.5: rows::wide, BUILD;
        build_narrow_derive >= 1.8: rows::narrow, BUILD.by(Api::Derive);
        build_wide_derive >= 2.0: rows::wide, BUILD.by(Api::Derive);
        build_narrow_cyclic: rows::narrow, BUILD.cyclic();
        build_narrow_mududb: rows::narrow, BUILD.by(Api::MuduDb);
        build_wide_mududb: rows::wide, BUILD.by(Api::MuduDb);
    }
    "Fory's row format" against "the fory crate" {
        fory_open_wide: rows::fory_wide, OPEN;
        fory_peek_wide >= 1.0: rows::fory_peek_wide;
        fory_read_wide >= 3.0: rows::fory_wide, READ;
        fory_read_nested >= 3.0: rows::fory_nested, READ;
        fory_read_nested_cjk >= 1.1: rows::fory_nested, READ.cjk();
        fory_read_nested_derive: rows::fory_nested, READ.by(Api::Derive);
        fory_build_nested >= 3.0: rows::fory_nested, BUILD.by(Api::Derive);
        fory_build_nested_handle: rows::fory_nested, BUILD;
    }
    "Scan a file" against "summing its bytes" {
        scan >= 0.79: files::scan, false;
        scan_crc >= 0.6: files::scan, true;
        scan_lineitem >= 0.6: files::scan_lineitem;
    }
    "Read a random row of a file" against "LMDB with checked rkyv" {
        #[cfg(feature = "lmdb")]
        get_row >= 4.0: files::get_row;
        #[cfg(feature = "lmdb")]
        find_row >= 3.0: keyed::find_row, false;
        #[cfg(feature = "lmdb")]
        find_text >= 3.0: keyed::find_text;
        #[cfg(feature = "lmdb")]
        find_many >= 6.0: keyed::find_row, true;
    }
    "Read a random row without mapping" against "one read of 4 KiB" {
        get_row_safe >= 0.72: files::get_row_safe;
        #[cfg(all(feature = "lmdb", target_os = "linux"))]
        get_row_cold: keyed::read_cold, false;
        #[cfg(all(feature = "lmdb", target_os = "linux"))]
        find_row_cold: keyed::read_cold, true;
    }
    "Find a row without mapping" against "the faster of redb and SQLite" {
        #[cfg(feature = "stores")]
        find_row_safe >= 1.5: keyed::find_row_safe;
    }
    "Scan a file without mapping" against "reading and summing it" {
        scan_safe >= 0.7: files::scan_safe;
    }
    "Write a file with a key" against "LMDB" {
        #[cfg(feature = "lmdb")]
        write_keyed >= 3.0: keyed::write_keyed;
    }
    "Convert a file to Arrow" against "a loop written for its schema" {
        #[cfg(feature = "arrow")]
        to_arrow >= 1.2: arrow::to_arrow;
    }
    "Encode a key" against "arrow-row or the crate in the name" {
        #[cfg(feature = "arrow")]
        key_encode >= 1.0: keys::race::<keys::Text>, keys::Work::EncodeBesideArrow;
        #[cfg(feature = "arrow")]
        key_encode_numbers >= 1.0: keys::race::<keys::Numbers>, keys::Work::EncodeBesideArrow;
        #[cfg(feature = "arrow")]
        key_encode_storekey >= 2.0: keys::race::<keys::Text>, keys::Work::EncodeBesideStorekey;
        #[cfg(feature = "arrow")]
        key_encode_numbers_storekey >= 2.0: keys::race::<keys::Numbers>, keys::Work::EncodeBesideStorekey;
        #[cfg(feature = "arrow")]
        key_encode_memcomparable >= 2.0: keys::race::<keys::Text>, keys::Work::EncodeBesideMemcomparable;
        #[cfg(feature = "arrow")]
        key_encode_numbers_memcomparable >= 0.7: keys::race::<keys::Numbers>, keys::Work::EncodeBesideMemcomparable;
    }
    "Compare two keys" against "a derived Ord" {
        #[cfg(feature = "arrow")]
        key_compare >= 0.7: keys::race::<keys::Text>, keys::Work::Compare;
        #[cfg(feature = "arrow")]
        key_compare_numbers >= 0.5: keys::race::<keys::Numbers>, keys::Work::Compare;
    }
    "Edit and finish a checked page" against "its CRC alone" {
        page_edit >= 0.6: pages::edit, false;
        page_churn: pages::edit, true;
    }
    "Other versions and stamps" against "tupleview without them" {
        read_narrow_reader >= 0.8: versions::read, versions::Way::Reader;
        read_narrow_versions >= 0.8: versions::read, versions::Way::Versions;
        read_narrow_stamped: versions::read, versions::Way::Stamp;
    }
    "Read an older row with today's handles" against "today's row" {
        read_older >= 0.7: evolution::read, evolution::Way::Handles;
        read_older_columns >= 0.7: evolution::read, evolution::Way::Columns;
        read_older_widened >= 0.7: evolution::read, evolution::Way::Widened;
        read_older_stamped: evolution::read, evolution::Way::Stamped;
    }
    "Sort a million rows" against "arrow-row and a sort of indices" {
        #[cfg(feature = "arrow")]
        sort_rows >= 1.0: sort::race, 1000;
        #[cfg(feature = "arrow")]
        sort_rows_distinct >= 1.0: sort::race, i64::MAX;
    }
    "Splice rows" against "getting and setting each field" {
        splice_project >= 3.0: splice::race, false;
        splice_join >= 3.0: splice::race, true;
    }
    "Batches, threads and sizes" against "tupleview's plain case" {
        get_many >= 3.0: files::get_many;
        scan_two_threads: files::two_threads;
        scan_fresh_mapping: files::first_scan;
        open_large_file: files::open_by_size;
        get_1000_fields: getters::by_field_count;
    }
};

/// The measures that a user would choose a library by, which `--report` runs and the docs publish.
const PUBLISHED: &str = "\
    open_edges read_edges read_edges_derive build_edges build_edges_derive \
    open_ticks read_ticks read_ticks_derive build_ticks build_ticks_derive \
    open_rides read_rides read_rides_derive build_rides build_rides_derive \
    open_lineitem read_lineitem read_lineitem_derive build_lineitem build_lineitem_derive \
    open_accounts read_accounts read_accounts_derive build_accounts build_accounts_derive \
    build_edges_single build_ticks_single read_samples_derive decode_samples_derive build_samples_derive \
    open_wide read_wide fory_read_nested scan scan_safe get_row get_row_safe \
    find_row find_text find_many find_row_safe key_encode_numbers_memcomparable key_compare page_edit";

pub fn published() -> impl Iterator<Item = &'static Measure> {
    all().filter(|measure| PUBLISHED.split(' ').any(|name| name == measure.name))
}

pub fn all() -> impl Iterator<Item = &'static Measure> {
    GROUPS.iter().flat_map(|group| group.measures)
}

/// A filter chooses the measure of that name or, if there is none, all whose names contain it.
pub fn choose(filters: &[String]) -> Outcome<Vec<&'static Measure>> {
    let matches = |filter: &str, name: &str| {
        if all().any(|measure| measure.name == filter) {
            name == filter
        } else {
            name.contains(filter)
        }
    };
    if let Some(filter) = filters.iter().find(|filter| !all().any(|m| matches(filter, m.name))) {
        return Err(format!("no measure of this build matches {filter:?}; see --list").into());
    }
    let chosen = |name| filters.is_empty() || filters.iter().any(|filter| matches(filter, name));
    Ok(all().filter(|measure| chosen(measure.name)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_contender_of_every_measure_returns_the_right_sum() {
        let settings = Settings::new(Some(1), 1 << 20);
        for measure in all() {
            (measure.run)(&settings).unwrap_or_else(|error| panic!("{}: {error}", measure.name));
        }
    }

    #[cfg(all(feature = "arrow", feature = "stores"))]
    #[test]
    fn every_published_name_is_a_measure() {
        assert_eq!(published().count(), PUBLISHED.split(' ').count());
    }

    #[test]
    fn a_whole_name_chooses_one_measure_and_a_part_several() {
        let names = |filter: &str| {
            choose(&[filter.into()]).map(|chosen| Vec::from_iter(chosen.iter().map(|m| m.name)))
        };
        assert_eq!(names("read_wide").unwrap(), ["read_wide"]);
        assert_eq!(names("binary").unwrap(), ["open_binary", "read_binary"]);
        assert!(names("raed").is_err());
    }
}
