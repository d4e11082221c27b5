//! How the fields that hold a union are read from parameters.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bodies, Body, InScope, Mention};
use crate::TokenKind::*;
use crate::lexer::interpolations;
use crate::{FieldReads, Type};

/// A struct and one of its fields, by their places.
type Place = (usize, usize);

pub(super) fn find(bodies: &Bodies<'_>) -> FxHashMap<Place, FieldReads> {
    let mut fields = FxHashMap::default();
    for &(declaration, owner) in &bodies.structs {
        for (at, field) in owner.fields.iter().enumerate() {
            if matches!(field.annotation.ty, Type::Union(_)) {
                fields.insert((owner.name.name, field.name.name), (declaration, at));
            }
        }
    }
    let mut reads: FxHashMap<Place, FieldReads> = FxHashMap::default();
    if fields.is_empty() {
        return reads;
    }
    let owners = FxHashSet::<&str>::from_iter(fields.keys().map(|it| it.0));
    for routine in &bodies.routines {
        let mut parameters =
            InScope::from_iter(routine.parameters().filter(|it| owners.contains(it.1.1)));
        if parameters.is_empty() {
            continue;
        }
        let body = Body::of(bodies.text, routine);
        let mut names = body.names().peekable();
        // The variables that are set from such a field, and have no annotation.
        let mut copies: FxHashMap<&str, Place> = FxHashMap::default();
        // Of the `let` in hand: its name's token, and whether a `|` is in its annotation.
        let (mut variable, mut is_union) = (None, false);
        for (at, token) in body.tokens.iter().enumerate() {
            let field = |root: &str, name: &str| {
                let owner = parameters.get(root)?.1;
                fields.get(&(owner, name)).copied()
            };
            match (token.kind, names.next_if(|it| it.at == at)) {
                (
                    _,
                    Some(Mention {
                        may_declare: true, ..
                    }),
                ) => {
                    parameters.remove(body.word(at));
                    copies.remove(body.word(at));
                    variable = (body.before(at) == Let).then_some(at);
                    is_union = false;
                }
                (_, Some(_)) if body.before(at) == Assign && body.kind(at + 3) == Semicolon => {
                    let place =
                        (body.kind(at + 1) == Dot).then(|| field(body.word(at), body.word(at + 2)));
                    match variable.zip(place.flatten()) {
                        Some((_, it)) if is_union => reads.entry(it).or_default().as_union = true,
                        Some((name, it)) if name + 2 == at => {
                            _ = copies.insert(body.word(name), it)
                        }
                        _ => {}
                    }
                }
                (Pipe, _) => is_union = true,
                (Semicolon | OpenBrace, _) => variable = None,
                (Template, _) => {
                    for shown in interpolations(body.text, token.span) {
                        let shown = shown.text(body.text).trim();
                        let place = match shown.split_once('.') {
                            Some((root, name)) => field(root.trim(), name.trim()),
                            None => copies.get(shown).copied(),
                        };
                        if let Some(place) = place {
                            reads.entry(place).or_default().in_string = true;
                        }
                    }
                }
                _ => {}
            }
        }
    }
    reads
}
