//! Look-ups against the direction of the imports. Each is built when it is first needed, which in
//! most queries it is not, and from then on follows every change to a node.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;

use crate::{Edge, FileError, Graph, Node, NodeId, ScopeId, Source};

/// Indexing the names costs about as much as searching every module this many times.
const SEARCHES_BEFORE_INDEXING: usize = 4;

/// How a module has a name.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Role {
    Declared,
    /// In an `import` or an `export` statement.
    Listed,
}

#[derive(Default)]
pub(crate) struct Indexes {
    /// A module, one that imports it, and the index of that import.
    importers: OnceLock<BTreeSet<(NodeId, NodeId, u32)>>,
    /// The hash of a name, its role and a scope, and a module in which it has that role.
    mentions: OnceLock<BTreeSet<(u32, NodeId)>>,
    /// How many modules have been searched one by one.
    searched: AtomicUsize,
}

impl Indexes {
    pub fn weight(&self) -> usize {
        const ENTRY: usize = 16;
        let importers = self.importers.get().map_or(0, BTreeSet::len);
        ENTRY * (importers + self.mentions.get().map_or(0, BTreeSet::len))
    }
}

impl Graph<'_> {
    /// Each import of a module, as the importer and the index of its statement.
    pub(crate) fn imports_of(&self, module: NodeId) -> impl Iterator<Item = (NodeId, usize)> {
        let all = || self.nodes().flat_map(|(id, it)| importer_keys(id, it));
        let importers = self.indexes.importers.get_or_init(|| all().collect());
        let range = (module, NodeId(0), 0)..=(module, NodeId(u32::MAX), u32::MAX);
        (importers.range(range)).map(|&(_, importer, import)| (importer, import as usize))
    }

    /// All the modules of a scope that have a name in a role, and now and then another. `None` until
    /// searching without an index has cost more than one would.
    pub(crate) fn may_have_name(
        &self,
        scope: ScopeId,
        name: &str,
        role: Role,
    ) -> Option<impl Iterator<Item = NodeId>> {
        let Indexes {
            mentions, searched, ..
        } = &self.indexes;
        let is_due = searched.load(Relaxed) > SEARCHES_BEFORE_INDEXING * self.nodes.len();
        let all = || self.nodes().flat_map(|(id, it)| mention_keys(id, it));
        let mentions = match is_due {
            true => mentions.get_or_init(|| all().collect()),
            false => mentions.get()?,
        };
        let hash = name_hash(scope, name, role);
        let found = mentions.range((hash, NodeId(0))..=(hash, NodeId(u32::MAX)));
        Some(found.map(|(_, module)| *module))
    }

    pub(crate) fn count_searched(&self, modules: usize) {
        self.indexes.searched.fetch_add(modules, Relaxed);
    }

    /// Returns the source that it had.
    pub(crate) fn set_source(
        &mut self,
        id: NodeId,
        source: Result<Arc<Source>, FileError>,
    ) -> Result<Arc<Source>, FileError> {
        let node = &mut self.nodes[id.index()];
        let Some(mentions) = self.indexes.mentions.get_mut() else {
            return mem::replace(&mut node.source, source);
        };
        mention_keys(id, node).for_each(|key| _ = mentions.remove(&key));
        let old = mem::replace(&mut node.source, source);
        mentions.extend(mention_keys(id, node));
        old
    }

    pub(crate) fn set_edges(&mut self, id: NodeId, edges: Vec<Edge>) {
        let node = &mut self.nodes[id.index()];
        self.edge_count = self.edge_count + edges.len() - node.edges.len();
        let Some(importers) = self.indexes.importers.get_mut() else {
            node.edges = edges;
            return;
        };
        importer_keys(id, node).for_each(|key| _ = importers.remove(&key));
        node.edges = edges;
        importers.extend(importer_keys(id, node));
    }
}

fn importer_keys(id: NodeId, node: &Node) -> impl Iterator<Item = (NodeId, NodeId, u32)> {
    ((0..).zip(&node.edges)).filter_map(move |(import, edge)| Some((edge.target()?, id, import)))
}

fn mention_keys(id: NodeId, node: &Node) -> impl Iterator<Item = (u32, NodeId)> {
    let names = node.source.iter().flat_map(|it| it.mentioned_names());
    names.map(move |(name, role)| (name_hash(node.scope, name, role), id))
}

fn name_hash(scope: ScopeId, name: &str, role: Role) -> u32 {
    FxBuildHasher.hash_one((scope, name, role)) as u32
}
