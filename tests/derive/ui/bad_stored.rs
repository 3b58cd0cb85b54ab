use tupleview::Stored;

#[derive(Stored)]
enum NoRepr {
    Open = 1,
}

#[derive(Stored)]
#[repr(u8)]
enum NoNumber {
    Open = 1,
    Shipped,
}

#[derive(Stored)]
#[repr(u8)]
enum Renamed {
    #[stored(rename = "open")]
    Open = 1,
}

#[derive(Stored)]
struct TwoFields(i32, i32);

#[derive(Stored)]
enum Tree {
    Leaf,
    Branch(Vec<Tree>),
}

#[derive(Stored)]
enum Converted {
    Letter(#[stored(with = "AsText")] char),
}

#[derive(tupleview::Tuple)]
struct AliasTaken {
    old: i32,
    #[tuple(alias = "old")]
    new: i32,
}

fn main() {}
