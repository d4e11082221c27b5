//! Bracketed lists of values, and strings with their interpolations.

use super::advice::NO_QUOTES;
use super::{ParseResult, Parser};
use crate::ast::{Expr, ExprKind, FieldValue};
use crate::lexer::TokenKind::{self, CloseBrace, CloseBracket, CloseParen, Colon, Comma, Template};
use crate::lexer::{Lexer, interpolations, kinds};
use crate::{Context, ErrorKind, Expected, Fix, Span, SyntaxError};

impl<'a> Parser<'a> {
    /// `(a, b)`
    pub(super) fn arguments(&mut self) -> ParseResult<&'a [&'a Expr<'a>]> {
        self.bracketed(CloseParen, Self::expression)
    }

    /// `[a, b]`
    pub(super) fn elements(&mut self) -> ParseResult<&'a [&'a Expr<'a>]> {
        self.bracketed(CloseBracket, Self::expression)
    }

    /// `{ a: 1, b: 2 }`
    pub(super) fn field_values(&mut self) -> ParseResult<&'a [FieldValue<'a>]> {
        self.bracketed(CloseBrace, |parser| {
            let name = parser.name(Expected::FieldName)?;
            parser.expect(Colon)?;
            Ok(FieldValue {
                name,
                value: parser.expression()?,
                span: name.span.to(parser.gap()),
            })
        })
    }

    /// The list whose opening bracket is at hand. A trailing comma is allowed.
    #[inline]
    fn bracketed<T: Copy>(
        &mut self,
        close: TokenKind,
        element: impl Fn(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<&'a [T]> {
        self.advance();
        if self.is_recovering() {
            return self.recover_list(close, &element);
        }
        let mut elements = self.list(4);
        while !self.at(close) {
            elements.push(element(self)?);
            if !self.eat(Comma) {
                break;
            }
        }
        self.expect_end_of_list(close)?;
        Ok(elements.into_bump_slice())
    }

    /// A list in which commas, elements and the last bracket may be missing.
    #[cold]
    fn recover_list<T: Copy>(
        &mut self,
        close: TokenKind,
        element: &dyn Fn(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<&'a [T]> {
        let at_end = |parser: &Self| {
            kinds![End, Semicolon, CloseParen, CloseBracket, CloseBrace].contains(parser.kind())
                || parser.at_statement_keyword()
        };
        let mut elements = self.list(2);
        let mut follows_comma = false;
        while !self.at(close) && (follows_comma || !at_end(self)) {
            let first = self.position;
            let parsed = element(self)?;
            if self.position == first && !self.at(Comma) && !at_end(self) {
                self.skip_unexpected(Expected::Expression);
                continue;
            }
            elements.push(parsed);
            follows_comma = self.eat(Comma);
            if !follows_comma && !self.at(close) {
                self.report_unexpected(Expected::Either(Comma, close));
            }
        }
        self.expect_end_of_list(close)?;
        Ok(elements.into_bump_slice())
    }

    #[inline]
    pub(super) fn string(&mut self) -> ExprKind<'a> {
        let has_dollar = self.at(Template) && self.context != Context::Interpolation;
        let token = self.any_token();
        let text = token.name.get(1..).unwrap_or_default();
        let text = text.strip_suffix('"').unwrap_or(text);
        let interpolations = if has_dollar {
            self.interpolations(token.span)
        } else {
            &[]
        };
        ExprKind::String {
            text,
            interpolations,
        }
    }

    /// The expressions in the string at `token`.
    fn interpolations(&mut self, token: Span) -> &'a [&'a Expr<'a>] {
        let mut expressions = self.list(2);
        let resume = self.position;
        let first = self.tokens.len();
        for range in interpolations(self.text, token) {
            // Its tokens are parsed from behind the end of the file's own.
            Lexer::within(self.text, range).all(&mut self.tokens);
            self.position = first;
            let (start, end) = (self.checkpoint(), self.tokens.len() - 1);
            let expression = self.inside(Context::Interpolation, |parser| {
                parser.expression_until(end)
            });
            if matches!(expression.kind, ExprKind::Error) {
                let too_deep = self
                    .errors
                    .last()
                    .copied()
                    .filter(|it| it.kind == ErrorKind::TooDeep && range.covers(it.span));
                let cause = self.errors.get(start.errors).and_then(|it| it.cause);
                self.forget_since(start);
                self.mark_skipped(first);
                self.recovered.push(range);
                let has_quotes = range.text(self.text).contains('"');
                self.push_error(too_deep.unwrap_or(SyntaxError {
                    cause,
                    help: has_quotes.then_some(NO_QUOTES),
                    fix: (!has_quotes).then_some(Fix::EscapeInterpolation(range.start - 2)),
                    ..self.error(ErrorKind::MalformedInterpolation, range)
                }));
            } else {
                expressions.push(expression);
            }
            self.tokens.truncate(first);
        }
        self.position = resume;
        expressions.into_bump_slice()
    }
}
