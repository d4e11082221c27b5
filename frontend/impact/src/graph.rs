//! Joins the parts of many modules by what they use.

use rustc_hash::FxHashMap;
use sfnd_references::Symbol;
use sfnd_resolve::{Graph, NodeId};
use sfnd_syntax::Name;

use crate::{Initialiser, Part, PartKind, ScannedModule, Use};

/// A vertex is a part or, after all of those, a [`Use`] that leads on to parts.
pub struct PartGraph<'g> {
    pub(crate) graph: &'g Graph<'g>,
    pub(crate) parts: Vec<Part>,
    /// By vertex.
    pub(crate) edges: Vec<Vec<(u32, Condition)>>,
    pub(crate) uses: FxHashMap<Use, u32>,
    /// By node. One that was not scanned has none.
    pub(crate) modules: Vec<Module>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Condition {
    Always,
    /// The part's module is in the source set.
    IfLinked,
    /// A method has two such edges, from its struct and from its name, and needs both.
    Half,
}

#[derive(Default, Clone)]
pub(crate) struct Module {
    /// Leads to each of its declarations.
    pub whole: Option<u32>,
    /// What counts in every program that it is linked into.
    pub roots: Vec<u32>,
    /// The variables that get their values when the program starts, in that order.
    pub initialised: Vec<u32>,
    pub uncertain_calls: Vec<(u32, Name)>,
}

impl<'g> PartGraph<'g> {
    /// `scanned` must hold every module that the entries of interest reach.
    pub fn new(graph: &'g Graph<'g>, scanned: Vec<ScannedModule>) -> Self {
        let count = scanned.iter().map(|it| it.parts.len()).sum();
        let mut this = Self {
            graph,
            parts: Vec::with_capacity(count),
            edges: vec![Vec::new(); count],
            uses: FxHashMap::default(),
            modules: vec![Module::default(); graph.node_count()],
        };
        scanned.into_iter().for_each(|it| this.add(it));
        for vertex in 0..count {
            let uses = std::mem::take(&mut this.parts[vertex].uses);
            for used in uses {
                let target = match used {
                    Use::Effect(_) => Some(this.vertex(used)),
                    _ => this.uses.get(&used).copied(),
                };
                this.edges[vertex].extend(target.map(|it| (it, Condition::Always)));
            }
        }
        this
    }

    fn add(&mut self, scanned: ScannedModule) {
        let ScannedModule { node, parts, .. } = scanned;
        let first = self.parts.len() as u32;
        let find = |kind| Some(first + parts.iter().rposition(|it| it.kind == kind)? as u32);
        let (context, whole) = (find(PartKind::Context), find(PartKind::Whole));
        let always = |vertex: Option<u32>| vertex.map(|it| (it, Condition::Always));
        let mut module = Module {
            whole,
            ..Module::default()
        };
        for (vertex, part) in (first..).zip(&parts) {
            match &part.kind {
                PartKind::Whole | PartKind::Context => continue,
                PartKind::UncertainCall(name) => {
                    module.uncertain_calls.push((vertex, name.clone()))
                }
                PartKind::Linkage => module.roots.push(vertex),
                // Text that does not parse may declare and call anything.
                PartKind::Errors => {
                    module.roots.push(vertex);
                    self.edges[vertex as usize].extend(always(whole));
                }
                PartKind::Variable(Initialiser::Pure) => module.initialised.push(vertex),
                PartKind::Variable(Initialiser::Effectful) => {
                    module.initialised.push(vertex);
                    module.roots.push(vertex);
                }
                _ => {}
            }
            if !part.name.is_empty() {
                self.edges[vertex as usize].extend(always(context));
                self.offer(node, vertex, part, scanned.is_runtime);
            }
            if let Some(whole) = whole {
                self.edges[whole as usize].push((vertex, Condition::Always));
            }
        }
        self.modules[node.index()] = module;
        self.parts.extend(parts);
    }

    /// Makes each use that may mean a declaration lead to it.
    fn offer(&mut self, module: NodeId, vertex: u32, part: &Part, is_runtime: bool) {
        let symbol = |name: &Name| Symbol {
            module,
            name: name.clone(),
        };
        let mut offer = |used, condition| {
            let from = self.vertex(used);
            self.edges[from as usize].push((vertex, condition));
        };
        let linked_name = match &part.kind {
            PartKind::Method { owner, name } => {
                offer(Use::Method(symbol(owner), name.clone()), Condition::Always);
                offer(Use::MethodOfAnyType(name.clone()), Condition::IfLinked);
                offer(Use::MethodOfReachedTypes(name.clone()), Condition::Half);
                offer(Use::Declaration(symbol(owner)), Condition::Half);
                format!("{owner}{name}").into()
            }
            kind => {
                offer(Use::Declaration(symbol(&part.name)), Condition::Always);
                match kind {
                    PartKind::Type => return offer(Use::TypeRegistry, Condition::IfLinked),
                    PartKind::Extern => return,
                    _ => part.name.clone(),
                }
            }
        };
        let symbol = match is_runtime || linked_name.contains("__") {
            true => linked_name,
            false => format!("{linked_name}__").into(),
        };
        offer(Use::LinkedSymbol(symbol), Condition::IfLinked);
    }

    fn vertex(&mut self, used: Use) -> u32 {
        *self.uses.entry(used).or_insert_with(|| {
            self.edges.push(Vec::new());
            self.edges.len() as u32 - 1
        })
    }
}
