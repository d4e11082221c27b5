//! Checks that a tree is lossless, for tests, fuzzing and the benchmark.

use super::{Element, Node, SyntaxTree};
use crate::ast::{ExprKind, PatternKind};
use crate::lexer::TokenKind::*;
use crate::{Span, Token};

/// Words that are keywords in one place each, and so have no kind of their own.
const CONTEXTUAL_KEYWORDS: [&str; 6] = [
    "case",
    "from",
    "implements",
    "interface",
    "thread_local",
    "var",
];

/// A fault of the parser, never of the text.
#[derive(Debug, thiserror::Error)]
#[error("{rule}, at bytes {}..{} in a node of the kind {node}", span.start, span.end)]
pub struct Violation {
    pub rule: &'static str,
    pub node: &'static str,
    pub span: Span,
}

impl<'a> SyntaxTree<'a> {
    /// Checks that:
    /// - a node starts and ends between tokens, and its children lie in it, in order and apart, so
    ///   that each token belongs to exactly one innermost node;
    /// - no node holds a name, a literal or a stray character that it does not account for, and a block
    ///   or the module holds nothing but trivia and its own braces, so that skipped text is in error nodes;
    /// - the nodes give back the text.
    pub fn validate(&self) -> Result<(), Violation> {
        for node in self.descendants(self.root()) {
            let broken = |rule, span| {
                Err(Violation {
                    rule,
                    node: node.kind_name(),
                    span,
                })
            };
            let whole = node.span();
            if whole.start > whole.end
                || !self.is_boundary(whole.start)
                || !self.is_boundary(whole.end)
            {
                return broken("a node ends inside a token", whole);
            }
            let mut at = whole.start;
            for element in self.elements(node) {
                let span = match element {
                    Element::Node(child) => child.span(),
                    Element::Token(token) if self.accounts_for(node, token) => token.span,
                    Element::Token(token) => {
                        return broken("a token is skipped in silence", token.span);
                    }
                };
                if span.start < at || span.end > whole.end {
                    return broken("a child is out of place", span);
                }
                at = span.end;
            }
        }
        if self.to_string() != self.text {
            let root = self.root();
            return Err(Violation {
                rule: "the text is not given back",
                node: root.kind_name(),
                span: root.span(),
            });
        }
        Ok(())
    }

    fn is_boundary(&self, offset: u32) -> bool {
        self.token_at(offset)
            .map_or(offset as usize == self.text.len(), |it| {
                it.span.start == offset
            })
    }

    fn accounts_for(&self, node: Node<'a>, token: Token) -> bool {
        let written = token.span.text(self.text);
        match (node, token.kind) {
            _ if token.kind.is_trivia() || node.is_error() => true,
            (Node::Name(_), _) => true,
            (Node::Module(..), _) => false,
            (Node::Block(_), kind) => matches!(kind, OpenBrace | CloseBrace),
            // The labels of parameters, the fields of records and effects have no nodes in a type.
            (Node::Annotation(_), kind) if kind.is_word() => true,
            (Node::Pattern(it), Name) => matches!(it.kind, PatternKind::Wildcard),
            (Node::Expr(it), Name | Int | Float | String | Template) => it.span == token.span,
            (Node::Expr(it), InterpolationStart | InterpolationEnd | TemplateText) => {
                matches!(it.kind, ExprKind::String { .. })
            }
            (_, Name) => CONTEXTUAL_KEYWORDS.contains(&written),
            (_, kind) => !kind.spelling().is_empty(),
        }
    }
}
