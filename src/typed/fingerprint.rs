//! Computes the fingerprint of a derived tuple at compile time.
//!
//! A constant cannot call `Display`, so this file is a second implementation of the schema's text.
//! The tests check that it agrees with the run-time descriptor.

use crate::kernel::Crc64;
use crate::layout::{Layout, Node, Shape};
use crate::schema::{DataType, is_word_char};

/// Returns the fingerprint of a layout in the contract dialect that has no padding and whose null
/// bits are in field order.
pub(super) const fn fingerprint(layout: &Layout) -> u64 {
    let (mut out, count) = (Crc64::new(), layout.nullable_count() as u32);
    out.update(&[0; 4]);
    out.update(&count.to_le_bytes());
    let mut bit = 0_u32;
    while bit < count {
        out.update(&bit.to_le_bytes());
        bit += 1;
    }
    fields(&mut out, layout.nodes(), b", ");
    out.finalize()
}

const fn fields(out: &mut Crc64, mut nodes: &[Node], separator: &[u8]) {
    while let [node, rest @ ..] = nodes {
        name(out, node.name.constant().as_bytes());
        out.update(b":");
        field_type(out, node);
        out.update(if rest.is_empty() { b"" } else { separator });
        nodes = rest;
    }
}

const fn field_type(out: &mut Crc64, node: &Node) {
    match &node.shape {
        &Shape::Scalar(DataType::Decimal { precision, scale }) => {
            out.update(b"decimal(");
            number(out, precision as u32);
            out.update(b",");
            number(out, scale as u32);
            out.update(b")");
        }
        &Shape::Scalar(DataType::FixedBinary(len)) => {
            out.update(b"binary(");
            number(out, len);
            out.update(b")");
        }
        Shape::Scalar(plain) => out.update(plain.word().as_bytes()),
        Shape::List(item) => {
            out.update(b"list<");
            field_type(out, item.held());
            if node.length != 0 {
                out.update(b",");
                number(out, node.length);
            }
            out.update(b">");
        }
        Shape::Map(entry) => {
            out.update(b"map<");
            field_type(out, &entry.held()[0]);
            out.update(b",");
            field_type(out, &entry.held()[1]);
            out.update(b">");
        }
        Shape::Struct(layout) => {
            out.update(b"struct<");
            fields(out, layout.held().nodes(), b",");
            out.update(b">");
        }
    }
    out.update(if node.nullable { b"?" } else { b"" });
}

const fn number(out: &mut Crc64, number: u32) {
    if number >= 10 {
        self::number(out, number / 10);
    }
    out.update(&[b'0' + (number % 10) as u8]);
}

const fn name(out: &mut Crc64, mut name: &[u8]) {
    if is_word(name) {
        return out.update(name);
    }
    out.update(b"\"");
    while let [byte, rest @ ..] = name {
        name = rest;
        match (*byte, rest) {
            (b'"' | b'\\', _) => out.update(&[b'\\', *byte]),
            (b'\n', _) => out.update(b"\\n"),
            (b'\r', _) => out.update(b"\\r"),
            (b'\t', _) => out.update(b"\\t"),
            (..0x20 | 0x7f, _) => escaped(out, *byte),
            // U+0080 to U+009F are controls too.
            (0xc2, [control @ 0x80..0xa0, rest @ ..]) => {
                escaped(out, *control);
                name = rest;
            }
            _ => out.update(&[*byte]),
        }
    }
    out.update(b"\"");
}

const fn is_word(name: &[u8]) -> bool {
    let mut rest = name;
    while let [first, others @ ..] = rest
        && is_word_char(*first as char)
    {
        rest = others;
    }
    rest.is_empty() && !matches!(name, [] | [b'0'..=b'9', ..])
}

const fn escaped(out: &mut Crc64, code: u8) {
    const HEX: &[u8; 16] = b"0123456789abcdef";
    out.update(b"\\u00");
    out.update(&[HEX[code as usize / 16], HEX[code as usize % 16]]);
}
