//! What is wrong with a text, as the grammar sees it. Codes and severities are given elsewhere.

mod expected;
mod wording;

pub use expected::Expected;

use crate::{Span, TokenKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: ErrorKind,
    pub span: Span,
    pub context: Context,
    /// The place that best explains the error.
    pub cause: Option<Cause>,
    /// How Sailfin spells what the text seems to mean.
    pub help: Option<&'static str>,
    pub fix: Option<Fix>,
}

/// A declaration that has errors, or text in the place of one.
#[derive(Clone, Debug)]
pub struct FlawedText {
    pub span: Span,
    pub errors: Vec<SyntaxError>,
}

/// A span in a variant is that of a token which its message names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Offsets in the text would not fit in a [`Span`].
    TooLarge,
    /// [`MAX_NESTING`](crate::MAX_NESTING) or [`MAX_HEIGHT`](crate::MAX_HEIGHT) was passed.
    TooDeep,
    /// Reading on would take more than linear time. The rest of the text is one error node.
    TooTangled,

    /// The token is read as if it were right, or as the start of what comes next.
    Unexpected(Expected),
    /// What follows is read as if the token were there.
    Missing {
        token: TokenKind,
        found: Span,
    },
    /// The tokens from `first` to `last` are no part of the declaration that they stand in.
    Skipped {
        expected: Expected,
        first: Span,
        last: Span,
    },
    UnclosedComment,
    /// Of a method, a test or a hook. The error stands at its `{`.
    UnclosedBody,
    /// Of a struct, an enum, a variant or an interface.
    UnclosedMembers,
    WildcardImport,
    MalformedType,
    MalformedPattern,

    /// The error stands at the first token, as do the next eight.
    MalformedDeclaration,
    MalformedStatement,
    /// `model`, `prompt`, `tool` or `pipeline`.
    RemovedBlock,
    /// By its delimiters a declaration takes in the next one, and no other error says why.
    UnfinishedDeclaration,
    UnclosedParameters {
        function: Span,
    },
    UnclosedFunction {
        function: Span,
    },
    FieldWithoutType {
        owner: Span,
    },
    LetWithoutName,
    LetWithoutValue {
        variable: Span,
    },

    UnclosedEffects,
    /// The error spans all that stands where the expression belongs.
    MalformedExpression,
    /// The error spans all between `${` and `}`.
    MalformedInterpolation,
    IfAsValue,
    CharacterLiteral {
        byte: u8,
        expression: Span,
    },
    /// `spawn:int f()`
    TypedSpawn,
    /// An `else`, `catch` or `finally` that follows no `if` or `try`.
    StrayClause,
}

/// What an error lies in. Where it lies in several, the one listed last counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Context {
    TopLevel,
    /// Of a function, a method, a test or a hook.
    Body,
    /// The body of a lambda.
    Lambda,
    /// The parameters of an extern function or an interface's method, or an extern variable's value.
    Prototype,
    /// The arguments of a decorator.
    Decorator,
    Interpolation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cause {
    pub kind: CauseKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CauseKind {
    Unexpected(Expected),
    UnclosedBracket,
    /// The `}` that matches this `{` is indented less than its statement.
    UnclosedByIndentation,
    StringPastEndOfLine,
    /// An error that has no cause of its own.
    FirstError,
}

/// Text to insert at an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fix {
    AddToken(TokenKind, u32),
    EndLineWithSemicolon(u32),
    EscapeInterpolation(u32),
}

impl SyntaxError {
    pub(crate) fn new(kind: ErrorKind, span: Span, context: Context) -> SyntaxError {
        SyntaxError {
            kind,
            span,
            context,
            cause: None,
            help: None,
            fix: None,
        }
    }
}

impl ErrorKind {
    /// Whether the construct has no reading at all, so that any nodes for it are a guess.
    pub fn is_fatal(self) -> bool {
        use ErrorKind::*;
        !matches!(
            self,
            Unexpected(_)
                | Missing { .. }
                | Skipped { .. }
                | UnclosedComment
                | UnclosedBody
                | UnclosedMembers
                | WildcardImport
                | MalformedType
                | MalformedPattern
        )
    }
}

impl Fix {
    /// The empty span to replace, and the text for it.
    pub fn edit(self) -> (Span, &'static str) {
        let (at, text) = match self {
            Fix::AddToken(token, at) => (at, token.spelling()),
            Fix::EndLineWithSemicolon(at) => (at, ";"),
            Fix::EscapeInterpolation(at) => (at, "\\"),
        };
        (Span::new(at, at), text)
    }
}
