//! The kinds of edit.

use sfnd_syntax::Span;
use sfnd_syntax::TokenKind::{self, *};

use super::site::{Edit, Site};

pub type Kind = fn(Site<'_>) -> Option<Edit>;

#[rustfmt::skip]
const OPERATORS: &[TokenKind] = &[
    Assign, PlusAssign, MinusAssign, Plus, Minus, Star, Slash, Percent, AndAnd, OrOr, Bang, Equal,
    NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, Arrow, FatArrow, Dot, Question,
];

#[rustfmt::skip]
const STRAYS: &[&str] = &[
    "(", ")", "{", "}", "[", "]", ";", ",", ":", ".", "=", "+", "<", ">", "!", "?", "@", "->", "=>",
    "'", "#", "let", "fn", "if", "else", "return", "as", "mut", "stray", "1", "\"text\"",
];

const PRIMITIVES: &[&str] = &["int", "string", "boolean", "float"];

#[rustfmt::skip]
pub const KINDS: &[(&str, Kind)] = &[
    // Slips of syntax.
    ("delete-opening-brace", |at| at.is(&[OpenBrace])?.delete()),
    ("delete-closing-brace", |at| at.is(&[CloseBrace])?.delete()),
    ("delete-parenthesis", |at| at.is(&[OpenParen, CloseParen])?.delete()),
    ("delete-bracket", |at| at.is(&[OpenBracket, CloseBracket])?.delete()),
    ("delete-semicolon", |at| at.is(&[Semicolon])?.delete()),
    ("delete-comma", |at| at.is(&[Comma])?.delete()),
    ("delete-colon", |at| at.is(&[Colon])?.delete()),
    ("delete-quote", delete_quote),
    ("delete-operator", |at| at.is(OPERATORS)?.delete()),
    ("delete-keyword", |at| at.when(at.kind() > Name)?.delete()),
    ("delete-token", |at| at.delete()),
    ("delete-line", delete_line),
    ("swap-tokens", |at| at.replace_through(at.step(1), format!("{} {}", at.step(1).word(), at.word()))),
    ("insert-token", |at| at.prepend(at.pick(STRAYS))),
    ("replace-token", |at| at.replace(format!(" {} ", at.pick(STRAYS)))),
    ("duplicate-token", |at| at.prepend(at.word())),
    // Slips of meaning, which leave the syntax whole.
    ("misspell-function", |at| at.step(1).call().and(at.when(at.step(-1).kind() != Dot))?.misspell()),
    ("misspell-method", |at| at.is(&[Name])?.after(&[Dot])?.before(&[OpenParen])?.misspell()),
    ("misspell-variable", misspell_variable),
    ("misspell-field", |at| at.is(&[Name])?.after(&[Dot])?.when(at.step(1).kind() != OpenParen)?.misspell()),
    ("misspell-label", |at| at.is(&[Name])?.before(&[Colon])?.after(&[OpenBrace, Comma, Semicolon])?.misspell()),
    ("misspell-type", |at| at.is(&[Name])?.after(&[Colon, Arrow, As, Less])?.when(is_type(at.word()))?.misspell()),
    ("misspell-effect", |at| at.is(&[Name])?.when(at.step(-2).kind() == Bang)?.after(&[OpenBracket])?.misspell()),
    ("misspell-declaration", |at| at.is(&[Name])?.after(&[Fn, Struct, Enum, Let, Mut])?.misspell()),
    ("misspell-import-name", |at| at.is(&[Name])?.when(at.is_in_import())?.misspell()),
    ("misspell-import-path", |at| at.is(&[String])?.when(at.step(-1).word() == "from")?.replace(format!("{}x\"", at.word().strip_suffix('"')?))),
    ("drop-import-name", |at| at.is(&[Name])?.after(&[OpenBrace, Comma])?.before(&[Comma])?.when(at.is_in_import())?.replace_through(at.step(1), "")),
    ("drop-argument", |at| drop_first(at.call()?)),
    ("add-argument", |at| at.call()?.when(at.step(1).kind() != CloseParen)?.step(1).prepend("0,")),
    ("swap-arguments", swap_arguments),
    ("drop-parameter", |at| drop_first(at.is(&[OpenParen])?.when(at.step(-2).kind() == Fn)?)),
    ("drop-call", |at| at.call()?.replace_through(at.step(1).find(&[CloseParen])?, "")),
    ("remove-effect-list", |at| at.is(&[Bang])?.before(&[OpenBracket])?.replace_through(at.step(2).find(&[CloseBracket])?, "")),
    ("remove-return-type", |at| at.is(&[Arrow])?.replace_through(at.find(&[Bang, OpenBrace, Semicolon, FatArrow])?.step(-1), "")),
    ("remove-mut", |at| at.is(&[Mut])?.after(&[Let])?.delete()),
    ("remove-let", |at| at.is(&[Let])?.replace_through(at.find(&[Semicolon])?, "")),
    ("change-type", change_type),
    ("int-to-string", |at| at.is(&[Int])?.replace(format!("\"{}\"", at.word()))),
    ("int-to-float", |at| at.is(&[Int])?.replace(format!("{}.5", at.word()))),
    ("string-to-int", |at| at.is(&[String])?.after(&[OpenParen, Comma, Assign, Return, Colon])?.replace("7")),
    ("duplicate-function", |at| at.is(&[Fn])?.before(&[Name])?.prepend(at.text_through(at.find(&[OpenBrace])?.step(1).find(&[CloseBrace])?))),
    ("duplicate-field", duplicate_field),
    // Edits that break nothing.
    ("insert-comment", |at| at.prepend(at.pick(&["/* } \" */", "// } \"\n"]))),
    ("change-number", |at| at.is(&[Int])?.replace((at.word().parse::<u32>().ok()? ^ 1).to_string())),
    ("duplicate-let", |at| at.is(&[Let])?.opener().and(at.prepend(at.text_through(at.find(&[Semicolon])?)))),
];

fn is_type(word: &str) -> bool {
    PRIMITIVES.contains(&word) || word.starts_with(char::is_uppercase)
}

fn change_type(at: Site<'_>) -> Option<Edit> {
    let index = PRIMITIVES.iter().position(|&it| it == at.word())?;
    at.replace(PRIMITIVES[(index + at.pick(&[1, 2, 3])) % PRIMITIVES.len()])
}

fn delete_quote(at: Site<'_>) -> Option<Edit> {
    let string = at
        .when(at.kind().is_string() && at.word().ends_with('"'))?
        .span();
    let quote = at.pick(&[string.start, string.end - 1]);
    Some(Edit {
        span: Span::new(quote, quote + 1),
        insert: "".into(),
    })
}

fn delete_line(at: Site<'_>) -> Option<Edit> {
    let lines = sfnd_syntax::LineIndex::new(at.text);
    Some(Edit {
        span: lines.line(lines.position(at.span().start).0),
        insert: "".into(),
    })
}

fn misspell_variable(at: Site<'_>) -> Option<Edit> {
    let is_use = !matches!(at.step(-1).kind(), Dot | Let | Mut | Fn)
        && !matches!(at.step(1).kind(), OpenParen | Colon);
    at.is(&[Name])?
        .when(is_use && !is_type(at.word()) && at.opener().is_some() && !at.is_in_import())?
        .misspell()
}

/// Drops the first element of the list that `open` opens.
fn drop_first(open: Site<'_>) -> Option<Edit> {
    let first = open.step(1);
    let end = first
        .when(first.kind() != CloseParen)?
        .find(&[Comma, CloseParen])?;
    first.replace_through(
        if end.kind() == Comma {
            end
        } else {
            end.step(-1)
        },
        "",
    )
}

fn swap_arguments(at: Site<'_>) -> Option<Edit> {
    let first = at.call()?.step(1);
    let comma = first.find(&[Comma])?;
    let second = comma.step(1);
    let last = second
        .when(second.kind() != CloseParen)?
        .find(&[Comma, CloseParen])?
        .step(-1);
    first.replace_through(
        last,
        format!(
            "{}, {}",
            second.text_through(last),
            first.text_through(comma.step(-1))
        ),
    )
}

fn duplicate_field(at: Site<'_>) -> Option<Edit> {
    let open = at
        .is(&[Name])?
        .before(&[Colon])?
        .after(&[OpenBrace, Semicolon])?
        .opener()?;
    at.when(open.step(-2).kind() == Struct)?
        .prepend(at.text_through(at.find(&[Semicolon])?))
}
