//! A hash of the fields that a layout shows: their order, names, types and nullability.
//!
//! Layouts with the same signature accept one another's handles. A signature is never stored, and
//! memory safety does not depend on it: a [`Route`](super::Route) itself proves everything that a
//! getter assumes.

use super::route::Route;
use super::tree::{Node, Shape};
use crate::schema::DataType;

pub(super) fn signature<'a>(shown: impl Iterator<Item = &'a Node>) -> u64 {
    finished(shown.fold(0, |hash, node| field(hash, &node.name, node)))
}

/// Returns the signature of a derived type's fields, at compile time.
pub(super) const fn constant_signature(mut nodes: &[Node]) -> u64 {
    let mut hash = 0;
    while let [node, rest @ ..] = nodes {
        (hash, nodes) = (field(hash, node.name.constant(), node), rest);
    }
    finished(hash)
}

/// Turns a hash into a signature. The top bit is set so that a signature never equals a layout's
/// id.
const fn finished(hash: u64) -> u64 {
    hash & Route::SIGNATURE_BITS | 1 << 63
}

const fn field(hash: u64, name: &str, node: &Node) -> u64 {
    field_type(text(hash, name), node)
}

const fn field_type(hash: u64, node: &Node) -> u64 {
    let hash = mix(hash, node.nullable as u64 | (node.null_is_empty as u64) << 1);
    match &node.shape {
        &Shape::Scalar(DataType::Decimal { precision, scale }) => {
            mix(mix(text(hash, "decimal"), precision as u64), scale as u64)
        }
        &Shape::Scalar(DataType::FixedBinary(len)) => mix(text(hash, "binary(n)"), len as u64),
        Shape::Scalar(plain) => text(hash, plain.word()),
        Shape::List(item) if node.length != 0 => {
            field_type(mix(text(hash, "list<T,n>"), node.length as u64), item.held())
        }
        Shape::List(item) => field_type(text(hash, "list"), item.held()),
        Shape::Map(entry) => {
            field_type(field_type(text(hash, "map"), &entry.held()[0]), &entry.held()[1])
        }
        Shape::Struct(layout) => mix(text(hash, "struct"), layout.held().signature),
    }
}

const fn text(hash: u64, text: &str) -> u64 {
    let (mut hash, mut bytes) = (mix(hash, text.len() as u64), text.as_bytes());
    while let [byte, rest @ ..] = bytes {
        (hash, bytes) = (mix(hash, *byte as u64), rest);
    }
    hash
}

/// XORs the two halves of a 128-bit product, so that every input bit affects every bit of the hash.
const fn mix(hash: u64, number: u64) -> u64 {
    let product = (hash ^ number ^ 0x243f_6a88_85a3_08d3) as u128 * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
