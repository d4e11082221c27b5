//! The entries that would be built differently: by their modules, manifests or workspace.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::{ImpactReason as Reason, Purpose};
use sfnd_resolve::{
    BrokenImport, CAPSULE_LOCK, CAPSULE_MANIFEST, Edge, EntryId, Fault, Files, Graph, Node, Root,
    WORKSPACE_LOCK, WORKSPACE_MANIFEST, Workspace, path,
};

use super::Cause;
use super::changes::{Changes, is_link, real_spelling, respell};
use crate::questions::survey::Survey;

pub(super) struct SourceImpact<'c> {
    pub entries: Vec<(EntryId, Option<Cause>)>,
    /// The changed paths that are modules of some entry.
    pub held: FxHashSet<&'c str>,
}

struct Rules<'a, 'c> {
    files: &'a dyn Files,
    changes: &'c Changes<'c>,
    purpose: Purpose,
    /// The roots of the user's own capsules. The others were installed, and are taken not to change.
    own_capsules: FxHashSet<&'a str>,
    /// By directory.
    capsule_causes: FxHashMap<&'a str, Option<Cause>>,
    /// A changed `capsule.toml` or `capsule.lock`.
    any_manifest: Option<&'c str>,
    /// A changed `capsule.toml` that any module may have relied on.
    far_reaching_manifest: Option<&'c str>,
}

impl<'c> SourceImpact<'c> {
    pub fn of(survey: &Survey, changes: &'c Changes<'c>, purpose: Purpose) -> Self {
        let (graph, mut rules) = (&survey.graph, Rules::new(survey, changes, purpose));
        let (mut held, mut causes) = (FxHashSet::default(), Vec::new());
        // For each node, the one whose cause it shares.
        let (mut origins, mut queue) = (vec![None; graph.node_count()], VecDeque::new());
        for (id, node) in graph.nodes() {
            let direct = rules.changed_modules(node);
            held.extend(direct.iter().copied());
            let cause = (direct.first().map(|it| Cause::new(it, Reason::Module)))
                .or_else(|| rules.configuring(node))
                .or_else(|| rules.suspicion(node));
            if let Some(cause) = cause {
                origins[id.index()] = Some(causes.len());
                causes.push(cause);
                queue.push_back(id);
            }
        }
        let importers = graph.importers();
        while let Some(node) = queue.pop_front() {
            for &importer in &importers[node.index()] {
                if origins[importer.index()].is_none() {
                    origins[importer.index()] = origins[node.index()];
                    queue.push_back(importer);
                }
            }
        }

        let mut by_workspace = FxHashMap::default();
        let cause_of = |entry: EntryId| {
            let (node, project) = (graph[entry].node, &graph[entry].project);
            let mut starts = [node].into_iter().chain(graph.roots(entry).map(Root::node));
            let workspace = &project.workspace;
            let cause = (starts.find_map(|it| Some(causes[origins[it.index()]?].clone())))
                .or_else(|| rules.choosing_versions(graph, entry))
                .or_else(|| {
                    let cause = by_workspace.entry(&workspace.root);
                    cause
                        .or_insert_with(|| rules.of_workspace(workspace))
                        .clone()
                })
                .or_else(|| {
                    let removed = path::ancestors(&graph[node].path)
                        .skip(1)
                        .find_map(|it| changes.covering(&path::join(it, WORKSPACE_MANIFEST)));
                    let breaking = rules
                        .any_manifest
                        .filter(|_| project.faults().any(Fault::is_error));
                    Some(Cause::new(removed.or(breaking)?, Reason::Workspace))
                });
            (entry, cause)
        };
        let entries = survey.entries().map(cause_of).collect();
        Self { entries, held }
    }
}

impl<'a, 'c> Rules<'a, 'c> {
    fn new(survey: &'a Survey, changes: &'c Changes<'c>, purpose: Purpose) -> Self {
        let named = |name| (changes.paths()).filter(move |it| path::file_name(it.0) == name);
        let mut far_reaching =
            named(CAPSULE_MANIFEST).filter(|it| !changes.is_local_manifest_change(it.0));
        let mut manifests = named(CAPSULE_MANIFEST).chain(named(CAPSULE_LOCK));
        let tested = survey.projects().filter_map(|it| it.root.as_deref());
        Self {
            files: survey.view,
            changes,
            purpose,
            own_capsules: tested.chain(member_roots(survey)).collect(),
            capsule_causes: FxHashMap::default(),
            any_manifest: manifests.next().map(|it| it.1),
            far_reaching_manifest: far_reaching.next().map(|it| it.1),
        }
    }

    /// Changes to a module, to a file that would hide it, or to one that it imports in vain.
    fn changed_modules(&self, node: &Node) -> Vec<&'c str> {
        let stems = node.edges.iter().filter_map(|edge| match edge {
            Edge::Broken(broken) => match &**broken {
                BrokenImport::NoModule { stem, .. } => Some(stem),
                _ => None,
            },
            _ => None,
        });
        let wanted = stems.flat_map(|stem| [format!("{stem}.sfn"), format!("{stem}/mod.sfn")]);
        let files = [node.path.to_string()]
            .into_iter()
            .chain(wanted)
            .chain(hider(node));
        files.filter_map(|it| self.changes.touching(&it)).collect()
    }

    /// A change to the manifest of a module's capsule, or to one that is gone from above it.
    fn configuring(&mut self, node: &'a Node) -> Option<Cause> {
        let own_root = node.capsule.as_ref().map_or(0, |it| it.root.len());
        let above = path::ancestors(&node.path).skip(1);
        (above.take_while(|it| it.len() >= own_root)).find_map(|directory| {
            if !self.capsule_causes.contains_key(directory) {
                self.capsule_causes
                    .insert(directory, self.of_capsule(directory));
            }
            self.capsule_causes[directory].clone()
        })
    }

    fn of_capsule(&self, root: &str) -> Option<Cause> {
        let [manifest, lock] = [CAPSULE_MANIFEST, CAPSULE_LOCK].map(|it| path::join(root, it));
        let changed = (self.changes.touching(&manifest)).or_else(|| self.changes.touching(&lock));
        (changed.map(|it| Cause::new(it, Reason::Manifest))).or_else(|| {
            self.own_capsules
                .contains(root)
                .then(|| self.untracked(&manifest))?
        })
    }

    /// What may have changed a module, or where its imports lead, without being any of their paths.
    fn suspicion(&self, node: &Node) -> Option<Cause> {
        let capsule = node.capsule.as_ref();
        if capsule.is_some_and(|it| !self.own_capsules.contains(&*it.root)) {
            return None;
        }
        let (module, removal) = (|| node.path.to_string(), self.changes.removals().next());
        let is_broken = node.edges.iter().any(|edge| {
            matches!(edge, Edge::Broken(broken) if !matches!(**broken, BrokenImport::NoLibrary { .. }))
        });
        // What was ignored and is gone is in no list. Programs that are broken on purpose are common.
        let unlisted = self.changes.has_baseline() && self.purpose == Purpose::Test;
        let breaking = removal
            .or(self.any_manifest)
            .or(unlisted.then_some(&*node.path));
        if let Some(changed) = breaking.filter(|_| is_broken) {
            return Some(Cause::new(
                changed,
                Reason::BrokenImport { module: module() },
            ));
        }
        let is_linked = || {
            real_spelling(self.files, &node.path) != *node.path
                || hider(node).is_some_and(|it| is_link(self.files, &it))
        };
        match removal.filter(|_| is_linked()) {
            Some(changed) => Some(Cause::new(changed, Reason::Link { module: module() })),
            None => self.untracked(&node.path),
        }
    }

    /// A change to what picks the versions of capsules from outside the workspace.
    fn choosing_versions(&self, graph: &Graph, entry: EntryId) -> Option<Cause> {
        graph
            .scope(graph[entry].node)
            .has_external_capsules()
            .then_some(())?;
        let project = &graph[entry].project;
        let locks = [
            (&project.root, CAPSULE_LOCK),
            (&project.workspace.root, WORKSPACE_LOCK),
        ];
        let mut locks = locks
            .into_iter()
            .filter_map(|(root, name)| Some(root.as_ref()?.join(name)));
        locks.find_map(|it| self.untracked(&it)).or_else(|| {
            self.any_manifest?;
            (graph.declared_capsules(entry)).find_map(|it| self.of_capsule(&it.root))
        })
    }

    /// A change to what every entry of a workspace is built with.
    fn of_workspace(&self, workspace: &Workspace) -> Option<Cause> {
        let changes = self.changes;
        let runtime = workspace.runtime.as_ref();
        let changed =
            runtime.and_then(|it| changes.below(&respell(self.files, &it.root.join("sfn"))));
        let Some(root) = &workspace.root else {
            return Some(Cause::new(changed?, Reason::Workspace));
        };
        // A provider's modules are in every source set unasked, so no import misses one that is gone.
        let lost_from_provider = || {
            workspace.providers.iter().find_map(|provider| {
                let lacks_entry = !self.files.has_file(&provider.entry_path());
                (changes.removal_below(&respell(self.files, &provider.source_root)))
                    .or_else(|| changes.removals().find(|_| lacks_entry))
            })
        };
        let manifest = root.join(WORKSPACE_MANIFEST);
        let changed = (changed.or_else(|| changes.touching(&manifest)))
            .or_else(|| changes.touching(&root.join(WORKSPACE_LOCK)))
            .or(self.far_reaching_manifest)
            .or_else(|| self.lost_member(root, workspace))
            .or_else(lost_from_provider);
        (changed.map(|it| Cause::new(it, Reason::Workspace))).or_else(|| self.untracked(&manifest))
    }

    /// A removal where a member may have been, or from behind a member that is a link.
    fn lost_member(&self, root: &str, workspace: &Workspace) -> Option<&'c str> {
        let removal = self.changes.removals().next()?;
        workspace
            .manifest
            .workspace
            .members
            .iter()
            .find_map(|pattern| {
                let glob = pattern.get_ref().strip_suffix("/*");
                let place = path::join(root, glob.unwrap_or(pattern.get_ref()));
                let children = glob
                    .and_then(|_| self.files.list(&place).ok())
                    .unwrap_or_default();
                let children = children.iter().map(|it| path::join(&place, &it.name));
                let is_dangling =
                    |it: String| is_link(self.files, &it) && self.files.canonical(&it).is_err();
                let real = respell(self.files, &place);
                let was_member = |removed: &&str| {
                    path::ancestors(&place).any(|it| it == *removed)
                        || glob.is_some() && path::directory(removed) == real
                };
                let has_dangling = children.chain([place.clone()]).any(is_dangling);
                (self.changes.removals().find(was_member)).or(has_dangling.then_some(removal))
            })
    }

    fn untracked(&self, file: &str) -> Option<Cause> {
        let is_untracked = self.changes.is_untracked(file) && self.files.has_file(file);
        is_untracked.then(|| Cause::new(file, Reason::Untracked))
    }
}

pub(super) fn member_roots<'a>(survey: &'a Survey) -> impl Iterator<Item = &'a str> {
    let mut seen = FxHashSet::default();
    let workspaces = survey.projects().map(|project| &project.workspace);
    (workspaces.filter(move |workspace| seen.insert(&workspace.root)))
        .flat_map(|workspace| workspace.members.iter().map(|member| &*member.root))
}

/// `x.sfn`, which an import would take in place of `x/mod.sfn`.
fn hider(node: &Node) -> Option<String> {
    Some(format!("{}.sfn", node.path.strip_suffix("/mod.sfn")?))
}
