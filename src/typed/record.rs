//! The traits that the derives implement, and the validated bytes inside every derived view.

use core::fmt::{self, Debug};
use core::marker::PhantomData;

use super::placement::{Matched, Nests, Placement};
use super::record_writer::RecordWriter;
use super::storable::{Decode, Field, Output};
use super::wrapper::{Wrappable, Wrapper};
use crate::check::{Borrowed, Checked, CheckedCell, LayoutSource};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Format, TupleFormat};
use crate::kernel::rarely;
use crate::layout::{Layout, Layouts, Node, Route, Shape};
use crate::view::{ColumnType, FromField, StructView, View, outcome};

/// A struct that has a derive for format `F`.
pub trait Record<F>: Sized {
    /// The nodes of the fields, from which the derive computes the layouts.
    const NODES: &'static [Node];

    const LAYOUTS: &'static Layouts;

    /// A type that is the same for structs that differ only in their lifetimes, and different for
    /// all other structs.
    type Identity;

    type View<'a, P: Placement + 'a>: Wrapper<Inner = Fields<'a, Self, F, P>> + Copy + Debug;

    /// Writes every field, in stored order.
    fn write_fields(&self, writer: RecordWriter<'_>) -> Result<()>;
}

pub trait DecodeRecord<'a, F>: Record<F> {
    fn decode_fields<P: Placement>(fields: Fields<'a, Self, F, P>) -> Result<Self>;
}

/// Bytes that are valid as a `T` in format `F`.
pub struct Fields<'a, T, F, P: Placement + 'a>(Checked<'a, Placed<T, F, P>>);

/// The layout that placement `P` picks for a `T` in format `F`.
struct Placed<T, F, P> {
    placement: P,
    // Invariant in `T` and `F`, because a subtype of either can have another `Record` impl, and so
    // another layout.
    record: PhantomData<fn(T) -> T>,
    format: PhantomData<fn(F) -> F>,
}

impl<T, F, P> Placed<T, F, P> {
    #[inline(always)]
    fn new(placement: P) -> Self {
        Self { placement, record: PhantomData, format: PhantomData }
    }
}

impl<T, F, P: Copy> Clone for Placed<T, F, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, F, P: Copy> Copy for Placed<T, F, P> {}

#[allow(unsafe_code)]
// SAFETY: `T::LAYOUTS` is a constant, and `Self` is invariant in the two types that choose it.
// `Placement` is sealed: `Fixed` takes the one of the two layouts that its invariant parameter
// names, and `Matched` holds its layout and that layout's routes.
unsafe impl<'a, T: Record<F>, F, P: Placement + 'a> LayoutSource<'a> for Placed<T, F, P> {
    type Format = P::Format;

    #[inline(always)]
    fn layout(self) -> &'a Layout {
        self.placement.layout(T::LAYOUTS)
    }

    #[inline(always)]
    fn routes(self) -> &'a [Route] {
        self.placement.routes()
    }

    #[inline(always)]
    fn base(self) -> usize {
        self.placement.base()
    }
}

/// The derived view of a `T` whose fields are located through a run-time layout. Use this alias to
/// name that view in generic code.
pub type MatchedViewOf<'a, T, F = TupleFormat> = <T as Record<F>>::View<'a, Matched<'a, F>>;

/// Converts a view to the derived view of `T`. The view must show the fields of `T`.
#[inline(always)]
pub(super) fn typed<T: Record<F>, F: Format>(view: View<'_, F>) -> MatchedViewOf<'_, T, F> {
    let placed = |layout| Placed::new(Matched::new(layout, 0, T::NODES.len()));
    Wrapper::wrap(Fields(view.0.with_source(placed)))
}

impl<'a, T: Record<TupleFormat>, P: Placement<Format = TupleFormat>> Fields<'a, T, TupleFormat, P> {
    /// Returns a run-time view of the same bytes, without validating them again.
    #[inline]
    pub fn as_view(&self) -> View<'a, TupleFormat> {
        if !P::IS_CONSTANT {
            return View(self.0.with_source(|layout| Borrowed::new(layout, 0)));
        }
        let desc = T::LAYOUTS.desc().expect("a derived type lies within the limits");
        #[allow(unsafe_code)]
        // SAFETY: the bytes are valid under the constant tuple layout, and `desc` has the same
        // places.
        unsafe {
            View::new_unchecked(desc, self.0.bytes())
        }
    }
}

impl<'a, T: Record<F>, F, P: Placement> Fields<'a, T, F, P> {
    #[inline(always)]
    pub(super) fn open(placement: P, bytes: &'a [u8]) -> Result<Self> {
        Checked::new(Placed::new(placement), bytes).map(Self)
    }

    /// # Safety
    /// `bytes` must be such that [`Self::open`] would accept them.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub(super) unsafe fn open_unchecked(placement: P, bytes: &'a [u8]) -> Self {
        // SAFETY: the caller makes the same promise.
        Self(unsafe { Checked::new_unchecked(Placed::new(placement), bytes) })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read<V: FromField<'a>>(&self, index: usize) -> Result<V> {
        if P::IS_CONSTANT {
            return self.read_by_index(index);
        }
        let read = self.0.read_by_route(
            (index, None),
            V::EXPECTED,
            #[inline(always)]
            |cell| V::read(cell),
        );
        // Each arm unwraps its own result, so that the fast path need not write its value to the
        // memory through which the call returns.
        let value = match read {
            Ok(value) => value?,
            // This is a widened number, a NULL that reads as empty, or a field of a rarer dialect.
            Err(_) => {
                rarely();
                self.0.apart(move |record| Self(record).read_by_index(index))?
            }
        };
        Ok(value)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read_by_index<V: FromField<'a>>(&self, index: usize) -> Result<V> {
        let layout = self.0.layout();
        let place = layout.shown()[index];
        let node = layout.node(place);
        // With a constant layout this costs nothing.
        assert!(
            (!layout.stores(place) || V::accepts(node))
                && (V::EXPECTED.may_be_null || !node.nullable || node.null_is_empty),
            "the getter's type is not that of its field"
        );
        self.0.read_at(
            index,
            #[inline(always)]
            |cell| V::read(cell.or_empty()),
        )
    }

    #[inline(always)]
    pub fn get<X: Field<S>, S>(&self, index: usize) -> Output<'a, X, S, P> {
        <X::View<'a, P>>::outcome(self.read(index))
    }

    #[inline(always)]
    pub fn decode_field<X: Decode<'a, S>, S>(&self, index: usize) -> Result<X> {
        self.decode_by::<X, S, X>(index, Ok)
    }

    #[inline(always)]
    pub fn decode_by<X: Decode<'a, S>, S, Y>(
        &self,
        index: usize,
        convert: impl FnOnce(X) -> Result<Y>,
    ) -> Result<Y> {
        let layout = self.0.layout();
        (self.read(index).and_then(X::decode::<P>).and_then(convert))
            .map_err(|error| under(&layout.node(layout.shown()[index]).path, error))
    }

    /// Returns the index of the enum variant that is stored.
    #[inline(always)]
    pub fn variant(&self, type_name: &'static str) -> Result<usize> {
        self.0.variant(type_name)
    }

    #[inline]
    pub fn decode(self) -> Result<T>
    where
        T: DecodeRecord<'a, F>,
    {
        T::decode_fields(self).map_err(|error| self.with_whole_path(error))
    }

    /// Replaces an error with the one that `verify` finds, if any. A nested view knows only the
    /// last step of its path, while a walk from this record knows the whole path.
    #[cold]
    fn with_whole_path(self, error: Error) -> Error {
        self.verify().err().unwrap_or(error)
    }

    pub fn verify(&self) -> Result<()> {
        self.0.verify()
    }

    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.0.bytes()
    }

    /// This must stay private, because a constant layout has no schema for the view to return.
    fn untyped(&self) -> StructView<'a> {
        View(self.0.with_source(|layout| Borrowed::new(layout, self.0.base())))
    }
}

/// Puts `path` in front of an error's field path, unless it is already there. A matched layout
/// reports whole paths, but a constant layout reports only the last step.
#[cold]
pub(super) fn under(path: &str, error: Error) -> Error {
    let rest = error.field().and_then(|field| field.strip_prefix(path));
    if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '['])) {
        error
    } else {
        error.in_field(path)
    }
}

impl<T, F, P: Placement> Clone for Fields<'_, T, F, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, F, P: Placement> Copy for Fields<'_, T, F, P> {}

impl<T: Record<F>, F, P: Placement> fmt::Debug for Fields<'_, T, F, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.untyped().fmt(f)
    }
}

impl<'a, T: Record<F>, F, P: Nests<'a>> ColumnType for Fields<'a, T, F, P> {
    #[inline(always)]
    fn accepts(node: &Node) -> bool {
        matches!(&node.shape, Shape::Struct(stored) if P::accepts(stored, T::LAYOUTS))
    }
}

impl<'a, T: Record<F>, F, P: Nests<'a>> FromField<'a> for Fields<'a, T, F, P> {
    outcome!(fallible);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(cell: CheckedCell<'a>) -> Result<Self> {
        let node = cell.node();
        let Shape::Struct(stored) = &node.shape else {
            unreachable!("only a struct field is accepted")
        };
        let (bytes, base) = cell.nested();
        // The handle was checked against the current struct, which may be laid out differently in
        // another version or dialect.
        let may_differ = stored.is_matched() || !stored.rules().is(T::LAYOUTS.row.rules());
        if P::IS_CONSTANT && may_differ && !P::accepts(stored, T::LAYOUTS) {
            return Err(cell.blame(other_version()));
        }
        Self::open(P::nested(stored, base), bytes).map_err(|error| error.located(&node.path, base))
    }
}

#[cold]
fn other_version() -> Error {
    let why = "this struct is stored in another version or dialect: read it as a `StructView`, or as \
               a derived view whose placement is `Matched<AnyFormat>`";
    ErrorKind::SchemaMismatch(why.into()).into()
}

impl<T, F, P: Placement> Wrappable for Fields<'_, T, F, P> {}
