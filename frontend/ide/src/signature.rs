//! The signature of the call that is being written.

use std::ops::Range;

use sfnd_semantics::{LocalKind, Ty};
use sfnd_syntax::ast::{Expr, ExprKind};
use sfnd_syntax::{Node, Span, Token, TokenKind};

use crate::file::File;
use crate::names::{Meaning, Name};
use crate::{Cursor, Refusal, Workspace};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signature {
    pub label: String,
    /// Where each is in the label.
    pub parameters: Vec<Range<u32>>,
    pub active_parameter: Option<u32>,
    pub comment: Option<String>,
}

impl Workspace<'_> {
    /// Of the innermost call whose parentheses the cursor is in.
    pub fn signature_help(&self, cursor: Cursor) -> Result<Option<Signature>, Refusal> {
        self.at(cursor, |file, offset| {
            let mut open = file.open_brackets(offset);
            Ok(open
                .find_map(|bracket| match file.tree().covering_node(bracket.span) {
                    // The body of a lambda is no longer about the call that takes it.
                    Node::Block(_) => Some(None),
                    Node::Expr(call) if bracket.kind == TokenKind::OpenParen => file
                        .signature_of(call, Span::new(bracket.span.end, offset))
                        .map(Some),
                    _ => None,
                })
                .flatten())
        })
    }
}

impl<'a> File<'a> {
    /// The brackets that are open at an offset, innermost first.
    pub fn open_brackets(&self, offset: u32) -> impl Iterator<Item = Token> {
        use TokenKind::*;
        let mut closed = 0_u32;
        let before = self.tree().tokens_in(Span::new(0, offset)).iter().rev();
        before.copied().filter(move |token| match token.kind {
            CloseParen | CloseBracket | CloseBrace => {
                closed += 1;
                false
            }
            OpenParen | OpenBracket | OpenBrace => {
                let is_open = closed == 0;
                closed = closed.saturating_sub(1);
                is_open
            }
            _ => false,
        })
    }

    /// The parameters that a call of a name gives arguments for, if it is declared with any.
    pub fn declared_parameters(&self, callee: &Name<'a>) -> Option<&'a [sfnd_syntax::Parameter]> {
        let signature = match callee.meaning {
            Meaning::Declaration(declared) => declared.declaration.as_function()?,
            Meaning::Member(member) => &member.as_method()?.signature,
            Meaning::Local(id) => match self.semantics[id].kind {
                LocalKind::Function(_, declared) => declared.defined_function()?,
                _ => return None,
            },
            _ => return None,
        };
        let is_bound = callee.meaning.member().is_some_and(|it| it.takes_self())
            && !matches!(callee.expression?.kind, ExprKind::Member { object, .. }
                if matches!(self.semantics.ty(object), Ty::Static(_)));
        signature.parameters.get(usize::from(is_bound)..)
    }

    /// The name that a call's callee is or ends in, and its arguments.
    pub fn call_parts(&self, call: &'a Expr<'a>) -> Option<(&Name<'a>, &'a [&'a Expr<'a>])> {
        let (callee, arguments) = match call.kind {
            ExprKind::Call {
                callee, arguments, ..
            } => (callee, arguments),
            ExprKind::Serve(arguments) => {
                return Some((self.name_at(call.span.start).ok()?, arguments));
            }
            _ => return None,
        };
        let name = self.name_at(callee.span.end.checked_sub(1)?).ok()?;
        (name.expression?.id == callee.id).then_some((name, arguments))
    }

    /// `written` reaches from the call's parenthesis to the cursor.
    fn signature_of(&self, call: &'a Expr<'a>, written: Span) -> Option<Signature> {
        let (callee, arguments) = self.call_parts(call)?;
        let declared = self.declared_parameters(callee);
        let ty = match call.kind {
            ExprKind::Serve(_) => self.type_of(&Name {
                expression: None,
                ..*callee
            }),
            _ => self.type_of(callee),
        };
        let callable = ty.present().callable()?;
        let (mut label, mut parameters) = (format!("fn {}(", callee.text), Vec::new());
        for (index, ty) in callable.parameters.iter().enumerate() {
            label += if index == 0 { "" } else { ", " };
            let start = label.len() as u32;
            label += &match declared.and_then(|it| it.get(index)) {
                Some(parameter) => parameter.to_string(),
                None => ty.to_string(),
            };
            parameters.push(start..label.len() as u32);
        }
        if callable.is_variadic {
            label += if parameters.is_empty() { "" } else { ", " };
            parameters.push(label.len() as u32..label.len() as u32 + 3);
            label += "...";
        }
        label += ")";
        if !matches!(callable.result, Ty::Void | Ty::Unknown) {
            label += &format!(" -> {}", callable.result);
        }
        if !callable.effects.is_empty() {
            label += &format!(" ![{}]", callable.effects.join(", "));
        }
        let is_separator = |token: &&Token| {
            token.kind == TokenKind::Comma && !arguments.iter().any(|it| it.span.covers(token.span))
        };
        let index = self
            .tree()
            .tokens_in(written)
            .iter()
            .filter(is_separator)
            .count();
        let index = match callable.is_variadic {
            true => index.min(callable.parameters.len()),
            false => index,
        };
        Some(Signature {
            active_parameter: (index < parameters.len()).then_some(index as u32),
            label,
            parameters,
            comment: self.comment(callee.meaning),
        })
    }
}
