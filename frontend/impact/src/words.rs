//! The words of a stretch of code, with those in its interpolated strings.

use sfnd_syntax::{Span, Token, TokenKind};

pub struct Word<'t> {
    pub text: &'t str,
    pub start: u32,
    /// It follows a dot.
    pub is_member: bool,
    pub is_called: bool,
}

pub fn within(tokens: &[Token], span: Span) -> &[Token] {
    let place = |offset| tokens.partition_point(|it| it.span.start < offset);
    &tokens[place(span.start)..place(span.end)]
}

pub fn words<'t>(text: &'t str, tokens: &[Token]) -> Vec<Word<'t>> {
    let kind = |place: Option<usize>| Some(tokens.get(place?)?.kind);
    let mut words = Vec::new();
    for (place, token) in tokens.iter().enumerate() {
        if token.kind == TokenKind::Template {
            words.extend(of_template(token.span.text(text), token.span.start));
        } else if token.kind.is_word() {
            words.push(Word {
                text: token.span.text(text),
                start: token.span.start,
                is_member: kind(place.checked_sub(1)) == Some(TokenKind::Dot),
                is_called: kind(Some(place + 1)) == Some(TokenKind::OpenParen),
            });
        }
    }
    words
}

/// Its prose is among them, which can only reach more.
fn of_template(template: &str, offset: u32) -> impl Iterator<Item = Word<'_>> {
    let is_apart = |it: char| !it.is_alphanumeric() && it != '_';
    let words = template.split(is_apart).filter(|it| !it.is_empty());
    words.map(move |text| {
        let start = text.as_ptr().addr() - template.as_ptr().addr();
        Word {
            text,
            start: offset + start as u32,
            is_member: template[..start].trim_end().ends_with('.'),
            is_called: (template[start + text.len()..].trim_start()).starts_with('('),
        }
    })
}
