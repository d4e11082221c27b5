//! The code and the severity of each finding of the language's rules.
//!
//! Each module gives, for the problems of one topic, what `sfn check` sees and what `sfn build`
//! makes of the rest. None means that `sfn` has a meaning of its own for the code, which works.

mod c_interface;
mod calls;
pub(crate) mod counters;
mod declarations;
mod effects;
mod lasting;
mod lints;
mod members;
mod mismatches;
mod names;
mod operands;
mod operators;
mod slots;

use sfnd_rules::calls::miscounted;
use sfnd_rules::slots::Kind;
use sfnd_rules::{Finding, Problem, Role, usage};
use sfnd_syntax::ast::ItemKind;
use sfnd_syntax::{Edit, Span, Suggestion};

pub(crate) use effects::is_need_seen;
pub(crate) use mismatches::is_c_callback;

use crate::report::Reports;
use crate::verdict::{Lowering, Verdict};

/// A verdict, and how the rule's words are adjusted to `sfn`.
struct Grade {
    verdict: Verdict,
    /// Where `sfn check` puts it, if not where the rule does.
    span: Option<Span>,
    help: Option<String>,
    /// Of the counters that are taken for floats.
    casts: Vec<Edit>,
}

impl From<Verdict> for Grade {
    fn from(verdict: Verdict) -> Grade {
        Grade {
            verdict,
            span: None,
            help: None,
            casts: Vec::new(),
        }
    }
}

impl Grade {
    fn helped(verdict: Verdict, help: Option<&'static str>) -> Grade {
        Grade {
            help: help.map(str::to_owned),
            ..verdict.into()
        }
    }
}

pub(crate) fn finding<'a>(reports: &Reports<'_, 'a>, finding: Finding<'a>) {
    let (sfn, site) = (reports.sfn, &finding.site);
    // Only the first assignment to a global is reported, whichever body has it.
    if let Problem::Usage(usage::Problem::ImmutableAssigned(_, Some(variable))) = finding.problem {
        let holder = sfn.semantics.body_at(variable.span.start);
        sfn.ties.borrow_mut().reads_every_body |=
            holder.is_some_and(|it| matches!(it.item.kind, ItemKind::Global(_)));
    }
    let grade = match &finding.problem {
        Problem::Effect(problem) => return effects::report(reports, problem, &finding),
        Problem::Annotation(problem) => names::annotation(sfn, problem),
        Problem::Call(problem) => calls::call(sfn, problem).map(Grade::from),
        Problem::CCall(problem) => c_interface::call(sfn, problem).map(Grade::from),
        Problem::CLayout(problem) => c_interface::layout(sfn, problem).map(Grade::from),
        Problem::ConstPointer(_) => c_interface::const_pointer(sfn).map(Grade::from),
        Problem::Declaration(problem) => Some(declarations::declaration(problem).into()),
        Problem::Exit(problem) => Some(declarations::exit(problem).into()),
        Problem::Extern(problem) => c_interface::external(sfn, problem),
        Problem::Interface(problem) => Some(declarations::interface(sfn, problem).into()),
        Problem::Lint(problem) => lints::lint(sfn, problem).map(Grade::from),
        Problem::Member(problem) => members::member(sfn, problem, site).map(Grade::from),
        Problem::Name(problem) => Some(names::name(sfn, problem)),
        Problem::Operator(problem) => operators::operator(sfn, problem, site),
        Problem::Ownership(problem) => Some(declarations::ownership(problem).into()),
        Problem::Import(_) => Some(lints::UNUSED_IMPORT.into()),
        Problem::Operand(problem) => Some(operands::operand(sfn, problem).into()),
        Problem::Optional(_) => Some(Verdict::tolerated("D0306").into()),
        Problem::Pattern(problem) => Some(operands::pattern(sfn, problem, site).into()),
        Problem::Signature(_) => Some(Verdict::lowered("D0311", Lowering::Misbehaves).into()),
        Problem::Usage(problem) => lints::usage(sfn, problem).map(Grade::from),
        Problem::Slot(problem) => slots::slot(sfn, problem, site),
    };
    if let Some(grade) = grade {
        reports.add(site, finding.order, grade.verdict, |writer| {
            let mut diagnostic = finding.problem.describe(writer);
            diagnostic.span = grade.span.or(diagnostic.span);
            diagnostic.help = grade.help.or(diagnostic.help);
            if !grade.casts.is_empty() {
                diagnostic.suggestion = Some(Suggestion {
                    message: "convert it with `as int`".to_owned(),
                    edits: grade.casts,
                });
            }
            diagnostic
        });
        reports.note_may_change(|it| lasting::may_change(sfn, &finding.problem, it));
        if let Some(name) = names::not_imported(sfn, &finding.problem) {
            reports.note_not_imported(name);
        }
        // One argument too few or too many puts those after it in the wrong places.
        if let Problem::Slot(slot) = &finding.problem
            && let (Kind::Mismatch, Role::Argument { call, .. }) = (slot.kind, slot.role)
            && let Some(count) = miscounted(sfn.semantics, call)
        {
            reports.note_same_mistake_as(count);
        }
    }
}
