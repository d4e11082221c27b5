//! A value can do what its place asks of it: be added, compared, tested, called, indexed or walked.

use sfnd_semantics::{Fit, Resolution, Semantics, Ty};
use sfnd_syntax::Diagnostic;
use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind, UnaryOperator};

use crate::operators::Operation;
use crate::wording::Writer;
use crate::{Condition, Context, Role};

pub enum Problem<'a> {
    Binary(Operation<'a>),
    Unfit(&'a Expr<'a>, Demand<'a>),
    /// An element of an array literal, and the first one.
    UnlikeElement(&'a Expr<'a>, &'a Expr<'a>),
}

#[derive(Clone, Copy)]
pub enum Demand<'a> {
    /// A condition, or with none, an operand of `!`, `&&` or `||`.
    Boolean(Option<Condition>),
    Negated,
    Dereferenced,
    Called,
    Indexed,
    Index,
    RangeBound,
    Iterated,
    Assigned,
    CastTo(Ty<'a>),
    /// Anything at all, of a name that is a type.
    Value,
}

#[inline]
pub(crate) fn value<'a>(context: &mut Context<'_, 'a>, value: &'a Expr<'a>, role: Role<'a>) {
    let semantics = context.semantics;
    let ty = semantics.ty(value).present();
    let (demand, is_met) = match (role, ty) {
        (Role::Receiver { .. }, _) => return,
        (Role::Target { .. }, _) => (Demand::Assigned, is_place(semantics, value)),
        (_, ty) if is_open(ty) => return,
        (Role::Callee { .. }, _) => (Demand::Called, is_callable(semantics, value)),
        (Role::Pattern, Ty::Static(_)) => return,
        (_, Ty::Static(_)) => (Demand::Value, false),
        (Role::Condition(it), _) => (Demand::Boolean(Some(it)), ty == Ty::Boolean),
        (Role::Iterated, _) => (Demand::Iterated, is_sequence(ty) || ty == Ty::Range),
        (Role::Operand { parent }, _) => match demand_of(semantics, parent, value, ty) {
            Some(it) => it,
            None => return,
        },
        _ => return,
    };
    // `?:` has a rule of its own for these.
    let is_told = matches!(demand, Demand::Boolean(Some(Condition::Conditional)))
        && (semantics.ty(value).is_scalar()
            || matches!(value.kind, ExprKind::Null | ExprKind::Array([])));
    if !is_met && !is_told {
        context.report(Problem::Unfit(value, demand));
    }
}

fn demand_of<'a>(
    semantics: &Semantics<'a>,
    parent: &'a Expr<'a>,
    operand: &Expr<'_>,
    ty: Ty<'a>,
) -> Option<(Demand<'a>, bool)> {
    Some(match parent.kind {
        ExprKind::Unary {
            operator: UnaryOperator::Not,
            ..
        }
        | ExprKind::Binary {
            operator: BinaryOperator::And | BinaryOperator::Or,
            ..
        } => (Demand::Boolean(None), ty == Ty::Boolean),
        ExprKind::Unary { operator, .. } => match operator {
            UnaryOperator::Negate => (Demand::Negated, ty.is_number()),
            UnaryOperator::Dereference => (Demand::Dereferenced, matches!(ty, Ty::Pointer { .. })),
            _ => return None,
        },
        ExprKind::Index { object, .. } if object.id == operand.id => (
            Demand::Indexed,
            is_sequence(ty) || matches!(ty, Ty::Tuple(_) | Ty::Pointer { .. }),
        ),
        ExprKind::Index { object, .. } if is_sequence(semantics.ty(object).present()) => {
            (Demand::Index, ty.is_number() || ty == Ty::Range)
        }
        ExprKind::Range { .. } => (Demand::RangeBound, ty.is_number()),
        ExprKind::Cast { .. } => (
            Demand::CastTo(semantics.ty(parent)),
            converts(ty, semantics.ty(parent)),
        ),
        _ => return None,
    })
}

/// Whether its values may be of several kinds, or other rules speak of it.
fn is_open(ty: Ty<'_>) -> bool {
    matches!(
        ty,
        Ty::Unknown
            | Ty::Any
            | Ty::Void
            | Ty::Opaque(_)
            | Ty::Parameter(_)
            | Ty::Union(_)
            | Ty::Owned(..)
            | Ty::Reference { .. }
    )
}

fn is_sequence(ty: Ty<'_>) -> bool {
    matches!(ty, Ty::Array(_) | Ty::String | Ty::Channel(_))
}

fn is_callable(semantics: &Semantics<'_>, callee: &Expr<'_>) -> bool {
    matches!(semantics.ty(callee).present(), Ty::Function(_) | Ty::Pointer { .. })
        // A variant or a built-in field that is called has a finding of its own, if it needs one.
        || matches!(semantics.resolution(callee), Resolution::Member(it)
            if it.variant_index().is_some() || it.owner.home == sfnd_semantics::Home::Builtin)
}

fn is_place(semantics: &Semantics<'_>, target: &Expr<'_>) -> bool {
    match (target.kind, semantics.resolution(target)) {
        (ExprKind::Name(_), resolution) => {
            let declared = resolution.declared();
            !matches!(semantics.ty(target), Ty::Static(_))
                && declared.is_none_or(|it| it.declaration.as_function().is_none())
        }
        (ExprKind::Member { .. }, Resolution::Member(member)) => member.variant_index().is_none(),
        (kind, _) => matches!(
            kind,
            ExprKind::Member { .. }
                | ExprKind::Index { .. }
                | ExprKind::Unary { .. }
                | ExprKind::Cast { .. }
                | ExprKind::Error
        ),
    }
}

fn converts(from: Ty<'_>, to: Ty<'_>) -> bool {
    match (from, to) {
        (_, Ty::Boolean) => from == Ty::Boolean,
        (Ty::Nominal(it), Ty::Int(_)) => !it.declared.is_enum(),
        (Ty::Array(_) | Ty::String | Ty::Nominal(_), Ty::Float(_)) => false,
        _ => true,
    }
}

#[inline]
pub(crate) fn binary<'a>(context: &mut Context<'_, 'a>, operation: Operation<'a>) {
    use BinaryOperator::*;
    let semantics = context.semantics;
    let [left, right] = operation.operands.map(|it| semantics.ty(it).present());
    let is_silent = |ty| is_open(ty) || matches!(ty, Ty::Static(_));
    if is_silent(left) || is_silent(right) {
        return;
    }
    let is_pointer = |ty| matches!(ty, Ty::Pointer { .. });
    let are_numbers = left.is_number() && right.is_number();
    let has_pointer = is_pointer(left) || is_pointer(right);
    let is_defined = match operation.operator {
        And | Or => true,
        Equal | NotEqual => {
            let fits = |value, slot| semantics.model.fit(value, slot) != Fit::No;
            let may_be_null = |it: &Expr| {
                !semantics.widened_ty(it).is_number() && semantics.widened_ty(it) != Ty::Boolean
            };
            match (left, right) {
                (Ty::Null, _) => may_be_null(operation.operands[1]),
                (_, Ty::Null) => may_be_null(operation.operands[0]),
                _ => {
                    are_numbers
                        || has_pointer
                        || left == right
                        || fits(left, right)
                        || fits(right, left)
                }
            }
        }
        Less | LessOrEqual | Greater | GreaterOrEqual => {
            are_numbers || has_pointer || (left, right) == (Ty::String, Ty::String)
        }
        BitAnd | BitOr | BitXor if (left, right) == (Ty::Boolean, Ty::Boolean) => true,
        BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight => left.is_int() && right.is_int(),
        // `n += "a"` would make a string of a number.
        Add if left == Ty::String || (right == Ty::String && !operation.assigns) => {
            has_pointer || (left.is_scalar() && right.is_scalar())
        }
        Add | Subtract if has_pointer => true,
        // Two arrays and two structs have rules of their own.
        _ => are_numbers || crate::operators::are_aggregates(left, right),
    };
    if !is_defined {
        context.report(Problem::Binary(operation));
    }
}

/// Where nothing says what the array holds, its first element does.
pub(crate) fn elements<'a>(context: &mut Context<'_, 'a>, elements: &'a [&'a Expr<'a>]) {
    let semantics = context.semantics;
    let Some((&first, rest)) = elements
        .split_first()
        .filter(|it| semantics.expected(it.0).is_unknown())
    else {
        return;
    };
    let is_unlike = |other: &&&Expr| {
        let (one, other) = (semantics.ty(first), semantics.ty(other));
        let fits = |value, slot| semantics.model.fit(value, slot) != Fit::No;
        !(one.is_number() && other.is_number()
            || [one, other].contains(&Ty::Null)
            || fits(one, other)
            || fits(other, one))
    };
    if let Some(other) = rest.iter().find(is_unlike) {
        context.report(Problem::UnlikeElement(other, first));
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let ty = |expression| writer.semantics.ty(expression);
        let (value, demand) = match *self {
            Problem::Unfit(value, demand) => (value, demand),
            Problem::Binary(it) => {
                return writer.with_declaration(it.undefined(writer), it.operands[0]);
            }
            Problem::UnlikeElement(other, first) => {
                let message = format!(
                    "this element is `{}`, but the first is `{}`",
                    ty(other),
                    ty(first)
                );
                return writer
                    .at(other.span, message)
                    .with_related(first.span, "the first");
            }
        };
        let found = ty(value);
        let needs = |what: &str| format!("{what}, but this gives `{found}`");
        let diagnostic = writer.at(
            value.span,
            match demand {
                Demand::Boolean(Some(_)) => needs("a condition must be a `boolean`"),
                Demand::Boolean(None) => needs("`!`, `&&` and `||` need a `boolean`"),
                Demand::Negated => needs("`-` needs a number"),
                Demand::Dereferenced => needs("`*` needs a pointer"),
                Demand::Called => needs("only a function can be called"),
                Demand::Indexed => needs("only an array, a string or a pointer can be indexed"),
                Demand::Index => needs("an index must be an `int`"),
                Demand::RangeBound => needs("a range needs an `int` at each end"),
                Demand::Iterated => needs("`for` needs an array or a range"),
                Demand::Assigned => {
                    "only a variable, a field or an element can be assigned".to_owned()
                }
                Demand::CastTo(target) => format!("`{found}` cannot be cast to `{target}`"),
                Demand::Value => format!("this is the {found} itself, and no value of it"),
            },
        );
        let model = &writer.semantics.model;
        let has_ok = found
            .declared()
            .is_some_and(|it| model.field(it, None, "ok").is_some());
        let help = match (demand, found) {
            (Demand::Boolean(_), _) if has_ok => "test its field, with `.ok`",
            (Demand::Boolean(_), Ty::Optional(_) | Ty::Pointer { .. }) => "compare it with `null`",
            (Demand::Boolean(_) | Demand::CastTo(Ty::Boolean), _) => "compare it with something",
            (Demand::Iterated, Ty::Int(_)) => "to count, write a range: `0..n`",
            (Demand::Called, Ty::Static(_)) => {
                "a struct is built with braces: `Name { field: value }`"
            }
            _ => return writer.with_declaration(diagnostic, value),
        };
        writer.with_declaration(diagnostic.with_help(help), value)
    }
}
