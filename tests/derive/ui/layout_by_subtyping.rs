//! Two formats, one a subtype of the other, with a layout each. If a view could pass from one to
//! the other, bytes that were checked as binary would be read as text.

#![allow(coherence_leak_check)]

use tupleview::typed::derived::{Fields, Layouts, Node, Record, RecordWriter, Wrapper};
use tupleview::typed::{Fixed, Placement};
use tupleview::{Result, Row, RowFormat};

#[derive(Row)]
struct Raw {
    #[row(binary)]
    a: Vec<u8>,
}

#[derive(Row)]
struct Text {
    a: String,
}

type Wider = fn(&'static u8);
type Narrower = for<'x> fn(&'x u8);

struct Both;

#[derive(Clone, Copy, Debug)]
struct Any<F>(F);

impl<'a, T, F, P: Placement> Wrapper for Any<Fields<'a, T, F, P>> {
    type Inner = Fields<'a, T, F, P>;

    fn wrap(inner: Self::Inner) -> Self {
        Self(inner)
    }

    fn into_inner(self) -> Self::Inner {
        self.0
    }
}

macro_rules! borrow_layout {
    ($format:ty, $from:ty) => {
        impl Record<$format> for Both {
            const NODES: &'static [Node] = <$from as Record<RowFormat>>::NODES;
            const LAYOUTS: &'static Layouts = <$from as Record<RowFormat>>::LAYOUTS;
            type Identity = ();
            type View<'a, P: Placement + 'a> = Any<Fields<'a, Both, $format, P>>;

            fn write_fields(&self, _: RecordWriter<'_>) -> Result<()> {
                Ok(())
            }
        }
    };
}

borrow_layout!(Wider, Raw);
borrow_layout!(Narrower, Text);

type ViewOf<F> = Fields<'static, Both, F, Fixed<RowFormat>>;

fn as_text(raw: ViewOf<Wider>) -> ViewOf<Narrower> {
    raw
}

fn main() {}
