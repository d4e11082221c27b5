//! Declarations, and whatever has parameters and a body.

use sfnd_syntax::ast::{self, Decorator, Item, ItemKind, Lambda};
use sfnd_syntax::{Signature, Span, TypeParameter};

use super::{Function, Inference};
use crate::model::MAX_TYPE_PARAMETERS;
use crate::{Body, Callable, Declared, Home, LocalKind, Origin, Resolution, Ty};

impl<'a> Inference<'a> {
    pub(super) fn item(&mut self, item: &'a Item<'a>, index: usize) {
        let Some(owner) = self.model().declared_by_item(index) else {
            return;
        };
        let first_local = self.result.locals.len() as u32;
        let first_use = self.result.import_uses.len();
        let had_missing_type = std::mem::take(&mut self.result.has_missing_type);
        self.function = Function::default();
        self.self_type = None;
        self.facts.clear();
        self.scoped(|this| this.declaration(item, owner));
        let locals = first_local..self.result.locals.len() as u32;
        self.result.bodies.push(Body {
            item,
            owner,
            has_missing_type: self.result.has_missing_type,
            locals,
            import_uses: first_use..self.result.import_uses.len(),
        });
        self.result.has_missing_type |= had_missing_type;
    }

    fn declaration(&mut self, item: &'a Item<'a>, owner: Declared<'a>) {
        if let (ItemKind::Function(it) | ItemKind::ExternFunction(it), Some(signature)) =
            (item.kind, owner.declaration.as_function())
        {
            return self.function(it, signature, owner.home);
        }
        self.decorators(item.decorators_with_code());
        let generics = |this: &mut Self, written| {
            let declared = owner.declaration.type_parameters();
            this.type_parameters(written, declared, owner.home, item.span);
        };
        match item.kind {
            ItemKind::Struct(it) => {
                generics(self, it.type_parameters);
                self.self_type = Some(self.model().self_type(owner));
                self.annotations(it.implements);
                self.fields(it.fields);
                self.methods(it.methods, owner);
            }
            ItemKind::Interface(it) => {
                generics(self, it.type_parameters);
                self.self_type = Some(self.model().self_type(owner));
                self.methods(it.methods, owner);
            }
            ItemKind::Enum(it) => {
                generics(self, it.type_parameters);
                it.variants.iter().for_each(|it| self.fields(it.fields));
            }
            ItemKind::Alias(it) => {
                generics(self, it.type_parameters);
                self.annotation(&it.target);
            }
            ItemKind::Global(it) | ItemKind::ExternVariable(it) => {
                let ty = self.variable(it);
                let origin = self.model().global(it.name.name).map(|it| it.origin);
                if it.annotation.is_none() && origin == Some(Origin::Own(item.span.start)) {
                    self.model().set_global_type(it.name.name, ty);
                }
            }
            ItemKind::Test(test) => {
                self.function.returns = Ty::Void;
                self.block(&test.body);
            }
            _ => {}
        }
    }

    fn fields(&mut self, fields: &[ast::Field<'a>]) {
        fields
            .iter()
            .for_each(|it| _ = self.annotation(&it.annotation));
    }

    fn methods(&mut self, methods: &'a [ast::Function<'a>], owner: Declared<'a>) {
        for (method, declared) in methods.iter().zip(owner.declaration.methods()) {
            self.function(method, &declared.signature, owner.home);
        }
    }

    pub(super) fn decorators(&mut self, decorators: impl IntoIterator<Item = &'a Decorator<'a>>) {
        for decorator in decorators {
            let global = self.global(decorator.name.name);
            // Some are the language's own, and are declared nowhere.
            global
                .into_iter()
                .for_each(|it| self.note(decorator.name, Resolution::Global(it)));
            for argument in decorator.arguments {
                self.infer(argument.value);
            }
        }
    }

    fn type_parameters(
        &mut self,
        written: &'a [ast::TypeParameter<'a>],
        declared: &'a [TypeParameter],
        home: Home,
        scope: Span,
    ) {
        let height = self.types.height();
        for (parameter, declaration) in written.iter().zip(declared) {
            let ty = match declared.len() <= MAX_TYPE_PARAMETERS {
                true => self.model().parameter_type(declaration, home),
                false => Ty::Unknown,
            };
            self.declare_unique(parameter.name, LocalKind::TypeParameter, ty, scope, height);
        }
        written
            .iter()
            .for_each(|it| _ = self.annotations(it.bounds));
    }

    pub(super) fn function(
        &mut self,
        function: &'a ast::Function<'a>,
        signature: &'a Signature,
        home: Home,
    ) {
        self.decorators(function.decorators);
        let (outer, facts) = (self.function, std::mem::take(&mut self.facts));
        self.scoped(|this| {
            let declared = &signature.type_parameters;
            this.type_parameters(function.type_parameters, declared, home, function.span);
            this.function = Function {
                returns: (this.optional_annotation(&function.return_type)).unwrap_or(Ty::Void),
                returned: None,
                base: this.values.height(),
            };
            let scope = Span::new(function.body.span.start, function.span.end);
            this.parameters(function.parameters, None, scope);
            this.block(&function.body);
        });
        (self.function, self.facts) = (outer, facts);
    }

    /// What a lambda leaves unwritten comes from the type that is expected, or else from its body.
    pub(super) fn lambda(&mut self, lambda: &'a Lambda<'a>, expected: Ty<'a>) -> Ty<'a> {
        let expected = expected.present().callable();
        let written = self.optional_annotation(&lambda.return_type);
        let (outer, mark) = (self.function, self.facts.mark());
        self.function = Function {
            returns: written
                .or(expected.map(|it| it.result))
                .unwrap_or(Ty::Unknown),
            returned: None,
            base: outer.base,
        };
        let parameters = self.scoped(|this| {
            let parameters = this.parameters(lambda.parameters, expected, lambda.body.span);
            this.block(&lambda.body);
            parameters
        });
        self.facts.forget_since(mark);
        let returned = std::mem::replace(&mut self.function, outer).returned;
        let required = lambda
            .parameters
            .iter()
            .take_while(|it| it.default.is_none());
        let model = self.model();
        model.bounded(Ty::Function(model.keep(Callable {
            parameters,
            required: required.count() as u32,
            is_variadic: false,
            result: written.or(returned).unwrap_or(Ty::Void),
            effects: &[],
        })))
    }

    fn parameters(
        &mut self,
        parameters: &'a [ast::Parameter<'a>],
        expected: Option<&'a Callable<'a>>,
        scope: Span,
    ) -> &'a [Ty<'a>] {
        // A default cannot read another parameter, so all are inferred before any is bound.
        let types: Vec<_> = (parameters.iter().enumerate())
            .map(|(index, parameter)| {
                let receiver = self.self_type.filter(|_| parameter.name.name == "self");
                let ty = (self.optional_annotation(&parameter.annotation).or(receiver))
                    .or(expected.map(|it| it.parameter(index)))
                    .unwrap_or(Ty::Unknown);
                parameter
                    .default
                    .into_iter()
                    .for_each(|it| _ = self.check(it, ty));
                ty
            })
            .collect();
        let height = self.values.height();
        for (parameter, &ty) in parameters.iter().zip(&types) {
            self.declare_unique(
                parameter.name,
                LocalKind::Parameter(parameter),
                ty,
                scope,
                height,
            );
        }
        self.model().list(types.into_iter())
    }
}
