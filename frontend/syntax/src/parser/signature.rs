//! The headers of functions: names, parameters, results and effects.

use super::Parser;
use super::function::Ending;
use super::region::Angles;
use crate::ast::{Annotation, Decorator, Effects, Function, Ident, Parameter};
use crate::lexer::TokenKind::*;
use crate::lexer::{KindSet, kinds};
use crate::{ErrorKind, Expected, LaterForm, Span};

/// What follows a list of parameters or effects, so that a second reading ends an unclosed one there.
const AFTER_A_LIST: KindSet = kinds![End, OpenBrace, Arrow, FatArrow, Bang, Semicolon];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Linkage {
    Sailfin,
    Extern,
}

impl<'a> Parser<'a> {
    /// From the modifiers through the parameters.
    pub(super) fn header(
        &mut self,
        decorators: &'a [Decorator<'a>],
        linkage: Linkage,
    ) -> (Function<'a>, Ending) {
        let start = self.position;
        let is_unsafe = self.eat(Unsafe);
        let is_async = self.eat(Async);
        if !self.eat(Fn) {
            self.report_unexpected(Expected::Token(Fn));
        }
        let name = self.declared_name();
        let type_parameters = self.type_parameters();
        self.eat_or_report(OpenParen);
        let mut parameters = self.list(if self.at(CloseParen) { 0 } else { 4 });
        let mut ellipsis = None;
        while !self.at(CloseParen) {
            if linkage == Linkage::Extern
                && let Some(dots) = self.eat_ellipsis()
            {
                ellipsis.get_or_insert(dots);
                match self.eat(Comma) {
                    true => continue,
                    false => break,
                }
            }
            if self.is_recovering() && !self.kind().is_word() {
                if AFTER_A_LIST.contains(self.kind()) {
                    break;
                }
                self.skip_unexpected(Expected::ParameterName);
                continue;
            }
            let first = self.position;
            let mutable = self.eat(Mut);
            let name = self.declared_name();
            parameters.push(self.parameter(first, mutable, name, Angles::Nest));
            if !self.eat(Comma) {
                if !self.is_recovering() || self.at(CloseParen) {
                    break;
                }
                self.report_unexpected(Expected::Either(Comma, CloseParen));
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
            ellipsis,
            return_type: None,
            effects: Effects::default(),
            body: self.missing_block(),
            span: self.span_from(start),
        };
        (function, ending)
    }

    fn eat_ellipsis(&mut self) -> Option<Span> {
        if !self.at(DotDot) || self.peek(1) != Dot {
            return None;
        }
        let dots = self.span_of(self.position, self.position + 2);
        (dots.text(self.text) == "..." && self.admits(LaterForm::Ellipsis, dots)).then(|| {
            self.position += 2;
            dots
        })
    }

    pub(super) fn member_header(
        &mut self,
        decorators: &'a [Decorator<'a>],
        linkage: Linkage,
    ) -> Function<'a> {
        let (function, parameters) = self.header(decorators, linkage);
        if parameters == Ending::Open {
            self.report_unexpected(Expected::Either(Comma, CloseParen));
        }
        function
    }

    /// What follows a parameter's name.
    pub(super) fn parameter(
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
            span: self.span_from(first).to(name.span),
        }
    }

    /// `[-> type] [![effects]]`
    pub(super) fn result(&mut self, function: &mut Function<'a>, stops: KindSet) {
        function.return_type = self.return_type(Angles::Compare, stops.union(kinds![Bang]));
        function.effects = self.effects();
    }

    pub(super) fn result_in_either_order(&mut self, function: &mut Function<'a>, stops: KindSet) {
        self.result(function, stops);
        if function.return_type.is_none() {
            function.return_type = self.return_type(Angles::Compare, stops);
        }
    }

    pub(super) fn return_type(&mut self, angles: Angles, stops: KindSet) -> Option<Annotation<'a>> {
        if self.eat_arrow() {
            self.annotation_before(angles, stops)
        } else {
            None
        }
    }

    /// `->`, or a lone `-` in its place.
    pub(super) fn eat_arrow(&mut self) -> bool {
        if self.at(Minus) {
            self.report_unexpected(Expected::Token(Arrow));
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
        self.eat_or_report(OpenBracket);
        let mut names = self.list(2);
        let mut in_order = true;
        while !self.at_end_of_effects() {
            let well_formed = self.kind().is_word() && {
                names.push(self.dotted_name());
                self.at(CloseBracket) || self.eat(Comma)
            };
            if !well_formed {
                if std::mem::take(&mut in_order) {
                    self.report_unexpected(Expected::Effect);
                }
                if !self.kind().is_word() && !self.at_end_of_effects() {
                    self.skip_until(self.position + 1);
                }
            }
        }
        let at_end_of_text = self.span().start as usize == self.text.len();
        if !self.eat(CloseBracket) && (at_end_of_text || self.is_recovering()) {
            self.report_with_help(
                ErrorKind::UnclosedEffects,
                self.tokens[first].span,
                "add `]` after the last effect",
            );
        }
        Effects {
            names: names.into_bump_slice(),
            span: self.span_from(first),
        }
    }

    fn at_end_of_effects(&self) -> bool {
        matches!(self.kind(), CloseBracket | End)
            || self.is_recovering() && AFTER_A_LIST.contains(self.kind())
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
}
