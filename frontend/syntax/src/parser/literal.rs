//! Bracketed lists of values, and strings with their interpolations.

use super::{Attempt, Parser, Place};
use crate::Span;
use crate::ast::{Expr, ExprKind, FieldValue};
use crate::lexer::TokenKind::{
    self, Ampersand, As, CloseBrace, CloseBracket, CloseParen, Colon, Comma, Dot, Int, Is, Template,
};
use crate::lexer::{Lexer, Token};

impl<'a> Parser<'a> {
    /// `(a, b)`
    pub(super) fn arguments(&mut self) -> Attempt<&'a [&'a Expr<'a>]> {
        self.bracketed(CloseParen, "`,` or `)`", Self::expression)
    }

    /// `[a, b]`
    pub(super) fn elements(&mut self) -> Attempt<&'a [&'a Expr<'a>]> {
        self.bracketed(CloseBracket, "`,` or `]`", Self::expression)
    }

    /// `{ a: 1, b: 2 }`
    pub(super) fn field_values(&mut self) -> Attempt<&'a [FieldValue<'a>]> {
        self.bracketed(CloseBrace, "`,` or `}`", |parser| {
            let name = parser.name("the name of a field")?;
            parser.expect(Colon, "`:`")?;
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
        expected: &'static str,
        element: impl Fn(&mut Self) -> Attempt<T>,
    ) -> Attempt<&'a [T]> {
        self.advance();
        let mut elements = self.list(4);
        while !self.at(close) {
            elements.push(element(self)?);
            if !self.eat(Comma) {
                break;
            }
        }
        self.expect(close, expected)?;
        Ok(elements.into_bump_slice())
    }

    #[inline]
    pub(super) fn string(&mut self) -> ExprKind<'a> {
        let has_dollar = self.at(Template);
        let token = self.any_token();
        let text = token.name.get(1..).unwrap_or_default();
        let text = text.strip_suffix('"').unwrap_or(text);
        let interpolations = if has_dollar {
            self.interpolations(text, token.span.start + 1)
        } else {
            &[]
        };
        ExprKind::String {
            text,
            interpolations,
        }
    }

    /// The holes that parse, in a string whose contents start at `offset`.
    fn interpolations(&mut self, contents: &str, offset: u32) -> &'a [&'a Expr<'a>] {
        let mut expressions = self.list(2);
        let resume = self.position;
        let length = self.tokens.len();
        for hole in holes(contents).unwrap_or_default() {
            let hole = Span::new(offset + hole.start, offset + hole.end);
            // Its tokens are parsed from behind the end of the file's own.
            Lexer::new(&self.text[..hole.end as usize], hole.start as usize).all(&mut self.tokens);
            self.position = length;
            let end = self.tokens.len() - 1;
            let reported = self.diagnostics.len();
            let expression = self.inside(Place::Unchecked, |parser| parser.expression_until(end));
            if !matches!(expression.kind, ExprKind::Error) {
                expressions.push(expression);
            } else if !may_lower(&self.tokens[length..]) {
                self.malformed_hole(reported, hole);
            }
            self.tokens.truncate(length);
        }
        self.position = resume;
        expressions.into_bump_slice()
    }
}

/// `sfn` reads a hole only when it generates code, and then by looser rules: it takes any type after
/// `as` or `is`, a borrow and a number that ends in a dot.
fn may_lower(tokens: &[Token]) -> bool {
    tokens.windows(2).any(|pair| {
        matches!(
            (pair[0].kind, pair[1].kind),
            (As | Is | Ampersand, _) | (Int, Dot)
        )
    })
}

/// What lies between each `${` and its `}`. One that is open or empty makes the whole string plain.
fn holes(contents: &str) -> Option<Vec<Span>> {
    let bytes = contents.as_bytes();
    let mut holes = Vec::new();
    let mut at = 0;
    while let Some(found) = bytes
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'\\', b'$', rest))
    {
        at += found;
        at += match bytes[at..] {
            [b'$', b'{', ref rest @ ..] => {
                let mut depth = 1;
                let length = rest.iter().position(|&byte| {
                    depth += i32::from(byte == b'{') - i32::from(byte == b'}');
                    depth == 0
                })?;
                if rest[..length].trim_ascii().is_empty() {
                    return None;
                }
                holes.push(Span::new(at as u32 + 2, (at + 2 + length) as u32));
                length + 3
            }
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
    Some(holes)
}
