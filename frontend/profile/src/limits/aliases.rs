//! Type aliases. `sfn` never expands one: it takes the value for a string or an opaque pointer.

use sfnd_rules::{Role, Site};
use sfnd_semantics::{Declared, Ty};
use sfnd_syntax::ast::{Annotation, BinaryOperator, Expr, ExprKind, StructLiteral};
use sfnd_syntax::{DeclarationKind, Span, Type};

use super::limit::{ALIAS, Finding};
use super::storage::is_named;
use super::view::{View, Written};

/// An alias as an element or a type argument.
#[inline]
pub(super) fn annotation<'a>(
    view: &View<'_, 'a>,
    annotation: &'a Annotation<'a>,
) -> Option<Finding> {
    let inner = match annotation.ty {
        _ if view.is_in_alias() => &[],
        Type::Array(element) => std::slice::from_ref(&**element),
        ty if ty.name() == Some("Channel") => &[],
        ty => ty.arguments(),
    };
    let alias = inner
        .iter()
        .find_map(|ty| view.alias(Written { ty, home: None }))?;
    Some(unexpanded(alias, annotation.span))
}

#[inline]
pub(super) fn value<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    it: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let ty = view.ty(it);
    let slot = match role {
        Role::Initialiser(variable) => variable.annotation.map(|it| it.ty),
        _ => None,
    };
    let alias_of =
        |written: Written<'a>| (!is_named(written.ty, ty)).then(|| view.alias(written))?;
    let stored_as = slot.and_then(|ty| alias_of(Written { ty, home: None }));
    let is_misused = match (ty, role) {
        (Ty::Array(_) | Ty::Boolean, Role::Initialiser(_)) => {
            return Some(unexpanded(stored_as?, it.span));
        }
        (Ty::Int(_) | Ty::Float(_), Role::Operand { parent }) => match parent.kind {
            ExprKind::Binary { operator, .. } => {
                !matches!(operator, BinaryOperator::Equal | BinaryOperator::NotEqual)
            }
            _ => true,
        },
        (Ty::Int(_) | Ty::Float(_), Role::Initialiser(_)) => slot.is_some() && stored_as.is_none(),
        (Ty::Int(_) | Ty::Float(_), Role::Returned(_)) => site
            .returns
            .is_some_and(|it| Ty::primitive(it.text).is_some_and(Ty::is_number)),
        (Ty::Nominal(_), Role::Receiver { member }) => view
            .member(member)
            .is_some_and(|it| it.as_field().is_some()),
        (Ty::Array(_), Role::Receiver { .. } | Role::Iterated | Role::Operand { .. }) => true,
        (Ty::Nominal(_), Role::Operand { parent }) => matches!(parent.kind, ExprKind::Try { .. }),
        (Ty::Union(_), Role::Matched) => true,
        (Ty::Nominal(it), Role::Matched) => it.declared.is_generic(),
        _ => false,
    };
    let written = is_misused.then(|| view.written(it))??;
    Some(unexpanded(alias_of(written)?, it.span))
}

#[inline]
pub(super) fn literal<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    literal: &StructLiteral<'a>,
) -> Option<Finding> {
    let name = literal.path.first().filter(|name| {
        view.ty(it)
            .declared()
            .is_some_and(|it| it.name() != name.name)
    })?;
    let declared = view.semantics.model.global(name.name)?.declared?;
    matches!(declared.declaration.kind, DeclarationKind::Alias { .. })
        .then(|| unexpanded(declared, name.span))
}

fn unexpanded(alias: Declared<'_>, span: Span) -> Finding {
    let name = alias.name();
    let help = match &alias.declaration.kind {
        DeclarationKind::Alias { target, .. } => format!("write `{target}` in place of `{name}`"),
        _ => String::new(),
    };
    let message = format!("`sfn` does not know what the alias `{name}` stands for");
    ALIAS.at(span, message, help).caused_by(alias.declaration)
}
