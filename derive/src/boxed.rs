//! Generates the impls that let a `Box` of a derived type be a field. The library cannot provide
//! them for all types at once.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, GenericParam, Path, parse_quote};

use crate::tokens::{parameters, without_self};

/// Generates the impls for one `style`, whose generic parameters are `style_parameters`.
pub fn expand(
    input: &DeriveInput,
    library: &Path,
    style_parameters: &[GenericParam],
    style: TokenStream,
) -> TokenStream {
    let (name, (_, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    let parameters = parameters(&input.generics, style_parameters);
    let bounds = bounds.iter().flat_map(|all| &all.predicates);
    // In the impls, `Self` would be the box.
    without_self(
        quote!(#library::__boxed!([#parameters] #name #arguments, #style, where #(#bounds,)*);),
        input,
    )
}

/// Generates the impls for a type that derives `Stored`, and so serves both formats.
pub fn in_every_style(input: &DeriveInput, library: &Path) -> TokenStream {
    expand(input, library, &[parse_quote!(__S)], quote!(__S))
}
