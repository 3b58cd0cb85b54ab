//! How a derived view knows where its fields lie.

use core::marker::PhantomData;

use crate::layout::TupleFormat;
use crate::layout::{AnyFormat, Encoding, Format, Layout, Layouts, Node, Place, RowFormat, Shape};

/// Where the fields of a derived view lie: [`Fixed`] or [`Matched`]. It is sealed.
pub trait Placement: Finds {}

/// The layout is a constant: that of a tuple (`Fixed<TupleFormat>`), or that of a Fory row or of a
/// struct nested in either format (`Fixed<RowFormat>`).
#[derive(Debug)]
pub struct Fixed<F>(PhantomData<F>);

/// The fields were matched by name when a file was opened: those of its tuples
/// (`Matched<TupleFormat>`), or of a struct nested in them (`Matched<AnyFormat>`).
#[derive(Debug)]
pub struct Matched<F>(PhantomData<F>);

impl Placement for Fixed<TupleFormat> {}
impl Placement for Fixed<RowFormat> {}
impl Placement for Matched<TupleFormat> {}
impl Placement for Matched<AnyFormat> {}

/// `constant` is always the pair of layouts of the view's own type.
pub trait Finds: Send + Sync + 'static {
    /// Of the structs nested in this one.
    type Inner: Placement;
    /// What a view must keep to find its layout again.
    type Key<'a>: Copy + Send + Sync;

    fn key(stored: &Layout) -> Self::Key<'_>;

    fn layout<'a>(key: Self::Key<'a>, constant: &'static Layouts) -> &'a Layout;

    fn encoding(layout: &Layout) -> Encoding;

    /// `None` for a field that the bytes lack.
    fn place(layout: &Layout, index: usize) -> Option<Place>;

    /// Whether a nested struct that is stored so can be read with this placement.
    fn accepts(stored: &Layout, constant: &'static Layouts) -> bool;
}

/// A format whose constant layout is one of the pair.
pub trait Constant: Format {
    fn choose(constant: &'static Layouts) -> &'static Layout;
}

impl Constant for TupleFormat {
    #[inline(always)]
    fn choose(constant: &'static Layouts) -> &'static Layout {
        &constant.contract
    }
}

impl Constant for RowFormat {
    #[inline(always)]
    fn choose(constant: &'static Layouts) -> &'static Layout {
        &constant.fory
    }
}

impl<F: Constant> Finds for Fixed<F> {
    type Inner = Fixed<RowFormat>;
    type Key<'a> = ();

    #[inline(always)]
    fn key(_: &Layout) {}

    #[inline(always)]
    fn layout<'a>((): Self::Key<'a>, constant: &'static Layouts) -> &'a Layout {
        F::choose(constant)
    }

    #[inline(always)]
    fn encoding(layout: &Layout) -> Encoding {
        layout.encoding
    }

    #[inline(always)]
    fn place(layout: &Layout, index: usize) -> Option<Place> {
        Some(layout.places[index])
    }

    #[inline(always)]
    fn accepts(stored: &Layout, constant: &'static Layouts) -> bool {
        // Only a derived getter meets a constant layout, and it asks for the type that made it.
        stored.id == Layout::CONSTANT_ID || same_fields(stored, F::choose(constant))
    }
}

impl<F: Format> Finds for Matched<F> {
    type Inner = Matched<AnyFormat>;
    type Key<'a> = &'a Layout;

    #[inline(always)]
    fn key(stored: &Layout) -> &Layout {
        stored
    }

    #[inline(always)]
    fn layout<'a>(key: Self::Key<'a>, _: &'static Layouts) -> &'a Layout {
        key
    }

    #[inline(always)]
    fn encoding(layout: &Layout) -> Encoding {
        F::narrow(layout.encoding)
    }

    #[inline(always)]
    fn place(layout: &Layout, index: usize) -> Option<Place> {
        layout.matched.as_deref().unwrap_or_default()[index]
    }

    #[inline(always)]
    fn accepts(stored: &Layout, _: &'static Layouts) -> bool {
        stored.matched.is_some() && F::narrow(stored.encoding) == stored.encoding
    }
}

/// Nullability plays no part: it moves nothing in a nested struct, and the view checks each NULL.
fn same_fields(ours: &Layout, theirs: &Layout) -> bool {
    ours.encoding == theirs.encoding
        && ours.nodes.len() == theirs.nodes.len()
        && (ours.nodes.iter().zip(theirs.nodes.iter()))
            .all(|(ours, theirs)| *ours.name == *theirs.name && same_type(ours, theirs))
}

fn same_type(ours: &Node, theirs: &Node) -> bool {
    use crate::schema::DataType::{Timestamp, TimestampTz};
    match (&ours.shape, &theirs.shape) {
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
