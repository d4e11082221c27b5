//! The arms of a `match`.

use sfnd_rules::Site;
use sfnd_rules::wording::keyword;
use sfnd_semantics::{LocalKind, Ty};
use sfnd_syntax::ast::{
    Arm, BinaryOperator, Block, Expr, ExprKind, Ident, PatternKind, Stmt, StmtKind,
};

use super::limit::{BARE_VARIANT, Finding, GUARD, LAST_MATCH, NAME_AS_PATTERN, PATTERN};
use super::shapes::{contains, is_int_literal};
use super::view::View;

pub(super) fn arm<'a>(
    view: &View<'_, 'a>,
    subject: &'a Expr<'a>,
    arm: &'a Arm<'a>,
) -> Option<Finding> {
    let span = arm.pattern.span;
    let ty = view.semantics.widened_ty(subject).present();
    let compares_fields = || {
        PATTERN.at(
            span,
            "`sfn` does not test the fields of a pattern",
            "bind each field by its own name, and test it with an `if` in the arm",
        )
    };
    match arm.pattern.kind {
        PatternKind::Binding(name) => bare_variant(view, ty, name).or_else(|| binding(view, name)),
        PatternKind::Value(value) => match value.kind {
            ExprKind::Binary {
                operator: BinaryOperator::BitOr,
                ..
            } => Some(PATTERN.at(
                span,
                "`sfn` takes `|` in a pattern for the bitwise operator",
                "give each alternative an arm of its own",
            )),
            _ if ty == Ty::FLOAT && is_int_literal(value) => {
                let message = "`sfn` cannot match a float against an integer literal";
                Some(
                    PATTERN
                        .at(span, message, "write it with `.0`")
                        .inserting(value.span.end, ".0"),
                )
            }
            ExprKind::Range { .. } => Some(PATTERN.at(
                span,
                "with `sfn`, a range as a pattern never matches",
                "write `_ if low <= value && value < high`",
            )),
            ExprKind::String { text, .. } if text.contains(" if ") => Some(PATTERN.at(
                span,
                "`sfn` takes the ` if ` in this string for a guard",
                "compare the string in an `if` statement",
            )),
            ExprKind::Struct(literal) if !literal.fields.is_empty() => Some(compares_fields()),
            _ => None,
        },
        PatternKind::Destructure { fields, .. }
            if fields
                .iter()
                .filter_map(|it| it.pattern)
                .any(|it| !matches!(it.kind, PatternKind::Wildcard)) =>
        {
            Some(compares_fields())
        }
        PatternKind::Destructure { path: &[name], .. } if ty.declared().is_some() => {
            bare_variant(view, ty, name).or_else(|| {
                ty.declared()?.is_struct().then(|| {
                    PATTERN.at(
                        span,
                        "`sfn` takes a struct apart only where it is a member of a union",
                        "read its fields with a dot",
                    )
                })
            })
        }
        PatternKind::Destructure { .. } => guard(view, arm),
        PatternKind::Wildcard | PatternKind::Error { .. } => None,
    }
}

fn bare_variant<'a>(view: &View<'_, 'a>, subject: Ty<'a>, name: Ident<'a>) -> Option<Finding> {
    let (model, owner) = (&view.semantics.model, subject.declared()?);
    model.variant(owner, name.name)?;
    let finding = BARE_VARIANT.at(
        name.span,
        format!(
            "`sfn` does not match the variant `{}` without its enum",
            name.name
        ),
        format!("write `{}.{}`", owner.name(), name.name),
    );
    Some(
        match model.global(owner.name()).and_then(|it| it.declared) == Some(owner) {
            true => finding.inserting(name.span.start, format!("{}.", owner.name())),
            false => finding,
        },
    )
}

/// `sfn` compares the subject with whatever the name means outside the arm.
fn binding<'a>(view: &View<'_, 'a>, name: Ident<'a>) -> Option<Finding> {
    let mut locals = view.semantics.locals_at(name.span.start);
    let global = view.semantics.model.global(name.name);
    let is_value = locals.any(|(_, it)| it.name.name == name.name)
        || global.is_some_and(|it| !matches!(it.ty, Ty::Static(_) | Ty::Function(_)));
    (!is_value).then(|| {
        NAME_AS_PATTERN.at(
            name.span,
            format!(
                "`sfn` does not bind `{}`, and never takes this arm",
                name.name
            ),
            "write `_`, and read the matched value from a variable",
        )
    })
}

fn guard<'a>(view: &View<'_, 'a>, arm: &'a Arm<'a>) -> Option<Finding> {
    let is_bound_here = |it: &Expr<'_>| {
        view.local(it).is_some_and(|local| {
            matches!(local.kind, LocalKind::Field { .. })
                && arm.pattern.span.covers(local.name.span)
        })
    };
    let guard = arm.guard.filter(|it| contains(it, is_bound_here))?;
    Some(GUARD.at(
        guard.span,
        "`sfn` ignores a guard that reads a field of its pattern",
        "move the test into the arm, as an `if` with an `else`",
    ))
}

/// A `match` that covers its subject, at the end of a body that must return a value.
pub(super) fn last_match<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    body: &'a Block<'a>,
) -> Option<Finding> {
    if matches!(
        view.semantics.annotation(site.returns?),
        Ty::Void | Ty::Unknown
    ) {
        return None;
    }
    let statement = unproven_match(view, body)?;
    Some(LAST_MATCH.at(
        keyword(statement.span, "match"),
        "`sfn` does not see that this `match` covers every value, so the function lacks a `return`",
        "make the pattern of the last arm `_`",
    ))
}

fn unproven_match<'a>(view: &View<'_, 'a>, block: &'a Block<'a>) -> Option<&'a Stmt<'a>> {
    let last = block.statements.last()?;
    match last.kind {
        StmtKind::Block(inner) => unproven_match(view, inner),
        StmtKind::If {
            branches,
            otherwise,
        } => {
            let mut bodies = branches.iter().map(|it| &it.body).chain(otherwise);
            bodies.find_map(|it| unproven_match(view, it))
        }
        StmtKind::Match { scrutinee, arms } => {
            let is_unproven =
                view.ty(scrutinee) == Ty::Boolean || arms.iter().any(|it| it.guard.is_some());
            match is_unproven && !arms.iter().any(Arm::may_match_anything) {
                true => Some(last),
                false => arms.iter().find_map(|it| unproven_match(view, &it.body)),
            }
        }
        _ => None,
    }
}
