//! What a name means where nothing binds it. `sfn` lets code use much that it never imports.

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_program::ModuleContext;
use sfnd_resolve::{Graph, NodeId, Prelude};
use sfnd_semantics::{Semantics, builtins};
use sfnd_syntax::{Arena, Declaration, DeclarationKind, Name};

use crate::mentions::Role;
use crate::table::Table;
use crate::{Kind, References, Symbol, asserts, inspection, outline, traces};

/// Serves every module of one graph.
pub struct Linker<'g> {
    pub(crate) graph: &'g Graph<'g>,
    /// The modules that declare each name.
    declaring: FxHashMap<&'g str, Vec<NodeId>>,
}

/// All that a module's [`References`] rest on, beside its text and the prelude's interfaces.
#[derive(Default)]
pub struct Reads {
    /// Their link digests cover what was read of them, but for whether they are damaged. Every
    /// module that the references name is among them.
    pub modules: FxHashSet<NodeId>,
    pub searches: Vec<Search>,
}

/// A name that the module neither declares nor imports, which was sought in all that it reaches.
pub struct Search(Name, Role);

/// The declarations that one module could mean without importing them.
pub(crate) struct Sight<'g> {
    pub linker: &'g Linker<'g>,
    pub module: NodeId,
    pub prelude: Option<&'g Prelude>,
    reads: RefCell<Reads>,
    /// The place in load order of each module that it reaches.
    reached: OnceCell<FxHashMap<NodeId, usize>>,
    /// What it imports, and what those pass on.
    near: OnceCell<FxHashSet<NodeId>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Candidate<'g> {
    pub module: NodeId,
    pub declaration: &'g Declaration,
}

pub(crate) enum Found<'g> {
    Nothing,
    /// In the prelude, and known to the compiler.
    BuiltIn(Candidate<'g>),
    One(Candidate<'g>),
    Two([Candidate<'g>; 2]),
}

impl<'g> Linker<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Self {
        let mut declaring = FxHashMap::<_, Vec<_>>::default();
        for (module, node) in graph.nodes() {
            let declarations = node
                .source
                .iter()
                .flat_map(|it| &it.interface().declarations);
            for declaration in declarations.filter(|it| it.is_nameable()) {
                let modules = declaring.entry(declaration.name.as_str()).or_default();
                if modules.last() != Some(&module) {
                    modules.push(module);
                }
            }
        }
        Self { graph, declaring }
    }

    /// `text` is that of the module.
    pub fn references(
        &self,
        module: NodeId,
        text: &str,
        prelude: Option<&Prelude>,
    ) -> (References, Reads) {
        let sight = Sight::new(self, module, prelude);
        sight.note_read(module);
        let arena = Arena::new();
        let parsed = sfnd_syntax::parse(&arena, text);
        let context = ModuleContext::new(self.graph, module, prelude);
        let types = sfnd_semantics::Arena::default();
        let semantics = Semantics::of(&types, parsed.module, &context);
        let mut references = Table::fill(&sight, &semantics, text);
        references.asserts = asserts::reachable(&sight, &parsed, text, &references);
        references.traces = traces::reachable(&sight, &semantics, &parsed, text, &references);
        references.outline = outline::of(parsed.module, text, &references);
        references.inspection = inspection::of(&semantics, &parsed, text, &references.asserts);
        let mut reads = sight.reads.take();
        reads.modules.extend(context.reads.take().modules);
        (references, reads)
    }

    /// What searches find now: for each, whether the compiler knows it, and its modules.
    pub fn repeat(
        &self,
        module: NodeId,
        prelude: Option<&Prelude>,
        searches: &[Search],
    ) -> Vec<(bool, [Option<NodeId>; 2])> {
        let sight = Sight::new(self, module, prelude);
        let outcome = |Search(name, role): &Search| {
            let found = sight.search(name, *role);
            (matches!(found, Found::BuiltIn(_)), found.modules())
        };
        searches.iter().map(outcome).collect()
    }

    pub(crate) fn declaration(&self, symbol: &Symbol) -> Option<&'g Declaration> {
        let source = self.graph[symbol.module].source.as_ref().ok()?;
        source.declaration(&symbol.name)
    }
}

impl<'g> Sight<'g> {
    fn new(linker: &'g Linker<'g>, module: NodeId, prelude: Option<&'g Prelude>) -> Self {
        Self {
            linker,
            module,
            prelude,
            reads: RefCell::default(),
            reached: OnceCell::new(),
            near: OnceCell::new(),
        }
    }

    pub fn note_read(&self, module: NodeId) {
        self.reads.borrow_mut().modules.insert(module);
    }

    pub fn find(&self, name: &str, role: Role) -> Found<'g> {
        let (found, mut reads) = (self.search(name, role), self.reads.borrow_mut());
        reads.searches.push(Search(name.into(), role));
        reads.modules.extend(found.modules().into_iter().flatten());
        found
    }

    fn search(&self, name: &str, role: Role) -> Found<'g> {
        let fits = |it: &Candidate| match role {
            Role::Callee(_) | Role::Method => it.is_function(),
            Role::Type => kind(it.declaration) == Kind::Type,
            Role::Value | Role::Doubtful => true,
        };
        let declared = self.candidates(name).filter(fits);
        let declared = Vec::from_iter(declared.filter(|it| it.module != self.module));
        let is_reached = |it: &Candidate| self.reached().contains_key(&it.module);
        let mut reached = Vec::from_iter(declared.iter().copied().filter(is_reached));
        reached.sort_by_key(|it| self.reached()[&it.module]);

        let of_runtime = |it: &&Candidate| self.is_runtime(it.module);
        if is_built_in(name) {
            // The runtime's modules call each other by their declarations.
            let is_near = |it: &&Candidate| it.is_function() && self.near().contains(&it.module);
            let meant = reached.iter().filter(of_runtime).find(is_near);
            return meant.map_or(Found::Nothing, |it| Found::One(*it));
        }
        if let Some(it) = declared.iter().find(|it| self.is_prelude(it.module)) {
            return match is_reached(it) {
                true => Found::One(*it),
                false => Found::BuiltIn(*it),
            };
        }
        // Each of these stands for the one symbol of that name.
        let is_global =
            |it: &&Candidate| it.is_extern() || (it.is_function() && self.is_runtime(it.module));
        if let Some(it) = reached.iter().find(is_global) {
            return Found::One(*it);
        }
        let is_in_runtime = self.prelude.is_some_and(|it| it.get(name).is_some());
        reached.retain(|it| !it.is_function() || !(is_in_runtime || role == Role::Method));
        let preferences: [&dyn Fn(&Candidate) -> bool; 3] = [
            &|it| self.is_exported(it),
            &|it| self.is_runtime(it.module),
            &|_| !is_in_runtime,
        ];
        let preferred = preferences.iter().find_map(|is_preferred| {
            let mut chosen = reached.iter().copied().filter(is_preferred);
            Some((chosen.next()?, chosen.next()))
        });
        match preferred {
            Some((only, None)) => Found::One(only),
            Some((first, Some(second))) if role != Role::Doubtful => Found::Two([first, second]),
            _ => Found::Nothing,
        }
    }

    fn candidates(&self, name: &str) -> impl Iterator<Item = Candidate<'g>> {
        let graph = self.linker.graph;
        let modules = self.linker.declaring.get(name).into_iter().flatten();
        modules.filter_map(move |&module| {
            let declaration = graph[module].source.as_ref().ok()?.declaration(name)?;
            Some(Candidate {
                module,
                declaration,
            })
        })
    }

    fn is_exported(&self, candidate: &Candidate) -> bool {
        let source = self.linker.graph[candidate.module].source.iter();
        let mut listed = source.flat_map(|it| &it.interface().exports);
        candidate.declaration.exported || listed.any(|it| it.name == candidate.declaration.name)
    }

    fn is_runtime(&self, module: NodeId) -> bool {
        let capsule = self.linker.graph[module].capsule.as_ref();
        capsule.is_some_and(|it| it.is_runtime()) || self.is_prelude(module)
    }

    fn is_prelude(&self, module: NodeId) -> bool {
        let graph = self.linker.graph;
        let entry = self.prelude.and_then(|it| it.modules.first());
        entry.is_some_and(|(path, _)| *path == graph[module].path)
            && graph[module].scope == graph[self.module].scope
    }

    fn reached(&self) -> &FxHashMap<NodeId, usize> {
        self.reached.get_or_init(|| {
            let graph = self.linker.graph;
            let providers = graph.scope(self.module).providers.iter().copied();
            let reached = graph.reachable_from([self.module].into_iter().chain(providers));
            reached.into_iter().zip(0..).collect()
        })
    }

    fn near(&self) -> &FxHashSet<NodeId> {
        self.near.get_or_init(|| {
            let graph = self.linker.graph;
            let mut pending = Vec::from_iter(graph[self.module].targets());
            let mut near = FxHashSet::default();
            while let Some(module) = pending.pop() {
                if near.insert(module) {
                    let passed_on = graph[module].imports().filter(|it| it.0.reexport);
                    pending.extend(passed_on.filter_map(|it| it.1.target()));
                }
            }
            near
        })
    }
}

impl Found<'_> {
    fn modules(&self) -> [Option<NodeId>; 2] {
        match self {
            Self::Nothing => [None, None],
            Self::BuiltIn(it) | Self::One(it) => [Some(it.module), None],
            Self::Two(both) => both.map(|it| Some(it.module)),
        }
    }
}

impl Candidate<'_> {
    pub fn symbol(&self) -> Symbol {
        Symbol {
            module: self.module,
            name: self.declaration.name.clone(),
        }
    }

    fn is_function(&self) -> bool {
        self.declaration.as_function().is_some()
    }

    fn is_extern(&self) -> bool {
        kind(self.declaration) == Kind::ExternFunction
    }
}

pub(crate) fn is_built_in(name: &str) -> bool {
    builtins::is_helper(name)
        || builtins::intrinsic(name)
            .or(builtins::namespace(name))
            .is_some()
}

pub(crate) fn kind(declaration: &Declaration) -> Kind {
    match declaration.kind {
        DeclarationKind::Function(_) => Kind::Function,
        DeclarationKind::ExternFunction(_) => Kind::ExternFunction,
        DeclarationKind::Global(_) | DeclarationKind::ExternVariable(_) => Kind::Variable,
        DeclarationKind::Test { .. } | DeclarationKind::Hook { .. } => Kind::Test,
        _ => Kind::Type,
    }
}
