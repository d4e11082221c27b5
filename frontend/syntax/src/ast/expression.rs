//! Expressions. Parentheses only group, and leave no node.

use super::{Annotation, Block, Effects, Ident, Parameter};
use crate::Span;

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub id: ExprId,
    pub kind: ExprKind<'a>,
    /// Without the parentheses around it, which belong to the enclosing node.
    pub span: Span,
}

/// Tells an expression from all others of its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExprId(pub(crate) u32);

impl ExprId {
    /// Less than [`Module::expression_count`](super::Module::expression_count).
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Name(&'a str),
    Int(&'a str),
    /// A number with a fraction or an exponent.
    Float(&'a str),
    /// `text` is what stands between the quotes, escapes and each `${ .. }` included.
    /// A `${ .. }` that holds no expression at all is not among the `interpolations`.
    String {
        text: &'a str,
        interpolations: &'a [&'a Expr<'a>],
    },
    Boolean(bool),
    Null,
    Array(&'a [&'a Expr<'a>]),
    /// `{ a: 1 }`
    Object(&'a [FieldValue<'a>]),
    /// `Point { x: 1 }`, `Shape.Circle { radius: 1 }`, `Box<int> { value: 1 }`
    Struct(&'a StructLiteral<'a>),
    Lambda(&'a Lambda<'a>),
    Unary {
        operator: UnaryOperator,
        operand: &'a Expr<'a>,
    },
    Binary {
        operator: BinaryOperator,
        operator_span: Span,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
    },
    /// `start..end`
    Range {
        start: &'a Expr<'a>,
        end: &'a Expr<'a>,
    },
    /// `=`, or with an operator one of `+=`, `-=`, `*=`, `/=`.
    Assign {
        operator: Option<BinaryOperator>,
        operator_span: Span,
        target: &'a Expr<'a>,
        value: &'a Expr<'a>,
    },
    Conditional {
        condition: &'a Expr<'a>,
        question: Span,
        then: &'a Expr<'a>,
        otherwise: &'a Expr<'a>,
    },
    /// In `p.` the member [is missing](Ident::is_missing).
    Member {
        object: &'a Expr<'a>,
        member: Ident<'a>,
    },
    Index {
        object: &'a Expr<'a>,
        index: &'a Expr<'a>,
    },
    Call {
        callee: &'a Expr<'a>,
        type_arguments: &'a [Annotation<'a>],
        arguments: &'a [&'a Expr<'a>],
    },
    /// `operand as target`
    Cast {
        operand: &'a Expr<'a>,
        target: &'a Annotation<'a>,
    },
    /// `operand is target`
    Is {
        operand: &'a Expr<'a>,
        target: &'a Annotation<'a>,
    },
    /// `operand?`
    Try {
        operand: &'a Expr<'a>,
        question: Span,
    },
    Spawn(&'a Expr<'a>),
    Await(&'a Expr<'a>),
    /// `channel(capacity)` or `channel:T(capacity)`
    Channel {
        element: Option<&'a Annotation<'a>>,
        arguments: &'a [&'a Expr<'a>],
    },
    /// `parallel [a, b]`
    Parallel(&'a [&'a Expr<'a>]),
    /// `serve(handler, port)`, with at least one argument. It may call a function of that name.
    Serve(&'a [&'a Expr<'a>]),
    /// Text that is no expression or, with an empty span, an expression that is missing.
    Error,
}

#[derive(Clone, Copy, Debug)]
pub struct StructLiteral<'a> {
    /// Never empty.
    pub path: &'a [Ident<'a>],
    pub type_arguments: &'a [Annotation<'a>],
    pub fields: &'a [FieldValue<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct FieldValue<'a> {
    pub name: Ident<'a>,
    pub value: &'a Expr<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Lambda<'a> {
    pub parameters: &'a [Parameter<'a>],
    pub return_type: Option<Annotation<'a>>,
    pub effects: Effects<'a>,
    /// `=> value` is a block that starts at the arrow and holds one `return`.
    pub body: Block<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
    Dereference,
    AddressOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl UnaryOperator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Negate => "-",
            Self::Not => "!",
            Self::Dereference => "*",
            Self::AddressOf => "&",
        }
    }
}

impl BinaryOperator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::BitAnd => "&",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(
            self,
            Self::Equal
                | Self::NotEqual
                | Self::Less
                | Self::LessOrEqual
                | Self::Greater
                | Self::GreaterOrEqual
        )
    }

    pub fn is_arithmetic(self) -> bool {
        matches!(
            self,
            Self::Add | Self::Subtract | Self::Multiply | Self::Divide | Self::Remainder
        )
    }
}

impl<'a> Expr<'a> {
    /// The name, if the expression is no more than one.
    #[inline]
    pub fn as_name(&self) -> Option<Ident<'a>> {
        let span = self.span;
        match self.kind {
            ExprKind::Name(name) => Some(Ident { name, span }),
            _ => None,
        }
    }

    /// The value, if the expression is an integer literal that fits in a `T`.
    pub fn as_int<T: std::str::FromStr>(&self) -> Option<T> {
        match self.kind {
            ExprKind::Int(digits) => digits.replace('_', "").parse().ok(),
            _ => None,
        }
    }

    /// The name that it is or ends in, or the keyword of `serve(..)`.
    pub fn last_name(&self) -> Option<Ident<'a>> {
        match self.kind {
            ExprKind::Member { member, .. } => Some(member).filter(|it| !it.name.is_empty()),
            ExprKind::Serve(_) => {
                let (name, start) = ("serve", self.span.start);
                let span = Span::new(start, start + name.len() as u32);
                Some(Ident { name, span })
            }
            _ => self.as_name(),
        }
    }

    /// Calls `visit` on each expression directly inside this one, in source order.
    /// It does not enter a lambda, which has a scope of its own.
    pub fn for_each_child(&self, mut visit: impl FnMut(&'a Expr<'a>)) {
        use ExprKind::*;
        match self.kind {
            Name(_) | Int(_) | Float(_) | Boolean(_) | Null | Lambda(_) | Error => {}
            String {
                interpolations: list,
                ..
            }
            | Array(list)
            | Parallel(list)
            | Serve(list)
            | Channel {
                arguments: list, ..
            } => {
                list.iter().copied().for_each(visit);
            }
            Object(fields) | Struct(&StructLiteral { fields, .. }) => {
                fields.iter().for_each(|field| visit(field.value))
            }
            Unary { operand, .. }
            | Cast { operand, .. }
            | Is { operand, .. }
            | Try { operand, .. }
            | Member {
                object: operand, ..
            }
            | Spawn(operand)
            | Await(operand) => visit(operand),
            Binary { left, right, .. }
            | Range {
                start: left,
                end: right,
            }
            | Assign {
                target: left,
                value: right,
                ..
            }
            | Index {
                object: left,
                index: right,
            } => {
                visit(left);
                visit(right);
            }
            Conditional {
                condition,
                then,
                otherwise,
                ..
            } => {
                visit(condition);
                visit(then);
                visit(otherwise);
            }
            Call {
                callee, arguments, ..
            } => {
                visit(callee);
                arguments.iter().copied().for_each(visit);
            }
        }
    }
}
