//! Types for which `sfn` has no layout inside a struct, a variant, an array or a type argument.

use sfnd_rules::Role;
use sfnd_semantics::{LocalKind, Member, MemberKind, Ty};
use sfnd_syntax::ast::{Annotation, Expr, Pattern, PatternKind, StructLiteral};
use sfnd_syntax::{Span, Type};

use super::limit::{Finding, UNSTORABLE};
use super::representation::needs_conversion;
use super::shapes::{is_generic_enum, is_generic_struct, is_int_literal, is_interface};
use super::view::{View, Written};
use super::{payloads, unions};

const WRAP: &str = "declare a struct or an enum without type parameters to hold it";

/// A field is read or assigned.
#[inline]
pub(super) fn field<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>) -> Option<Finding> {
    let member = view.member(it).filter(|it| it.owner.is_in_module())?;
    slot(view, it.span, member, view.ty(it))
}

pub(super) fn literal<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    literal: &'a StructLiteral<'a>,
) -> Option<Finding> {
    let shape = view.ty(it).nominal()?;
    literal.fields.iter().find_map(|field| {
        let member = view.semantics.model.field(
            shape.declared,
            view.member(it).and_then(Member::variant_index),
            field.name.name,
        )?;
        let ty = view.semantics.expected(field.value);
        slot(view, field.name.span, member, ty)
            .or_else(|| payloads::overflow(view, field.name.span, member))
            .or_else(|| {
                let is_union = |it: &Annotation<'_>| matches!(it.ty, Type::Union(_));
                let converts_nothing = matches!(member.ty, Ty::Parameter(_))
                    && (shape.declared.is_enum()
                        || matches!(literal.type_arguments, [only] if is_union(only)));
                converts_nothing.then(|| {
                    unconverted(view, field.value, ty)
                        .or_else(|| integer_for_float(view, field.value, ty))
                })?
            })
    })
}

pub(super) fn pattern<'a>(view: &View<'_, 'a>, pattern: &'a Pattern<'a>) -> Option<Finding> {
    let PatternKind::Destructure { fields, .. } = pattern.kind else {
        return None;
    };
    let mut bound = view
        .semantics
        .locals_at(pattern.span.end)
        .take(fields.len());
    bound.find_map(|(_, local)| match local.kind {
        LocalKind::Field { member, .. } => slot(view, local.name.span, member?, local.ty),
        _ => None,
    })
}

/// `ty` is that of the field, with type arguments put in.
fn slot<'a>(
    view: &View<'_, 'a>,
    span: Span,
    member: &'a Member<'a>,
    ty: Ty<'a>,
) -> Option<Finding> {
    let MemberKind::Field { field, variant } = member.kind else {
        return None;
    };
    let is_result = ty.result_parts().is_some();
    let is_unstorable = if matches!(member.ty, Ty::Parameter(_)) {
        match variant {
            Some(_) => return type_argument(span, ty),
            None => {
                is_interface(ty)
                    || unions::is_of_structs(ty)
                    || (is_generic_enum(ty) && !is_result)
                    || ty.callable().is_some()
            }
        }
    } else {
        let is_open = |it: &Ty<'_>| matches!(it, Ty::Parameter(_));
        let is_instance = ty.nominal().is_some_and(|it| !it.arguments.is_empty())
            && !member
                .ty
                .nominal()
                .is_some_and(|it| it.arguments.iter().any(is_open));
        is_interface(ty)
            || unions::is_of_structs(ty)
            || (is_instance && (is_generic_struct(ty) || !is_result || variant.is_some()))
            || (!is_named(&field.ty, ty)
                && view
                    .alias(Written {
                        ty: &field.ty,
                        home: Some(member.owner.home),
                    })
                    .is_some())
    };
    is_unstorable.then(|| {
        let shown = if matches!(member.ty, Ty::Parameter(_)) {
            ty.to_string()
        } else {
            field.ty.to_string()
        };
        let message = format!(
            "`sfn` cannot keep a `{shown}` in the field `{}`",
            field.name
        );
        UNSTORABLE.at(span, message, help(ty)).caused_by(field)
    })
}

/// Whether the type is written by its own name, and so is no alias.
#[inline]
pub(super) fn is_named(written: &Type, ty: Ty<'_>) -> bool {
    match (written.name(), ty) {
        (None, _)
        | (Some("string"), Ty::String)
        | (Some("int"), Ty::Int(_))
        | (Some("boolean"), Ty::Boolean) => true,
        (Some(name), _) => ty.declared().is_some_and(|it| it.name() == name),
    }
}

fn help(ty: Ty<'_>) -> &'static str {
    if is_interface(ty) || matches!(ty, Ty::Union(_)) {
        "use an enum with a variant for each type"
    } else if is_generic_enum(ty) || is_generic_struct(ty) || ty.callable().is_some() {
        WRAP
    } else {
        "write out the type that the alias stands for"
    }
}

/// What a variant of a generic enum holds.
pub(super) fn type_argument(span: Span, ty: Ty<'_>) -> Option<Finding> {
    (is_interface(ty)
        || unions::is_of_structs(ty)
        || is_generic_enum(ty)
        || ty.callable().is_some())
    .then(|| {
        UNSTORABLE.at(
            span,
            format!("`sfn` cannot keep a `{ty}` in a generic enum"),
            help(ty),
        )
    })
}

/// `T | null` as a type argument. It works if all that goes in and comes out is a variable of that type.
#[inline]
pub(super) fn annotation<'a>(
    view: &View<'_, 'a>,
    annotation: &'a Annotation<'a>,
) -> Option<Finding> {
    let union = annotation
        .ty
        .arguments()
        .iter()
        .find(|it| matches!(it, Type::Union(_)))?;
    let has_optional = view
        .semantics
        .annotation(annotation)
        .nominal()?
        .arguments
        .iter()
        .any(|it| matches!(it, Ty::Optional(_)));
    has_optional.then(|| {
        let message = format!("`sfn` converts no value to or from a `{union}` in a generic type");
        UNSTORABLE
            .suspected()
            .at(annotation.span, message, "write it with `?`")
    })
}

/// A value goes into an array or a generic enum as it is.
pub(super) fn unconverted<'a>(
    view: &View<'_, 'a>,
    value: &'a Expr<'a>,
    slot: Ty<'a>,
) -> Option<Finding> {
    let is_untagged = matches!(slot, Ty::Union(_)) && !unions::is_of_structs(slot);
    (needs_conversion(view, value, slot) && !is_untagged).then(|| {
        let message = format!("`sfn` stores this without making it a `{slot}`");
        UNSTORABLE.built().at(
            value.span,
            message,
            format!("first bind it to a variable: `let value: {slot} = ..;`"),
        )
    })
}

/// The bits of the integer are read as a float, which is right only for zero.
fn integer_for_float<'a>(
    view: &View<'_, 'a>,
    value: &'a Expr<'a>,
    slot: Ty<'a>,
) -> Option<Finding> {
    let is_zero = value
        .span
        .text(view.sfn.text)
        .trim_matches(['-', '0'])
        .is_empty();
    (slot == Ty::FLOAT && is_int_literal(value) && !is_zero).then(|| {
        let message = "`sfn` stores this without making it a `float`";
        (UNSTORABLE
            .built()
            .at(value.span, message, "write it with `.0`"))
        .inserting(value.span.end, ".0")
    })
}

/// An element of `array` is read, by an index or, with no role, by a `for`.
#[inline]
pub(super) fn element<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    array: &'a Expr<'a>,
    role: Option<Role<'a>>,
) -> Option<Finding> {
    let Ty::Array(&ty @ (Ty::Nominal(_) | Ty::Union(_))) = view.ty(array) else {
        return None;
    };
    let place = match role {
        _ if is_generic_enum(ty) => "an array",
        _ if is_interface(ty) && view.variable(array).is_none() => {
            "an array that is no local variable"
        }
        Some(Role::Target { .. }) => return None,
        Some(Role::Initialiser(it)) if it.annotation.is_some() => return None,
        _ if unions::is_of_structs(ty) => "an array",
        _ => return None,
    };
    Some(UNSTORABLE.at(
        it.span,
        format!("`sfn` cannot keep a `{ty}` in {place}"),
        help(ty),
    ))
}
