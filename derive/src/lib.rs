//! The `Row`, `Tuple` and `Stored` derives. Use them through `tupleview`, whose traits `Row` and
//! `Tuple` have the documentation of the first two.
//!
//! They put a struct's fields in order and generate thin calls into the library, which works out
//! the layout and does all reading and writing.

mod advice;
mod attributes;
mod boxed;
mod expand;
mod field;
mod names;
mod record;
mod stored;
mod tokens;
mod variants;

use proc_macro::TokenStream;

use crate::record::Format;

/// Implements `tupleview::Row` for a struct `S`, and makes its view `SRowView`.
#[proc_macro_derive(Row, attributes(row, tupleview))]
pub fn derive_row(input: TokenStream) -> TokenStream {
    derive(input, Format::Row)
}

/// Implements `tupleview::Tuple` for a struct `S`, and makes its view `STupleView`.
#[proc_macro_derive(Tuple, attributes(tuple, tupleview))]
pub fn derive_tuple(input: TokenStream) -> TokenStream {
    derive(input, Format::Tuple)
}

/// Lets a newtype or an enum be a field of a `Tuple` and, if Fory has the types, of a `Row`.
///
/// | Type | Stored as | Getter |
/// |---|---|---|
/// | a newtype of a number, bool, time, decimal, `char` or converted type | its field | the newtype, in a `Result` if its field is |
/// | any other newtype | its field | that of its field, such as `&str` |
/// | an enum without data | its discriminant. That and the `repr` must be explicit. | `Result<Enum>` |
/// | an enum with data | a struct with a nullable field for each variant, one of which is not NULL | `Result<EnumView>` |
///
/// A field can have any type that one of a `Tuple` or a `Row` can have. A `Box` or an `Arc` is stored
/// as its target is, so boxing a large variant changes no bytes.
///
/// A variant without data is stored as `true`, one with a single unnamed field as that field, and
/// any other as a struct. Names are stored as they are written, and in that order; unnamed fields
/// are `0`, `1` and so on.
///
/// `EnumView<'a, Format, Placement>` has the same variants. Their fields are what a getter of that
/// type gives, without the `Result`. Reading it takes time linear in the variants, and allocates nothing.
///
/// An unknown discriminant, or a variant that only the writer knows, is an `UnknownVariant` error.
///
/// | In `#[stored(..)]` | On | Effect |
/// |---|---|---|
/// | `rename`, `alias` | a variant of an enum with data, or its named fields | as in `Tuple` |
/// | `default` | those fields | as in `Tuple` |
/// | `decimal(p, s)`, `binary` | any field | as in `Tuple` and `Row`. A newtype without them takes those of the field that holds it. |
/// | `with = "Marker"`, and then `in_place` | a newtype's field | stores it by a conversion, as `stored!` does |
/// | `crate = "path"` | the type | where this library is, if not at `::tupleview` |
#[proc_macro_derive(Stored, attributes(stored, tupleview))]
pub fn derive_stored(input: TokenStream) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    stored::expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn derive(input: TokenStream, format: Format) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    match record::Record::new(&input, format) {
        Ok(record) => expand::expand(&record).into(),
        Err(error) => error.into_compile_error().into(),
    }
}
