//! How a derived view knows where its fields lie.

use crate::check::{Borrowed, LayoutSource};
use crate::format::{AnyFormat, Format, RowFormat, TupleFormat};
use crate::layout::{Layout, Layouts, Node, Route, Shape};

/// Where the fields of a derived view lie: [`Fixed`] or [`Matched`]. It is sealed.
pub trait Placement: Finds {}

/// The layout is a constant: that of a tuple (`Fixed<TupleFormat>`), or that of a Fory row or of a
/// struct nested in either format (`Fixed<RowFormat>`).
#[derive(Clone, Copy, Debug)]
pub struct Fixed<F: Constant> {
    base: F::Base,
}

/// The fields lie where a run-time layout says, as in the views of a reader or a typed file: those of a tuple
/// (`Matched<'a, TupleFormat>`), of a Fory row (`Matched<'a, RowFormat>`), or of a struct nested in
/// either (`Matched<'a, AnyFormat>`).
#[derive(Clone, Copy, Debug)]
pub struct Matched<'a, F> {
    source: Borrowed<'a, F>,
    /// The layout's. Held here, their number can be a constant, and then no getter checks its index.
    routes: &'a [Route],
}

impl<'a, F> Matched<'a, F> {
    /// For a layout that shows at least `count` fields.
    #[inline(always)]
    pub(super) fn new(layout: &'a Layout, base: usize, count: usize) -> Self {
        Self { source: Borrowed::new(layout, base), routes: &layout.routes()[..count] }
    }
}

impl<F: Constant> Placement for Fixed<F> {}
impl<F: Format> Placement for Matched<'_, F> {}

/// `constant` is always the pair of layouts of the view's own type.
pub trait Finds: Copy + Send + Sync {
    type Format: Format;

    /// Whether the layout is the constant one, which has no routes and needs none.
    const IS_CONSTANT: bool;

    /// Of the structs nested in this one.
    type Inner<'a>: Nests<'a>;

    fn layout<'a>(self, constant: &'static Layouts) -> &'a Layout
    where
        Self: 'a;

    /// Where the record starts in the outermost tuple or row.
    fn base(self) -> usize;

    /// Those of the layout.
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
    /// Whether a struct that is stored so can be read with this placement.
    fn accepts(stored: &Layout, constant: &'static Layouts) -> bool;

    /// For such a struct at `base` in the outermost tuple or row.
    fn nested(stored: &'a Layout, base: usize) -> Self;
}

/// A format whose constant layout is one of the pair.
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
        // Only a derived getter meets a constant layout, and it asks for the type that made it.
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

/// Nullability plays no part: it moves nothing in a nested struct, and the view checks each NULL.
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
        // Fory has one type for both.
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
