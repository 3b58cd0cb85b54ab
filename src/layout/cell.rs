//! One value in its container's bytes.

use core::ops::Range;

use super::place::Place;
use super::tree::Node;
use crate::format::{Coding, Digits, Kind, Rules, Scalar, Unscaled, Widening, load};
use crate::kernel::{Span, rarely};
use crate::scalar::Timestamp;

/// The location of one value: a field of a record or an item of a list. A cell does not imply that
/// the bytes are valid.
///
/// Its methods panic if they read out of bounds. So the container's fixed area must have been
/// checked first. Every method that reads, except [`Self::is_null`] and [`Self::span`], also needs
/// the value's bounds to have been checked.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub(crate) container: &'a [u8],
    pub(crate) rules: &'static Rules,
    /// Where the container starts in the outermost tuple or row, for errors.
    pub(crate) base: usize,
    /// The offset of the value's slot if it has one, or else of the value itself.
    pub(crate) at: usize,
    /// The size of the value if it is stored inline, or else 0.
    pub(crate) width: u32,
    /// Whether only a prefix gives the value's size, as in a packed list.
    pub(crate) lacks_slot: bool,
    pub(crate) kind: Kind,
    pub(crate) digits: Digits,
    /// Set if the value is read as a wider type than `kind` and `digits` describe.
    pub(crate) widening: Option<Widening>,
    pub(crate) null_byte: usize,
    pub(crate) null_mask: u8,
    /// The value's node is `nodes[index]`. It is looked up on demand, because only nested values
    /// and errors need it.
    pub(crate) nodes: &'a [Node],
    pub(crate) index: usize,
}

impl<'a> Cell<'a> {
    /// Returns the cell of the field at `place`. `rules` must be the layout's rules. They are
    /// passed separately because the caller may know them as a constant.
    #[inline(always)]
    pub(crate) fn of_field(
        nodes: &'a [Node],
        rules: &'static Rules,
        container: &'a [u8],
        place: Place,
    ) -> Self {
        Self {
            container,
            rules,
            base: 0,
            at: place.offset as usize,
            width: place.width,
            lacks_slot: false,
            kind: place.kind,
            digits: place.digits,
            widening: place.widening,
            null_byte: place.null_byte.into(),
            null_mask: place.null_mask,
            nodes,
            index: place.index as usize,
        }
    }

    #[inline(always)]
    pub(crate) fn node(self) -> &'a Node {
        &self.nodes[self.index]
    }

    #[inline(always)]
    pub(crate) fn is_null(self) -> bool {
        self.container[self.null_byte] & self.null_mask != 0
    }

    /// Returns where a value that is not inline claims to lie, according to its slot or its prefix.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn span(self) -> Span {
        if self.lacks_slot {
            let prefix = u32::from_be_bytes(load(self.container, self.at));
            let len = prefix.saturating_add(self.rules.uncounted(self.kind));
            Span { offset: self.at as u32, len }
        } else {
            self.rules.slots.span(load(self.container, self.at))
        }
    }

    /// Returns the range of the value's bytes, including any prefix.
    #[inline(always)]
    pub(crate) fn range(self) -> Range<usize> {
        if self.width == 0 { self.span().range() } else { self.at..self.at + self.width as usize }
    }

    /// Returns the bytes of a text or a binary that is not inline, without any prefix.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn content(self) -> &'a [u8] {
        &self.container[self.span().range()][self.rules.prefix_size()..]
    }

    /// Returns the bytes of a list, map or struct, and their offset in the outermost tuple or row.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn nested(self) -> (&'a [u8], usize) {
        let range = self.span().range();
        (&self.container[range.clone()], self.base + range.start)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn scalar<T: Scalar>(self) -> T {
        if self.rules.coding.shortens(T::KIND) {
            return T::decode(load(&self.short_decimal().to_le_bytes(), 0), self.rules.coding);
        }
        // For most types the first test is false at compile time, which removes the second.
        let has_slot = self.rules.field_width(T::KIND, self.digits) == 0 && self.width == 0;
        let at = if has_slot { self.span().offset as usize } else { self.at };
        T::decode(load(self.container, at), self.rules.coding)
    }

    /// Reads the value as `T`, the type that the layout shows, widening it if necessary.
    #[inline(always)]
    pub(crate) fn shown_as<T: Scalar>(self) -> T {
        match self.widening {
            // No type widens to a single byte or to a time.
            Some(widening) if const { !matches!(T::KIND, Kind::Number(1) | Kind::Bool | Kind::Time) } =>
            {
                rarely();
                let wide = widening.read(
                    &self.container[self.range()],
                    self.rules.coding,
                    self.width != 0,
                );
                T::decode(load(&wide.to_le_bytes(), 0), Coding::LittleEndian)
            }
            _ => self.scalar(),
        }
    }

    /// Returns whether the value can be widened without overflow. Its size must have been checked.
    #[inline(always)]
    pub(crate) fn fits_shown_type(self) -> bool {
        !self.widening.is_some_and(Widening::can_overflow)
            || Widening::fits(self.scalar::<Timestamp>().micros())
    }

    #[inline]
    fn short_decimal(self) -> i128 {
        match self.width {
            0 => Unscaled::widened(self.content()).0,
            _ => i64::from_le_bytes(load(self.container, self.at)).into(),
        }
    }
}
