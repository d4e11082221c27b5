//! Searches among all the modules that one module reaches, which `sfn` keeps in one table.
//!
//! A search walks those modules one by one. Once the graph has an index of names, it starts from
//! the few that have the name instead, and only asks whether they are reached.

use std::cell::OnceCell;
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::indexes::Role;
use crate::{Graph, NodeId, Symbol};

/// With more modules that have a name, one walk is quicker than a search for each.
const MOST_CANDIDATES: usize = 8;

/// The other modules of one module's source set, without the runtime.
pub struct Reach<'g> {
    graph: &'g Graph<'g>,
    module: NodeId,
    load_order: OnceCell<Vec<NodeId>>,
    is_in_cycle: OnceCell<bool>,
}

impl<'g> Reach<'g> {
    pub fn new(graph: &'g Graph<'g>, module: NodeId) -> Self {
        Self {
            graph,
            module,
            load_order: OnceCell::new(),
            is_in_cycle: OnceCell::new(),
        }
    }

    /// In the order in which `sfn` loads their modules.
    pub fn declarations(&self, name: &str) -> Vec<Symbol<'g>> {
        let graph = self.graph;
        let symbol = |&module: &NodeId| {
            Some(Symbol {
                module,
                declaration: graph[module].source.as_ref().ok()?.declaration(name)?,
            })
        };
        if let Some(mut found) = self.candidates(name, &[Role::Declared]) {
            found.retain(|it| symbol(it).is_some() && self.reaches_any([*it]));
            // Only the walk tells the order of several.
            if found.len() < 2 {
                return found.iter().filter_map(symbol).collect();
            }
        }
        self.walk().iter().filter_map(symbol).collect()
    }

    /// Whether any of them [mentions](Graph::mentions) the name.
    pub fn mentions(&self, name: &str) -> bool {
        let mentions = |module| self.graph.mentions(module, name);
        match self.candidates(name, &[Role::Declared, Role::Listed]) {
            Some(found) => self.reaches_any(found.into_iter().filter(|it| mentions(*it))),
            None => self.walk().iter().copied().any(mentions),
        }
    }

    /// Whether any of them imports the module itself.
    pub fn is_in_cycle(&self) -> bool {
        *self.is_in_cycle.get_or_init(|| {
            let importers = self.graph.imports_of(self.module).map(|it| it.0);
            self.reaches_any(importers.filter(|it| *it != self.module))
        })
    }

    /// The other modules, reached or not, that may have a name. `None` unless they are known and few.
    fn candidates(&self, name: &str, roles: &[Role]) -> Option<Vec<NodeId>> {
        let scope = self.graph[self.module].scope;
        let mut found = Vec::new();
        for role in roles {
            let modules = self.graph.may_have_name(scope, name, *role)?;
            found.extend(
                modules
                    .filter(|it| *it != self.module)
                    .take(MOST_CANDIDATES + 1),
            );
        }
        (found.len() <= MOST_CANDIDATES).then_some(found)
    }

    /// Searches from both ends by turns, and so costs no more than twice the smaller side.
    fn reaches_any(&self, modules: impl IntoIterator<Item = NodeId>) -> bool {
        let graph = self.graph;
        let mut backward = Search::new(modules, |it| graph.imports_of(it).map(|it| it.0));
        let mut forward = Search::new(self.starts(), |it| graph[it].targets());
        let mut have_met = !forward.seen.is_disjoint(&backward.seen);
        while !have_met && let Some(importer) = backward.follow_one_edge() {
            have_met = forward.seen.contains(&importer);
            match forward.follow_one_edge() {
                Some(target) => have_met |= backward.seen.contains(&target),
                None => break,
            }
        }
        have_met
    }

    fn starts(&self) -> impl Iterator<Item = NodeId> {
        let providers = &self.graph.scope(self.module).providers;
        [self.module].into_iter().chain(providers.iter().copied())
    }

    fn walk(&self) -> &[NodeId] {
        let order = self.load_order.get_or_init(|| {
            let providers = &self.graph.scope(self.module).providers;
            let mut order = self.graph.reachable_from(self.starts());
            order.retain(|module| !providers.contains(module));
            order.extend(providers);
            order.retain(|module| *module != self.module);
            order
        });
        self.graph.count_searched(order.len());
        order
    }
}

/// A breadth-first search that can stop between any two edges, since a barrel has thousands.
struct Search<F, I> {
    seen: FxHashSet<NodeId>,
    pending: VecDeque<I>,
    neighbours: F,
}

impl<F: Fn(NodeId) -> I, I: Iterator<Item = NodeId>> Search<F, I> {
    fn new(starts: impl IntoIterator<Item = NodeId>, neighbours: F) -> Self {
        let seen = FxHashSet::from_iter(starts);
        Self {
            pending: seen.iter().copied().map(&neighbours).collect(),
            seen,
            neighbours,
        }
    }

    fn follow_one_edge(&mut self) -> Option<NodeId> {
        loop {
            let Some(next) = self.pending.front_mut()?.next() else {
                self.pending.pop_front();
                continue;
            };
            if self.seen.insert(next) {
                self.pending.push_back((self.neighbours)(next));
            }
            return Some(next);
        }
    }
}
