//! Numbers and booleans that are joined to a string with `+`.

use sfnd_rules::calls::Callee;
use sfnd_semantics::{LocalKind, Resolution, Ty};
use sfnd_syntax::ast::{BinaryOperator::Add, Expr, ExprKind};

use super::limit::{Finding, JOINED_NUMBER};
use super::representation::Representation;
use super::view::{REACH, View};

/// To a string that is held as a bare pointer, `sfn` adds the number as an offset.
#[inline]
pub(super) fn joined<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>) -> Option<Finding> {
    let (ExprKind::Binary {
        operator: Add,
        left,
        right,
        ..
    }
    | ExprKind::Assign {
        operator: Some(Add),
        target: left,
        value: right,
        ..
    }) = it.kind
    else {
        return None;
    };
    let added = view.ty(right);
    let is_mixed = view.ty(left) == Ty::String && (added.is_number() || added == Ty::Boolean);
    (is_mixed && is_bare_pointer(view, left, REACH)).then(|| {
        let message = format!(
            "`sfn` adds this `{added}` to the address of the string, and does not join them"
        );
        JOINED_NUMBER.at(right.span, message, "put it in a string: `\"${ .. }\"`")
    })
}

fn is_bare_pointer<'a>(view: &View<'_, 'a>, string: &'a Expr<'a>, reach: u32) -> bool {
    let follows = |it| reach > 0 && is_bare_pointer(view, it, reach - 1);
    if let Some(origin) = view.inferred_from(string) {
        return follows(origin);
    }
    match (string.kind, view.semantics.resolution(string)) {
        (ExprKind::Try { .. }, _) => true,
        (
            ExprKind::Conditional {
                then, otherwise, ..
            },
            _,
        ) => follows(then) && follows(otherwise),
        (ExprKind::Call { .. }, _) if is_substring(view, string) => true,
        (_, Resolution::Local(id))
            if matches!(
                view.semantics[id].kind,
                LocalKind::Field { .. } | LocalKind::Thrown
            ) =>
        {
            true
        }
        (_, Resolution::Global(it)) => it.declared.is_some_and(|it| it.is_in_module()),
        (_, Resolution::Member(it)) => it.as_field().is_some(),
        _ => Representation::of(view, string) == Some(Representation::Pointer),
    }
}

fn is_substring<'a>(view: &View<'_, 'a>, call: &'a Expr<'a>) -> bool {
    Callee::of(view.semantics, call).is_some_and(|it| {
        it.name.name == "substring" && it.declared.is_some_and(|it| !it.0.is_in_module())
    })
}
