//! Which tests a set of changed paths can reach. When in doubt, a test is selected.
//!
//! Only the present tree can be seen, and the earlier texts that the query brings. So where a path is
//! gone or is a link, each rule asks what it may have been.

mod changes;
mod declarations;
pub mod fingerprints;
mod footprints;
mod runtime_inputs;
mod sources;

use std::collections::{BTreeMap, BTreeSet};

use sfnd_protocol::{AffectedTest, AffectedTests, ImpactReason, ImpactedTest, Purpose, question};
use sfnd_resolve::{AbsolutePath, path};

use super::survey::{Empty, Survey};
use super::{Context, outermost};
use crate::host::portable;
use crate::render;
use changes::{Changes, respell};

/// Why something is affected.
#[derive(Clone)]
struct Cause {
    changed: String,
    reason: ImpactReason,
}

pub fn answer(context: Context, question: &question::Impact) -> sfnd_protocol::Impact {
    let files = context.view;
    let changes = Changes::new(files, question);
    let within = match question.within.is_empty() {
        true => roots_around(context, &question.near, &changes),
        false => question.within.clone(),
    };
    let survey = Survey::new(context, Purpose::Test, &within, Empty::IsFine);
    let mut impact = declarations::impact(context, &survey, (Purpose::Test, &within), &changes);
    runtime_inputs::select(context, &survey, &within, &changes, &mut impact);

    let graph = &survey.graph;
    let path_of = |entry: sfnd_resolve::EntryId| &graph[graph[entry].node].path;
    let tests = impact.entries.into_iter();
    let tests = BTreeMap::from_iter(tests.map(|(entry, cause)| (path_of(entry), cause)));
    let tests_considered = tests.len() as u32;
    let affected = tests.into_iter().filter_map(|(path, cause)| {
        cause.map(|Cause { changed, reason }| ImpactedTest {
            path: path.to_string(),
            changed,
            reason,
        })
    });
    sfnd_protocol::Impact {
        tests_considered,
        tests: affected.collect(),
        diagnostics: render::faults(files, survey.setup_faults()),
    }
}

pub fn answer_without_reasons(context: Context, question: &question::Affected) -> AffectedTests {
    let question = question::Impact {
        near: question.near.clone(),
        within: question.within.clone(),
        changed: question.changed.clone(),
        baseline: None,
    };
    let impact = answer(context, &question);
    let test = |ImpactedTest { path, changed, .. }| AffectedTest { path, changed };
    AffectedTests {
        tests_considered: impact.tests_considered,
        tests: impact.tests.into_iter().map(test).collect(),
        diagnostics: impact.diagnostics,
    }
}

impl Cause {
    fn new(changed: &str, reason: ImpactReason) -> Self {
        let changed = changed.to_owned();
        Self { changed, reason }
    }
}

fn roots_around(context: Context, near: &str, changes: &Changes) -> Vec<String> {
    let near = respell(context.view, &portable(near));
    let mut resolver = context.resolver(Purpose::Test);
    let mut root_of = |path: &str| {
        let project = resolver.project(&AbsolutePath::new(path)?);
        Some(project.outer_root()?.to_string())
    };
    let mut roots = BTreeSet::from([root_of(&near).unwrap_or(near)]);
    roots.extend((changes.paths()).filter_map(|(path, _)| root_of(path::directory(path))));
    outermost(roots)
}
