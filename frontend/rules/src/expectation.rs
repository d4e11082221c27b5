//! The declaration that says what a place expects.

use sfnd_semantics::{Declared, Origin, Resolution, Semantics};
use sfnd_syntax::ast::{self, ExprKind, ItemKind};
use sfnd_syntax::{Diagnostic, Span};

use crate::Role;
use crate::calls::Callee;
use crate::slots::Problem;
use crate::wording::Writer;

/// A long list is not searched to its end for each of many mistakes.
const MOST_SEARCHED: usize = 500;

/// Points at that declaration or, if another file has it, names it.
pub(crate) fn point_at<'a>(
    writer: &Writer<'_, 'a>,
    diagnostic: Diagnostic,
    problem: &Problem<'a>,
) -> Diagnostic {
    let semantics = writer.semantics;
    let member = |owner: Declared<'a>, name: &str, method: &str| {
        let subject = format!(
            "`{name}` of `{}`",
            if method.is_empty() {
                owner.name()
            } else {
                method
            }
        );
        (own_member(semantics, owner, method, name), Some(subject))
    };
    let (span, subject) = match problem.role {
        Role::Initialiser(it) => (it.annotation.map(|it| it.span), None),
        Role::Default(it) => (it.annotation.map(|it| it.span), None),
        Role::Returned(_) => (problem.returns.map(|it| it.span), None),
        Role::Argument { call, index } => {
            let callee = Callee::of(semantics, call);
            match callee.and_then(|it| Some((it.method, it.declared?.0, it.parameter(index)?))) {
                Some((method, owner, it)) => {
                    member(owner, &it.name, method.map_or("", |it| it.name()))
                }
                None => (None, None),
            }
        }
        Role::Field { literal, field } => (semantics.ty(literal).declared())
            .map_or((None, None), |it| member(it, field.name.name, "")),
        Role::Assigned { assignment } => {
            let ExprKind::Assign { target, .. } = assignment.kind else {
                return diagnostic;
            };
            match semantics.resolution(target) {
                Resolution::Member(it) => member(it.owner, it.name(), ""),
                _ => return writer.with_declaration(diagnostic, target),
            }
        }
        _ => (None, None),
    };
    match (span, subject) {
        (Some(span), _) => diagnostic.with_related(span, "expected because of this"),
        (None, Some(subject)) => diagnostic.with_label(format!("for {subject}")),
        (None, None) => diagnostic,
    }
}

/// The annotation of a field, or of a parameter of a function or of its `method`, if this file has it.
fn own_member<'a>(
    semantics: &Semantics<'a>,
    owner: Declared<'a>,
    method: &str,
    name: &str,
) -> Option<Span> {
    let global = semantics
        .model
        .is_own(owner)
        .then(|| semantics.model.global(owner.name()))??;
    let (Origin::Own(start), true) = (
        global.origin,
        std::ptr::eq(global.declared?.declaration, owner.declaration),
    ) else {
        return None;
    };
    let parameter = |it: &ast::Function| {
        let parameter = it
            .parameters
            .iter()
            .take(MOST_SEARCHED)
            .find(|it| it.name.name == name)?;
        Some(parameter.annotation?.span)
    };
    let field = |it: &ast::Field| (it.name.name == name).then_some(it.annotation.span);
    match semantics.body_at(start)?.item.kind {
        ItemKind::Function(it) | ItemKind::ExternFunction(it) => parameter(it),
        ItemKind::Struct(it) if method.is_empty() => {
            it.fields.iter().take(MOST_SEARCHED).find_map(field)
        }
        ItemKind::Struct(ast::Struct { methods, .. })
        | ItemKind::Interface(ast::Interface { methods, .. }) => parameter(
            methods
                .iter()
                .take(MOST_SEARCHED)
                .find(|it| it.name.name == method)?,
        ),
        ItemKind::Enum(it) => it
            .variants
            .iter()
            .flat_map(|it| it.fields)
            .take(MOST_SEARCHED)
            .find_map(field),
        _ => None,
    }
}
