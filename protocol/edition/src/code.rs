//! The part of a Rust file that decides what it does.

use std::fmt::Write;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// Its tokens, without documentation and tests. `None` if it has none that the compiler would take.
pub fn essence(text: &str) -> Option<String> {
    let mut essence = String::new();
    add_tokens(text.parse().ok()?, &mut essence);
    Some(essence)
}

fn add_tokens(stream: TokenStream, essence: &mut String) {
    let tokens = Vec::from_iter(stream);
    let mut rest = &tokens[..];
    while let [token, after @ ..] = rest {
        if let Some(after) = after_documentation(rest).or_else(|| after_test(rest)) {
            rest = after;
            continue;
        }
        let _ = match token {
            TokenTree::Group(group) => {
                let _ = write!(essence, "{:?}( ", group.delimiter());
                add_tokens(group.stream(), essence);
                write!(essence, ") ")
            }
            TokenTree::Punct(it) if it.spacing() == Spacing::Joint => write!(essence, "{it}"),
            other => write!(essence, "{other} "),
        };
        rest = after;
    }
}

fn after_documentation(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (text, after) = attribute(tokens)?;
    text.starts_with("doc=").then_some(after)
}

/// Only a whole module or function is passed over, as only their ends are plain to see.
fn after_test(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (text, mut item) = attribute(tokens)?;
    if !(text == "test" || text == "cfg(test)" || text.starts_with("cfg(all(test,")) {
        return None;
    }
    while let Some((_, after)) = attribute(item) {
        item = after;
    }
    if !matches!(item.first()?, TokenTree::Ident(it) if it == "mod" || it == "fn") {
        return None;
    }
    let end = item.iter().position(|token| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        other => is_mark(other, ';'),
    })?;
    Some(&item[end + 1..])
}

/// The text of a leading attribute, without spaces, and what follows it.
fn attribute(tokens: &[TokenTree]) -> Option<(String, &[TokenTree])> {
    let (_, rest) = tokens.split_first().filter(|(it, _)| is_mark(it, '#'))?;
    let is_inner = is_mark(rest.first()?, '!');
    match &rest[usize::from(is_inner)..] {
        [TokenTree::Group(it), after @ ..] if it.delimiter() == Delimiter::Bracket => {
            Some((it.stream().to_string().replace(' ', ""), after))
        }
        _ => None,
    }
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(it) if it.as_char() == mark)
}
