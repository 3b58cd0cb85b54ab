use std::collections::BTreeMap;

#[derive(tupleview::Row, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    length: tupleview::Duration,
}

#[derive(tupleview::Row)]
struct Agenda {
    by_slot: BTreeMap<Slot, String>,
}

fn main() {}
