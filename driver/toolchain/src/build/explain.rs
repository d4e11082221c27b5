//! Why an action runs: what differs from the last time that it ran on this machine.

use std::collections::BTreeMap;

use sfnd_cache::{Cache, Digest, Hasher};

use super::steps::{Step, Steps};
use crate::Profile;

const MOST_NAMED: usize = 3;

/// Enough of each digest to tell a change. Several inputs may share a label.
type Summary = BTreeMap<String, u64>;

/// Key of the note: what the step is, whatever its inputs are this time. It is replaced at each run.
pub fn why(cache: &Cache, steps: Steps, step: Step, ingredients: &[(&str, Digest)]) -> String {
    let mut now = Summary::new();
    for (label, digest) in ingredients.iter().filter(|(label, _)| !label.is_empty()) {
        let [a, b, c, d, e, f, g, h, ..] = digest.0;
        *now.entry((*label).to_owned()).or_default() ^=
            u64::from_le_bytes([a, b, c, d, e, f, g, h]);
    }
    let key = Hasher::new(crate::EDITION)
        .add("ingredients")
        .add(subject(steps, step))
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

fn subject(steps: Steps, step: Step) -> Digest {
    let action = steps.describe(step);
    let path = steps
        .module_of(step)
        .map_or("", |it| &steps.module(it).path);
    let is_optimised =
        steps.profile == Profile::Release && matches!(step, Step::Compile(_) | Step::Link(_));
    let mut subject = Hasher::new(action.category);
    subject.add(action.name).add(path);
    subject.add([u8::from(is_optimised)]).finish()
}
