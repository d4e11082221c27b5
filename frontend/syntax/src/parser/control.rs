//! Statements that branch, loop or handle errors.

use super::region::Angles;
use super::{ParseResult, Parser};
use crate::Expected;
use crate::ast::{self, Arm, Block, Branch, Expr, Stmt, StmtKind};
use crate::lexer::TokenKind::*;
use crate::lexer::kinds;

impl<'a> Parser<'a> {
    /// What stands between a keyword and its block. So a struct literal needs parentheses there.
    fn subject(&mut self) -> ParseResult<&'a Expr<'a>> {
        self.advance();
        self.required_expression_before(kinds![OpenBrace])
    }

    pub(super) fn if_statement(&mut self) -> ParseResult<StmtKind<'a>> {
        let mut branches = self.list(1);
        let otherwise = loop {
            let first = self.position;
            branches.push(Branch {
                condition: self.subject()?,
                body: self.block()?,
                span: self.span_from(first),
            });
            if !self.eat(Else) {
                break None;
            }
            if !self.at(If) {
                break Some(self.allocated_block()?);
            }
        };
        // Each `else` allows one `;` after the whole statement, and an `if` without one allows none.
        let elses = branches.len() - usize::from(otherwise.is_none());
        for _ in 0..elses {
            self.eat(Semicolon);
        }
        Ok(StmtKind::If {
            branches: branches.into_bump_slice(),
            otherwise,
        })
    }

    pub(super) fn while_statement(&mut self) -> ParseResult<StmtKind<'a>> {
        Ok(StmtKind::While {
            condition: self.subject()?,
            body: self.allocated_block()?,
        })
    }

    pub(super) fn for_statement(&mut self) -> ParseResult<StmtKind<'a>> {
        self.advance();
        let end = self.find(kinds![In, OpenBrace]);
        let target = self.pattern_until(end)?;
        self.expect(In)?;
        Ok(StmtKind::For {
            target: self.alloc(target),
            iterable: self.required_expression_before(kinds![OpenBrace])?,
            body: self.allocated_block()?,
        })
    }

    pub(super) fn with_statement(&mut self) -> ParseResult<StmtKind<'a>> {
        self.advance();
        let end = self.find(kinds![OpenBrace]);
        let mut clauses = self.list(1);
        self.separated(end, Angles::NestSingly, |parser, end| {
            clauses.push(parser.expression_until(end))
        });
        Ok(StmtKind::With {
            clauses: clauses.into_bump_slice(),
            body: self.allocated_block()?,
        })
    }

    pub(super) fn try_statement(&mut self) -> ParseResult<StmtKind<'a>> {
        let body = self.block_after_keyword()?;
        let mut catch = None;
        let first = self.position;
        if self.eat(Catch) {
            let mut name = None;
            if self.eat(OpenParen) {
                name = Some(self.name(Expected::ErrorName)?);
                self.expect(CloseParen)?;
            }
            let body = self.block()?;
            catch = Some(self.alloc(ast::Catch {
                name,
                body,
                span: self.span_from(first),
            }));
        }
        let finally = if self.at(Finally) {
            Some(self.block_after_keyword()?)
        } else {
            None
        };
        Ok(StmtKind::Try {
            body,
            catch,
            finally,
        })
    }

    pub(super) fn match_statement(&mut self) -> ParseResult<StmtKind<'a>> {
        let scrutinee = self.subject()?;
        self.expect(OpenBrace)?;
        let mut arms = self.list(4);
        while !self.eat(CloseBrace) {
            if self.is_recovering() && self.at(End) {
                self.report_missing(CloseBrace);
                break;
            }
            let first = self.position;
            arms.push(self.nested(|parser| parser.line_item(Self::arm))?);
            if self.position == first {
                self.skip_unexpected(Expected::Arm);
            }
            self.eat(Comma);
        }
        Ok(StmtKind::Match {
            scrutinee,
            arms: arms.into_bump_slice(),
        })
    }

    /// `[case] pattern [if guard] => body`, where `->` or `:` may stand for the `=>`.
    fn arm(&mut self) -> ParseResult<Arm<'a>> {
        let first = self.position;
        self.eat_word("case");
        let arrow = self.find(kinds![FatArrow, Arrow, Colon]);
        if self.tokens[arrow].kind == End {
            self.missing(Expected::Arm)?;
        }
        let (pattern, guard) = self.within(arrow, |parser| {
            let end = parser.find_with(Angles::NestSingly, kinds![If]);
            let pattern = parser.pattern_until(end)?;
            let guard = if parser.eat(If) {
                Some(parser.required_expression_before(kinds![])?)
            } else {
                None
            };
            parser.skip_until(arrow);
            Ok((pattern, guard))
        })?;
        self.advance();
        Ok(Arm {
            pattern,
            guard,
            body: self.arm_body()?,
            span: self.span_from(first).to(pattern.span),
        })
    }

    fn arm_body(&mut self) -> ParseResult<Block<'a>> {
        let first = self.position;
        let stops = kinds![Semicolon, Comma, CloseBrace];
        let kind = match self.kind() {
            OpenBrace => return self.block(),
            Return => self.return_statement(stops),
            _ => StmtKind::Expr(self.required_expression_before(stops)?),
        };
        self.eat(Semicolon);
        let mut span = self.span_from(first);
        if let StmtKind::Expr(value) = kind {
            // A missing one lies before the first token.
            span = span.to(value.span);
        }
        Ok(Block {
            statements: self.alloc_one(Stmt {
                kind,
                decorators: &[],
                span,
            }),
            span,
        })
    }
}
