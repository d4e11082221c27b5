//! Unsigned integers whose top bit `sfn` takes for a sign.
//!
//! It knows that a value is unsigned only from the annotation of a variable or a function, and asks
//! only for a cast, an argument, or an operator whose operands have one width.

use sfnd_rules::Role;
use sfnd_semantics::{IntWidth, LocalKind, Resolution, Ty};
use sfnd_syntax::ast::{BinaryOperator, Expr, ExprKind, Pattern, PatternKind};

use super::limit::{Finding, LOST_SIGN, Limit};
use super::operators::is_printed;
use super::shapes::{is_int_literal, other_operand};
use super::view::{REACH, View};

/// `bytes[0] as int`
#[inline]
pub(super) fn cast<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    operand: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let bits = narrow_bits(view.ty(operand))?;
    let is_lost = is_wider(view.ty(it), bits)
        && !is_annotated(view, operand)
        && !is_masked(view, it, role, bits);
    is_lost.then(|| lost(view, operand, bits, LOST_SIGN))?
}

/// A value that is shown, or is widened with no cast, or is an operand that has a sign.
#[inline]
pub(super) fn value<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) -> Option<Finding> {
    let bits = unsigned_bits(view.ty(it))?;
    if bits == 64 {
        return hash(view, it, role);
    }
    let is_expected_wider = is_wider(view.semantics.expected(it), bits);
    let is_call = matches!(it.kind, ExprKind::Call { .. });
    let is_passed_unsigned = is_call || is_annotated(view, it);
    let is_lost = match role {
        Role::Interpolated => true,
        Role::Operand { parent } => match parent.kind {
            ExprKind::Index { .. } => true,
            ExprKind::Cast { .. } => view.ty(parent) == Ty::String,
            // Beside a string, a `u8` is a character.
            ExprKind::Binary { right, .. } if view.ty(parent) == Ty::String => {
                bits > 8 && !(is_call && right.id == it.id)
            }
            ExprKind::Binary { .. } => is_signed_operand(view, it, role, parent, bits),
            _ => false,
        },
        Role::Argument { .. } if is_printed(view, role) => !is_passed_unsigned,
        Role::Argument { call, .. } if !is_of_array(view, call) => {
            is_expected_wider && !is_passed_unsigned
        }
        Role::Assigned {
            assignment:
                &Expr {
                    kind: ExprKind::Assign { target, .. },
                    ..
                },
        } => is_wider(view.ty(target), bits),
        Role::Branch { .. } => false,
        _ => is_expected_wider,
    };
    // An operator may give the right result all the same.
    let limit = match role {
        Role::Operand { .. } => LOST_SIGN.suspected(),
        _ => LOST_SIGN,
    };
    is_lost.then(|| lost(view, it, bits, limit))?
}

/// `self.state >> 33`. Few `u64`s have their top bit set but hashes and random numbers, and these
/// are cut down with `>>` or `%`.
fn hash<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>) -> Option<Finding> {
    use BinaryOperator::{Remainder, ShiftRight};
    let Role::Operand { parent } = role else {
        return None;
    };
    let is_cut_down = matches!(
        parent.kind,
        ExprKind::Binary { operator: ShiftRight | Remainder, left, .. } if left.id == it.id
    );
    let is_lost = is_cut_down
        && !matches!(it.kind, ExprKind::Cast { .. })
        && is_signed_operand(view, it, role, parent, 64);
    is_lost.then(|| lost(view, it, 64, LOST_SIGN.suspected()))?
}

/// `match byte { 200 => .. }`
pub(super) fn pattern<'a>(
    view: &View<'_, 'a>,
    subject: &Expr<'a>,
    pattern: &Pattern<'a>,
) -> Option<Finding> {
    let ty = view.ty(subject);
    let (bits, PatternKind::Value(value)) = (narrow_bits(ty)?, pattern.kind) else {
        return None;
    };
    (literal(view, value)? >> (bits - 1) == 1).then(|| {
        let message =
            format!("`sfn` takes such a `{ty}` for a negative number, so this never matches");
        LOST_SIGN.at(value.span, message, "match an annotated variable `as int`")
    })
}

fn is_signed_operand<'a>(
    view: &View<'_, 'a>,
    it: &'a Expr<'a>,
    role: Role<'a>,
    parent: &'a Expr<'a>,
    bits: u32,
) -> bool {
    use BinaryOperator::*;
    let (ExprKind::Binary { operator, left, .. }, Some(other)) =
        (parent.kind, other_operand(it, role))
    else {
        return false;
    };
    let is_left = left.id == it.id;
    match operator {
        ShiftLeft => false,
        ShiftRight => is_left && !is_annotated(view, it),
        _ if !is_int_literal(other) && is_wider(view.ty(other), bits) => {
            !is_masked(view, it, role, bits)
        }
        Less | LessOrEqual | Greater | GreaterOrEqual | Divide | Remainder => {
            // The left operand speaks for both.
            let is_reported = !is_left && may_have_top_bit(view, other, bits);
            !is_annotated(view, it) && !is_annotated(view, other) && !is_reported
        }
        _ => false,
    }
}

/// `limit` is for a constant. Any other value may be small enough, and gets a warning.
fn lost<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, bits: u32, limit: Limit) -> Option<Finding> {
    if !may_have_top_bit(view, it, bits) {
        return None;
    }
    let limit = literal(view, it).map_or(limit.suspected(), |_| limit);
    let (ty, least) = (view.ty(it), 1u64 << (bits - 1));
    let message = format!("`sfn` takes this `{ty}` for a negative number if it is {least} or more");
    let help = match is_annotated(view, it) {
        true => "convert it with `as int`".to_owned(),
        false if bits == 64 => format!("bind it with `let value: {ty} = ..;`, and use `value`"),
        false => format!("bind it with `let value: {ty} = ..;`, then use `value as int`"),
    };
    Some(limit.at(it.span, message, help))
}

fn may_have_top_bit<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, bits: u32) -> bool {
    !is_int_literal(it) && !is_top_bit_clear(view, it, bits, REACH)
}

fn is_top_bit_clear<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, bits: u32, reach: u32) -> bool {
    use BinaryOperator::*;
    let follows = |it| reach > 0 && is_top_bit_clear(view, it, bits, reach - 1);
    if let Some(value) = literal(view, it) {
        return value >> (bits - 1) == 0;
    }
    match view.constant(it).kind {
        ExprKind::Binary {
            operator,
            left,
            right,
            ..
        } => match operator {
            BitAnd => follows(left) || follows(right),
            BitOr | BitXor => follows(left) && follows(right),
            Remainder => follows(right),
            ShiftRight | Divide => {
                let least = if operator == Divide { 2 } else { 1 };
                let halves = literal(view, right).is_some_and(|it| it >= least);
                follows(left) || (halves && unsigned_bits(view.ty(left)) == Some(bits))
            }
            _ => false,
        },
        ExprKind::Cast { operand, .. } => {
            let from = view.ty(operand);
            from == Ty::Boolean || narrow_bits(from).is_some_and(|it| it < bits) || follows(operand)
        }
        _ => false,
    }
}

#[inline]
fn unsigned_bits(ty: Ty<'_>) -> Option<u32> {
    use IntWidth::{U8, U16, U32, U64};
    match ty {
        Ty::Int(width @ (U8 | U16 | U32 | U64)) => Some(width.bits()),
        _ => None,
    }
}

/// Of an unsigned integer that can be widened.
#[inline]
fn narrow_bits(ty: Ty<'_>) -> Option<u32> {
    unsigned_bits(ty).filter(|&bits| bits < 64)
}

fn is_wider(ty: Ty<'_>, bits: u32) -> bool {
    ty.is_float() || matches!(ty, Ty::Int(width) if width.bits() > bits)
}

fn is_annotated<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>) -> bool {
    match (it.kind, view.semantics.resolution(it)) {
        (ExprKind::Name(_), Resolution::Local(id)) => match view.semantics[id].kind {
            LocalKind::Let(it) => it.annotation.is_some(),
            LocalKind::Parameter(it) => it.annotation.is_some(),
            _ => false,
        },
        (ExprKind::Name(_), Resolution::Global(_)) => true,
        _ => false,
    }
}

fn literal<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>) -> Option<u64> {
    view.constant(it).as_int()
}

/// `.. & 255`, which takes off all that a sign would add.
fn is_masked<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>, role: Role<'a>, bits: u32) -> bool {
    let is_and = |it: &Expr<'_>| {
        matches!(
            it.kind,
            ExprKind::Binary {
                operator: BinaryOperator::BitAnd,
                ..
            }
        )
    };
    let mask = other_operand(it, role).and_then(|it| literal(view, it));
    matches!(role, Role::Operand { parent } if is_and(parent))
        && mask.is_some_and(|it| it >> bits == 0)
}

/// `items.push(..)`
fn is_of_array<'a>(view: &View<'_, 'a>, call: &'a Expr<'a>) -> bool {
    let ExprKind::Call { callee, .. } = call.kind else {
        return false;
    };
    matches!(callee.kind, ExprKind::Member { object, .. } if matches!(view.ty(object), Ty::Array(_)))
}
