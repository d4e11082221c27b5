//! Expressions: regions, operators and their operands.

use super::{Failed, Failure, ParseResult, Parser};
use crate::ast::{BinaryOperator, Expr, ExprId, ExprKind, UnaryOperator};
use crate::lexer::TokenKind::{self, *};
use crate::lexer::{KindSet, kinds};
use crate::{ErrorKind, Expected};

/// Binds more tightly than any binary operator.
const PREFIX: u8 = 11;

impl<'a> Parser<'a> {
    /// All up to the first of `stops` as one expression, or else as an error.
    #[inline]
    pub(super) fn expression_before(&mut self, stops: KindSet) -> &'a Expr<'a> {
        let end = self.find(stops);
        if self.is_recovering() {
            return self.recover_expression(end);
        }
        self.expression_until(end)
    }

    /// Like [`Parser::expression_before`], but fails if there is nothing before the stop.
    #[inline]
    pub(super) fn required_expression_before(
        &mut self,
        stops: KindSet,
    ) -> ParseResult<&'a Expr<'a>> {
        if self.at(End) || stops.contains(self.kind()) {
            self.missing(Expected::Expression)?;
        }
        Ok(self.expression_before(stops))
    }

    pub(super) fn expression_until(&mut self, end: usize) -> &'a Expr<'a> {
        if self.is_recovering() {
            let first = self.position;
            let expression = self.recover_expression(end);
            if expression.span.is_empty() {
                self.position = end;
                return self.node(first, ExprKind::Error);
            }
            self.skip_until(end);
            return expression;
        }
        let start = self.checkpoint();
        let outer_height = self.height;
        if let Ok(expression) = self.within(end, Self::whole_expression) {
            return expression;
        }
        self.height = outer_height;
        self.forget_since(start);
        if end == start.position + 1 && self.tokens[start.position].kind.is_word() {
            // `await` or `spawn` with nothing to apply to is a plain name.
            self.failure = None;
            let name = self.span_from(start.position).text(self.text);
            return self.node(start.position, ExprKind::Name(name));
        }
        if end == start.position {
            self.failure = None;
            self.report_unexpected(Expected::Expression);
        } else {
            self.report_malformed_expression(start.position);
        }
        self.node(start.position, ExprKind::Error)
    }

    /// An expression that fills its region.
    #[inline]
    pub(super) fn whole_expression(&mut self) -> ParseResult<&'a Expr<'a>> {
        self.failure = None;
        let expression = self.expression()?;
        if !self.at(End) {
            return self.fail(Expected::Operator);
        }
        self.failure = None;
        Ok(expression)
    }

    #[inline]
    pub(super) fn expression(&mut self) -> ParseResult<&'a Expr<'a>> {
        self.nested(|parser| parser.operators(0))
    }

    /// An expression whose operators all have at least this precedence.
    fn operators(&mut self, lowest: u8) -> ParseResult<&'a Expr<'a>> {
        let first = self.position;
        let outer_height = std::mem::replace(&mut self.height, self.depth);
        let mut left = self.operand()?;
        if self.position == first {
            // The operand is missing, and a node cannot begin with nothing.
            self.height = self.height.max(outer_height);
            return Ok(left);
        }
        while let Some((precedence, operator)) =
            infix(self.kind()).filter(|infix| infix.0 >= lowest)
        {
            let operator_span = self.advance();
            let right = self.operators(precedence + 1)?;
            self.grow()?;
            left = self.node(
                first,
                match operator {
                    Some(operator) => ExprKind::Binary {
                        operator,
                        operator_span,
                        left,
                        right,
                    },
                    None => ExprKind::Range {
                        start: left,
                        end: right,
                    },
                },
            );
        }
        if lowest == 0
            && kinds![
                Question,
                Assign,
                PlusAssign,
                MinusAssign,
                StarAssign,
                SlashAssign
            ]
            .contains(self.kind())
        {
            left = self.conditional_or_assignment(first, left)?;
        }
        self.height = self.height.max(outer_height);
        Ok(left)
    }

    fn conditional_or_assignment(
        &mut self,
        first: usize,
        left: &'a Expr<'a>,
    ) -> ParseResult<&'a Expr<'a>> {
        self.grow()?;
        let symbol = self.kind();
        let operator_span = self.advance();
        let value = self.expression()?;
        let operator = match symbol {
            Question => {
                self.expect(Colon)?;
                let otherwise = self.expression()?;
                let kind = ExprKind::Conditional {
                    condition: left,
                    question: operator_span,
                    then: value,
                    otherwise,
                };
                return Ok(self.node(first, kind));
            }
            PlusAssign => Some(BinaryOperator::Add),
            MinusAssign => Some(BinaryOperator::Subtract),
            StarAssign => Some(BinaryOperator::Multiply),
            SlashAssign => Some(BinaryOperator::Divide),
            _ => None,
        };
        Ok(self.node(
            first,
            ExprKind::Assign {
                operator,
                operator_span,
                target: left,
                value,
            },
        ))
    }

    #[inline]
    fn operand(&mut self) -> ParseResult<&'a Expr<'a>> {
        let first = self.position;
        let kind = match self.kind() {
            Name => ExprKind::Name(self.any_token().name),
            Int => ExprKind::Int(self.any_token().name),
            Float => ExprKind::Float(self.any_token().name),
            String | Template => self.string(),
            kind @ (True | False | Null) => {
                self.advance();
                if kind == Null {
                    ExprKind::Null
                } else {
                    ExprKind::Boolean(kind == True)
                }
            }
            OpenParen => {
                self.advance();
                let inner = self.expression()?;
                self.expect(CloseParen)?;
                return self.postfixes(first, inner);
            }
            OpenBracket => ExprKind::Array(self.elements()?),
            OpenBrace => ExprKind::Object(self.field_values()?),
            Minus | Bang | Star | Ampersand | Spawn | Await => return self.prefixed(),
            kind if !kind.is_word() || self.is_recovering() && self.at_statement_keyword() => {
                self.missing(Expected::Expression)?;
                return Ok(self.node(first, ExprKind::Error));
            }
            _ => self.keyword_operand()?,
        };
        let operand = self.node(first, kind);
        self.postfixes(first, operand)
    }

    fn prefixed(&mut self) -> ParseResult<&'a Expr<'a>> {
        let first = self.position;
        let prefix = self.kind();
        let prefix_span = self.advance();
        if prefix == Spawn && self.at(Colon) {
            let help = "write `spawn task`: the type comes from what the task returns";
            self.report_with_help(ErrorKind::TypedSpawn, prefix_span, help);
            self.skip_to(kinds![]);
            self.mark_recovered(first);
            return Ok(self.node(first, ExprKind::Error));
        }
        let operand = self.nested(|parser| parser.operators(PREFIX))?;
        let unary = |operator| ExprKind::Unary { operator, operand };
        let kind = match prefix {
            Minus => unary(UnaryOperator::Negate),
            Bang => unary(UnaryOperator::Not),
            Star => unary(UnaryOperator::Dereference),
            Ampersand => unary(UnaryOperator::AddressOf),
            Spawn => ExprKind::Spawn(operand),
            _ => ExprKind::Await(operand),
        };
        Ok(self.node(first, kind))
    }

    /// A keyword begins its own form if the right tokens follow, and is a plain name otherwise.
    fn keyword_operand(&mut self) -> ParseResult<ExprKind<'a>> {
        match (self.kind(), self.peek(1)) {
            (Fn, OpenParen) => {
                let (start, expressions) = (self.checkpoint(), self.expression_count);
                match self.lambda() {
                    Ok(lambda) => return Ok(ExprKind::Lambda(lambda)),
                    Err(_) if matches!(self.failure, Some(Failure::TooDeep(_))) => {
                        return Err(Failed);
                    }
                    // To read its defaults again, as arguments, would double the work at each level.
                    Err(_) if self.expression_count > expressions => return Err(Failed),
                    Err(_) => self.rewind(start),
                }
            }
            (Channel, OpenParen) => {
                self.advance();
                return Ok(ExprKind::Channel {
                    element: None,
                    arguments: self.arguments()?,
                });
            }
            (Channel, Colon) if self.peek(2).is_word() && self.peek(3) == OpenParen => {
                self.position += 2;
                return Ok(ExprKind::Channel {
                    element: Some(self.guard_target()?),
                    arguments: self.arguments()?,
                });
            }
            (Parallel, OpenBracket) => {
                self.advance();
                return Ok(ExprKind::Parallel(self.elements()?));
            }
            (Serve, OpenParen) => {
                self.advance();
                if self.peek(1) == CloseParen {
                    self.advance();
                    return self.fail(Expected::Handler);
                }
                return Ok(ExprKind::Serve(self.arguments()?));
            }
            _ => {}
        }
        Ok(ExprKind::Name(self.any_token().name))
    }

    /// An expression that reaches from the token at `first` to here.
    #[inline]
    pub(super) fn node(&mut self, first: usize, kind: ExprKind<'a>) -> &'a Expr<'a> {
        let id = ExprId(self.expression_count);
        self.expression_count += 1;
        self.alloc(Expr {
            id,
            kind,
            span: self.span_from(first),
        })
    }
}

/// The precedence of an infix token, and its operator unless it is `..`.
#[inline]
fn infix(kind: TokenKind) -> Option<(u8, Option<BinaryOperator>)> {
    use BinaryOperator as Operator;
    let (precedence, operator) = match kind {
        DotDot => return Some((0, None)),
        OrOr => (1, Operator::Or),
        AndAnd => (2, Operator::And),
        Pipe => (3, Operator::BitOr),
        Caret => (4, Operator::BitXor),
        Ampersand => (5, Operator::BitAnd),
        Equal => (6, Operator::Equal),
        NotEqual => (6, Operator::NotEqual),
        Less => (7, Operator::Less),
        LessOrEqual => (7, Operator::LessOrEqual),
        Greater => (7, Operator::Greater),
        GreaterOrEqual => (7, Operator::GreaterOrEqual),
        ShiftLeft => (8, Operator::ShiftLeft),
        ShiftRight => (8, Operator::ShiftRight),
        Plus => (9, Operator::Add),
        Minus => (9, Operator::Subtract),
        Star => (10, Operator::Multiply),
        Slash => (10, Operator::Divide),
        Percent => (10, Operator::Remainder),
        _ => return None,
    };
    Some((precedence, Some(operator)))
}
