//! What a check covers: which files, under which settings, and which of their findings.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_profile::{Dialect, Settings};
use sfnd_resolve::{
    AbsolutePath, EntryId, Fault, Files, Graph, Kind, Manifest, NodeId, Root, path,
};

/// An effect beyond the capsule's capabilities, which `sfn` looks for only in the files named and
/// in implicit providers.
const BEYOND_CAPABILITIES: &str = "E0403";

/// What the user chose for a whole check.
#[derive(Debug, Clone, Copy)]
pub struct CheckOptions {
    pub allow_bare_assert: bool,
    pub effects_are_warnings: bool,
}

#[derive(Debug, PartialEq)]
pub struct CoveredFile {
    pub node: NodeId,
    pub settings: Arc<Settings>,
    /// By the user, and not only by an import.
    pub is_named: bool,
}

/// As with `sfn`, a list of changed files may be passed whole: those that are no sources do not count.
pub fn paths_to_check(files: &dyn Files, named: &[String]) -> Vec<String> {
    let is_other_file =
        |it: &str| !it.ends_with(path::EXTENSION) && matches!(files.kind(it), Ok(Kind::File(_)));
    named
        .iter()
        .filter(|it| !is_other_file(it))
        .cloned()
        .collect()
}

/// Each file once, and none whose project is unusable.
pub fn usable_entries(graph: &Graph, entries: impl Iterator<Item = EntryId>) -> Vec<EntryId> {
    let mut is_usable = FxHashMap::default();
    let mut is_taken = vec![false; graph.node_count()];
    let entries = entries.filter(|entry| {
        let project = &graph[*entry].project;
        let is_sound = || !project.faults().any(Fault::is_error);
        *is_usable
            .entry(Arc::as_ptr(project))
            .or_insert_with(is_sound)
            && !std::mem::replace(&mut is_taken[graph[*entry].node.index()], true)
    });
    entries.collect()
}

/// The [usable entries](usable_entries) in order, then whatever else they take. Each node once.
pub fn covered_files(
    graph: &Graph,
    entries: &[EntryId],
    options: CheckOptions,
) -> Vec<CoveredFile> {
    let mut by_manifest = FxHashMap::default();
    let mut is_covered = vec![false; graph.node_count()];
    let mut files = Vec::with_capacity(entries.len());
    let projects = FxHashSet::from_iter(entries.iter().flat_map(|it| &graph[*it].project.root));
    let mut cover = |node: NodeId, manifest: Option<&Manifest>, dialect, is_named: bool| {
        if !std::mem::replace(&mut is_covered[node.index()], true) {
            let workspace = &graph.scope(node).workspace;
            let is_foreign = !is_named && is_foreign(graph, node, &projects);
            let shared = by_manifest.entry((
                manifest.map(std::ptr::from_ref),
                Arc::as_ptr(workspace),
                is_foreign,
                dialect,
            ));
            let settings = shared.or_insert_with(|| {
                Arc::new(settings(
                    manifest,
                    &workspace.manifest,
                    is_foreign,
                    dialect,
                    options,
                ))
            });
            files.push(CoveredFile {
                node,
                settings: settings.clone(),
                is_named,
            });
        }
    };
    for entry in entries.iter().map(|entry| &graph[*entry]) {
        let project = &entry.project;
        cover(entry.node, Some(&project.manifest), project.dialect, true);
    }
    // What is only imported is built by the `sfn` of those that import it, and must suit the oldest.
    for dialect in BTreeSet::from_iter(entries.iter().map(|it| graph[*it].project.dialect)) {
        let entries = entries
            .iter()
            .filter(|it| graph[**it].project.dialect == dialect);
        let mut taken = FxHashSet::default();
        let roots = (entries.clone().flat_map(|entry| graph.roots(*entry))).map(Root::node);
        let roots = Vec::from_iter(roots.filter(|root| taken.insert(*root)));
        let named = entries.map(|entry| graph[*entry].node);
        let imported = graph.reachable_from(named.chain(roots.iter().copied()));
        for node in roots.into_iter().chain(imported) {
            let manifest = graph[node].capsule.as_ref().map(|it| &*it.manifest);
            cover(node, manifest, dialect, false);
        }
    }
    files
}

impl CoveredFile {
    /// Whether it is code that the user can mend: not a foreign capsule's, and not the runtime's.
    pub fn is_users_own(&self, graph: &Graph) -> bool {
        let runtime = graph.scope(self.node).workspace.runtime.as_ref();
        let is_runtime =
            runtime.is_some_and(|it| path::below(&it.root, &graph[self.node].path).is_some());
        self.is_named || !(self.settings.is_foreign || is_runtime)
    }

    /// Of a file that is only imported, only what stops a build is reported.
    pub fn reports(&self, graph: &Graph, code: &str, stops_a_build: bool) -> bool {
        let providers = &graph.scope(self.node).workspace.provider_closure;
        let capsule = graph[self.node].capsule.as_ref();
        let is_provided = || capsule.is_some_and(|it| providers.contains(&it.name));
        self.is_named || stops_a_build && (code != BEYOND_CAPABILITIES || is_provided())
    }
}

/// Whether a module is of a capsule that lies outside the workspace, or with none, outside every
/// project that is checked.
fn is_foreign(graph: &Graph, node: NodeId, projects: &FxHashSet<&AbsolutePath>) -> bool {
    (graph[node].capsule.as_ref()).is_some_and(|it| {
        let holds = |root: &AbsolutePath| it.root == *root || path::below(root, &it.root).is_some();
        let is_own = match &graph.scope(node).workspace.root {
            Some(root) => holds(root),
            None => projects.iter().any(|root| holds(root)),
        };
        !is_own || it.root.contains(sfnd_resolve::CAPSULE_CACHE)
    })
}

fn settings(
    manifest: Option<&Manifest>,
    workspace: &Manifest,
    is_foreign: bool,
    dialect: Dialect,
    options: CheckOptions,
) -> Settings {
    let ours = || {
        manifest
            .into_iter()
            .chain([workspace])
            .map(|it| &it.tool.sfnd)
    };
    let dependencies = |it: &Manifest| {
        let declared = it
            .dependencies
            .iter()
            .chain(&it.dev_dependencies)
            .map(|it| &it.name);
        Some(declared.chain([it.name()?]).cloned().collect())
    };
    Settings {
        capabilities: manifest.and_then(|it| sfnd_profile::capabilities(it, dialect)),
        allowed: ours().flat_map(|it| it.allow.iter().cloned()).collect(),
        enabled: ours().flat_map(|it| it.warn.iter().cloned()).collect(),
        dependencies: manifest.and_then(dependencies),
        is_foreign,
        allow_bare_assert: options.allow_bare_assert,
        effects_are_warnings: options.effects_are_warnings,
        dialect,
    }
}
