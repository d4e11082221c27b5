//! The functions that some tests are held to cover.

use std::collections::{BTreeMap, BTreeSet};

use sfnd_program::{CheckOptions, covered_files, usable_entries};
use sfnd_protocol::{DeclaredFunction, ModuleFunctions, Purpose, question};
use sfnd_resolve::{Files, Wanted, discover, is_test_file, path};

use super::Context;
use super::survey::{Empty, Survey};
use crate::host::portable;
use crate::parallel;

/// Those of the user's own modules that the tests import, and of all of each capsule that holds one
/// of the tests or lies below one of the paths.
pub fn answer(context: Context, question: &question::Functions) -> Vec<ModuleFunctions> {
    let view = context.view;
    let survey = Survey::new(context, Purpose::Test, &question.paths, Empty::IsFine);
    let graph = &survey.graph;
    let entries = usable_entries(graph, survey.entries());
    let mut imported = BTreeSet::from_iter(entries.iter().map(|it| graph[*it].node));
    imported.extend(graph.reachable_from(imported.clone()));
    let options = CheckOptions {
        allow_bare_assert: true,
        effects_are_warnings: false,
    };
    let mut modules = covered_files(graph, &entries, options);
    modules.retain(|it| imported.contains(&it.node) && it.is_users_own(graph));
    let mut paths = BTreeSet::from_iter(modules.iter().map(|it| graph[it.node].path.clone()));

    let directories = question.paths.iter();
    let directories = Vec::from_iter(directories.flat_map(|it| view.canonical(&portable(it))));
    let is_named =
        |root: &str| path::ancestors(root).any(|it| directories.iter().any(|named| **named == *it));
    let mut capsules = BTreeMap::new();
    for project in survey.projects() {
        let workspace = &project.workspace;
        let is_inside = |root: &str| {
            (workspace.root.as_ref())
                .is_some_and(|it| path::ancestors(root).any(|above| *above == **it))
        };
        let members = workspace.members.iter();
        let members = members.filter(|it| is_named(&it.root) && is_inside(&it.root));
        capsules.extend(
            members
                .chain(&project.capsule)
                .map(|it| (&it.source_root, it)),
        );
    }
    for (sources, _) in capsules.into_iter().filter(|it| !it.1.is_runtime()) {
        let found = discover(view, sources, Wanted::Sources).into_files();
        paths.extend(found.into_iter().flatten());
    }

    let paths = Vec::from_iter(paths.into_iter().filter(|it| !is_test_file(it)));
    let modules = parallel::map(&paths, |path| {
        let digest = view.source(path).ok()?.digest.0;
        let functions = sfnd_impact::functions(&view.text(path)?).into_iter();
        let functions = functions.map(|it| DeclaredFunction {
            name: it.name,
            line: it.line,
        });
        Some(ModuleFunctions {
            path: path.to_string(),
            digest,
            functions: functions.collect(),
        })
    });
    modules.into_iter().flatten().collect()
}
