//! Lists in angle brackets: type parameters and type arguments.

use super::region::angle_change;
use super::{ParseResult, Parser};
use crate::Expected;
use crate::ast::{Annotation, TypeParameter};
use crate::lexer::TokenKind::*;
use crate::lexer::kinds;

/// Bounds the look ahead that tells `f<T>(x)` from a comparison.
const MOST_ANGLES_IN_AN_EXPRESSION: i32 = 32;

impl<'a> Parser<'a> {
    /// `<element, element>`, where a `>>` closes two such lists.
    pub(super) fn in_angles(
        &mut self,
        mut element: impl FnMut(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<()> {
        self.advance();
        element(self)?;
        while self.eat(Comma) && !matches!(self.kind(), Greater | ShiftRight) {
            element(self)?;
        }
        if !self.at(ShiftRight) {
            return self.expect_end_of_list(Greater);
        }
        if self.half_of_shift_taken {
            self.advance();
        } else {
            self.split_shifts.push(self.span().start);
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
                self.report_unexpected(Expected::TypeParameterOrEnd);
            }
            self.position = start.position;
            match self.find_closing_angle() {
                Some(close) => self.position = close + 1,
                None => self.skip_to(kinds![]),
            }
            let rest = self.span_from(start.position);
            parameters.retain(|it| rest.covers(it.span));
            let kept_end = parameters.last().map_or(rest.start, |it| it.span.end);
            let earlier = self.skipped[start.skipped..].partition_point(|it| it.end <= kept_end);
            self.skipped.truncate(start.skipped + earlier);
            let skipped =
                (start.position..self.position).find(|&it| self.tokens[it].span.start >= kept_end);
            self.mark_skipped(skipped.unwrap_or(self.position));
        }
        parameters.into_bump_slice()
    }

    fn type_parameter(&mut self) -> ParseResult<TypeParameter<'a>> {
        let name = self.name(Expected::TypeParameter)?;
        let mut bounds = self.list(0);
        let mut more = self.eat(Colon);
        while more {
            bounds.push(self.strict_annotation()?);
            more = self.eat(Plus);
        }
        if !matches!(self.kind(), Comma | Greater | ShiftRight) {
            self.missing(Expected::Either(Comma, Greater))?;
        }
        // The last bound may end in the middle of a `>>`.
        let end = bounds
            .last()
            .map_or(self.gap(), |bound| bound.span.to(self.gap()));
        Ok(TypeParameter {
            name,
            bounds: bounds.into_bump_slice(),
            span: name.span.to(end),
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
