//! Variables at the top level.

use sfnd_semantics::{Declared, IntWidth, Resolution, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, Let};
use sfnd_syntax::{DeclarationKind, Type, Variable};

use super::limit::{Finding, GLOBAL, IMPORTED_GLOBAL};
use super::view::View;

fn variable(declared: Declared<'_>) -> Option<&Variable> {
    match &declared.declaration.kind {
        DeclarationKind::Global(variable) if declared.is_in_module() => Some(variable),
        _ => None,
    }
}

/// Without an annotation, only a string literal gives a global a place.
fn has_storage(variable: &Variable) -> bool {
    variable.ty.is_some() || variable.literal_type.as_ref().and_then(Type::name) == Some("string")
}

fn needs_storage(ty: Ty<'_>) -> bool {
    ty.is_scalar()
        || ty.is_array()
        || ty.declared().is_some()
        || matches!(ty, Ty::Optional(_) | Ty::Union(_))
}

/// Whether the name is that of a global of this file.
pub(super) fn is_variable<'a>(view: &View<'_, 'a>, name: &'a str) -> bool {
    view.own_global(name)
        .is_some_and(|it| it.annotation.is_some())
}

pub(super) fn initialiser(variable: &Let<'_>) -> Option<Finding> {
    let value = variable.value?;
    matches!(
        value.kind,
        ExprKind::String {
            interpolations: [_, ..],
            ..
        }
    )
    .then(|| {
        let message = "`sfn` does not fill in `${ }` in the value of a global";
        GLOBAL.built().at(
            value.span,
            message,
            "join the parts with `+`, and annotate the global",
        )
    })
}

#[inline]
pub(super) fn name<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>) -> Option<Finding> {
    let Resolution::Global(global) = view.semantics.resolution(it) else {
        return None;
    };
    let (declared, ty) = (global.declared?, global.ty);
    let (variable, name) = (variable(declared)?, declared.name());
    let finding = if !global.is_own() {
        let is_copied = matches!(ty.present(), Ty::String)
            || matches!(
                ty,
                Ty::Int(
                    IntWidth::I64
                        | IntWidth::U64
                        | IntWidth::Usize
                        | IntWidth::Isize
                        | IntWidth::I32
                        | IntWidth::U32
                ) | Ty::FLOAT
                    | Ty::Boolean
                    | Ty::Unknown
            );
        let reason = match variable {
            Variable { mutable: true, .. } => "it is mutable",
            Variable {
                is_scalar_literal: false,
                ..
            } => "its value is no plain number, string or boolean",
            _ if !has_storage(variable) => "it has no annotation",
            _ if !is_copied => "of its type",
            _ => return None,
        };
        let message = format!("`sfn` cannot import `{name}`, because {reason}");
        IMPORTED_GLOBAL.at(it.span, message, "export a function that returns it")
    } else if has_storage(variable) || !needs_storage(ty) {
        return None;
    } else {
        let message = format!("`sfn` leaves out the global `{name}`, because it has no annotation");
        let finding = GLOBAL.at(it.span, message, "annotate it where it is declared");
        match view
            .own_global(name)
            .filter(|_| ty.is_scalar() || ty.element().is_scalar())
        {
            Some(own) => finding.inserting(own.name.span.end, format!(": {ty}")),
            None => finding,
        }
    };
    Some(finding.caused_by(declared.declaration))
}
