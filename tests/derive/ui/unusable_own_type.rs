use tupleview::{Row, Stored, Tuple};

#[derive(Stored)]
#[repr(u8)]
enum Unsigned {
    Open = 1,
}

#[derive(Row)]
struct NotInFory {
    status: Unsigned,
}

#[derive(Tuple)]
struct NoDefault {
    #[tuple(default)]
    status: Unsigned,
}

struct Underived(i32);

#[derive(Tuple)]
struct Forgotten {
    id: Underived,
}

#[derive(Tuple)]
struct NoConversion {
    #[tuple(with = "Underived")]
    letter: char,
}

fn main() {}
