//! The place for one value in a container that is being written.

use alloc::vec::Vec;
use core::fmt;
use core::hint::{black_box, select_unpredictable};

use zerocopy::{FromZeros, IntoBytes};

use super::scalar::with_fixed_bytes;
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Digits, Kind, PREFIX, Rules, Scalar, Unscaled, WORD, decimal_size, load};
use crate::kernel::{self, Span};
use crate::layout::{Layout, Node, Place, Shape};
use crate::scalar::{Decimal, Number};
use crate::view::Value;

/// The destination of one value: a field, a list item, a map key or a map value. An implementation
/// of [`ToField`](crate::ToField) writes its value to the sink that it is given.
pub struct Sink<'w> {
    pub(super) buffer: &'w mut Vec<u8>,
    pub(super) target: Target,
    pub(super) node: NodeOf<'w>,
    /// The container's count of written values, which is incremented when this value is complete.
    pub(super) tally: Option<&'w mut usize>,
    /// Whether a builder opened on this sink must add its own field path to its errors. If not, it
    /// runs inside a `set` or `push`, which adds the path as the error is returned.
    pub(super) names_itself: bool,
}

/// A node that is looked up on demand, as writing by handle never needs it.
#[derive(Clone, Copy)]
pub(super) enum NodeOf<'w> {
    Field(&'w Layout, u32),
    Item(&'w Node),
    /// The keys or the values of a map, which are written as a list.
    Half(&'w Node, u8),
}

impl<'w> NodeOf<'w> {
    #[inline(always)]
    fn get(self) -> &'w Node {
        match self {
            Self::Field(layout, index) => &layout.nodes()[index as usize],
            Self::Item(node) | Self::Half(node, _) => node,
        }
    }

    /// The node of the items, if a list belongs here.
    #[inline(always)]
    pub fn list_item(self) -> Option<&'w Node> {
        match (self, &self.get().shape) {
            (Self::Half(_, half), Shape::Map(entry)) => Some(&entry[usize::from(half)]),
            (_, Shape::List(item)) => Some(item),
            _ => None,
        }
    }
}

/// Where in the buffer a value goes, and how it is stored.
#[derive(Clone, Copy)]
pub(super) struct Target {
    /// The rules of the container that holds the value.
    pub rules: &'static Rules,
    pub container_at: usize,
    /// The position of the value if `width` is not 0, and otherwise of its slot.
    pub at: usize,
    pub width: u32,
    /// False at the root, for the two halves of a map, and in a packed list.
    pub has_slot: bool,
    pub null_byte: usize,
    pub null_mask: u8,
    /// Whether the null bit (`has_old_bit`) and the value or its slot (`has_old_bytes`) may still
    /// hold an earlier write. If not, they are zero.
    pub has_old_bit: bool,
    pub has_old_bytes: bool,
    pub nullable: bool,
    pub kind: Kind,
    pub digits: Digits,
}

impl Target {
    /// Returns the target of a nested value that has no slot or null bit, and is only appended to
    /// the container that starts at `container_at`.
    #[inline(always)]
    pub fn appended(rules: &'static Rules, container_at: usize) -> Self {
        Self {
            rules,
            container_at,
            at: 0,
            width: 0,
            has_slot: false,
            null_byte: 0,
            null_mask: 0,
            has_old_bit: false,
            has_old_bytes: false,
            nullable: false,
            kind: Kind::Nested,
            digits: Digits::NONE,
        }
    }
}

impl<'w> Sink<'w> {
    /// Returns the sink for a list or map that stands alone at the end of `buffer`.
    pub(crate) fn of_root(node: &'w Node, rules: &'static Rules, buffer: &'w mut Vec<u8>) -> Self {
        let target = Target::appended(rules, buffer.len());
        Self { buffer, target, node: NodeOf::Item(node), tally: None, names_itself: true }
    }

    /// Returns the sink for a field of the record that starts at `start`.
    #[inline(always)]
    pub(crate) fn of_field(
        layout: &'w Layout,
        rules: &'static Rules,
        buffer: &'w mut Vec<u8>,
        start: usize,
        place: Place,
    ) -> Self {
        let target = Target {
            rules,
            container_at: start,
            at: start + place.offset as usize,
            width: place.width,
            has_slot: true,
            null_byte: start + usize::from(place.null_byte),
            null_mask: place.null_mask,
            has_old_bit: true,
            has_old_bytes: true,
            nullable: place.nullable,
            kind: place.kind,
            digits: place.digits,
        };
        Self {
            buffer,
            target,
            node: NodeOf::Field(layout, place.index),
            tally: None,
            names_itself: false,
        }
    }

    /// Leaves the field path out of errors, for a caller that adds the path itself.
    pub(crate) fn unnamed(self) -> Self {
        Self { names_itself: false, ..self }
    }

    /// Declares that the destination is all zeros and is written only once, so nothing needs
    /// clearing.
    #[inline(always)]
    pub(crate) fn unused(self) -> Self {
        Self { target: Target { has_old_bytes: false, ..self.target }, ..self }.with_clear_bit()
    }

    /// Declares that the destination's null bit is zero, so it needs no clearing.
    #[inline(always)]
    pub(super) fn with_clear_bit(self) -> Self {
        Self { target: Target { has_old_bit: false, ..self.target }, ..self }
    }

    /// Makes the sink refuse NULL, even if its field is nullable.
    #[cfg(feature = "serde")]
    pub(crate) fn required(self) -> Self {
        Self { target: Target { nullable: false, ..self.target }, ..self }
    }

    #[inline(always)]
    pub(crate) fn node(&self) -> &'w Node {
        self.node.get()
    }

    /// Writes NULL.
    ///
    /// # Errors
    /// Fails if the sink's type is not nullable.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn null(mut self) -> Result<()> {
        if !self.target.nullable {
            return Err(ErrorKind::UnexpectedNull.into());
        }
        let Target { at, width, null_byte, null_mask, .. } = self.target;
        match width as usize {
            _ if !self.target.has_old_bytes => {}
            0 | WORD => self.buffer[at..at + WORD].fill(0),
            width => self.buffer[at..at + width].fill(0),
        }
        self.buffer[null_byte] |= null_mask;
        self.count();
        Ok(())
    }

    #[inline(always)]
    pub(super) fn refuse(&self, used_as: &'static str) -> Error {
        let node = self.node();
        node.wrong_type(used_as).in_field(if self.names_itself { &node.path } else { "" })
    }

    /// Writes a scalar of exactly the place's type.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn stored<T: Scalar>(self, value: T) -> Result<()> {
        let bytes = value.encode(self.target.rules.coding);
        if self.target.rules.coding.shortens(T::KIND) {
            self.short_decimal(bytes.as_bytes())
        } else if self.may_have_slot::<T>() && self.target.width == 0 {
            self.append(bytes.as_bytes(), &[])
        } else {
            self.inline(bytes.as_bytes())
        }
    }

    /// Writes a decimal in Spark's short form. `wide` holds its digits as 16 little-endian bytes.
    fn short_decimal(self, wide: &[u8]) -> Result<()> {
        if self.target.width != 0 {
            return self.inline(&wide[..WORD]);
        }
        let digits = i128::from_le_bytes(load(wide, 0));
        self.append(&[], &digits.to_be_bytes()[wide.len() - decimal_size(digits)..])
    }

    /// Writes NULL or a scalar of exactly the place's type, without branching on which it is.
    /// `IN_MEMORY` says that the value is a field of a struct, and not a copy in a register.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn stored_or_null<T: Scalar, const IN_MEMORY: bool>(
        mut self,
        value: Option<&T>,
    ) -> Result<()> {
        if self.may_have_slot::<T>() || !self.target.nullable {
            return match value {
                Some(&value) => self.stored(value),
                None => self.null(),
            };
        }
        let Target { rules, at, .. } = self.target;
        let zeros = T::decode(T::Bytes::new_zeroed(), rules.coding);
        let bytes = value_or::<T, IN_MEMORY>(value, zeros).encode(rules.coding);
        self.buffer[at..at + size_of_val(&bytes)].copy_from_slice(bytes.as_bytes());
        self.mark(value.is_none());
        Ok(())
    }

    /// Writes NULL or a decimal, without branching on which it is. For NULL it appends a zero and
    /// then truncates the buffer to remove it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn decimal_or_null<const IN_MEMORY: bool>(
        mut self,
        value: Option<&Decimal>,
    ) -> Result<()> {
        let Target { rules, container_at, at, kind, width, digits, .. } = self.target;
        if !(rules.is_plain_decimal(kind, width) && self.target.nullable) {
            return match value {
                Some(&value) => self.decimal(value),
                None => self.null(),
            };
        }
        let zero = Decimal::from_checked(0, digits.scale);
        let bytes = self.unscaled(value_or::<_, IN_MEMORY>(value, zero))?.to_le_bytes();
        let (start, len) =
            (self.buffer.len(), select_unpredictable(value.is_none(), 0, bytes.len()));
        self.check_room(len as u64)?;
        kernel::append(self.buffer, &bytes, &[], false);
        self.buffer.truncate(start + len);
        let slot = rules
            .slots
            .slot(Span { offset: (start - container_at) as u32, len: bytes.len() as u32 });
        let slot = select_unpredictable(value.is_none(), 0, u64::from_ne_bytes(slot));
        self.buffer[at..at + WORD].copy_from_slice(&slot.to_ne_bytes());
        self.mark(value.is_none());
        Ok(())
    }

    #[inline(always)]
    fn mark(&mut self, is_null: bool) {
        let Target { null_byte, null_mask, has_old_bit, .. } = self.target;
        let byte = &mut self.buffer[null_byte];
        let others = *byte & if has_old_bit { !null_mask } else { u8::MAX };
        // The compiler would make a branch of any choice between the mask and 0.
        *byte = others | u8::from(is_null) << (null_mask.trailing_zeros() % u8::BITS);
        self.count();
    }

    /// Returns whether a `T` may be stored through a slot. As in `Cell::scalar`, the answer is a
    /// compile-time constant for most types and formats.
    #[inline(always)]
    fn may_have_slot<T: Scalar>(&self) -> bool {
        self.target.rules.field_width(T::KIND, self.target.digits) == 0
    }

    /// Writes a value that is already in its stored form.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn encoded(self, bytes: &[u8]) -> Result<()> {
        if self.target.width == 0 { self.append(&[], bytes) } else { self.inline(bytes) }
    }

    #[inline(always)]
    fn inline(mut self, bytes: &[u8]) -> Result<()> {
        self.buffer[self.target.at..self.target.at + bytes.len()].copy_from_slice(bytes);
        self.mark_present();
        Ok(())
    }

    /// Writes to a place that is known to be text.
    #[inline(always)]
    pub(crate) fn text(self, text: &str) -> Result<()> {
        self.prefixed(Kind::Text, text.as_bytes())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn binary(self, bytes: &[u8]) -> Result<()> {
        match self.target.kind {
            Kind::Binary => self.prefixed(Kind::Binary, bytes),
            Kind::FixedBinary(len) if len as usize == bytes.len() => self.encoded(bytes),
            _ => self.converted(Value::Binary(bytes)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn decimal(self, value: Decimal) -> Result<()> {
        let unscaled = self.unscaled(value)?;
        self.stored(Unscaled(unscaled))
    }

    /// Returns the unscaled digits of `value` at the place's scale.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unscaled(&self, value: Decimal) -> Result<i128> {
        let Digits { precision, scale } = self.target.digits;
        let is_ready = self.target.kind == Kind::Decimal
            && scale == value.scale()
            && Decimal::has_digits(value.unscaled(), precision);
        if is_ready { Ok(value.unscaled()) } else { rescaled(self.node(), value) }
    }

    /// Writes a scalar whose type may differ from the place's.
    #[inline(never)]
    pub(crate) fn converted(self, value: Value<'_>) -> Result<()> {
        let Target { rules: &Rules { coding, .. }, kind, .. } = self.target;
        with_fixed_bytes(self.node(), value, coding, |bytes| {
            if coding.shortens(kind) { self.short_decimal(bytes) } else { self.encoded(bytes) }
        })
    }

    /// Appends a text or a binary, with a prefix if the rules want one.
    #[inline(always)]
    fn prefixed(self, kind: Kind, content: &[u8]) -> Result<()> {
        let rules = self.target.rules;
        // If the cast truncates the size, `append` refuses the value before anything is written.
        let size = ((PREFIX + content.len()) as u32).wrapping_sub(rules.uncounted(kind));
        self.append(&size.to_be_bytes()[..rules.prefix_size()], content)
    }

    /// Appends a value whose `head` has a constant length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn append(mut self, head: &[u8], tail: &[u8]) -> Result<()> {
        let (start, len) = (self.buffer.len(), head.len() + tail.len());
        self.check_room(len as u64)?;
        kernel::append(self.buffer, head, tail, self.target.rules.slots.alignment > 1);
        self.attach(start, len);
        Ok(())
    }

    /// Fails if `more` further bytes would make the container too large for its offsets. `more`
    /// must be at most `isize::MAX`.
    #[inline(always)]
    pub(super) fn check_room(&self, more: u64) -> Result<()> {
        let Target { rules, container_at, .. } = self.target;
        let most = rules.max_size - (rules.slots.alignment as usize - 1);
        if (self.buffer.len() - container_at) as u64 + more > most as u64 {
            return Err(Error::limit("bytes in one tuple or row", rules.max_size));
        }
        Ok(())
    }

    /// Points the slot at a value in the buffer.
    #[inline(always)]
    pub(super) fn attach(&mut self, start: usize, len: usize) {
        let Target { rules, container_at, at, has_slot, .. } = self.target;
        if has_slot {
            let slot =
                rules.slots.slot(Span { offset: (start - container_at) as u32, len: len as u32 });
            self.buffer[at..at + WORD].copy_from_slice(&slot);
        }
        self.mark_present();
    }

    #[inline(always)]
    fn mark_present(&mut self) {
        if self.target.has_old_bit && self.target.null_mask != 0 {
            self.buffer[self.target.null_byte] &= !self.target.null_mask;
        }
        self.count();
    }

    #[inline(always)]
    fn count(&mut self) {
        if let Some(tally) = &mut self.tally {
            **tally += 1;
        }
    }
}

impl fmt::Debug for Sink<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sink({})", self.node().field_type())
    }
}

/// Does what `unwrap_or` does, but without the branch that the compiler would make of it. NULLs
/// occur at random, so that branch would be mispredicted.
#[inline(always)]
fn value_or<T: Copy, const IN_MEMORY: bool>(value: Option<&T>, other: T) -> T {
    if IN_MEMORY {
        *black_box(value.unwrap_or(&other))
    } else {
        select_unpredictable(value.is_some(), value.copied().unwrap_or(other), other)
    }
}

/// Returns the unscaled digits of `value` at the scale of `node`. It does not take the sink, so
/// that the caller can keep the sink in registers.
#[cold]
fn rescaled(node: &Node, value: Decimal) -> Result<i128> {
    if node.kind() != Kind::Decimal {
        return Err(node.wrong_type("decimal"));
    }
    let fitted = Number::Decimal(value).to_decimal(node.digits().precision, node.digits().scale);
    fitted.map(Decimal::unscaled).ok_or_else(|| node.cannot_hold())
}
