//! Reads `#[row(..)]`, `#[tuple(..)]` and `#[tupleview(..)]`.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, LitInt, LitStr, Path, Result, Token};

use crate::Format;

const MAX_DECIMAL_DIGITS: u8 = 38;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Struct,
    Field,
}

#[derive(Default)]
pub struct Options {
    pub skip: bool,
    pub rename: Option<LitStr>,
    pub null_as_empty: bool,
    pub binary: bool,
    pub declaration_order: bool,
    pub decimal: Option<(u8, u8)>,
    pub library: Option<Path>,
}

impl Options {
    pub fn parse(attributes: &[Attribute], format: Format, target: Target) -> Result<Self> {
        let own = format.name().to_lowercase();
        let mut options = Self::default();
        for attribute in attributes {
            let Some(scope) =
                ["tupleview", &own].into_iter().find(|name| attribute.path().is_ident(name))
            else {
                continue;
            };
            attribute.parse_nested_meta(|meta| options.add(&meta, scope, target))?;
        }
        Ok(options)
    }

    fn add(&mut self, meta: &ParseNestedMeta<'_>, scope: &str, target: Target) -> Result<()> {
        let known: &[&str] = match (scope, target) {
            ("row", Target::Struct) => &["declaration_order", "null_as_empty", "binary", "crate"],
            ("row", Target::Field) => &["skip", "rename", "null_as_empty", "binary"],
            ("tuple", Target::Field) => &["skip", "rename", "decimal"],
            (_, Target::Struct) => &["crate"],
            (_, Target::Field) => &["skip", "rename"],
        };
        match known.iter().copied().find(|name| meta.path.is_ident(name)) {
            Some("skip") => self.skip = true,
            Some("null_as_empty") => self.null_as_empty = true,
            Some("binary") => self.binary = true,
            Some("declaration_order") => self.declaration_order = true,
            Some("rename") => self.rename = Some(meta.value()?.parse()?),
            Some("crate") => self.library = Some(meta.value()?.parse::<LitStr>()?.parse()?),
            Some("decimal") => self.decimal = Some(decimal(meta)?),
            _ => {
                let place = if target == Target::Struct { "struct" } else { "field" };
                let others =
                    if scope == "tupleview" { "; `row(..)` and `tuple(..)` take more" } else { "" };
                let known = known.join("`, `");
                return Err(meta.error(format!(
                    "unknown attribute: on a {place}, `{scope}(..)` takes `{known}`{others}"
                )));
            }
        }
        Ok(())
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
