//! Lists in angle brackets: type parameters and type arguments.

use super::region::angle_change;
use super::{Attempt, Parser};
use crate::ast::{Annotation, TypeParameter};
use crate::lexer::TokenKind::*;
use crate::lexer::kinds;

/// Bounds the look ahead that tells `f<T>(x)` from a comparison.
const MOST_ANGLES_IN_AN_EXPRESSION: i32 = 32;

impl<'a> Parser<'a> {
    /// `<element, element>`, where a `>>` closes two such lists.
    pub(super) fn in_angles(
        &mut self,
        mut element: impl FnMut(&mut Self) -> Attempt<()>,
    ) -> Attempt<()> {
        self.advance();
        element(self)?;
        while self.eat(Comma) && !matches!(self.kind(), Greater | ShiftRight) {
            element(self)?;
        }
        if !self.at(ShiftRight) {
            return self.expect(Greater, "`,` or `>`");
        }
        if self.half_of_shift_taken {
            self.advance();
        }
        self.half_of_shift_taken ^= true;
        Ok(())
    }

    /// `<T, U: Bound + Other>`
    pub(super) fn type_parameters(&mut self) -> &'a [TypeParameter<'a>] {
        if !self.at(Less) {
            return &[];
        }
        let start = self.checkpoint();
        let mut parameters = self.list(2);
        let listed = self.in_angles(|parser| {
            parser
                .type_parameter()
                .map(|parameter| parameters.push(parameter))
        });
        if listed.is_err() || self.half_of_shift_taken {
            self.half_of_shift_taken = false;
            if !self.reported_too_deep() {
                self.tolerate_instead_of("a type parameter, `,` or `>`");
            }
            self.position = start.position;
            match self.find_closing_angle() {
                Some(close) => self.position = close + 1,
                None => self.skip_to(kinds![]),
            }
        }
        parameters.into_bump_slice()
    }

    fn type_parameter(&mut self) -> Attempt<TypeParameter<'a>> {
        let name = self.name("a type parameter")?;
        let mut bounds = self.list(0);
        let mut more = self.eat(Colon);
        while more {
            bounds.push(self.strict_annotation()?);
            more = self.eat(Plus);
        }
        if !matches!(self.kind(), Comma | Greater | ShiftRight) {
            return self.fail("`,` or `>`");
        }
        Ok(TypeParameter {
            name,
            bounds: bounds.into_bump_slice(),
            span: name.span.to(self.gap()),
        })
    }

    /// The `<A, B>` of `f<A, B>(..)` or `Pair<A, B> { .. }`. `None` if the `<` at hand compares.
    pub(super) fn type_arguments(&mut self) -> Option<&'a [Annotation<'a>]> {
        let mut depth = 0;
        let length = self.tokens[self.position..].iter().position(|token| {
            depth += angle_change(token.kind);
            !(1..=MOST_ANGLES_IN_AN_EXPRESSION).contains(&depth)
                || kinds![AndAnd, OrOr, End].contains(token.kind)
        })?;
        if depth != 0 || length == 1 || !matches!(self.peek(length + 1), OpenParen | OpenBrace) {
            return None;
        }
        let start = self.checkpoint();
        let close = start.position + length;
        let mut arguments = self.list(2);
        let listed = self.within(close + 1, |parser| {
            parser.in_angles(|parser| {
                parser
                    .strict_annotation()
                    .map(|argument| arguments.push(argument))
            })
        });
        if listed.is_err() {
            self.rewind(start);
            self.advance();
            let span = self.span_of(self.position, close);
            let malformed = self.malformed_type(close);
            arguments.clear();
            arguments.push(self.annotation(malformed, span, &[]));
            self.advance();
        }
        Some(arguments.into_bump_slice())
    }
}
