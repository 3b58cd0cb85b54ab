//! One field of a struct, a newtype or a variant: its names, its type, and the code that all derives
//! need for it.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Ident, Result};

use crate::attributes::{Options, Target};
use crate::tokens::{Use, mentions, replace, without_self};

pub struct Field<'a> {
    /// The field's identifier. An unnamed field gets a generated one.
    pub ident: Ident,
    pub declared: &'a syn::Field,
    /// The declared type, with `Self` replaced by the owner's name so that the view can use it too.
    pub ty: TokenStream,
    /// The field's name in the schema.
    pub name: String,
    pub options: Options,
    /// Whether the type depends on a type or const parameter of the owner.
    pub is_generic: bool,
}

impl<'a> Field<'a> {
    pub fn new(
        declared: &'a syn::Field,
        index: usize,
        owner: &DeriveInput,
        scope: &str,
        target: Target,
    ) -> Result<Self> {
        let options = Options::parse(&declared.attrs, scope, target)?;
        let (ident, name) = match &declared.ident {
            Some(ident) => (ident.clone(), ident.unraw().to_string()),
            None => (format_ident!("__{index}", span = declared.ty.span()), index.to_string()),
        };
        let name = renamed(name, &options)?;
        let ty = without_self(declared.ty.to_token_stream(), owner);
        let (generics, owner) = (&owner.generics, &owner.ident);
        let is_owner = |name: &Ident, used| used == Use::Type && (name == "Self" || name == owner);
        if !options.skip
            && options.with.is_none()
            && mentions(declared.ty.to_token_stream(), is_owner)
        {
            let skip = if scope == "stored" { "" } else { ", or add `#[tupleview(skip)]`" };
            let why =
                format!("a schema cannot hold itself: store ids in place of `{owner}`s{skip}");
            return Err(Error::new_spanned(&declared.ty, why));
        }
        let types = generics.type_params().map(|parameter| &parameter.ident);
        let mut parameters = types.chain(generics.const_params().map(|parameter| &parameter.ident));
        let is_generic = parameters.any(|parameter| {
            mentions(ty.clone(), |name, used| used != Use::Lifetime && name == parameter)
        });
        Ok(Self { ident, declared, ty, name, options, is_generic })
    }

    pub fn names(&self) -> (&Ident, &str, &Options) {
        (&self.ident, &self.name, &self.options)
    }

    /// Whether the type has a lifetime.
    pub fn borrows(&self) -> bool {
        mentions(self.ty.clone(), |_, used| used == Use::Lifetime)
    }

    pub fn borrows_forever(&self) -> bool {
        mentions(self.ty.clone(), |name, used| used == Use::Lifetime && name == "static")
    }

    /// Returns the type with `'any` in place of each lifetime that `chosen` picks. Two bounds that
    /// differ only in a lifetime are ambiguous, and this makes them identical.
    pub fn for_any_lifetime(&self, chosen: impl Fn(&Ident) -> bool) -> TokenStream {
        let ty = replace(self.stored_type(quote!('any)), &mut |name, used| {
            (used == Use::Lifetime && chosen(name)).then(|| quote!(any))
        });
        quote!(for<'any> #ty)
    }

    /// `<Marker as Convert<Type>>`, if the field has a conversion.
    pub fn conversion(&self) -> Option<TokenStream> {
        let (marker, ty) = (self.options.with.as_ref()?, &self.ty);
        Some(quote_spanned!(marker.span()=> <#marker as __derived::Convert<#ty>>))
    }

    /// Returns the type that is stored: the field's own type, or its conversion's `As<lifetime>`.
    pub fn stored_type(&self, lifetime: TokenStream) -> TokenStream {
        self.conversion().map_or(self.ty.clone(), |conversion| quote!(#conversion::As<#lifetime>))
    }

    /// Generates the call that writes `value`, which is a reference. The code expects a `writer` in
    /// scope.
    pub fn put(&self, index: usize, style: &TokenStream, value: TokenStream) -> TokenStream {
        let ty = &self.ty;
        match &self.options.with {
            Some(marker) => quote! {
                writer.put_by(#index, |sink| __derived::write_converted::<#marker, #ty, #style>(#value, sink))
            },
            None => quote!(writer.put::<#ty, #style>(#index, #value)),
        }
    }

    pub fn node(&self, style: &TokenStream) -> TokenStream {
        let (ty, stored, name) = (&self.ty, self.stored_type(quote!('static)), &self.name);
        let aliases = &self.options.aliases;
        let aliases = (!aliases.is_empty()).then(|| quote!(.with_aliases(&[#(#aliases),*])));
        let default = self.options.default.as_ref().map(|path| {
            let value = match path {
                Some(path) => quote!(#path()),
                None => quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default()),
            };
            let put = self.put(0, style, quote!(&#value));
            quote!(.with_default(|layout| __derived::RecordWriter::alone(layout, |mut writer| #put)))
        });
        let uuid = self.options.uuid.then(|| quote_spanned!(ty.span()=> .as_uuid()));
        let length =
            self.options.length.map(|length| quote_spanned!(ty.span()=> .with_length(#length)));
        quote!(__derived::node::<#stored, #style>(#name) #uuid #length #aliases #default)
    }

    /// Returns the `Default` bound that a generic field needs if it has a plain `default`
    /// attribute.
    pub fn default_bound(&self) -> Option<syn::WherePredicate> {
        let ty = &self.ty;
        (self.is_generic && matches!(self.options.default, Some(None)))
            .then(|| syn::parse_quote!(#ty: ::core::default::Default))
    }
}

/// The constants of a `Record` impl.
pub fn layouts(nodes: &[TokenStream], format: &TokenStream) -> TokenStream {
    let (count, own) = (nodes.len(), quote!(<Self as __derived::Record<#format>>::NODES));
    quote! {
        const NODES: &'static [__derived::Node] = &[#(#nodes),*];

        const LAYOUTS: &'static __derived::Layouts =
            &const { &__derived::Tables::<#count>::new(#own) }.layouts(#own);
    }
}

pub fn renamed(name: String, options: &Options) -> Result<String> {
    match &options.rename {
        Some(name) if name.value().is_empty() => {
            Err(Error::new(name.span(), "a stored name cannot be empty"))
        }
        Some(name) => Ok(name.value()),
        None => Ok(name),
    }
}

/// Checks that no name or alias belongs to two fields, or to two variants.
pub fn check_names<'a>(
    fields: impl Iterator<Item = (&'a Ident, &'a str, &'a Options)> + Clone,
) -> Result<()> {
    let mut taken = HashMap::new();
    for (ident, name, _) in fields.clone() {
        if let Some(other) = taken.insert(name.to_owned(), ident) {
            let why = format!("`{other}` is stored as {name:?} too: rename one of the two");
            return Err(Error::new(ident.span(), why));
        }
    }
    for (ident, _, options) in fields {
        for alias in &options.aliases {
            if let Some(other) = taken.insert(alias.value(), ident) {
                let why = format!("`{other}` already reads {:?}: remove this alias", alias.value());
                return Err(Error::new(alias.span(), why));
            }
        }
    }
    Ok(())
}
