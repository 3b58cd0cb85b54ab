//! How a derived view knows where its fields lie.

use crate::check::{Borrowed, LayoutSource};
use crate::format::{AnyFormat, Format, RowFormat, TupleFormat};
use crate::layout::{Layout, Layouts, Node, Route, Shape};

/// Says how a derived view finds its fields: through a [`Fixed`] layout or a [`Matched`] one. The
/// trait is sealed.
pub trait Placement: Finds {}

/// The placement of a derived view whose layout is known at compile time.
///
/// `Fixed<TupleFormat>` is for a tuple. `Fixed<RowFormat>` is for a Fory row, and for a struct
/// nested in a tuple or a row.
#[derive(Clone, Copy, Debug)]
pub struct Fixed<F: Constant> {
    base: F::Base,
}

/// The placement of a derived view whose layout is known only at run time, such as a view from a
/// reader or a typed file.
///
/// `Matched<'a, TupleFormat>` is for a tuple, `Matched<'a, RowFormat>` for a Fory row, and
/// `Matched<'a, AnyFormat>` for a struct nested in either.
#[derive(Clone, Copy, Debug)]
pub struct Matched<'a, F> {
    source: Borrowed<'a, F>,
    /// The layout's routes. Keeping the slice here lets the compiler treat its length as a
    /// constant, so that getters need no bounds check.
    routes: &'a [Route],
}

impl<'a, F> Matched<'a, F> {
    /// `layout` must show at least `count` fields.
    #[inline(always)]
    pub(super) fn new(layout: &'a Layout, base: usize, count: usize) -> Self {
        Self { source: Borrowed::new(layout, base), routes: &layout.routes()[..count] }
    }
}

impl<F: Constant> Placement for Fixed<F> {}
impl<F: Format> Placement for Matched<'_, F> {}

/// The methods behind `Placement`. The `constant` argument is always the pair of compile-time
/// layouts of the struct that is viewed.
pub trait Finds: Copy + Send + Sync {
    type Format: Format;

    /// Whether the layout is the constant one, which has no routes and needs none.
    const IS_CONSTANT: bool;

    /// The placement of the structs that are nested in this struct.
    type Inner<'a>: Nests<'a>;

    fn layout<'a>(self, constant: &'static Layouts) -> &'a Layout
    where
        Self: 'a;

    /// Where the record starts in the outermost tuple or row.
    fn base(self) -> usize;

    /// Returns the layout's routes. A constant layout has none.
    #[inline(always)]
    fn routes<'a>(self) -> &'a [Route]
    where
        Self: 'a,
    {
        &[]
    }
}

/// The placement of the structs that are nested in one of placement `P`.
pub type Inner<'a, P> = <P as Finds>::Inner<'a>;

/// The placement of a nested struct.
pub trait Nests<'a>: Placement + 'a {
    /// Whether a struct that is stored under the layout `stored` can be read with this placement.
    fn accepts(stored: &Layout, constant: &'static Layouts) -> bool;

    /// Returns the placement of an accepted struct that starts at `base` in the outermost tuple or
    /// row.
    fn nested(stored: &'a Layout, base: usize) -> Self;
}

/// A format for which a derived type has a compile-time layout in its `Layouts`.
pub trait Constant: Format {
    /// A tuple is never nested, so its view need not keep where it starts.
    type Base: Copy + core::fmt::Debug + Default + Send + Sync;

    fn offset(base: Self::Base) -> usize;

    fn choose(constant: &'static Layouts) -> &'static Layout;
}

impl Constant for TupleFormat {
    type Base = ();

    #[inline(always)]
    fn offset((): ()) -> usize {
        0
    }

    #[inline(always)]
    fn choose(constant: &'static Layouts) -> &'static Layout {
        &constant.tuple
    }
}

impl Constant for RowFormat {
    type Base = usize;

    #[inline(always)]
    fn offset(base: usize) -> usize {
        base
    }

    #[inline(always)]
    fn choose(constant: &'static Layouts) -> &'static Layout {
        &constant.row
    }
}

impl<F: Constant> Fixed<F> {
    #[inline(always)]
    pub(super) fn outermost() -> Self {
        Self { base: F::Base::default() }
    }
}

impl<F: Constant> Finds for Fixed<F> {
    type Format = F;
    type Inner<'a> = Fixed<RowFormat>;

    const IS_CONSTANT: bool = true;

    #[inline(always)]
    fn layout<'a>(self, constant: &'static Layouts) -> &'a Layout {
        F::choose(constant)
    }

    #[inline(always)]
    fn base(self) -> usize {
        F::offset(self.base)
    }
}

impl Nests<'_> for Fixed<RowFormat> {
    #[inline(always)]
    fn accepts(stored: &Layout, constant: &'static Layouts) -> bool {
        // Only a derived getter ever sees a constant layout, and it always asks for the type that
        // the layout was made from.
        stored.id() == Layout::CONSTANT_ID || same_fields(stored, &constant.row)
    }

    #[inline(always)]
    fn nested(_: &Layout, base: usize) -> Self {
        Self { base }
    }
}

impl<F: Format> Finds for Matched<'_, F> {
    type Format = F;
    type Inner<'a> = Matched<'a, AnyFormat>;

    const IS_CONSTANT: bool = false;

    #[inline(always)]
    fn layout<'a>(self, _: &'static Layouts) -> &'a Layout
    where
        Self: 'a,
    {
        self.source.layout()
    }

    #[inline(always)]
    fn base(self) -> usize {
        self.source.base()
    }

    #[inline(always)]
    fn routes<'a>(self) -> &'a [Route]
    where
        Self: 'a,
    {
        self.routes
    }
}

impl<'a> Nests<'a> for Matched<'a, AnyFormat> {
    #[inline(always)]
    fn accepts(stored: &Layout, constant: &'static Layouts) -> bool {
        stored.signature() == constant.row.signature()
    }

    #[inline(always)]
    fn nested(stored: &'a Layout, base: usize) -> Self {
        Self::new(stored, base, stored.routes().len())
    }
}

/// Compares the fields of two structs. Nullability is ignored, because it does not change the
/// offsets in a nested struct, and the view checks each NULL itself.
fn same_fields(ours: &Layout, theirs: &Layout) -> bool {
    ours.rules().is(theirs.rules())
        && [ours.nodes().len(), ours.places().len()] == [theirs.nodes().len(); 2]
        && (ours.nodes().iter().zip(theirs.nodes().iter()))
            .all(|(ours, theirs)| *ours.name == *theirs.name && same_type(ours, theirs))
}

fn same_type(ours: &Node, theirs: &Node) -> bool {
    use crate::schema::DataType::{Timestamp, TimestampTz};
    match (&ours.shape, &theirs.shape) {
        _ if ours.widening.is_some() || ours.length != theirs.length => false,
        // Fory has a single type for timestamps with and without a zone.
        (Shape::Scalar(Timestamp | TimestampTz), Shape::Scalar(Timestamp | TimestampTz)) => true,
        (Shape::Scalar(ours), Shape::Scalar(theirs)) => ours == theirs,
        (Shape::List(ours), Shape::List(theirs)) => same_type(ours, theirs),
        (Shape::Map(ours), Shape::Map(theirs)) => {
            same_type(&ours[0], &theirs[0]) && same_type(&ours[1], &theirs[1])
        }
        (Shape::Struct(ours), Shape::Struct(theirs)) => same_fields(ours, theirs),
        _ => false,
    }
}
