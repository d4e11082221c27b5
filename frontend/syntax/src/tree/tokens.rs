//! The parser's tokens with trivia between them, and with templates and `>>` taken apart.

use crate::lexer::TokenKind::{self, *};
use crate::lexer::{Lexer, block_comment_end, interpolations, line_end};
use crate::{Parsed, Span, Token};

pub(super) fn with_trivia(text: &str, parsed: &Parsed<'_>) -> Vec<Token> {
    let mut stream = Stream {
        text,
        tokens: Vec::with_capacity(2 * parsed.tokens.len()),
        at: 0,
    };
    for token in &parsed.tokens {
        let Span { start, end } = token.span;
        stream.trivia_until(start);
        match token.kind {
            Template => stream.template(token.span),
            ShiftRight if parsed.split_shifts.binary_search(&start).is_ok() => {
                stream.push(Greater, start + 1);
                stream.push(Greater, end);
            }
            kind => stream.push(kind, end),
        }
    }
    stream.tokens
}

struct Stream<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    /// The end of the last token.
    at: u32,
}

impl Stream<'_> {
    /// Adds a token that reaches to `end`, unless it would be empty.
    fn push(&mut self, kind: TokenKind, end: u32) {
        if end > self.at {
            self.tokens.push(Token {
                kind,
                span: Span::new(self.at, end),
            });
            self.at = end;
        }
    }

    fn trivia_until(&mut self, end: u32) {
        let bytes = &self.text.as_bytes()[..end as usize];
        while self.at < end {
            let at = self.at as usize;
            let (kind, end) = match &bytes[at..] {
                [b'/', b'/', ..] => (LineComment, line_end(bytes, at)),
                [b'/', b'*', ..] => (
                    BlockComment,
                    block_comment_end(bytes, at + 2).unwrap_or(bytes.len()),
                ),
                rest => (
                    Whitespace,
                    at + 1 + rest[1..].iter().take_while(|it| **it != b'/').count(),
                ),
            };
            self.push(kind, end as u32);
        }
    }

    fn template(&mut self, span: Span) {
        let ranges = interpolations(self.text, span);
        for &range in &ranges {
            self.push(TemplateText, range.start - 2);
            self.push(InterpolationStart, range.start);
            let mut lexer = Lexer::within(self.text, range);
            while self.at < range.end {
                let token = lexer.next();
                self.trivia_until(token.span.start);
                self.push(token.kind, token.span.end);
            }
            self.push(InterpolationEnd, range.end + 1);
        }
        self.push(
            if ranges.is_empty() {
                Template
            } else {
                TemplateText
            },
            span.end,
        );
    }
}
