//! Builds a [`Graph`]: finds each entry's project and scope, then follows imports in waves.

mod link;
mod revise;

pub(crate) use link::is_relative;
pub use revise::{FileChanges, Revision};

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use sfnd_syntax::Name;

use crate::dependencies::{DependencyKinds, Located, Locator, location};
use crate::discovery::sources_below;
use crate::manifest::{CAPSULE_MANIFEST, WORKSPACE_MANIFEST};
use crate::{
    AbsolutePath, BrokenImport, Capsule, Entry, EntryId, Files, Graph, NodeId, Project, Root,
    Scope, ScopeId, Workspace, is_test_file, path,
};

/// The part of the user's environment that resolution reads.
#[derive(Debug, Clone, Default)]
pub struct Setup {
    pub home: Option<String>,
    pub runtime_root: Option<String>,
    /// The `sfn` binary.
    pub toolchain: Option<String>,
    /// What that says its version is, if it was asked.
    pub toolchain_version: Option<String>,
    pub keep_unreachable: bool,
    pub full_runtime: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Check,
    Test,
    Build,
}

pub struct Resolver<'f> {
    graph: Graph<'f>,
    /// Nodes from here on have been named but not read.
    unread: usize,
}

/// What has been found so far. It stays with the graph, which may be revised.
#[derive(Default)]
pub(crate) struct Tables {
    project_roots: Nearest,
    workspace_roots: Nearest,
    workspaces: FxHashMap<Option<AbsolutePath>, Arc<Workspace>>,
    projects: FxHashMap<Roots, Arc<Project>>,
    project_scopes: FxHashMap<(Roots, DependencyKinds), ProjectScope>,
    scopes: FxHashMap<ScopeKey, ScopeId>,
    /// For each scope, and each way of reaching a file, its node.
    pub nodes: Vec<[FxHashMap<AbsolutePath, NodeId>; 2]>,
    /// Nodes with an import that is broken or names an undeclared capsule. Either makes the
    /// resolver look around, so any new file may change where it leads.
    searching: BTreeSet<NodeId>,
}

/// The nearest directories with a `capsule.toml` and with a `workspace.toml`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
struct Roots {
    project: Option<AbsolutePath>,
    workspace: Option<AbsolutePath>,
}

/// For each directory asked about, the nearest at or above it that holds a certain file.
#[derive(Default)]
struct Nearest(FxHashMap<AbsolutePath, Option<AbsolutePath>>);

/// What the entries of one project have in common.
#[derive(Clone)]
struct ProjectScope {
    scope: ScopeId,
    declared: Arc<OnceLock<Vec<(Name, Located)>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct ScopeKey {
    workspace: Option<AbsolutePath>,
    non_member: Option<AbsolutePath>,
    external: Vec<(Name, Result<AbsolutePath, BrokenImport>)>,
    is_loose: bool,
}

impl<'f> Resolver<'f> {
    pub fn new(files: &'f dyn Files, setup: &Setup, purpose: Purpose) -> Self {
        Self::resume(Graph {
            files,
            setup: setup.clone(),
            purpose,
            nodes: Vec::new(),
            scopes: Vec::new(),
            entries: Vec::new(),
            edge_count: 0,
            tables: Tables::default(),
            indexes: Default::default(),
            trail_ends: Default::default(),
            walk_order: OnceLock::new(),
            colliding: OnceLock::new(),
        })
    }

    /// Takes up a finished graph, to add entries to it or to [`revise`](Self::revise) it.
    pub fn resume(graph: Graph<'f>) -> Self {
        let unread = graph.nodes.len();
        Self { graph, unread }
    }

    /// Adds a file, spelt as [`discover`](crate::discover) spells it.
    pub fn add_entry(&mut self, file: &AbsolutePath) -> EntryId {
        let roots = self.roots_of(path::directory(file));
        let project = self.project_at(&roots);
        let in_tests = (project
            .root
            .as_ref()
            .and_then(|root| path::below(root, file)))
        .is_some_and(|rest| rest.starts_with("tests/"));
        let purpose = self.graph.purpose;
        let dependency_kinds = DependencyKinds {
            dev_dependencies: purpose == Purpose::Test || in_tests || is_test_file(file),
            runtime: purpose != Purpose::Check,
        };
        let ProjectScope { scope, declared } =
            self.project_scope(roots, &project, dependency_kinds);
        let entry = Entry {
            node: self.node(scope, file, None),
            project,
            roots: Vec::new(),
            dependency_kinds,
            declared,
        };
        self.graph.entries.push(entry);
        let id = EntryId(self.graph.entries.len() as u32 - 1);
        if self.graph.setup.keep_unreachable {
            let declared = self
                .graph
                .declared_capsules(id)
                .cloned()
                .collect::<Vec<_>>();
            for capsule in declared {
                let modules = self.whole_capsule(scope, &capsule);
                self.add_roots(id, modules.into_iter().map(Root::Unfiltered));
            }
        }
        id
    }

    /// Adds the capsule in a canonical directory, as `build -p` takes it.
    pub fn add_package(&mut self, directory: &AbsolutePath) -> EntryId {
        let project = self.project(directory);
        let root = project.root.as_ref().unwrap_or(directory);
        let id = self.add_entry(&root.join(project.manifest.entry()));
        if !project.manifest.is_kind("library") && !project.manifest.is_kind("runtime") {
            let scope = self.graph[self.graph[id].node].scope;
            for file in sources_below(self.graph.files, &root.join("src")) {
                let node = self.node(scope, &file, None);
                self.add_roots(id, [Root::Package(node)]);
            }
        }
        id
    }

    /// The project that holds a canonical directory.
    pub fn project(&mut self, directory: &AbsolutePath) -> Arc<Project> {
        let roots = self.roots_of(directory);
        self.project_at(&roots)
    }

    /// Reads all that the entries reach.
    pub fn finish(mut self) -> Graph<'f> {
        self.link_unread();
        self.graph
    }

    /// Each wave of newly named files is read in parallel.
    fn link_unread(&mut self) {
        while self.unread < self.graph.nodes.len() {
            let wave =
                Vec::from_iter((self.unread as u32..self.graph.nodes.len() as u32).map(NodeId));
            self.unread = self.graph.nodes.len();
            self.read(&wave);
            for node in wave {
                let edges = self.link(node);
                self.graph.set_edges(node, edges);
            }
            self.graph.walk_order.take();
            self.graph.colliding.take();
        }
    }

    fn add_roots(&mut self, entry: EntryId, roots: impl IntoIterator<Item = Root>) {
        self.graph.entries[entry.0 as usize].roots.extend(roots);
    }

    fn roots_of(&mut self, directory: &str) -> Roots {
        let files = self.graph.files;
        Roots {
            project: self
                .graph
                .tables
                .project_roots
                .find(files, directory, CAPSULE_MANIFEST),
            workspace: self
                .graph
                .tables
                .workspace_roots
                .find(files, directory, WORKSPACE_MANIFEST),
        }
    }

    fn project_at(&mut self, roots: &Roots) -> Arc<Project> {
        let (files, setup, tables) = (self.graph.files, &self.graph.setup, &mut self.graph.tables);
        let project = tables.projects.entry(roots.clone()).or_insert_with(|| {
            let workspace = (tables.workspaces.entry(roots.workspace.clone()))
                .or_insert_with(|| Workspace::load(files, setup, roots.workspace.as_ref()).into());
            Project::load(files, roots.project.as_ref(), workspace.clone()).into()
        });
        project.clone()
    }

    fn project_scope(
        &mut self,
        roots: Roots,
        project: &Project,
        dependency_kinds: DependencyKinds,
    ) -> ProjectScope {
        let key = (roots, dependency_kinds);
        if let Some(project_scope) = self.graph.tables.project_scopes.get(&key) {
            return project_scope.clone();
        }
        let locator = Locator {
            files: self.graph.files,
            setup: &self.graph.setup,
            workspace: &project.workspace,
            project: Some(project),
        };
        let project_scope = ProjectScope {
            scope: self.scope(project, locator.external(dependency_kinds)),
            declared: Arc::default(),
        };
        self.graph
            .tables
            .project_scopes
            .insert(key, project_scope.clone());
        project_scope
    }

    fn scope(&mut self, project: &Project, external: Vec<(Name, Located)>) -> ScopeId {
        let workspace = &project.workspace;
        let key = ScopeKey {
            workspace: workspace.root.clone(),
            non_member: project.non_member().map(|capsule| capsule.root.clone()),
            external: (external
                .iter()
                .map(|(name, it)| (name.clone(), location(it))))
            .collect(),
            is_loose: project.is_loose(),
        };
        let new = ScopeId(self.graph.scopes.len() as u32);
        let scope = *self.graph.tables.scopes.entry(key).or_insert(new);
        if scope == new {
            self.graph.tables.nodes.push(Default::default());
            self.graph.scopes.push(Scope {
                workspace: workspace.clone(),
                providers: Vec::new(),
                non_member: project.non_member().cloned(),
                external: external.into_iter().collect(),
                sorted_names: OnceLock::new(),
                is_loose: project.is_loose(),
                roots: Vec::new(),
                whole_capsules: FxHashMap::default(),
            });
            self.add_providers(scope, workspace);
            if let Some(runtime) = workspace.runtime_capsule() {
                self.add_runtime(scope, runtime);
            }
        }
        scope
    }

    fn add_providers(&mut self, scope: ScopeId, workspace: &Workspace) {
        for provider in &workspace.providers {
            let entry_path = provider.entry_path();
            for node in self.whole_capsule(scope, provider) {
                let is_entry = self.graph[node].path == entry_path;
                let scope = &mut self.graph.scopes[scope.0 as usize];
                scope.roots.push(Root::Provider(node));
                scope.providers.extend(is_entry.then_some(node));
            }
        }
    }

    fn add_runtime(&mut self, scope: ScopeId, runtime: &Capsule) {
        if self.graph.purpose == Purpose::Check {
            return;
        }
        let manifest = &runtime.manifest;
        for source in (manifest.build.sfn_sources.iter()).chain(&manifest.build.prelude_entry) {
            let mut gates = manifest.sfn_source_gates.iter();
            let gate = gates.find_map(|(effect, gated)| gated.contains(source).then_some(effect));
            let root = Root::Runtime {
                node: self.node(scope, &runtime.root.join(source), None),
                gate: gate.cloned(),
            };
            self.graph.scopes[scope.0 as usize].roots.push(root);
        }
    }

    fn whole_capsule(&mut self, scope: ScopeId, capsule: &Arc<Capsule>) -> Vec<NodeId> {
        let index = scope.0 as usize;
        if let Some(modules) = self.graph.scopes[index].whole_capsules.get(&capsule.name) {
            return modules.clone();
        }
        let files = sources_below(self.graph.files, &capsule.source_root);
        let modules = Vec::from_iter(files.iter().map(|it| self.node(scope, it, Some(capsule))));
        (self.graph.scopes[index].whole_capsules).insert(capsule.name.clone(), modules.clone());
        modules
    }
}

impl Nearest {
    /// Looks no higher than it must, since each look is one more thing for a warm query to confirm.
    fn find(&mut self, files: &dyn Files, directory: &str, name: &str) -> Option<AbsolutePath> {
        let mut passed = Vec::new();
        let found = path::ancestors(directory).find_map(|ancestor| {
            self.0.get(ancestor).cloned().or_else(|| {
                passed.push(ancestor);
                files
                    .has_file(&path::join(ancestor, name))
                    .then(|| Some(AbsolutePath::of_ancestor(ancestor)))
            })
        });
        let found = found.flatten();
        self.0.extend(
            passed
                .into_iter()
                .map(|it| (AbsolutePath::of_ancestor(it), found.clone())),
        );
        found
    }
}
