//! Functions of every sort: their headers, parameters, effects and bodies.

use super::region::Angles;
use super::report::quoted;
use super::{Attempt, Bodies, Parser, Place};
use crate::Span;
use crate::ast::{
    Annotation, Block, Decorator, Effects, Function, Ident, Lambda, Parameter, Stmt, StmtKind,
};
use crate::lexer::TokenKind::*;
use crate::lexer::{KindSet, kinds};

/// Whether a list or a block reached its closing bracket.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Closed,
    Open,
}

impl<'a> Parser<'a> {
    /// A function at the top level or in a block. `None` if it has been abandoned.
    pub(super) fn function(&mut self, decorators: &'a [Decorator<'a>]) -> Option<&'a Function<'a>> {
        let start = self.checkpoint();
        let (mut function, parameters) = self.header(decorators);
        let name = function.name.name;
        if parameters == Ending::Open {
            let message = format!("the parameter list of {} is not closed", quoted(name));
            self.abandon(start, "E0501", message, self.cause_here("`,` or `)`"));
            return None;
        }
        self.result_in_either_order(&mut function, kinds![OpenBrace]);
        let (body, ending) = self.body();
        if ending == Ending::Open {
            let cause = self.why_unclosed(start, body.span);
            self.abandon(
                start,
                "E0505",
                format!("the body of {} is not closed", quoted(name)),
                Some(cause),
            );
            return None;
        }
        Some(self.keep(Function {
            body,
            span: function.span.to(self.gap()),
            ..function
        }))
    }

    /// What follows `extern`.
    pub(super) fn extern_function(
        &mut self,
        decorators: &'a [Decorator<'a>],
        is_unsafe: bool,
        first: usize,
    ) -> &'a Function<'a> {
        let mut function =
            self.inside(Place::Unchecked, |parser| parser.lenient_header(decorators));
        self.result_in_either_order(&mut function, kinds![Semicolon]);
        self.eat_or_tolerate(Semicolon, ";");
        self.keep(Function {
            is_unsafe,
            span: self.span_from(first),
            ..function
        })
    }

    pub(super) fn at_method(&self) -> bool {
        let keyword = usize::from(self.at(Async));
        self.peek(keyword) == Fn && self.peek(keyword + 1).is_word()
    }

    pub(super) fn method(&mut self, decorators: &'a [Decorator<'a>]) -> Function<'a> {
        let mut method = self.lenient_header(decorators);
        self.result(&mut method, kinds![OpenBrace]);
        Function {
            body: self.lenient_body(),
            span: method.span.to(self.gap()),
            ..method
        }
    }

    pub(super) fn interface_method(&mut self, decorators: &'a [Decorator<'a>]) -> Function<'a> {
        let mut method = self.inside(Place::Unchecked, |parser| parser.lenient_header(decorators));
        self.result(&mut method, kinds![Semicolon, OpenBrace]);
        self.eat_or_tolerate(Semicolon, ";");
        method.span = method.span.to(self.gap());
        method
    }

    /// From the modifiers through the parameters.
    fn header(&mut self, decorators: &'a [Decorator<'a>]) -> (Function<'a>, Ending) {
        let start = self.position;
        let is_unsafe = self.eat(Unsafe);
        let is_async = self.eat(Async);
        if !self.eat(Fn) {
            self.tolerate_instead_of("`fn`");
        }
        let name = self.lenient_name();
        let type_parameters = self.type_parameters();
        self.eat_or_tolerate(OpenParen, "(");
        let mut parameters = self.list(if self.at(CloseParen) { 0 } else { 4 });
        while !self.at(CloseParen) {
            let first = self.position;
            let mutable = self.eat(Mut);
            let name = self.lenient_name();
            parameters.push(self.parameter(first, mutable, name, Angles::Nest));
            if !self.eat(Comma) {
                break;
            }
        }
        let ending = if self.eat(CloseParen) {
            Ending::Closed
        } else {
            Ending::Open
        };
        let function = Function {
            name,
            decorators,
            is_async,
            is_unsafe,
            type_parameters,
            parameters: parameters.into_bump_slice(),
            return_type: None,
            effects: Effects::default(),
            body: Block {
                statements: &[],
                span: self.gap(),
            },
            span: self.span_from(start),
        };
        (function, ending)
    }

    fn lenient_header(&mut self, decorators: &'a [Decorator<'a>]) -> Function<'a> {
        let (function, parameters) = self.header(decorators);
        if parameters == Ending::Open {
            self.tolerate_instead_of("`,` or `)`");
        }
        function
    }

    /// What follows a parameter's name.
    fn parameter(
        &mut self,
        first: usize,
        mutable: bool,
        name: Ident<'a>,
        angles: Angles,
    ) -> Parameter<'a> {
        let annotation = self.annotation_after_colon(angles, kinds![Assign, Comma, CloseParen]);
        let default = self
            .eat(Assign)
            .then(|| self.expression_before(kinds![Comma, CloseParen]));
        Parameter {
            name,
            mutable,
            annotation,
            default,
            span: self.span_from(first),
        }
    }

    /// `[-> type] [![effects]]`
    fn result(&mut self, function: &mut Function<'a>, stops: KindSet) {
        function.return_type = self.return_type(Angles::Compare, stops.union(kinds![Bang]));
        function.effects = self.effects();
    }

    fn result_in_either_order(&mut self, function: &mut Function<'a>, stops: KindSet) {
        self.result(function, stops);
        if function.return_type.is_none() {
            function.return_type = self.return_type(Angles::Compare, stops);
        }
    }

    fn return_type(&mut self, angles: Angles, stops: KindSet) -> Option<Annotation<'a>> {
        if self.eat_arrow() {
            self.annotation_before(angles, stops)
        } else {
            None
        }
    }

    /// `->`, for which `sfn` takes a lone `-` too.
    pub(super) fn eat_arrow(&mut self) -> bool {
        if self.at(Minus) {
            self.tolerate_instead_of("`->`");
            self.advance();
            self.eat(Greater);
            return true;
        }
        self.eat(Arrow)
    }

    /// `![io, net.http]`. Every word before the next `]` counts as an effect.
    pub(super) fn effects(&mut self) -> Effects<'a> {
        let first = self.position;
        if !self.eat(Bang) {
            return Effects {
                names: &[],
                span: self.gap(),
            };
        }
        self.eat_or_tolerate(OpenBracket, "[");
        let mut names = self.list(2);
        let mut in_order = true;
        while !matches!(self.kind(), CloseBracket | End) {
            let well_formed = self.kind().is_word() && {
                names.push(self.dotted_name());
                self.at(CloseBracket) || self.eat(Comma)
            };
            if !well_formed {
                if std::mem::take(&mut in_order) {
                    self.tolerate_instead_of("an effect, `,` or `]`");
                }
                if !self.kind().is_word() {
                    self.advance();
                }
            }
        }
        if !self.eat(CloseBracket) && self.span().start as usize == self.text.len() {
            self.unbuildable(
                self.tokens[first].span,
                "this effect list is never closed",
                "add `]` after the last effect",
            );
        }
        Effects {
            names: names.into_bump_slice(),
            span: self.span_from(first),
        }
    }

    /// `a.b.c`, with no space in it.
    pub(super) fn dotted_name(&mut self) -> Ident<'a> {
        let mut span = self.advance();
        while self.at(Dot)
            && self.peek(1).is_word()
            && self.tokens[self.position + 1].span.start == span.end + 1
        {
            self.advance();
            span.end = self.advance().end;
        }
        self.ident(span)
    }

    fn body(&mut self) -> (Block<'a>, Ending) {
        let first = self.position;
        if !self.at(OpenBrace) {
            self.tolerate_instead_of("a body in braces");
            return (
                Block {
                    statements: &[],
                    span: self.gap(),
                },
                Ending::Closed,
            );
        }
        match self.bodies {
            Bodies::Parse => self.inside(Place::Body, Self::braces),
            Bodies::Skip => {
                let ending = if self.skip_braces() {
                    Ending::Closed
                } else {
                    Ending::Open
                };
                (
                    Block {
                        statements: &[],
                        span: self.span_from(first),
                    },
                    ending,
                )
            }
        }
    }

    /// The body of a method, a test or a hook, which the end of the file may close.
    pub(super) fn lenient_body(&mut self) -> Block<'a> {
        let (body, ending) = self.body();
        if ending == Ending::Open {
            self.tolerate(
                Span::new(body.span.start, body.span.start + 1),
                "this `{` is never closed",
            );
        }
        body
    }

    /// `fn(parameters) [-> type] [![effects]]`, then a block or `=> value`.
    pub(super) fn lambda(&mut self) -> Attempt<&'a Lambda<'a>> {
        let keyword = self.advance();
        self.expect(OpenParen, "`(`")?;
        let mut parameters = self.list(2);
        let mut more = !self.at(CloseParen);
        while more {
            let first = self.position;
            let mutable = self.eat(Mut);
            let name = self.name("the name of a parameter")?;
            parameters.push(self.parameter(first, mutable, name, Angles::NestSingly));
            more = self.eat(Comma);
        }
        self.expect(CloseParen, "`,` or `)`")?;
        let return_type = self.return_type(Angles::Nest, kinds![Bang, OpenBrace, FatArrow]);
        let header_end = if self.at(Bang) {
            self.find(kinds![OpenBrace, FatArrow])
        } else {
            self.position
        };
        let effects = self.within(header_end, Self::effects);
        let body = self.inside(Place::Lambda, Self::lambda_body)?;
        Ok(self.keep(Lambda {
            parameters: parameters.into_bump_slice(),
            return_type,
            effects,
            body,
            span: keyword.to(self.gap()),
        }))
    }

    fn lambda_body(&mut self) -> Attempt<Block<'a>> {
        let first = self.position;
        if self.eat(FatArrow) {
            let kind = StmtKind::Return(Some(self.nested(Self::expression)?));
            let span = self.span_from(first);
            return Ok(Block {
                statements: self.keep_one(Stmt {
                    kind,
                    decorators: &[],
                    span,
                }),
                span,
            });
        }
        if !self.at(OpenBrace) {
            return self.fail("`{` or `=>`");
        }
        let Some(close) = self.find_partner(OpenBrace, CloseBrace) else {
            self.skip_to(kinds![]);
            return self.fail("`}`");
        };
        Ok(self.within(close + 1, |parser| parser.braces().0))
    }
}
