//! The `Row` and `Tuple` derives. Use them through `tupleview`, whose traits of the same names have
//! the documentation.
//!
//! They put a struct's fields in order and generate thin calls into the library, which works out
//! the layout and does all reading and writing.

mod attributes;
mod expand;
mod names;
mod record;
mod tokens;

use proc_macro::TokenStream;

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

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Row,
    Tuple,
}

impl Format {
    fn name(self) -> &'static str {
        match self {
            Self::Row => "Row",
            Self::Tuple => "Tuple",
        }
    }
}

fn derive(input: TokenStream, format: Format) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    match record::Record::new(&input, format) {
        Ok(record) => expand::expand(&record).into(),
        Err(error) => error.into_compile_error().into(),
    }
}
