//! Which findings hold in any version, and which a version that we do not know may have done away with.
//!
//! Code that contradicts the user's own declarations stays wrong. What the language has built in
//! and what it forbids can both change.

use sfnd_rules::calls::{self, Callee};
use sfnd_rules::{Problem, Role, annotations, c_layout, declarations, members, names, slots};
use sfnd_syntax::Diagnostic;
use sfnd_syntax::ast::Expr;

use crate::sfn::{Provenance, Sfn};

pub(super) fn may_change<'a>(sfn: &Sfn<'_, 'a>, problem: &Problem<'a>, found: &Diagnostic) -> bool {
    // A name that is neither misspelt nor left out of an import may be a new built-in. The help names a
    // likely spelling.
    let may_be_new = |name| found.help.is_none() && sfn.namesakes(name).is_empty();
    let is_built_in = |callee: &Callee<'a>| sfn.provenance(callee) == Provenance::Builtin;
    let is_users = |object: &Expr<'a>| {
        let target = sfn.semantics.ty(object).target();
        target.declared().is_some_and(|it| it.is_in_module())
    };
    match problem {
        Problem::Name(names::Problem::UndefinedFunction(it)) => may_be_new(it.name),
        Problem::Name(names::Problem::UndefinedValue(it)) => {
            let is_namespace = sfn.text[it.span.end as usize..].starts_with('.');
            is_namespace && may_be_new(it.name)
        }
        Problem::Annotation(it) => match it.kind {
            annotations::Kind::UnknownName(name) => may_be_new(name),
            _ => true,
        },
        Problem::Member(
            members::Problem::NoField { object, .. }
            | members::Problem::NoMethod { object, .. }
            | members::Problem::FunctionAsMethod { object, .. },
        ) => !is_users(object),
        Problem::Member(members::Problem::MethodAsField { .. }) => true,
        Problem::Call(calls::Problem::ArgumentCount { callee, .. }) => is_built_in(callee),
        Problem::Slot(it) => match it.role {
            _ if it.kind == slots::Kind::ObjectWithoutStruct => true,
            Role::Argument { call, .. } => {
                Callee::of(sfn.semantics, call).is_some_and(|it| is_built_in(&it))
            }
            _ => false,
        },
        Problem::Declaration(it) => !matches!(
            it,
            declarations::Problem::Duplicate(..) | declarations::Problem::DuplicateItem(..)
        ),
        Problem::CLayout(it) => !matches!(it, c_layout::Problem::Differs { .. }),
        Problem::Name(_) | Problem::Extern(_) | Problem::Operator(_) | Problem::Operand(_) => true,
        _ => false,
    }
}
