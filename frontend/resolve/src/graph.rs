//! Modules and the imports between them.

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use sfnd_syntax::{Import, Name};

use crate::dependencies::{DependencyKinds, Located};
use crate::{
    AbsolutePath, Capsule, Digest, Fault, FileError, Files, Project, Purpose, Setup, Slug, Source,
    Workspace,
};

pub struct Graph<'f> {
    pub(crate) files: &'f dyn Files,
    pub(crate) setup: &'f Setup,
    pub(crate) purpose: Purpose,
    pub(crate) nodes: Vec<Node>,
    pub(crate) scopes: Vec<Scope>,
    pub(crate) entries: Vec<Entry>,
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

#[derive(Debug, Clone)]
pub enum Edge {
    Relative(NodeId),
    Capsule(NodeId),
    /// `runtime/…` or a bare name: the compiler supplies it.
    Builtin,
    Broken(BrokenImport),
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

    /// Covers all that a name look-up reads of one node: its interface and where its imports lead.
    pub fn link_digest(&self, node: NodeId) -> Digest {
        *self[node].link_digest.get_or_init(|| {
            let node = &self[node];
            let interface = node.source.as_ref().map(|source| source.interface_digest());
            let targets = node.edges.iter().map(|edge| match edge {
                Edge::Relative(target) | Edge::Capsule(target) => Ok(self[*target].key()),
                Edge::Builtin => Err(None),
                Edge::Broken(broken) => Err(Some(broken)),
            });
            Digest::of_value(&(node.key(), interface, targets.collect::<Vec<_>>()))
        })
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
