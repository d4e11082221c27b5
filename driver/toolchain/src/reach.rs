//! Which code the targets reach, and so what is lowered and linked.
//!
//! The names in the plan give a first answer, so that work can start and be grouped. The IR has the
//! last word: each symbol that it names is sought in turn, as are those that `sfn` adds on its own.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::{BuildPlan, DefinitionId, DefinitionKind, Division, ModuleCode, Program};

use crate::context::symbols;
use crate::parts::{Contents, Member, Members};

/// It finds a type by its name, among those that every module has registered.
const READS_REGISTRY: &str = "sfn_resolve_type";
/// The C library has one too, and so a linker keeps the runtime's wherever an object has it.
const INTERPOSED: &str = "sleep";

pub struct Reach<'p> {
    plan: &'p BuildPlan,
    /// By module, for all targets together. It only grows.
    wanted: Vec<Members>,
    is_wanted_whole: Vec<bool>,
    always_runs: Vec<bool>,
    followed: FxHashSet<DefinitionId>,
    numbers: FxHashMap<Rc<str>, Symbol>,
    /// By symbol: its name, and what may define it.
    symbols: Vec<(Rc<str>, Vec<DefinitionId>)>,
    /// The modules whose symbols end so.
    suffixes: FxHashMap<String, Vec<u32>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Symbol(u32);

/// [`Contents`], with the numbers of one [`Reach`].
pub struct Needs {
    pub members: Option<Members>,
    of_symbols: FxHashMap<Symbol, Vec<Symbol>>,
    of_initialisers: Vec<Symbol>,
}

/// What one program is made of, as far as can be told yet.
#[derive(Default)]
pub struct Closure {
    pub used: FxHashSet<u32>,
    /// Those of them of which more must be lowered.
    pub lacking: FxHashSet<u32>,
}

impl<'p> Reach<'p> {
    pub fn new(plan: &'p BuildPlan) -> Self {
        let mut reach = Self {
            plan,
            wanted: vec![Members::new(); plan.code.len()],
            is_wanted_whole: vec![false; plan.code.len()],
            always_runs: plan.code.iter().map(always_runs).collect(),
            followed: FxHashSet::default(),
            numbers: FxHashMap::default(),
            symbols: Vec::new(),
            suffixes: FxHashMap::default(),
        };
        for (module, planned) in (0..).zip(&plan.modules).take(plan.code.len()) {
            let suffix = symbols::suffix(&planned.slug);
            reach.suffixes.entry(suffix).or_default().push(module);
            for id in plan.definitions_of(module) {
                let definition = plan.definition(id);
                let names = match definition.kind {
                    DefinitionKind::Test => Vec::new(),
                    DefinitionKind::Variable => vec![definition.name.clone()],
                    _ => symbols::defined_by(plan, id, &planned.slug),
                };
                for name in names {
                    let symbol = reach.number(&name);
                    reach.symbols[symbol.0 as usize].1.push(id);
                }
            }
        }
        reach
    }

    pub fn wanted(&self, module: u32) -> &Members {
        &self.wanted[module as usize]
    }

    pub fn is_wanted_whole(&self, module: u32) -> bool {
        self.is_wanted_whole[module as usize]
    }

    /// What a program's entry names, and what runs or can fail whether or not it is named.
    pub fn want_program(&mut self, program: &Program) {
        self.want_module(program.entry);
        for &module in program.runtime.iter().chain(&program.modules) {
            if !self.always_runs[module as usize] {
                continue;
            }
            if self.plan.code[module as usize].division == Division::Doubted {
                self.want_module(module);
            }
            let plan = self.plan;
            let with_effect = |it: &DefinitionId| plan.definition(*it).extent.has_effect;
            (plan.definitions_of(module).filter(with_effect)).for_each(|it| self.want(it));
        }
    }

    pub fn want_module(&mut self, module: u32) {
        self.wanted[module as usize].insert(Member::Shared);
        self.plan
            .definitions_of(module)
            .for_each(|it| self.want(it));
    }

    /// With the functions by which `sfn` passes on its imports.
    pub fn want_whole(&mut self, module: u32) {
        self.is_wanted_whole[module as usize] = true;
        self.want_module(module);
    }

    /// Whether it is a symbol that some module could give.
    pub fn knows(&self, name: &str) -> bool {
        let symbol = self.numbers.get(name);
        symbol.is_some_and(|it| !self.symbols[it.0 as usize].1.is_empty())
    }

    pub fn needs(&mut self, contents: Contents) -> Needs {
        let symbols = Vec::from_iter(contents.symbols.iter().map(|it| self.number(it)));
        let of = |numbers: Vec<u32>| {
            Vec::from_iter(
                numbers
                    .iter()
                    .filter_map(|it| symbols.get(*it as usize).copied()),
            )
        };
        let provided = contents.provided.into_iter();
        Needs {
            members: contents.members,
            of_symbols: provided
                .filter_map(|(it, needs)| Some((*symbols.get(it as usize)?, of(needs))))
                .collect(),
            of_initialisers: of(contents.roots),
        }
    }

    /// Follows symbols from a program's entry, its initialisers and `roots`, through the modules that
    /// `lowered` has. What they lack is now wanted.
    pub fn closure<'n>(
        &mut self,
        program: &Program,
        roots: &[&str],
        lowered: impl Fn(u32) -> Option<&'n Needs>,
    ) -> Closure {
        let others = || program.runtime.iter().chain(&program.modules).copied();
        let members = FxHashSet::from_iter(others().chain([program.entry]));
        let mut pending = Vec::from_iter(roots.iter().map(|it| (self.number(it), program.entry)));
        let mut joining = Vec::from_iter(others().filter(|it| self.always_runs[*it as usize]));
        joining.push(program.entry);
        let (mut closure, mut seen) = (Closure::default(), FxHashSet::default());
        let (registry, interposed) = (self.number(READS_REGISTRY), self.number(INTERPOSED));
        loop {
            for module in joining.drain(..).filter(|it| closure.used.insert(*it)) {
                self.wanted[module as usize].insert(Member::Shared);
                let Some(needs) = lowered(module) else {
                    closure.lacking.insert(module);
                    continue;
                };
                let is_open = module == program.entry
                    || self.plan.code[module as usize].division == Division::Doubted;
                let all = needs
                    .of_symbols
                    .keys()
                    .filter(|it| is_open || **it == interposed);
                pending.extend(
                    needs
                        .of_initialisers
                        .iter()
                        .chain(all)
                        .map(|it| (*it, module)),
                );
            }
            let Some((symbol, user)) = pending.pop() else {
                return closure;
            };
            let provides = |module| lowered(module)?.of_symbols.get(&symbol);
            let mut definers = self.symbols[symbol.0 as usize].1.iter().copied();
            let definer = definers.find(|it| members.contains(&it.module));
            let module = match provides(user) {
                Some(_) => Some(user),
                None => definer.map(|it| it.module),
            };
            let module = module.or_else(|| self.by_suffix(symbol, &members));
            let Some(module) = module.filter(|it| seen.insert((symbol, *it))) else {
                continue;
            };
            joining.push(module);
            joining.extend(others().filter(|_| symbol == registry));
            if let Some(needed) = provides(module) {
                pending.extend(
                    needed
                        .iter()
                        .filter(|it| !seen.contains(&(**it, module)))
                        .map(|it| (*it, module)),
                );
                continue;
            }
            // What was lowered and does not give it never will, and the linker says so.
            let had = lowered(module).map(|it| it.members.as_ref());
            match (definer, had) {
                (_, Some(None)) => continue,
                (Some(id), Some(Some(had))) if had.contains(&Member::of(self.plan, id)) => continue,
                (Some(id), _) => self.want(id),
                (None, None) if self.plan.code[module as usize].division == Division::Free => {}
                (None, _) => self.want_whole(module),
            }
            closure.lacking.insert(module);
        }
    }

    /// The module that a symbol of no known definition says it is from.
    fn by_suffix(&self, symbol: Symbol, members: &FxHashSet<u32>) -> Option<u32> {
        let name = &self.symbols[symbol.0 as usize].0;
        let endings = (0..name.len()).filter_map(|at| name.get(at..)?.strip_prefix("__"));
        let mut modules = endings.filter_map(|it| self.suffixes.get(it)).flatten();
        modules.find(|it| members.contains(it)).copied()
    }

    /// With all that it names.
    fn want(&mut self, id: DefinitionId) {
        let plan = self.plan;
        self.wanted[id.module as usize].extend([Member::Shared, Member::of(plan, id)]);
        let mut pending = Vec::from_iter(self.followed.insert(id).then_some(id));
        while let Some(id) = pending.pop() {
            let (definition, names) = (plan.definition(id), &plan.code[id.module as usize].names);
            if !definition.extent.bodies.is_empty() {
                self.wanted[id.module as usize].extend([Member::Shared, Member::of(plan, id)]);
            }
            // The runtime has a variable for each of its functions, of which `sfn` makes nothing.
            let is_inert =
                definition.kind == DefinitionKind::Variable && !definition.extent.has_effect;
            let used = definition
                .signature
                .iter()
                .chain(&definition.body)
                .filter(|_| !is_inert);
            let meanings = used.filter_map(|it| names[*it as usize].meaning);
            pending.extend(meanings.filter(|it| self.followed.insert(*it)));
        }
    }

    fn number(&mut self, name: &str) -> Symbol {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            let (name, symbol) = (Rc::<str>::from(name), Symbol(self.symbols.len() as u32));
            self.symbols.push((name.clone(), Vec::new()));
            self.numbers.insert(name, symbol);
            symbol
        })
    }
}

/// Whether a module may do something in a program that calls none of its functions.
fn always_runs(code: &ModuleCode) -> bool {
    code.division == Division::Doubted || code.definitions.iter().any(|it| it.extent.has_effect)
}
