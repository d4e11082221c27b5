//! The parts that one program reaches.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use sfnd_resolve::{Digest, EntryId, NodeId, Prelude, Root, SourceSet};
use sfnd_syntax::Name;

use crate::graph::Condition;
use crate::{Part, PartGraph, PartKind, Use};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// What the entry's own code, the initialisers and the runtime lead to.
    Reached,
    /// All the code in the source set.
    SourceSet,
}

pub struct Footprint<'p> {
    /// Nearest first.
    parts: Vec<&'p Part>,
    /// Of the order in which the reached variables get their values.
    order: Digest,
    /// Of the runtime's names, and of what is wrong with the source set as a whole.
    setting: Digest,
}

#[derive(Debug)]
pub enum Difference<'p> {
    /// It is new, or not as it was.
    Reaches(&'p Part),
    /// A part of the earlier footprint.
    NoLongerReaches(&'p Part),
    OrderOfInitialisers,
    Setting,
}

struct Walk<'p> {
    graph: &'p PartGraph<'p>,
    is_linked: Vec<bool>,
    /// For each vertex, how many halves of it are reached.
    halves: Vec<u8>,
    pending: VecDeque<u32>,
    parts: Vec<&'p Part>,
}

const WHOLLY: u8 = 2;

impl PartGraph<'_> {
    /// `set` and `prelude` are the entry's.
    pub fn footprint(
        &self,
        entry: EntryId,
        set: &SourceSet,
        prelude: Option<&Prelude>,
        extent: Extent,
    ) -> Footprint<'_> {
        let (graph, start) = (self.graph, self.graph[entry].node);
        let linked = [&start].into_iter().chain(&set.runtime).chain(&set.modules);
        let mut walk = Walk {
            graph: self,
            is_linked: vec![false; graph.node_count()],
            halves: vec![0; self.edges.len()],
            pending: VecDeque::new(),
            parts: Vec::new(),
        };
        (linked.clone()).for_each(|it| walk.is_linked[it.index()] = true);
        walk.reach_whole(start);
        for &node in linked.clone() {
            let module = &self.modules[node.index()];
            module.roots.iter().for_each(|it| walk.reach(*it));
            for (call, name) in &module.uncertain_calls {
                if walk.linked_methods(name) > 1 {
                    walk.reach(*call);
                }
            }
            if extent == Extent::SourceSet {
                walk.reach_whole(node);
            }
        }
        walk.reach_runtime(entry);

        let variables = linked.flat_map(|it| &self.modules[it.index()].initialised);
        let variables = variables.filter(|it| walk.has_reached(**it));
        let order = Vec::from_iter(variables.map(|it| self.parts[*it as usize].digest));
        let faults =
            graph.slug_collisions(set).len() + graph.provider_clashes(graph.scope(start)).len();
        Footprint {
            parts: walk.parts,
            order: Digest::of_value(&order),
            setting: Digest::of_value(&(prelude.map(Prelude::digest), faults)),
        }
    }
}

impl Walk<'_> {
    /// Generated code may call any function of the runtime. The exception is `sfn`'s own: it links
    /// the sources behind a gate only for a program that has the gate's effect.
    fn reach_runtime(&mut self, entry: EntryId) {
        let (graph, mut count) = (self.graph, usize::MAX);
        while std::mem::replace(&mut count, self.parts.len()) != count {
            for root in graph.graph.roots(entry) {
                let Root::Runtime { node, gate } = root else {
                    continue;
                };
                let is_open = |gate: &Name| {
                    let effect = graph.uses.get(&Use::Effect(gate.clone()));
                    effect.is_some_and(|it| self.has_reached(*it))
                };
                if gate.as_ref().is_none_or(is_open) {
                    self.reach_whole(*node);
                }
            }
        }
    }

    fn reach_whole(&mut self, module: NodeId) {
        if let Some(whole) = self.graph.modules[module.index()].whole {
            self.reach(whole);
        }
    }

    fn reach(&mut self, start: u32) {
        self.add(start, WHOLLY);
        while let Some(vertex) = self.pending.pop_front() {
            self.parts.extend(self.graph.parts.get(vertex as usize));
            for &(target, condition) in &self.graph.edges[vertex as usize] {
                match condition {
                    Condition::Half => self.add(target, 1),
                    Condition::IfLinked if !self.is_linked(target) => {}
                    _ => self.add(target, WHOLLY),
                }
            }
        }
    }

    fn add(&mut self, vertex: u32, halves: u8) {
        if !self.has_reached(vertex) {
            self.halves[vertex as usize] += halves;
            if self.has_reached(vertex) {
                self.pending.push_back(vertex);
            }
        }
    }

    fn has_reached(&self, vertex: u32) -> bool {
        self.halves[vertex as usize] >= WHOLLY
    }

    fn is_linked(&self, part: u32) -> bool {
        self.is_linked[self.graph.parts[part as usize].module.index()]
    }

    fn linked_methods(&self, name: &Name) -> usize {
        let vertex = self.graph.uses.get(&Use::MethodOfAnyType(name.clone()));
        let methods = vertex
            .iter()
            .flat_map(|it| &self.graph.edges[**it as usize]);
        methods.filter(|it| self.is_linked(it.0)).count()
    }
}

impl<'p> Footprint<'p> {
    /// Equal for equal footprints, in any graph that one build of sfnd makes.
    pub fn digest(&self) -> Digest {
        // A sum, since the order in which parts are met says nothing.
        let mut sum = [0u128; 2];
        for part in &self.parts {
            for (total, half) in sum.iter_mut().zip(part.digest.0.as_chunks().0) {
                *total = total.wrapping_add(u128::from_le_bytes(*half));
            }
        }
        Digest::of_value(&(sum, self.order, self.setting))
    }

    /// The one that explains most: an error, else the nearest declaration. `None` if they are equal.
    pub fn difference(&self, earlier: &Self) -> Option<Difference<'p>> {
        if self.digest() == earlier.digest() {
            return None;
        }
        let only_in = |one: &Self, other: &Self| {
            let others = FxHashSet::from_iter(other.parts.iter().map(|it| it.digest));
            let parts = one.parts.iter().filter(|it| !others.contains(&it.digest));
            (parts.copied()).min_by_key(|it| (it.kind != PartKind::Errors, it.name.is_empty()))
        };
        let difference = (only_in(self, earlier).map(Difference::Reaches))
            .or_else(|| only_in(earlier, self).map(Difference::NoLongerReaches));
        Some(difference.unwrap_or(match self.order == earlier.order {
            true => Difference::Setting,
            false => Difference::OrderOfInitialisers,
        }))
    }
}
