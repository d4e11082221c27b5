//! The first step of every question: from the paths that were named to a graph.

mod detached;
mod find;

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_program::ModuleContext;
use sfnd_protocol::{self as wire, Purpose};
use sfnd_resolve::{
    AbsolutePath, EntryId, Fault, Graph, NodeId, Prelude, Project, Slug, SourceSet, Workspace,
};
use sfnd_syntax::{Arena, Diagnostic};

use super::Context;
use crate::render;
use crate::view::{Stage, View};
pub use detached::DetachedSurvey;
pub use find::Empty;
use find::{Found, find};

pub struct Survey<'a> {
    pub view: &'a View<'a>,
    pub graph: Graph<'a>,
    /// In the order named, with directories expanded.
    pub named: Vec<Result<EntryId, Fault>>,
    node_faults: OnceLock<Vec<OnceLock<Vec<wire::Diagnostic>>>>,
    preludes: Preludes,
}

/// By the runtime's root.
type Preludes = FxHashMap<AbsolutePath, OnceLock<Option<Prelude>>>;

impl<'a> Survey<'a> {
    /// A directory stands for its tests, for its package or for its sources, as the purpose has it.
    pub fn new(context: Context<'a>, purpose: Purpose, paths: &[String], empty: Empty) -> Self {
        let view = context.view;
        let mut resolver = context.resolver(purpose);
        let found = view.in_stage(Stage::Discovery, || find(view, purpose, paths, empty));
        let named = found.into_iter().map(|found| match found? {
            Found::File(file) => Ok(resolver.add_entry(&file)),
            Found::Package(directory) => Ok(resolver.add_package(&directory)),
        });
        let mut survey = Self {
            named: named.collect(),
            graph: view.in_stage(Stage::Linking, || resolver.finish()),
            view,
            node_faults: OnceLock::new(),
            preludes: Preludes::default(),
        };
        survey.note_workspaces();
        survey
    }

    /// Returns whether any of them is now another.
    pub fn reload_preludes(&mut self) -> bool {
        let digests = |survey: &Self| {
            let preludes = survey.projects().map(|it| survey.prelude(&it.workspace));
            Vec::from_iter(preludes.map(|prelude| prelude.map(Prelude::digest)))
        };
        let view = self.view;
        view.in_stage(Stage::Prelude, || {
            let before = digests(self);
            self.preludes.values_mut().for_each(|it| _ = it.take());
            before != digests(self)
        })
    }

    fn note_workspaces(&mut self) {
        let runtimes = self
            .projects()
            .filter_map(|it| it.workspace.runtime.as_ref());
        for root in Vec::from_iter(runtimes.map(|runtime| runtime.root.clone())) {
            self.preludes.entry(root).or_default();
        }
        (self.roots()).for_each(|root| self.view.store.note_workspace(root.as_shared()));
    }

    pub fn entries(&self) -> impl Iterator<Item = EntryId> {
        self.named.iter().flatten().copied()
    }

    pub fn prelude(&self, workspace: &Workspace) -> Option<&Prelude> {
        let prelude = self.preludes.get(&workspace.runtime.as_ref()?.root)?;
        prelude
            .get_or_init(|| Prelude::load(self.view, workspace))
            .as_ref()
    }

    pub fn module_context(&self, node: NodeId) -> ModuleContext<'_> {
        ModuleContext::new(
            &self.graph,
            node,
            self.prelude(&self.graph.scope(node).workspace),
        )
    }

    /// Each once.
    pub fn projects(&self) -> impl Iterator<Item = &Arc<Project>> {
        let mut seen = FxHashSet::default();
        let mut last = std::ptr::null();
        let projects = self.entries().map(|entry| &self.graph[entry].project);
        projects.filter(move |project| {
            let project = Arc::as_ptr(project);
            std::mem::replace(&mut last, project) != project && seen.insert(project)
        })
    }

    /// The workspaces of the entries, and the projects that are in none. Each once.
    pub fn roots(&self) -> impl Iterator<Item = &AbsolutePath> {
        let mut seen = FxHashSet::default();
        let roots = self.projects().filter_map(|project| project.outer_root());
        roots.filter(move |root| seen.insert(*root))
    }

    /// Paths that lead nowhere, then what is wrong with the projects of the others. Each once.
    pub fn setup_faults(&self) -> Vec<Fault> {
        let not_found = self.named.iter().filter_map(|named| named.as_ref().err());
        let of_projects: Vec<_> = self
            .projects()
            .flat_map(|project| project.faults())
            .collect();
        // A broken manifest is a warning to its neighbours, and that need not be said twice.
        let errors = of_projects.iter().filter(|fault| fault.is_error());
        let broken: FxHashSet<_> = errors.map(|it| (&it.path, it.diagnostic.code)).collect();
        let of_projects = (of_projects.iter().copied())
            .filter(|it| it.is_error() || !broken.contains(&(&it.path, it.diagnostic.code)));
        let mut seen = FxHashSet::default();
        not_found
            .chain(of_projects)
            .filter(|fault| seen.insert(*fault))
            .cloned()
            .collect()
    }

    /// The newest that any entry has, for questions that judge a module apart from its entries.
    pub fn dialect(&self) -> sfnd_resolve::Dialect {
        self.projects()
            .map(|it| it.dialect)
            .max()
            .unwrap_or_default()
    }

    /// Why a module cannot be read, or the syntax errors that may have cut its interface short.
    pub fn read_errors(&self, node: NodeId) -> Vec<Diagnostic> {
        let node = &self.graph[node];
        let is_damaged = node.source.as_ref().is_ok_and(|source| source.is_damaged());
        match is_damaged.then(|| self.view.text(&node.path)).flatten() {
            Some(text) => {
                let arena = Arena::new();
                let parsed = sfnd_syntax::parse(&arena, &text);
                sfnd_profile::syntax::diagnostics(&text, &parsed, self.dialect())
            }
            None => Vec::from_iter(node.fault().map(|fault| *fault.diagnostic)),
        }
    }

    /// A module's read errors, and which of its imports name no module.
    pub fn node_faults(&self, node: NodeId) -> &[wire::Diagnostic] {
        let for_each_node = || self.graph.nodes().map(|_| OnceLock::new()).collect();
        self.node_faults.get_or_init(for_each_node)[node.index()].get_or_init(|| {
            let broken = self
                .graph
                .broken_imports(node)
                .map(|fault| fault.diagnostic);
            match Vec::from_iter(self.read_errors(node).into_iter().chain(broken)) {
                none if none.is_empty() => Vec::new(),
                some => render::in_file(self.view, &self.graph[node].path, some),
            }
        })
    }

    /// What stands in the way of one entry's source set, other than its own import statements.
    pub fn set_faults(&self, entry: EntryId, set: &SourceSet) -> Vec<wire::Diagnostic> {
        let graph = &self.graph;
        let faults = (graph[entry].project.faults().cloned())
            .chain(graph.provider_clashes(graph.scope(graph[entry].node)))
            .chain(graph.slug_collisions(set));
        let mut diagnostics = render::faults(self.view, faults);
        let runtime = set
            .runtime
            .iter()
            .filter(|node| graph[**node].source.is_err());
        for &node in set.modules.iter().chain(runtime) {
            diagnostics.extend_from_slice(self.node_faults(node));
        }
        diagnostics
    }

    /// Every fault of the set-up and of the modules that were reached. Each once.
    pub fn all_faults(&self) -> Vec<wire::Diagnostic> {
        let mut seen = FxHashSet::default();
        let of_nodes = self
            .graph
            .nodes()
            .flat_map(|(node, _)| self.node_faults(node));
        let mut diagnostics = render::faults(self.view, self.setup_faults());
        diagnostics.extend(
            of_nodes
                .filter(|diagnostic| seen.insert(*diagnostic))
                .cloned(),
        );
        diagnostics
    }

    pub fn module(&self, node: NodeId, slug: Slug) -> wire::Module {
        wire::Module {
            slug: slug.to_string(),
            path: self.graph[node].path.to_string(),
        }
    }

    /// Stands in for a path that led nowhere.
    pub fn missing_module(&self, fault: &Fault) -> (wire::Module, Vec<wire::Diagnostic>) {
        let module = wire::Module {
            slug: String::new(),
            path: fault.path.to_string(),
        };
        (module, render::faults(self.view, [fault.clone()]))
    }
}
