//! What the grammar wanted where it met something else.

use std::fmt::{self, Display, Formatter};

use crate::TokenKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Token(TokenKind),
    Either(TokenKind, TokenKind),
    Arm,
    Body,
    ClosedParenthesis,
    Declaration,
    DecoratedDeclaration,
    DecoratedStatement,
    Effect,
    EnumName,
    ErrorName,
    ExportBeforeDecorators,
    Expression,
    Field,
    FieldName,
    FieldOrMethod,
    From,
    FromOrSemicolon,
    Handler,
    InterfaceName,
    MemberName,
    Method,
    MethodSignature,
    Name,
    Operator,
    ParameterName,
    ParenthesisedCast,
    Pattern,
    Specifier,
    Statement,
    TestBody,
    TestName,
    Type,
    TypeName,
    TypeParameter,
    TypeParameterOrEnd,
    UnsafeBlock,
    Value,
    Variant,
}

impl Display for Expected {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Token(kind) => return write!(f, "`{}`", kind.spelling()),
            Self::Either(one, other) => {
                return write!(f, "`{}` or `{}`", one.spelling(), other.spelling());
            }
            Self::Arm => "a pattern followed by `=>`",
            Self::Body => "a body in braces",
            Self::ClosedParenthesis => "a `(` that is closed",
            Self::Declaration => "a declaration",
            Self::DecoratedDeclaration => "a declaration that can have a decorator",
            Self::DecoratedStatement => "a statement that can have a decorator",
            Self::Effect => "an effect, `,` or `]`",
            Self::EnumName => "the name of the enum",
            Self::ErrorName => "a name for the error",
            Self::ExportBeforeDecorators => "a declaration (`export` goes before the decorators)",
            Self::Expression => "an expression",
            Self::Field => "a field with its type",
            Self::FieldName => "the name of a field",
            Self::FieldOrMethod => "a field or a method",
            Self::From => "`from`",
            Self::FromOrSemicolon => "`from` or `;`",
            Self::Handler => "a handler",
            Self::InterfaceName => "the name of the interface",
            Self::MemberName => "the name of a member",
            Self::Method => "a method",
            Self::MethodSignature => "the signature of a method",
            Self::Name => "a name",
            Self::Operator => "an operator",
            Self::ParameterName => "the name of a parameter",
            Self::ParenthesisedCast => "parentheses around a cast that is compared",
            Self::Pattern => "a pattern",
            Self::Specifier => "a module in quotes",
            Self::Statement => "a statement",
            Self::TestBody => "`{` after the name of the test",
            Self::TestName => "the name of the test",
            Self::Type => "a type",
            Self::TypeName => "the name of the type",
            Self::TypeParameter => "a type parameter",
            Self::TypeParameterOrEnd => "a type parameter, `,` or `>`",
            Self::UnsafeBlock => "`{` after `unsafe`",
            Self::Value => "a value",
            Self::Variant => "a variant",
        })
    }
}
