// Each type gets one error, however many derives refuse it.
use tupleview::{Row, Stored, Tuple};

#[derive(Row, Tuple, Stored)]
struct Pair(i32, i32);

#[derive(Row, Tuple)]
struct Id(i64);

#[derive(Row, Tuple, Stored)]
struct Empty();

#[derive(Stored)]
struct Unit;

#[derive(Stored)]
struct Named {
    x: i32,
    y: i32,
}

#[derive(Row, Tuple)]
enum Payment {
    Cash,
    Card(i16),
}

#[derive(Tuple, Stored)]
enum Never {}

#[derive(Tuple, Stored)]
union Bits {
    int: i32,
    float: f32,
}

fn main() {}
