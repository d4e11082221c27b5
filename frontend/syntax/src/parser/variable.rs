//! Variables, and what follows `extern`.

use super::Parser;
use super::region::Angles;
use crate::ast::{self, Decorator, ItemKind};
use crate::lexer::TokenKind::*;
use crate::lexer::kinds;
use crate::{Context, ErrorKind, Expected};

impl<'a> Parser<'a> {
    /// `let [mut] name [: type] [= value];`, at the top level or in a block. `None` if it has been abandoned.
    pub(super) fn variable(&mut self, thread_local: bool) -> Option<&'a ast::Let<'a>> {
        let start = self.checkpoint();
        self.advance();
        let mutable = self.eat(Mut);
        if !self.kind().is_word() && !self.is_recovering() {
            let cause = self.cause_here(Expected::Name);
            self.position = self.find(kinds![Semicolon, CloseBrace]);
            self.eat(Semicolon);
            self.abandon(start, ErrorKind::LetWithoutName, cause);
            return None;
        }
        let name = self.declared_name();
        let annotation = self.annotation_after_colon(Angles::Compare, kinds![Assign, Semicolon]);
        let (mut value, mut value_span) = (None, self.gap());
        if self.eat(Assign) {
            let first = self.position;
            if matches!(self.kind(), Semicolon | End) && !self.is_recovering() {
                let cause = self.cause_here(Expected::Value);
                self.advance();
                self.abandon(
                    start,
                    ErrorKind::LetWithoutValue {
                        variable: name.span,
                    },
                    cause,
                );
                return None;
            }
            value = Some(self.expression_before(kinds![Semicolon]));
            value_span = self.span_from(first);
        }
        self.eat_or_report(Semicolon);
        let span = self.span_from(start.position);
        Some(self.alloc(ast::Let {
            name,
            mutable,
            thread_local,
            annotation,
            value,
            value_span,
            span,
        }))
    }

    pub(super) fn extern_item(&mut self, decorators: &'a [Decorator<'a>]) -> ItemKind<'a> {
        let first = self.position;
        let is_unsafe = self.eat(Unsafe);
        self.advance();
        if !self.eat_word("var") {
            return ItemKind::ExternFunction(self.extern_function(decorators, is_unsafe, first));
        }
        let name = self.declared_name();
        if !self.eat(Colon) && !self.eat_arrow() {
            self.report_missing(Colon);
        }
        let end = self.find(kinds![Assign, Semicolon]);
        let annotation = self.annotation_until(end);
        let value = self.eat(Assign).then(|| {
            self.inside(Context::Prototype, |parser| {
                parser.expression_before(kinds![Semicolon])
            })
        });
        let value_span = value.map_or(self.gap(), |value| value.span);
        self.eat_or_report(Semicolon);
        let span = self.span_from(first);
        ItemKind::ExternVariable(self.alloc(ast::Let {
            name,
            mutable: true,
            thread_local: false,
            annotation,
            value,
            value_span,
            span,
        }))
    }
}
