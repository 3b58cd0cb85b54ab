#[derive(tupleview::Row)]
struct Counter {
    hits: u32,
}

#[derive(tupleview::Tuple)]
struct Patch {
    email: Option<Option<String>>,
}

fn main() {}
