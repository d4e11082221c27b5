//! Recursive descent over regions of tokens.
//!
//! Where a construct ends is decided first, from its delimiters alone (`region.rs`), and its tokens
//! are parsed second, so an error spoils no more than its own region.
//!
//! A declaration that has lost code to an error is read a second time by the same functions
//! (`recovery.rs`). They then supply what is missing and skip what does not fit, and indentation
//! stands in for absent delimiters (`layout.rs`). The errors are those of the first reading, and the
//! nodes those of the second. So valid code pays nothing for recovery, and never depends on its layout.

mod advice;
mod cast;
mod causes;
mod control;
mod cursor;
mod expression;
mod function;
mod generics;
mod import;
mod item;
mod layout;
mod literal;
mod members;
mod pattern;
mod postfix;
mod recovery;
mod region;
mod report;
mod signature;
mod statement;
mod types;
mod variable;

use crate::ast::{Flaw, Ident, Item, Module};
use crate::lexer::{Lexer, Token};
use crate::{
    Arena, Context, ErrorKind, Expected, FlawedText, LaterForm, LaterForms, MAX_HEIGHT,
    MAX_NESTING, Parsed, Span, SyntaxError,
};
use recovery::Recovery;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bodies {
    Parse,
    Skip,
}

pub(crate) fn parse<'a>(
    arena: &'a Arena,
    text: &'a str,
    bodies: Bodies,
    forms: LaterForms,
) -> Parsed<'a> {
    parse_tokens(arena, text, bodies, forms, |lexer, tokens| match bodies {
        Bodies::Parse => lexer.all(tokens),
        Bodies::Skip => lexer.without_bodies(tokens, |_| false),
    })
}

pub(crate) fn parse_around<'a>(
    arena: &'a Arena,
    text: &'a str,
    forms: LaterForms,
    unread: &[Span],
) -> Option<Parsed<'a>> {
    u32::try_from(text.len()).ok()?;
    let mut parser = Parser::new(arena, text, Bodies::Parse, forms, Lexer::all);
    parser.unread = arena.nodes.alloc_slice_copy(unread);
    // What it spends here and what the unread bodies took are then within the fuel of any text.
    parser.fuel = region::fuel_for(0) / 2;
    let items = parser.items();
    parser.gave_up_at.is_none().then(|| parser.finish(items))
}

pub(crate) fn parse_tokens<'a>(
    arena: &'a Arena,
    text: &'a str,
    bodies: Bodies,
    forms: LaterForms,
    lex: impl FnOnce(&mut Lexer<'a>, &mut Vec<Token>),
) -> Parsed<'a> {
    if u32::try_from(text.len()).is_err() {
        return Parsed {
            errors: vec![SyntaxError::new(
                ErrorKind::TooLarge,
                Span::default(),
                Context::TopLevel,
            )],
            ..Parsed::default()
        };
    }
    let mut parser = Parser::new(arena, text, bodies, forms, lex);
    let items = parser.items();
    parser.finish(items)
}

struct Parser<'a> {
    arena: &'a Arena,
    text: &'a str,
    bodies: Bodies,
    forms: LaterForms,
    tokens: Vec<Token>,
    /// Never moves past a token of the kind `End`.
    position: usize,
    /// The bodies that are passed over.
    unread: &'a [Span],
    /// The current token is a `>>` whose first half has closed a list of type arguments.
    half_of_shift_taken: bool,
    /// How many nested constructs are open.
    depth: u32,
    /// How far below the root the expression in hand reaches.
    height: u32,
    /// How many more tokens may be looked at a second time.
    fuel: u64,
    gave_up_at: Option<Span>,
    context: Context,
    recovery: Recovery,
    /// What the last search for a declaration by layout found, so that no stretch is searched twice.
    next_declaration: usize,
    /// Why the construct in hand failed: of all its attempts, the one that got furthest.
    failure: Option<Failure>,
    errors: Vec<SyntaxError>,
    flawed: Vec<FlawedText>,
    later_forms: Vec<(Span, LaterForm)>,
    recovered: Vec<Span>,
    skipped: Vec<Span>,
    split_shifts: Vec<u32>,
    open_comment: Option<Span>,
    expression_count: u32,
    /// The names in the annotations that are being parsed.
    type_names: Vec<Ident<'a>>,
}

#[derive(Clone, Copy)]
enum Failure {
    Unexpected { expected: Expected, found: Span },
    TooDeep(Span),
}

/// The reason is in [`Parser::failure`].
struct Failed;

type ParseResult<T> = Result<T, Failed>;

type List<'a, T> = bumpalo::collections::Vec<'a, T>;

impl<'a> Parser<'a> {
    fn new(
        arena: &'a Arena,
        text: &'a str,
        bodies: Bodies,
        forms: LaterForms,
        lex: impl FnOnce(&mut Lexer<'a>, &mut Vec<Token>),
    ) -> Self {
        let mut lexer = Lexer::new(text, 0);
        let mut tokens = Vec::new();
        lex(&mut lexer, &mut tokens);
        Parser {
            arena,
            text,
            bodies,
            forms,
            fuel: region::fuel_for(text.len()),
            tokens,
            position: 0,
            unread: &[],
            half_of_shift_taken: false,
            depth: 0,
            height: 0,
            context: Context::TopLevel,
            recovery: Recovery::Off,
            next_declaration: 0,
            failure: None,
            gave_up_at: None,
            errors: Vec::new(),
            flawed: Vec::new(),
            later_forms: Vec::new(),
            recovered: Vec::new(),
            skipped: Vec::new(),
            split_shifts: Vec::new(),
            open_comment: lexer.open_comment,
            expression_count: 0,
            type_names: Vec::new(),
        }
    }

    fn finish(mut self, items: &'a [Item<'a>]) -> Parsed<'a> {
        if let Some(at) = self.gave_up_at {
            self.errors.retain(|earlier| earlier.span.end <= at.start);
            let error = self.error(ErrorKind::TooTangled, at);
            self.errors.push(SyntaxError {
                help: Some("fix the errors before this point, and check again"),
                ..error
            });
            for token in &mut self.tokens {
                token.kind = Lexer::within(self.text, token.span).next().kind;
            }
        } else if let Some(comment) = self.open_comment {
            self.errors
                .push(self.error(ErrorKind::UnclosedComment, comment));
        }
        self.errors.sort_by_key(|error| error.span.start);
        self.errors.dedup_by_key(|error| (error.kind, error.span));
        self.later_forms.sort_unstable();
        self.later_forms.dedup();
        self.skipped.sort_unstable();
        self.split_shifts.sort_unstable();
        self.recovered.retain(|span| !span.is_empty());
        self.recovered.sort_unstable();
        self.recovered.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                *kept = kept.to(*next);
            }
            overlaps
        });
        Parsed {
            module: Module {
                items,
                text: self.text,
                expression_count: self.expression_count,
                recovered: self.arena.nodes.alloc_slice_copy(&self.recovered),
                unread: self.unread,
                doubtful_words: self.doubtful_words(items),
            },
            errors: self.errors,
            flawed: self.flawed,
            later_forms: self.later_forms,
            tokens: self.tokens,
            skipped: self.skipped,
            split_shifts: self.split_shifts,
        }
    }

    fn doubtful_words(&self, items: &[Item<'a>]) -> &'a [&'a str] {
        let mut words = self.list(0);
        let place = |at: u32| self.tokens.partition_point(|it| it.span.start < at);
        for item in items.iter().filter(|it| it.flaw == Flaw::OutsideBodies) {
            let mut start = item.span.start;
            let end = Span::new(item.span.end, item.span.end);
            for body in item.bodies().map(|it| it.span).chain([end]) {
                let tokens = self.tokens.get(place(start)..place(body.start));
                let tokens = tokens.into_iter().flatten().filter(|it| it.kind.is_word());
                words.extend(tokens.map(|it| it.span.text(self.text)));
                start = body.end;
            }
        }
        words.sort_unstable();
        words.dedup();
        words.into_bump_slice()
    }

    /// Notes a later form, and says whether it is to be read as one.
    #[cold]
    fn admits(&mut self, form: LaterForm, span: Span) -> bool {
        self.later_forms.push((span, form));
        self.forms == LaterForms::Read
    }

    #[cold]
    fn fail<T>(&mut self, expected: Expected) -> ParseResult<T> {
        let found = self.span();
        match self.failure {
            Some(Failure::TooDeep(_)) => {}
            Some(Failure::Unexpected { found: further, .. }) if further.start >= found.start => {}
            _ => self.failure = Some(Failure::Unexpected { expected, found }),
        }
        Err(Failed)
    }

    /// Fails in a first reading. A second goes on as if what is expected were there.
    #[cold]
    fn missing(&mut self, expected: Expected) -> ParseResult<()> {
        if !self.is_recovering() {
            return self.fail(expected);
        }
        self.report_unexpected(expected);
        Ok(())
    }

    #[cold]
    fn too_deep<T>(&mut self) -> ParseResult<T> {
        self.failure = Some(Failure::TooDeep(self.span()));
        Err(Failed)
    }

    /// Every recursion of the parser passes through here.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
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
    fn grow(&mut self) -> ParseResult<()> {
        self.height += 1;
        if self.height > MAX_HEIGHT {
            self.too_deep()
        } else {
            Ok(())
        }
    }

    fn inside<T>(&mut self, context: Context, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context;
        self.context = outer.max(context);
        let result = parse(self);
        self.context = outer;
        result
    }

    #[inline]
    fn alloc<T: Copy>(&self, node: T) -> &'a T {
        self.arena.nodes.alloc(node)
    }

    #[inline]
    fn alloc_one<T: Copy>(&self, node: T) -> &'a [T] {
        std::slice::from_ref(self.alloc(node))
    }

    #[inline]
    fn list<T>(&self, capacity: usize) -> List<'a, T> {
        List::with_capacity_in(capacity, &self.arena.nodes)
    }
}
