//! One walk over a file, which tells each [`Rule`] of each node and of its [`Site`].

mod context;
mod expressions;
mod rule;
mod site;
mod statements;

use sfnd_syntax::Span;
use sfnd_syntax::ast::{Annotation, Field, Function, Item, ItemKind, Let, Parameter};

pub use context::Context;
pub use rule::Rule;
pub use site::{Condition, Container, Role, Site};

use crate::wording::up_to;

pub(crate) fn module<'a>(context: &mut Context<'_, 'a>, rules: &mut impl Rule<'a>) {
    let module = context.semantics.module;
    let mut walker = Walker { context, rules };
    for item in module.items {
        walker.context.site = Site::default();
        if module.has_unread_body(item.span) {
            walker.context.declare(item);
        } else if walker.enter(item.span) {
            walker.item(item);
        }
    }
}

struct Walker<'w, 's, 'a, R> {
    context: &'w mut Context<'s, 'a>,
    rules: &'w mut R,
}

impl<'a, R: Rule<'a>> Walker<'_, '_, 'a, R> {
    /// Notes the start of a declaration or a statement, and says whether its shape can be trusted.
    fn enter(&mut self, span: Span) -> bool {
        self.context.order.offset = span.start;
        !self.context.semantics.module.is_recovered(span)
    }

    /// Runs `walk` at a changed site.
    #[inline]
    fn within<T>(
        &mut self,
        change: impl FnOnce(&mut Site<'a>),
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.context.site;
        change(&mut self.context.site);
        let result = walk(self);
        self.context.site = outer;
        result
    }

    fn item(&mut self, item: &'a Item<'a>) {
        if item.name().is_none() && !matches!(item.kind, ItemKind::Import(_) | ItemKind::Export(_))
        {
            return;
        }
        self.rules.item(self.context, item);
        match item.kind {
            ItemKind::Function(function) => {
                self.signature(function);
                self.body(function);
            }
            ItemKind::Struct(it) => {
                self.fields(it.fields);
                it.methods.iter().for_each(|method| self.signature(method));
                self.rules.header(self.context, item);
                self.context.site.in_generic = !it.type_parameters.is_empty();
                it.methods.iter().for_each(|method| self.body(method));
            }
            ItemKind::Enum(it) => {
                it.variants.iter().for_each(|it| self.fields(it.fields));
                self.rules.header(self.context, item);
            }
            ItemKind::Interface(it) => {
                it.methods.iter().for_each(|method| self.signature(method));
                self.rules.header(self.context, item);
            }
            ItemKind::Alias(it) => {
                self.annotation(&it.target, it.name.span);
                self.rules.header(self.context, item);
            }
            ItemKind::Global(variable) => {
                self.context.site.container = Container::Global(item.span.start);
                self.variable(variable);
                self.context.needs.clear();
            }
            ItemKind::Test(test) => {
                self.context.site.container = Container::Test;
                self.context.site.effects = test.effects;
                self.block(&test.body);
                self.rules.test_end(self.context, test, item);
            }
            _ => {}
        }
    }

    fn fields(&mut self, fields: &'a [Field<'a>]) {
        fields
            .iter()
            .for_each(|it| self.annotation(&it.annotation, it.name.span));
    }

    fn annotation(&mut self, annotation: &'a Annotation<'a>, owner: Span) {
        if !self
            .context
            .semantics
            .module
            .contains_error(annotation.span)
        {
            self.rules.annotation(self.context, annotation, owner);
        }
    }

    fn signature(&mut self, function: &'a Function<'a>) {
        self.within(
            |site| site.in_signature = true,
            |this| {
                this.rules.function(this.context, function);
                this.parameter_annotations(function.parameters);
                if let Some(annotation) = &function.return_type {
                    this.annotation(annotation, function.name.span);
                }
            },
        );
    }

    fn parameter_annotations(&mut self, parameters: &'a [Parameter<'a>]) {
        for parameter in parameters {
            if let Some(annotation) = &parameter.annotation {
                self.annotation(annotation, up_to(parameter.span, parameter.name));
            }
        }
    }

    fn body(&mut self, function: &'a Function<'a>) {
        let outer_needs = std::mem::replace(&mut self.context.first_need, self.context.needs.len());
        self.within(
            |site| {
                site.open_body(Container::Function, &function.return_type);
                site.effects = function.effects;
                site.in_generic |= !function.type_parameters.is_empty();
            },
            |this| {
                this.defaults(function.parameters);
                this.block(&function.body);
                this.rules.function_end(this.context, function);
            },
        );
        self.context.first_need = outer_needs;
    }

    fn defaults(&mut self, parameters: &'a [Parameter<'a>]) {
        for parameter in parameters {
            if let Some(default) = parameter.default {
                self.within(
                    |site| site.in_default = true,
                    |this| this.expression(default, Role::Default(parameter)),
                );
            }
        }
    }

    fn variable(&mut self, variable: &'a Let<'a>) {
        if let Some(value) = variable.value {
            self.kept(true, value, Role::Initialiser(variable));
        }
        if let Some(annotation) = &variable.annotation {
            self.annotation(annotation, up_to(variable.span, variable.name));
        }
    }
}

impl<'a> Site<'a> {
    fn open_body(&mut self, container: Container, returns: &'a Option<Annotation<'a>>) {
        self.container = container;
        self.returns = returns.as_ref();
        self.is_last = true;
        (
            self.block_depth,
            self.in_loop,
            self.is_kept,
            self.in_pattern,
        ) = (0, false, false, false);
    }
}
