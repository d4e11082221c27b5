//! Which tests may read files or start processes, and so depend on more than their sources.
//!
//! It follows the names that each declaration mentions, so importing one helper from a module does
//! not make a test do all that the module can. It errs towards yes: a mention counts as a call, a
//! type brings all its methods, and an import that leads nowhere may do anything.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_resolve::{Edge, Graph, Meaning, NodeId};
use sfnd_syntax::{DeclarationKind, Name};

use crate::access::{Access, Mentions, scan};

/// The declarations that some tests may run.
pub struct AccessGraph {
    accesses: Vec<Access>,
    users: Vec<Vec<usize>>,
    used: Vec<Vec<usize>>,
    tests: Vec<(NodeId, usize)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Part {
    /// Every declaration of a test file.
    Whole(NodeId),
    /// What runs because the module is linked: its variables' initialisers, and its imports'.
    Start(NodeId),
    Declaration(NodeId, Name),
}

impl AccessGraph {
    pub fn new(
        graph: &Graph,
        tests: impl IntoIterator<Item = NodeId>,
        text_of: impl Fn(&str) -> Option<Arc<String>>,
    ) -> Self {
        let tests = Vec::from_iter(FxHashSet::from_iter(tests).into_iter().zip(0..));
        let mut parts = Vec::from_iter(tests.iter().map(|(test, _)| Part::Whole(*test)));
        let mut places = FxHashMap::from_iter(parts.iter().cloned().zip(0..));
        let (mut accesses, mut users) = (Vec::new(), vec![Vec::new(); parts.len()]);
        let mut scanned = FxHashMap::default();
        while let Some(part) = parts.get(accesses.len()) {
            let (access, used) = match part {
                Part::Whole(module) => (Access::default(), whole(graph, *module)),
                Part::Start(module) => (Access::default(), start(graph, *module)),
                Part::Declaration(module, name) => {
                    let node = &graph[*module];
                    let scan = || text_of(&node.path).map(|text| scan(&text));
                    let all = scanned.entry(*module).or_insert_with(scan).as_mut();
                    match all.and_then(|it| it.remove(name)) {
                        Some(mentions) => follow(graph, *module, mentions),
                        None => (Access::unknown(), Vec::new()),
                    }
                }
            };
            for part in used {
                let place = *places.entry(part.clone()).or_insert_with(|| {
                    parts.push(part);
                    users.push(Vec::new());
                    users.len() - 1
                });
                users[place].push(accesses.len());
            }
            accesses.push(access);
        }
        let mut used = vec![Vec::new(); users.len()];
        for (part, users) in users.iter().enumerate() {
            users.iter().for_each(|it| used[*it].push(part));
        }
        Self {
            accesses,
            users,
            used,
            tests,
        }
    }

    /// Those of all that one of the tests may run.
    pub fn accesses_of(&self, test: NodeId) -> impl Iterator<Item = &Access> {
        let start = self.tests.iter().filter(|it| it.0 == test);
        let mut pending = Vec::from_iter(start.map(|it| it.1));
        let mut reached = FxHashSet::from_iter(pending.iter().copied());
        while let Some(part) = pending.pop() {
            pending.extend(self.used[part].iter().filter(|it| reached.insert(**it)));
        }
        reached.into_iter().map(|it| &self.accesses[it])
    }

    /// The tests that may run a declaration in which `find` finds something, with one such find.
    pub fn tests_reaching<T: Copy>(
        &self,
        find: impl Fn(&Access) -> Option<T>,
    ) -> FxHashMap<NodeId, T> {
        let mut found = Vec::from_iter(self.accesses.iter().map(find));
        let mut pending = Vec::from_iter((0..found.len()).filter(|it| found[*it].is_some()));
        while let Some(part) = pending.pop() {
            for &user in &self.users[part] {
                if found[user].is_none() {
                    found[user] = found[part];
                    pending.push(user);
                }
            }
        }
        let tests = self.tests.iter();
        (tests.filter_map(|&(test, part)| Some((test, found[part]?)))).collect()
    }
}

fn declarations(graph: &Graph, module: NodeId, keep: fn(&DeclarationKind) -> bool) -> Vec<Part> {
    let all = graph[module].source.iter();
    let kept = (all.flat_map(|it| &it.interface().declarations)).filter(|it| keep(&it.kind));
    (kept.map(|it| Part::Declaration(module, it.name.clone()))).collect()
}

fn whole(graph: &Graph, test: NodeId) -> Vec<Part> {
    let mut parts = declarations(graph, test, |_| true);
    let providers = graph.scope(test).providers.iter().copied();
    parts.extend(providers.chain([test]).map(Part::Start));
    parts
}

fn start(graph: &Graph, module: NodeId) -> Vec<Part> {
    let mut parts = declarations(graph, module, |it| matches!(it, DeclarationKind::Global(_)));
    parts.extend(graph[module].targets().map(Part::Start));
    parts
}

fn follow(graph: &Graph, module: NodeId, mentions: Mentions) -> (Access, Vec<Part>) {
    let (mut access, mut used) = (mentions.access, Vec::new());
    for (name, is_called) in &mentions.names {
        match graph.lookup(module, name, &mut |_| {}) {
            Some(Meaning::Declared(symbol)) => match &symbol.declaration.kind {
                DeclarationKind::ExternFunction(_) => {
                    access.add_foreign_call(&symbol.declaration.name)
                }
                _ => used.push(Part::Declaration(
                    symbol.module,
                    symbol.declaration.name.clone(),
                )),
            },
            Some(Meaning::Builtin) => {
                let builtin = graph[module]
                    .imports()
                    .filter(|it| matches!(it.1, Edge::Builtin));
                for (import, _) in builtin {
                    for imported in import.names.iter().filter(|it| it.local() == name) {
                        access.add_foreign_call(&format!("{}_{}", import.specifier, imported.name));
                    }
                }
                access.add_foreign_call(name);
            }
            Some(Meaning::Unknown | Meaning::Circular) => {
                (access.reads_files, access.starts_processes) = (true, true)
            }
            Some(Meaning::Absent { .. }) | None if *is_called => access.add_foreign_call(name),
            Some(Meaning::Absent { .. }) | None => {}
        }
    }
    (access, used)
}
