#[derive(tupleview::Row)]
struct Misspelt {
    #[row(null_is_empty)]
    scores: Vec<i32>,
}

#[derive(tupleview::Tuple)]
struct Repeated {
    id: i64,
    #[tupleview(rename = "id")]
    key: i64,
}

#[derive(tupleview::Tuple)]
struct TooPrecise {
    #[tuple(decimal(39, 2))]
    price: tupleview::Decimal,
}

#[derive(tupleview::Row)]
enum NoStruct {}

fn main() {}
