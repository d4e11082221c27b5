//! Structs, enums and interfaces. A member that cannot be read is skipped with a warning.

use super::region::Angles;
use super::report::quoted;
use super::{Attempt, Parser};
use crate::ast::{self, Field, Variant};
use crate::lexer::TokenKind::{self, *};
use crate::lexer::{KindSet, kinds};

/// Why there is no field at hand.
enum NoField {
    Unreadable,
    WithoutType,
}

impl<'a> Parser<'a> {
    /// `None` if it has been abandoned.
    pub(super) fn struct_declaration(&mut self) -> Option<&'a ast::Struct<'a>> {
        let start = self.checkpoint();
        self.advance();
        let name = self.lenient_name();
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
        self.members(|parser| {
            let member = parser.checkpoint();
            let decorators = parser.decorators();
            if parser.at_method() {
                return methods.push(parser.method(decorators));
            }
            if parser.at(CloseBrace) {
                return parser.tolerate_instead_of("a method");
            }
            match parser.field() {
                Ok(field) if decorators.is_empty() && !parser.at(End) => {
                    fields.push(field);
                    let _ = parser.eat(Semicolon) || parser.eat(Comma);
                    return;
                }
                Err(NoField::WithoutType) if missing_type.is_none() => {
                    missing_type = parser.cause_here("a type")
                }
                _ => {}
            }
            parser.rewind(member);
            parser.skip_member(Semicolon, "a field or a method");
        });
        if missing_type.is_some() {
            self.abandon(
                start,
                "E0503",
                format!("a field of {} has no type", quoted(name.name)),
                missing_type,
            );
            return None;
        }
        Some(self.keep(ast::Struct {
            name,
            type_parameters,
            implements: implements.into_bump_slice(),
            fields: fields.into_bump_slice(),
            methods: methods.into_bump_slice(),
            span: self.span_from(start.position),
        }))
    }

    pub(super) fn enum_declaration(&mut self) -> Attempt<&'a ast::Enum<'a>> {
        let first = self.position;
        self.advance();
        let name = self.name("the name of the enum")?;
        let type_parameters = self.type_parameters();
        let mut variants = self.list(8);
        self.members(|parser| {
            if parser.kind().is_word() {
                variants.push(parser.variant());
            } else {
                parser.skip_member(Semicolon, "a variant");
            }
        });
        Ok(self.keep(ast::Enum {
            name,
            type_parameters,
            variants: variants.into_bump_slice(),
            span: self.span_from(first),
        }))
    }

    fn variant(&mut self) -> Variant<'a> {
        let name = self.any_token();
        let mut fields = self.list(0);
        let has_braces = self.at(OpenBrace);
        if has_braces {
            self.members(|parser| {
                let member = parser.checkpoint();
                if let Ok(field) = parser.field() {
                    fields.push(field);
                    parser.eat_separators();
                } else {
                    parser.rewind(member);
                    parser.skip_member(Comma, "a field with its type");
                }
            });
        }
        let span = name.span.to(self.gap());
        if !self.eat_separators() && !has_braces && self.kind().is_word() {
            self.tolerate_missing(",");
        }
        Variant {
            name,
            fields: fields.into_bump_slice(),
            span,
        }
    }

    /// `;`, `,` or both.
    fn eat_separators(&mut self) -> bool {
        self.eat(Semicolon) | self.eat(Comma)
    }

    pub(super) fn interface_declaration(&mut self) -> Attempt<&'a ast::Interface<'a>> {
        let first = self.position;
        self.advance();
        let name = self.name("the name of the interface")?;
        let type_parameters = self.type_parameters();
        let (mut methods, mut fields) = (self.list(2), self.list(0));
        self.members(|parser| {
            let member = parser.checkpoint();
            let decorators = parser.decorators();
            if parser.at_method() {
                return methods.push(parser.interface_method(decorators));
            }
            let like_field = parser.kind().is_word()
                && !parser.at(Fn)
                && matches!(parser.peek(1), Colon | Arrow | Minus);
            if like_field {
                fields.push(parser.any_token());
                parser.skip_through(Semicolon);
            } else {
                parser.rewind(member);
                parser.skip_member(Semicolon, "the signature of a method");
            }
        });
        let (methods, fields) = (methods.into_bump_slice(), fields.into_bump_slice());
        Ok(self.keep(ast::Interface {
            name,
            type_parameters,
            methods,
            fields,
            span: self.span_from(first),
        }))
    }

    /// Calls `member` until the braces that come next are closed.
    fn members(&mut self, mut member: impl FnMut(&mut Self)) {
        let first = self.position;
        self.skip_to(kinds![OpenBrace]);
        if self.position > first {
            self.tolerate_skipped(first, "`{`");
        }
        let open = self.advance();
        while !self.eat(CloseBrace) {
            if self.at(End) {
                return self.tolerate(
                    open,
                    "the file ends before this declaration is closed with `}`",
                );
            }
            member(self);
        }
    }

    /// `[mut] name: type`
    fn field(&mut self) -> Result<Field<'a>, NoField> {
        let first = self.position;
        let mutable = self.eat(Mut);
        if !self.kind().is_word() || self.peek(1) != Colon {
            return Err(NoField::Unreadable);
        }
        let name = self.any_token();
        self.advance();
        let end = self.find_with(Angles::Nest, kinds![Semicolon, Comma, CloseBrace]);
        let annotation = self.annotation_until(end).ok_or(NoField::WithoutType)?;
        Ok(Field {
            name,
            mutable,
            annotation,
            span: self.span_from(first),
        })
    }

    fn skip_member(&mut self, separator: TokenKind, expected: &str) {
        let first = self.position;
        self.advance();
        self.skip_through(separator);
        self.tolerate_skipped(first, expected);
    }

    /// Skips through the next `separator`, or up to the next `}`, however deeply either is nested.
    fn skip_through(&mut self, separator: TokenKind) {
        self.skip_to(KindSet::of(&[separator, CloseBrace]));
        self.eat(separator);
    }
}
