//! The second reading of a declaration that has lost code to an error, or has taken in the next one.

use super::region::Checkpoint;
use super::{List, ParseResult, Parser};
use crate::ast::{Expr, ExprKind, Flaw, Item, ItemKind};
use crate::lexer::TokenKind::End;
use crate::{Cause, CauseKind, Context, ErrorKind, Expected, FlawedText, Span, SyntaxError};

/// A token that is parsed again costs memory too, where a search costs only time.
const FUEL_FOR_REREADING_A_TOKEN: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Recovery {
    /// A first reading, in which a construct fails at its first error.
    Off,
    /// The first reading found the end of the declaration, so its braces can be trusted.
    WithinBraces,
    /// A brace may be missing, so indentation has the last word.
    ByLayout,
}

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn is_recovering(&self) -> bool {
        self.recovery != Recovery::Off
    }

    pub(super) fn with_recovery<T>(
        &mut self,
        recovery: Recovery,
        parse: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.recovery, recovery);
        let result = parse(self);
        self.recovery = outer;
        result
    }

    /// Adds the items for all from `start`, whose first reading has just given `item` and errors.
    #[cold]
    pub(super) fn recover(
        &mut self,
        start: Checkpoint,
        item: Item<'a>,
        items: &mut List<'a, Item<'a>>,
    ) {
        let mut end = std::mem::replace(&mut self.position, start.position);
        let mut margin = self.indentation(0).unwrap_or(0);
        if self.at_declaration() {
            margin = margin.max(self.indentation(self.position).unwrap_or(0));
        }
        let mut next = self.find_next_declaration(margin);
        let further = self.read_on(start, end, next, margin);
        end = further.unwrap_or(end);
        let runaway_string = self.close_runaway_string(end.min(next));
        if runaway_string.is_some() {
            next = self.find_next_declaration(margin);
            end = self.tokens.len() - 1;
        }
        let overruns = next < end || runaway_string.is_some();
        let is_derailed = overruns || further.is_some() || matches!(item.kind, ItemKind::Error);
        let is_too_deep = self.errors[start.errors..]
            .iter()
            .any(|it| it.kind == ErrorKind::TooDeep);
        if !is_derailed && (self.recovered.len() == start.recovered || is_too_deep) {
            self.position = end;
            return items.push(item);
        }

        self.spend((end - start.position) * FUEL_FOR_REREADING_A_TOKEN);
        let mut errors = self.errors.split_off(start.errors);
        self.skipped.truncate(start.skipped);
        if is_derailed {
            self.recovered.truncate(start.recovered);
            self.reread(Recovery::ByLayout, end.min(next), next, margin, items);
            self.mark_recovered(start.position);
        } else {
            self.reread(Recovery::WithinBraces, end, end, margin, items);
        }
        if overruns {
            self.explain_overrun(start, runaway_string, &mut errors);
        }
        self.errors.truncate(start.errors);
        self.errors.append(&mut errors);
    }

    /// `items` are those that all from `start` has become.
    #[cold]
    pub(super) fn note_flaw(&mut self, start: Checkpoint, items: &mut [Item<'a>]) {
        let errors = self.errors.get(start.errors..).unwrap_or_default().to_vec();
        // A brace too few or too many in a body is reported outside it.
        let spoils_from = |error: &SyntaxError| match error.kind {
            ErrorKind::UnclosedFunction { .. } | ErrorKind::UnfinishedDeclaration => None,
            ErrorKind::MalformedDeclaration => Some(error.span.start),
            _ => is_outside_bodies(error).then_some(0),
        };
        let first_spoilt = errors.iter().filter_map(spoils_from).min();
        for item in items.iter_mut().filter(|it| it.flaw == Flaw::None) {
            let is_outside = first_spoilt.is_some_and(|it| it < item.span.end);
            item.flaw = match is_outside || item.is_incomplete {
                true => Flaw::OutsideBodies,
                false => Flaw::InBody,
            };
        }
        let span = self.span_from(start.position);
        self.flawed.push(FlawedText { span, errors });
    }

    /// A declaration that lacks a `{` ends early, at `end`, and leaves its rest before `next`.
    /// If so, goes on with the first reading until an error shows it, and says where that stops.
    fn read_on(
        &mut self,
        start: Checkpoint,
        end: usize,
        next: usize,
        margin: usize,
    ) -> Option<usize> {
        self.position = end;
        let ended = self.checkpoint();
        let mut unseen = start.errors;
        let mut further = None;
        if end < next && self.at_continuation(margin) {
            while further.is_none() {
                if self.errors[unseen..].iter().any(explains_itself) {
                    further = Some(self.position);
                } else if self.position < next && !self.at(End) {
                    unseen = self.errors.len();
                    self.item();
                } else {
                    self.rewind(ended);
                    break;
                }
            }
        }
        self.position = start.position;
        further
    }

    /// Reads items as far as `end`, and on to `limit` if the layout says that they go on.
    fn reread(
        &mut self,
        recovery: Recovery,
        end: usize,
        limit: usize,
        margin: usize,
        items: &mut List<'a, Item<'a>>,
    ) {
        let first = self.position;
        let goes_on = |parser: &Self| {
            !parser.at(End) && (parser.position < end || parser.at_continuation(margin))
        };
        let at_item =
            |parser: &mut Self| parser.at_declaration() && parser.line_indentation() <= margin;
        let read = |parser: &mut Self| {
            while parser.position == first && !parser.at(End) || goes_on(parser) {
                let start = parser.checkpoint();
                if parser.position == first || at_item(parser) {
                    let mut item = parser.item();
                    if !matches!(item.kind, ItemKind::Error) {
                        item.is_incomplete =
                            parser.errors[start.errors..].iter().any(is_outside_bodies);
                        items.push(item);
                        continue;
                    }
                    parser.rewind(start);
                }
                parser.skip_token_tree();
                while goes_on(parser) && !at_item(parser) {
                    parser.skip_token_tree();
                }
                parser.mark_recovered(start.position);
                items.push(error_item(parser.span_from(start.position)));
            }
        };
        self.with_recovery(recovery, |parser| parser.before(limit, read));
    }

    /// Leaves in `errors` what tells why the declaration that ends here ran on in its first reading.
    /// Past its true end, all errors but the first are echoes.
    fn explain_overrun(
        &mut self,
        start: Checkpoint,
        runaway_string: Option<Span>,
        errors: &mut Vec<SyntaxError>,
    ) {
        let end = runaway_string.unwrap_or(self.gap()).end;
        let first_fatal = errors.iter().copied().find(explains_itself);
        errors.retain(|it| it.span.start < end);
        if errors.iter().any(explains_itself) {
            return;
        }
        let string = runaway_string.map(|span| Cause {
            kind: CauseKind::StringPastEndOfLine,
            span,
        });
        let repair = self.errors.get(start.errors).copied();
        let by_layout = self.odd_layout(start.position).map(|sign| sign.1);
        let cause = string.or(by_layout).or(repair.map(as_cause));
        errors.retain(|it| it.kind.is_fatal());
        errors.push(match first_fatal {
            Some(echo) => SyntaxError {
                cause,
                help: None,
                fix: None,
                ..echo
            },
            None => SyntaxError {
                cause,
                fix: repair.and_then(|it| it.fix).filter(|_| string.is_none()),
                ..self.error(
                    ErrorKind::UnfinishedDeclaration,
                    self.tokens[start.position].span,
                )
            },
        });
    }

    /// Parses a statement, an arm or a member. A second reading keeps one that is sound as it is, and
    /// holds any other to its own lines.
    #[inline]
    pub(super) fn line_item<T>(
        &mut self,
        parse: impl Fn(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<T> {
        if self.is_recovering() {
            self.recover_line_item(&parse)
        } else {
            parse(self)
        }
    }

    #[cold]
    fn recover_line_item<T>(
        &mut self,
        parse: &dyn Fn(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<T> {
        let start = self.checkpoint();
        let indentation = self.line_indentation();
        let sound = self.with_recovery(Recovery::Off, parse);
        if sound.is_ok()
            && self.errors.len() == start.errors
            && !self.took_an_outer_brace(indentation)
        {
            return sound;
        }
        self.spend(self.position.saturating_sub(start.position) * FUEL_FOR_REREADING_A_TOKEN);
        self.rewind(start);
        self.failure = None;
        let end = self.find_end_by_layout(indentation);
        self.before(end, parse)
    }

    /// As much of an expression as stands before `end`. What is left of its last line is skipped.
    #[cold]
    pub(super) fn recover_expression(&mut self, end: usize) -> &'a Expr<'a> {
        self.before(end, |parser| {
            let (start, outer_height) = (parser.checkpoint(), parser.height);
            let expression = parser
                .expression()
                .ok()
                .filter(|_| parser.position > start.position);
            if expression.is_none() {
                parser.rewind(start);
                (parser.height, parser.failure) = (outer_height, None);
            }
            let rest = parser.position;
            while !parser.at(End)
                && !parser.at_statement_keyword()
                && (parser.position == start.position || !parser.at_line_start())
            {
                parser.skip_token_tree();
            }
            let Some(expression) = expression else {
                parser.report_unexpected(Expected::Expression);
                return parser.node(rest, ExprKind::Error);
            };
            if parser.position > rest {
                parser.report_skipped(rest, Expected::Operator);
            }
            expression
        })
    }
}

pub(super) fn error_item<'a>(span: Span) -> Item<'a> {
    Item {
        kind: ItemKind::Error,
        decorators: &[],
        exported: false,
        is_incomplete: false,
        flaw: Flaw::OutsideBodies,
        span,
    }
}

/// Whether the error is reason enough for all else that went wrong in its declaration.
fn explains_itself(error: &SyntaxError) -> bool {
    error.kind.is_fatal() && error.context <= Context::Body
}

fn is_outside_bodies(error: &SyntaxError) -> bool {
    error.kind != ErrorKind::UnclosedBody
        && matches!(error.context, Context::TopLevel | Context::Prototype)
}

fn as_cause(error: SyntaxError) -> Cause {
    let (kind, span) = match error.kind {
        ErrorKind::Missing { token, found } => {
            (CauseKind::Unexpected(Expected::Token(token)), found)
        }
        ErrorKind::Skipped {
            expected, first, ..
        } => (CauseKind::Unexpected(expected), first),
        ErrorKind::Unexpected(expected) => (CauseKind::Unexpected(expected), error.span),
        ErrorKind::UnclosedBody | ErrorKind::UnclosedMembers => {
            (CauseKind::UnclosedBracket, error.span)
        }
        _ => (CauseKind::FirstError, error.span),
    };
    Cause { kind, span }
}
