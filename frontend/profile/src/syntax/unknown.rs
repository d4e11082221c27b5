//! In a version that we do not know, a syntax error may be new syntax. Brackets still pair, and strings still end.

use sfnd_syntax::{
    CauseKind, Code, Diagnostic, ErrorKind, FlawedText, Parsed, Producer, SyntaxError, TokenKind,
    tokenize,
};

use crate::Dialect;

/// Given once for each declaration that is not checked, so that these can be counted.
pub const UNKNOWN_SYNTAX: Code = Code::new("D0205");

/// The declarations that may be in a syntax that we do not know. In source order.
pub fn unchecked<'p>(text: &str, parsed: &'p Parsed<'_>, dialect: Dialect) -> Vec<&'p FlawedText> {
    let flawed = parsed.flawed.iter().filter(|_| dialect == Dialect::Unknown);
    let may_be_valid = |it: &&FlawedText| {
        !it.errors.is_empty()
            && !it.errors.iter().any(is_lasting)
            && is_balanced(it.span.text(text))
    };
    flawed.filter(may_be_valid).collect()
}

fn is_lasting(error: &SyntaxError) -> bool {
    matches!(error.kind, ErrorKind::TooDeep | ErrorKind::TooTangled)
        || (error.cause).is_some_and(|it| it.kind == CauseKind::StringPastEndOfLine)
}

fn is_balanced(text: &str) -> bool {
    use TokenKind::*;
    let mut closers = Vec::new();
    for token in tokenize(text) {
        match token.kind {
            OpenParen => closers.push(CloseParen),
            OpenBracket => closers.push(CloseBracket),
            OpenBrace => closers.push(CloseBrace),
            CloseParen | CloseBracket | CloseBrace if closers.pop() != Some(token.kind) => {
                return false;
            }
            String | Template if !is_closed(token.span.text(text)) => return false,
            _ => {}
        }
    }
    closers.is_empty()
}

fn is_closed(string: &str) -> bool {
    let contents = string[1..].strip_suffix('"');
    contents.is_some_and(|it| (it.len() - it.trim_end_matches('\\').len()) % 2 == 0)
}

/// It says what the grammar wanted, since this may as well be a mistake.
pub(super) fn warning(text: &str, flawed: &FlawedText) -> Option<Diagnostic> {
    let error = flawed.errors.iter().min_by_key(|it| it.span.start)?;
    let message = "sfnd does not know this syntax, and did not check the declaration";
    let mut warning = Diagnostic::warning(UNKNOWN_SYNTAX, Producer::Parse, message)
        .with_help("it may be new, or a mistake; `sfn check` can tell");
    warning = match error.cause {
        Some(cause) => warning.at(cause.span).with_label(cause.label(text)),
        None => warning.at(error.span).with_label(error.message(text)),
    };
    if let Some(fix) = error.fix {
        let (span, replacement) = fix.edit();
        warning = warning.with_edit(fix.title(), span, replacement);
    }
    Some(warning)
}
