//! `Stored`: which kind of type it is, and the code for newtypes and enums without data.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DataEnum, DeriveInput, Error, Ident, Path, Result, parse_quote};

use crate::advice::wrong_shape;
use crate::attributes::{Options, Target};
use crate::field::Field;
use crate::tokens::parameters;
use crate::{boxed, variants};

const INTEGERS: [&str; 12] =
    ["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let library = Options::parse(&input.attrs, "stored", Target::Type)?.library();
    let (outside, impls) = match &input.data {
        Data::Struct(data) if data.fields.len() == 1 => {
            let declared = data.fields.iter().next().expect("there is one");
            let field = Field::new(declared, 0, input, "stored", Target::Inner)?;
            (None, newtype(input, &field, &library)?)
        }
        Data::Enum(data) if data.variants.iter().any(|variant| !variant.fields.is_empty()) => {
            let (view, impls) = variants::expand(input, data, &library)?;
            (Some(view), impls)
        }
        Data::Enum(data) if !data.variants.is_empty() => {
            (None, discriminant(input, data, &library)?)
        }
        _ => return Err(wrong_shape(input)),
    };
    Ok(quote! {
        #outside
        #[allow(dead_code, deprecated, private_bounds, clippy::all, clippy::pedantic)]
        const _: () = {
            use #library::typed::derived as __derived;
            #impls
        };
    })
}

fn newtype(input: &DeriveInput, field: &Field<'_>, library: &Path) -> Result<TokenStream> {
    let (name, ty, options) = (&input.ident, &field.ty, &field.options);
    let member = field.declared.ident.as_ref().map_or(quote!(0), |ident| quote!(#ident));
    let has_style = options.decimal.is_some() || options.unit.is_some() || options.binary;
    if let Some(conversion) = field.conversion() {
        if has_style || !input.generics.params.is_empty() {
            let why = "with `with`, a newtype cannot be generic, and `decimal`, a unit or `binary` goes on the field that holds it";
            return Err(Error::new_spanned(field.declared, why));
        }
        let how = options.in_place.then(|| quote!(, in_place));
        return Ok(quote! {
            impl __derived::Convert for #name {
                type As<'__a> = #conversion::As<'__a>;

                fn to_stored(value: &Self) -> #library::Result<Self::As<'_>> {
                    #conversion::to_stored(&value.#member)
                }

                fn from_stored(stored: Self::As<'_>) -> #library::Result<Self> {
                    #conversion::from_stored(stored).map(|inner| Self { #member: inner })
                }
            }

            #library::stored!(#name #how);
        });
    }
    if options.in_place {
        return Err(Error::new_spanned(field.declared, "`in_place` needs `with`: remove it"));
    }

    let style = if has_style { variants::style(field, quote!(__S::Format)) } else { quote!(__S) };
    let (plain, arguments, _) = input.generics.split_for_impl();
    let own_bounds: Vec<_> =
        input.generics.where_clause.iter().flat_map(|all| &all.predicates).collect();
    let (this, own_bounds) = (quote!(#name #arguments), quote!(#(#own_bounds,)*));
    let bounds = quote!(#own_bounds #ty: __derived::Present<#style>,);
    let with = |more: &[syn::GenericParam]| parameters(&input.generics, more);
    let styled = with(&[parse_quote!(__S: __derived::Style)]);
    let decoding = with(&[parse_quote!('__bytes), parse_quote!(__S: __derived::Style)]);
    let boxed = boxed::in_every_style(input, library);
    let keyed = with(&[parse_quote!(const __B: bool), parse_quote!(const __E: bool)]);
    Ok(quote! {
        impl #plain __derived::Wrapper for #this where #own_bounds {
            type Inner = __derived::Plain<#ty>;

            #[inline(always)]
            fn wrap(inner: Self::Inner) -> Self {
                Self { #member: inner.0 }
            }

            #[inline(always)]
            fn into_inner(self) -> Self::Inner {
                __derived::Plain(self.#member)
            }
        }

        impl<#styled> __derived::Field<__S> for #this where #bounds {
            const NODE: __derived::Node = <#ty as __derived::Field<#style>>::NODE;

            type View<'__bytes, __P: #library::typed::Placement> =
                <#ty as __derived::Present<#style>>::Outer<'__bytes, __P, Self>;

            #[inline(always)]
            fn write(&self, sink: #library::Sink<'_>) -> #library::Result<()> {
                <#ty as __derived::Field<#style>>::write(&self.#member, sink)
            }
        }

        impl<#decoding> __derived::Decode<'__bytes, __S> for #this
        where #bounds #ty: __derived::Decode<'__bytes, #style> {
            #[inline(always)]
            fn decode<__P: #library::typed::Placement>(view: Self::View<'__bytes, __P>) -> #library::Result<Self> {
                <#ty as __derived::Present<#style>>::decode_outer::<__P, Self>(view)
            }
        }

        impl<#keyed> __derived::Key<__derived::Rows<__B, __E>> for #this
        where #own_bounds #ty: __derived::Key<__derived::Rows<__B, __E>> {}

        #library::__ordinary!([#styled] #this, __S, where #bounds);
        #boxed

        impl #plain #library::ToField for #this where #own_bounds for<'__x> #ty: #library::ToField {
            #[inline(always)]
            fn write_to(&self, sink: #library::Sink<'_>) -> #library::Result<()> {
                #library::ToField::write_to(&self.#member, sink)
            }
        }

        impl #plain #library::Fits<Self> for #this where #own_bounds for<'__x> Self: #library::ToField {}

        impl #plain #library::Fits<::core::option::Option<Self>> for #this
        where #own_bounds for<'__x> Self: #library::ToField {}
    })
}

fn discriminant(input: &DeriveInput, data: &DataEnum, library: &Path) -> Result<TokenStream> {
    let name = &input.ident;
    let Some(repr) = repr(input)? else {
        let why = "an enum without data is stored as its discriminant: give that a type, such as `#[repr(u8)]`, or for a `Row` `#[repr(i8)]`";
        return Err(Error::new(name.span(), why));
    };
    for variant in &data.variants {
        Options::parse(&variant.attrs, "stored", Target::Discriminant)?;
        if variant.discriminant.is_none() {
            let why = format!(
                "give it a number, as in `{} = 1`, so that a new variant cannot change what stored ones mean",
                variant.ident
            );
            return Err(Error::new(variant.ident.span(), why));
        }
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    Ok(quote! {
        impl __derived::Convert for #name {
            type As<'__a> = #repr;

            #[inline]
            fn to_stored(value: &Self) -> #library::Result<#repr> {
                ::core::result::Result::Ok(match *value { #(Self::#variants => Self::#variants as #repr,)* })
            }

            #[inline]
            fn from_stored(number: #repr) -> #library::Result<Self> {
                #(if number == Self::#variants as #repr {
                    return ::core::result::Result::Ok(Self::#variants);
                })*
                ::core::result::Result::Err(__derived::unknown_discriminant(::core::stringify!(#name), number))
            }
        }

        #library::stored!(#name);
    })
}

fn repr(input: &DeriveInput) -> Result<Option<Ident>> {
    let mut found = None;
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        for token in attribute.meta.require_list()?.tokens.clone() {
            if let proc_macro2::TokenTree::Ident(word) = token
                && INTEGERS.iter().any(|integer| word == integer)
            {
                found = Some(word);
            }
        }
    }
    Ok(found)
}
