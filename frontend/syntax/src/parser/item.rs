//! Top-level items and decorators.

use super::recovery::error_item;
use super::region::Angles;
use super::{Bodies, ParseResult, Parser};
use crate::ast::{self, Decorator, DecoratorArgument, Flaw, Hook, Ident, Item, ItemKind};
use crate::lexer::TokenKind::*;
use crate::lexer::kinds;
use crate::{Context, Expected, Span};

impl<'a> Parser<'a> {
    pub(super) fn items(&mut self) -> &'a [Item<'a>] {
        let mut items = self.list(16);
        while !self.at(End) {
            let (start, earlier_items) = (self.checkpoint(), items.len());
            let item = self.item();
            if self.errors.len() == start.errors || self.gave_up_at.is_some() {
                items.push(item);
            } else if self.bodies == Bodies::Parse {
                self.recover(start, item, &mut items);
                self.note_flaw(start, &mut items[earlier_items..]);
            } else {
                // Recovery needs the bodies, so the text will be parsed again.
                break;
            }
            if self.gave_up_at.is_some() {
                items.truncate(earlier_items);
                self.skipped.truncate(start.skipped);
                self.position = self.tokens.len() - 1;
                self.mark_recovered(start.position);
                items.push(error_item(self.span_from(start.position)));
            }
        }
        items.into_bump_slice()
    }

    pub(super) fn item(&mut self) -> Item<'a> {
        let first = self.position;
        let exported = self.eat_export_before_declaration();
        let mut start = self.checkpoint();
        let decorators = self.decorators();
        if self.at_type_declaration() || self.at(Test) {
            start = self.checkpoint();
        }
        self.failure = None;
        let kind = self.item_kind(decorators, exported).unwrap_or_else(|_| {
            self.skip_malformed(start);
            None
        });
        let span = self.span_from(first);
        kind.map_or(error_item(span), |kind| Item {
            kind,
            decorators,
            exported,
            is_incomplete: false,
            flaw: Flaw::None,
            span,
        })
    }

    fn at_type_declaration(&self) -> bool {
        matches!(self.kind(), Struct | Enum | Type) || self.at_word("interface")
    }

    fn eat_export_before_declaration(&mut self) -> bool {
        let start = self.checkpoint();
        if !self.eat(Export) {
            return false;
        }
        self.decorators();
        let declares = matches!(self.kind(), Fn | Async | Unsafe | Extern | Let)
            || self.at_type_declaration()
            || self.at_word("thread_local");
        self.rewind(start);
        declares && self.eat(Export)
    }

    /// `None` for a declaration that has been abandoned with an error of its own.
    fn item_kind(
        &mut self,
        decorators: &'a [Decorator<'a>],
        exported: bool,
    ) -> ParseResult<Option<ItemKind<'a>>> {
        let plain = decorators.is_empty() || self.is_recovering();
        Ok(Some(match self.kind() {
            Import if plain => self.import(),
            Export if plain => self.export(),
            Export => return self.fail(Expected::ExportBeforeDecorators),
            Let if plain || exported => return Ok(self.variable(false).map(ItemKind::Global)),
            Extern => self.extern_item(decorators),
            Unsafe if self.peek(1) == Extern => self.extern_item(decorators),
            kind @ (Fn | Async | Unsafe) if kind == Fn || exported || self.peek(1) == Fn => {
                return Ok(self.function(decorators).map(ItemKind::Function));
            }
            Struct => return Ok(self.struct_declaration().map(ItemKind::Struct)),
            Enum => ItemKind::Enum(self.enum_declaration()?),
            Type => ItemKind::Alias(self.alias()?),
            Test => ItemKind::Test(self.test()?),
            _ if self.at_word("interface") => ItemKind::Interface(self.interface_declaration()?),
            _ if (plain || exported) && self.peek(1) == Let && self.eat_word("thread_local") => {
                return Ok(self.variable(true).map(ItemKind::Global));
            }
            _ => match Hook::ALL
                .into_iter()
                .find(|hook| self.at_word(hook.keyword()))
            {
                Some(hook) => {
                    let name = self.any_token();
                    ItemKind::Test(self.test_body(name.span, name, Some(hook)))
                }
                None => return self.fail(Expected::DecoratedDeclaration),
            },
        }))
    }

    #[inline]
    pub(super) fn decorators(&mut self) -> &'a [Decorator<'a>] {
        if self.at(At) {
            self.decorator_list()
        } else {
            &[]
        }
    }

    fn decorator_list(&mut self) -> &'a [Decorator<'a>] {
        let mut decorators = self.list(1);
        while self.at(At) && self.peek(1).is_word() {
            let start = self.checkpoint();
            self.advance();
            let name = self.any_token();
            let mut arguments = self.list(0);
            if self.at(OpenParen) {
                let Some(close) = self.find_partner(OpenParen, CloseParen) else {
                    self.rewind(start);
                    break;
                };
                self.advance();
                self.separated(close, Angles::NestSingly, |parser, end| {
                    arguments.push(parser.decorator_argument(end))
                });
                self.advance();
            }
            decorators.push(Decorator {
                name,
                arguments: arguments.into_bump_slice(),
                span: self.span_from(start.position),
            });
        }
        decorators.into_bump_slice()
    }

    fn decorator_argument(&mut self, end: usize) -> DecoratorArgument<'a> {
        let first = self.position;
        let name = (self.kind().is_word() && self.peek(1) == Colon).then(|| {
            let name = self.any_token();
            self.advance();
            name
        });
        DecoratorArgument {
            name,
            value: self.inside(Context::Decorator, |parser| parser.expression_until(end)),
            span: self.span_from(first),
        }
    }

    fn alias(&mut self) -> ParseResult<&'a ast::Alias<'a>> {
        let first = self.position;
        self.advance();
        let name = self.name(Expected::TypeName)?;
        let type_parameters = self.type_parameters();
        self.expect(Assign)?;
        let end = self.find(kinds![Semicolon]);
        let target = self.required_annotation_until(end)?;
        self.eat_or_report(Semicolon);
        Ok(self.alloc(ast::Alias {
            name,
            type_parameters,
            target,
            span: self.span_from(first),
        }))
    }

    fn test(&mut self) -> ParseResult<&'a ast::Test<'a>> {
        let keyword = self.advance();
        let first = self.position;
        let mut end = self.find(kinds![Bang, OpenBrace]);
        if end == first {
            self.missing(Expected::TestName)?;
        }
        if self.is_recovering() && self.kind().is_string() {
            end = first + 1;
        }
        if end > first + 1 {
            self.advance();
            self.report_unexpected(Expected::TestBody);
        }
        self.position = end;
        let span = self.span_from(first);
        let written = span.text(self.text);
        let name = written
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .unwrap_or(written);
        Ok(self.test_body(keyword, Ident { name, span }, None))
    }

    fn test_body(
        &mut self,
        keyword: Span,
        name: Ident<'a>,
        hook: Option<Hook>,
    ) -> &'a ast::Test<'a> {
        let effects = self.effects();
        let body = self.member_body();
        self.alloc(ast::Test {
            name,
            hook,
            effects,
            body,
            span: keyword.to(self.gap()),
        })
    }
}
