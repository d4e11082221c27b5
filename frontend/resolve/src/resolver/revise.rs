//! Brings a graph up to date with changed sources, at the cost of what they touch.
//!
//! A module that nothing imports any more stays in the graph. That changes no answer, since what
//! a graph says of an entry never depends on what else it holds.

use std::collections::BTreeSet;
use std::mem;
use std::sync::{Arc, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::Name;

use super::Resolver;
use crate::{AbsolutePath, Digest, FileError, Graph, NodeId, Source, path};

/// What has changed of all that was read while imports were followed. Any other change, as to a
/// manifest, needs a new graph.
#[derive(Debug, Default)]
pub struct FileChanges {
    /// Sources that read otherwise, if only because they came or went.
    pub edited: Vec<Arc<str>>,
    /// Paths of sources that were looked for, and have been created or deleted since.
    pub created_or_deleted: Vec<Arc<str>>,
    /// Whether a directory holds other entries. That needs a new graph if
    /// [`keep_unreachable`](crate::Setup::keep_unreachable) is set.
    pub has_new_listing: bool,
}

/// What became of the nodes that were there before.
#[derive(Debug, Default)]
pub struct Revision {
    /// Those with another text.
    pub edited: Vec<NodeId>,
    /// Those whose [link digests](Graph::link_digest) may differ.
    pub relinked: FxHashSet<NodeId>,
    /// All that the changed interfaces mention, or used to.
    pub names: FxHashSet<Name>,
    /// Whether some module imports other modules than it did.
    pub has_new_targets: bool,
}

impl<'f> Resolver<'f> {
    /// As [`finish`](Self::finish), for a graph that was [resumed](Self::resume).
    pub fn revise(mut self, changes: &FileChanges) -> (Graph<'f>, Revision) {
        let mut revision = Revision::default();
        let edited = changes.edited.iter().flat_map(|it| self.graph.nodes_at(it));
        revision.edited = edited.filter(|it| it.index() < self.unread).collect();
        let mut to_link = self.led_elsewhere_by(changes);
        let mut rebound = FxHashSet::default();

        for (&node, old) in revision.edited.iter().zip(self.read(&revision.edited)) {
            let new = &self.graph[node].source;
            if interface_digest(&old) == interface_digest(new) {
                continue;
            }
            revision.relinked.insert(node);
            let names = old.iter().chain(new).flat_map(|it| it.mentioned_names());
            revision.names.extend(names.map(|(name, _)| name.clone()));
            if !matches!((&old, new), (Ok(old), Ok(new)) if old.binds_like(new)) {
                rebound.insert(node);
            }
            if !specifiers(&old).eq(specifiers(new)) {
                to_link.insert(node);
            }
        }
        for node in to_link {
            let edges = self.link(node);
            if edges != self.graph[node].edges {
                let targets = edges.iter().filter_map(|edge| edge.target());
                revision.has_new_targets |= !targets.eq(self.graph[node].targets());
                self.graph.set_edges(node, edges);
                rebound.insert(node);
            }
        }
        let mut graph = self.finish();

        if !rebound.is_empty() {
            let trail_ends = graph.trail_ends.get_mut();
            *trail_ends.unwrap_or_else(PoisonError::into_inner) = Default::default();
            revision
                .relinked
                .extend(graph.with_trails_through(&rebound));
            revision.relinked.extend(rebound);
        }
        for node in &revision.relinked {
            graph.nodes[node.index()].link_digest.take();
        }
        (graph, revision)
    }

    /// The nodes whose imports may lead elsewhere, though they read the same.
    fn led_elsewhere_by(&self, changes: &FileChanges) -> BTreeSet<NodeId> {
        let graph = &self.graph;
        let mut nodes = BTreeSet::new();
        if changes.has_new_listing || !changes.created_or_deleted.is_empty() {
            nodes.clone_from(&graph.tables.searching);
        }
        for path in &changes.created_or_deleted {
            // `a.sfn` hides `a/mod.sfn`.
            for file in AbsolutePath::module_files(path::without_extension(path)) {
                let imports = graph.nodes_at(&file).flat_map(|it| graph.imports_of(it));
                nodes.extend(imports.map(|(importer, _)| importer));
            }
        }
        nodes
    }
}

impl Graph<'_> {
    /// The nodes that import a name whose trail comes to one of these modules. Up to the first
    /// changed module that it meets a trail is as it was, so the new graph shows the old trails too.
    fn with_trails_through(&self, modules: &FxHashSet<NodeId>) -> FxHashSet<NodeId> {
        let mut found = FxHashSet::default();
        let mut seen = FxHashSet::default();
        // For each module, the names that it newly passes on from there. `None` stands for all.
        let mut wave: FxHashMap<_, Option<FxHashSet<&Name>>> =
            modules.iter().map(|module| (*module, None)).collect();
        while !wave.is_empty() {
            for (module, names) in mem::take(&mut wave) {
                let is_passed = |name| names.as_ref().is_none_or(|it| it.contains(name));
                let statements = self.imports_of(module).filter_map(|(importer, import)| {
                    let interface = self[importer].source.as_ref().ok()?.interface();
                    Some((importer, &interface.imports[import].names))
                });
                let own_exports = (self[module].source.iter())
                    .filter(|_| names.is_some())
                    .map(|it| (module, &it.interface().exports));
                for (holder, list) in statements.chain(own_exports) {
                    for listed in list.iter().filter(|it| is_passed(&it.name)) {
                        found.insert(holder);
                        if seen.insert((holder, listed.local())) {
                            let next = wave.entry(holder).or_default().get_or_insert_default();
                            next.insert(listed.local());
                        }
                    }
                }
            }
        }
        found
    }
}

fn interface_digest(source: &Result<Arc<Source>, FileError>) -> Result<Digest, &FileError> {
    source.as_ref().map(|source| source.interface_digest())
}

fn specifiers(source: &Result<Arc<Source>, FileError>) -> impl Iterator<Item = &Name> {
    let imports = source.iter().flat_map(|it| &it.interface().imports);
    imports.map(|import| &import.specifier)
}
