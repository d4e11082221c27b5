//! Patterns of `match` and `for`.

use super::recovery::Recovery;
use super::{ParseResult, Parser};
use crate::ast::{Expr, ExprKind, FieldPattern, Pattern, PatternKind};
use crate::lexer::TokenKind::*;
use crate::lexer::kinds;
use crate::{ErrorKind, Expected};

impl<'a> Parser<'a> {
    /// The tokens up to `end` as a pattern. It fails only if there are none.
    pub(super) fn pattern_until(&mut self, end: usize) -> ParseResult<Pattern<'a>> {
        if end == self.position {
            self.missing(Expected::Pattern)?;
        }
        let span = self.span_of(self.position, end);
        let kind = self.within(end, |parser| {
            let start = parser.checkpoint();
            if let Some(kind) = parser.with_recovery(Recovery::Off, Self::whole_pattern) {
                return kind;
            }
            parser.rewind(start);
            if !parser.reported_too_deep() {
                parser.report(ErrorKind::MalformedPattern, span);
            }
            // `Shape.`, as it is while it is typed.
            if !span.is_empty() && parser.tokens[end - 1].kind == Dot {
                parser.recovered.push(span);
                if parser.is_recovering() {
                    return PatternKind::Value(parser.expression_until(end));
                }
            }
            parser.malformed_pattern()
        });
        self.failure = None;
        Ok(Pattern { kind, span })
    }

    fn whole_pattern(&mut self) -> Option<PatternKind<'a>> {
        let start = self.checkpoint();
        if let Ok(value) = self.whole_expression() {
            return Some(self.value_pattern(value));
        }
        self.rewind(start);
        self.destructuring().ok().filter(|_| self.at(End))
    }

    fn value_pattern(&self, value: &'a Expr<'a>) -> PatternKind<'a> {
        match value.kind {
            ExprKind::Name("_") => PatternKind::Wildcard,
            ExprKind::Name(_) => PatternKind::Binding(self.ident(value.span)),
            _ => PatternKind::Value(value),
        }
    }

    /// `Shape.Circle { radius, centre: pattern }`
    fn destructuring(&mut self) -> ParseResult<PatternKind<'a>> {
        let mut path = self.list(2);
        path.push(self.name(Expected::Name)?);
        while self.eat(Dot) {
            path.push(self.name(Expected::Name)?);
        }
        self.expect(OpenBrace)?;
        let mut fields = self.list(2);
        while !self.at(CloseBrace) && !self.eat(DotDot) {
            let name = self.name(Expected::FieldName)?;
            let mut pattern = None;
            if self.eat(Colon) {
                let end = self.find(kinds![Comma, CloseBrace]);
                let inner = self.nested(|parser| parser.pattern_until(end))?;
                pattern = Some(self.alloc(inner));
            }
            fields.push(FieldPattern {
                name,
                pattern,
                span: name.span.to(self.gap()),
            });
            if !self.eat(Comma) {
                break;
            }
        }
        self.expect_end_of_list(CloseBrace)?;
        Ok(PatternKind::Destructure {
            path: path.into_bump_slice(),
            fields: fields.into_bump_slice(),
        })
    }

    fn malformed_pattern(&mut self) -> PatternKind<'a> {
        self.skip_to(kinds![OpenBrace]);
        let mut bindings = self.list(0);
        while !matches!(self.kind(), CloseBrace | End) {
            if self.kind().is_word() {
                bindings.push(self.ident(self.span()));
            }
            self.advance();
        }
        PatternKind::Error {
            bindings: bindings.into_bump_slice(),
        }
    }
}
