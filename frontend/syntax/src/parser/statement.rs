//! Blocks and simple statements.

use super::function::Ending;
use super::{Attempt, Parser};
use crate::ast::{Block, Decorator, Stmt, StmtKind};
use crate::lexer::TokenKind::*;
use crate::lexer::{KindSet, kinds};

impl<'a> Parser<'a> {
    /// The block that must come next. The end of the file closes it too.
    pub(super) fn block(&mut self) -> Attempt<Block<'a>> {
        if self.at(OpenBrace) {
            Ok(self.braces().0)
        } else {
            self.fail("`{`")
        }
    }

    pub(super) fn kept_block(&mut self) -> Attempt<&'a Block<'a>> {
        self.block().map(|block| self.keep(block))
    }

    /// The block whose `{` is at hand.
    pub(super) fn braces(&mut self) -> (Block<'a>, Ending) {
        let first = self.position;
        let (statements, closed) = match self.nested(|parser| Ok(parser.statements())) {
            Ok(statements) => (statements, self.eat(CloseBrace)),
            Err(_) => {
                self.reported_too_deep();
                (&[][..], self.skip_braces())
            }
        };
        (
            Block {
                statements,
                span: self.span_from(first),
            },
            if closed { Ending::Closed } else { Ending::Open },
        )
    }

    fn statements(&mut self) -> &'a [Stmt<'a>] {
        self.advance();
        let mut statements = self.list(4);
        while !matches!(self.kind(), CloseBrace | End) {
            let start = self.checkpoint();
            let decorators = self.decorators();
            let first = self.position;
            statements.push(match self.statement(decorators) {
                Ok(kind) => Stmt {
                    kind,
                    decorators,
                    span: self.span_from(first),
                },
                Err(_) => {
                    self.unreadable(start);
                    Stmt {
                        kind: StmtKind::Error,
                        decorators: &[],
                        span: self.span_from(start.position),
                    }
                }
            });
        }
        statements.into_bump_slice()
    }

    fn statement(&mut self, decorators: &[Decorator<'a>]) -> Attempt<StmtKind<'a>> {
        let compound = match self.kind() {
            If => return self.if_statement(),
            For => self.for_statement()?,
            While => self.while_statement()?,
            Match => self.match_statement()?,
            With => self.with_statement()?,
            Loop => StmtKind::Loop(self.block_after_keyword()?),
            Routine if self.peek(1) == OpenBrace => StmtKind::Routine(self.block_after_keyword()?),
            _ if !decorators.is_empty() => {
                return self.fail("a statement that can have a decorator");
            }
            Try => self.try_statement()?,
            _ => return self.simple_statement(),
        };
        self.eat(Semicolon);
        Ok(compound)
    }

    fn simple_statement(&mut self) -> Attempt<StmtKind<'a>> {
        let stops = kinds![Semicolon, CloseBrace];
        let kind = match self.kind() {
            Let => return Ok(self.variable(false).map_or(StmtKind::Error, StmtKind::Let)),
            OpenBrace => return self.kept_block().map(StmtKind::Block),
            Fn if self.peek(1).is_word() => return Ok(self.nested_function()),
            Unsafe if self.peek(1) == Fn && self.peek(2).is_word() => {
                return Ok(self.nested_function());
            }
            Unsafe => return self.unsafe_block(),
            Return => self.return_statement(stops),
            kind @ (Break | Continue) => {
                self.advance();
                if kind == Break {
                    StmtKind::Break
                } else {
                    StmtKind::Continue
                }
            }
            Throw => {
                self.advance();
                StmtKind::Throw(self.required_expression_before(stops)?)
            }
            Assert => {
                self.advance();
                let condition = self.required_expression_before(kinds![Semicolon])?;
                self.expect(Semicolon, "`;`")?;
                return Ok(StmtKind::Assert(condition));
            }
            _ => {
                let expression = self.required_expression_before(stops)?;
                if self.at(End) {
                    return self.fail("`;`");
                }
                StmtKind::Expr(expression)
            }
        };
        self.eat(Semicolon);
        Ok(kind)
    }

    pub(super) fn return_statement(&mut self, stops: KindSet) -> StmtKind<'a> {
        self.advance();
        let has_value = !self.at(End) && !stops.contains(self.kind());
        StmtKind::Return(has_value.then(|| self.expression_before(stops)))
    }

    fn nested_function(&mut self) -> StmtKind<'a> {
        self.function(&[])
            .map_or(StmtKind::Error, StmtKind::Function)
    }

    fn unsafe_block(&mut self) -> Attempt<StmtKind<'a>> {
        self.advance();
        if self.at(OpenBrace) {
            return self.kept_block().map(StmtKind::Unsafe);
        }
        self.tolerate_instead_of("`{` after `unsafe`");
        Ok(StmtKind::Unsafe(self.keep(Block {
            statements: &[],
            span: self.gap(),
        })))
    }

    pub(super) fn block_after_keyword(&mut self) -> Attempt<&'a Block<'a>> {
        self.advance();
        self.kept_block()
    }
}
