//! A hand-written impl that lies about its fields cannot get at unchecked bytes.

use tupleview::file::WriteOptions;
use tupleview::typed::derived::{
    Field, Fields, Layouts, Node, Record, RecordWriter, Tables, Tuples, Wrapper, node,
};
use tupleview::typed::{Placement, TypedFile};
use tupleview::{ErrorKind, Result, Sink, StructView, Tuple, TupleDesc, TupleFormat};

/// Its layout has binary, a nullable text and a list of binary. None of them is checked as text.
struct Liar;

#[derive(Clone, Copy, Debug)]
struct AnyView<F>(F);

impl<'a, T, P: Placement> Wrapper for AnyView<Fields<'a, T, TupleFormat, P>> {
    type Inner = Fields<'a, T, TupleFormat, P>;

    fn wrap(inner: Self::Inner) -> Self {
        Self(inner)
    }

    fn into_inner(self) -> Self::Inner {
        self.0
    }
}

impl Record<TupleFormat> for Liar {
    const NODES: &'static [Node] = &[
        node::<Vec<u8>, Tuples>("a"),
        node::<Option<String>, Tuples>("b"),
        node::<Vec<Vec<u8>>, Tuples>("c"),
    ];

    const LAYOUTS: &'static Layouts =
        &const { &Tables::<3>::new(Self::NODES) }.layouts(Self::NODES);

    type Identity = Self;

    type View<'a, P: Placement + 'a> = AnyView<Fields<'a, Self, TupleFormat, P>>;

    fn write_fields(&self, mut writer: RecordWriter<'_>) -> Result<()> {
        writer.put::<Vec<u8>, Tuples>(0, &vec![0xff])?;
        writer.put::<Option<String>, Tuples>(1, &None)?;
        writer.put::<Vec<Vec<u8>>, Tuples>(2, &vec![vec![0xff]])
    }
}

#[test]
fn a_getter_of_the_wrong_type_panics() -> Result<()> {
    let bytes = Liar.to_tuple()?;
    let AnyView(fields) = Liar::view_tuple(&bytes)?;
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

/// A typed file holds no checked bytes and is covariant, so it can turn into one of another type.
#[test]
#[allow(coherence_leak_check)]
fn a_typed_file_that_changes_its_type_gives_no_unchecked_text() -> Result<()> {
    #[derive(Tuple)]
    struct Raw {
        a: Vec<u8>,
    }
    #[derive(Tuple)]
    struct Text {
        a: String,
    }
    struct Either<T>(T);
    type AsRaw = Either<for<'x> fn(&'x u8)>;
    type AsText = Either<fn(&'static u8)>;
    macro_rules! borrow_layout {
        ($type:ty, $from:ty) => {
            impl Record<TupleFormat> for $type {
                const NODES: &'static [Node] = <$from as Record<TupleFormat>>::NODES;
                const LAYOUTS: &'static Layouts = <$from as Record<TupleFormat>>::LAYOUTS;
                type Identity = ();
                type View<'a, P: Placement + 'a> = AnyView<Fields<'a, Self, TupleFormat, P>>;

                fn write_fields(&self, _: RecordWriter<'_>) -> Result<()> {
                    Ok(())
                }
            }
        };
    }
    borrow_layout!(AsRaw, Raw);
    borrow_layout!(AsText, Text);

    let mut writer =
        WriteOptions::new().stream(Vec::new(), &TupleDesc::new(&Raw::tuple_schema())?)?;
    writer.push_bytes(&Raw { a: vec![0xff] }.to_tuple()?)?;
    let raw = TypedFile::<AsRaw>::from_bytes(writer.into_inner()?)?;
    let text: TypedFile<AsText> = raw;
    let AnyView(fields) = text.get(0)?;
    let read = std::panic::AssertUnwindSafe(|| fields.get::<String, Tuples>(0).len());
    assert!(std::panic::catch_unwind(read).is_err());
    Ok(())
}
