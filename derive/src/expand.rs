//! The code that `Row` and `Tuple` generate.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, GenericParam, Generics, Ident, WherePredicate, parse_quote};

use crate::boxed;
use crate::field::{Field, layouts};
use crate::record::{Format, Record};

pub fn expand(record: &Record<'_>) -> TokenStream {
    let expansion = Expansion::new(record);
    let parts = [
        expansion.record(),
        expansion.decode(),
        expansion.key(),
        expansion.boxed(),
        expansion.view_impls(),
    ];
    let (library, view) = (&record.library, expansion.view());
    quote! {
        #view
        #[allow(dead_code, private_bounds, clippy::all, clippy::pedantic)]
        const _: () = {
            use #library::typed::derived as __derived;
            #(#parts)*
        };
    }
}

fn named<'a>(attributes: &'a [Attribute], name: &str) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |attribute| attribute.path().is_ident(name))
}

fn storable(style: TokenStream) -> TokenStream {
    quote!(__derived::Field<#style>)
}

/// Generates the call on `Fields` that decodes a field into its declared type.
fn decode_call(index: usize, field: &Field<'_>, style: &TokenStream) -> TokenStream {
    let stored = field.stored_type(quote!('__bytes));
    match field.conversion() {
        Some(conversion) => {
            quote!(decode_by::<#stored, #style, _>(#index, #conversion::from_stored))
        }
        None => quote!(decode_field::<#stored, #style>(#index)),
    }
}

struct Expansion<'a> {
    record: &'a Record<'a>,
    /// The struct with its parameters.
    this: TokenStream,
    format: TokenStream,
    view: Ident,
    /// The struct's parameters, between a lifetime for the bytes and a placement.
    view_generics: Generics,
}

impl<'a> Expansion<'a> {
    fn new(record: &'a Record<'a>) -> Self {
        let (input, library) = (record.input, &record.library);
        let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
        let format = format_ident!("{}Format", record.format.name());
        let format = quote!(#library::#format);
        let mut view_generics = input.generics.clone();
        view_generics.params.insert(0, parse_quote!('__bytes));
        view_generics.params.push(parse_quote!(
            __Placement: #library::typed::Placement = #library::typed::Fixed<#format>
        ));
        let view = format_ident!("{}{}View", name.unraw(), record.format.name());
        Self { record, this: quote!(#name #arguments), format, view, view_generics }
    }

    fn style(&self, field: &Field<'_>) -> TokenStream {
        let (binary, null_as_empty) = (field.options.binary, field.options.null_as_empty);
        let digits_and_unit = field.options.digits_and_unit();
        match self.record.format {
            Format::Row => quote!(__derived::Rows<#binary, #null_as_empty>),
            Format::Tuple => quote!(__derived::Tuples<(#digits_and_unit)>),
        }
    }

    /// Calls `each` with the index, the declaration and the style of every stored field.
    fn each_field<T>(&self, each: impl Fn(usize, &Field<'_>, TokenStream) -> T) -> Vec<T> {
        let fields = self.record.stored.iter().enumerate();
        fields.map(|(index, field)| each(index, field, self.style(field))).collect()
    }

    /// Adds a bound for each field that `wanted` picks. Each bound has a `for<'any>`, so that the
    /// compiler does not report an unsatisfied one as an error in itself.
    fn bounded(
        &self,
        generics: &Generics,
        wanted: impl Fn(&Field<'_>) -> bool,
        bound: impl Fn(TokenStream) -> TokenStream,
    ) -> Generics {
        let mut generics = generics.clone();
        for field in self.record.stored.iter().filter(|field| wanted(field)) {
            let (ty, style) = (&field.ty, self.style(field));
            let predicates = &mut generics.make_where_clause().predicates;
            predicates.extend(field.default_bound());
            if let Some(marker) = &field.options.with {
                let stored = field.stored_type(quote!('any));
                predicates.push(parse_quote!(for<'any> #marker: __derived::Convert<#ty>));
                predicates.push(parse_quote!(for<'any> #stored: __derived::Decode<'any, #style>));
            } else {
                let bound = bound(style);
                predicates.push(parse_quote!(for<'any> #ty: #bound));
            }
        }
        generics
    }

    /// Adds bounds for the fields, so that an unsupported type is reported only once, by the
    /// `Record` impl. A field that is not generic is skipped if it has a conversion or borrows:
    /// bounds that differ only in a lifetime are ambiguous.
    fn quiet(&self, generics: &Generics, bound: impl Fn(TokenStream) -> TokenStream) -> Generics {
        self.bounded(
            generics,
            |field| field.is_generic || !(field.borrows() || field.options.with.is_some()),
            bound,
        )
    }

    fn generic(&self, generics: &Generics) -> Generics {
        self.bounded(generics, |field| field.is_generic, storable)
    }

    fn node(&self, field: &Field<'_>, style: &TokenStream) -> TokenStream {
        let (ty, node) = (&field.ty, field.node(style));
        if field.is_generic || field.borrows() {
            return node;
        }
        // If structs contain each other, the compiler reports a cycle at this field and quotes the
        // constant's name, so the name is the advice.
        let advice =
            Ident::new("STORE_IDS_OR_SKIP_THIS_FIELD_AS_A_SCHEMA_CANNOT_HOLD_ITSELF", ty.span());
        quote_spanned!(ty.span()=> { const #advice: __derived::Node = #node; #advice })
    }

    fn record(&self) -> TokenStream {
        let Self { this, format, view, .. } = self;
        let library = &self.record.library;
        let generics = self.generic(&self.record.input.generics);
        let (parameters, _, bounds) = generics.split_for_impl();
        let (_, view_arguments, _) = self.view_generics.split_for_impl();
        let nodes = self.each_field(|_, field, style| self.node(field, &style));
        let layouts = layouts(&nodes, format);
        let puts = self.each_field(|index, field, style| {
            let ident = &field.ident;
            field.put(index, &style, quote!(&self.#ident))
        });
        let types: Vec<_> = generics.type_params().map(|parameter| &parameter.ident).collect();
        let (constants, constant_types): (Vec<_>, Vec<_>) =
            generics.const_params().map(|parameter| (&parameter.ident, &parameter.ty)).unzip();
        let identity_arguments = types.iter().chain(&constants);
        quote! {
            pub struct __Identity<#(#types: ?Sized,)* #(const #constants: #constant_types,)*>(
                #(::core::marker::PhantomData<#types>),*
            );

            #[automatically_derived]
            impl #parameters __derived::Record<#format> for #this #bounds {
                #layouts

                type Identity = __Identity<#(#identity_arguments),*>;

                type View<'__bytes, __Placement: #library::typed::Placement + '__bytes> = #view #view_arguments;

                #[inline(always)]
                #[allow(unused_mut, unused_variables)]
                fn write_fields(&self, mut writer: __derived::RecordWriter<'_>) -> #library::Result<()> {
                    #(#puts?;)*
                    ::core::result::Result::Ok(())
                }
            }
        }
    }

    fn decode(&self) -> TokenStream {
        let Self { this, format, record, .. } = self;
        let library = &record.library;
        let mut generics =
            self.quiet(&record.input.generics, |style| quote!(__derived::Decode<'__bytes, #style>));
        let lifetimes = record.input.generics.lifetimes().map(|parameter| &parameter.lifetime);
        let forever = record.stored.iter().any(Field::borrows_forever).then(|| quote!('static));
        generics.params.insert(0, parse_quote!('__bytes: #(#lifetimes +)* #forever));
        // A skipped field without `Default` prevents only decoding, not writing or viewing.
        let defaults = record.skipped.iter().map(|field| -> WherePredicate {
            let ty = field.for_any_lifetime(|name| record.has_lifetime(name));
            parse_quote!(#ty: ::core::default::Default)
        });
        generics.make_where_clause().predicates.extend(defaults);
        let (parameters, _, bounds) = generics.split_for_impl();
        let values = self.each_field(|index, field, style| {
            let (ident, decode) = (&field.ident, decode_call(index, field, &style));
            quote!(#ident: fields.#decode?)
        });
        let skipped = record.skipped.iter().map(|field| &field.ident);
        quote! {
            #[automatically_derived]
            impl #parameters __derived::DecodeRecord<'__bytes, #format> for #this #bounds {
                #[inline]
                #[allow(unused_variables)]
                fn decode_fields<__Placement: #library::typed::Placement>(
                    fields: __derived::Fields<'__bytes, Self, #format, __Placement>,
                ) -> #library::Result<Self> {
                    ::core::result::Result::Ok(Self {
                        #(#values,)*
                        #(#skipped: ::core::default::Default::default(),)*
                    })
                }
            }
        }
    }

    fn boxed(&self) -> TokenStream {
        let (parameters, style) = match self.record.format {
            Format::Row => (
                vec![parse_quote!(const __BINARY: bool), parse_quote!(const __NULL_AS_EMPTY: bool)],
                quote!(__derived::Rows<__BINARY, __NULL_AS_EMPTY>),
            ),
            Format::Tuple => (vec![parse_quote!(__D)], quote!(__derived::Tuples<__D>)),
        };
        boxed::expand(self.record.input, &self.record.library, &parameters, style)
    }

    /// A `Row` struct is a map key if all its fields can be.
    fn key(&self) -> TokenStream {
        if self.record.format != Format::Row {
            return TokenStream::new();
        }
        let (this, mut generics) = (&self.this, self.record.input.generics.clone());
        let flags: [GenericParam; 2] =
            [parse_quote!(const __BINARY: bool), parse_quote!(const __NULL_AS_EMPTY: bool)];
        generics.params.extend(flags);
        let key = quote!(__derived::Key<__derived::Rows<__BINARY, __NULL_AS_EMPTY>>);
        let mut generics = self.bounded(
            &generics,
            |field| field.is_generic && field.options.with.is_some(),
            storable,
        );
        generics.make_where_clause().predicates.extend(self.each_field(
            |_, field, _| -> WherePredicate {
                let ty = field.for_any_lifetime(|_| true);
                parse_quote!(#ty: #key)
            },
        ));
        let (parameters, _, bounds) = generics.split_for_impl();
        quote! {
            #[automatically_derived]
            impl #parameters #key for #this #bounds {}
        }
    }

    fn view(&self) -> TokenStream {
        let Self { this, format, view, view_generics, record } = self;
        let (visibility, library, bounds) =
            (&record.input.vis, &record.library, &view_generics.where_clause);
        let allowed = named(&record.input.attrs, "allow");
        let summary = format!(
            "Validated bytes that hold a `{}` as a {}, with a getter for each field.",
            record.input.ident,
            record.format.name().to_lowercase()
        );
        quote! {
            #[doc = #summary]
            #(#allowed)*
            #[allow(dead_code)]
            #visibility struct #view #view_generics (
                #library::typed::derived::Fields<'__bytes, #this, #format, __Placement>
            ) #bounds;
        }
    }

    fn view_impls(&self) -> TokenStream {
        let Self { this, format, view, .. } = self;
        let (unbounded, arguments, own_bounds) = self.view_generics.split_for_impl();
        let (generics, quiet) =
            (self.generic(&self.view_generics), self.quiet(&self.view_generics, storable));
        let quiet = &quiet.where_clause;
        let (parameters, _, bounds) = generics.split_for_impl();
        let getters = self.each_field(|index, field, style| {
            let (ident, ty, syn::Field { attrs, vis, .. }) =
                (&field.ident, &field.ty, field.declared);
            let docs: Vec<_> = named(attrs, "doc").collect();
            let default_doc =
                docs.is_empty().then(|| format!("Reads `{}`.", ident.unraw())).into_iter();
            let (output, call) = if field.options.with.is_some() {
                let library = &self.record.library;
                (quote!(#library::Result<#ty>), decode_call(index, field, &style))
            } else {
                let output = quote_spanned!(ty.span()=> __derived::Output<'__bytes, #ty, #style, __Placement>);
                (output, quote!(get::<#ty, #style>(#index)))
            };
            quote! {
                #(#docs)*
                #(#[doc = #default_doc])*
                #[inline(always)]
                #vis fn #ident(&self) -> #output {
                    self.0.#call
                }
            }
        });
        let methods = self.view_methods();
        quote! {
            #[allow(non_snake_case)]
            impl #parameters #view #arguments #quiet {
                #(#getters)*
                #(#methods)*
            }

            #[automatically_derived]
            impl #parameters __derived::Wrapper for #view #arguments #bounds {
                type Inner = __derived::Fields<'__bytes, #this, #format, __Placement>;

                #[inline(always)]
                fn wrap(inner: Self::Inner) -> Self {
                    Self(inner)
                }

                #[inline(always)]
                fn into_inner(self) -> Self::Inner {
                    self.0
                }
            }

            #[automatically_derived]
            impl #unbounded ::core::marker::Copy for #view #arguments #own_bounds {}

            #[automatically_derived]
            impl #unbounded ::core::clone::Clone for #view #arguments #own_bounds {
                fn clone(&self) -> Self {
                    *self
                }
            }

            #[automatically_derived]
            impl #parameters ::core::fmt::Debug for #view #arguments #bounds {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    ::core::fmt::Debug::fmt(&self.0, f)
                }
            }
        }
    }

    /// Generates the methods that every view has, except any whose name is taken by a getter.
    fn view_methods(&self) -> impl Iterator<Item = TokenStream> {
        let Self { this, format, record, .. } = self;
        let library = &record.library;
        let decode = quote! {
            /// Decodes the view into the struct, nested values included, in linear time.
            ///
            /// # Errors
            /// Fails if a nested value is not valid, or if a stored value does not fit the Rust
            /// type of its field.
            pub fn decode(&self) -> #library::Result<#this>
            where
                #this: __derived::DecodeRecord<'__bytes, #format>,
            {
                self.0.decode()
            }
        };
        let verify = quote! {
            /// Validates every nested value, in linear time. Once this has succeeded, no getter
            /// finds a fault in the bytes.
            ///
            /// # Errors
            /// Fails if a nested list, map or struct is not valid.
            pub fn verify(&self) -> #library::Result<()> {
                self.0.verify()
            }
        };
        let as_bytes = quote! {
            /// Returns all the bytes of the record. If the view comes from a reader or a typed
            /// file, they are in the layout of the version that wrote them.
            pub fn as_bytes(&self) -> &'__bytes [u8] {
                self.0.as_bytes()
            }
        };
        let as_view = quote! {
            /// Returns a run-time view of the same tuple, in O(1) and without validating it again.
            pub fn as_view(&self) -> #library::TupleView<'__bytes>
            where
                __Placement: #library::typed::Placement<Format = #format>,
            {
                self.0.as_view()
            }
        };
        [("decode", decode), ("verify", verify), ("as_bytes", as_bytes)]
            .into_iter()
            .chain((record.format == Format::Tuple).then_some(("as_view", as_view)))
            .filter(|(name, _)| record.stored.iter().all(|field| field.ident.unraw() != name))
            .map(|(_, method)| method)
    }
}
