//! Types and the annotations that hold them.

use super::recovery::Recovery;
use super::region::Angles;
use super::{ParseResult, Parser};
use crate::ast::{Annotation, Ident};
use crate::lexer::KindSet;
use crate::lexer::TokenKind::{
    self, Ampersand, AndAnd, Arrow, Bang, CloseBrace, CloseBracket, CloseParen, Colon, Comma, End,
    Fn, Less, Mut, OpenBrace, OpenBracket, OpenParen, Pipe, Question, Semicolon, Star,
};
use crate::{ErrorKind, Expected, FunctionType, MAX_NESTING, Name, Qualifier, Span, Type};

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn annotation_after_colon(
        &mut self,
        angles: Angles,
        stops: KindSet,
    ) -> Option<Annotation<'a>> {
        if self.eat(Colon) {
            self.annotation_before(angles, stops)
        } else {
            None
        }
    }

    pub(super) fn annotation_before(
        &mut self,
        angles: Angles,
        stops: KindSet,
    ) -> Option<Annotation<'a>> {
        let end = self.find_with(angles, stops);
        if end == self.position {
            self.report_unexpected(Expected::Type);
        }
        self.annotation_until(end)
    }

    pub(super) fn required_annotation_until(&mut self, end: usize) -> ParseResult<Annotation<'a>> {
        if let Some(annotation) = self.annotation_until(end) {
            return Ok(annotation);
        }
        self.missing(Expected::Type)?;
        Ok(self.annotation(missing_type(), self.gap(), &[]))
    }

    /// The tokens up to `end` as a type, whatever they are. `None` if there are none.
    pub(super) fn annotation_until(&mut self, end: usize) -> Option<Annotation<'a>> {
        let start = self.checkpoint();
        if end == start.position {
            return None;
        }
        let span = self.span_of(start.position, end);
        if end == start.position + 1 && self.kind().is_word() {
            let name = self.any_token();
            return Some(self.annotation(Type::named(name.name), span, self.alloc_one(name)));
        }
        let outer_failure = self.failure.take();
        let first_name = self.type_names.len();
        let whole = self.with_recovery(Recovery::Off, |parser| {
            parser.within(end, |parser| parser.ty().ok().filter(|_| parser.at(End)))
        });
        let ty = whole.unwrap_or_else(|| {
            self.rewind(start);
            self.type_names.truncate(first_name);
            // The region may be too long for want of a delimiter, so as much is taken as is a type.
            if self.recovery == Recovery::ByLayout
                && let Ok(ty) = self.before(end, Self::ty)
            {
                self.half_of_shift_taken = false;
                return ty;
            }
            self.rewind(start);
            self.type_names.truncate(first_name);
            self.malformed_type(end)
        });
        self.failure = outer_failure;
        let names = self.take_type_names(first_name);
        Some(self.annotation(ty, self.span_from(start.position), names))
    }

    #[cold]
    pub(super) fn malformed_type(&mut self, end: usize) -> Type {
        let first = self.position;
        self.position = end;
        // Spelt from its tokens, so that an interface does not depend on comments or line ends.
        let mut text = String::new();
        let mut previous_end = self.tokens[first].span.start;
        for token in &self.tokens[first..end] {
            text.push_str(if token.span.start > previous_end {
                " "
            } else {
                ""
            });
            text.push_str(token.span.text(self.text));
            previous_end = token.span.end;
        }
        if !self.reported_too_deep() {
            self.report(ErrorKind::MalformedType, self.span_from(first));
        }
        Type::Malformed(text.into())
    }

    #[inline]
    pub(super) fn annotation(
        &self,
        ty: Type,
        span: Span,
        names: &'a [Ident<'a>],
    ) -> Annotation<'a> {
        Annotation {
            ty: self.arena.types.alloc(ty),
            text: span.text(self.text),
            names,
            span,
        }
    }

    fn take_type_names(&mut self, first: usize) -> &'a [Ident<'a>] {
        let names = self.arena.nodes.alloc_slice_copy(&self.type_names[first..]);
        self.type_names.truncate(first);
        names
    }

    /// A type that ends where the grammar says so.
    pub(super) fn strict_annotation(&mut self) -> ParseResult<Annotation<'a>> {
        let first = self.position;
        let first_name = self.type_names.len();
        let ty = self.ty();
        let names = self.take_type_names(first_name);
        let mut span = self.span_from(first);
        if self.half_of_shift_taken && !span.is_empty() {
            span.end = self.span().start + 1;
        }
        Ok(self.annotation(ty?, span, names))
    }

    fn ty(&mut self) -> ParseResult<Type> {
        self.type_operands(Pipe, Type::Union, |parser| {
            parser.type_operands(Ampersand, Type::Intersection, Self::prefixed_type)
        })
    }

    fn type_operands(
        &mut self,
        operator: TokenKind,
        combine: fn(Box<[Type]>) -> Type,
        operand: impl std::ops::Fn(&mut Self) -> ParseResult<Type>,
    ) -> ParseResult<Type> {
        let first = operand(self)?;
        if !self.at(operator) {
            return Ok(first);
        }
        let mut operands = vec![first];
        while self.eat(operator) {
            operands.push(operand(self)?);
        }
        Ok(combine(operands.into()))
    }

    fn prefixed_type(&mut self) -> ParseResult<Type> {
        self.nested(|parser| {
            if parser.eat(Star) {
                let qualifier = match parser.eat_word("const") {
                    true => Qualifier::Const,
                    false if parser.eat(Mut) => Qualifier::Mut,
                    false => Qualifier::None,
                };
                Ok(Type::Pointer {
                    qualifier,
                    pointee: Box::new(parser.prefixed_type()?),
                })
            } else if matches!(parser.kind(), Ampersand | AndAnd) {
                let twice = parser.at(AndAnd);
                parser.advance();
                let mutable = parser.eat(Mut);
                let reference = Type::Reference {
                    mutable,
                    referent: Box::new(parser.prefixed_type()?),
                };
                Ok(if twice {
                    Type::Reference {
                        mutable: false,
                        referent: Box::new(reference),
                    }
                } else {
                    reference
                })
            } else if parser.at_word("move") && parser.peek(1).is_word() {
                parser.advance();
                Ok(Type::Moved(Box::new(parser.prefixed_type()?)))
            } else {
                parser.suffixed_type()
            }
        })
    }

    fn suffixed_type(&mut self) -> ParseResult<Type> {
        let outer_height = std::mem::replace(&mut self.height, self.depth);
        let mut ty = self.primary_type()?;
        loop {
            ty = if self.eat(Question) {
                Type::Optional(Box::new(ty))
            } else if self.eat(OpenBracket) {
                self.expect(CloseBracket)?;
                Type::Array(Box::new(ty))
            } else {
                self.height = self.height.max(outer_height);
                return Ok(ty);
            };
            // Types are cloned, compared and dropped by recursion, so a suffix counts as nesting.
            self.height += 1;
            if self.height > MAX_NESTING {
                return self.too_deep();
            }
        }
    }

    fn primary_type(&mut self) -> ParseResult<Type> {
        match self.kind() {
            Fn if self.peek(1) == OpenParen => self.function_type(),
            OpenParen => {
                let mut types = self.parenthesised_types()?;
                Ok(if types.len() == 1 {
                    types.swap_remove(0)
                } else {
                    Type::Tuple(types.into())
                })
            }
            OpenBrace if !self.is_recovering() || self.peek(2) == Colon => self.record_type(),
            kind if kind.is_word() => {
                let written = self.dotted_name();
                self.type_names.push(written);
                let name = Name::new(written.name);
                let mut arguments = Vec::new();
                if self.at(Less) {
                    self.in_angles(|parser| parser.ty().map(|argument| arguments.push(argument)))?;
                }
                Ok(Type::Named {
                    name,
                    arguments: arguments.into(),
                })
            }
            _ => self.missing(Expected::Type).map(|()| missing_type()),
        }
    }

    fn function_type(&mut self) -> ParseResult<Type> {
        self.advance();
        let parameters = self.parenthesised_types()?.into();
        let mut effects = self.effects().names;
        let return_type = if self.eat(Arrow) {
            Some(self.ty()?)
        } else {
            None
        };
        if self.at(Bang) {
            effects = self.effects().names;
        }
        let effects = effects.iter().map(|&effect| effect.into()).collect();
        Ok(Type::Function(Box::new(FunctionType {
            parameters,
            return_type,
            effects,
        })))
    }

    /// `(A, B)`. Each may be preceded by a name, which means nothing.
    fn parenthesised_types(&mut self) -> ParseResult<Vec<Type>> {
        self.advance();
        let mut types = Vec::new();
        while !self.at(CloseParen) {
            if self.kind().is_word() && self.peek(1) == Colon {
                self.position += 2;
            }
            types.push(self.ty()?);
            if !self.eat(Comma) {
                break;
            }
        }
        self.expect_end_of_list(CloseParen)?;
        Ok(types)
    }

    fn record_type(&mut self) -> ParseResult<Type> {
        self.advance();
        let mut fields = Vec::new();
        while !self.at(CloseBrace) {
            let name = self.name(Expected::FieldName)?;
            self.expect(Colon)?;
            fields.push((name.into(), self.ty()?));
            if !self.eat(Comma) && !self.eat(Semicolon) {
                break;
            }
        }
        self.expect_end_of_list(CloseBrace)?;
        Ok(Type::Record(fields.into()))
    }
}

fn missing_type() -> Type {
    Type::Malformed(Name::default())
}
