//! Guesses at the mistake behind an error that is reported far from it.

use super::Parser;
use super::region::Checkpoint;
use crate::lexer::TokenKind::*;
use crate::{Cause, CauseKind, Span};

const LONGEST_LINE: usize = 200;

impl Parser<'_> {
    /// The innermost `(` or `[` between `first` and here that is left open.
    pub(super) fn unclosed_bracket(&self, first: usize) -> Option<Cause> {
        let mut open = Vec::new();
        for token in &self.tokens[first..self.position] {
            match token.kind {
                OpenParen | OpenBracket => open.push(token.span),
                CloseParen | CloseBracket => _ = open.pop(),
                _ => {}
            }
        }
        open.pop().map(|span| Cause {
            kind: CauseKind::UnclosedBracket,
            span,
        })
    }

    /// Why the body that was begun after `start` ran to the end of the file: the first sign of trouble.
    pub(super) fn why_unclosed(&mut self, start: Checkpoint, body: Span) -> Cause {
        self.spend(self.position - start.position);
        let mut errors = self.errors[start.errors..].iter();
        let inner_error = errors.find(|it| it.kind.is_fatal()).map(|error| {
            let cause = error.cause.unwrap_or(Cause {
                kind: CauseKind::FirstError,
                span: error.span,
            });
            (self.end_of_line(cause.span.start), cause)
        });
        let signs = [self.odd_layout(start.position), inner_error];
        let first_sign = signs.into_iter().flatten().min_by_key(|sign| sign.0);
        let brace = Cause {
            kind: CauseKind::UnclosedBracket,
            span: Span::new(body.start, body.start + 1),
        };
        first_sign.map_or(brace, |sign| sign.1)
    }

    /// The first string that spans lines, or `{` whose `}` is indented less than its statement,
    /// with the offset at which that shows.
    pub(super) fn odd_layout(&self, first: usize) -> Option<(u32, Cause)> {
        let mut open = Vec::new();
        let mut indentation = 0;
        let mut starts_statement = true;
        for (index, token) in (first..).zip(&self.tokens[first..self.position]) {
            let own_indentation = self.indentation(index);
            if starts_statement {
                indentation = own_indentation.unwrap_or(indentation);
            }
            starts_statement = matches!(token.kind, Semicolon | OpenBrace | CloseBrace);
            let suspect = match token.kind {
                OpenBrace => {
                    open.push((token.span, indentation));
                    None
                }
                CloseBrace => open.pop().and_then(|(brace, expected)| {
                    indentation = expected;
                    (own_indentation? < expected)
                        .then_some((brace, CauseKind::UnclosedByIndentation))
                }),
                String | Template if token.span.text(self.text).contains('\n') => {
                    Some((token.span, CauseKind::StringPastEndOfLine))
                }
                _ => None,
            };
            if let Some((span, kind)) = suspect {
                return Some((token.span.start, Cause { kind, span }));
            }
        }
        None
    }

    /// An error shows there, so that a string left open on its line comes before it.
    fn end_of_line(&self, offset: u32) -> u32 {
        let rest = &self.text.as_bytes()[offset as usize..];
        offset
            + rest
                .iter()
                .take(LONGEST_LINE)
                .take_while(|it| **it != b'\n')
                .count() as u32
    }
}
