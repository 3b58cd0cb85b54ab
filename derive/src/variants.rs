//! `Stored` for an enum with data: its view, and the structs that it is stored as.
//!
//! Each of those structs is a `__Part<N, Enum>`. Part 0 has a field for each variant, and part
//! `i + 1` has the fields of variant `i`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DataEnum, DeriveInput, Fields, GenericParam, Ident, Path, Result, parse_quote};

use crate::attributes::{Options, Target};
use crate::boxed;
use crate::field::{Field, check_names, layouts, renamed};
use crate::tokens::parameters;

/// The style of a field in a type that serves both formats.
pub fn style(field: &Field<'_>, format: TokenStream) -> TokenStream {
    let (digits_and_unit, binary) = (field.options.digits_and_unit(), field.options.binary);
    quote!(<#format as __derived::Styles>::Style<#digits_and_unit, #binary>)
}

struct Variant<'a> {
    declared: &'a syn::Variant,
    name: String,
    options: Options,
    fields: Vec<Field<'a>>,
}

impl<'a> Variant<'a> {
    fn new(declared: &'a syn::Variant, owner: &DeriveInput) -> Result<Self> {
        let options = Options::parse(&declared.attrs, "stored", Target::Variant)?;
        let target = if is_payload(&declared.fields) { Target::Payload } else { Target::Field };
        let fields = declared.fields.iter().enumerate();
        let fields = fields.map(|(index, field)| Field::new(field, index, owner, "stored", target));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        check_names(fields.iter().map(Field::names))?;
        let name = renamed(declared.ident.unraw().to_string(), &options)?;
        Ok(Self { declared, name, options, fields })
    }

    /// The one unnamed field, which is stored with no struct around it.
    fn payload(&self) -> Option<&Field<'a>> {
        self.fields.first().filter(|_| is_payload(&self.declared.fields))
    }

    /// Generates this variant of `owner` as a pattern, a value or a declaration, calling `each` for
    /// the tokens of each field.
    fn with(
        &self,
        owner: TokenStream,
        each: impl Fn(usize, &Field<'_>) -> TokenStream,
    ) -> TokenStream {
        let (name, idents) = (&self.declared.ident, self.fields.iter().map(|field| &field.ident));
        let parts = self.fields.iter().enumerate().map(|(index, field)| each(index, field));
        match self.declared.fields {
            Fields::Named(_) => quote!(#owner #name { #(#idents: #parts),* }),
            Fields::Unnamed(_) => quote!(#owner #name(#(#parts),*)),
            Fields::Unit => quote!(#owner #name),
        }
    }

    fn pattern(&self, owner: TokenStream, prefix: &str) -> TokenStream {
        self.with(owner, |index, _| binding(prefix, index))
    }
}

fn is_payload(fields: &Fields) -> bool {
    matches!(fields, Fields::Unnamed(_)) && fields.len() == 1
}

fn binding(prefix: &str, index: usize) -> TokenStream {
    let ident = format_ident!("__{prefix}{index}");
    quote!(#ident)
}

struct Expansion<'a> {
    input: &'a DeriveInput,
    library: &'a Path,
    variants: Vec<Variant<'a>>,
    /// The enum with its parameters.
    this: TokenStream,
    view: Ident,
}

/// Returns the declaration of the view and, separately, the impls.
pub fn expand(
    input: &DeriveInput,
    data: &DataEnum,
    library: &Path,
) -> Result<(TokenStream, TokenStream)> {
    let variants = data.variants.iter().map(|variant| Variant::new(variant, input));
    let variants = variants.collect::<Result<Vec<_>>>()?;
    check_names(variants.iter().map(|it| (&it.declared.ident, it.name.as_str(), &it.options)))?;
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let (this, view) = (quote!(#name #arguments), format_ident!("{}View", name.unraw()));
    let expansion = Expansion { input, library, variants, this, view };
    let impls = [expansion.parts(), expansion.field(), expansion.choose(), expansion.traits()];
    Ok((expansion.view(), quote!(#(#impls)*)))
}

impl Expansion<'_> {
    fn fields(&self) -> impl Iterator<Item = &Field<'_>> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }

    /// Returns the bounds that the enum needs in order to be stored in `format`.
    fn bounds(&self, format: &TokenStream) -> TokenStream {
        let own = self.input.generics.where_clause.iter().flat_map(|all| &all.predicates);
        let defaults = self.fields().filter_map(Field::default_bound);
        let fields = self.variants.iter().flat_map(|variant| {
            // A payload cannot be an `Option`, because NULL there means that another variant is
            // stored.
            let needed = if variant.payload().is_some() { quote!(Present) } else { quote!(Field) };
            variant.fields.iter().map(move |field| {
                let (ty, style) = (&field.ty, style(field, format.clone()));
                quote!(#ty: __derived::#needed<#style>)
            })
        });
        quote!(#(#own,)* #(#defaults,)* #(#fields,)*)
    }

    /// The view's type.
    fn view_of(&self, format: &TokenStream, placement: TokenStream) -> TokenStream {
        let arguments = self.input.generics.params.iter().map(|parameter| match parameter {
            GenericParam::Lifetime(syn::LifetimeParam { lifetime, .. }) => quote!(#lifetime),
            GenericParam::Type(syn::TypeParam { ident, .. })
            | GenericParam::Const(syn::ConstParam { ident, .. }) => quote!(#ident),
        });
        let view = &self.view;
        quote!(#view<'__bytes, #(#arguments,)* #format, #placement>)
    }

    /// The view's parameters, with this bound on its placement.
    fn view_parameters(&self, placement: TokenStream) -> TokenStream {
        let more = [parse_quote!(__F: __derived::Styles), parse_quote!(__P: #placement)];
        let own = parameters(&self.input.generics, &more);
        quote!('__bytes, #own)
    }

    /// The type of a field in the view. The placement is that of the struct which has the field.
    fn viewed(
        variant: &Variant<'_>,
        field: &Field<'_>,
        format: &TokenStream,
        placement: &TokenStream,
    ) -> TokenStream {
        let (ty, style) = (&field.ty, style(field, format.clone()));
        let placement = match variant.payload() {
            Some(_) => placement.clone(),
            None => quote!(__derived::Inner<'__bytes, #placement>),
        };
        quote!(__derived::View<'__bytes, #ty, #style, #placement>)
    }

    fn view(&self) -> TokenStream {
        let Self { input, library, view, .. } = self;
        let (visibility, format) = (&input.vis, quote!(__F));
        let parameters = self.view_parameters(quote!(#library::typed::Placement));
        let bounds = self.bounds(&format);
        let variants = self.variants.iter().map(|variant| {
            variant.with(quote!(), |_, field| Self::viewed(variant, field, &format, &quote!(__P)))
        });
        let summary = format!("A view of a stored `{}`, which is read in place.", input.ident);
        let declaration = quote! {
            #[doc = #summary]
            #[allow(dead_code, missing_docs, non_camel_case_types, non_snake_case, private_bounds, private_interfaces, clippy::all, clippy::pedantic)]
            #visibility enum #view<#parameters = #library::typed::Fixed<#library::RowFormat>> where #bounds {
                #(#variants),*
            }
        };
        // The view is declared outside the block that imports `__derived`, so it needs the full
        // path.
        crate::tokens::replace(declaration, &mut |name, _| {
            (name == "__derived").then(|| quote!(#library::typed::derived))
        })
    }

    fn parts(&self) -> TokenStream {
        let Self { this, library, .. } = self;
        let (format, own) = (quote!(__F), &self.input.generics);
        let (parameters, bounds) =
            (parameters(own, &[parse_quote!(__F: __derived::Styles)]), self.bounds(&format));
        let style = |field| style(field, format.clone());
        let variants = self.variants.iter().enumerate().map(|(index, variant)| {
            let (name, aliases, part) = (&variant.name, &variant.options.aliases, index + 1);
            let node = match variant.payload() {
                Some(field) => {
                    let (ty, style) = (&field.ty, style(field));
                    quote!(<#ty as __derived::Field<#style>>::NODE)
                }
                None if variant.fields.is_empty() => quote!(__derived::UNIT),
                None => quote!(<__Part<#part, #this> as __derived::Record<__F>>::LAYOUTS.node()),
            };
            quote!(#node.named(#name).or_null().with_aliases(&[#(#aliases),*]))
        });
        let structs = self
            .variants
            .iter()
            .enumerate()
            .filter(|(_, variant)| variant.payload().is_none() && !variant.fields.is_empty());
        let structs = structs.map(|(index, variant)| {
            (index + 1, variant.fields.iter().map(|field| field.node(&style(field))).collect())
        });
        let parts = [(0, variants.collect::<Vec<_>>())].into_iter().chain(structs).map(|(part, nodes)| {
let layouts = layouts(&nodes, &format);
            quote! {
                impl<#parameters> __derived::Record<__F> for __Part<#part, #this> where #bounds {
                    #layouts

                    type Identity = ();

                    type View<'__bytes, __P: #library::typed::Placement + '__bytes> =
                        __derived::Bare<'__bytes, Self, __F, __P>;

                    fn write_fields(&self, _: __derived::RecordWriter<'_>) -> #library::Result<()> {
                        match self.0 {}
                    }
                }
            }
        });
        quote! {
            pub struct __Part<const N: usize, E>(::core::convert::Infallible, ::core::marker::PhantomData<E>);
            #(#parts)*
        }
    }

    fn field(&self) -> TokenStream {
        let Self { this, library, view, .. } = self;
        let (format, own) = (quote!(__S::Format), &self.input.generics);
        let styled = parameters(own, &[parse_quote!(__S: __derived::Style)]);
        let decoding =
            parameters(own, &[parse_quote!('__bytes), parse_quote!(__S: __derived::Style)]);
        let (bounds, style) =
            (self.bounds(&format), |field: &Field<'_>| style(field, format.clone()));
        let layouts =
            |part: usize| quote!(<__Part<#part, Self> as __derived::Record<#format>>::LAYOUTS);
        let writes = self.variants.iter().enumerate().map(|(index, variant)| {
            let write = match variant.payload() {
                Some(field) => {
                    let (ty, style) = (&field.ty, style(field));
                    quote!(<#ty as __derived::Field<#style>>::write(__field0, sink))
                }
                None if variant.fields.is_empty() => {
                    quote!(#library::ToField::write_to(&true, sink))
                }
                None => {
                    let fields = variant.fields.iter().enumerate();
                    let puts = fields
                        .map(|(at, field)| field.put(at, &style(field), binding("field", at)));
                    let layouts = layouts(index + 1);
                    quote!(__derived::RecordWriter::nested(#layouts, sink, |mut writer| {
                        #(#puts?;)*
                        ::core::result::Result::Ok(())
                    }))
                }
            };
            let pattern = variant.pattern(quote!(Self::), "field");
            quote!(#pattern => writer.put_only(#index, |sink| #write))
        });
        let placement = quote!(__derived::Inner<'__bytes, __P>);
        let decodes = self.variants.iter().map(|variant| {
            let value = variant.with(quote!(Self::), |index, field| {
                let (ty, style, value) = (&field.ty, style(field), binding("field", index));
                let (path, placement) = match variant.payload() {
                    Some(_) => (variant.name.clone(), placement.clone()),
                    None => (
                        format!("{}.{}", variant.name, field.name),
                        quote!(__derived::Inner<'__bytes, #placement>),
                    ),
                };
                quote! {
                    <#ty as __derived::Decode<'__bytes, #style>>::decode::<#placement>(#value)
                        .map_err(|error| __derived::in_variant(#path, error))?
                }
            });
            let pattern = variant.pattern(quote!(#view::), "field");
            quote!(#pattern => #value)
        });
        let decodable = self.fields().map(|field| {
            let (ty, style) = (&field.ty, style(field));
            quote!(#ty: __derived::Decode<'__bytes, #style>)
        });
        let name = self.input.ident.unraw().to_string();
        let boxed = boxed::in_every_style(self.input, library);
        let (whole, view) = (layouts(0), self.view_of(&format, placement.clone()));
        quote! {
            impl<#styled> __derived::Field<__S> for #this where #bounds {
                const NODE: __derived::Node = #whole.node().of_enum(#name);

                type View<'__bytes, __P: #library::typed::Placement> = #view;

                #[inline]
                fn write(&self, sink: #library::Sink<'_>) -> #library::Result<()> {
                    __derived::RecordWriter::nested(#whole, sink, |writer| match self { #(#writes,)* })
                }
            }

            impl<#decoding> __derived::Decode<'__bytes, __S> for #this where #bounds #(#decodable,)* {
                #[inline]
                fn decode<__P: #library::typed::Placement>(view: Self::View<'__bytes, __P>) -> #library::Result<Self> {
                    ::core::result::Result::Ok(match view { #(#decodes,)* })
                }
            }

            #library::__ordinary!([#styled] #this, __S, where #bounds);
            #boxed
        }
    }

    fn choose(&self) -> TokenStream {
        let Self { this, library, input, .. } = self;
        let (format, name) = (quote!(__F), input.ident.unraw().to_string());
        let (bounds, view) = (self.bounds(&format), self.view_of(&format, quote!(__P)));
        let parameters = self.view_parameters(quote!(__derived::Nests<'__bytes>));
        let arms = self.variants.iter().enumerate().map(|(index, variant)| {
            let part = index + 1;
            let (first, value) = match variant.payload() {
                Some(_) => (quote!(), variant.with(quote!(Self::), |_, _| quote!(stored.chosen(#index)?))),
                None => {
                    let first = if variant.fields.is_empty() {
                        quote!(stored.chosen_unit(#index, #name)?;)
                    } else {
                        quote! {
                            let part: __derived::Fields<'__bytes, __Part<#part, #this>, __F, __derived::Inner<'__bytes, __P>> =
                                stored.chosen(#index)?;
                        }
                    };
                    (first, variant.with(quote!(Self::), |at, _| quote!(part.read(#at)?)))
                }
            };
            quote!(#index => { #first #value })
        });
        quote! {
            impl<#parameters> __derived::Variants for #view where #bounds {
                type Stored = __derived::Fields<'__bytes, __Part<0, #this>, __F, __P>;

                #[inline]
                fn choose(stored: Self::Stored) -> #library::Result<Self> {
                    ::core::result::Result::Ok(match stored.variant(#name)? {
                        #(#arms)*
                        _ => ::core::unreachable!("the struct has a field for each variant"),
                    })
                }
            }

            impl<#parameters> __derived::Wrapper for #view where #bounds {
                type Inner = __derived::Chosen<Self>;

                #[inline(always)]
                fn wrap(chosen: Self::Inner) -> Self {
                    chosen.0
                }

                #[inline(always)]
                fn into_inner(self) -> Self::Inner {
                    __derived::Chosen(self)
                }
            }
        }
    }

    /// Implements `Copy`, `Clone`, `Debug` and `PartialEq` for the view. The standard derives would
    /// put bounds on the type parameters, but the bounds belong on the field types.
    fn traits(&self) -> TokenStream {
        let (format, library) = (quote!(__F), self.library);
        let (bounds, view) = (self.bounds(&format), self.view_of(&format, quote!(__P)));
        let parameters = self.view_parameters(quote!(#library::typed::Placement));
        let types: Vec<_> = (self.variants.iter())
            .flat_map(|variant| {
                variant
                    .fields
                    .iter()
                    .map(|field| Self::viewed(variant, field, &format, &quote!(__P)))
            })
            .collect();
        let head = |name: TokenStream, needs: TokenStream| quote!(impl<#parameters> #name for #view where #bounds #(#types: #needs,)*);
        let [copy, debug, equal] = [
            quote!(::core::marker::Copy),
            quote!(::core::fmt::Debug),
            quote!(::core::cmp::PartialEq),
        ];
        let clone = head(quote!(::core::clone::Clone), copy.clone());
        let [copy, debug, equal] = [copy, debug, equal].map(|name| head(name.clone(), name));
        let shows = self.variants.iter().map(|variant| {
            let name = variant.declared.ident.unraw().to_string();
            let fields = variant.fields.iter().enumerate().map(|(index, field)| {
                let label = field.declared.ident.iter().map(|ident| ident.unraw().to_string());
                let value = binding("field", index);
                quote!(.field(#(#label,)* #value))
            });
            let start = if matches!(variant.declared.fields, Fields::Named(_)) {
                quote!(debug_struct)
            } else {
                quote!(debug_tuple)
            };
            let pattern = variant.pattern(quote!(Self::), "field");
            quote!(#pattern => f.#start(#name) #(#fields)* .finish())
        });
        let comparisons = self.variants.iter().map(|variant| {
            let [left, right] = ["left", "right"].map(|side| variant.pattern(quote!(Self::), side));
            let [lefts, rights] = ["left", "right"]
                .map(|side| (0..variant.fields.len()).map(move |at| binding(side, at)));
            quote!((#left, #right) => true #(&& #lefts == #rights)*)
        });
        quote! {
            #copy {}

            #clone {
                fn clone(&self) -> Self {
                    *self
                }
            }

            #debug {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    match self { #(#shows,)* }
                }
            }

            #equal {
                #[allow(unreachable_patterns)]
                fn eq(&self, other: &Self) -> bool {
                    match (self, other) { #(#comparisons,)* _ => false }
                }
            }
        }
    }
}
