//! Calls, with the type arguments that they imply, and the forms that start tasks.

use sfnd_syntax::ast::{Annotation, Expr, ExprKind};

use super::Inference;
use crate::ty::Bindings;
use crate::{Global, LocalKind, Origin, Resolution, Ty};

type Arguments<'a> = &'a [&'a Expr<'a>];

impl<'a> Inference<'a> {
    /// The callee is left with the type that it has in this call.
    pub(super) fn call(
        &mut self,
        callee: &'a Expr<'a>,
        type_arguments: &'a [Annotation<'a>],
        arguments: Arguments<'a>,
        expected: Ty<'a>,
    ) -> Ty<'a> {
        let declared = match callee.kind {
            ExprKind::Name(name) => {
                let resolution = self.called_name(name);
                let ty = self.resolve(callee, resolution);
                self.narrowed(callee, ty)
            }
            ExprKind::Member { object, member } => {
                let (resolution, ty) = self.called_member(object, member);
                self.entry(callee).resolution = resolution;
                ty
            }
            _ => self.infer(callee),
        };
        let written = self.annotations(type_arguments);
        let bindings = self.open_parameters(callee, &written);
        let ty = self.apply(declared, bindings, arguments, expected);
        self.entry(callee).ty = ty;
        match (ty.present(), self.result.resolution(callee)) {
            (Ty::Function(callable), _) => callable.result,
            (Ty::Pointer { pointee, .. }, _) => {
                pointee.callable().map_or(Ty::Unknown, |it| it.result)
            }
            (_, Resolution::Member(member)) if member.variant_index().is_some() => ty,
            (Ty::Any, _) => Ty::Any,
            _ => Ty::Unknown,
        }
    }

    /// `serve(handler, port)`: a form of the language, unless the program has a `serve` of its own.
    pub(super) fn serve(&mut self, expression: &'a Expr<'a>, arguments: Arguments<'a>) -> Ty<'a> {
        let resolution = self.called_name("serve");
        let ty = self.resolve(expression, resolution);
        let ty = self.apply(ty, Bindings::default(), arguments, Ty::Unknown);
        ty.callable().map_or(Ty::Unknown, |it| it.result)
    }

    /// `spawn`, `parallel` and `channel`.
    pub(super) fn concurrent(&mut self, expression: &'a Expr<'a>, expected: Ty<'a>) -> Ty<'a> {
        self.model().note_owned_value();
        let mut shared = None;
        expression.for_each_child(|child| {
            let result = match self.infer(child) {
                Ty::Function(task) => task.result,
                Ty::Task(result) => *result,
                result => result,
            };
            shared = Some(shared.map_or(result, |it| self.common(it, result)));
        });
        let inner = match (expression.kind, expected.present()) {
            (
                ExprKind::Channel {
                    element: Some(it), ..
                },
                _,
            ) => self.annotation(it),
            (ExprKind::Channel { .. }, Ty::Channel(element)) => *element,
            (ExprKind::Channel { .. }, _) => Ty::Unknown,
            _ => shared.unwrap_or(Ty::Unknown),
        };
        let inner = self.model().keep(inner);
        self.model().bounded(match expression.kind {
            ExprKind::Channel { .. } => Ty::Channel(inner),
            ExprKind::Parallel(_) => Ty::Array(inner),
            _ => Ty::Task(inner),
        })
    }

    /// An intrinsic comes before the runtime's function of that name.
    fn called_name(&mut self, name: &'a str) -> Resolution<'a> {
        match self.value_name(name) {
            found @ (Resolution::Missing
            | Resolution::Global(Global {
                origin: Origin::Ambient,
                ..
            })) => self
                .model()
                .intrinsic(name)
                .map_or(found, Resolution::Global),
            found => found,
        }
    }

    /// The type parameters that this call must find arguments for.
    fn open_parameters(&self, callee: &Expr<'_>, written: &[Ty<'a>]) -> Bindings<'a> {
        let of_function = match self.result.resolution(callee) {
            Resolution::Global(global) => global.declared,
            Resolution::Local(id) => match self.result[id].kind {
                LocalKind::Function(_, declared) => Some(declared),
                _ => None,
            },
            Resolution::Member(member) => {
                let own = member
                    .as_method()
                    .map_or(&[][..], |it| &it.signature.type_parameters);
                let mut bindings = Bindings::new(own, written);
                if let ExprKind::Member { object, .. } = callee.kind
                    && let Ty::Static(owner) = self.result.ty(object)
                {
                    let given = if own.is_empty() { written } else { &[] };
                    bindings.extend(owner.declaration.type_parameters(), given);
                }
                return bindings;
            }
            _ => None,
        };
        Bindings::new(
            of_function.map_or(&[], |it| it.declaration.type_parameters()),
            written,
        )
    }

    /// Checks the arguments from left to right, so that a lambda knows what those before it have shown.
    fn apply(
        &mut self,
        ty: Ty<'a>,
        mut bindings: Bindings<'a>,
        arguments: Arguments<'a>,
        expected: Ty<'a>,
    ) -> Ty<'a> {
        let Some(callable) = ty.present().callable() else {
            arguments.iter().for_each(|it| _ = self.infer(it));
            return ty;
        };
        for (index, argument) in arguments.iter().enumerate() {
            let parameter = callable.parameter(index);
            let given = self.check(argument, bindings.apply(self.model(), parameter));
            if !bindings.is_empty() {
                let given = match given {
                    Ty::Nominal(it) => self.model().instance(it.declared, it.arguments),
                    _ => given,
                };
                bindings.learn(parameter, given);
            }
        }
        if !bindings.is_empty() {
            bindings.learn(callable.result, expected);
        }
        bindings.apply(self.model(), ty)
    }
}
