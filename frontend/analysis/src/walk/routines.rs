//! Whatever has a body and parameters: functions, methods, tests and lambdas.

use sfnd_syntax::ast::{self, Decorator, Lambda, Parameter};

use super::declarations::duplicate;
use super::effects::Routine;
use super::{Body, Checker, Fate, Local, Slot, Value, Variable};
use crate::findings::{keyword, up_to};
use crate::model::{Callable, Kind, Ty};

impl<'a> Checker<'a> {
    /// `receiver` is the type of a `self` that has no annotation. The type parameters are in scope.
    pub(super) fn function_body(&mut self, function: &'a ast::Function<'a>, receiver: Ty) {
        let routine = Routine {
            name: function.name,
            effects: function.effects,
            decorators: function.decorators,
            body: function.body.span,
        };
        self.routine(routine, |checker| {
            checker.function_contents(function, receiver)
        });
    }

    pub(super) fn function_contents(&mut self, function: &'a ast::Function<'a>, receiver: Ty) {
        self.context.body = Body::Function;
        self.context.function_base = self.locals.height();
        self.context.is_lowered &= function.type_parameters.is_empty();
        self.context.returns = match &function.return_type {
            Some(annotation) => self.slot(annotation),
            None => Slot::inferred(Ty::VOID),
        };
        self.parameters(function.parameters, receiver);
        self.body(&function.body);
    }

    pub(super) fn test_body(&mut self, test: &'a ast::Test<'a>, decorators: &'a [Decorator<'a>]) {
        let routine = Routine {
            name: test.name,
            effects: test.effects,
            decorators,
            body: test.body.span,
        };
        self.routine(routine, |checker| {
            checker.context.body = Body::Test;
            checker.context.returns = Slot::inferred(Ty::VOID);
            checker.body(&test.body);
        });
    }

    /// A lambda's effects count for the routine in which it is written.
    pub(super) fn lambda(&mut self, lambda: &'a Lambda<'a>) -> Value {
        let returns = lambda
            .return_type
            .as_ref()
            .map_or(Slot::ANY, |it| self.slot(it));
        self.scoped(|checker| {
            checker.context.body = Body::Lambda;
            checker.context.in_lambda = true;
            checker.context.in_pattern = false;
            checker.context.returns = returns;
            checker.parameters(lambda.parameters, Ty::UNKNOWN);
            checker.body(&lambda.body);
        });
        self.parameter_annotations(lambda.parameters);
        if let Some(annotation) = &lambda.return_type {
            let anchor = match lambda.parameters.first() {
                Some(first) => up_to(first.span, first.name),
                None => keyword(lambda.body.span, "{"),
            };
            self.annotation(annotation, anchor);
        }
        let type_parameters = &self.type_parameters;
        let parameters = self.model.list_of(lambda.parameters, |model, parameter| {
            let annotation = parameter.annotation;
            annotation.map_or(Ty::UNKNOWN, |it| model.resolve(it.ty, type_parameters))
        });
        let required = lambda
            .parameters
            .iter()
            .take_while(|it| it.default.is_none());
        Value::inferred(self.model.add(Kind::Function(Callable {
            parameters,
            required: required.count() as u32,
            result: returns.ty,
            effects: &[],
        })))
    }

    fn body(&mut self, body: &'a ast::Block<'a>) {
        self.context.block_depth = 0;
        self.context.value_is_needed = false;
        self.context.in_loop = false;
        self.block(body);
        self.returns_on_every_path(body);
    }

    fn parameters(&mut self, parameters: &'a [Parameter<'a>], receiver: Ty) {
        // A default cannot read another parameter, so all are checked before any is bound.
        for parameter in parameters {
            self.default_value(parameter);
        }
        let height = self.locals.height();
        for parameter in parameters {
            let name = parameter.name;
            if self.locals.is_bound_above(height, name.name) {
                self.reject(duplicate(name, up_to(parameter.span, name)));
                continue;
            }
            let variable = match &parameter.annotation {
                Some(annotation) => self.annotated(annotation.ty),
                None if name.name == "self" => Variable::inferred(receiver),
                None => Variable::inferred(Ty::UNKNOWN),
            };
            let variable = Variable {
                is_parameter: true,
                ..variable
            };
            self.locals.bind(name.name, Local::Variable(variable));
        }
    }

    fn default_value(&mut self, parameter: &'a Parameter<'a>) {
        let Some(default) = parameter.default else {
            return;
        };
        let anchor = up_to(parameter.span, parameter.name);
        let slot = parameter
            .annotation
            .as_ref()
            .map_or(Slot::ANY, |it| self.slot(it));
        let expected = match self.context.body {
            Body::Lambda => slot,
            _ => Slot::inferred(slot.ty),
        };
        // It is evaluated by each caller that leaves the argument out, if there is one.
        let needs = self.needs.len();
        self.within(
            |context| context.is_lowered = false,
            |checker| {
                checker.object_target(default, slot, anchor);
                let value = checker.expression(default, expected);
                checker.fits(value, slot, anchor, Fate::Builds);
            },
        );
        self.needs.truncate(needs);
    }
}
