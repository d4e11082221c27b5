//! What may follow an operand: members, calls, indexes, casts, `?` and the braces of a struct literal.

use super::recovery::Recovery;
use super::{ParseResult, Parser};
use crate::ast::{Annotation, Expr, ExprKind, Ident, StructLiteral};
use crate::lexer::TokenKind::*;
use crate::lexer::kinds;
use crate::{ErrorKind, Expected};

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn postfixes(
        &mut self,
        first: usize,
        operand: &'a Expr<'a>,
    ) -> ParseResult<&'a Expr<'a>> {
        let starts = kinds![
            Dot,
            OpenParen,
            OpenBracket,
            OpenBrace,
            Question,
            Less,
            As,
            Is
        ];
        if starts.contains(self.kind()) {
            self.chain(first, operand)
        } else {
            Ok(operand)
        }
    }

    fn chain(&mut self, first: usize, mut operand: &'a Expr<'a>) -> ParseResult<&'a Expr<'a>> {
        loop {
            let kind = match self.kind() {
                Dot => {
                    self.advance();
                    ExprKind::Member {
                        object: operand,
                        member: self.name(Expected::MemberName)?,
                    }
                }
                OpenParen => self.call(operand, &[])?,
                OpenBracket => {
                    self.advance();
                    let index = self.expression()?;
                    self.expect(CloseBracket)?;
                    ExprKind::Index {
                        object: operand,
                        index,
                    }
                }
                OpenBrace | Less => match self.construction(operand)? {
                    Some(kind) => kind,
                    None => return Ok(operand),
                },
                As => {
                    self.advance();
                    ExprKind::Cast {
                        operand,
                        target: self.cast_target()?,
                    }
                }
                Is => {
                    self.advance();
                    ExprKind::Is {
                        operand,
                        target: self.guard_target()?,
                    }
                }
                Question if !self.at_conditional() => ExprKind::Try {
                    operand,
                    question: self.advance(),
                },
                _ => return Ok(operand),
            };
            self.grow()?;
            operand = self.node(first, kind);
        }
    }

    #[inline]
    fn call(
        &mut self,
        callee: &'a Expr<'a>,
        type_arguments: &'a [Annotation<'a>],
    ) -> ParseResult<ExprKind<'a>> {
        Ok(ExprKind::Call {
            callee,
            type_arguments,
            arguments: self.arguments()?,
        })
    }

    /// A struct literal or a call with type arguments, if `operand` names what it would be of.
    fn construction(&mut self, operand: &'a Expr<'a>) -> ParseResult<Option<ExprKind<'a>>> {
        let mut type_arguments: &[Annotation<'_>] = &[];
        if self.at(Less) {
            let ExprKind::Name(_) = operand.kind else {
                return Ok(None);
            };
            let Some(arguments) = self.with_recovery(Recovery::Off, Self::type_arguments) else {
                return Ok(None);
            };
            type_arguments = arguments;
            if self.at(OpenParen) {
                return self.call(operand, type_arguments).map(Some);
            }
        }
        let Some(path) = self.path(operand) else {
            return Ok(None);
        };
        let fields = self.field_values()?;
        if let [
            Ident {
                name: keyword @ ("else" | "catch" | "finally"),
                span,
            },
        ] = *path
        {
            let help = match keyword {
                "else" => "put it straight after the `}` of its `if`, or remove it",
                _ => "put it straight after the `}` of its `try`, or remove it",
            };
            self.report_with_help(ErrorKind::StrayClause, span, help);
            self.recovered.push(span.to(self.gap()));
            return Ok(Some(ExprKind::Error));
        }
        Ok(Some(ExprKind::Struct(self.alloc(StructLiteral {
            path,
            type_arguments,
            fields,
        }))))
    }

    /// The names in `a.b.c`, if the expression is no more than that.
    fn path(&self, mut expression: &'a Expr<'a>) -> Option<&'a [Ident<'a>]> {
        let mut path = self.list(2);
        while let ExprKind::Member { object, member } = expression.kind {
            path.push(member);
            expression = object;
        }
        path.push(expression.as_name()?);
        path.reverse();
        Some(path.into_bump_slice())
    }

    /// Whether the `?` at hand is followed by an operand and later by a `:` of its own.
    fn at_conditional(&mut self) -> bool {
        let next = self.peek(1);
        let starts = kinds![
            Int,
            Float,
            String,
            Template,
            True,
            False,
            OpenParen,
            OpenBracket,
            OpenBrace,
            Minus,
            Bang
        ];
        if !next.is_word() && !starts.contains(next) {
            return false;
        }
        let stop = self.find(kinds![
            Colon,
            Comma,
            Semicolon,
            CloseParen,
            CloseBracket,
            CloseBrace
        ]);
        self.tokens[stop].kind == Colon
    }
}
