//! Top-level items.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::ast::{self, Ident, Item, ItemKind, Module};
use sfnd_syntax::{Diagnostic, Span};

use super::{Body, Checker};
use crate::findings::{Pass, type_error, up_to};
use crate::model::{List, Origin, Ty};

impl<'a> Checker<'a> {
    pub fn module(&mut self, module: Module<'a>) {
        let mut declared = FxHashMap::default();
        declared.reserve(module.items.len());
        for item in module.items {
            self.reach(item.span);
            self.top_level_name(item, &mut declared);
            self.scoped(|checker| checker.item(item));
        }
    }

    /// Tests share one namespace with everything else. Hooks have their own.
    fn top_level_name(&mut self, item: &Item<'a>, declared: &mut FxHashMap<(&'a str, bool), Span>) {
        let Some(name) = item.name() else { return };
        let is_hook = matches!(item.kind, ItemKind::Test(test) if test.hook.is_some());
        let span = match item.kind {
            ItemKind::Global(global) => up_to(global.span, name),
            _ => name.span,
        };
        let first = *declared.entry((name.name, is_hook)).or_insert(name.span);
        if first != name.span {
            let diagnostic = duplicate(name, span).with_related(first, "first declared here");
            self.findings.push(Pass::TopLevelNames, diagnostic);
        }
        if let ItemKind::Global(global) = item.kind
            && global.thread_local
            && !global.mutable
        {
            let message = format!("the thread-local `{}` must be mutable", name.name);
            let diagnostic = type_error("E0807", name.span, message)
                .with_help("write `thread_local let mut`, or drop `thread_local`");
            self.findings.push(Pass::TopLevelNames, diagnostic);
        }
    }

    fn item(&mut self, item: &'a Item<'a>) {
        match item.kind {
            ItemKind::Import(_) | ItemKind::Export(_) | ItemKind::Error => {}
            ItemKind::Function(function) => {
                self.decorators(function.decorators);
                self.signature(function);
                self.main_signature(function);
                self.capabilities(function.name, function.effects);
                self.function_body(function, Ty::UNKNOWN);
            }
            ItemKind::ExternFunction(function) => self.extern_function(function),
            ItemKind::ExternVariable(variable) => self.extern_variable(variable),
            ItemKind::Struct(it) => self.struct_item(it, item),
            ItemKind::Enum(it) => {
                self.declare_type_parameters(it.type_parameters);
                let mut names = FxHashSet::default();
                for variant in it.variants {
                    self.unique(&mut names, variant.name);
                    variant
                        .fields
                        .iter()
                        .for_each(|field| self.field_annotation(field));
                }
            }
            ItemKind::Interface(it) => {
                self.declare_type_parameters(it.type_parameters);
                self.method_signatures(it.methods);
                for field in it.fields {
                    let message =
                        format!("an interface cannot hold the data field `{}`", field.name);
                    self.reject(type_error("E0827", field.span, message).with_suggestion(
                        "keep the field in a struct, and give the interface a method that reads it",
                    ));
                }
            }
            ItemKind::Alias(it) => {
                self.declare_type_parameters(it.type_parameters);
                self.annotation(&it.target, it.name.span);
            }
            ItemKind::Global(global) => {
                self.context.body = Body::Global(item.span.start);
                self.context.is_lowered = false;
                // No effect can be declared for an initialiser, so none is asked of it.
                let needs = self.needs.len();
                self.variable(global);
                self.needs.truncate(needs);
            }
            ItemKind::Test(test) => {
                self.capabilities(test.name, test.effects);
                self.test_body(test, item.decorators);
            }
        }
    }

    fn struct_item(&mut self, it: &'a ast::Struct<'a>, item: &Item<'a>) {
        self.declare_type_parameters(it.type_parameters);
        let mut names = FxHashSet::default();
        for field in it.fields {
            self.unique(&mut names, field.name);
            self.field_annotation(field);
        }
        self.method_signatures(it.methods);
        self.implemented_interfaces(it);
        let own = self.model.global(it.name.name);
        let own = own.filter(|it| it.origin == Origin::Own(item.span.start));
        let receiver = match own.and_then(|it| it.declared) {
            Some(declared) if !it.methods.is_empty() => {
                self.model.instance(declared, List::default())
            }
            _ => Ty::UNKNOWN,
        };
        self.context.is_lowered = it.type_parameters.is_empty();
        for method in it.methods {
            self.capabilities(method.name, method.effects);
            self.scoped(|checker| {
                for parameter in method.type_parameters {
                    checker.type_parameters.bind(parameter.name.name, ());
                }
                checker.function_body(method, receiver);
            });
        }
    }

    fn field_annotation(&mut self, field: &'a ast::Field<'a>) {
        self.annotation(&field.annotation, field.name.span);
        // Resolved here too, since a field that is never read can still make its struct an owner.
        self.model
            .resolve(field.annotation.ty, &self.type_parameters);
    }

    fn method_signatures(&mut self, methods: &'a [ast::Function<'a>]) {
        let mut names = FxHashSet::default();
        for method in methods {
            self.scoped(|checker| checker.signature(method));
            self.unique(&mut names, method.name);
        }
    }

    /// Checks a function's header, and leaves its type parameters in scope.
    pub(super) fn signature(&mut self, function: &'a ast::Function<'a>) {
        self.declare_type_parameters(function.type_parameters);
        self.parameter_annotations(function.parameters);
        if let Some(annotation) = &function.return_type {
            self.annotation(annotation, function.name.span);
        }
    }

    pub(super) fn parameter_annotations(&mut self, parameters: &'a [ast::Parameter<'a>]) {
        for parameter in parameters {
            if let Some(annotation) = &parameter.annotation {
                self.annotation(annotation, up_to(parameter.span, parameter.name));
            }
        }
    }

    fn declare_type_parameters(&mut self, parameters: &'a [ast::TypeParameter<'a>]) {
        let height = self.type_parameters.height();
        for ast::TypeParameter { name, .. } in parameters {
            if self.type_parameters.is_bound_above(height, name.name) {
                self.reject(duplicate(*name, name.span));
            }
            self.type_parameters.bind(name.name, ());
        }
        for parameter in parameters {
            for bound in parameter.bounds {
                self.bound(parameter.name, bound);
            }
        }
    }

    fn main_signature(&mut self, function: &ast::Function<'_>) {
        if function.name.name != "main" {
            return;
        }
        let help = "write `fn main()` or `fn main(arguments: string[])`";
        if let Some(extra) = function.parameters.get(1) {
            let message = "`main` takes at most one parameter";
            self.reject(type_error("E0010", extra.span, message).with_help(help));
        }
        if let Some(first) = function.parameters.first()
            && first.annotation.is_none_or(|it| it.text != "string[]")
        {
            let message = "the parameter of `main` must be a `string[]`";
            self.reject(type_error("E0011", first.span, message).with_help(help));
        }
    }

    fn unique(&mut self, seen: &mut FxHashSet<&'a str>, name: Ident<'a>) {
        if !seen.insert(name.name) {
            self.reject(duplicate(name, name.span));
        }
    }
}

pub(super) fn duplicate(name: Ident<'_>, span: Span) -> Diagnostic {
    type_error("E0001", span, format!("`{}` is declared twice", name.name))
}
