//! Which `as` gives a name its spelling, on the way from its use to its declaration.

use crate::source::Item;
use crate::{Edge, Graph, NodeId};

impl Graph<'_> {
    /// For a name as a module's own code means it. `None` if it is spelt as it is declared.
    pub fn alias_in_scope(&self, module: NodeId, name: &str) -> Option<NodeId> {
        let (module, item) = self.item_in_scope(module, name, &mut |_| {})?;
        self.first_alias(module, item, name)
    }

    /// The same for a name in an import list.
    pub fn alias_behind(&self, edge: &Edge, name: &str) -> Option<NodeId> {
        let module = edge.target()?;
        self.first_alias(module, self[module].source.as_ref().ok()?.item(name)?, name)
    }

    fn first_alias(&self, mut module: NodeId, mut item: Item, name: &str) -> Option<NodeId> {
        // Re-exports may run in a circle.
        for _ in 0..self.node_count() {
            let (import, index) = match item {
                Item::Declaration(_) => return None,
                Item::ExportAlias(_) => return Some(module),
                Item::Import { import, name } => (import as usize, name as usize),
            };
            let interface = self[module].source.as_ref().ok()?.interface();
            if interface.imports[import].names[index].alias.is_some() {
                return Some(module);
            }
            module = self[module].edges[import].target()?;
            item = self[module].source.as_ref().ok()?.item(name)?;
        }
        None
    }
}
