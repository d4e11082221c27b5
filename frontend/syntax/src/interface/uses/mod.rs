//! The few things that a module's bodies tell its importers about their use of structs.
//!
//! They are read from tokens, since an outline has no trees of bodies. A use that is noted is
//! certain, and one that is not may still be there.

mod changes;
mod unions;

use rustc_hash::FxHashMap;

use crate::ast::{self, ItemKind};
use crate::lexer::Lexer;
use crate::{Declaration, DeclarationKind, Token, TokenKind, Type};

/// A function or a method, and where the interface keeps it.
struct Routine<'a> {
    function: &'a ast::Function<'a>,
    declaration: usize,
    /// Its struct, and its place among the methods.
    owner: Option<(&'a str, usize)>,
}

struct Bodies<'a> {
    text: &'a str,
    routines: Vec<Routine<'a>>,
    /// With the place of each in the interface.
    structs: Vec<(usize, &'a ast::Struct<'a>)>,
}

/// `declarations` are those of `module`'s items, in order.
pub(super) fn note(module: &ast::Module<'_>, declarations: &mut [Declaration]) {
    let mut bodies = Bodies {
        text: module.text,
        routines: Vec::new(),
        structs: Vec::new(),
    };
    let declaring = module.items.iter().filter(|it| it.name().is_some());
    for (declaration, item) in declaring.enumerate() {
        let (owner, functions) = match item.kind {
            ItemKind::Function(it) => (None, std::slice::from_ref(it)),
            ItemKind::Struct(it) => {
                bodies.structs.push((declaration, it));
                (Some(it.name.name), it.methods)
            }
            _ => continue,
        };
        let routines = functions.iter().enumerate().map(|(at, function)| Routine {
            function,
            declaration,
            owner: owner.map(|it| (it, at)),
        });
        bodies.routines.extend(routines);
    }
    for (routine, parameter, change) in changes::find(&bodies) {
        let routine = &bodies.routines[routine];
        let signature = match (&mut declarations[routine.declaration].kind, routine.owner) {
            (DeclarationKind::Function(it), _) => it,
            (DeclarationKind::Struct { methods, .. }, Some((_, at))) => &mut methods[at].signature,
            _ => continue,
        };
        signature.parameters[parameter].change = Some(change);
    }
    for ((declaration, field), reads) in unions::find(&bodies) {
        if let DeclarationKind::Struct { fields, .. } = &mut declarations[declaration].kind {
            fields[field].reads = reads;
        }
    }
}

/// The parameters whose names still mean them, each with its place and the name of its type.
type InScope<'a> = FxHashMap<&'a str, (usize, &'a str)>;

impl<'a> Routine<'a> {
    /// The name, the place and the type's name of each that may be a struct.
    fn parameters(&self) -> impl Iterator<Item = (&'a str, (usize, &'a str))> {
        let parameters = self.function.parameters.iter().enumerate();
        parameters.filter_map(|(at, it)| {
            let ty = match it.annotation.map(|it| it.ty) {
                Some(Type::Optional(ty)) => ty.name()?,
                Some(ty) => ty.name()?,
                None => self.owner.filter(|_| it.name.name == "self")?.0,
            };
            let is_scalar = matches!(ty, "int" | "float" | "string" | "boolean");
            (!is_scalar).then_some((it.name.name, (at, ty)))
        })
    }
}

/// The tokens of one body.
struct Body<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

impl<'a> Body<'a> {
    fn of(text: &'a str, routine: &Routine<'a>) -> Self {
        let mut tokens = Vec::new();
        Lexer::within(text, routine.function.body.span).all(&mut tokens);
        Body { text, tokens }
    }

    fn kind(&self, at: usize) -> TokenKind {
        self.tokens.get(at).map_or(TokenKind::End, |it| it.kind)
    }

    fn before(&self, at: usize) -> TokenKind {
        self.kind(at.wrapping_sub(1))
    }

    fn word(&self, at: usize) -> &'a str {
        self.tokens[at].span.text(self.text)
    }

    /// The last name of `a.b.c`, given the first.
    fn path_end(&self, mut at: usize) -> usize {
        while self.kind(at + 1) == TokenKind::Dot && self.kind(at + 2).is_word() {
            at += 2;
        }
        at
    }

    /// Each name that stands after no dot, with the bracket around it and the number of commas
    /// since that, and whether it may be declared there.
    fn names(&self) -> impl Iterator<Item = Mention> {
        use TokenKind::*;
        let mut open: Vec<(usize, usize)> = Vec::new();
        (0..self.tokens.len()).filter_map(move |at| {
            match (self.kind(at), open.last_mut()) {
                (OpenParen | OpenBracket | OpenBrace, _) => open.push((at, 0)),
                (CloseParen | CloseBracket | CloseBrace, _) => drop(open.pop()),
                (Comma, Some((_, commas))) => *commas += 1,
                _ => {}
            }
            let &(bracket, commas) = open.last()?;
            (self.kind(at) == Name && self.before(at) != Dot).then(|| Mention {
                at,
                bracket,
                commas,
                may_declare: self.may_declare(at, bracket),
            })
        })
    }

    fn may_declare(&self, at: usize, bracket: usize) -> bool {
        use TokenKind::*;
        let is_in_header = matches!(self.before(bracket), Fn | Catch | For)
            || self.kind(bracket.wrapping_sub(2)) == Fn;
        matches!(self.before(at), Let | Mut | For | Fn | Catch)
            || matches!(self.kind(at + 1), FatArrow | If)
            || match self.kind(bracket) {
                OpenBrace => matches!(self.kind(at + 1), Comma | CloseBrace),
                _ => is_in_header || self.kind(at + 1) == Colon,
            }
    }
}

#[derive(Clone, Copy)]
struct Mention {
    at: usize,
    bracket: usize,
    commas: usize,
    may_declare: bool,
}
