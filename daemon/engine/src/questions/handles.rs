//! Stand-ins for modules, by which a kept result finds them again in a later graph.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use sfnd_resolve::{Graph, Node, NodeId, ScopeId};
use sfnd_syntax::Name;

/// The node of each [`handle`].
#[derive(Default)]
pub struct Handles {
    nodes: FxHashMap<(ScopeId, u64), NodeId>,
    node_count: usize,
}

impl Handles {
    /// Adds the nodes that the graph has gained.
    pub fn extend(&mut self, graph: &Graph) {
        let new = (self.node_count..graph.node_count()).map(|it| NodeId(it as u32));
        (self.nodes).extend(new.map(|id| ((graph[id].scope, handle(&graph[id])), id)));
        self.node_count = graph.node_count();
    }

    pub fn find(&self, scope: ScopeId, handle: u64) -> Option<NodeId> {
        self.nodes.get(&(scope, handle)).copied()
    }

    pub fn weight(&self) -> usize {
        self.nodes.capacity() * size_of::<((ScopeId, u64), NodeId)>()
    }
}

/// Were two alike, a fingerprint would still tell their nodes apart.
pub fn handle(node: &Node) -> u64 {
    FxBuildHasher.hash_one(node.key())
}

/// Which file a node is, and of which capsule.
pub fn place(node: &Node) -> ((&str, bool), Option<&Name>) {
    (node.key(), node.capsule.as_ref().map(|it| &it.name))
}
