//! The `Row`, `Tuple` and `Stored` derives. Use them through the `tupleview` crate. The `Row` and
//! `Tuple` derives are documented there, on the traits of the same names.
//!
//! The derives only put a struct's fields in order and generate thin calls into the library, which
//! works out the layout and does all reading and writing.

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

/// Implements `tupleview::Row` for a struct `S`, and generates its view type `SRowView`.
#[proc_macro_derive(Row, attributes(row, tupleview))]
pub fn derive_row(input: TokenStream) -> TokenStream {
    derive(input, Format::Row)
}

/// Implements `tupleview::Tuple` for a struct `S`, and generates its view type `STupleView`.
#[proc_macro_derive(Tuple, attributes(tuple, tupleview))]
pub fn derive_tuple(input: TokenStream) -> TokenStream {
    derive(input, Format::Tuple)
}

/// Lets a newtype or an enum be a field of a `Tuple`, and also of a `Row` if Fory supports the
/// types that it is stored as.
///
/// | Type | Stored as | The getter returns |
/// |---|---|---|
/// | a newtype of a number, bool, time, decimal, `char` or converted type | its inner field | the newtype, in a `Result` if the getter of the inner type returns a `Result` |
/// | any other newtype | its inner field | the same as the getter of the inner type, such as `&str` |
/// | an enum without data | its discriminant. The enum needs a `#[repr(..)]`, and each variant an explicit discriminant. | `Result<Enum>` |
/// | an enum with data | a struct with a nullable field for each variant, exactly one of which is not NULL | `Result<EnumView>` |
///
/// The fields of the newtype or enum can have any type that is allowed in a `Tuple` or a `Row`. A
/// `Box` or an `Arc` is stored in the same way as its target, so boxing a large variant does not
/// change the bytes.
///
/// In an enum with data, a variant without fields is stored as `true`, a variant with a single
/// unnamed field as that field, and any other variant as a struct. Variants and fields are stored
/// under their declared names and in declaration order. Unnamed fields are called `0`, `1` and so
/// on.
///
/// For an enum with data called `Enum`, the derive generates `EnumView<'a, Format, Placement>`,
/// which has the same variants. Each of their fields holds what a getter of the field's type would
/// return, without the `Result`. Reading the view takes time linear in the number of variants, and
/// does not allocate.
///
/// Reading an unknown discriminant, or a variant that only the writer's version of the enum has,
/// fails with `UnknownVariant`.
///
/// | In `#[stored(..)]` | On | Effect |
/// |---|---|---|
/// | `rename`, `alias` | a variant of an enum with data, or its named fields | Work as in `Tuple`. |
/// | `default` | the named fields of a variant | Works as in `Tuple`. |
/// | `decimal(p, s)`, `micros`, `nanos`, `binary` | any field | Work as in `Tuple` and `Row`. A newtype that has none of them uses the attributes of the field that holds the newtype. |
/// | `with = "Marker"`, optionally with `in_place` | a newtype's field | Stores the field through a conversion, as `stored!` does. |
/// | `crate = "path"` | the type | Gives the path of this library, if it is not `::tupleview`. |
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
