//! The types after `as` and `is`, which end sooner than others so that an operator can follow.

use super::{ParseResult, Parser};
use crate::ast::Annotation;
use crate::lexer::TokenKind::{Arrow, As, CloseParen, Fn, Less, Mut, OpenParen, Star};
use crate::{Expected, LaterForm};

impl<'a> Parser<'a> {
    /// What follows `is`: a name with its arguments.
    pub(super) fn guard_target(&mut self) -> ParseResult<&'a Annotation<'a>> {
        self.target(Self::skip_named_type)
    }

    /// What follows `as`: a name with its arguments or a function type, behind any number of `*`,
    /// `*const` or `*mut`.
    pub(super) fn cast_target(&mut self) -> ParseResult<&'a Annotation<'a>> {
        self.target(|parser| {
            loop {
                while parser.eat(Star) {
                    parser.skip_qualifier();
                }
                if !parser.eat(Fn) {
                    return parser.skip_named_type();
                }
                if !parser.at(OpenParen) {
                    return parser.fail(Expected::Token(OpenParen));
                }
                let Some(close) = parser.find_partner(OpenParen, CloseParen) else {
                    return parser.fail(Expected::ClosedParenthesis);
                };
                parser.position = close + 1;
                if !parser.eat(Arrow) {
                    return Ok(());
                }
            }
        })
    }

    fn skip_qualifier(&mut self) {
        let is_qualifier = self.at(Mut) || self.at_word("const");
        let next = self.peek(1);
        if is_qualifier
            && (next == Star || next.is_word() && next != As)
            && self.admits(LaterForm::QualifiedCast, self.span())
        {
            self.advance();
        }
    }

    fn target(
        &mut self,
        skip: impl FnOnce(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<&'a Annotation<'a>> {
        let first = self.position;
        skip(self)?;
        let end = std::mem::replace(&mut self.position, first);
        let target = self.required_annotation_until(end)?;
        Ok(self.alloc(target))
    }

    fn skip_named_type(&mut self) -> ParseResult<()> {
        self.name(Expected::Type)?;
        if self.at(Less) {
            let Some(close) = self.find_closing_angle() else {
                return self.fail(Expected::ParenthesisedCast);
            };
            self.position = close + 1;
        }
        Ok(())
    }
}
