//! Looks at tokens and takes them.

use super::{ParseResult, Parser};
use crate::ast::Ident;
use crate::lexer::TokenKind;
use crate::{Expected, Span};

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn kind(&self) -> TokenKind {
        self.tokens[self.position].kind
    }

    /// The kind of the token `count` after this one.
    pub(super) fn peek(&self, count: usize) -> TokenKind {
        let ahead = self.tokens[self.position..]
            .iter()
            .take_while(|token| token.kind != TokenKind::End);
        ahead
            .map(|token| token.kind)
            .nth(count)
            .unwrap_or(TokenKind::End)
    }

    #[inline]
    pub(super) fn at(&self, kind: TokenKind) -> bool {
        self.kind() == kind
    }

    pub(super) fn at_word(&self, word: &str) -> bool {
        self.at(TokenKind::Name) && self.span().text(self.text) == word
    }

    #[inline]
    pub(super) fn span(&self) -> Span {
        self.tokens[self.position].span
    }

    /// From the token at `first` to the last one taken.
    #[inline]
    pub(super) fn span_from(&self, first: usize) -> Span {
        self.span_of(first, self.position)
    }

    /// Of the tokens from `first` up to `end`. If there are none, the gap before `first`.
    #[inline]
    pub(super) fn span_of(&self, first: usize, end: usize) -> Span {
        if end > first {
            Span::new(self.tokens[first].span.start, self.tokens[end - 1].span.end)
        } else {
            self.gap_before(first)
        }
    }

    /// The empty span just after the last token taken, where something could be inserted.
    #[inline]
    pub(super) fn gap(&self) -> Span {
        self.gap_before(self.position)
    }

    #[inline]
    fn gap_before(&self, token: usize) -> Span {
        let end = token
            .checked_sub(1)
            .map_or(0, |last| self.tokens[last].span.end);
        Span::new(end, end)
    }

    #[inline]
    pub(super) fn advance(&mut self) -> Span {
        let token = self.tokens[self.position];
        if token.kind != TokenKind::End {
            self.position += 1;
        }
        token.span
    }

    #[inline]
    pub(super) fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        // Not `+= usize::from(found)`: Rust 1.95 optimises `while eat(..) {}` on that into a hang.
        if found {
            self.position += 1;
        }
        found
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.position += 1;
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, kind: TokenKind) -> ParseResult<()> {
        if self.eat(kind) {
            Ok(())
        } else {
            self.missing(Expected::Token(kind))
        }
    }

    /// Takes the bracket that closes a list.
    #[inline]
    pub(super) fn expect_end_of_list(&mut self, close: TokenKind) -> ParseResult<()> {
        if self.eat(close) {
            Ok(())
        } else {
            self.missing(Expected::Either(TokenKind::Comma, close))
        }
    }

    #[inline]
    pub(super) fn name(&mut self, expected: Expected) -> ParseResult<Ident<'a>> {
        if self.kind().is_word() && !(self.is_recovering() && self.at_statement_keyword()) {
            return Ok(self.any_token());
        }
        self.missing(expected)?;
        Ok(self.ident(self.gap()))
    }

    /// The name of a function, a struct or a parameter. A first reading takes any token for it.
    #[inline]
    pub(super) fn declared_name(&mut self) -> Ident<'a> {
        if !self.kind().is_word() {
            self.report_unexpected(Expected::Name);
            if self.is_recovering() || self.at(TokenKind::End) {
                return self.ident(self.gap());
            }
        }
        self.any_token()
    }

    #[inline]
    pub(super) fn any_token(&mut self) -> Ident<'a> {
        let span = self.advance();
        self.ident(span)
    }

    #[inline]
    pub(super) fn ident(&self, span: Span) -> Ident<'a> {
        Ident {
            name: span.text(self.text),
            span,
        }
    }
}
