#[derive(tupleview::Row)]
struct Tree {
    children: Vec<Tree>,
}

fn main() {}
