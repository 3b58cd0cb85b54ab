use tupleview::{Result, TupleBuilder};

fn never_begun(builder: &mut TupleBuilder) -> Result<&[u8]> {
    builder.set("id", 7)?;
    builder.finish()
}

fn main() {}
