//! What the checker sees of the other modules, with a record of all that it looked at.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashSet;
use sfnd_resolve::{Graph, Meaning, NodeId, Prelude};
use sfnd_semantics::{Lookup, ModuleId, Program, Symbol};
use sfnd_syntax::{Declaration, Name};

pub struct ModuleContext<'a> {
    pub graph: &'a Graph<'a>,
    pub node: NodeId,
    pub prelude: Option<&'a Prelude>,
    reached: OnceCell<Vec<NodeId>>,
    is_in_cycle: OnceCell<bool>,
    pub reads: RefCell<Reads>,
}

#[derive(Default)]
pub struct Reads {
    pub modules: FxHashSet<NodeId>,
    /// Names sought among the declarations of every module reached.
    pub declared: FxHashSet<Name>,
    /// Names sought anywhere in the interface of every module reached.
    pub mentioned: FxHashSet<Name>,
}

impl<'a> ModuleContext<'a> {
    pub fn new(graph: &'a Graph<'a>, node: NodeId, prelude: Option<&'a Prelude>) -> Self {
        Self {
            graph,
            node,
            prelude,
            reached: OnceCell::new(),
            is_in_cycle: OnceCell::new(),
            reads: RefCell::default(),
        }
    }

    pub fn note_read(&self, module: NodeId) {
        self.reads.borrow_mut().modules.insert(module);
    }

    pub fn declaring(&self, name: &str) -> impl Iterator<Item = (NodeId, &'a Declaration)> {
        let graph = self.graph;
        (self.reached().iter()).filter_map(move |&node| {
            Some((node, graph[node].source.as_ref().ok()?.declaration(name)?))
        })
    }

    /// As [`declaring`](Self::declaring), and noted.
    pub fn seek(&self, name: &str) -> Vec<(NodeId, &'a Declaration)> {
        self.reads.borrow_mut().declared.insert(name.into());
        self.declaring(name).collect()
    }

    /// As [`is_mentioned`](Self::is_mentioned), and noted.
    pub fn seek_mention(&self, name: &str) -> bool {
        self.reads.borrow_mut().mentioned.insert(name.into());
        self.is_mentioned(name)
    }

    pub fn is_mentioned(&self, name: &str) -> bool {
        self.reached()
            .iter()
            .any(|node| self.graph.mentions(*node, name))
    }

    /// Whether its own imports lead back to it. Noted along with any name that is mentioned.
    pub fn is_in_cycle(&self) -> bool {
        let imports_it = |node: &NodeId| self.graph[*node].targets().any(|it| it == self.node);
        *(self.is_in_cycle).get_or_init(|| self.reached().iter().any(imports_it))
    }

    /// The other modules of the file's own source set.
    fn reached(&self) -> &[NodeId] {
        self.reached.get_or_init(|| {
            let providers = &self.graph.scope(self.node).providers;
            let mut reached = self
                .graph
                .reachable_from([self.node].into_iter().chain(providers.clone()));
            reached.retain(|node| !providers.contains(node));
            reached.extend(providers);
            reached.retain(|node| *node != self.node);
            reached
        })
    }
}

impl Program for ModuleContext<'_> {
    fn this(&self) -> ModuleId {
        ModuleId(self.node.0)
    }

    fn lookup(&self, module: ModuleId, name: &str) -> Lookup<'_> {
        match self
            .graph
            .lookup(NodeId(module.0), name, &mut |read| self.note_read(read))
        {
            Some(Meaning::Declared(symbol)) => Lookup::Found(Symbol {
                module: ModuleId(symbol.module.0),
                declaration: symbol.declaration,
            }),
            Some(_) => Lookup::Unresolved,
            None => Lookup::Absent,
        }
    }

    fn reachable(&self, name: &str) -> Vec<Symbol<'_>> {
        let symbol = |(node, declaration): (NodeId, _)| Symbol {
            module: ModuleId(node.0),
            declaration,
        };
        self.seek(name).into_iter().map(symbol).collect()
    }

    fn prelude(&self, name: &str) -> Option<&Declaration> {
        Some(self.prelude?.get(name)?.1)
    }

    fn has_runtime(&self) -> bool {
        self.prelude.is_some()
    }
}
