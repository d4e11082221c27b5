//! Guesses at the slip behind an error that is reported far from it.

use super::Parser;
use super::region::Checkpoint;
use crate::lexer::TokenKind::*;
use crate::{Related, Span};

const LONGEST_LINE: usize = 200;

impl Parser<'_> {
    /// The innermost `(` or `[` between `first` and here that is left open.
    pub(super) fn unclosed_bracket(&self, first: usize) -> Option<Related> {
        let mut open = Vec::new();
        for token in &self.tokens[first..self.position] {
            match token.kind {
                OpenParen | OpenBracket => open.push(token.span),
                CloseParen | CloseBracket => _ = open.pop(),
                _ => {}
            }
        }
        open.pop().map(|span| Related {
            span,
            label: "this is never closed".to_owned(),
        })
    }

    /// Why the body that was begun after `start` ran to the end of the file: the first sign of trouble.
    pub(super) fn why_unclosed(&mut self, start: Checkpoint, body: Span) -> Related {
        self.spend(self.position - start.position);
        let inner_error = self.diagnostics[start.diagnostics..]
            .iter()
            .find(|it| it.is_error())
            .and_then(|error| {
                let own = || {
                    Some(Related {
                        span: error.span?,
                        label: error.message.clone(),
                    })
                };
                error
                    .related
                    .clone()
                    .or_else(own)
                    .map(|cause| (self.end_of_line(cause.span.start), cause))
            });
        let first_sign = [self.odd_layout(start.position), inner_error]
            .into_iter()
            .flatten()
            .min_by_key(|sign| sign.0);
        first_sign.map_or_else(
            || Related {
                span: Span::new(body.start, body.start + 1),
                label: "this is never closed".to_owned(),
            },
            |sign| sign.1,
        )
    }

    /// The first string that spans lines, or `{` whose `}` is indented less than its statement,
    /// with the offset at which that shows.
    fn odd_layout(&self, first: usize) -> Option<(u32, Related)> {
        let mut open = Vec::new();
        let mut indentation = 0;
        let mut starts_statement = true;
        for token in &self.tokens[first..self.position] {
            let own_indentation = self.indentation(token.span);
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
                        .then_some((brace, "by the indentation, this is not closed"))
                }),
                String | Template if token.span.text(self.text).contains('\n') => {
                    Some((token.span, "this string runs past the end of its line"))
                }
                _ => None,
            };
            if let Some((span, label)) = suspect {
                return Some((
                    token.span.start,
                    Related {
                        span,
                        label: label.to_owned(),
                    },
                ));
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

    /// How far a token is indented, if it is the first of its line.
    fn indentation(&self, token: Span) -> Option<usize> {
        let before = &self.text[..token.start as usize];
        let line_start = before.trim_end_matches([' ', '\t']);
        (line_start.is_empty() || line_start.ends_with('\n'))
            .then_some(before.len() - line_start.len())
    }
}
