// A pointer cannot stand where its target could not.
#[derive(tupleview::Tuple)]
struct TwoNulls {
    email: Option<Box<Option<String>>>,
}

#[derive(tupleview::Tuple)]
struct NoBytes {
    data: Vec<std::sync::Arc<u8>>,
}

fn main() {}
