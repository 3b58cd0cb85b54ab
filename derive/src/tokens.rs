//! Finds and replaces names in the tokens of a type, and lists the parameters of an impl.

use proc_macro2::{Group, Ident, Spacing, TokenStream, TokenTree};
use quote::quote;
use syn::{DeriveInput, GenericParam, Generics};

/// What a name is, to judge by the tokens around it.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Lifetime,
    /// The start of a longer path, such as `Self::LEN`.
    Prefix,
    Type,
}

/// Replaces each name for which `replacement` returns tokens. Names after `::` are skipped, because
/// they could refer to anything.
pub fn replace(
    tokens: TokenStream,
    replacement: &mut impl FnMut(&Ident, Use) -> Option<TokenStream>,
) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let replaced = tokens.iter().enumerate().map(|(index, token)| {
        let (before, after) = (&tokens[..index], &tokens[index + 1..]);
        let new = match token {
            TokenTree::Group(group) => {
                let mut new = Group::new(group.delimiter(), replace(group.stream(), replacement));
                new.set_span(group.span());
                Some(TokenTree::from(new).into())
            }
            TokenTree::Ident(name) => match (before, after) {
                ([.., tick], _) if is_joint(tick, '\'') => replacement(name, Use::Lifetime),
                ([.., colon, TokenTree::Punct(_)], _) if is_joint(colon, ':') => None,
                (_, [colon, ..]) if is_joint(colon, ':') => replacement(name, Use::Prefix),
                _ => replacement(name, Use::Type),
            },
            _ => None,
        };
        new.unwrap_or_else(|| token.clone().into())
    });
    replaced.collect()
}

/// Puts `owner`, with its parameters, in the place of each `Self`.
pub fn without_self(tokens: TokenStream, owner: &DeriveInput) -> TokenStream {
    let (owner, (_, arguments, _)) = (&owner.ident, owner.generics.split_for_impl());
    replace(tokens, &mut |name, used| match used {
        Use::Prefix if name == "Self" => Some(quote!(<#owner #arguments>)),
        Use::Type if name == "Self" => Some(quote!(#owner #arguments)),
        _ => None,
    })
}

/// Returns the parameters of `generics` plus `more`, as an impl needs them: lifetimes first, with
/// no defaults and no angle brackets.
pub fn parameters(generics: &Generics, more: &[GenericParam]) -> TokenStream {
    let mut all: Vec<_> = generics.params.iter().chain(more).cloned().collect();
    all.sort_by_key(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
    for parameter in &mut all {
        match parameter {
            GenericParam::Type(parameter) => parameter.default = None,
            GenericParam::Const(parameter) => parameter.default = None,
            _ => {}
        }
    }
    quote!(#(#all),*)
}

pub fn mentions(tokens: TokenStream, wanted: impl Fn(&Ident, Use) -> bool) -> bool {
    let mut found = false;
    replace(tokens, &mut |name, used| {
        found |= wanted(name, used);
        None
    });
    found
}

fn is_joint(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark && punct.spacing() == Spacing::Joint)
}
