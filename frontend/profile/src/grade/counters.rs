//! The variable of a `for` over a range, which the language makes an integer and `sfn` a float.

use sfnd_semantics::{LocalKind, Ty};
use sfnd_syntax::ast::{Expr, ExprKind};
use sfnd_syntax::{Edit, Span};

use super::Grade;
use crate::Sfn;
use crate::knowledge::Basis;
use crate::verdict::Verdict;

/// For a mistake in `values`. Nothing in the source says where such a float comes from.
pub(super) fn explained<'a>(sfn: &Sfn<'_, 'a>, verdict: Verdict, values: &[&'a Expr<'a>]) -> Grade {
    let has_counter = (values.iter()).any(|it| sfn.known(it).by == Basis::RangeCounter);
    let help = "`sfn` makes the variable of a `for` over a range a float";
    Grade::helped(verdict, has_counter.then_some(help))
}

/// The casts that make integers of `operands`, if counters are their only floats.
pub(crate) fn casts<'a>(
    sfn: &Sfn<'_, 'a>,
    operands: &[&'a Expr<'a>],
    stands_alone: bool,
) -> Vec<Edit> {
    let mut found = Vec::new();
    if !operands.iter().all(|it| collect(sfn, it, &mut found)) {
        return Vec::new();
    }
    let cast = |span: Span| {
        let name = span.text(sfn.text);
        let replacement = match stands_alone && span == operands[0].span {
            true => format!("{name} as int"),
            false => format!("({name} as int)"),
        };
        Edit { span, replacement }
    };
    found.into_iter().map(cast).collect()
}

/// Whether the language makes it an integer.
pub(crate) fn is_whole<'a>(sfn: &Sfn<'_, 'a>, value: &'a Expr<'a>) -> bool {
    collect(sfn, value, &mut Vec::new())
}

fn collect<'a>(sfn: &Sfn<'_, 'a>, value: &'a Expr<'a>, counters: &mut Vec<Span>) -> bool {
    match (value.kind, sfn.semantics.local(value).map(|it| it.kind)) {
        (_, Some(LocalKind::Element { iterable }))
            if matches!(iterable.kind, ExprKind::Range { .. }) =>
        {
            counters.push(value.span);
            let mut has_whole_steps = true;
            iterable.for_each_child(|it| has_whole_steps &= is_whole(sfn, it));
            has_whole_steps
        }
        (ExprKind::Int(_), _) => true,
        _ if sfn.semantics.ty(value) == Ty::INT => true,
        (ExprKind::Binary { left, right, .. }, _) => {
            collect(sfn, left, counters) && collect(sfn, right, counters)
        }
        _ => false,
    }
}
