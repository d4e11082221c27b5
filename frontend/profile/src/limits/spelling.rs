//! Expressions that the generator misreads, or forgets a part of, for how they are spelt.

use sfnd_semantics::{Declared, visit};
use sfnd_syntax::ast::{Expr, ExprKind};
use sfnd_syntax::{Span, TokenKind, tokenize};

use super::limit::{Finding, OPEN_ANGLE, VARIANT_NAME};
use super::view::View;

/// `sfn` looks for an arithmetic operator outside brackets, and takes every `<` before it for one.
#[inline]
pub(super) fn open_angle<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>) -> Option<Finding> {
    let (symbol, mut left) = arithmetic(it)?;
    // All before that operator has been judged for it.
    if let (Some(_), ExprKind::Binary { right, .. }) = (arithmetic(left), left.kind) {
        left = right;
    }
    let text = view.sfn.text.get(left.span.range())?;
    (text.contains('<') && leaves_angle_open(left, text)).then(|| {
        OPEN_ANGLE.at(
            left.span,
            format!("`sfn` takes the `<` in this for an open bracket, and misses the `{symbol}` after it"),
            "bind it to a variable first",
        )
    })
}

/// The operator and its left operand. `a += b` is compiled as `a = a + b`.
fn arithmetic<'a>(it: &Expr<'a>) -> Option<(&'static str, &'a Expr<'a>)> {
    match it.kind {
        ExprKind::Binary { operator, left, .. }
        | ExprKind::Assign {
            operator: Some(operator),
            target: left,
            ..
        } => operator.is_arithmetic().then(|| (operator.symbol(), left)),
        _ => None,
    }
}

#[cold]
fn leaves_angle_open<'a>(operand: &'a Expr<'a>, text: &str) -> bool {
    // These are taken out of the expression first.
    let mut lifted: Vec<Span> = Vec::new();
    visit::expression(operand, &mut |it| {
        if matches!(it.kind, ExprKind::Lambda(_) | ExprKind::Try { .. })
            && !lifted.last().is_some_and(|outer| outer.covers(it.span))
        {
            lifted.push(it.span);
        }
    });
    let is_left_in = |offset: u32| {
        let next = lifted.partition_point(|it| it.end <= offset);
        lifted.get(next).is_none_or(|it| it.start > offset)
    };
    let tokens = tokenize(text).into_iter();
    let tokens = tokens.filter(|it| is_left_in(operand.span.start + it.span.start));
    let open = tokens.fold(0_u32, |open, it| match it.kind {
        TokenKind::Less | TokenKind::LessOrEqual => open + 1,
        TokenKind::ShiftLeft => open + 2,
        TokenKind::Greater | TokenKind::GreaterOrEqual | TokenKind::Arrow => open.saturating_sub(1),
        TokenKind::ShiftRight => open.saturating_sub(2),
        _ => open,
    });
    open > 0
}

/// The names of an enum's variants are left out of a module that reads them only in the fields of variants.
#[inline]
pub(super) fn variant_name<'a>(view: &View<'_, 'a>, it: &'a Expr<'a>) -> Option<Finding> {
    if !is_variant(view, it) || !view.sfn.text.get(it.span.range())?.contains("variant") {
        return None;
    }
    let mut lost = None;
    visit::expression(it, &mut |it| {
        let owner = || name_read(view, it).filter(|it| !view.has_variant_names(*it));
        lost = lost.or_else(|| Some((it, owner()?)));
    });
    lost.map(|(it, owner)| {
        let message = format!(
            "`sfn` cannot read the `.variant` of a `{}` inside the fields of a variant",
            owner.name()
        );
        (VARIANT_NAME.at(it.span, message, "bind it to a variable first"))
            .caused_by(owner.declaration)
    })
}

/// The enum of each `.variant` in the file that is not surely inside a variant.
pub(super) fn for_each_kept_name<'a>(view: &View<'_, 'a>, mut found: impl FnMut(Declared<'a>)) {
    // Outermost first: each variant, lambda and operand of `?` that is open, and whether it is a variant.
    let mut open: Vec<(Span, bool)> = Vec::new();
    view.whole_file().for_each_expression(|it| {
        while open.pop_if(|outer| !outer.0.covers(it.span)).is_some() {}
        let is_lifted = matches!(it.kind, ExprKind::Lambda(_) | ExprKind::Try { .. });
        if is_lifted || is_variant(view, it) {
            open.push((it.span, !is_lifted));
        } else if let Some(owner) = name_read(view, it)
            && !open.last().is_some_and(|it| it.1)
        {
            found(owner);
        }
    });
}

fn name_read<'a>(view: &View<'_, 'a>, it: &Expr<'a>) -> Option<Declared<'a>> {
    match it.kind {
        ExprKind::Member { object, member } if member.name == "variant" => {
            let owner = view.ty(object).present().declared();
            owner.filter(|it| it.is_enum() && !it.is_generic())
        }
        _ => None,
    }
}

fn is_variant(view: &View<'_, '_>, it: &Expr<'_>) -> bool {
    matches!(it.kind, ExprKind::Struct(it) if it.path.len() > 1)
        && view.ty(it).declared().is_some_and(Declared::is_enum)
}
