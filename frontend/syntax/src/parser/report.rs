//! Records errors, the text that they spoil and the tokens that are skipped for them.

use super::region::Checkpoint;
use super::{Failure, Parser, advice};
use crate::lexer::TokenKind;
use crate::{Cause, CauseKind, Context, ErrorKind, Expected, Fix, Span, SyntaxError};

/// Bounds the memory that the errors of a text can take.
const FUEL_FOR_AN_ERROR: usize = 64;

const REMOVED_BLOCKS: [&str; 4] = ["model", "prompt", "tool", "pipeline"];

impl Parser<'_> {
    pub(super) fn error(&self, kind: ErrorKind, span: Span) -> SyntaxError {
        SyntaxError::new(kind, span, self.context)
    }

    #[cold]
    pub(super) fn push_error(&mut self, error: SyntaxError) {
        self.spend(FUEL_FOR_AN_ERROR);
        self.errors.push(error);
        if self.is_recovering() {
            self.mark_recovered(self.position.saturating_sub(1));
        }
    }

    #[cold]
    pub(super) fn report(&mut self, kind: ErrorKind, span: Span) {
        self.push_error(self.error(kind, span));
    }

    #[cold]
    pub(super) fn report_with_help(&mut self, kind: ErrorKind, span: Span, help: &'static str) {
        self.push_error(SyntaxError {
            help: Some(help),
            ..self.error(kind, span)
        });
    }

    /// Notes that the tokens from `first` to here have no sure reading.
    pub(super) fn mark_recovered(&mut self, first: usize) {
        self.recovered.push(self.span_from(first));
    }

    /// Notes that the tokens from `first` to here belong to no node but an error node.
    pub(super) fn mark_skipped(&mut self, first: usize) {
        if first < self.position {
            self.skipped.push(self.span_from(first));
            if self.is_recovering() {
                self.mark_recovered(first);
            }
        }
    }

    /// Leaves the tokens up to `end` to an error node.
    pub(super) fn skip_until(&mut self, end: usize) {
        let first = std::mem::replace(&mut self.position, end);
        self.mark_skipped(first);
    }

    /// Reports that something else should stand at the token in hand.
    #[cold]
    pub(super) fn report_unexpected(&mut self, expected: Expected) {
        self.report(ErrorKind::Unexpected(expected), self.span());
    }

    #[inline]
    pub(super) fn eat_or_report(&mut self, token: TokenKind) {
        if !self.eat(token) {
            self.report_missing(token);
        }
    }

    #[cold]
    pub(super) fn report_missing(&mut self, token: TokenKind) {
        let (found, gap) = (self.span(), self.gap());
        self.push_error(SyntaxError {
            fix: Some(Fix::AddToken(token, gap.end)),
            ..self.error(ErrorKind::Missing { token, found }, gap)
        });
    }

    /// Reports the tokens from `first` to here, and leaves them to an error node.
    #[cold]
    pub(super) fn report_skipped(&mut self, first: usize, expected: Expected) {
        self.mark_skipped(first);
        let kind = ErrorKind::Skipped {
            expected,
            first: self.tokens[first].span,
            last: self.tokens[self.position - 1].span,
        };
        self.report(kind, self.span_from(first));
    }

    /// Reports and skips the token in hand, with its partner if it opens a bracket.
    #[cold]
    pub(super) fn skip_unexpected(&mut self, expected: Expected) {
        let first = self.position;
        self.skip_token_tree();
        self.report_skipped(first, expected);
    }

    /// Reports that the limit of nesting was passed, if that is the failure.
    pub(super) fn reported_too_deep(&mut self) -> bool {
        let Some(Failure::TooDeep(at)) = self.failure else {
            return false;
        };
        self.failure = None;
        self.report(ErrorKind::TooDeep, at);
        true
    }

    /// Reports that all from `start` to here has no reading, in place of what was found in it.
    #[cold]
    pub(super) fn abandon(&mut self, start: Checkpoint, kind: ErrorKind, cause: Option<Cause>) {
        self.forget_since(start);
        self.mark_recovered(start.position);
        let first = self.tokens[start.position].span;
        let help = match kind {
            ErrorKind::MalformedDeclaration => {
                advice::instead_of_declaration(first.text(self.text))
            }
            ErrorKind::RemovedBlock => {
                Some("write a function, with the effect `![model]` if it calls a model")
            }
            _ => None,
        };
        self.push_error(SyntaxError {
            cause,
            help,
            ..self.error(kind, first)
        });
    }

    /// The token in hand, as the cause of an error that is reported further up.
    pub(super) fn cause_here(&self, expected: Expected) -> Option<Cause> {
        Some(Cause {
            kind: CauseKind::Unexpected(expected),
            span: self.span(),
        })
    }

    /// Skips and reports a declaration or a statement that could not be parsed from `start`.
    #[cold]
    pub(super) fn skip_malformed(&mut self, start: Checkpoint) {
        self.rewind(start);
        let first = self.span();
        self.skip_statement();
        if self.reported_too_deep() {
            return self.mark_recovered(start.position);
        }
        let cause = self.unclosed_bracket(start.position).or(self.take_cause());
        let is_removed = REMOVED_BLOCKS.contains(&first.text(self.text))
            && self.text[first.end as usize..].starts_with(' ');
        let kind = match self.context {
            _ if is_removed => ErrorKind::RemovedBlock,
            Context::TopLevel => ErrorKind::MalformedDeclaration,
            _ => ErrorKind::MalformedStatement,
        };
        self.abandon(start, kind, cause.filter(|cause| cause.span != first));
    }

    /// Reports that the tokens from `first` to here are not an expression.
    #[cold]
    pub(super) fn report_malformed_expression(&mut self, first: usize) {
        self.mark_recovered(first);
        if self.reported_too_deep() {
            return;
        }
        let span = self.span_from(first);
        let (text, cause) = (span.text(self.text), self.take_cause());
        if (text.starts_with("if ") || text.starts_with("if(")) && text.contains('{') {
            return self.report(ErrorKind::IfAsValue, self.tokens[first].span);
        }
        if let Some((offset, byte)) = character_literal(text) {
            let literal = Span::new(span.start + offset, span.start + offset + 3);
            return self.report(
                ErrorKind::CharacterLiteral {
                    byte,
                    expression: span,
                },
                literal,
            );
        }
        let error = SyntaxError {
            cause,
            ..self.error(ErrorKind::MalformedExpression, span)
        };
        self.push_error(self.with_advice(error));
    }

    fn take_cause(&mut self) -> Option<Cause> {
        match self.failure.take()? {
            Failure::Unexpected { expected, found } => Some(Cause {
                kind: CauseKind::Unexpected(expected),
                span: found,
            }),
            Failure::TooDeep(_) => None,
        }
    }
}

/// The offset and the byte of `'x'`, if the first apostrophe opens one.
fn character_literal(text: &str) -> Option<(u32, u8)> {
    let open = text.find('\'')?;
    match text.as_bytes()[open..] {
        [_, byte, b'\'', ..] => Some((open as u32, byte)),
        _ => None,
    }
}
