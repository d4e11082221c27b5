//! Effects.

use rustc_hash::FxHashSet;
use sfnd_rules::effects::{Need, Problem, Routine, Source};
use sfnd_rules::taxonomy::{ROOTS, is_known_effect};
use sfnd_rules::{Finding, Order, Site};
use sfnd_semantics::{LocalKind, Origin, Resolution};
use sfnd_syntax::closest;

use crate::report::Reports;
use crate::verdict::{Pass, Verdict, is_checked};
use crate::{Change, Sfn};

pub(super) fn report<'a>(reports: &Reports<'_, 'a>, problem: &Problem<'a>, finding: &Finding<'a>) {
    let is_enforced = !reports.sfn.settings.effects_are_warnings;
    let add = |routine: &Routine, code, pass, is_seen: bool, problem: Problem<'a>| {
        let order = Order {
            offset: routine.name.span.start,
            ..finding.order
        };
        let verdict = Verdict::tolerated(code)
            .seen_if(is_seen && is_enforced)
            .in_pass(pass);
        let problem = sfnd_rules::Problem::from(problem);
        reports.add(&Site::default(), order, verdict, |it| problem.describe(it));
    };
    match *problem {
        Problem::NoSuchEffect(it) | Problem::BeyondCapabilities(it, _)
            if it.is_extern && !reports.sfn.may_have(Change::CInterface) => {}
        Problem::NoSuchEffect(it) => {
            add(
                &it,
                "E0404",
                Pass::EffectNames,
                true,
                Problem::NoSuchEffect(it),
            );
            let is_misspelt = |name| !is_known_effect(name) && closest(name, ROOTS).is_some();
            reports.note_may_change(|_| !it.declared().any(is_misspelt));
        }
        Problem::BeyondCapabilities(it, granted) => add(
            &it,
            "E0403",
            Pass::Capabilities,
            !granted.is_empty() || reports.sfn.must_have(Change::EmptyCapabilities),
            Problem::BeyondCapabilities(it, granted),
        ),
        // One error for what `sfn` finds missing, and one warning for what else is.
        Problem::Undeclared(routine, ref needs) => {
            let mut needs = needs.clone();
            needs.sort_by_key(turn);
            let (seen, unseen): (Vec<_>, Vec<_>) = needs
                .into_iter()
                .partition(|it| is_need_seen(reports.sfn, &routine, it));
            let mut reported = FxHashSet::default();
            for (mut needs, is_seen) in [(seen, true), (unseen, false)] {
                needs.retain(|need| reported.insert(need.effect));
                let code = match needs.iter().any(|it| is_imported(reports.sfn, it)) {
                    true => "E0402",
                    false => "E0400",
                };
                if !needs.is_empty() {
                    add(
                        &routine,
                        code,
                        Pass::Effects,
                        is_seen,
                        Problem::Undeclared(routine, needs),
                    );
                }
            }
        }
    }
}

/// `sfn` counts the body of a `for` or a `with` before its head, and decorators last.
fn turn(need: &Need<'_>) -> u32 {
    match need.source {
        Source::Decorator => u32::MAX,
        _ => need.site.head_of.map_or(need.offset, |it| it.end - 1),
    }
}

pub(crate) fn is_need_seen<'a>(sfn: &Sfn<'_, 'a>, routine: &Routine<'a>, need: &Need<'a>) -> bool {
    let callee = match need.source {
        _ if !is_checked(&need.site) => return false,
        Source::Builtin | Source::Decorator => return true,
        Source::Call(callee) => callee,
    };
    match callee {
        Resolution::Local(id) => {
            matches!(sfn.semantics[id].kind, LocalKind::Function(..))
                || sfn.annotation_of(callee).is_some()
        }
        Resolution::Global(global) => {
            match (
                global.origin,
                global
                    .declared
                    .filter(|it| it.declaration.as_function().is_some()),
            ) {
                (Origin::Own(_), Some(_)) => true,
                (Origin::Imported(_) | Origin::Implicit, Some(declared))
                    if declared.defined_function().is_none()
                        && sfn.may_have(Change::CInterface) =>
                {
                    true
                }
                // It goes by the last function of this name that it loads.
                (Origin::Imported(_) | Origin::Implicit, Some(declared)) => {
                    let namesakes = sfn.namesakes(declared.name());
                    let last = namesakes.iter().rev().find_map(|it| it.defined_function());
                    last.is_some_and(|last| last.effects.iter().any(|it| !routine.declares(it)))
                }
                _ => false,
            }
        }
        _ => false,
    }
}

fn is_imported<'a>(sfn: &Sfn<'_, 'a>, need: &Need<'a>) -> bool {
    let owner = match need.source {
        Source::Decorator => return true,
        Source::Call(Resolution::Member(it)) if it.as_method().is_some() => Some(it.owner),
        Source::Call(callee) => callee
            .declared()
            .filter(|it| it.declaration.as_function().is_some()),
        Source::Builtin => None,
    };
    owner.is_some_and(|it| it.is_in_module() && !sfn.is_own(it))
}
