//! Modules and the imports between them.

use std::ops::Index;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use sfnd_syntax::{Import, Name};

use crate::binding::Forwarder;
use crate::dependencies::{DependencyKinds, Located};
use crate::indexes::Indexes;
use crate::resolver::Tables;
use crate::{
    AbsolutePath, Capsule, Digest, Fault, FileError, Files, Project, Purpose, Setup, Slug, Source,
    Workspace,
};

pub type Graph<'f> = ModuleGraph<&'f dyn Files>;

/// A graph between two queries. It is [revised](crate::Resolver::revise) before it is used again.
pub type DetachedGraph = ModuleGraph<()>;

pub struct ModuleGraph<F> {
    pub(crate) files: F,
    pub(crate) setup: Setup,
    pub(crate) purpose: Purpose,
    pub(crate) nodes: Vec<Node>,
    pub(crate) scopes: Vec<Scope>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) edge_count: usize,
    pub(crate) tables: Tables,
    pub(crate) indexes: Indexes,
    /// Key: a forwarder on a long trail. Cleared when any module binds its names anew.
    pub(crate) trail_ends: Mutex<FxHashMap<Forwarder, Option<Forwarder>>>,
    /// Each node's place in a breadth-first walk of the file system.
    pub(crate) walk_order: OnceLock<Vec<u32>>,
    /// For each node, whether some other node could have its slug.
    pub(crate) colliding: OnceLock<Vec<bool>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct EntryId(pub(crate) u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(pub(crate) u32);

/// One file, as seen from one [`Scope`].
#[derive(Debug)]
pub struct Node {
    pub path: AbsolutePath,
    /// The capsule whose source root holds it.
    pub capsule: Option<Arc<Capsule>>,
    pub source: Result<Arc<Source>, FileError>,
    /// One for each of the source's imports.
    pub edges: Vec<Edge>,
    /// `None` outside every source root, where the slug depends on the rest of the set.
    pub(crate) slug: Option<Slug>,
    pub scope: ScopeId,
    /// Reached by the name of a capsule that would give it another slug if reached by path.
    pub(crate) by_name: bool,
    pub(crate) link_digest: OnceLock<Digest>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edge {
    Relative(NodeId),
    Capsule(NodeId),
    /// `runtime/…` or a bare name: the compiler supplies it.
    Builtin,
    Broken(Box<BrokenImport>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum BrokenImport {
    /// Neither `STEM.sfn` nor `STEM/mod.sfn` exists.
    NoModule {
        stem: Arc<str>,
        similar: Option<String>,
    },
    UnknownCapsule {
        capsule: Name,
        similar: Option<Name>,
    },
    NotInstalled {
        capsule: Name,
        version: Option<Name>,
    },
    /// A standard capsule, with no toolchain to take it from.
    NoLibrary {
        capsule: Name,
    },
    Private {
        capsule: Name,
    },
    Unusable {
        capsule: Name,
        cause: Arc<Fault>,
    },
}

/// A meaning for each capsule name. Projects that agree on all of them share a scope and its
/// nodes, so a workspace of many capsules is linked once, not once for each.
#[derive(Debug)]
pub struct Scope {
    pub workspace: Arc<Workspace>,
    /// The entry module of each implicit provider.
    pub providers: Vec<NodeId>,
    /// A project that is not a member of the workspace.
    pub(crate) non_member: Option<Arc<Capsule>>,
    /// Declared capsules that are not members.
    pub(crate) external: FxHashMap<Name, Located>,
    /// Of its members and its external capsules, for "did you mean".
    pub(crate) sorted_names: OnceLock<Vec<Name>>,
    /// With no manifest at all, any cached capsule may be imported.
    pub(crate) is_loose: bool,
    /// What every entry of the scope takes whether or not it imports it.
    pub(crate) roots: Vec<Root>,
    /// Every module of each capsule, kept only while the reachability filter is off.
    pub(crate) whole_capsules: FxHashMap<Name, Vec<NodeId>>,
}

/// A module that is there without being imported.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Root {
    Provider(NodeId),
    Package(NodeId),
    Unfiltered(NodeId),
    /// Not in any source set itself, but the capsules that it imports are.
    Runtime {
        node: NodeId,
        gate: Option<Name>,
    },
}

#[derive(Debug)]
pub struct Entry {
    pub node: NodeId,
    pub project: Arc<Project>,
    pub(crate) roots: Vec<Root>,
    pub(crate) dependency_kinds: DependencyKinds,
    pub(crate) declared: Arc<OnceLock<Vec<(Name, Located)>>>,
}

impl<'f> Graph<'f> {
    pub fn files(&self) -> &'f dyn Files {
        self.files
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        (0..).map(NodeId).zip(&self.nodes)
    }

    /// One for each scope from which a file is seen, and each way of reaching it.
    pub fn nodes_at(&self, path: &str) -> impl Iterator<Item = NodeId> {
        let tables = self.tables.nodes.iter().flatten();
        tables.filter_map(move |nodes| nodes.get(path).copied())
    }

    pub fn scope(&self, node: NodeId) -> &Scope {
        &self.scopes[self[node].scope.0 as usize]
    }

    /// The roots of an entry's source set, with every part of the runtime.
    pub fn roots(&self, entry: EntryId) -> impl Iterator<Item = &Root> {
        let entry = &self[entry];
        entry.roots.iter().chain(&self.scope(entry.node).roots)
    }

    /// The nodes that `starts` reach by imports, breadth-first. A start is there only if imported.
    pub fn reachable_from(&self, starts: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let mut queue = Vec::from_iter(starts);
        let start_count = queue.len();
        let mut seen = rustc_hash::FxHashSet::default();
        let mut next = 0;
        while let Some(&node) = queue.get(next) {
            queue.extend(self[node].targets().filter(|target| seen.insert(*target)));
            next += 1;
        }
        queue.split_off(start_count)
    }

    /// For each node, those that import it.
    pub fn importers(&self) -> Vec<Vec<NodeId>> {
        let mut importers = vec![Vec::new(); self.nodes.len()];
        for (id, node) in self.nodes() {
            node.targets()
                .for_each(|target| importers[target.index()].push(id));
        }
        importers
    }
}

impl<F> ModuleGraph<F> {
    /// With `()`, detaches it.
    pub fn with_files<G>(self, files: G) -> ModuleGraph<G> {
        ModuleGraph {
            files,
            setup: self.setup,
            purpose: self.purpose,
            nodes: self.nodes,
            scopes: self.scopes,
            entries: self.entries,
            edge_count: self.edge_count,
            tables: self.tables,
            indexes: self.indexes,
            trail_ends: self.trail_ends,
            walk_order: self.walk_order,
            colliding: self.colliding,
        }
    }

    /// About the bytes held, without the sources and the manifests.
    pub fn weight(&self) -> usize {
        const SLUG_AND_TABLES: usize = 128;
        size_of::<Self>()
            + self.nodes.len() * (size_of::<Node>() + SLUG_AND_TABLES)
            + self.edge_count * size_of::<Edge>()
            + size_of_val(&*self.entries)
            + self.indexes.weight()
    }
}

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    /// What tells it from the other nodes of its scope, in this graph and in any later one.
    pub fn key(&self) -> (&str, bool) {
        (&self.path, self.by_name)
    }

    /// Its slug, if that is the same in every source set.
    pub fn fixed_slug(&self) -> Option<&Slug> {
        self.slug.as_ref()
    }

    pub fn targets(&self) -> impl Iterator<Item = NodeId> {
        self.edges.iter().filter_map(Edge::target)
    }

    pub fn imports(&self) -> impl Iterator<Item = (&Import, &Edge)> {
        let imports = self.source.iter().flat_map(|it| &it.interface().imports);
        imports.zip(&self.edges)
    }

    /// Why its file cannot be used.
    pub fn fault(&self) -> Option<Fault> {
        Some(Fault::unreadable(&self.path, self.source.as_ref().err()?))
    }
}

impl Edge {
    pub fn target(&self) -> Option<NodeId> {
        match self {
            Self::Relative(target) | Self::Capsule(target) => Some(*target),
            Self::Builtin | Self::Broken(_) => None,
        }
    }
}

impl Root {
    pub fn node(&self) -> NodeId {
        match self {
            Self::Provider(node) | Self::Package(node) | Self::Unfiltered(node) => *node,
            Self::Runtime { node, .. } => *node,
        }
    }
}

impl Scope {
    /// The capsule that a name means to every module, whatever that module declares.
    pub(crate) fn capsule(&self, name: &str) -> Option<Located> {
        let non_member = self.non_member.as_ref().filter(|it| it.name == name);
        let member = non_member.or_else(|| self.workspace.by_name.get(name));
        (member.cloned().map(Ok)).or_else(|| self.external.get(name).cloned())
    }

    /// Whether the versions of its capsules were chosen by following manifests.
    pub fn has_external_capsules(&self) -> bool {
        !self.external.is_empty()
    }

    /// The member or project with the deepest source root above a file.
    pub(crate) fn owner(&self, file: &AbsolutePath) -> Option<&Arc<Capsule>> {
        let by_source_root = crate::path::ancestors(file).skip(1).find_map(|directory| {
            let non_member = self
                .non_member
                .as_ref()
                .filter(|it| &*it.source_root == directory);
            non_member.or_else(|| self.workspace.by_source_root.get(directory))
        });
        // The prelude lies beside the runtime's source root.
        let runtime = self.workspace.runtime_capsule();
        by_source_root.or(runtime.filter(|runtime| runtime.own_slug(file).is_some()))
    }
}

impl Index<NodeId> for Graph<'_> {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.index()]
    }
}

impl Index<EntryId> for Graph<'_> {
    type Output = Entry;

    fn index(&self, entry: EntryId) -> &Entry {
        &self.entries[entry.0 as usize]
    }
}
