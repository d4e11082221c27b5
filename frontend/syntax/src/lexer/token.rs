//! Tokens, and sets of their kinds.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

/// No word is reserved: a keyword has a kind of its own, yet is a name wherever a name may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
#[rustfmt::skip]
pub enum TokenKind {
    /// The end of the text, or of the region that is being parsed.
    End,
    OpenParen, CloseParen, OpenBrace, CloseBrace, OpenBracket, CloseBracket,
    Semicolon, Comma, Colon, Dot, DotDot, Question, At, Bang, Arrow, FatArrow,
    Assign, PlusAssign, MinusAssign, StarAssign, SlashAssign,
    Plus, Minus, Star, Slash, Percent, Caret, Ampersand, Pipe, AndAnd, OrOr,
    Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, ShiftLeft, ShiftRight,
    /// A character that is no part of the language.
    Stray,
    Int, Float, True, False, String,
    /// A string that holds a `$`.
    Template,
    /// Only a [`SyntaxTree`](crate::SyntaxTree) has these: `${`, its `}`, and the text around them.
    InterpolationStart, InterpolationEnd, TemplateText,
    /// Trivia, which only a [`SyntaxTree`](crate::SyntaxTree) has too.
    Whitespace, LineComment, BlockComment,
    /// A word that is no keyword. All that follows is a word too.
    Name,
    As, Assert, Async, Await, Break, Catch, Channel, Continue, Else, Enum, Export, Extern, Finally,
    Fn, For, If, Import, In, Is, Let, Loop, Match, Mut, Null, Parallel, Return, Routine, Serve,
    Spawn, Struct, Test, Throw, Try, Type, Unsafe, While, With,
}

impl TokenKind {
    pub fn is_word(self) -> bool {
        self >= TokenKind::Name
    }

    pub fn is_string(self) -> bool {
        matches!(self, TokenKind::String | TokenKind::Template)
    }

    pub fn is_trivia(self) -> bool {
        matches!(
            self,
            Self::Whitespace | Self::LineComment | Self::BlockComment
        )
    }

    /// The text of a keyword or of punctuation. Empty for a kind whose text varies.
    #[rustfmt::skip]
    pub fn spelling(self) -> &'static str {
        use TokenKind::*;
        match self {
            OpenParen => "(", CloseParen => ")", OpenBrace => "{", CloseBrace => "}",
            OpenBracket => "[", CloseBracket => "]", Semicolon => ";", Comma => ",", Colon => ":",
            Dot => ".", DotDot => "..", Question => "?", At => "@", Bang => "!", Arrow => "->",
            FatArrow => "=>", Assign => "=", PlusAssign => "+=", MinusAssign => "-=",
            StarAssign => "*=", SlashAssign => "/=", Plus => "+", Minus => "-", Star => "*",
            Slash => "/", Percent => "%", Caret => "^", Ampersand => "&", Pipe => "|",
            AndAnd => "&&", OrOr => "||", Equal => "==", NotEqual => "!=", Less => "<",
            LessOrEqual => "<=", Greater => ">", GreaterOrEqual => ">=", ShiftLeft => "<<",
            ShiftRight => ">>", InterpolationStart => "${", InterpolationEnd => "}",
            _ => super::word::KEYWORDS.iter().find(|it| it.1 == self).map_or("", |it| it.0),
        }
    }
}

#[derive(Clone, Copy)]
pub struct KindSet(u128);

impl KindSet {
    pub const fn of(kinds: &[TokenKind]) -> KindSet {
        match kinds {
            [] => KindSet(0),
            [first, rest @ ..] => KindSet(1 << *first as u8 | KindSet::of(rest).0),
        }
    }

    pub const fn union(self, other: KindSet) -> KindSet {
        KindSet(self.0 | other.0)
    }

    #[inline]
    pub fn contains(self, kind: TokenKind) -> bool {
        self.0 >> kind as u8 & 1 != 0
    }
}

/// A [`KindSet`] that is built at compile time.
macro_rules! kinds {
    ($($kind:ident),*) => {
        const { $crate::lexer::KindSet::of(&[$($crate::lexer::TokenKind::$kind),*]) }
    };
}
pub(crate) use kinds;
