//! Text to tokens. White space and comments leave none, and every list ends with [`TokenKind::End`].

mod interpolation;
mod skip;
mod token;
mod word;

pub(crate) use interpolation::interpolations;
pub(crate) use skip::{block_comment_end, closing_brace, line_end};
pub(crate) use token::{KindSet, kinds};
pub use token::{Token, TokenKind};

use crate::Span;
use TokenKind::*;

/// The tokens of a text, for tools that edit source.
pub fn tokenize(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    Lexer::new(text, 0).all(&mut tokens);
    tokens
}

pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// The `/*` of a comment that runs to the end of the text.
    pub open_comment: Option<Span>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Lexer {
            text,
            at,
            open_comment: None,
        }
    }

    /// Reads no more than `span` of `text`.
    pub fn within(text: &'a str, span: Span) -> Self {
        Lexer::new(&text[..span.end as usize], span.start as usize)
    }

    pub fn all(&mut self, tokens: &mut Vec<Token>) {
        tokens.reserve((self.text.len() - self.at) / 5 + 1);
        loop {
            let token = self.next();
            tokens.push(token);
            if token.kind == End {
                return;
            }
        }
    }

    /// Like [`Lexer::all`], but leaves out what is inside the bodies of named functions and tests,
    /// unless they are wanted. A body that is wanted keeps those nested in it.
    pub fn without_bodies(
        &mut self,
        tokens: &mut Vec<Token>,
        mut is_wanted: impl FnMut(Span) -> bool,
    ) {
        let mut wanted_until = 0;
        tokens.reserve(self.text.len() / 32 + 1);
        let mut previous = End;
        let mut in_header = false;
        let mut brackets = 0u32;
        loop {
            let token = self.next();
            tokens.push(token);
            match token.kind {
                End => return,
                OpenParen | OpenBracket => brackets += 1,
                CloseParen | CloseBracket => brackets = brackets.saturating_sub(1),
                OpenBrace if in_header && brackets == 0 => {
                    if self.at > wanted_until {
                        let end = skip::closing_brace(self.text.as_bytes(), self.at);
                        match is_wanted(Span::new(token.span.start, end as u32)) {
                            true => wanted_until = end,
                            false => self.at = end,
                        }
                    }
                    in_header = false;
                }
                Semicolon | CloseBrace if brackets == 0 => in_header = false,
                kind => {
                    in_header |=
                        previous == Fn && kind.is_word() || previous == Test && kind.is_string()
                }
            }
            previous = token.kind;
        }
    }

    #[inline(always)]
    pub fn next(&mut self) -> Token {
        let bytes = self.text.as_bytes();
        let mut start = self.at;
        let (kind, end) = loop {
            // Most gaps are one space or none, which no branch can predict.
            start += usize::from(bytes.get(start) == Some(&b' '));
            let Some(&first) = bytes.get(start) else {
                break (End, start);
            };
            let second = || bytes.get(start + 1).copied().unwrap_or(0);
            let one = |kind| (kind, start + 1);
            let two = |kind| (kind, start + 2);
            break match first {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => word::word(bytes, start),
                b' ' | b'\n' | b'\t' | b'\r' => {
                    start = word::spaces_end(bytes, start + 1);
                    continue;
                }
                b'/' => match second() {
                    b'/' => {
                        start = skip::line_end(bytes, start + 2);
                        continue;
                    }
                    b'*' => {
                        start = self.block_comment_end(start);
                        continue;
                    }
                    b'=' => two(SlashAssign),
                    _ => one(Slash),
                },
                b'"' => skip::string(bytes, start + 1),
                b'0'..=b'9' => number(bytes, start),
                b'(' => one(OpenParen),
                b')' => one(CloseParen),
                b'{' => one(OpenBrace),
                b'}' => one(CloseBrace),
                b'[' => one(OpenBracket),
                b']' => one(CloseBracket),
                b';' => one(Semicolon),
                b',' => one(Comma),
                b':' => one(Colon),
                b'?' => one(Question),
                b'@' => one(At),
                b'%' => one(Percent),
                b'^' => one(Caret),
                b'.' if second() == b'.' => two(DotDot),
                b'.' => one(Dot),
                b'!' if second() == b'=' => two(NotEqual),
                b'!' => one(Bang),
                b'=' if second() == b'=' => two(Equal),
                b'=' if second() == b'>' => two(FatArrow),
                b'=' => one(Assign),
                b'+' if second() == b'=' => two(PlusAssign),
                b'+' => one(Plus),
                b'-' if second() == b'>' => two(Arrow),
                b'-' if second() == b'=' => two(MinusAssign),
                b'-' => one(Minus),
                b'*' if second() == b'=' => two(StarAssign),
                b'*' => one(Star),
                b'&' if second() == b'&' => two(AndAnd),
                b'&' => one(Ampersand),
                b'|' if second() == b'|' => two(OrOr),
                b'|' => one(Pipe),
                b'<' if second() == b'=' => two(LessOrEqual),
                b'<' if second() == b'<' => two(ShiftLeft),
                b'<' => one(Less),
                b'>' if second() == b'=' => two(GreaterOrEqual),
                b'>' if second() == b'>' => two(ShiftRight),
                b'>' => one(Greater),
                _ => (Stray, self.text.ceil_char_boundary(start + 1)),
            };
        };
        self.at = end;
        Token {
            kind,
            span: Span::new(start as u32, end as u32),
        }
    }

    #[cold]
    fn block_comment_end(&mut self, start: usize) -> usize {
        skip::block_comment_end(self.text.as_bytes(), start + 2).unwrap_or_else(|| {
            self.open_comment = Some(Span::new(start as u32, start as u32 + 2));
            self.text.len()
        })
    }
}

/// Decimal only: `1_000`, `1.5`, `2e-3`. A `_`, `.` or `e` that no digit follows is not part of it.
fn number(bytes: &[u8], start: usize) -> (TokenKind, usize) {
    let digits_end = |mut at: usize| loop {
        match bytes[at..] {
            [b'0'..=b'9', ..] => at += 1,
            [b'_', b'0'..=b'9', ..] => at += 2,
            _ => return at,
        }
    };
    let whole = digits_end(start);
    let fraction = match bytes[whole..] {
        [b'.', b'0'..=b'9', ..] => digits_end(whole + 1),
        _ => whole,
    };
    let end = match bytes[fraction..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits_end(fraction + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_end(fraction + 2),
        _ => fraction,
    };
    (if end == whole { Int } else { Float }, end)
}
