//! Names of values and of types.

use sfnd_rules::{annotations, names};

use super::Grade;
use crate::Sfn;
use crate::verdict::{Lowering, Verdict};

const NOT_IMPORTED: &str = "a module that this file reaches declares it; add it to an import list";

pub(super) fn name<'a>(sfn: &Sfn<'_, 'a>, problem: &names::Problem<'a>) -> Grade {
    let (code, lowering, name) = match *problem {
        names::Problem::UndefinedValue(name) => ("E0014", Lowering::YieldsNothing, name),
        names::Problem::UndefinedFunction(name) => ("E0420", Lowering::Fails, name),
        names::Problem::Uncapturable(_) => return Verdict::rejected("E0421").into(),
    };
    match matches!(name.name, "Ok" | "Err") || sfn.namesakes(name.name).is_empty() {
        true => Verdict::lowered(code, lowering).seen_if(true).into(),
        false => Grade::helped(Verdict::rejected(code), Some(NOT_IMPORTED)),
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
        annotations::Kind::Intersection => return Some(Verdict::rejected("E0829").into()),
    };
    // `sfn check` gives up on a type with anything in it but names, `<>`, `[]` and `?`.
    let text = problem.annotation.text;
    let text = text.strip_prefix("move ").unwrap_or(text);
    let is_seen = !text.contains(|c: char| c.is_whitespace() || "(&|.{".contains(c));
    let is_reached = !sfn.namesakes(name).is_empty();
    let verdict = Verdict::tolerated("E0013").seen_if(is_seen);
    (is_seen || !is_reached).then(|| Grade::helped(verdict, is_reached.then_some(NOT_IMPORTED)))
}
