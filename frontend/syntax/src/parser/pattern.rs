//! Patterns of `match` and `for`.

use super::report::quoted;
use super::{Attempt, Parser};
use crate::ast::{Expr, ExprKind, FieldPattern, Pattern, PatternKind};
use crate::lexer::TokenKind::*;
use crate::lexer::kinds;

impl<'a> Parser<'a> {
    /// The tokens up to `end` as a pattern. It fails only if there are none.
    pub(super) fn pattern_until(&mut self, end: usize) -> Attempt<Pattern<'a>> {
        if end == self.position {
            return self.fail("a pattern");
        }
        let span = self.span_of(self.position, end);
        let kind = self.within(end, |parser| {
            let start = parser.checkpoint();
            if let Ok(value) = parser.whole_expression() {
                return parser.value_pattern(value);
            }
            parser.rewind(start);
            let destructured = parser.destructuring().ok().filter(|_| parser.at(End));
            destructured.unwrap_or_else(|| {
                parser.rewind(start);
                if !parser.reported_too_deep() {
                    parser.tolerate(
                        span,
                        format!("{} is not a pattern", quoted(span.text(parser.text))),
                    );
                }
                parser.malformed_pattern()
            })
        });
        self.fault = None;
        Ok(Pattern { kind, span })
    }

    fn value_pattern(&self, value: &'a Expr<'a>) -> PatternKind<'a> {
        match value.kind {
            ExprKind::Name("_") => PatternKind::Wildcard,
            ExprKind::Name(_) => PatternKind::Binding(self.ident(value.span)),
            _ => PatternKind::Value(value),
        }
    }

    /// `Shape.Circle { radius, centre: pattern }`
    fn destructuring(&mut self) -> Attempt<PatternKind<'a>> {
        let mut path = self.list(2);
        path.push(self.name("a name")?);
        while self.eat(Dot) {
            path.push(self.name("a name")?);
        }
        self.expect(OpenBrace, "`{`")?;
        let mut fields = self.list(2);
        while !self.at(CloseBrace) && !self.eat(DotDot) {
            let name = self.name("the name of a field")?;
            let mut pattern = None;
            if self.eat(Colon) {
                let end = self.find(kinds![Comma, CloseBrace]);
                let inner = self.nested(|parser| parser.pattern_until(end))?;
                pattern = Some(self.keep(inner));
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
        self.expect(CloseBrace, "`,` or `}`")?;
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
