//! The words for syntax errors. Each function takes the text that was parsed.

use super::{Cause, CauseKind, ErrorKind, Expected, Fix, SyntaxError};

impl SyntaxError {
    pub fn message(&self, text: &str) -> String {
        use ErrorKind::*;
        let written = self.span.text(text);
        match self.kind {
            TooLarge => "this source is larger than 4 GiB".into(),
            TooDeep => "this code is nested too deeply".into(),
            TooTangled => "the brackets of this file are too tangled to read on".into(),
            Unexpected(expected) => mismatch(expected, written),
            Missing { token, found } => mismatch(Expected::Token(token), found.text(text)),
            Skipped {
                expected, first, ..
            } => mismatch(expected, first.text(text)),
            UnclosedComment => {
                "this comment is never closed, and hides the rest of the file".into()
            }
            UnclosedBody => "this `{` is never closed".into(),
            UnclosedMembers => "the file ends before this declaration is closed with `}`".into(),
            WildcardImport => "Sailfin has no wildcard imports: list the names in braces".into(),
            MalformedType => format!("{} is not a type", quoted(written)),
            MalformedPattern => format!("{} is not a pattern", quoted(written)),
            MalformedDeclaration => mismatch(Expected::Declaration, written),
            MalformedStatement if self.cause.is_none() => mismatch(Expected::Statement, written),
            MalformedStatement => format!("this {} statement is incomplete", quoted(written)),
            RemovedBlock => format!("`{written}` blocks are no longer part of the language"),
            UnfinishedDeclaration => {
                "this declaration is unfinished, and runs on into what follows".into()
            }
            UnclosedParameters { function } => {
                format!(
                    "the parameter list of {} is not closed",
                    quoted(function.text(text))
                )
            }
            UnclosedFunction { function } => {
                format!("the body of {} is not closed", quoted(function.text(text)))
            }
            FieldWithoutType { owner } => {
                format!("a field of {} has no type", quoted(owner.text(text)))
            }
            LetWithoutName => "this `let` has no name".into(),
            LetWithoutValue { variable } => {
                format!("{} has no value after its `=`", quoted(variable.text(text)))
            }
            UnclosedEffects => "this effect list is never closed".into(),
            MalformedExpression => "this expression is malformed".into(),
            MalformedInterpolation => "this interpolation is not an expression".into(),
            IfAsValue => "`if` is a statement, and has no value".into(),
            CharacterLiteral { .. } => "Sailfin has no character literals".into(),
            TypedSpawn => "`spawn` takes no type".into(),
            StrayClause if written == "else" => "this `else` follows no `if`".into(),
            StrayClause => format!("this `{written}` follows no `try`"),
        }
    }
}

impl Cause {
    pub fn label(&self, text: &str) -> String {
        match self.kind {
            CauseKind::Unexpected(expected) => mismatch(expected, self.span.text(text)),
            CauseKind::UnclosedBracket => "this is never closed".into(),
            CauseKind::UnclosedByIndentation => "by the indentation, this is not closed".into(),
            CauseKind::StringPastEndOfLine => "this string runs past the end of its line".into(),
            CauseKind::FirstError => "the first error is here".into(),
        }
    }
}

impl Fix {
    pub fn title(self) -> String {
        match self {
            Fix::AddToken(token, _) => format!("add `{}`", token.spelling()),
            Fix::EndLineWithSemicolon(_) => "add `;` at the end of the line".into(),
            Fix::EscapeInterpolation(_) => "write `\\${` if it is meant as text".into(),
        }
    }
}

fn mismatch(expected: Expected, found: &str) -> String {
    format!("expected {expected}, found {}", quoted(found))
}

/// Source text, short enough for a message.
fn quoted(text: &str) -> String {
    // Callers decode each such byte to this one.
    if text.starts_with('\u{1a}') {
        return "a byte that is not UTF-8".to_owned();
    }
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
