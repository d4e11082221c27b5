//! `implements` and the bounds of type parameters.

use rustc_hash::FxHashSet;
use sfnd_syntax::ast::{self, Annotation, Ident};
use sfnd_syntax::{DeclarationKind, Diagnostic, Signature, Span, Type};

use super::{Checker, Fate, severity};
use crate::findings::{Pass, counted, type_error};
use crate::model::{Declared, List, MAX_TYPE_PARAMETERS, Origin, Ty};

#[derive(Clone, Copy)]
struct Interface<'a> {
    declared: Declared<'a>,
    is_known_to_sfn: bool,
}

impl<'a> Checker<'a> {
    /// `sfn` finds an interface by its declared name in any loaded module, but not in the prelude.
    fn interface(&mut self, written: &'a Type) -> Option<Interface<'a>> {
        let name = written.name()?;
        let global = self.model.global(name);
        let in_scope = global
            .and_then(|it| it.declared)
            .filter(|it| it.is_interface());
        if global.is_none_or(|it| it.origin == Origin::Runtime)
            && let Some(&declared) = self
                .model
                .namesakes(name)
                .iter()
                .find(|it| it.is_interface())
        {
            return Some(Interface {
                declared,
                is_known_to_sfn: true,
            });
        }
        in_scope.map(|declared| Interface {
            declared,
            is_known_to_sfn: declared.module.is_some() && declared.name() == name,
        })
    }

    pub(super) fn bound(&mut self, parameter: Ident<'a>, bound: &Annotation<'a>) {
        if let Some(interface) = self.interface(bound.ty) {
            return self.type_argument_count("E0822", interface, bound, parameter.span);
        }
        let declared = bound
            .ty
            .name()
            .and_then(|it| self.model.global(it)?.declared);
        if let Some(declared) = declared.filter(|it| it.is_struct() || it.is_enum()) {
            let message = format!(
                "the bound `{}` of `{}` is not an interface",
                bound.ty, parameter.name
            );
            let is_seen = self.model.is_own(declared);
            self.report(
                type_error("E0821", parameter.span, message),
                is_seen,
                Fate::Builds,
            );
        }
    }

    fn type_argument_count(
        &mut self,
        code: &'static str,
        interface: Interface<'a>,
        written: &Annotation<'a>,
        span: Span,
    ) {
        let expected = interface.declared.declaration.type_parameters().len();
        let given = written.ty.arguments().len();
        if given != expected {
            let (name, expected) = (
                interface.declared.name(),
                counted(expected, "type argument"),
            );
            let message = format!("`{name}` takes {expected}, but is given {given}");
            self.report(
                type_error(code, span, message),
                interface.is_known_to_sfn,
                Fate::Builds,
            );
        }
    }

    pub(super) fn implemented_interfaces(&mut self, it: &'a ast::Struct<'a>) {
        if it.implements.is_empty() {
            return;
        }
        let methods: FxHashSet<_> = it.methods.iter().map(|method| method.name.name).collect();
        for written in it.implements {
            let Some(interface) = self.interface(written.ty) else {
                if let Some(name) = written
                    .ty
                    .name()
                    .filter(|it| self.model.global(it).is_none())
                {
                    let diagnostic = self.unknown_type(name, written.span);
                    self.warn(diagnostic);
                }
                continue;
            };
            self.type_argument_count("E0302", interface, written, written.span);
            for absent in interface
                .declared
                .method_names()
                .filter(|it| !methods.contains(it))
            {
                let message = format!(
                    "`{}` lacks the method `{absent}` of `{}`",
                    it.name.name,
                    interface.declared.name()
                );
                self.report(
                    type_error("E0301", written.span, message),
                    interface.is_known_to_sfn,
                    Fate::Builds,
                );
            }
            self.type_arguments_meet_bounds(it, interface.declared, written);
        }
    }

    fn type_arguments_meet_bounds(
        &mut self,
        it: &'a ast::Struct<'a>,
        generic: Declared<'a>,
        written: &Annotation<'a>,
    ) {
        let parameters = generic.declaration.type_parameters();
        for (parameter, argument) in parameters.iter().zip(written.ty.arguments()) {
            for bound in &parameter.bounds {
                let Some(required) = self.required_interface(bound, generic) else {
                    continue;
                };
                let own_parameter = argument
                    .name()
                    .and_then(|name| self.type_parameters.find(name));
                let (is_met, is_own) =
                    match own_parameter.and_then(|index| it.type_parameters.get(index)) {
                        Some(own) => (
                            own.bounds.iter().any(|it| it.ty.name() == bound.name()),
                            true,
                        ),
                        None => {
                            let ty = self.model.resolve(argument, &self.type_parameters);
                            let declared = self
                                .model
                                .declaration_of(ty)
                                .filter(|it| argument.name() == Some(it.name()));
                            (
                                self.meets(ty, required),
                                declared.is_some_and(|it| self.model.is_own(it)),
                            )
                        }
                    };
                if !is_met {
                    let is_seen = is_own && self.model.is_own(generic) && required.module.is_some();
                    let diagnostic = unmet(&argument.to_string(), required, generic, written.span);
                    self.findings
                        .push(Pass::Bounds, diagnostic.with_severity(severity(is_seen)));
                }
            }
        }
    }

    /// For an argument whose parameter is declared as a bare type parameter.
    pub(super) fn argument_meets_bounds(
        &mut self,
        function: Declared<'a>,
        signature: &'a Signature,
        index: usize,
        ty: Ty,
        span: Span,
    ) {
        if !(1..=MAX_TYPE_PARAMETERS).contains(&signature.type_parameters.len()) {
            return;
        }
        let name = signature
            .parameters
            .get(index)
            .and_then(|it| it.ty.as_ref()?.name());
        let parameter = signature
            .type_parameters
            .iter()
            .find(|it| Some(it.name.as_str()) == name);
        for bound in parameter.into_iter().flat_map(|it| &it.bounds) {
            if let Some(required) = self.required_interface(bound, function)
                && !self.meets(ty, required)
            {
                self.warn(unmet(&self.model.show(ty), required, function, span));
            }
        }
    }

    fn required_interface(
        &mut self,
        bound: &'a Type,
        generic: Declared<'a>,
    ) -> Option<Declared<'a>> {
        let ty = self.model.resolve_inside(bound, generic, List::default());
        self.model.declaration_of(ty).filter(|it| it.is_interface())
    }

    /// False only for a struct that does not implement the interface.
    fn meets(&mut self, ty: Ty, interface: Declared<'a>) -> bool {
        let Some(declared) = self.model.declaration_of(ty) else {
            return true;
        };
        let DeclarationKind::Struct { implements, .. } = &declared.declaration.kind else {
            return true;
        };
        let pair = [declared, interface].map(|it| std::ptr::from_ref(it.declaration));
        if let Some(&known) = self.conformances.get(&pair) {
            return known;
        }
        let is_claimed = implements.iter().any(|written| {
            let claimed = self
                .required_interface(written, declared)
                .map(Declared::name);
            claimed.or(written.name()) == Some(interface.name())
        });
        let meets = is_claimed
            && interface
                .method_names()
                .all(|it| self.model.method(declared, it).is_some());
        self.conformances.insert(pair, meets);
        meets
    }
}

fn unmet(argument: &str, bound: Declared<'_>, generic: Declared<'_>, span: Span) -> Diagnostic {
    let (bound, generic) = (bound.name(), generic.name());
    let message = format!("`{argument}` does not implement `{bound}`, as `{generic}` requires");
    type_error("E0820", span, message)
}
