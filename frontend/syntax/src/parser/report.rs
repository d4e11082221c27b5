//! The parser's diagnostics: their codes, severities and words.

use super::habits::instead_of_declaration;
use super::region::Checkpoint;
use super::{Fault, Parser, Place};
use crate::lexer::TokenKind;
use crate::{Diagnostic, MAX_HEIGHT, MAX_NESTING, Producer, Related, Severity, Span};

/// A limit of ours was passed.
const LIMIT: &str = "D0201";
/// The grammar forbids it, but `sfn` builds it.
const TOLERATED: &str = "D0202";
/// The grammar forbids it and `sfn` cannot build it, though `sfn check` does not say so.
const UNBUILDABLE: &str = "D0203";

/// Past this many diagnostics warnings are dropped, and past twice as many errors are too.
const MOST_WARNINGS: usize = 500;

const REMOVED_BLOCKS: [&str; 4] = ["model", "prompt", "tool", "pipeline"];

pub(super) fn too_large() -> Diagnostic {
    Diagnostic::error(LIMIT, Producer::Parse, "this source is larger than 4 GiB")
}

/// Source text, short enough for a message.
pub(super) fn quoted(text: &str) -> String {
    if let Some(invisible) = text.chars().next().filter(|&it| is_invisible(it)) {
        return format!("the invisible character U+{:04X}", u32::from(invisible));
    }
    let start = &text[..text.floor_char_boundary(40)];
    let line = start.lines().next().unwrap_or_default();
    match line.len() {
        0 => "the end of the file".to_owned(),
        length if length < text.len() => format!("`{line}...`"),
        _ => format!("`{line}`"),
    }
}

/// Such as the no-break and zero-width spaces that come with text pasted from a page.
fn is_invisible(character: char) -> bool {
    character.is_whitespace()
        || character.is_control()
        || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

impl Parser<'_> {
    pub(super) fn into_diagnostics(mut self) -> Vec<Diagnostic> {
        if let Some(at) = self.gave_up_at {
            self.diagnostics
                .retain(|earlier| earlier.span.is_some_and(|span| span.end <= at.start));
            let diagnostic = Diagnostic::error(
                LIMIT,
                Producer::Parse,
                "the brackets of this file are too tangled to read on",
            );
            self.diagnostics.push(
                diagnostic
                    .at(at)
                    .with_help("fix the errors before this point, and check again"),
            );
        }
        self.diagnostics
            .sort_by_key(|diagnostic| diagnostic.span.map(|span| span.start));
        self.diagnostics
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        let most = if diagnostic.is_error() {
            2 * MOST_WARNINGS
        } else {
            MOST_WARNINGS
        };
        if self.diagnostics.len() < most {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Reports an error of `sfn`'s, which it notices in places up to `noticed`.
    fn reject(&mut self, noticed: Place, diagnostic: Diagnostic) {
        if self.place <= noticed {
            return self.report(diagnostic);
        }
        self.report(
            Diagnostic {
                code: TOLERATED.into(),
                producer: Producer::Parse,
                ..diagnostic
            }
            .with_severity(Severity::Warning),
        );
    }

    #[cold]
    pub(super) fn tolerate(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::warning(TOLERATED, Producer::Parse, message).at(span));
    }

    /// Warns that `what` should stand at the token in hand.
    #[cold]
    pub(super) fn tolerate_instead_of(&mut self, what: &str) {
        self.tolerate(self.span(), self.expected(what, self.span()));
    }

    /// Takes `symbol`, or else warns that it is missing.
    #[inline]
    pub(super) fn eat_or_tolerate(&mut self, kind: TokenKind, symbol: &str) {
        if !self.eat(kind) {
            self.tolerate_missing(symbol);
        }
    }

    #[cold]
    pub(super) fn tolerate_missing(&mut self, symbol: &str) {
        let message = self.expected(&format!("`{symbol}`"), self.span());
        let diagnostic = Diagnostic::warning(TOLERATED, Producer::Parse, message).at(self.gap());
        self.report(diagnostic.with_edit(format!("add `{symbol}`"), self.gap(), symbol));
    }

    /// Warns that the tokens from `first` to here play no part in the program.
    #[cold]
    pub(super) fn tolerate_skipped(&mut self, first: usize, what: &str) {
        let message = self.expected(what, self.tokens[first].span);
        let skipped = self.span_from(first);
        let mut diagnostic = Diagnostic::warning(TOLERATED, Producer::Parse, message)
            .at(skipped)
            .with_label("`sfn` ignores this");
        if skipped.text(self.text).contains('\n') {
            diagnostic =
                diagnostic.with_related(self.tokens[self.position - 1].span, "and all up to here");
        }
        self.report(diagnostic);
    }

    #[cold]
    pub(super) fn unbuildable(&mut self, span: Span, message: &str, help: &str) {
        self.reject(
            Place::Lambda,
            Diagnostic::error(UNBUILDABLE, Producer::Parse, message)
                .at(span)
                .with_help(help),
        );
    }

    /// Reports a `${ .. }` that holds no expression, in place of all from `reported` on.
    #[cold]
    pub(super) fn malformed_hole(&mut self, reported: usize, hole: Span) {
        if self.diagnostics[reported..]
            .iter()
            .any(Diagnostic::is_error)
        {
            return;
        }
        self.diagnostics.truncate(reported);
        let opener = Span::new(hole.start - 2, hole.start - 2);
        let diagnostic = Diagnostic::error(
            UNBUILDABLE,
            Producer::Parse,
            "this interpolation is not an expression",
        )
        .at(hole);
        self.reject(
            Place::Lambda,
            diagnostic.with_edit("write `\\${` if it is meant as text", opener, "\\"),
        );
    }

    /// Reports that the limit of nesting was passed, if that is the fault.
    pub(super) fn reported_too_deep(&mut self) -> bool {
        let Some(Fault::TooDeep(at)) = self.fault else {
            return false;
        };
        self.fault = None;
        let help = format!(
            "constructs may nest {MAX_NESTING} deep and chains may have {MAX_HEIGHT} links; move a part into a variable or a function"
        );
        self.report(
            Diagnostic::error(LIMIT, Producer::Parse, "this code is nested too deeply")
                .at(at)
                .with_help(help),
        );
        true
    }

    /// Reports a declaration that is left out of the tree, in place of all that was found in it.
    #[cold]
    pub(super) fn abandon(
        &mut self,
        start: Checkpoint,
        code: &'static str,
        message: String,
        cause: Option<Related>,
    ) {
        self.diagnostics.truncate(start.diagnostics);
        let producer = if self.place == Place::TopLevel {
            Producer::Parse
        } else {
            Producer::Typecheck
        };
        let diagnostic =
            Diagnostic::error(code, producer, message).at(self.tokens[start.position].span);
        self.reject(
            Place::Body,
            Diagnostic {
                related: cause,
                ..diagnostic
            },
        );
    }

    /// The token in hand, as the cause of an error that is reported further up.
    pub(super) fn cause_here(&self, what: &str) -> Option<Related> {
        Some(Related {
            span: self.span(),
            label: self.expected(what, self.span()),
        })
    }

    /// Skips and reports an item or a statement that could not be parsed from `start`.
    #[cold]
    pub(super) fn unreadable(&mut self, start: Checkpoint) {
        self.rewind(start);
        let first = self.span();
        self.skip_unreadable();
        if self.reported_too_deep() {
            return;
        }
        let word = first.text(self.text);
        let cause = self
            .unclosed_bracket(start.position)
            .or(self.take_cause())
            .filter(|cause| cause.span != first);
        let removed =
            REMOVED_BLOCKS.contains(&word) && self.text[first.end as usize..].starts_with(' ');
        if self.place == Place::TopLevel {
            self.abandon(start, "E0500", self.expected("a declaration", first), cause);
            if let Some(reported) = self.diagnostics.get_mut(start.diagnostics) {
                reported.help = instead_of_declaration(word).map(str::to_owned);
            }
        } else if !removed {
            let message = match cause {
                Some(_) => format!("this {} statement is incomplete", quoted(word)),
                None => self.expected("a statement", first),
            };
            self.abandon(start, "E0819", message, cause);
        }
        if removed {
            let message = format!("`{word}` blocks are no longer part of the language");
            let diagnostic = Diagnostic::error("E0410", Producer::Typecheck, message).at(first);
            self.reject(
                Place::Body,
                diagnostic
                    .with_help("write a function, with the effect `![model]` if it calls a model"),
            );
        }
    }

    /// Reports a region that is not an expression.
    #[cold]
    pub(super) fn malformed_expression(&mut self, span: Span) {
        if self.reported_too_deep() {
            return;
        }
        let text = span.text(self.text);
        let error = |code, message: &str| Diagnostic::error(code, Producer::Typecheck, message);
        let diagnostic = if (text.starts_with("if ") || text.starts_with("if("))
            && text.contains('{')
        {
            error("E0834", "`if` is a statement, and has no value")
                .at(Span::new(span.start, span.start + 2))
                .with_suggestion("write `condition ? one : other`, or assign in each branch")
        } else if let Some((offset, byte)) = character_literal(text) {
            let literal = Span::new(span.start + offset, span.start + offset + 3);
            let diagnostic = error("E0835", "Sailfin has no character literals").with_suggestion(
                format!("write its byte value, `{byte}`, or a string in double quotes"),
            );
            if text.contains('\n') {
                diagnostic.at(span).with_related(literal, "this one")
            } else {
                diagnostic.at(literal)
            }
        } else {
            let mut diagnostic = error("E0818", "this expression is malformed").at(span);
            if let Some(Fault::Expected { found, .. }) = self.fault {
                diagnostic = self.with_likely_slip(diagnostic, found);
            }
            match self.take_cause() {
                Some(cause) if cause.span.start == span.start => diagnostic.with_label(cause.label),
                related => Diagnostic {
                    related,
                    ..diagnostic
                },
            }
        };
        self.fault = None;
        self.reject(Place::Lambda, diagnostic);
    }

    #[cold]
    pub(super) fn typed_spawn(&mut self, keyword: Span) {
        let diagnostic =
            Diagnostic::error("E0816", Producer::Typecheck, "`spawn` takes no type").at(keyword);
        self.reject(
            Place::Lambda,
            diagnostic.with_help("write `spawn task`: the type comes from what the task returns"),
        );
    }

    fn take_cause(&mut self) -> Option<Related> {
        match self.fault.take()? {
            Fault::Expected { what, found } => Some(Related {
                span: found,
                label: self.expected(what, found),
            }),
            Fault::TooDeep(_) => None,
        }
    }

    fn expected(&self, what: &str, found: Span) -> String {
        format!("expected {what}, found {}", quoted(found.text(self.text)))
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
