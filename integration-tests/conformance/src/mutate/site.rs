//! A token of a source, with the means to look around it and edit it.

use sfnd_syntax::TokenKind::{self, *};
use sfnd_syntax::{Span, Token};

pub struct Edit {
    pub span: Span,
    pub insert: std::string::String,
}

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
    pub index: usize,
    /// The random number behind any choice that the edit makes.
    pub luck: usize,
}

impl<'a> Site<'a> {
    pub fn kind(self) -> TokenKind {
        self.tokens[self.index].kind
    }

    pub fn span(self) -> Span {
        self.tokens[self.index].span
    }

    pub fn word(self) -> &'a str {
        self.span().text(self.text)
    }

    /// The token so many further on; outside the text, its end.
    pub fn step(self, distance: isize) -> Self {
        let last = self.tokens.len() - 1;
        Self {
            index: self
                .index
                .checked_add_signed(distance)
                .map_or(last, |it| it.min(last)),
            ..self
        }
    }

    pub fn when(self, condition: bool) -> Option<Self> {
        condition.then_some(self)
    }

    pub fn is(self, kinds: &[TokenKind]) -> Option<Self> {
        self.when(kinds.contains(&self.kind()))
    }

    pub fn after(self, kinds: &[TokenKind]) -> Option<Self> {
        self.step(-1).is(kinds).and(Some(self))
    }

    pub fn before(self, kinds: &[TokenKind]) -> Option<Self> {
        self.step(1).is(kinds).and(Some(self))
    }

    pub fn pick<T: Copy>(self, choices: &[T]) -> T {
        choices[self.luck % choices.len()]
    }

    /// The first of `stops` from here that is in no bracket opened since.
    pub fn find(self, stops: &[TokenKind]) -> Option<Self> {
        let mut depth = 0;
        let distance = self.tokens[self.index..].iter().position(|token| {
            let found = depth == 0 && stops.contains(&token.kind);
            depth += nesting(token.kind);
            found || depth < 0
        })?;
        self.step(distance as isize).is(stops)
    }

    /// The bracket that this token is in.
    pub fn opener(self) -> Option<Self> {
        let mut depth = 0;
        let index = self.tokens[..self.index].iter().rposition(|token| {
            depth += nesting(token.kind);
            depth > 0
        })?;
        Some(Self { index, ..self })
    }

    pub fn is_in_import(self) -> bool {
        self.opener()
            .is_some_and(|it| it.after(&[Import]).is_some())
    }

    /// The `(` at hand, if it opens the arguments of a call.
    pub fn call(self) -> Option<Self> {
        self.is(&[OpenParen])?
            .after(&[Name])?
            .when(self.step(-2).kind() != Fn)
    }

    /// The source from this token through `last`.
    pub fn text_through(self, last: Self) -> &'a str {
        self.span().to(last.span()).text(self.text)
    }

    pub fn replace_through(
        self,
        last: Self,
        insert: impl Into<std::string::String>,
    ) -> Option<Edit> {
        Some(Edit {
            span: self.span().to(last.span()),
            insert: insert.into(),
        })
    }

    pub fn replace(self, insert: impl Into<std::string::String>) -> Option<Edit> {
        self.replace_through(self, insert)
    }

    pub fn delete(self) -> Option<Edit> {
        self.replace("")
    }

    pub fn prepend(self, insert: &str) -> Option<Edit> {
        let start = self.span().start;
        Some(Edit {
            span: Span::new(start, start),
            insert: format!("{insert} "),
        })
    }

    pub fn misspell(self) -> Option<Edit> {
        self.replace(format!("{}{}", self.word(), self.pick(&["x", "_2", "ss"])))
    }
}

fn nesting(kind: TokenKind) -> i32 {
    match kind {
        OpenParen | OpenBrace | OpenBracket => 1,
        CloseParen | CloseBrace | CloseBracket => -1,
        _ => 0,
    }
}
