//! Recursive descent over regions of tokens.
//!
//! Where a construct ends is decided first, from its delimiters alone (`region.rs`), and its tokens
//! are parsed second. `sfn` cuts a broken file into the same pieces, so both find the same faults
//! at the same places, and a fault spoils no more than its own region.
//!
//! `sfn` also passes over much that the grammar forbids. We read those forms as it does, since the
//! program that it builds is the one to check, and warn of each (`report.rs`).

mod control;
mod expression;
mod function;
mod generics;
mod habits;
mod hint;
mod import;
mod item;
mod literal;
mod members;
mod pattern;
mod postfix;
mod region;
mod report;
mod statement;
mod types;

use crate::ast::Ident;
use crate::lexer::{Lexer, Token, TokenKind};
use crate::{Arena, Diagnostic, MAX_HEIGHT, MAX_NESTING, Parsed, Span};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bodies {
    Parse,
    Skip,
}

pub(crate) fn parse<'a>(arena: &'a Arena, text: &'a str, bodies: Bodies) -> Parsed<'a> {
    if u32::try_from(text.len()).is_err() {
        return Parsed {
            diagnostics: vec![report::too_large()],
            ..Parsed::default()
        };
    }
    let mut lexer = Lexer::new(text, 0);
    let mut tokens = Vec::new();
    match bodies {
        Bodies::Parse => lexer.all(&mut tokens),
        Bodies::Skip => lexer.without_bodies(&mut tokens),
    }
    let mut parser = Parser {
        arena,
        text,
        bodies,
        effort_left: region::effort_for(text.len()),
        tokens,
        position: 0,
        half_of_shift_taken: false,
        depth: 0,
        height: 0,
        place: Place::TopLevel,
        fault: None,
        gave_up_at: None,
        diagnostics: Vec::new(),
        expression_count: 0,
        type_names: Vec::new(),
    };
    let module = parser.module();
    if let Some(comment) = lexer.open_comment {
        parser.tolerate(
            comment,
            "this comment is never closed, and hides the rest of the file",
        );
    }
    Parsed {
        module,
        diagnostics: parser.into_diagnostics(),
    }
}

struct Parser<'a> {
    arena: &'a Arena,
    text: &'a str,
    bodies: Bodies,
    tokens: Vec<Token>,
    /// Never moves past a [`TokenKind::End`].
    position: usize,
    /// The current token is a `>>` whose first half has closed a list of type arguments.
    half_of_shift_taken: bool,
    /// How many nested constructs are open.
    depth: u32,
    /// How far below the root the expression in hand reaches.
    height: u32,
    /// How many more tokens may be looked at a second time.
    effort_left: u64,
    gave_up_at: Option<Span>,
    place: Place,
    /// Why the construct in hand failed: of all its attempts, the one that got furthest.
    fault: Option<Fault>,
    diagnostics: Vec<Diagnostic>,
    expression_count: u32,
    /// The names in the annotations that are being parsed.
    type_names: Vec<Ident<'a>>,
}

/// Decides how `sfn` reports a fault, if at all.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Place {
    TopLevel,
    Body,
    /// It reports expressions here, but drops malformed statements in silence.
    Lambda,
    /// It reports nothing here: decorator arguments and interpolations.
    Unchecked,
}

#[derive(Clone, Copy)]
enum Fault {
    Expected { what: &'static str, found: Span },
    TooDeep(Span),
}

/// What is expected after a whole expression that does not fill its region.
const AN_OPERATOR: &str = "an operator";

/// The reason is in [`Parser::fault`].
struct Failed;

type Attempt<T> = Result<T, Failed>;

type List<'a, T> = bumpalo::collections::Vec<'a, T>;

impl<'a> Parser<'a> {
    #[inline]
    fn kind(&self) -> TokenKind {
        self.tokens[self.position].kind
    }

    /// The kind of the token `count` after this one.
    fn peek(&self, count: usize) -> TokenKind {
        let ahead = self.tokens[self.position..]
            .iter()
            .take_while(|token| token.kind != TokenKind::End);
        ahead
            .map(|token| token.kind)
            .nth(count)
            .unwrap_or(TokenKind::End)
    }

    #[inline]
    fn at(&self, kind: TokenKind) -> bool {
        self.kind() == kind
    }

    fn at_word(&self, word: &str) -> bool {
        self.at(TokenKind::Name) && self.span().text(self.text) == word
    }

    #[inline]
    fn span(&self) -> Span {
        self.tokens[self.position].span
    }

    /// From the token at `first` to the last one taken.
    #[inline]
    fn span_from(&self, first: usize) -> Span {
        self.span_of(first, self.position)
    }

    /// Of the tokens from `first` up to `end`.
    #[inline]
    fn span_of(&self, first: usize, end: usize) -> Span {
        let start = self.tokens[first].span.start;
        Span::new(
            start,
            if end > first {
                self.tokens[end - 1].span.end
            } else {
                start
            },
        )
    }

    /// The empty span just after the last token taken, where something could be inserted.
    fn gap(&self) -> Span {
        let end = self
            .position
            .checked_sub(1)
            .map_or(0, |last| self.tokens[last].span.end);
        Span::new(end, end)
    }

    #[inline]
    fn advance(&mut self) -> Span {
        let token = self.tokens[self.position];
        if token.kind != TokenKind::End {
            self.position += 1;
        }
        token.span
    }

    #[inline]
    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        // Not `+= usize::from(found)`: Rust 1.95 optimises `while eat(..) {}` on that into a hang.
        if found {
            self.position += 1;
        }
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.position += 1;
        }
        found
    }

    #[inline]
    fn expect(&mut self, kind: TokenKind, what: &'static str) -> Attempt<()> {
        if self.eat(kind) {
            Ok(())
        } else {
            self.fail(what)
        }
    }

    #[inline]
    fn name(&mut self, what: &'static str) -> Attempt<Ident<'a>> {
        if self.kind().is_word() {
            Ok(self.any_token())
        } else {
            self.fail(what)
        }
    }

    #[inline]
    fn any_token(&mut self) -> Ident<'a> {
        let span = self.advance();
        self.ident(span)
    }

    #[inline]
    fn ident(&self, span: Span) -> Ident<'a> {
        Ident {
            name: span.text(self.text),
            span,
        }
    }

    #[cold]
    fn fail<T>(&mut self, what: &'static str) -> Attempt<T> {
        let found = self.span();
        match self.fault {
            Some(Fault::TooDeep(_)) => {}
            Some(Fault::Expected { found: further, .. }) if further.start >= found.start => {}
            _ => self.fault = Some(Fault::Expected { what, found }),
        }
        Err(Failed)
    }

    fn expected_an_operator(&self) -> bool {
        matches!(
            self.fault,
            Some(Fault::Expected {
                what: AN_OPERATOR,
                ..
            })
        )
    }

    #[cold]
    fn too_deep<T>(&mut self) -> Attempt<T> {
        self.fault = Some(Fault::TooDeep(self.span()));
        Err(Failed)
    }

    /// Every recursion of the parser passes through here.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Attempt<T>) -> Attempt<T> {
        if self.depth >= MAX_NESTING {
            return self.too_deep();
        }
        self.depth += 1;
        self.height = self.height.max(self.depth);
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Notes that the expression in hand has become the operand of a longer one.
    #[inline]
    fn grow(&mut self) -> Attempt<()> {
        self.height += 1;
        if self.height > MAX_HEIGHT {
            self.too_deep()
        } else {
            Ok(())
        }
    }

    fn inside<T>(&mut self, place: Place, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.place;
        if place > outer {
            self.place = place;
        }
        let result = parse(self);
        self.place = outer;
        result
    }

    #[inline]
    fn keep<T: Copy>(&self, node: T) -> &'a T {
        self.arena.nodes.alloc(node)
    }

    #[inline]
    fn keep_one<T: Copy>(&self, node: T) -> &'a [T] {
        std::slice::from_ref(self.keep(node))
    }

    #[inline]
    fn list<T>(&self, capacity: usize) -> List<'a, T> {
        List::with_capacity_in(capacity, &self.arena.nodes)
    }
}
