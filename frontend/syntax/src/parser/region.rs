//! Finds where a construct ends from its delimiters, and confines parsing to that region.
//!
//! All looking ahead and going back is paid for from one supply of fuel that grows with the text, so
//! that no input makes parsing take more than linear time.

use super::Parser;
use crate::lexer::TokenKind::{self, *};
use crate::lexer::{KindSet, kinds};

/// Real code spends under one step a byte.
pub(super) fn fuel_for(text_length: usize) -> u64 {
    16 * text_length as u64 + 20_000_000
}

/// Whether `<` and `>` are brackets in a region.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Angles {
    Compare,
    Nest,
    /// They nest, but `>>` closes nothing.
    NestSingly,
}

impl Parser<'_> {
    /// The first of `stops` that is outside all brackets, or else the end.
    #[inline]
    pub(super) fn find(&mut self, stops: KindSet) -> usize {
        self.find_with(Angles::Compare, stops)
    }

    /// Each sort of bracket is counted alone, and one that closes nothing is passed over.
    #[inline(always)]
    pub(super) fn find_with(&mut self, angles: Angles, stops: KindSet) -> usize {
        if self.is_recovering() {
            return self.find_past_unclosed(angles, stops);
        }
        let mut open = [0u32; 4];
        self.find_where(|kind| {
            if open == [0; 4] && stops.contains(kind) {
                return true;
            }
            let (sort, change) = match kind {
                OpenParen => (0, 1),
                CloseParen => (0, -1),
                OpenBrace => (1, 1),
                CloseBrace => (1, -1),
                OpenBracket => (2, 1),
                CloseBracket => (2, -1),
                Less if angles != Angles::Compare => (3, 1),
                Greater if angles != Angles::Compare => (3, -1),
                ShiftRight if angles == Angles::Nest => (3, -2),
                _ => return false,
            };
            open[sort] = open[sort].saturating_add_signed(change);
            false
        })
    }

    /// For a second reading, in which a bracket that is never closed hides nothing.
    #[cold]
    fn find_past_unclosed(&mut self, angles: Angles, stops: KindSet) -> usize {
        let first = self.position;
        let mut open_angles = 0;
        while !self.at(End) && (open_angles > 0 || !stops.contains(self.kind())) {
            if angles != Angles::Compare {
                open_angles = (open_angles + angle_change(self.kind())).max(0);
            }
            self.skip_token_tree();
        }
        std::mem::replace(&mut self.position, first)
    }

    /// Skips a pair of brackets with all that is in it, or else one token.
    pub(super) fn skip_token_tree(&mut self) {
        let open = self.kind();
        let partner = match open {
            OpenParen => self.find_partner(open, CloseParen),
            OpenBracket => self.find_partner(open, CloseBracket),
            OpenBrace => self.find_partner(open, CloseBrace),
            _ => None,
        };
        self.position = partner.unwrap_or(self.position);
        self.advance();
        self.spend(1);
    }

    /// The first token from here that `stops` accepts, or else the end.
    #[inline(always)]
    pub(super) fn find_where(&mut self, mut stops: impl FnMut(TokenKind) -> bool) -> usize {
        let ahead = &self.tokens[self.position..];
        let distance = ahead
            .iter()
            .position(|token| token.kind == End || stops(token.kind))
            .unwrap_or(0);
        self.spend(distance);
        self.position + distance
    }

    /// The `close` that matches the `open` at hand, counting no other brackets.
    pub(super) fn find_partner(&mut self, open: TokenKind, close: TokenKind) -> Option<usize> {
        let mut depth = 0;
        self.find_closing(|kind| {
            depth += i32::from(kind == open) - i32::from(kind == close);
            depth <= 0
        })
    }

    /// The `>` or `>>` that closes the `<` at hand.
    pub(super) fn find_closing_angle(&mut self) -> Option<usize> {
        let mut depth = 0;
        self.find_closing(|kind| {
            depth += angle_change(kind);
            depth <= 0
        })
    }

    fn find_closing(&mut self, closes: impl FnMut(TokenKind) -> bool) -> Option<usize> {
        let found = self.find_where(closes);
        (self.tokens[found].kind != End).then_some(found)
    }

    pub(super) fn skip_to(&mut self, stops: KindSet) {
        self.position = self.find_where(|kind| stops.contains(kind));
    }

    /// Skips the braces at hand, and says whether they were closed.
    pub(super) fn skip_braces(&mut self) -> bool {
        let close = self.find_partner(OpenBrace, CloseBrace);
        match close {
            Some(close) => self.position = close + 1,
            None => self.skip_to(kinds![]),
        }
        close.is_some()
    }

    /// Skips through a `;` outside braces, or a `}` that leaves none open.
    pub(super) fn skip_statement(&mut self) {
        let mut depth = 0;
        self.position = self.find_where(|kind| {
            depth += i32::from(kind == OpenBrace) - i32::from(kind == CloseBrace);
            depth <= 0 && matches!(kind, Semicolon | CloseBrace)
        });
        self.advance();
    }

    /// Like [`Parser::before`], and then moves to `end`.
    #[inline]
    pub(super) fn within<T>(&mut self, end: usize, parse: impl FnOnce(&mut Self) -> T) -> T {
        let result = self.before(end, parse);
        self.position = end;
        result
    }

    /// Runs `parse` with the token at `end` standing in for the end of the text.
    #[inline]
    pub(super) fn before<T>(&mut self, end: usize, parse: impl FnOnce(&mut Self) -> T) -> T {
        let hidden = std::mem::replace(&mut self.tokens[end].kind, End);
        let result = parse(self);
        self.tokens[end].kind = hidden;
        result
    }

    /// Parses each non-empty stretch between separators, up to `end`. `parse` is given its end.
    pub(super) fn separated(
        &mut self,
        end: usize,
        angles: Angles,
        mut parse: impl FnMut(&mut Self, usize),
    ) {
        self.within(end, |parser| {
            while !parser.at(End) {
                let comma = parser.find_with(angles, kinds![Comma]);
                if comma > parser.position {
                    parse(parser, comma);
                    parser.skip_until(comma);
                }
                parser.advance();
            }
        });
    }

    #[inline]
    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            position: self.position,
            errors: self.errors.len(),
            recovered: self.recovered.len(),
            skipped: self.skipped.len(),
        }
    }

    /// Goes back, and forgets what has been reported since.
    #[cold]
    pub(super) fn rewind(&mut self, to: Checkpoint) {
        self.spend(self.position.saturating_sub(to.position));
        self.position = to.position;
        self.half_of_shift_taken = false;
        self.forget_since(to);
    }

    pub(super) fn forget_since(&mut self, checkpoint: Checkpoint) {
        self.errors.truncate(checkpoint.errors);
        self.recovered.truncate(checkpoint.recovered);
        self.skipped.truncate(checkpoint.skipped);
    }

    #[inline]
    pub(super) fn spend(&mut self, steps: usize) {
        match self.fuel.checked_sub(steps as u64) {
            Some(left) => self.fuel = left,
            None => self.give_up(),
        }
    }

    /// Makes the end of the text come at once, wherever the open constructs resume.
    #[cold]
    fn give_up(&mut self) {
        if self.gave_up_at.is_none() {
            self.gave_up_at = Some(self.span());
            self.tokens.iter_mut().for_each(|token| token.kind = End);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    pub position: usize,
    pub errors: usize,
    pub recovered: usize,
    pub skipped: usize,
}

pub(super) fn angle_change(kind: TokenKind) -> i32 {
    match kind {
        Less => 1,
        Greater => -1,
        ShiftRight => -2,
        _ => 0,
    }
}
