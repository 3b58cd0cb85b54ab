use tupleview::typed::derived::Wrapper;

struct Text<'a>(&'a str);

impl<'a> Wrapper for Text<'a> {
    type Inner = &'a str;

    fn wrap(inner: &'a str) -> Self {
        Self(inner)
    }

    fn into_inner(self) -> &'a str {
        self.0
    }
}

fn main() {}
