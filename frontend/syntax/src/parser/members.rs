//! Structs, enums and interfaces. A member that cannot be read is reported and skipped.

use super::region::Angles;
use super::{ParseResult, Parser};
use crate::ast::{self, Field, Function, Ident, Variant};
use crate::lexer::TokenKind::{self, *};
use crate::lexer::{KindSet, kinds};
use crate::{Cause, ErrorKind, Expected};

/// Why there is no field at hand.
enum NoField {
    Malformed,
    WithoutType,
}

enum StructMember<'a> {
    Field(Field<'a>),
    Method(Function<'a>),
    FieldWithoutType(Cause),
}

enum InterfaceMember<'a> {
    Field(Ident<'a>),
    Method(Function<'a>),
}

impl<'a> Parser<'a> {
    /// `None` if it has been abandoned.
    pub(super) fn struct_declaration(&mut self) -> Option<&'a ast::Struct<'a>> {
        let start = self.checkpoint();
        self.advance();
        let name = self.declared_name();
        let type_parameters = self.type_parameters();
        let mut implements = self.list(0);
        if self.eat_word("implements") {
            let end = self.find(kinds![OpenBrace]);
            self.separated(end, Angles::Nest, |parser, end| {
                implements.extend(parser.annotation_until(end))
            });
        }
        let (mut fields, mut methods) = (self.list(8), self.list(0));
        let mut missing_type = None;
        self.members(Self::struct_member, |member| match member {
            StructMember::Field(field) => fields.push(field),
            StructMember::Method(method) => methods.push(method),
            StructMember::FieldWithoutType(cause) => _ = missing_type.get_or_insert(cause),
        });
        if missing_type.is_some() {
            self.abandon(
                start,
                ErrorKind::FieldWithoutType { owner: name.span },
                missing_type,
            );
            return None;
        }
        Some(self.alloc(ast::Struct {
            name,
            type_parameters,
            implements: implements.into_bump_slice(),
            fields: fields.into_bump_slice(),
            methods: methods.into_bump_slice(),
            span: self.span_from(start.position),
        }))
    }

    fn struct_member(&mut self) -> Option<StructMember<'a>> {
        let start = self.checkpoint();
        let decorators = self.decorators();
        if self.at_method() {
            return Some(StructMember::Method(self.method(decorators)));
        }
        if self.at(CloseBrace) {
            self.skipped.truncate(start.skipped);
            self.mark_skipped(start.position);
            self.report_unexpected(Expected::Method);
            return None;
        }
        let without_type = match self.field() {
            Ok(field) if decorators.is_empty() && (!self.at(End) || self.is_recovering()) => {
                let _ = self.eat(Semicolon) || self.eat(Comma);
                return Some(StructMember::Field(field));
            }
            Err(NoField::WithoutType) => self.cause_here(Expected::Type),
            _ => None,
        };
        self.rewind(start);
        self.skip_member(Semicolon, Expected::FieldOrMethod);
        without_type.map(StructMember::FieldWithoutType)
    }

    pub(super) fn enum_declaration(&mut self) -> ParseResult<&'a ast::Enum<'a>> {
        let first = self.position;
        self.advance();
        let name = self.name(Expected::EnumName)?;
        let type_parameters = self.type_parameters();
        let mut variants = self.list(8);
        self.members(Self::variant, |variant| variants.push(variant));
        Ok(self.alloc(ast::Enum {
            name,
            type_parameters,
            variants: variants.into_bump_slice(),
            span: self.span_from(first),
        }))
    }

    fn variant(&mut self) -> Option<Variant<'a>> {
        if !self.kind().is_word() {
            self.skip_member(Semicolon, Expected::Variant);
            return None;
        }
        let name = self.any_token();
        let mut fields = self.list(0);
        let has_braces = self.at(OpenBrace);
        if has_braces {
            self.members(Self::variant_field, |field| fields.push(field));
        }
        let span = name.span.to(self.gap());
        if !self.eat_separators() && !has_braces && self.kind().is_word() {
            self.report_missing(Comma);
        }
        Some(Variant {
            name,
            fields: fields.into_bump_slice(),
            span,
        })
    }

    fn variant_field(&mut self) -> Option<Field<'a>> {
        let start = self.checkpoint();
        let field = self.field().ok();
        if field.is_some() {
            self.eat_separators();
        } else {
            self.rewind(start);
            self.skip_member(Comma, Expected::Field);
        }
        field
    }

    /// `;`, `,` or both.
    fn eat_separators(&mut self) -> bool {
        self.eat(Semicolon) | self.eat(Comma)
    }

    pub(super) fn interface_declaration(&mut self) -> ParseResult<&'a ast::Interface<'a>> {
        let first = self.position;
        self.advance();
        let name = self.name(Expected::InterfaceName)?;
        let type_parameters = self.type_parameters();
        let (mut methods, mut fields) = (self.list(2), self.list(0));
        self.members(Self::interface_member, |member| match member {
            InterfaceMember::Field(name) => fields.push(name),
            InterfaceMember::Method(method) => methods.push(method),
        });
        let (methods, fields) = (methods.into_bump_slice(), fields.into_bump_slice());
        Ok(self.alloc(ast::Interface {
            name,
            type_parameters,
            methods,
            fields,
            span: self.span_from(first),
        }))
    }

    fn interface_member(&mut self) -> Option<InterfaceMember<'a>> {
        let start = self.checkpoint();
        let decorators = self.decorators();
        if self.at_method() {
            return Some(InterfaceMember::Method(self.interface_method(decorators)));
        }
        if !self.kind().is_word() || self.at(Fn) || !matches!(self.peek(1), Colon | Arrow | Minus) {
            self.rewind(start);
            self.skip_member(Semicolon, Expected::MethodSignature);
            return None;
        }
        self.skipped.truncate(start.skipped);
        self.mark_skipped(start.position);
        let name = self.any_token();
        let rest = self.position;
        self.skip_through(Semicolon);
        self.skipped.push(self.span_from(rest));
        Some(InterfaceMember::Field(name))
    }

    /// Parses and adds members until the braces that come next are closed.
    fn members<T>(
        &mut self,
        member: impl std::ops::Fn(&mut Self) -> Option<T>,
        mut add: impl FnMut(T),
    ) {
        let first = self.position;
        while !(matches!(self.kind(), OpenBrace | End)
            || self.is_recovering() && self.at_line_start())
        {
            self.advance();
        }
        if self.position > first {
            self.report_skipped(first, Expected::Token(OpenBrace));
        }
        let open = self.span();
        if !self.eat(OpenBrace) && self.is_recovering() {
            self.report_missing(OpenBrace);
        }
        while !self.eat(CloseBrace) {
            if self.at(End) {
                return self.report(ErrorKind::UnclosedMembers, open);
            }
            if let Ok(Some(member)) = self.line_item(|parser| Ok(member(parser))) {
                add(member);
            }
        }
    }

    /// `[mut] name: type`
    fn field(&mut self) -> Result<Field<'a>, NoField> {
        let first = self.position;
        let mutable = self.eat(Mut);
        if !self.kind().is_word() || self.peek(1) != Colon {
            return Err(NoField::Malformed);
        }
        let name = self.any_token();
        self.advance();
        let end = self.find_with(Angles::Nest, kinds![Semicolon, Comma, CloseBrace]);
        let annotation = self.required_annotation_until(end).map_err(|_| {
            self.failure = None;
            NoField::WithoutType
        })?;
        Ok(Field {
            name,
            mutable,
            annotation,
            span: self.span_from(first),
        })
    }

    fn skip_member(&mut self, separator: TokenKind, expected: Expected) {
        let first = self.position;
        self.advance();
        self.skip_through(separator);
        self.report_skipped(first, expected);
    }

    /// Skips through the next `separator`, or up to the next `}`, however deeply either is nested.
    fn skip_through(&mut self, separator: TokenKind) {
        self.skip_to(KindSet::of(&[separator, CloseBrace]));
        self.eat(separator);
    }
}
