//! The typed tree as uniform nodes over all the tokens of the text, trivia included.
//!
//! This is a view: the parser builds nothing for it, and only its tokens take memory.
//! [`SyntaxTree::validate`] states what it guarantees.

mod children;
mod node;
mod tokens;
mod validate;

use std::fmt::{self, Display, Formatter};

pub use node::Node;
pub use validate::Violation;

use crate::ast::Item;
use crate::{Parsed, Span, Token, TokenKind};

pub struct SyntaxTree<'a> {
    text: &'a str,
    items: &'a [Item<'a>],
    tokens: Vec<Token>,
    skipped: Vec<Span>,
}

/// A direct part of a node.
#[derive(Clone, Copy, Debug)]
pub enum Element<'a> {
    Node(Node<'a>),
    Token(Token),
}

impl<'a> SyntaxTree<'a> {
    /// `parsed` must be of `text`.
    pub fn new(text: &'a str, parsed: &Parsed<'a>) -> SyntaxTree<'a> {
        SyntaxTree {
            text,
            items: parsed.module.items,
            tokens: tokens::with_trivia(text, parsed),
            skipped: parsed.skipped.clone(),
        }
    }

    pub fn root(&self) -> Node<'a> {
        Node::Module(self.items, Span::new(0, self.text.len() as u32))
    }

    /// The nodes directly inside `node`, in source order.
    pub fn children(&self, node: Node<'a>) -> Vec<Node<'a>> {
        let mut children = children::of(node);
        // An error node has no parts, whatever was skipped on the way to giving up on it.
        if !node.is_error() {
            let span = node.span();
            let gap_starts = [span.start]
                .into_iter()
                .chain(children.iter().map(|it| it.span().end));
            let gap_ends = children.iter().map(|it| it.span().start).chain([span.end]);
            let skipped = gap_starts.zip(gap_ends).flat_map(|(start, end)| {
                let first = self.skipped.partition_point(|it| it.start < start);
                self.skipped[first..]
                    .iter()
                    .take_while(move |it| it.end <= end)
            });
            let skipped = Vec::from_iter(skipped.map(|&span| Node::Skipped(span)));
            if !skipped.is_empty() {
                children.extend(skipped);
                children.sort_by_key(Node::span);
            }
        }
        children
    }

    /// The children of `node` and the tokens between them, in source order.
    pub fn elements(&self, node: Node<'a>) -> Vec<Element<'a>> {
        let own = |start, end| {
            self.tokens_in(Span::new(start, end))
                .iter()
                .copied()
                .map(Element::Token)
        };
        let mut elements = Vec::new();
        let mut at = node.span().start;
        for child in self.children(node) {
            elements.extend(own(at, child.span().start));
            elements.push(Element::Node(child));
            at = child.span().end;
        }
        elements.extend(own(at, node.span().end));
        elements
    }

    /// `node` and all below it, each before its children.
    pub fn descendants(&self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        let mut pending = vec![node];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(self.children(node).into_iter().rev());
            Some(node)
        })
    }

    /// The nodes that cover `span`, from the innermost to the root. Of those that touch an empty
    /// span, one that is missing there comes first, then one that starts there.
    pub fn ancestors(&self, span: Span) -> Vec<Node<'a>> {
        let inner = |&node: &Node<'a>| {
            let covering = self
                .children(node)
                .into_iter()
                .filter(|it| it.span().covers(span));
            covering.max_by_key(|it| it.span().is_empty())
        };
        let mut ancestors = Vec::from_iter(std::iter::successors(Some(self.root()), inner));
        ancestors.reverse();
        ancestors
    }

    /// The innermost node that covers `span`.
    pub fn covering_node(&self, span: Span) -> Node<'a> {
        self.ancestors(span)[0]
    }

    /// Every byte of the text is in exactly one of them.
    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// The tokens that lie wholly in `span`.
    pub fn tokens_in(&self, span: Span) -> &[Token] {
        let rest = &self.tokens[self.tokens.partition_point(|it| it.span.start < span.start)..];
        &rest[..rest.partition_point(|it| it.span.end <= span.end)]
    }

    /// The token that holds the byte at `offset`.
    pub fn token_at(&self, offset: u32) -> Option<Token> {
        self.tokens
            .get(self.tokens.partition_point(|it| it.span.end <= offset))
            .copied()
    }

    /// The last token that starts before `offset` and is no trivia.
    pub fn token_before(&self, offset: u32) -> Option<Token> {
        let before = &self.tokens[..self.tokens.partition_point(|it| it.span.start < offset)];
        before.iter().rfind(|it| !it.kind.is_trivia()).copied()
    }

    /// The comments on the lines directly above `node`, without their markers. For a declaration they
    /// stand above its decorators and its `export`.
    pub fn comment_above(&self, node: Node<'a>) -> Option<String> {
        let is_wrapper = |it: &&Node<'a>| matches!(it, Node::Item(_) | Node::Stmt(_));
        let start = match node {
            Node::Function(_)
            | Node::Let(_)
            | Node::Struct(_)
            | Node::Enum(_)
            | Node::Interface(_)
            | Node::Alias(_)
            | Node::Test(_) => *self
                .ancestors(node.span())
                .iter()
                .find(is_wrapper)
                .unwrap_or(&node),
            _ => node,
        };
        let mut before = self.tokens_in(Span::new(0, start.span().start));
        let mut comments = Vec::new();
        while let [earlier @ .., comment, space] = before
            && self.line_breaks(space) == 1
            && matches!(
                comment.kind,
                TokenKind::LineComment | TokenKind::BlockComment
            )
            && earlier.last().is_none_or(|it| {
                self.line_breaks(it) > 0 || it.span.start == 0 && it.kind.is_trivia()
            })
        {
            comments.push(comment.span.text(self.text));
            before = earlier;
        }
        let lines = Vec::from_iter(comments.into_iter().rev().flat_map(comment_lines));
        let joined = lines.join("\n");
        Some(joined.trim_matches('\n').to_owned()).filter(|it| !it.is_empty())
    }

    fn line_breaks(&self, token: &Token) -> usize {
        match token.kind {
            TokenKind::Whitespace => token.span.text(self.text).matches('\n').count(),
            _ => 0,
        }
    }
}

fn comment_lines(comment: &str) -> impl Iterator<Item = &str> {
    let (contents, marker) = match comment.strip_prefix("/*") {
        Some(rest) => (rest.strip_suffix("*/").unwrap_or(rest), '*'),
        None => (comment, '/'),
    };
    contents.lines().map(move |line| {
        let line = line.trim().trim_start_matches(marker);
        line.strip_prefix(' ').unwrap_or(line)
    })
}

/// Gives back the text, from the tokens of each node.
impl Display for SyntaxTree<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut pending = vec![Element::Node(self.root())];
        while let Some(element) = pending.pop() {
            match element {
                Element::Node(node) => pending.extend(self.elements(node).into_iter().rev()),
                Element::Token(token) => f.write_str(token.span.text(self.text))?,
            }
        }
        Ok(())
    }
}
