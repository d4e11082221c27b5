//! Why an action runs: what differs from the last time that it ran on this machine.

use std::collections::BTreeMap;

use sfnd_cache::{Cache, Digest, Hasher};
use sfnd_runner::Action;

use super::Build;
use super::steps::Step;
use crate::Profile;
use crate::context::Half;
use crate::parts::{Member, Reason};

const MOST_NAMED: usize = 3;

/// Enough of each digest to tell a change. Several inputs may share a label.
type Summary = BTreeMap<String, u64>;

impl Build<'_> {
    pub(super) fn describe(&self, step: Step) -> Action {
        let mut action = self.steps.describe(step);
        let names = self.names_in(step);
        action.name += &match (step, names.as_slice()) {
            (Step::Stage(_, Some(Half::Types)), _) => " (types)".to_owned(),
            (Step::Stage(_, Some(Half::Functions)), _) => " (functions)".to_owned(),
            (Step::Emit(_, Some(_)), []) => " (types and variables)".to_owned(),
            (_, []) => String::new(),
            (_, [only]) => format!(" ({only})"),
            (_, [first, rest @ ..]) => format!(" ({first} and {} more)", rest.len()),
        };
        action
    }

    pub(super) fn why(&self, step: Step, ingredients: &[(&str, Digest)]) -> String {
        let subject = self.subject(step);
        let changes =
            (self.setup.options.stores).then(|| changes(self.setup.cache, subject, ingredients));
        let known = match step {
            Step::Emit(unit, None) => {
                (self.attempts.get(&unit)).and_then(|it| Some(it.unproven.as_ref()?.to_string()))
            }
            Step::Emit(_, Some(part)) => match self.parts[part as usize].reason {
                Reason::Edited => Some("its source changed".to_owned()),
                Reason::Regrouped => Some("it was last lowered with code that changed".to_owned()),
                Reason::Other => None,
            },
            _ => None,
        };
        known.or(changes).unwrap_or_default()
    }

    /// Of the definitions in a part.
    fn names_in(&self, step: Step) -> Vec<String> {
        let Step::Emit(unit, Some(part)) = step else {
            return Vec::new();
        };
        let definitions = &self.steps.plan.code[unit.module as usize].definitions;
        let name = |member: &Member| match *member {
            Member::Shared => None,
            Member::Definition(index) => {
                Some(definitions[index as usize].name.escape_debug().to_string())
            }
        };
        self.parts[part as usize]
            .members
            .iter()
            .filter_map(name)
            .collect()
    }

    /// What a step is, whatever its inputs are this time.
    fn subject(&self, step: Step) -> Digest {
        let action = self.describe(step);
        let module = self.steps.module_of(step);
        let path = module.map_or("", |it| &self.steps.module(it).path);
        let is_optimised = self.steps.profile == Profile::Release
            && matches!(step, Step::Compile(_) | Step::Link(_));
        let mut subject = Hasher::new(action.category);
        subject.add(action.name).add(path);
        subject.add([u8::from(is_optimised)]).finish()
    }
}

/// Key of the note: the subject. It is replaced at each run.
fn changes(cache: &Cache, subject: Digest, ingredients: &[(&str, Digest)]) -> String {
    let mut now = Summary::new();
    for (label, digest) in ingredients.iter().filter(|(label, _)| !label.is_empty()) {
        let [a, b, c, d, e, f, g, h, ..] = digest.0;
        *now.entry((*label).to_owned()).or_default() ^=
            u64::from_le_bytes([a, b, c, d, e, f, g, h]);
    }
    let key = Hasher::new(crate::EDITION)
        .add("ingredients")
        .add(subject)
        .finish();
    let before = cache.note::<Summary>(key);
    cache.set_note(key, &now);
    let Some(before) = before else {
        return "it has not run here before".to_owned();
    };
    let differing = now
        .iter()
        .filter(|(label, it)| before.get(*label) != Some(it));
    let gone = before.iter().filter(|(label, _)| !now.contains_key(*label));
    let changed = Vec::from_iter(differing.chain(gone).map(|(label, _)| label.as_str()));
    match changed.len().checked_sub(MOST_NAMED) {
        _ if changed.is_empty() => {
            "nothing changed, but it failed or its result was evicted".to_owned()
        }
        None | Some(0) => format!("{} changed", changed.join(" and ")),
        Some(more) => format!(
            "{} and {more} more changed",
            changed[..MOST_NAMED].join(", ")
        ),
    }
}
