//! Fields, methods, variants and literals.

use sfnd_rules::Site;
use sfnd_rules::members::Problem;
use sfnd_semantics::{Declared, Home, Ty, builtins};
use sfnd_syntax::ast::{Expr, ExprKind, Ident};

use crate::Sfn;
use crate::knowledge::Basis;
use crate::verdict::{Lowering, Verdict, is_compiled};

pub(super) fn member<'a>(
    sfn: &Sfn<'_, 'a>,
    problem: &Problem<'a>,
    site: &Site<'a>,
) -> Option<Verdict> {
    let lowered = Verdict::lowered;
    match *problem {
        Problem::NoField { object, name } => field(sfn, object, name, true),
        Problem::MethodAsField { object, name } => field(sfn, object, name, false),
        Problem::NoMethod { object, name } => method(sfn, object, name),
        // The code generator has methods of its own under the names of some of its helpers.
        Problem::FunctionAsMethod { function, .. } if function.home == Home::Builtin => None,
        Problem::FunctionAsMethod { object, name, .. } => match sfn.semantics.ty(object).target() {
            Ty::Nominal(_) => method(sfn, object, name),
            _ => Some(lowered(
                "E0012",
                if sfn.is_method_name(name.name) {
                    Lowering::Misbehaves
                } else {
                    Lowering::Fails
                },
            )),
        },
        Problem::NoVariant { owner, .. } => {
            about(sfn, owner, lowered("E0015", Lowering::YieldsNothing))
        }
        Problem::NoFieldToFill { shape, .. } => {
            about(sfn, shape.owner, Verdict::tolerated("E0015"))
        }
        Problem::FieldsLeftOut { shape, literal, .. } => {
            let is_plain = shape.owner.is_struct() && !shape.owner.is_generic();
            let lowering = match is_plain && matches!(literal.kind, ExprKind::Struct(_)) {
                true => Lowering::Fails,
                false => Lowering::Succeeds,
            };
            about(sfn, shape.owner, lowered("D0301", lowering))
        }
        // `sfn` takes a struct from any module that it has loaded.
        Problem::UnknownStruct(name) => (is_compiled(site) && sfn.namesakes(name.name).is_empty())
            .then_some(lowered("E0013", Lowering::Fails)),
    }
}

/// For a mistake in the use of a type. If `sfn` could take a namesake for it, the build may succeed.
fn about<'a>(sfn: &Sfn<'_, 'a>, subject: Declared<'a>, verdict: Verdict) -> Option<Verdict> {
    match (sfn.is_ambiguous(subject), subject.is_in_module()) {
        // The name most likely means that namesake, and was not imported.
        (true, false) => None,
        (false, true) => Some(verdict),
        _ => Some(Verdict {
            lowering: Lowering::Succeeds,
            ..verdict
        }),
    }
}

fn field<'a>(
    sfn: &Sfn<'_, 'a>,
    object: &'a Expr<'a>,
    name: Ident<'a>,
    is_absent: bool,
) -> Option<Verdict> {
    let (known, ty) = (sfn.known(object), sfn.semantics.widened_ty(object));
    let is_annotated = known.by == Basis::Annotation;
    let verdict = Verdict::lowered(
        "E0015",
        if known.is_typed() {
            Lowering::YieldsNothing
        } else {
            Lowering::Misbehaves
        },
    );
    match ty.target() {
        Ty::Nominal(it) if it.declared.is_interface() => Some(Verdict::tolerated("E0015")),
        Ty::Nominal(it) => {
            let is_seen =
                is_absent && is_annotated && it.declared.is_struct() && sfn.is_own(it.declared);
            about(sfn, it.declared, verdict.seen_if(is_seen))
        }
        // `sfn check` takes a string's methods for its fields.
        Ty::String
            if matches!(
                name.name,
                "substring" | "substring_unchecked" | "grapheme_at"
            ) =>
        {
            None
        }
        target if target == ty && !matches!(ty, Ty::Static(_)) => {
            Some(verdict.seen_if(is_annotated && ty.is_scalar()))
        }
        _ => Some(Verdict::tolerated("E0015")),
    }
}

fn method<'a>(sfn: &Sfn<'_, 'a>, object: &'a Expr<'a>, name: Ident<'a>) -> Option<Verdict> {
    let (known, ty) = (sfn.known(object), sfn.semantics.widened_ty(object));
    // On anything but a variable, `sfn` settles for a method of that name in any struct.
    let lowering = match object.kind {
        ExprKind::Name(_) if known.by != Basis::Unmodelled => Lowering::Fails,
        _ => Lowering::Misbehaves,
    };
    match ty.target() {
        Ty::Static(it) if it.home == Home::Builtin => {
            Some(Verdict::lowered("E0012", Lowering::Fails))
        }
        Ty::Static(&owner) => about(sfn, owner, Verdict::lowered("E0012", lowering)),
        Ty::Nominal(it) => about(sfn, it.declared, Verdict::lowered("E0012", lowering)),
        // Any name in scope passes for a method of a built-in type.
        _ if builtins::intrinsic(name.name).is_some()
            || sfn.semantics.is_in_scope(name.name, name.span.start) =>
        {
            None
        }
        _ => {
            let is_sure = ty.target() == ty && !sfn.is_method_name(name.name);
            let lowering = if is_sure {
                lowering
            } else {
                Lowering::Misbehaves
            };
            Some(
                Verdict::lowered("E0012", lowering)
                    .seen_if(crate::stock::sees_scalar_receiver(sfn, object)),
            )
        }
    }
}
