//! The boundary to C, which is where the versions differ most.

use sfnd_rules::externs::{self, Reason};
use sfnd_rules::{c_calls, c_layout};

use super::Grade;
use crate::changes::later_has;
use crate::verdict::Verdict;
use crate::{Change, Sfn};

pub(super) fn external(sfn: &Sfn<'_, '_>, problem: &externs::Problem<'_>) -> Option<Grade> {
    use externs::Problem::*;
    let is_later = sfn.may_have(Change::CInterface);
    let too_early = |code, instead: &str, form| {
        (!is_later).then(|| Grade {
            help: Some(format!("{instead}. {}", later_has(form))),
            ..Verdict::rejected(code).into()
        })
    };
    let code = match problem {
        HasEffects(_) => {
            let instead = "declare them on the function that calls it";
            return too_early("E0804", instead, "effects on externs");
        }
        NotForC(_, Reason::SpaceAfterFn) => {
            return too_early("E0805", "write `fn(` with no space", "`*fn (..)`");
        }
        NotForC(_, Reason::QualifiedHandle) => {
            return too_early("E0805", "write a plain `*`", "`*const` and `*mut` handles");
        }
        NotForC(_, Reason::Closure) => return newly_forbidden(sfn, "E0805").map(Grade::from),
        NotForC(_, Reason::String) => "E0801",
        NotForC(_, Reason::Array) => "E0802",
        Generic(_) => "E0803",
        Untyped(_) | NotForC(_, Reason::Other) => "E0805",
    };
    Some(Verdict::rejected(code).into())
}

pub(super) fn call<'a>(sfn: &Sfn<'_, 'a>, problem: &c_calls::Problem<'a>) -> Option<Verdict> {
    use c_calls::Problem::*;
    sfn.may_have(Change::CInterface).then(|| match *problem {
        MisplacedEllipsis(_) => Verdict::rejected("E0851"),
        NotWidened(argument) => {
            let is_cast = matches!(argument.kind, sfnd_syntax::ast::ExprKind::Cast { .. });
            let annotation = sfn.annotation_of(sfn.semantics.resolution(argument));
            Verdict::tolerated("E0851").seen_if(is_cast || annotation.is_some())
        }
        LambdaAsCallback(_) | UnfitCallback(..) => Verdict::rejected("E0850"),
    })
}

/// 0.10 passes over any decorator.
pub(super) fn layout(sfn: &Sfn<'_, '_>, problem: &c_layout::Problem<'_>) -> Option<Verdict> {
    use c_layout::Problem::*;
    sfn.may_have(Change::CInterface).then(|| match problem {
        Misused(..) => Verdict::rejected("E0846"),
        NotForC(_) => Verdict::rejected("E0847"),
        Differs { .. } => Verdict::rejected("E0848"),
    })
}

pub(super) fn const_pointer(sfn: &Sfn<'_, '_>) -> Option<Verdict> {
    newly_forbidden(sfn, "E0852")
}

/// For code that 0.10 accepts.
fn newly_forbidden(sfn: &Sfn<'_, '_>, code: &'static str) -> Option<Verdict> {
    (sfn.may_have(Change::CInterface))
        .then(|| Verdict::tolerated(code).seen_if(sfn.must_have(Change::CInterface)))
}
