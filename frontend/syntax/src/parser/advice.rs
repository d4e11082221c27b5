//! Help for what other languages allow, and for a forgotten `;`.

use super::Parser;
use crate::lexer::TokenKind::{
    CloseBrace, CloseParen, Colon, Comma, OpenBrace, OpenParen, Semicolon,
};
use crate::{Cause, CauseKind, Expected, Fix, Span, SyntaxError};

pub(super) const NO_QUOTES: &str =
    "`${ }` cannot hold a string literal; bind it to a variable first";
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
        let is_first_in_list = |opener| {
            let earlier = at.and_then(|at| taken.get(at.checked_sub(2)?));
            earlier.is_some_and(|it| it.kind == opener || it.kind == Comma)
        };
        let help = match (previous.text(self.text), found.text(self.text)) {
            ("const" | "var", _) => VARIABLES,
            ("elif" | "elsif" | "elseif", _) => "write `else if`",
            ("new", _) => "there is no `new`; build a struct as in `Point { x: 1 }`",
            ("match", _) => "`match` is a statement; assign or return in each arm",
            ("not", _) | (_, "and" | "or") => "the logical operators are `&&`, `||` and `!`",
            ("+", "+") => "write `+= 1`",
            ("==" | "!=", "=") => "compare with `==` or `!=`",
            (")", "=>") => "a lambda starts with `fn`, as in `fn(x) => x + 1`",
            // From here on, forms that Sailfin's own guides show.
            ("..", "=") => "a range leaves out its end, so write `a..b + 1`",
            ("%", "=") => "write `a = a % b`",
            ("assert" | "throw", _) => "an arm takes a statement only in braces: `=> { ..; }`",
            ("0", _) if previous.end == found.start && rest.starts_with(['x', 'b', 'o']) => {
                "write the number in decimal"
            }
            (text, _) if has_open_interpolation(text) => NO_QUOTES,
            (_, "," | "}")
                if kind == CauseKind::Unexpected(Expected::Token(Colon))
                    && is_first_in_list(OpenBrace) =>
            {
                "give each field its value, as in `Point { x: x }`"
            }
            (_, ",") if kind == CauseKind::Unexpected(Expected::Token(CloseParen)) => {
                "there are no tuples; declare a struct"
            }
            (_, ":") if is_first_in_list(OpenParen) && !rest.starts_with("::") => {
                "arguments have no names; give them in order"
            }
            (_, "#") if is_label(rest) => "a loop has no label; set a flag, or `return`",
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

/// Whether a string token ends inside `${ }`, at what was meant to open another.
fn has_open_interpolation(token: &str) -> bool {
    token.starts_with('"') && (token.rsplit_once("${")).is_some_and(|it| !it.1.contains('}'))
}

/// `#outer for`, or `#outer;` after a jump.
fn is_label(rest: &str) -> bool {
    let after = rest[1..].trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
    after.len() + 1 < rest.len()
        && [";", " for ", " loop ", " while "]
            .iter()
            .any(|it| after.starts_with(it))
}
