//! The stretches of a file that an editor can fold away.

use sfnd_syntax::ast::ItemKind;
use sfnd_syntax::{Arena, Span, SyntaxTree, TokenKind};

/// It spans several lines. A block's span includes its brackets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fold {
    pub span: Span,
    pub kind: FoldKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FoldKind {
    Block,
    Comment,
    Imports,
}

/// In the order of their starts.
pub fn folds(text: &str) -> Vec<Fold> {
    use TokenKind::*;
    let arena = Arena::new();
    let parsed = sfnd_syntax::parse(&arena, text);
    let mut folds = Vec::new();
    let mut add = |kind, span: Span| {
        if span.text(text).contains('\n') {
            folds.push(Fold { span, kind });
        }
    };
    let is_import = |it: &sfnd_syntax::ast::Item| matches!(it.kind, ItemKind::Import(_));
    for run in (parsed.module.items).chunk_by(|left, right| is_import(left) && is_import(right)) {
        if let [first, .., last] = run {
            add(FoldKind::Imports, first.span.to(last.span));
        }
    }
    let (mut open, mut comments) = (Vec::new(), None::<Span>);
    for token in SyntaxTree::new(text, &parsed).tokens() {
        let starts_line = || {
            let before = text[..token.span.start as usize].trim_end_matches([' ', '\t']);
            before.is_empty() || before.ends_with('\n')
        };
        match token.kind {
            LineComment if starts_line() => {
                comments = Some(comments.map_or(token.span, |it| it.to(token.span)));
                continue;
            }
            Whitespace if token.span.text(text).matches('\n').count() <= 1 => continue,
            BlockComment => add(FoldKind::Comment, token.span),
            OpenBrace | OpenBracket | OpenParen => open.push(*token),
            CloseBrace | CloseBracket | CloseParen => {
                let opener = match token.kind {
                    CloseBrace => OpenBrace,
                    CloseBracket => OpenBracket,
                    _ => OpenParen,
                };
                // A brace closes the lists that were left open inside it.
                while opener == OpenBrace && open.pop_if(|it| it.kind != OpenBrace).is_some() {}
                if let Some(start) = open.pop_if(|it| it.kind == opener) {
                    add(FoldKind::Block, start.span.to(token.span));
                }
            }
            _ => {}
        }
        comments
            .take()
            .into_iter()
            .for_each(|it| add(FoldKind::Comment, it));
    }
    comments
        .into_iter()
        .for_each(|it| add(FoldKind::Comment, it));
    folds.sort_by_key(|it| it.span.start);
    folds
}
