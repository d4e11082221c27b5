//! Names of values and of types.

use sfnd_rules::{Problem, annotations, names};

use super::Grade;
use crate::Sfn;
use crate::verdict::{Lowering, Verdict};

pub(super) fn name<'a>(sfn: &Sfn<'_, 'a>, problem: &names::Problem<'a>) -> Grade {
    let (code, lowering, name) = match *problem {
        names::Problem::UndefinedValue(name) => ("E0014", Lowering::YieldsNothing, name),
        names::Problem::UndefinedFunction(name) => ("E0420", Lowering::Fails, name),
        names::Problem::LeftUnbound(..) => return Verdict::rejected("E0014").into(),
        names::Problem::Uncapturable(_) => return Verdict::rejected("E0421").into(),
    };
    match matches!(name.name, "Ok" | "Err") || sfn.namesakes(name.name).is_empty() {
        true => Verdict::lowered(code, lowering).seen_if(true).into(),
        false => Verdict::rejected(code).into(),
    }
}

pub(super) fn annotation<'a>(
    sfn: &Sfn<'_, 'a>,
    problem: &annotations::Problem<'a>,
) -> Option<Grade> {
    let name = match problem.kind {
        annotations::Kind::UnknownName(name) => name,
        annotations::Kind::FunctionWithoutFn => return Some(Verdict::rejected("E0826").into()),
        annotations::Kind::BracketsFirst => return Some(Verdict::rejected("E0830").into()),
        annotations::Kind::TypeArgumentCount(..) | annotations::Kind::NotAType(_) => {
            return Some(Verdict::tolerated("D0315").into());
        }
        annotations::Kind::Intersection => return Some(Verdict::rejected("E0829").into()),
    };
    // `sfn check` gives up on a type with anything in it but names, `<>`, `[]` and `?`.
    let text = problem.annotation.text;
    let text = text.strip_prefix("move ").unwrap_or(text);
    let is_seen = !text.contains(|c: char| c.is_whitespace() || "(&|.{".contains(c));
    let is_reached = !sfn.namesakes(name).is_empty();
    let verdict = Verdict::tolerated("E0013").seen_if(is_seen);
    (is_seen || !is_reached).then(|| verdict.into())
}

/// The name that a problem misses, if a module that the file reaches declares it.
pub(super) fn not_imported<'a>(sfn: &Sfn<'_, 'a>, problem: &Problem<'a>) -> Option<&'a str> {
    let name = match *problem {
        Problem::Name(
            names::Problem::UndefinedValue(it) | names::Problem::UndefinedFunction(it),
        ) => it.name,
        Problem::Annotation(annotations::Problem {
            kind: annotations::Kind::UnknownName(name),
            ..
        }) => name,
        _ => return None,
    };
    (!matches!(name, "Ok" | "Err") && !sfn.namesakes(name).is_empty()).then_some(name)
}
