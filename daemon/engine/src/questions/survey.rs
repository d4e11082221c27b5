//! The first step of every question: from the paths that were named to a graph.

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_program::ModuleContext;
use sfnd_protocol::{self as wire, Purpose};
use sfnd_resolve::{
    AbsolutePath, Discovered, EntryId, Fault, FileError, Graph, NodeId, Prelude, Project, Slug,
    SourceSet, Wanted, Workspace, discover,
};
use sfnd_syntax::{Arena, Diagnostic};

use super::Context;
use crate::host::portable;
use crate::render;
use crate::view::View;

pub struct Survey<'a> {
    pub view: &'a View<'a>,
    pub graph: Graph<'a>,
    /// In the order named, with directories expanded.
    pub named: Vec<Result<EntryId, Fault>>,
    node_faults: Vec<OnceLock<Vec<wire::Diagnostic>>>,
    /// By the runtime's root.
    preludes: FxHashMap<AbsolutePath, OnceLock<Option<Prelude>>>,
}

/// What to make of a directory that holds no file of the kind wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Empty {
    IsFine,
    IsAFault,
}

impl<'a> Survey<'a> {
    /// A directory stands for its tests, for its package or for its sources, as the purpose has it.
    pub fn new(context: Context<'a>, purpose: Purpose, paths: &[String], empty: Empty) -> Self {
        let view = context.view;
        let wanted = if purpose == Purpose::Test {
            Wanted::Tests
        } else {
            Wanted::Sources
        };
        let mut resolver = context.resolver(purpose);
        let mut named = Vec::with_capacity(paths.len());
        for path in paths {
            match discover(view, &portable(path), wanted) {
                Discovered::Directory { path, .. } if purpose == Purpose::Build => {
                    named.push(Ok(resolver.add_package(&path)));
                }
                Discovered::Directory { path, files } if files.is_empty() => {
                    let fault = Fault::unreadable(&path, &FileError::NoSources);
                    named.extend((empty == Empty::IsAFault).then_some(Err(fault)));
                }
                found => {
                    let files = found.into_files().into_iter();
                    named.extend(files.map(|file| file.map(|file| resolver.add_entry(&file))));
                }
            }
        }
        let graph = resolver.finish();
        let node_faults = graph.nodes().map(|_| OnceLock::new()).collect();
        let workspaces = named
            .iter()
            .flatten()
            .map(|entry| &graph[*entry].project.workspace);
        let runtimes = workspaces.filter_map(|workspace| workspace.runtime.as_ref());
        let preludes = runtimes
            .map(|runtime| (runtime.root.clone(), OnceLock::new()))
            .collect();
        let survey = Self {
            preludes,
            view,
            graph,
            named,
            node_faults,
        };
        survey
            .roots()
            .for_each(|root| view.store.note_workspace(root.as_shared()));
        survey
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
        let projects = self.entries().map(|entry| &self.graph[entry].project);
        projects.filter(move |project| seen.insert(Arc::as_ptr(project)))
    }

    /// The workspaces of the entries, and the projects that are in none. Each once.
    pub fn roots(&self) -> impl Iterator<Item = &AbsolutePath> {
        let mut seen = FxHashSet::default();
        let roots = self.projects().filter_map(|project| project.outer_root());
        roots.filter(move |root| seen.insert(*root))
    }

    /// Paths that lead nowhere, then what is wrong with the projects of the others. Each once.
    pub fn setup_faults(&self) -> Vec<Fault> {
        let unfound = self.named.iter().filter_map(|named| named.as_ref().err());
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
        unfound
            .chain(of_projects)
            .filter(|fault| seen.insert(*fault))
            .cloned()
            .collect()
    }

    /// Why a module cannot be read, or the syntax errors that may have cut its interface short.
    pub fn damage(&self, node: NodeId) -> Vec<Diagnostic> {
        let node = &self.graph[node];
        let is_damaged = node.source.as_ref().is_ok_and(|source| source.is_damaged());
        match is_damaged.then(|| self.view.text(&node.path)).flatten() {
            Some(text) => {
                sfnd_profile::syntax::diagnostics(&text, &sfnd_syntax::parse(&Arena::new(), &text))
            }
            None => Vec::from_iter(node.fault().map(|fault| *fault.diagnostic)),
        }
    }

    /// A module's damage, and which of its imports name no module.
    pub fn node_faults(&self, node: NodeId) -> &[wire::Diagnostic] {
        self.node_faults[node.index()].get_or_init(|| {
            let broken = self
                .graph
                .broken_imports(node)
                .map(|fault| fault.diagnostic);
            match Vec::from_iter(self.damage(node).into_iter().chain(broken)) {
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
    pub fn unfound(&self, fault: &Fault) -> (wire::Module, Vec<wire::Diagnostic>) {
        let module = wire::Module {
            slug: String::new(),
            path: fault.path.to_string(),
        };
        (module, render::faults(self.view, [fault.clone()]))
    }
}
