//! Which of a module's definitions and imports one process is shown.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use sfnd_protocol::{BuildPlan, ByteRange, DefinitionId, DefinitionKind, ModuleCode};

use super::selection::SUPPLIED;
use super::{Methods, Selection, is_runtime, rewrite};
use crate::parts::{Member, Members};

/// A module's interface is staged in two halves. `sfn` takes a time that grows with the square of
/// the functions and with the types beside them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Half {
    /// With the variables.
    Types,
    Functions,
}

pub struct Excerpt<'p> {
    pub(super) plan: &'p BuildPlan,
    pub(super) module: u32,
    /// The module's own that keep their bodies.
    pub(super) kept: BTreeSet<u32>,
    /// Those, and the ones that do not.
    pub(super) own: BTreeSet<u32>,
    /// Types of its own that, unless they are shown, are said to be imported.
    pub(super) assumed: BTreeSet<u32>,
    pub(super) foreign: FxHashSet<DefinitionId>,
    /// Indices into the module's names.
    pub(super) names: FxHashSet<u32>,
    /// Types are registered in the order of the imports that lead to them.
    pub(super) has_every_import: bool,
    pending: Vec<DefinitionId>,
}

impl Half {
    pub fn of(kind: DefinitionKind) -> Self {
        match kind {
            DefinitionKind::Type | DefinitionKind::Variable => Self::Types,
            _ => Self::Functions,
        }
    }
}

impl<'p> Excerpt<'p> {
    /// No edit of a body changes it.
    pub fn of_interface(plan: &'p BuildPlan, module: u32, half: Half) -> Self {
        let mut excerpt = Self::new(plan, module);
        for id in plan.definitions_of(module) {
            let kind = plan.definition(id).kind;
            if kind != DefinitionKind::Test && Half::of(kind) == half {
                excerpt.show(id);
            }
        }
        while let Some(id) = excerpt.pending.pop() {
            let definition = plan.definition(id);
            // A plain signature is passed on as text.
            let is_plain =
                definition.kind == DefinitionKind::Function && definition.defaults.is_empty();
            for &name in definition
                .extent
                .outer_words
                .iter()
                .filter(|_| id.module == module)
            {
                let meaning = excerpt.code().names[name as usize].meaning;
                let is_own_type = |it: DefinitionId| {
                    it.module == module && plan.definition(it).kind == DefinitionKind::Type
                };
                match meaning.filter(|it| is_plain && is_own_type(*it)) {
                    Some(it) => _ = excerpt.assumed.insert(it.index),
                    None => excerpt.show_name(name),
                }
            }
        }
        excerpt
    }

    /// `selection` and `methods` are those of the whole module.
    pub fn of_part(
        plan: &'p BuildPlan,
        selection: &Selection,
        methods: &Methods,
        members: &Members,
    ) -> Self {
        let module = selection.module;
        let mut excerpt = Self::new(plan, module);
        excerpt.has_every_import = members.contains(&Member::Shared);
        for id in members.iter().flat_map(|it| it.definitions(plan, module)) {
            excerpt.kept.insert(id.index);
            excerpt.show(id);
            let extent = &plan.definition(id).extent;
            extent
                .inner_words
                .iter()
                .for_each(|it| excerpt.show_name(*it));
        }
        let in_sight = (plan.definitions_of(module)).chain(selection.shown.iter().map(|it| it.0));
        for id in in_sight {
            let is_type = plan.definition(id).kind == DefinitionKind::Type;
            if is_pervasive(plan, id) || (is_type && members.contains(&Member::Shared)) {
                excerpt.show(id);
            }
        }
        let mut calls = Vec::from_iter(&excerpt.code().method_calls);
        calls.sort_by_key(|it| it.call.range);
        while let Some(id) = excerpt.pending.pop() {
            let (definition, names) = (plan.definition(id), &plan.code[id.module as usize].names);
            if id.module != module {
                let meanings = definition
                    .signature
                    .iter()
                    .map(|it| names[*it as usize].meaning);
                (meanings.flatten())
                    .filter(|it| selection.type_name(*it).is_some())
                    .for_each(|it| excerpt.show(it));
                continue;
            }
            let extent = &definition.extent;
            extent
                .outer_words
                .iter()
                .for_each(|it| excerpt.show_name(*it));
            if excerpt.kept.contains(&id.index) || extent.bodies.is_empty() {
                let place = |at: u32| calls.partition_point(|it| it.call.range.start < at);
                let within = &calls[place(extent.range.start)..place(extent.range.end)];
                let owners = within.iter().filter_map(|it| methods.owners.get(&*it.name));
                owners.flatten().for_each(|it| excerpt.show(*it));
            }
        }
        excerpt
    }

    /// The runtime's names that it may use.
    pub fn ambient_names(&self) -> impl Iterator<Item = &str> {
        let names = (0..).zip(&self.code().names);
        let shown = names.filter(|(index, it)| it.is_ambient && self.shows_name(*index));
        shown.map(|it| it.1.name.as_str())
    }

    /// Whether it has the definition in which a range lies.
    pub fn holds(&self, range: ByteRange) -> bool {
        let definitions = &self.code().definitions;
        let mut extents = self
            .own
            .iter()
            .map(|it| definitions[*it as usize].extent.range);
        extents.any(|it| (it.start..it.end).contains(&range.start))
    }

    pub fn stubs(&self) -> impl Iterator<Item = DefinitionId> {
        let module = self.module;
        (self.own.difference(&self.kept)).map(move |&index| DefinitionId { module, index })
    }

    /// The names of functions that it is not shown, and whose symbols are not those names.
    pub fn hidden(&self) -> impl Iterator<Item = String> {
        let (plan, code) = (self.plan, self.code());
        code.names.iter().filter_map(move |used| {
            let id = used.meaning.filter(|it| !self.shows(*it))?;
            let definition = plan.definition(id);
            let is_own_symbol =
                is_runtime(&plan.modules[id.module as usize]) && definition.name == used.name;
            (definition.kind == DefinitionKind::Function && !is_own_symbol)
                .then(|| rewrite::given_name(plan, code, used).into_owned())
        })
    }

    pub(super) fn shows(&self, id: DefinitionId) -> bool {
        match id.module == self.module {
            true => self.own.contains(&id.index),
            false => self.foreign.contains(&id),
        }
    }

    pub(super) fn shows_name(&self, name: u32) -> bool {
        let meaning = self.code().names[name as usize].meaning;
        self.names.contains(&name) || meaning.is_some_and(|it| self.shows(it))
    }

    pub(super) fn code(&self) -> &'p ModuleCode {
        &self.plan.code[self.module as usize]
    }

    fn new(plan: &'p BuildPlan, module: u32) -> Self {
        Self {
            plan,
            module,
            kept: BTreeSet::new(),
            own: BTreeSet::new(),
            assumed: BTreeSet::new(),
            foreign: FxHashSet::default(),
            names: FxHashSet::default(),
            has_every_import: false,
            pending: Vec::new(),
        }
    }

    fn show_name(&mut self, name: u32) {
        self.names.insert(name);
        if let Some(id) = self.code().names[name as usize].meaning {
            self.show(id);
        }
    }

    fn show(&mut self, id: DefinitionId) {
        let is_new = match id.module == self.module {
            true => self.own.insert(id.index),
            false => self.foreign.insert(id),
        };
        self.pending.extend(is_new.then_some(id));
    }
}

/// Whether `sfn` may look a definition up for code that does not name it: what its built-ins call or
/// give, and a function that it would take for the symbol of another.
fn is_pervasive(plan: &BuildPlan, id: DefinitionId) -> bool {
    let definition = plan.definition(id);
    match definition.kind {
        DefinitionKind::ExternFunction => true,
        DefinitionKind::Function => definition.name.contains("__"),
        DefinitionKind::Type => {
            let names = &plan.code[id.module as usize].names;
            is_runtime(&plan.modules[id.module as usize])
                || SUPPLIED.contains(&&*definition.name)
                || names
                    .iter()
                    .any(|it| it.is_ambient && it.meaning == Some(id))
        }
        _ => false,
    }
}
