use std::time::SystemTime;

use tupleview::{Row, Stored, Tuple};

#[derive(Tuple)]
struct NoUnit {
    at: SystemTime,
}

#[derive(Tuple)]
struct BothUnits {
    #[tuple(micros, nanos)]
    at: SystemTime,
}

#[derive(Stored)]
struct Exact(#[stored(nanos)] SystemTime);

#[derive(Row)]
struct WouldCut {
    at: Exact,
}

fn main() {}
