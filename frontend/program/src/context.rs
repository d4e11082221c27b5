//! What the checker sees of the other modules, with a record of all that it looked at.

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use sfnd_resolve::{Graph, Meaning, NodeId, Prelude, Reach};
use sfnd_semantics::{Lookup, ModuleId, Program, Symbol};
use sfnd_syntax::{Declaration, Name};

pub struct ModuleContext<'a> {
    pub graph: &'a Graph<'a>,
    pub node: NodeId,
    pub prelude: Option<&'a Prelude>,
    /// What is asked of it directly is not noted.
    pub reach: Reach<'a>,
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
            reach: Reach::new(graph, node),
            reads: RefCell::default(),
        }
    }

    pub fn note_read(&self, module: NodeId) {
        self.reads.borrow_mut().modules.insert(module);
    }

    /// The declarations of a name in every module reached.
    pub fn seek(&self, name: &str) -> Vec<sfnd_resolve::Symbol<'a>> {
        self.reads.borrow_mut().declared.insert(name.into());
        self.reach.declarations(name)
    }

    /// Whether any module reached mentions a name. Whether the file is in a cycle counts as read too.
    pub fn seek_mention(&self, name: &str) -> bool {
        self.reads.borrow_mut().mentioned.insert(name.into());
        self.reach.mentions(name)
    }
}

impl<'a> Program for ModuleContext<'a> {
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

    fn is_imported_directly(&self, name: &str) -> bool {
        self.note_read(self.node);
        self.graph.imports_directly(self.node, name)
    }

    fn reachable(&self, name: &str) -> Vec<Symbol<'_>> {
        let symbol = |symbol: sfnd_resolve::Symbol<'a>| Symbol {
            module: ModuleId(symbol.module.0),
            declaration: symbol.declaration,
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
