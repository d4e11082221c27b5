//! The definitions that one module is shown, and the name of each.
//!
//! `sfn` finds every name in one flat table. So it is shown what the module means, under the names that
//! the module uses, and the types that those need in turn, under names that nothing else has.

use std::borrow::Cow;
use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::{BuildPlan, DefinitionId, DefinitionKind, ModuleCode, PlannedImport, UsedName};

use super::rewrite::given_name;
use super::{Cut, Excerpt, Half};

/// The compiler supplies these types, unless it is shown others of their names.
pub(super) const SUPPLIED: [&str; 2] = ["Result", "Error"];

pub struct Selection<'p> {
    plan: &'p BuildPlan,
    pub module: u32,
    pub(super) imports: Vec<&'p PlannedImport>,
    /// In order. A function or a constant is here once for each name that the module has for it.
    pub shown: Vec<(DefinitionId, Cow<'p, str>)>,
    /// Of the module's own types and of those that the compiler supplies too.
    type_names: FxHashMap<DefinitionId, Cow<'p, str>>,
    shown_types: FxHashSet<DefinitionId>,
    taken: FxHashSet<Cow<'p, str>>,
}

/// Key: the module. Each is made when it is first wanted.
pub struct Selections<'p> {
    plan: &'p BuildPlan,
    made: Vec<OnceCell<Selection<'p>>>,
}

impl<'p> Selections<'p> {
    pub fn new(plan: &'p BuildPlan) -> Self {
        let made = plan.code.iter().map(|_| OnceCell::new()).collect();
        Self { plan, made }
    }

    pub fn of(&self, module: u32) -> &Selection<'p> {
        self.made[module as usize].get_or_init(|| Selection::of(self.plan, module))
    }
}

impl<'p> Selection<'p> {
    fn of(plan: &'p BuildPlan, module: u32) -> Self {
        let code = &plan.code[module as usize];
        let mut selection = Self {
            plan,
            module,
            imports: plan.modules[module as usize].imports.iter().collect(),
            shown: Vec::new(),
            type_names: FxHashMap::default(),
            shown_types: FxHashSet::default(),
            taken: code
                .names
                .iter()
                .map(|it| it.name.as_str().into())
                .collect(),
        };
        for used in &code.names {
            if let Some(id) = selection.as_type(used) {
                (selection.type_names.entry(id)).or_insert_with(|| given_name(plan, code, used));
            }
        }
        for used in needed(plan, code) {
            match used.meaning {
                _ if selection.as_type(used).is_some() => selection.need_type(used),
                Some(id) if id.module != module && !used.is_built_in => {
                    selection.shown.push((id, given_name(plan, code, used)));
                }
                _ => {}
            }
        }
        let mut followed = 0;
        while let Some(&(id, _)) = selection.shown.get(followed) {
            let names = &plan.code[id.module as usize].names;
            let signature = plan.definition(id).signature.iter();
            signature.for_each(|it| selection.need_type(&names[*it as usize]));
            followed += 1;
        }
        selection.shown.sort_unstable();
        selection
    }

    /// What a part of the module is shown, under the same names.
    pub fn narrowed(&self, excerpt: &Excerpt, cut: &Cut) -> Self {
        let imports = self.imports.iter().copied();
        let shown = self
            .shown
            .iter()
            .filter(|it| excerpt.foreign.contains(&it.0));
        Self {
            imports: Vec::from_iter(imports.filter(|it| cut.specifiers.contains(&*it.specifier))),
            shown: shown.cloned().collect(),
            type_names: self.type_names.clone(),
            shown_types: FxHashSet::default(),
            taken: FxHashSet::default(),
            ..*self
        }
    }

    /// Those that it imports, and then the others that it is shown something of, each once.
    pub(super) fn modules(&self) -> Vec<u32> {
        let mut others = Vec::from_iter(self.shown.iter().map(|(id, _)| id.module));
        others.dedup();
        // The plan numbers its modules in another order for each set of targets.
        others.sort_by_key(|it| &self.plan.modules[*it as usize].slug);
        let mut seen = FxHashSet::default();
        let modules = self.imports.iter().map(|it| it.module).chain(others);
        modules.filter(|it| seen.insert(*it)).collect()
    }

    /// Those that have to be staged first.
    pub fn halves(&self) -> Vec<(u32, Half)> {
        let half = |id: DefinitionId| (id.module, Half::of(self.plan.definition(id).kind));
        self.shown.iter().map(|it| half(it.0)).collect()
    }

    pub fn type_name(&self, id: DefinitionId) -> Option<&str> {
        self.type_names.get(&id).map(|it| &**it)
    }

    fn as_type(&self, used: &UsedName) -> Option<DefinitionId> {
        let is_type = |id: &DefinitionId| self.plan.definition(*id).kind == DefinitionKind::Type;
        used.meaning.filter(is_type)
    }

    fn need_type(&mut self, used: &UsedName) {
        let Some(id) = self
            .as_type(used)
            .filter(|it| !self.shown_types.contains(it))
        else {
            return;
        };
        let declared = self.plan.definition(id).name.as_str();
        if !self.type_names.contains_key(&id) {
            let is_supplied = super::is_runtime(&self.plan.modules[id.module as usize]);
            let name = self.free_name(declared, is_supplied || !SUPPLIED.contains(&declared));
            self.type_names.insert(id, name);
        }
        let name = &self.type_names[&id];
        if id.module != self.module && !(used.is_built_in && name == declared) {
            self.shown_types.insert(id);
            self.shown.push((id, name.clone()));
        }
    }

    fn free_name(&mut self, declared: &'p str, may_keep: bool) -> Cow<'p, str> {
        let mut name = Cow::from(declared);
        let mut number = 0;
        while (number == 0 && !may_keep) || !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{}_sfnd{number}", declared.trim_end_matches('_')).into();
        }
        name
    }
}

/// What its code uses, and each function that it imports, since `sfn` passes those on to its importers.
fn needed<'p>(plan: &BuildPlan, code: &'p ModuleCode) -> impl Iterator<Item = &'p UsedName> {
    let mut is_needed = vec![false; code.names.len()];
    let is_function = |name: &u32| {
        let kind = code.names[*name as usize]
            .meaning
            .map(|it| plan.definition(it).kind);
        !matches!(kind, Some(DefinitionKind::Type | DefinitionKind::Variable))
    };
    let imported = code
        .imports
        .iter()
        .map(|it| &it.name)
        .filter(|it| is_function(it));
    let used = (code.definitions.iter()).flat_map(|it| it.signature.iter().chain(&it.body));
    imported
        .chain(used)
        .for_each(|it| is_needed[*it as usize] = true);
    let names = code.names.iter().zip(is_needed);
    names.filter_map(|(name, is_needed)| is_needed.then_some(name))
}
