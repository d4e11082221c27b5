//! Operators, `is`, and values that are turned into text.

use sfnd_rules::{Role, Site};
use sfnd_semantics::{FloatWidth, Home, IntWidth, Ty};
use sfnd_syntax::Span;
use sfnd_syntax::ast::{Annotation, BinaryOperator, Expr, ExprKind, UnaryOperator};

use super::limit::{
    DIVIDED_COUNTER, EQUALITY, Finding, INTERPOLATED_CAST, NARROW_NUMBER, NEGATED_OPERAND,
    TYPE_TEST, UNSHOWABLE, UNSUPPORTED,
};
use super::representation::Representation;
use super::shapes::{is_generic_enum, is_int_literal, other_operand, unsigned};
use super::view::View;
use crate::grade::counters;

#[inline]
pub(super) fn binary<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    it: &'a Expr<'a>,
) -> Option<Finding> {
    use BinaryOperator::*;
    let ExprKind::Binary {
        operator,
        operator_span,
        left,
        right,
    } = it.kind
    else {
        return None;
    };
    // Only the text of `${ }` keeps its parentheses.
    if !(site.in_interpolation && it.span.end > right.span.end)
        && let Some(finding) = negated_operand(view, operator, operator_span, right)
    {
        return Some(finding);
    }
    let (one, other) = (view.ty(left), view.ty(right));
    let compares = operator.is_comparison();
    let narrow = |ty: Ty<'_>, wide: &str| {
        let message = format!("`sfn` cannot compile `{}` for `{ty}`", operator.symbol());
        Some(NARROW_NUMBER.at(
            it.span,
            message,
            format!("convert the operands with `as {wide}`"),
        ))
    };
    const F32: Ty<'_> = Ty::Float(FloatWidth::F32);
    match (one, other) {
        (Ty::Int(a), Ty::Int(b)) => {
            let width = match (is_int_literal(left), is_int_literal(right)) {
                (true, _) => b.bits(),
                (_, true) => a.bits(),
                _ => a.bits().max(b.bits()),
            };
            match width {
                16 if compares => narrow(if a.bits() == 16 { one } else { other }, "int"),
                8 if operator == Add => narrow(if a.bits() == 8 { one } else { other }, "int"),
                _ => None,
            }
        }
        (F32, Ty::Float(_)) | (Ty::Float(_), F32)
            if compares || (one == other && operator.is_arithmetic()) =>
        {
            narrow(F32, "float")
        }
        (Ty::String, Ty::Int(_))
            if operator == Add
                && Representation::of(view, left) == Some(Representation::Character) =>
        {
            let message = "`sfn` adds this number to the code of the character";
            Some(UNSHOWABLE.at(it.span, message, "join them with `${ }`"))
        }
        (Ty::Array(_), Ty::Array(_)) | (Ty::Nominal(_), Ty::Nominal(_))
            if matches!(operator, Equal | NotEqual) =>
        {
            equality(view, it, [left, right])
        }
        (Ty::Optional(Ty::Nominal(it)), Ty::Nominal(_))
        | (Ty::Nominal(_), Ty::Optional(Ty::Nominal(it)))
            if matches!(operator, Equal | NotEqual) && it.declared.is_enum() =>
        {
            absent_enum(view, if one.nominal().is_some() { right } else { left })
        }
        _ => None,
    }
}

/// The counter of a range is a float, so `i / 2` keeps its fraction, and is rounded where an integer is needed.
#[inline]
pub(super) fn divided_counter<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let ExprKind::Binary {
        operator: BinaryOperator::Divide,
        left,
        right,
        ..
    } = it.kind
    else {
        return None;
    };
    let is_truncated = matches!(role, Role::Operand { parent } if matches!(parent.kind, ExprKind::Cast { .. }) && view.ty(parent).is_int());
    let is_meant_as_float = view.semantics.expected(it).is_float()
        || other_operand(it, role)
            .is_some_and(|it| view.ty(it).is_float() && !counters::is_whole(view.sfn, it));
    // Beside any other integer it does not build, which has a code of its own.
    let builds = [left, right]
        .iter()
        .all(|it| view.ty(it).is_float() || is_int_literal(it));
    if !view.ty(it).is_float() || !builds || is_truncated || is_meant_as_float {
        return None;
    }
    let casts =
        Some(counters::casts(view.sfn, &[left, right], false)).filter(|it| !it.is_empty())?;
    let message = "`sfn` makes the variable of a `for` over a range a float, so this division keeps its fraction";
    let finding = DIVIDED_COUNTER.at(it.span, message, "convert it with `as int`");
    Some(casts.into_iter().fold(finding, |finding, it| {
        finding.replacing(it.span.start, it.span.end, it.replacement)
    }))
}

/// Inside `${ }`, `sfn` splits the text at `as` before it looks for most operators.
pub(super) fn interpolated_cast<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    it: &'a Expr<'a>,
    operand: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let Role::Operand {
        parent:
            &Expr {
                kind: ExprKind::Binary { operator, left, .. },
                ..
            },
    } = role
    else {
        return None;
    };
    if !site.in_interpolation {
        return None;
    }
    let (before, after) = (
        view.sfn.text.get(..it.span.start as usize)?,
        view.sfn.text.get(it.span.end as usize..)?,
    );
    if before.trim_end().ends_with('(') && after.trim_start().starts_with(')') {
        return None;
    }
    let is_wrong = match left.id == it.id {
        true => matches!(
            operator,
            BinaryOperator::Multiply | BinaryOperator::Divide | BinaryOperator::Greater
        ),
        // The operator then gets the value as it was before the cast.
        false => {
            operator.is_arithmetic()
                && view.ty(left).is_float()
                && view.ty(operand).is_int()
                && !is_int_literal(operand)
        }
    };
    is_wrong.then(|| {
        let message = "inside `${ }`, `sfn` misreads a cast that is an operand";
        let finding = INTERPOLATED_CAST.at(it.span, message, "put the cast in parentheses");
        finding
            .inserting(it.span.start, "(")
            .inserting(it.span.end, ")")
    })
}

/// `==` reads the variant of an optional enum without a test for `null`.
fn absent_enum<'a>(view: &View<'_, 'a>, operand: &'a Expr<'a>) -> Option<Finding> {
    let limit = match view.constant(operand).kind {
        ExprKind::Null => EQUALITY,
        _ => EQUALITY.suspected(),
    };
    let message = "with `sfn`, comparing an optional enum crashes if it is `null`";
    Some(limit.at(operand.span, message, "test it for `null` first"))
}

fn equality<'a>(
    view: &View<'_, 'a>,
    it: &Expr<'a>,
    operands: [&'a Expr<'a>; 2],
) -> Option<Finding> {
    let has_literal = operands
        .iter()
        .any(|it| matches!(it.kind, ExprKind::Array(_) | ExprKind::Struct(_)));
    let Some(declared) = view.ty(operands[0]).declared().filter(|it| it.is_enum()) else {
        let message = "`sfn` compares addresses here, so a literal equals nothing";
        return has_literal
            .then(|| EQUALITY.at(it.span, message, "compare the lengths, elements or fields"));
    };
    let is_unit_variant = |it: &&Expr<'_>| {
        matches!(it.kind, ExprKind::Member { .. })
            && view
                .member(it)
                .is_some_and(|it| it.variant_index().is_some())
    };
    (declared.fields(None).next().is_some() && !operands.iter().any(is_unit_variant)).then(|| {
        let variants = operands.map(|it| {
            view.variable(it)?;
            view.member(view.constant(it))?.variant_index()
        });
        let is_one_variant = variants[0] == variants[1]
            && variants[0].is_some_and(|it| declared.fields(Some(it)).next().is_some());
        let limit = if has_literal || is_one_variant {
            EQUALITY
        } else {
            EQUALITY.suspected()
        };
        limit.at(
            it.span,
            "`sfn` compares only the variants here, and not their fields",
            "take both apart with `match`",
        )
    })
}

/// `a * -b` and `a - -b`. `sfn` writes the expression out again, without the parentheses around `-b`.
#[inline]
pub(super) fn negated_operand<'a>(
    view: &View<'_, 'a>,
    operator: BinaryOperator,
    operator_span: Span,
    right: &'a Expr<'a>,
) -> Option<Finding> {
    let (
        BinaryOperator::Multiply | BinaryOperator::Subtract,
        ExprKind::Unary {
            operator: UnaryOperator::Negate,
            ..
        },
    ) = (operator, right.kind)
    else {
        return None;
    };
    let message = format!(
        "`sfn` cannot compile `{}` before a negated operand",
        operator.symbol()
    );
    let finding = NEGATED_OPERAND.at(
        operator_span.to(right.span),
        message,
        "subtract it from zero in parentheses, or bind it to a variable",
    );
    Some(match view.ty(right) == Ty::INT {
        true => finding
            .replacing(right.span.start, right.span.start + 1, "(0 - ")
            .inserting(right.span.end, ")"),
        false => finding,
    })
}

pub(super) fn type_test<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    operand: &'a Expr<'a>,
    target: &Annotation<'a>,
) -> Option<Finding> {
    let (ty, variant) = (view.semantics.widened_ty(operand).present(), target.text);
    let (message, help) = match ty.declared() {
        Some(declared) if is_generic_enum(ty) && !view.is_from_field(operand) => (
            format!("`sfn` cannot test a `{ty}` with `is`, and drops the statement"),
            format!(
                "write `match value {{ {}.{variant} => .., _ => .. }}`",
                declared.name()
            ),
        ),
        Some(declared) if declared.is_enum() => return None,
        _ if matches!(ty, Ty::Unknown | Ty::Parameter(_)) => return None,
        _ if variant == "null" => (
            "`sfn` cannot compile `is null`".to_owned(),
            "write `== null`".to_owned(),
        ),
        _ => (
            format!("`sfn` has `is` only for enums, and drops this test of a `{ty}`"),
            "use an enum with a variant for each type".to_owned(),
        ),
    };
    Some(TYPE_TEST.at(it.span, message, help))
}

#[inline]
pub(super) fn borrowed_element(it: &Expr<'_>, role: Role<'_>) -> Option<Finding> {
    let ExprKind::Unary {
        operator: UnaryOperator::AddressOf,
        operand,
    } = it.kind
    else {
        return None;
    };
    (matches!(operand.kind, ExprKind::Index { .. }) && matches!(role, Role::Initialiser(_))).then(
        || {
            UNSUPPORTED.at(
                it.span,
                "`sfn` cannot borrow an element",
                "read the element, or keep its index",
            )
        },
    )
}

pub(super) fn range<'a>(it: &'a Expr<'a>, role: Role<'a>) -> Option<Finding> {
    let help = match role {
        Role::Iterated | Role::Receiver { .. } => return None,
        Role::Operand { parent } => match parent.kind {
            ExprKind::Index { .. } => "use `substring`, or copy the elements in a loop",
            _ => return None,
        },
        _ => "keep the two bounds, and write the range in the `for`",
    };
    Some(UNSUPPORTED.at(it.span, "`sfn` cannot use a range as a value", help))
}

pub(super) fn is_printed<'a>(view: &View<'_, 'a>, role: Role<'a>) -> bool {
    let Role::Argument {
        call: &Expr {
            kind: ExprKind::Call { callee, .. },
            ..
        },
        index: 0,
    } = role
    else {
        return false;
    };
    let owner = view.member(callee).map(|it| it.owner);
    (owner.or_else(|| view.semantics.resolution(callee).declared()))
        .is_some_and(|it| it.home == Home::Builtin && it.name() == "print")
}

/// A value in `${ }`, in `print`, or added to a string.
#[inline]
pub(super) fn shown<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) -> Option<Finding> {
    let ty = view.ty(it);
    let help = match (ty.present(), role) {
        (Ty::Int(IntWidth::I16 | IntWidth::U16), Role::Interpolated) => "convert it with `as int`",
        (Ty::Int(width), _) => return shown_integer(view, it, width, role),
        (Ty::Array(element), Role::Interpolated) if element.declared().is_none() => return None,
        (Ty::Array(_), _) => "show its elements in a loop",
        (Ty::Nominal(it), _) if it.declared.is_enum() && !it.declared.is_generic() => {
            "show its `.variant`"
        }
        (Ty::Nominal(_), _) => "show its fields",
        _ => return None,
    };
    is_shown(view, it, role).then(|| {
        UNSHOWABLE.at(
            it.span,
            format!("`sfn` cannot turn a `{ty}` into text"),
            help,
        )
    })
}

#[inline]
fn is_shown<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) -> bool {
    match role {
        Role::Interpolated => true,
        Role::Operand { parent } => match parent.kind {
            ExprKind::Binary {
                operator: BinaryOperator::Add,
                ..
            } => other_operand(it, role).is_some_and(|it| view.ty(it) == Ty::String),
            ExprKind::Cast { .. } => view.ty(parent) == Ty::String,
            _ => false,
        },
        _ => is_printed(view, role),
    }
}

/// An integer becomes text by way of a float, and an unsigned one as if it had a sign.
#[inline]
fn shown_integer<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    width: IntWidth,
    role: Role<'a>,
) -> Option<Finding> {
    const FIRST_OF_SIXTEEN_DIGITS: u64 = 10u64.pow(15);
    if !is_shown(view, it, role) {
        return None;
    }
    let value: u64 = unsigned(view.constant(it)).as_int()?;
    let (message, help) = match width {
        IntWidth::I64 if value >= FIRST_OF_SIXTEEN_DIGITS => (
            "`sfn` shows an integer of sixteen digits or more as a rounded float",
            "show it in parts, or write it as a string",
        ),
        IntWidth::U8 | IntWidth::U32
            if value >> (width.bits() - 1) == 1 && !is_printed(view, role) =>
        {
            (
                "`sfn` takes the top bit of this unsigned integer for a sign",
                "convert it with `as int`",
            )
        }
        _ => return None,
    };
    Some(UNSHOWABLE.at(it.span, message, help))
}
