//! Blocks and simple statements.

use super::function::Ending;
use super::region::Checkpoint;
use super::{ParseResult, Parser};
use crate::Expected;
use crate::ast::{Block, Decorator, Stmt, StmtKind};
use crate::lexer::TokenKind::*;
use crate::lexer::{KindSet, kinds};

impl<'a> Parser<'a> {
    /// The block that must come next. The end of the file closes it too.
    pub(super) fn block(&mut self) -> ParseResult<Block<'a>> {
        if !self.at(OpenBrace) {
            self.missing(Expected::Token(OpenBrace))?;
        }
        let (block, ending) = self.braces();
        if ending == Ending::Open && self.is_recovering() {
            self.report_missing(CloseBrace);
        }
        Ok(block)
    }

    pub(super) fn allocated_block(&mut self) -> ParseResult<&'a Block<'a>> {
        self.block().map(|block| self.alloc(block))
    }

    pub(super) fn missing_block(&self) -> Block<'a> {
        Block {
            statements: &[],
            span: self.gap(),
        }
    }

    /// The block whose `{` is at hand or, in a second reading, is missing.
    pub(super) fn braces(&mut self) -> (Block<'a>, Ending) {
        let first = self.position;
        let (statements, closed) = match self.nested(|parser| Ok(parser.statements())) {
            Ok(statements) => (statements, self.eat(CloseBrace)),
            Err(_) => {
                self.reported_too_deep();
                let closed = self.at(OpenBrace) && self.skip_braces();
                self.mark_skipped(first);
                self.mark_recovered(first);
                (&[][..], closed)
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
        self.eat(OpenBrace);
        let mut statements = self.list(4);
        while !matches!(self.kind(), CloseBrace | End) {
            let start = self.checkpoint();
            statements.push(match self.line_item(Self::decorated_statement) {
                Ok(statement) => statement,
                Err(_) => self.error_statement(start),
            });
        }
        statements.into_bump_slice()
    }

    #[inline]
    fn decorated_statement(&mut self) -> ParseResult<Stmt<'a>> {
        let decorators = self.decorators();
        let first = self.position;
        Ok(Stmt {
            kind: self.statement(decorators)?,
            decorators,
            span: self.span_from(first),
        })
    }

    #[cold]
    fn error_statement(&mut self, start: Checkpoint) -> Stmt<'a> {
        if self.is_recovering() && self.position == start.position {
            self.report_unexpected(Expected::Statement);
            self.advance();
            self.mark_recovered(start.position);
        } else {
            self.skip_malformed(start);
        }
        Stmt {
            kind: StmtKind::Error,
            decorators: &[],
            span: self.span_from(start.position),
        }
    }

    fn statement(&mut self, decorators: &[Decorator<'a>]) -> ParseResult<StmtKind<'a>> {
        let compound = match self.kind() {
            If => return self.if_statement(),
            For => self.for_statement()?,
            While => self.while_statement()?,
            Match => self.match_statement()?,
            With => self.with_statement()?,
            Loop => StmtKind::Loop(self.block_after_keyword()?),
            Routine if self.peek(1) == OpenBrace => StmtKind::Routine(self.block_after_keyword()?),
            _ if !decorators.is_empty() && !self.is_recovering() => {
                return self.fail(Expected::DecoratedStatement);
            }
            Try => self.try_statement()?,
            _ => return self.simple_statement(),
        };
        self.eat(Semicolon);
        Ok(compound)
    }

    fn simple_statement(&mut self) -> ParseResult<StmtKind<'a>> {
        let stops = kinds![Semicolon, CloseBrace];
        let kind = match self.kind() {
            Let => return Ok(self.variable(false).map_or(StmtKind::Error, StmtKind::Let)),
            OpenBrace => return self.allocated_block().map(StmtKind::Block),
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
                self.expect(Semicolon)?;
                return Ok(StmtKind::Assert(condition));
            }
            Semicolon | Else | Catch | Finally if self.is_recovering() => {
                return self.fail(Expected::Statement);
            }
            _ => {
                let expression = self.required_expression_before(stops)?;
                if self.at(End) {
                    self.missing(Expected::Token(Semicolon))?;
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

    fn unsafe_block(&mut self) -> ParseResult<StmtKind<'a>> {
        self.advance();
        if self.at(OpenBrace) {
            return self.allocated_block().map(StmtKind::Unsafe);
        }
        self.report_unexpected(Expected::UnsafeBlock);
        Ok(StmtKind::Unsafe(self.alloc(self.missing_block())))
    }

    pub(super) fn block_after_keyword(&mut self) -> ParseResult<&'a Block<'a>> {
        self.advance();
        self.allocated_block()
    }
}
