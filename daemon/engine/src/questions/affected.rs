//! Which tests a set of changed paths can reach. When in doubt, a test is selected.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::{AffectedTest, AffectedTests, Purpose};
use sfnd_resolve::{
    AbsolutePath, BrokenImport, CAPSULE_LOCK, CAPSULE_MANIFEST, Edge, EntryId, Files, Graph,
    Identity, Kind, Node, Root, WORKSPACE_LOCK, WORKSPACE_MANIFEST, path,
};

use super::Context;
use super::survey::{Empty, Survey};
use crate::host::portable;
use crate::render;

/// The changed paths, indexed in each of the ways in which one can matter.
#[derive(Default)]
struct Changes<'a> {
    paths: BTreeSet<&'a str>,
    /// A module may be imported through a link to the file that changed.
    by_identity: FxHashMap<Identity, &'a str>,
    /// Changed manifests and lock files, by their directory.
    capsules: BTreeMap<&'a str, &'a str>,
    workspaces: FxHashMap<&'a str, &'a str>,
    /// Changes below `DIRECTORY/sfn/`, where a runtime has the names that every module sees.
    below_sfn: FxHashMap<&'a str, &'a str>,
}

pub fn answer(
    context: Context,
    near: &str,
    within: &[String],
    changed: &[String],
) -> AffectedTests {
    let files = context.view;
    let changed: Vec<_> = changed
        .iter()
        .map(|path| respell(files, &portable(path)))
        .collect();
    let around = within
        .is_empty()
        .then(|| roots_around(context, near, &changed));
    let survey = Survey::new(
        context,
        Purpose::Test,
        around.as_deref().unwrap_or(within),
        Empty::IsFine,
    );
    let graph = &survey.graph;
    let changes = Changes::new(files, &changed);

    let mut held = FxHashSet::default();
    let mut causes = vec![None; graph.node_count()];
    let mut queue = VecDeque::new();
    for (id, node) in graph.nodes() {
        let direct = changes.touching(files, node);
        held.extend(direct.iter().copied());
        causes[id.index()] = direct
            .first()
            .copied()
            .or_else(|| changes.configuring(node));
        queue.extend(causes[id.index()].map(|_| id));
    }
    let importers = graph.importers();
    while let Some(node) = queue.pop_front() {
        for &importer in &importers[node.index()] {
            if causes[importer.index()].is_none() {
                causes[importer.index()] = causes[node.index()];
                queue.push_back(importer);
            }
        }
    }

    // A directory may hold fixtures, whatever else it holds.
    let unheld = changes
        .paths
        .iter()
        .filter(|it| !held.contains(*it) || files.has_directory(it));
    let unheld: Vec<_> = unheld.copied().collect();
    let fixtures = fixtures_by_project(&survey, &unheld);
    let mut tests = BTreeMap::new();
    for entry in survey.entries() {
        let project = &graph[entry].project;
        let mut starts = [graph[entry].node]
            .into_iter()
            .chain(graph.roots(entry).map(Root::node));
        let cause = (starts.find_map(|node| causes[node.index()]))
            .or_else(|| changes.surrounding(graph, entry))
            .or_else(|| fixtures.get(&project.root.as_deref()).copied());
        tests.insert(&graph[graph[entry].node].path, cause);
    }
    let affected = tests.iter().filter_map(|(path, cause)| {
        Some(AffectedTest {
            path: path.to_string(),
            changed: (*cause)?.to_owned(),
        })
    });
    AffectedTests {
        tests_considered: tests.len() as u32,
        tests: affected.collect(),
        diagnostics: render::faults(files, survey.setup_faults()),
    }
}

impl<'a> Changes<'a> {
    fn new(files: &dyn Files, changed: &'a [String]) -> Self {
        let mut changes = Self::default();
        changes.paths.extend(changed.iter().map(String::as_str));
        for &file in &changes.paths {
            if let Ok(Kind::File(identity)) = files.kind(file) {
                changes.by_identity.insert(identity, file);
            }
            let runtimes = file
                .match_indices("/sfn/")
                .map(|(at, _)| (&file[..at], file));
            changes.below_sfn.extend(runtimes);
            let directory = path::directory(file);
            match path::file_name(file) {
                CAPSULE_MANIFEST | CAPSULE_LOCK => changes.capsules.insert(directory, file),
                WORKSPACE_MANIFEST | WORKSPACE_LOCK => changes.workspaces.insert(directory, file),
                _ => None,
            };
        }
        changes
    }

    /// The change to a path or to a directory above it.
    fn covering(&self, path: &str) -> Option<&'a str> {
        path::ancestors(path).find_map(|ancestor| self.paths.get(ancestor).copied())
    }

    /// Changes to a module, to a file that would hide it, or to one that it imports in vain.
    fn touching(&self, files: &dyn Files, node: &Node) -> Vec<&'a str> {
        let mut found = Vec::from_iter(self.covering(&node.path));
        if let Ok(Kind::File(identity)) = files.kind(&node.path) {
            found.extend(self.by_identity.get(&identity));
        }
        let hidden_by = node
            .path
            .strip_suffix("/mod.sfn")
            .map(|stem| format!("{stem}.sfn"));
        let wanted = node.edges.iter().filter_map(|edge| match edge {
            Edge::Broken(BrokenImport::NoModule { stem, .. }) => {
                Some([format!("{stem}.sfn"), format!("{stem}/mod.sfn")])
            }
            _ => None,
        });
        found.extend(
            wanted
                .flatten()
                .chain(hidden_by)
                .filter_map(|file| self.covering(&file)),
        );
        found
    }

    /// A change to the manifest of a module's capsule, or one that may have lost it a capsule.
    fn configuring(&self, node: &Node) -> Option<&'a str> {
        let own_root = node
            .capsule
            .as_ref()
            .map_or(0, |capsule| capsule.root.len());
        let above = path::ancestors(&node.path).take_while(|it| it.len() >= own_root);
        let lacks_capsule = node.edges.iter().any(|edge| {
            matches!(edge, Edge::Broken(broken) if !matches!(broken, BrokenImport::NoModule { .. } | BrokenImport::NoLibrary { .. }))
        });
        let deleted = || self.paths.iter().find(|it| !it.ends_with(path::EXTENSION));
        (above
            .into_iter()
            .find_map(|directory| self.capsules.get(directory)))
        .or_else(|| lacks_capsule.then(|| self.capsules.values().next().or_else(deleted))?)
        .copied()
    }

    /// A change to what a test is built within: its workspace, its runtime, its chosen versions.
    fn surrounding(&self, graph: &Graph, entry: EntryId) -> Option<&'a str> {
        let node = graph[entry].node;
        let scope = graph.scope(node);
        let workspace =
            || path::ancestors(&graph[node].path).find_map(|it| self.workspaces.get(it));
        let runtime = || {
            let runtime = scope.workspace.runtime.as_ref()?;
            self.below_sfn.get(&*runtime.root)
        };
        let versions = || {
            let may_differ = scope.has_external_capsules() && !self.capsules.is_empty();
            let mut declared = may_differ.then(|| graph.declared_capsules(entry))?;
            declared.find_map(|capsule| self.capsules.get(&*capsule.root))
        };
        workspace().or_else(versions).or_else(runtime).copied()
    }
}

/// For each project with tests (`None` for tests in no project), a changed file that belongs to it
/// but to no source set. A fixture may be a capsule itself, so only a member ends the search.
fn fixtures_by_project<'a>(
    survey: &'a Survey,
    unheld: &[&'a str],
) -> FxHashMap<Option<&'a str>, &'a str> {
    let tested: FxHashSet<_> = survey
        .projects()
        .filter_map(|it| it.root.as_deref())
        .collect();
    let mut workspaces = FxHashSet::default();
    let members: FxHashSet<&str> = (survey.projects().map(|project| &project.workspace))
        .filter(|workspace| workspaces.insert(&workspace.root))
        .flat_map(|workspace| workspace.members.iter().map(|member| &*member.root))
        .collect();
    let mut fixtures = FxHashMap::default();
    for &file in unheld {
        let owner = path::ancestors(file).find(|it| tested.contains(it) || members.contains(it));
        fixtures.entry(owner).or_insert(file);
    }
    fixtures
}

/// The canonical spelling of a path that may be gone, with the directories that held it.
fn respell(files: &dyn Files, given: &str) -> String {
    let start = if files.has_directory(given) {
        given
    } else {
        path::directory(given)
    };
    let respelt = path::ancestors(start).find_map(|directory| {
        Some(path::join(
            &files.canonical(directory).ok()?,
            &given[directory.len()..],
        ))
    });
    respelt.unwrap_or_else(|| given.to_owned())
}

fn roots_around(context: Context, near: &str, changed: &[String]) -> Vec<String> {
    let near = respell(context.view, &portable(near));
    let mut resolver = context.resolver(Purpose::Test);
    let mut root_of = |path: &str| {
        Some(
            resolver
                .project(&AbsolutePath::new(path)?)
                .outer_root()?
                .to_string(),
        )
    };
    let mut roots = BTreeSet::from([root_of(&near).unwrap_or(near)]);
    roots.extend(
        changed
            .iter()
            .filter_map(|path| root_of(path::directory(path))),
    );
    let is_outermost = |root: &&String| !path::ancestors(root).skip(1).any(|it| roots.contains(it));
    roots.iter().filter(is_outermost).cloned().collect()
}
