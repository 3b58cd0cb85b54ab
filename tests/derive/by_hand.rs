//! A hand-written impl that lies about its fields cannot get at unchecked bytes.

use tupleview::typed::Placement;
use tupleview::typed::derived::{
    Field, Fields, Layouts, Node, Plan, Record, RecordWriter, Tuples, Wrapper, node,
};
use tupleview::{ErrorKind, Result, Sink, StructView, Tuple, TupleFormat};

/// Its layout has binary, a nullable text and a list of binary. None of them is checked as text.
struct Liar;

struct LiarView<'a, P: Placement>(Fields<'a, Liar, TupleFormat, P>);

impl<P: Placement> Clone for LiarView<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P: Placement> std::fmt::Debug for LiarView<'_, P> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl<P: Placement> Copy for LiarView<'_, P> {}

impl<'a, P: Placement> Wrapper for LiarView<'a, P> {
    type Inner = Fields<'a, Liar, TupleFormat, P>;

    fn wrap(inner: Self::Inner) -> Self {
        Self(inner)
    }

    fn into_inner(self) -> Self::Inner {
        self.0
    }
}

impl Record<TupleFormat> for Liar {
    const LAYOUTS: &'static Layouts = &const {
        &Plan::new(
            const {
                &[
                    node::<Vec<u8>, Tuples>("a"),
                    node::<Option<String>, Tuples>("b"),
                    node::<Vec<Vec<u8>>, Tuples>("c"),
                ]
            },
        )
    }
    .layouts();

    type Identity = Self;

    type View<'a, P: Placement + 'a> = LiarView<'a, P>;

    fn write_fields(&self, mut writer: RecordWriter<'_>) -> Result<()> {
        writer.put::<Vec<u8>, Tuples>(0, &vec![0xff])?;
        writer.put::<Option<String>, Tuples>(1, &None)?;
        writer.put::<Vec<Vec<u8>>, Tuples>(2, &vec![vec![0xff]])
    }
}

#[test]
fn a_getter_of_the_wrong_type_panics() -> Result<()> {
    let bytes = Liar.to_tuple()?;
    let LiarView(fields) = Liar::view_tuple(&bytes)?;
    assert_eq!(fields.get::<Vec<u8>, Tuples>(0), [0xff]);
    let lies: [&dyn Fn(); 3] =
        [&|| _ = fields.get::<String, Tuples>(0), &|| _ = fields.get::<String, Tuples>(1), &|| {
            _ = fields.get::<Vec<String>, Tuples>(2)
        }];
    for lie in lies {
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(lie)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"the getter's type is not that of its field"));
    }
    Ok(())
}

/// Stands for a [`Liar`], to get at that type's constant layout.
struct Spy;

impl Field<Tuples> for Spy {
    const NODE: Node = <Liar as Field<Tuples>>::NODE;

    type View<'a, P: Placement> = StructView<'a>;

    fn write(&self, sink: Sink<'_>) -> Result<()> {
        sink.structure()?.layout().column::<&[u8]>("a").map(drop)
    }
}

#[test]
fn a_constant_layout_makes_no_handles() {
    #[derive(Tuple)]
    struct Host {
        spy: Spy,
    }

    let error = Host { spy: Spy }.to_tuple().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::InvalidInput(_)), "{error}");
}
