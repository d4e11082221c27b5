//! Lints. Those of style are found only where a manifest turns them on.

use sfnd_rules::{lints, usage};

use crate::Sfn;
use crate::verdict::{Pass, Verdict};

pub(super) const UNUSED_IMPORT: Verdict = Verdict::tolerated("D0501").in_pass(Pass::Lints);

pub(super) fn lint(sfn: &Sfn<'_, '_>, problem: &lints::Problem<'_>) -> Option<Verdict> {
    use lints::Problem::*;
    Some(match problem {
        BareAssert(_) if sfn.settings.allow_bare_assert => return None,
        BareAssert(_) => Verdict::tolerated("W0210").in_pass(Pass::Asserts),
        DeprecatedDecorator(_) => Verdict::tolerated("W0211").in_pass(Pass::Decorators),
        NotADecorator(_) => Verdict::tolerated("E0701"),
        UndefinedDecorator(_) => Verdict::tolerated("E0702"),
        DoubleBraces { .. } => Verdict::tolerated("D0302"),
        DoubleBracesOfNothing { .. } => Verdict::tolerated("E0014"),
    })
}

pub(super) fn usage(sfn: &Sfn<'_, '_>, problem: &usage::Problem<'_>) -> Option<Verdict> {
    use usage::Problem::*;
    let (code, is_default) = match problem {
        ImmutableAssigned(..) => return Some(Verdict::tolerated("D0314")),
        IgnoredOutcome(_) => ("D0502", true),
        EndlessLoop(_) => ("D0503", true),
        UnusedVariable(_) => ("D0504", false),
        UnusedParameter(_) => ("D0505", false),
        NeedlessMut(_) => ("D0506", false),
        EmptyBlock(_) => ("D0507", false),
        ShadowedBuiltin(_) => ("D0508", false),
    };
    let is_on = is_default || sfn.settings.enabled.iter().any(|it| it == code);
    is_on.then(|| Verdict::tolerated(code).in_pass(Pass::Lints))
}
