//! Both choose a layout, so neither trait may be implemented outside the library.

#[derive(Clone, Copy, Debug)]
struct Own;

impl tupleview::Format for Own {}

impl tupleview::typed::Placement for Own {}

fn main() {}
