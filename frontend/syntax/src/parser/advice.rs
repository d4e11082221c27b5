//! Help for what other languages allow, and for a forgotten `;`.

use super::Parser;
use crate::lexer::TokenKind::{CloseBrace, Semicolon};
use crate::{Cause, CauseKind, Expected, Fix, Span, SyntaxError};

const VARIABLES: &str = "a variable is declared with `let` or `let mut`";

/// For the first word of something that is no declaration.
pub(super) fn instead_of_declaration(word: &str) -> Option<&'static str> {
    Some(match word {
        "const" | "var" => VARIABLES,
        "function" | "func" | "def" => "a function is declared with `fn`",
        "class" => "write a `struct`, which can have methods",
        "pub" | "public" => "write `export`",
        ":" => "a function's return type follows `->`",
        "#" => "a comment starts with `//`",
        _ => return None,
    })
}

impl Parser<'_> {
    /// Adds help to the error for an expression that ends here.
    pub(super) fn with_advice(&self, error: SyntaxError) -> SyntaxError {
        let Some(Cause { kind, span: found }) = error.cause else {
            return error;
        };
        let taken = &self.tokens[..=self.position];
        let at = taken.iter().rposition(|token| token.span == found);
        let Some(previous) = at.and_then(|at| taken[..at].last()).map(|it| it.span) else {
            return error;
        };
        let rest = &self.text[found.start as usize..];
        let help = match (previous.text(self.text), found.text(self.text)) {
            ("const" | "var", _) => VARIABLES,
            ("elif" | "elsif" | "elseif", _) => "write `else if`",
            ("new", _) => "there is no `new`; build a struct as in `Point { x: 1 }`",
            ("match", _) => "`match` is a statement; assign or return in each arm",
            ("not", _) | (_, "and" | "or") => "the logical operators are `&&`, `||` and `!`",
            ("+", "+") => "write `+= 1`",
            ("==" | "!=", "=") => "compare with `==` or `!=`",
            (")", "=>") => "a lambda starts with `fn`, as in `fn(x) => x + 1`",
            (_, "#") => "a comment starts with `//`",
            (_, ":") if rest.starts_with("::") => "write `.` for `::`",
            _ if kind == CauseKind::Unexpected(Expected::Operator)
                && self.lacks_semicolon(previous, found) =>
            {
                let fix = Some(Fix::EndLineWithSemicolon(previous.end));
                return SyntaxError { fix, ..error };
            }
            _ => return error,
        };
        SyntaxError {
            help: Some(help),
            ..error
        }
    }

    /// Whether a whole expression ends its line, in a statement that goes on past it.
    fn lacks_semicolon(&self, previous: Span, found: Span) -> bool {
        let gap = Span::new(previous.end, found.start).text(self.text);
        matches!(self.kind(), Semicolon | CloseBrace) && gap.contains(['\n', '\r'])
    }
}
