//! What follows a dot.

use sfnd_syntax::ast::{Expr, ExprKind, Ident};

use super::Inference;
use crate::{Callable, Declared, Home, Member, Nominal, Origin, Resolution, Ty};

impl<'a> Inference<'a> {
    /// `object.name`, as a value.
    pub(super) fn member(
        &mut self,
        expression: &'a Expr<'a>,
        object: &'a Expr<'a>,
        name: Ident<'a>,
        expected: Ty<'a>,
    ) -> Ty<'a> {
        let receiver = self.receiver(object);
        let (resolution, ty) = match receiver {
            _ if name.name.is_empty() => (Resolution::Unknown, Ty::Unknown),
            Ty::Static(&owner) => self.static_member(owner, name.name, expected),
            _ => self.instance_member(receiver, name.name, false),
        };
        self.entry(expression).resolution = resolution;
        ty
    }

    /// `object.name`, before the parenthesis of a call. A method's type is without its `self`.
    pub(super) fn called_member(
        &mut self,
        object: &'a Expr<'a>,
        name: Ident<'a>,
    ) -> (Resolution<'a>, Ty<'a>) {
        match self.receiver(object) {
            _ if name.name.is_empty() => (Resolution::Unknown, Ty::Unknown),
            Ty::Static(&owner) => self.static_member(owner, name.name, Ty::Unknown),
            receiver => self.instance_member(receiver, name.name, true),
        }
    }

    /// Before a dot, a name that the program does not declare may be a namespace, even if it is
    /// imported, as in `import { fs } from "fs"`.
    fn receiver(&mut self, object: &'a Expr<'a>) -> Ty<'a> {
        let ty = self.infer(object);
        if let ExprKind::Name(name) = object.kind
            && let Resolution::Missing
            | Resolution::Global(crate::Global {
                origin: Origin::Ambient,
                ..
            })
            | Resolution::Global(crate::Global {
                origin: Origin::Imported(_),
                declared: None,
                ..
            }) = self.result.resolution(object)
            && let Some(namespace) = self.model().namespace(name)
            && (self.model().imported(name)).is_none_or(|it| it.origin == Origin::Imported(name))
        {
            let entry = self.entry(object);
            (entry.resolution, entry.ty) = (Resolution::Global(namespace), namespace.ty);
            return namespace.ty;
        }
        ty
    }

    fn static_member(
        &self,
        owner: Declared<'a>,
        name: &'a str,
        expected: Ty<'a>,
    ) -> (Resolution<'a>, Ty<'a>) {
        let model = self.model();
        if let Some(variant) = model.variant(owner, name) {
            let hint = expected
                .present()
                .nominal()
                .filter(|it| it.declared == owner);
            let ty = model.instance(owner, hint.map_or(&[], |it| it.arguments));
            return (Resolution::Member(variant), ty);
        }
        match model.method(owner, name) {
            Some(method) => (Resolution::Member(method), method.ty),
            // A namespace that lists no function is the code generator's own.
            None if owner.home == Home::Builtin && owner.declaration.methods().is_empty() => {
                (Resolution::Unknown, Ty::Unknown)
            }
            None => (Resolution::Missing, Ty::Unknown),
        }
    }

    fn instance_member(
        &self,
        receiver: Ty<'a>,
        name: &'a str,
        is_called: bool,
    ) -> (Resolution<'a>, Ty<'a>) {
        let model = self.model();
        let field = |owner: &Nominal<'a>| {
            let of_variant = owner
                .variant
                .and_then(|it| model.field(owner.declared, Some(it), name));
            of_variant.or_else(|| model.field(owner.declared, None, name))
        };
        let method = |owner: &Nominal<'a>| model.method(owner.declared, name);
        let mut found: Option<(&Member, Ty)> = None;
        let is_complete = model.for_each_owner(receiver, &mut |owner| {
            // An enum's own field hides the `variant` or the `tag` that all enums have.
            if found.is_none_or(|it| it.0.owner.home == Home::Builtin) {
                let member = match is_called {
                    true => method(owner).or_else(|| field(owner)),
                    false => field(owner).or_else(|| method(owner)),
                };
                found = member
                    .map(|it| (it, model.member_type(it, owner)))
                    .or(found);
            }
        });
        match (found, receiver.target()) {
            (Some((member, Ty::Function(method))), _) if member.takes_self() => {
                let bound = model.keep(Callable {
                    parameters: &method.parameters[1..],
                    required: method.required.saturating_sub(1),
                    ..*method
                });
                (Resolution::Member(member), Ty::Function(bound))
            }
            (Some((member, ty)), _) => (Resolution::Member(member), ty),
            (None, Ty::Any) => (Resolution::Unknown, Ty::Any),
            (None, Ty::Record(fields)) => {
                let field = fields.iter().find(|it| it.0 == name);
                (Resolution::Unknown, field.map_or(Ty::Unknown, |it| it.1))
            }
            (None, _) if is_complete => (Resolution::Missing, Ty::Unknown),
            (None, _) => (Resolution::Unknown, Ty::Unknown),
        }
    }
}
