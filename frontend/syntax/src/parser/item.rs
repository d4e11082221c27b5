//! Top-level items, decorators and variables.

use super::region::Angles;
use super::report::quoted;
use super::{Attempt, Parser, Place};
use crate::Span;
use crate::ast::{self, Decorator, DecoratorArgument, Hook, Ident, Item, ItemKind, Module};
use crate::lexer::TokenKind::*;
use crate::lexer::kinds;

impl<'a> Parser<'a> {
    pub(super) fn module(&mut self) -> Module<'a> {
        let mut items = self.list(16);
        while !self.at(End) {
            let first = self.position;
            let exported = self.eat_export_before_declaration();
            let mut start = self.checkpoint();
            let decorators = self.decorators();
            if self.at_type_declaration() || self.at(Test) {
                start = self.checkpoint();
            }
            self.fault = None;
            match self.item(decorators, exported) {
                Ok(Some(kind)) => items.push(Item {
                    kind,
                    decorators,
                    exported,
                    is_incomplete: false,
                    span: self.span_from(first),
                }),
                Ok(None) => {}
                Err(_) => self.unreadable(start),
            }
        }
        Module {
            items: items.into_bump_slice(),
            expression_count: self.expression_count,
            recovered: &[],
        }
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
    fn item(
        &mut self,
        decorators: &'a [Decorator<'a>],
        exported: bool,
    ) -> Attempt<Option<ItemKind<'a>>> {
        let plain = decorators.is_empty();
        Ok(Some(match self.kind() {
            Import if plain => self.import(),
            Export if plain => self.export(),
            Export => return self.fail("a declaration (`export` goes before the decorators)"),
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
                None => return self.fail("a declaration that can have a decorator"),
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
            value: self.inside(Place::Unchecked, |parser| parser.expression_until(end)),
            span: self.span_from(first),
        }
    }

    /// `let [mut] name [: type] [= value];`, at the top level or in a block.
    pub(super) fn variable(&mut self, thread_local: bool) -> Option<&'a ast::Let<'a>> {
        let start = self.checkpoint();
        self.advance();
        let mutable = self.eat(Mut);
        if !self.kind().is_word() {
            let cause = self.cause_here("a name");
            if !self.at(CloseBrace) {
                self.advance();
            }
            self.abandon(start, "E0504", "this `let` has no name".into(), cause);
            return None;
        }
        let name = self.any_token();
        let annotation = self.annotation_after_colon(Angles::Compare, kinds![Assign, Semicolon]);
        let (mut value, mut value_span) = (None, self.gap());
        if self.eat(Assign) {
            let first = self.position;
            if matches!(self.kind(), Semicolon | End) {
                let cause = self.cause_here("a value");
                self.advance();
                self.abandon(
                    start,
                    "E0502",
                    format!("{} has no value after its `=`", quoted(name.name)),
                    cause,
                );
                return None;
            }
            value = Some(self.expression_before(kinds![Semicolon]));
            value_span = self.span_from(first);
        }
        self.eat_or_tolerate(Semicolon, ";");
        let span = self.span_from(start.position);
        Some(self.keep(ast::Let {
            name,
            mutable,
            thread_local,
            annotation,
            value,
            value_span,
            span,
        }))
    }

    fn extern_item(&mut self, decorators: &'a [Decorator<'a>]) -> ItemKind<'a> {
        let first = self.position;
        let is_unsafe = self.eat(Unsafe);
        self.advance();
        if !self.eat_word("var") {
            return ItemKind::ExternFunction(self.extern_function(decorators, is_unsafe, first));
        }
        let name = self.lenient_name();
        if !self.eat(Colon) && !self.eat_arrow() {
            self.tolerate_missing(":");
        }
        let end = self.find(kinds![Assign, Semicolon]);
        let annotation = self.annotation_until(end);
        let value = self.eat(Assign).then(|| {
            self.inside(Place::Unchecked, |parser| {
                parser.expression_before(kinds![Semicolon])
            })
        });
        let value_span = value.map_or(self.gap(), |value| value.span);
        self.eat_or_tolerate(Semicolon, ";");
        let span = self.span_from(first);
        ItemKind::ExternVariable(self.keep(ast::Let {
            name,
            mutable: true,
            thread_local: false,
            annotation,
            value,
            value_span,
            span,
        }))
    }

    fn alias(&mut self) -> Attempt<&'a ast::Alias<'a>> {
        let first = self.position;
        self.advance();
        let name = self.name("the name of the type")?;
        let type_parameters = self.type_parameters();
        self.expect(Assign, "`=`")?;
        let end = self.find(kinds![Semicolon]);
        let Some(target) = self.annotation_until(end) else {
            return self.fail("a type");
        };
        self.eat_or_tolerate(Semicolon, ";");
        Ok(self.keep(ast::Alias {
            name,
            type_parameters,
            target,
            span: self.span_from(first),
        }))
    }

    fn test(&mut self) -> Attempt<&'a ast::Test<'a>> {
        let keyword = self.advance();
        let first = self.position;
        let end = self.find(kinds![Bang, OpenBrace]);
        if end == first {
            return self.fail("the name of the test");
        }
        if end > first + 1 {
            self.advance();
            self.tolerate_instead_of("`{` after the name of the test");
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
        let body = self.lenient_body();
        self.keep(ast::Test {
            name,
            hook,
            effects,
            body,
            span: keyword.to(self.gap()),
        })
    }

    /// The name of a declaration for which `sfn` takes whatever token comes.
    #[inline]
    pub(super) fn lenient_name(&mut self) -> Ident<'a> {
        if !self.kind().is_word() {
            self.tolerate_instead_of("a name");
        }
        self.any_token()
    }
}
