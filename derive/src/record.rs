//! A struct as the derive sees it: its stored fields in order, and what is wrong with it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Fields, Ident, Path, Result};

use crate::Format;
use crate::attributes::{Options, Target};
use crate::names::{sort_key, stored_name};
use crate::tokens::{Use, mentions, replace};

pub struct Record<'a> {
    pub input: &'a DeriveInput,
    pub format: Format,
    pub library: Path,
    pub stored: Vec<Field<'a>>,
    pub skipped: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub ident: &'a Ident,
    pub declared: &'a syn::Field,
    /// As declared, with the struct in place of `Self`, so that the view can name it too.
    pub ty: TokenStream,
    /// In the schema.
    pub name: String,
    /// With those of the struct that apply to every field.
    pub options: Options,
}

impl<'a> Record<'a> {
    pub fn new(input: &'a DeriveInput, format: Format) -> Result<Self> {
        let declared = match &input.data {
            Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => &data.fields,
            _ => {
                let why = format!("`{}` needs a struct with named fields", format.name());
                return Err(Error::new(input.ident.span(), why));
            }
        };
        let shared = Options::parse(&input.attrs, format, Target::Struct)?;
        let fields = declared.iter().map(|field| Field::new(field, input, format, &shared));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        let (skipped, mut stored): (Vec<_>, _) =
            fields.into_iter().partition(|field| field.options.skip);
        for (index, field) in stored.iter().enumerate() {
            field.check(&input.ident, &stored[..index])?;
        }
        if format == Format::Row && !shared.declaration_order {
            stored.sort_by_cached_key(|field| sort_key(&field.name));
        }
        let library = shared.library.unwrap_or_else(|| syn::parse_quote!(::tupleview));
        Ok(Self { input, format, library, stored, skipped })
    }

    pub fn has_lifetime(&self, name: &Ident) -> bool {
        self.input.generics.lifetimes().any(|parameter| parameter.lifetime.ident == *name)
    }

    /// Whether the field's type depends on a type or const parameter of the struct.
    pub fn is_generic(&self, field: &Field<'_>) -> bool {
        let generics = &self.input.generics;
        let types = generics.type_params().map(|parameter| &parameter.ident);
        let mut parameters = types.chain(generics.const_params().map(|parameter| &parameter.ident));
        parameters.any(|parameter| {
            mentions(field.ty.clone(), |name, used| used != Use::Lifetime && name == parameter)
        })
    }
}

impl<'a> Field<'a> {
    fn new(
        declared: &'a syn::Field,
        owner: &DeriveInput,
        format: Format,
        shared: &Options,
    ) -> Result<Self> {
        let ident = declared.ident.as_ref().expect("unnamed fields were refused");
        let mut options = Options::parse(&declared.attrs, format, Target::Field)?;
        options.binary |= shared.binary;
        options.null_as_empty |= shared.null_as_empty;
        let name = match (&options.rename, format) {
            (Some(name), _) if name.value().is_empty() => {
                return Err(Error::new(name.span(), "a stored name cannot be empty"));
            }
            (Some(name), _) => name.value(),
            (None, Format::Row) => stored_name(&ident.unraw().to_string()),
            (None, Format::Tuple) => ident.unraw().to_string(),
        };
        let (owner, (_, arguments, _)) = (&owner.ident, owner.generics.split_for_impl());
        let ty = replace(declared.ty.to_token_stream(), &mut |name, used| {
            (used == Use::Prefix && name == "Self").then(|| quote!(<#owner #arguments>))
        });
        Ok(Self { ident, declared, ty, name, options })
    }

    fn check(&self, owner: &Ident, earlier: &[Self]) -> Result<()> {
        let is_owner = |name: &Ident, used| used == Use::Type && (name == "Self" || name == owner);
        if mentions(self.declared.ty.to_token_stream(), is_owner) {
            let why = format!(
                "a schema cannot hold itself: store ids in place of `{owner}`s, or add `#[tupleview(skip)]`"
            );
            return Err(Error::new_spanned(&self.declared.ty, why));
        }
        match earlier.iter().find(|other| other.name == self.name) {
            Some(Self { ident, name, .. }) => {
                let why = format!("`{ident}` is stored as {name:?} too: rename one of the two");
                Err(Error::new(self.ident.span(), why))
            }
            None => Ok(()),
        }
    }

    /// Whether the type has a lifetime.
    pub fn borrows(&self) -> bool {
        mentions(self.ty.clone(), |_, used| used == Use::Lifetime)
    }

    pub fn borrows_forever(&self) -> bool {
        mentions(self.ty.clone(), |name, used| used == Use::Lifetime && name == "static")
    }

    /// The type with `'any` for each lifetime that `chosen` picks. Two bounds that differ in no more
    /// than a lifetime are ambiguous, and this makes them the same.
    pub fn for_any_lifetime(&self, chosen: impl Fn(&Ident) -> bool) -> TokenStream {
        let ty = replace(self.ty.clone(), &mut |name, used| {
            (used == Use::Lifetime && chosen(name)).then(|| quote!(any))
        });
        quote!(for<'any> #ty)
    }
}
