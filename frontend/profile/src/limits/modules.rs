//! A module without a function. `sfn` takes it for damaged and reads its methods a second time, with
//! a reader that misreads `implements` and knows few statements.

use sfnd_semantics::visit;
use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind, Function, Item, ItemKind, StmtKind};

use super::limit::{Finding, ONLY_METHODS};
use super::shapes::{find_expression, find_statement, is_scalar_literal};
use super::view::View;

pub(super) fn implementer<'a>(view: &View<'_, 'a>, item: &'a Item<'a>) -> Option<Finding> {
    let ItemKind::Struct(owner) = item.kind else {
        return None;
    };
    let (items, interface) = (view.semantics.module.items, owner.implements.first()?);
    let is_function = |it: &Item<'_>| {
        matches!(
            it.kind,
            ItemKind::Function(_) | ItemKind::ExternFunction(_) | ItemKind::Test(_)
        )
    };
    if !owner.type_parameters.is_empty() || items.iter().any(is_function) {
        return None;
    }
    // A lambda or a nested function is lifted to the top level.
    let mut has_lifted = view
        .whole_file()
        .locals()
        .any(|it| matches!(it.1.kind, sfnd_semantics::LocalKind::Function(..)));
    for item in items {
        visit::item(item, &mut |it| {
            has_lifted |= matches!(it.kind, ExprKind::Lambda(_))
        });
    }
    let is_compound = |method: &'a Function<'a>| {
        find_statement(&method.body, &|it| {
            matches!(
                it.kind,
                StmtKind::For { .. } | StmtKind::Match { .. } | StmtKind::Try { .. }
            )
        })
        .is_some()
    };
    let limit = match owner.methods {
        _ if has_lifted => return None,
        methods if methods.iter().any(|it| is_misread(view, it)) => ONLY_METHODS,
        methods if methods.iter().any(is_compound) => ONLY_METHODS.suspected(),
        _ => return None,
    };
    let message = format!(
        "`sfn` cannot build the methods of `{}`, because it implements an interface in a module that has no function",
        owner.name.name
    );
    let help = "declare any function at the top level of this file";
    Some(limit.at(interface.span, message, help).caused_by(&items[0]))
}

fn is_misread<'a>(view: &View<'_, 'a>, method: &'a Function<'a>) -> bool {
    let is_own_field = |it: &Expr<'a>| matches!(it.kind, ExprKind::Member { object, .. } if object.as_name().is_some_and(|it| it.name == "self"));
    let needs_field_type = |it: &'a Expr<'a>| match it.kind {
        ExprKind::Binary {
            operator: BinaryOperator::Multiply | BinaryOperator::Subtract | BinaryOperator::Divide,
            left,
            right,
            ..
        } => [(left, right), (right, left)]
            .iter()
            .any(|it| is_own_field(it.0) && is_scalar_literal(it.1)),
        ExprKind::Member { object, member } => {
            member.name == "push" && is_own_field(object) && view.ty(object).is_array()
        }
        _ => false,
    };
    find_statement(&method.body, &|it| matches!(it.kind, StmtKind::Let(_))).is_some()
        || find_expression(&method.body, needs_field_type).is_some()
}
