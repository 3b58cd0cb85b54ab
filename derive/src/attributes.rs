//! Reads `#[row(..)]`, `#[tuple(..)]`, `#[stored(..)]` and `#[tupleview(..)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, LitInt, LitStr, Path, Result, Token, Type};

const MAX_DECIMAL_DIGITS: u8 = 38;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Type,
    Field,
    /// The one field of a newtype.
    Inner,
    /// A variant of an enum with data.
    Variant,
    /// The one field of a variant that is written like a newtype.
    Payload,
    /// A variant of an enum without data.
    Discriminant,
}

#[derive(Clone, Copy)]
pub enum Unit {
    Micros,
    Nanos,
}

#[derive(Default)]
pub struct Options {
    pub skip: bool,
    pub rename: Option<LitStr>,
    pub aliases: Vec<LitStr>,
    /// Set if the field has a default. The path is the function that makes the value, or `None` for
    /// `Default::default`.
    pub default: Option<Option<Path>>,
    pub with: Option<Type>,
    pub in_place: bool,
    pub null_as_empty: bool,
    pub binary: bool,
    pub declaration_order: bool,
    pub decimal: Option<(u8, u8)>,
    pub unit: Option<Unit>,
    pub uuid: bool,
    /// The number of items that the field's list must have.
    pub length: Option<u32>,
    pub library: Option<Path>,
}

impl Options {
    /// `own` is the name of the derive's own attribute.
    pub fn parse(attributes: &[Attribute], own: &str, target: Target) -> Result<Self> {
        let mut options = Self::default();
        for attribute in attributes {
            let Some(scope) =
                ["tupleview", own].into_iter().find(|name| attribute.path().is_ident(name))
            else {
                continue;
            };
            // `Stored` serves both formats, so `tupleview(..)` accepts the same as `stored(..)`.
            let known = known(if own == "stored" { own } else { scope }, target);
            attribute.parse_nested_meta(|meta| options.add(&meta, scope, &known, target))?;
        }
        Ok(options)
    }

    pub fn library(&self) -> Path {
        self.library.clone().unwrap_or_else(|| syn::parse_quote!(::tupleview))
    }

    /// The types that stand for the digits of the field's decimals and the unit of its times.
    pub fn digits_and_unit(&self) -> TokenStream {
        let digits = match self.decimal {
            Some((precision, scale)) => quote!(__derived::Digits<#precision, #scale>),
            None => quote!(()),
        };
        match self.unit {
            Some(Unit::Micros) => quote!(#digits, __derived::Micros),
            Some(Unit::Nanos) => quote!(#digits, __derived::Nanos),
            None => quote!(#digits, ()),
        }
    }

    fn add(
        &mut self,
        meta: &ParseNestedMeta<'_>,
        scope: &str,
        known: &[&str],
        target: Target,
    ) -> Result<()> {
        let text = || meta.value()?.parse::<LitStr>();
        match known.iter().copied().find(|name| meta.path.is_ident(name)) {
            Some("skip") => self.skip = true,
            Some("null_as_empty") => self.null_as_empty = true,
            Some("uuid") => self.uuid = true,
            Some("length") => self.length = Some(meta.value()?.parse::<LitInt>()?.base10_parse()?),
            Some("binary") => self.binary = true,
            Some("in_place") => self.in_place = true,
            Some("declaration_order") => self.declaration_order = true,
            Some("rename") => self.rename = Some(text()?),
            Some("alias") => self.aliases.push(text()?),
            Some("default") if meta.input.peek(Token![=]) => {
                let advice = "name a function that returns the default, as in `default = \"sixty\"` \
                              with `fn sixty() -> u32 { 60 }`";
                let function = text().and_then(|name| name.parse());
                self.default =
                    Some(Some(function.map_err(|error| syn::Error::new(error.span(), advice))?));
            }
            Some("default") => self.default = Some(None),
            Some("with") => self.with = Some(text()?.parse()?),
            Some("crate") => self.library = Some(text()?.parse()?),
            Some("decimal") => self.decimal = Some(decimal(meta)?),
            Some("micros" | "nanos") if self.unit.is_some() => {
                return Err(meta.error("a field has one unit: choose `micros` or `nanos`"));
            }
            Some("micros") => self.unit = Some(Unit::Micros),
            Some("nanos") => self.unit = Some(Unit::Nanos),
            _ if known.is_empty() => {
                return Err(meta.error("only the discriminant is stored, so a variant can be renamed freely and takes no attribute"));
            }
            _ => {
                let place = match target {
                    Target::Type if scope == "stored" => "type",
                    Target::Type => "struct",
                    Target::Variant | Target::Discriminant => "variant",
                    Target::Field | Target::Inner | Target::Payload => "field",
                };
                let advice = match scope {
                    _ if meta.path.is_ident("with") && target != Target::Type => {
                        "; for `with`, wrap the value in a newtype that derives `Stored`"
                    }
                    "tupleview" => "; `row(..)` and `tuple(..)` take more",
                    _ => "",
                };
                let known = known.join("`, `");
                return Err(meta.error(format!(
                    "unknown attribute: on a {place}, `{scope}(..)` takes `{known}`{advice}"
                )));
            }
        }
        Ok(())
    }
}

fn known(scope: &str, target: Target) -> Vec<&'static str> {
    let field = ["skip", "rename", "alias", "default", "with"];
    match (scope, target) {
        ("row", Target::Type) => vec!["declaration_order", "null_as_empty", "binary", "crate"],
        ("row", _) => [&field[..], &["null_as_empty", "binary"]].concat(),
        (_, Target::Type) => vec!["crate"],
        ("tuple", _) => [&field[..], &["decimal", "micros", "nanos", "uuid", "length"]].concat(),
        ("stored", Target::Field) => {
            vec!["rename", "alias", "default", "decimal", "micros", "nanos", "binary"]
        }
        (_, Target::Field) => field.to_vec(),
        (_, Target::Inner) => vec!["decimal", "micros", "nanos", "binary", "with", "in_place"],
        (_, Target::Payload) => vec!["decimal", "micros", "nanos", "binary"],
        (_, Target::Variant) => vec!["rename", "alias"],
        (_, Target::Discriminant) => vec![],
    }
}

fn decimal(meta: &ParseNestedMeta<'_>) -> Result<(u8, u8)> {
    let digits;
    syn::parenthesized!(digits in meta.input);
    let precision = digits.parse::<LitInt>()?.base10_parse()?;
    digits.parse::<Token![,]>()?;
    let scale = digits.parse::<LitInt>()?.base10_parse()?;
    if !(1..=MAX_DECIMAL_DIGITS).contains(&precision) || scale > precision {
        return Err(meta.error("decimal(p, s) needs p from 1 to 38 and s from 0 to p"));
    }
    Ok((precision, scale))
}
