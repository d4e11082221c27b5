//! Functions of every sort, and their bodies.

use super::recovery::Recovery;
use super::region::Angles;
use super::signature::Linkage;
use super::{Bodies, ParseResult, Parser};
use crate::ast::{Block, Decorator, Function, Lambda, Stmt, StmtKind};
use crate::lexer::TokenKind::*;
use crate::lexer::kinds;
use crate::{Context, ErrorKind, Expected, Span};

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
        let (mut function, parameters) = self.header(decorators, Linkage::Sailfin);
        let name = function.name.span;
        if parameters == Ending::Open {
            let expected = Expected::Either(Comma, CloseParen);
            if self.missing(expected).is_err() {
                self.failure = None;
                let kind = ErrorKind::UnclosedParameters { function: name };
                self.abandon(start, kind, self.cause_here(expected));
                return None;
            }
        }
        self.result_in_either_order(&mut function, kinds![OpenBrace]);
        let (body, ending) = self.body();
        if ending == Ending::Open {
            if !self.is_recovering() {
                let cause = self.why_unclosed(start, body.span);
                self.abandon(
                    start,
                    ErrorKind::UnclosedFunction { function: name },
                    Some(cause),
                );
                return None;
            }
            self.report_unclosed_body(body);
        }
        Some(self.alloc(Function {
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
        let mut function = self.inside(Context::Prototype, |parser| {
            parser.member_header(decorators, Linkage::Extern)
        });
        self.result_in_either_order(&mut function, kinds![Semicolon]);
        self.eat_or_report(Semicolon);
        self.alloc(Function {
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
        let mut method = self.member_header(decorators, Linkage::Sailfin);
        self.result(&mut method, kinds![OpenBrace]);
        Function {
            body: self.member_body(),
            span: method.span.to(self.gap()),
            ..method
        }
    }

    pub(super) fn interface_method(&mut self, decorators: &'a [Decorator<'a>]) -> Function<'a> {
        let mut method = self.inside(Context::Prototype, |parser| {
            parser.member_header(decorators, Linkage::Sailfin)
        });
        self.result(&mut method, kinds![Semicolon, OpenBrace]);
        self.eat_or_report(Semicolon);
        method.span = method.span.to(self.gap());
        method
    }

    fn body(&mut self) -> (Block<'a>, Ending) {
        let first = self.position;
        if !self.at(OpenBrace) {
            self.report_unexpected(Expected::Body);
            let lacks_only_the_brace =
                self.recovery == Recovery::ByLayout && (self.at(Let) || !self.at_declaration());
            if !lacks_only_the_brace || self.at(End) {
                return (self.missing_block(), Ending::Closed);
            }
        }
        match self.bodies {
            Bodies::Parse if !self.at_unread_body() => self.inside(Context::Body, Self::braces),
            _ => {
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

    /// Taken into another declaration, or read by its layout, a body may have errors after all.
    fn at_unread_body(&self) -> bool {
        let start = self.span().start;
        self.depth == 0
            && !self.is_recovering()
            && self
                .unread
                .binary_search_by_key(&start, |it| it.start)
                .is_ok()
    }

    /// The body of a method, a test or a hook, which the end of the file may close.
    pub(super) fn member_body(&mut self) -> Block<'a> {
        let (body, ending) = self.body();
        if ending == Ending::Open {
            self.report_unclosed_body(body);
        }
        body
    }

    fn report_unclosed_body(&mut self, body: Block<'a>) {
        let brace = self.text.ceil_char_boundary(body.span.start as usize + 1);
        self.report(
            ErrorKind::UnclosedBody,
            Span::new(body.span.start, brace as u32),
        );
    }

    /// `fn(parameters) [-> type] [![effects]]`, then a block or `=> value`.
    pub(super) fn lambda(&mut self) -> ParseResult<&'a Lambda<'a>> {
        let keyword = self.advance();
        self.expect(OpenParen)?;
        let mut parameters = self.list(2);
        let mut more = !self.at(CloseParen);
        while more {
            let first = self.position;
            let mutable = self.eat(Mut);
            let name = self.name(Expected::ParameterName)?;
            parameters.push(self.parameter(first, mutable, name, Angles::NestSingly));
            more = self.eat(Comma);
        }
        self.expect_end_of_list(CloseParen)?;
        let return_type = self.return_type(Angles::Nest, kinds![Bang, OpenBrace, FatArrow]);
        let header_end = if self.at(Bang) {
            self.find(kinds![OpenBrace, FatArrow])
        } else {
            self.position
        };
        let effects = self.before(header_end, Self::effects);
        self.skip_until(header_end);
        let body = self.inside(Context::Lambda, Self::lambda_body)?;
        Ok(self.alloc(Lambda {
            parameters: parameters.into_bump_slice(),
            return_type,
            effects,
            body,
            span: keyword.to(self.gap()),
        }))
    }

    fn lambda_body(&mut self) -> ParseResult<Block<'a>> {
        let first = self.position;
        if self.eat(FatArrow) {
            let kind = StmtKind::Return(Some(self.nested(Self::expression)?));
            let span = self.span_from(first);
            return Ok(Block {
                statements: self.alloc_one(Stmt {
                    kind,
                    decorators: &[],
                    span,
                }),
                span,
            });
        }
        if !self.at(OpenBrace) {
            self.missing(Expected::Either(OpenBrace, FatArrow))?;
            return Ok(self.missing_block());
        }
        match self.find_partner(OpenBrace, CloseBrace) {
            Some(close) => Ok(self.before(close + 1, |parser| {
                let block = parser.braces().0;
                parser.skip_until(close + 1);
                block
            })),
            None if self.is_recovering() => self.block(),
            None => {
                self.skip_to(kinds![]);
                self.fail(Expected::Token(CloseBrace))
            }
        }
    }
}
