//! The tests that may meet a change as they run: in a file that they read, or a program that they start.
//!
//! Which file or program cannot be known, so any counts, unless a manifest lists them.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_impact::AccessGraph;
use sfnd_protocol::{ImpactReason as Reason, Purpose};
use sfnd_resolve::{Files, Manifest, PathPattern, Project, Wanted, discover, is_test_file, path};
use sfnd_syntax::Name;

use super::changes::{Changes, respell};
use super::sources::{SourceImpact, member_roots};
use super::{Cause, declarations};
use crate::questions::Context;
use crate::questions::outermost;
use crate::questions::survey::{Empty, Survey};

/// Every program of the workspaces, by its entry, with why it would be built differently.
#[derive(Default)]
struct Programs<'c> {
    entries: Vec<(String, Option<Cause>)>,
    held: FxHashSet<&'c str>,
}

/// One `[[tool.sfnd.test-inputs]]`, with what the changes make of it.
struct Declared {
    tests: Vec<PathPattern>,
    /// `None` where it lists nothing.
    files: Option<Option<Cause>>,
    programs: Option<Option<Cause>>,
}

/// Gives a cause to more of the tests that have none.
pub(super) fn select<'c>(
    context: Context,
    survey: &Survey,
    within: &[String],
    changes: &'c Changes<'c>,
    impact: &mut SourceImpact<'c>,
) {
    let (graph, files) = (&survey.graph, survey.view);
    let unselected = impact.entries.iter().filter(|(_, cause)| cause.is_none());
    let tests = unselected.map(|(entry, _)| graph[*entry].node);
    let access = AccessGraph::new(graph, tests, |path| files.text(path));
    let starting = access.tests_reaching(|it| it.starts_processes.then_some(()));
    let reading = access.tests_reaching(|it| (it.reads_files || it.starts_processes).then_some(()));
    let spellings = FxHashMap::from_iter(spellings(survey, changes.paths()));
    let find = |words: &[Name]| words.iter().find_map(|it| spellings.get(bare(it)).copied());
    let mut naming = access.tests_reaching(|it| find(&it.prose));
    naming.retain(|test, _| starting.contains_key(test));
    naming.extend(access.tests_reaching(|it| find(&it.quoted)));

    let mut inputs = survey
        .projects()
        .flat_map(|it| manifests(it))
        .flat_map(|it| &it.1.tool.sfnd.test_inputs);
    let programs = match starting.is_empty() && inputs.all(|it| it.programs.is_none()) {
        true => Programs::default(),
        false => Programs::find(context, survey, within, changes),
    };
    // A directory may hold data, whatever else it holds.
    let is_outside = |held: &FxHashSet<&str>, (path, changed): &(&str, &str)| {
        !held.contains(changed) || files.has_directory(path)
    };
    // A test is no data of the others, whether or not it is among those that were asked about.
    let is_test = |(path, changed): &(&str, &str)| {
        path == changed && is_test_file(path) && files.has_file(path)
    };
    let unheld = changes
        .paths()
        .filter(|it| is_outside(&impact.held, it) && !is_test(it));
    let unheld = Vec::from_iter(unheld);
    let data = Vec::from_iter(
        unheld
            .iter()
            .copied()
            .filter(|it| is_outside(&programs.held, it)),
    );
    let fixtures = fixtures_by_project(survey, &data);
    let any_program = programs.cause(|_| true);

    let mut by_manifest = FxHashMap::default();
    for (root, manifest) in survey.projects().flat_map(|it| manifests(it)) {
        let key = std::ptr::from_ref(manifest);
        (by_manifest.entry(key))
            .or_insert_with(|| Declared::all(files, root, manifest, changes, &programs));
    }
    for (entry, cause) in impact.entries.iter_mut().filter(|it| it.1.is_none()) {
        let (test, project) = (graph[*entry].node, &graph[*entry].project);
        let declared = manifests(project).flat_map(|it| &by_manifest[&std::ptr::from_ref(it.1)]);
        let declared = declared.filter(|it| it.tests.iter().any(|it| it.covers(&graph[test].path)));
        let declared = Vec::from_iter(declared);
        let listed = |list: fn(&Declared) -> &Option<Option<Cause>>| {
            let lists = declared.iter().filter_map(|it| list(it).clone());
            lists.reduce(Option::or)
        };
        let (listed_file, listed_program) = (listed(|it| &it.files), listed(|it| &it.programs));
        // Once its programs are listed, the sources of the others are not taken for its data.
        let data = if listed_program.is_some() {
            &data
        } else {
            &unheld
        };
        let guessed_file = || {
            let fixture = fixtures.get(&project.root.as_deref());
            let named = naming.get(&test).map(|it| Cause::new(it, Reason::Named));
            let read = named.or_else(|| Some(Cause::new(data.first()?.1, Reason::Data)));
            (read.filter(|_| reading.contains_key(&test)))
                .or_else(|| Some(Cause::new(fixture?, Reason::Fixture)))
        };
        let guessed_program = || any_program.clone().filter(|_| starting.contains_key(&test));
        *cause = (listed_program.unwrap_or_else(guessed_program))
            .or_else(|| listed_file.unwrap_or_else(guessed_file));
    }
}

/// For each project with tests, and `None` for tests in no project, one of the paths that lies in it.
/// A fixture may be a capsule itself, so only a member ends the search.
fn fixtures_by_project<'a>(
    survey: &Survey,
    paths: &[(&'a str, &'a str)],
) -> FxHashMap<Option<&'a str>, &'a str> {
    let tested = survey.projects().filter_map(|it| it.root.as_deref());
    let owners = FxHashSet::from_iter(tested.chain(member_roots(survey)));
    let mut fixtures = FxHashMap::default();
    for &(path, changed) in paths {
        let owner = path::ancestors(path).find(|it| owners.contains(it));
        fixtures.entry(owner).or_insert(changed);
    }
    fixtures
}

impl<'c> Programs<'c> {
    /// The binary capsules, and every other source with a `main`.
    fn find(context: Context, tests: &Survey, within: &[String], changes: &'c Changes<'c>) -> Self {
        let files = context.view;
        let roots = tests.roots().map(|it| it.to_string());
        let roots = roots.chain(within.iter().map(|it| respell(files, it)));
        let found = outermost(roots)
            .into_iter()
            .map(|it| discover(files, &it, Wanted::Sources));
        let sources = found.flat_map(|it| it.into_files()).flatten();
        let sources =
            Vec::from_iter(sources.filter(|it| !is_test_file(it) && !changes.is_untracked(it)));
        let parsed = sources.iter().zip(files.sources(&sources));
        let mains =
            parsed.filter(|(_, it)| it.as_ref().is_ok_and(|it| it.declaration("main").is_some()));
        let capsules = tests
            .projects()
            .flat_map(|it| it.workspace.members.iter().chain(&it.capsule));
        let binaries = BTreeSet::from_iter(capsules.filter(|it| it.is_binary()).map(|it| &it.root));
        let paths = binaries.into_iter().chain(mains.map(|it| it.0));
        let paths = Vec::from_iter(paths.map(|it| it.to_string()));

        let survey = Survey::new(context, Purpose::Build, &paths, Empty::IsFine);
        let SourceImpact { entries, held } =
            declarations::impact(context, &survey, (Purpose::Build, &paths), changes);
        let graph = &survey.graph;
        let entries = entries
            .into_iter()
            .map(|(entry, cause)| (graph[graph[entry].node].path.to_string(), cause));
        Self {
            entries: entries.collect(),
            held,
        }
    }

    fn cause(&self, is_run: impl Fn(&str) -> bool) -> Option<Cause> {
        let mut run = self.entries.iter().filter(|(entry, _)| is_run(entry));
        run.find_map(|(entry, cause)| {
            let reason = Reason::Program {
                entry: entry.clone(),
            };
            Some(Cause::new(&cause.as_ref()?.changed, reason))
        })
    }
}

impl Declared {
    fn all(
        files: &dyn Files,
        root: &str,
        manifest: &Manifest,
        changes: &Changes,
        programs: &Programs,
    ) -> Vec<Self> {
        let changed_file = |pattern: &PathPattern| {
            let base = pattern.base();
            let (real, mut paths) = (respell(files, base), changes.paths());
            let behind_link =
                || (real != base).then(|| changes.below(&real).or(changes.removals().next()));
            let changed = (paths
                .find_map(|(path, changed)| pattern.covers(path).then_some(changed)))
            .or_else(|| changes.touching(base))
            .or_else(|| behind_link()?);
            Some(Cause::new(changed?, Reason::Declared))
        };
        // A pattern that fits no program is a mistake, or its program is gone. Neither may narrow.
        let fits = |pattern: &PathPattern| programs.entries.iter().any(|it| pattern.covers(&it.0));
        let declared = manifest.tool.sfnd.test_inputs.iter().map(|inputs| {
            let patterns = |list: &Vec<_>| PathPattern::all(root, list);
            let (read, run) = (
                inputs.files.as_ref().map(patterns),
                inputs.programs.as_ref().map(patterns),
            );
            Self {
                tests: patterns(&inputs.tests),
                files: read.map(|it| it.iter().find_map(changed_file)),
                programs: (run.filter(|it| it.iter().all(fits)))
                    .map(|run| programs.cause(|entry| run.iter().any(|it| it.covers(entry)))),
            }
        });
        declared.collect()
    }
}

/// Those that govern a project, each with its directory.
pub(super) fn manifests(project: &Project) -> impl Iterator<Item = (&str, &Manifest)> {
    let workspace = &project.workspace;
    let both = [
        (&project.root, &project.manifest),
        (&workspace.root, &workspace.manifest),
    ];
    (both.into_iter()).filter_map(|(root, manifest)| Some((root.as_deref()?, &**manifest)))
}

/// How a test might write each path: any end of it, or a directory above it from a root.
pub(super) fn spellings<'p, T: Copy>(
    survey: &Survey,
    paths: impl Iterator<Item = (&'p str, T)>,
) -> Vec<(&'p str, T)> {
    let projects = survey.projects().filter_map(|it| it.root.as_deref());
    let roots = FxHashSet::from_iter(projects.chain(survey.roots().map(|it| &**it)));
    let mut spellings = Vec::new();
    for (path, meant) in paths {
        let ends = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
        let above = path::ancestors(path).filter(|it| roots.contains(it));
        let directories =
            above.flat_map(|root| path::ancestors(path).map_while(move |it| path::below(root, it)));
        spellings.extend(ends.chain(directories).map(|it| (it, meant)));
    }
    spellings
}

/// Without what leads up to a root, and without a wildcard and all that follows it.
pub(super) fn bare(mut word: &str) -> &str {
    while let Some(rest) = ["/", "./", "../"]
        .iter()
        .find_map(|it| word.strip_prefix(it))
    {
        word = rest;
    }
    let word = word.split('*').next().unwrap_or_default();
    word.trim_end_matches('/')
}
