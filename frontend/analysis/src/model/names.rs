//! Top-level names: the file's own, its imports, implicit providers' and the runtime's, in that order.

use std::collections::hash_map;
use std::rc::Rc;

use sfnd_syntax::ast::{self, ItemKind, Module};
use sfnd_syntax::{Declaration, DeclarationKind, Signature};

use super::Model;
use crate::{Lookup, ModuleId, Symbol, builtins};

/// A declaration, with the module in which the names inside it are looked up.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    /// None for the runtime.
    pub module: Option<ModuleId>,
    pub declaration: &'a Declaration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin<'a> {
    /// Declared by the item that starts at this offset.
    Own(u32),
    /// Imported by this name, before any `as`.
    Imported(&'a str),
    Implicit,
    Runtime,
}

#[derive(Clone, Copy)]
pub(crate) struct Global<'a> {
    pub origin: Origin<'a>,
    /// None where only the name is known.
    pub declared: Option<Declared<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Entry<'a> {
    /// In an import list, and not yet looked up.
    Import(&'a str),
    Found(Global<'a>),
    Absent,
}

impl<'a> From<Symbol<'a>> for Declared<'a> {
    fn from(symbol: Symbol<'a>) -> Self {
        Declared {
            module: Some(symbol.module),
            declaration: symbol.declaration,
        }
    }
}

impl<'a> Declared<'a> {
    pub fn name(self) -> &'a str {
        &self.declaration.name
    }

    pub fn is_struct(self) -> bool {
        matches!(self.declaration.kind, DeclarationKind::Struct { .. })
    }

    pub fn is_enum(self) -> bool {
        matches!(self.declaration.kind, DeclarationKind::Enum { .. })
    }

    pub fn is_interface(self) -> bool {
        matches!(self.declaration.kind, DeclarationKind::Interface { .. })
    }

    /// The signature of a function that is not extern.
    pub fn defined_function(self) -> Option<&'a Signature> {
        match &self.declaration.kind {
            DeclarationKind::Function(signature) => Some(signature),
            _ => None,
        }
    }
}

impl Global<'_> {
    pub fn is_own(self) -> bool {
        matches!(self.origin, Origin::Own(_))
    }
}

impl<'a> Model<'a> {
    pub(super) fn declare_top_level(&mut self, module: Module<'a>) {
        self.globals.reserve(2 * module.items.len());
        for item in module.items {
            if !matches!(item.kind, ItemKind::Test(_))
                && let (Some(name), Some(declaration)) = (item.name(), item.declaration())
            {
                let global = Global {
                    origin: Origin::Own(item.span.start),
                    declared: Some(self.adopt(declaration)),
                };
                self.declare(name.name, Entry::Found(global));
            }
        }
        for item in module.items {
            if let ItemKind::Import(import) = item.kind
                && !import.reexport
            {
                for imported in import.names {
                    let local = imported.alias.unwrap_or(imported.name);
                    self.declare(local.name, Entry::Import(imported.name.name));
                }
            }
        }
    }

    fn declare(&mut self, name: &'a str, entry: Entry<'a>) {
        if let hash_map::Entry::Vacant(vacant) = self.globals.entry(name) {
            vacant.insert(entry);
            self.top_level.push(name);
        }
    }

    fn adopt(&self, declaration: Declaration) -> Declared<'a> {
        Declared {
            module: Some(self.this),
            declaration: self.declarations.alloc(declaration),
        }
    }

    /// The declaration of a function that is not at the top level.
    pub fn nested_function(&self, function: &ast::Function<'_>) -> Declared<'a> {
        self.adopt(Declaration {
            name: function.name.into(),
            kind: DeclarationKind::Function(function.into()),
            decorators: Box::default(),
            exported: false,
            is_incomplete: false,
        })
    }

    pub fn is_own(&self, declared: Declared<'_>) -> bool {
        declared.module == Some(self.this)
    }

    pub fn top_level_names(&self) -> impl Iterator<Item = &'a str> {
        self.top_level.iter().copied()
    }

    pub fn global(&mut self, name: &'a str) -> Option<Global<'a>> {
        match self.globals.get(name) {
            Some(&Entry::Found(global)) => Some(global),
            Some(Entry::Absent) => None,
            Some(&Entry::Import(original)) => self.look_up(name, Some(original)),
            None => self.look_up(name, None),
        }
    }

    /// What `name` means if an import list brings it in. It asks the program about no other name.
    pub fn imported(&mut self, name: &'a str) -> Option<Global<'a>> {
        match *self.globals.get(name)? {
            Entry::Import(original) => self.look_up(name, Some(original)),
            Entry::Found(global) if matches!(global.origin, Origin::Imported(_)) => Some(global),
            _ => None,
        }
    }

    #[cold]
    fn look_up(&mut self, name: &'a str, imported_as: Option<&'a str>) -> Option<Global<'a>> {
        let declared = self.provided(self.this, name);
        let origin = match (imported_as, declared) {
            (Some(original), _) => Some(Origin::Imported(original)),
            (None, Some(_)) => Some(Origin::Implicit),
            (None, None) => None,
        };
        let global = match origin {
            Some(origin) => Some(Global { origin, declared }),
            None => self.runtime_global(name),
        };
        self.globals
            .insert(name, global.map_or(Entry::Absent, Entry::Found));
        global
    }

    fn provided(&self, module: ModuleId, name: &str) -> Option<Declared<'a>> {
        match self.program.lookup(module, name) {
            Lookup::Found(symbol) => Some(symbol.into()),
            Lookup::Unresolved | Lookup::Absent => None,
        }
    }

    fn runtime_global(&self, name: &str) -> Option<Global<'a>> {
        let declared = self.prelude(name);
        let exists = declared.is_some()
            || builtins::is_helper(name)
            || (!self.program.has_runtime() && builtins::is_runtime_internal(name));
        exists.then_some(Global {
            origin: Origin::Runtime,
            declared,
        })
    }

    pub fn prelude(&self, name: &str) -> Option<Declared<'a>> {
        let declaration = match self.program.has_runtime() {
            true => self.program.prelude(name),
            false => builtins::stand_in(name),
        }?;
        Some(Declared {
            module: None,
            declaration,
        })
    }

    /// What a name in a type means to the module that wrote it.
    pub(super) fn type_name(
        &mut self,
        module: Option<ModuleId>,
        name: &'a str,
    ) -> Option<Declared<'a>> {
        if let Some(&known) = self.foreign.get(&(module, name)) {
            return known;
        }
        let declared = match module {
            Some(module) if module == self.this => self.global(name).and_then(|it| it.declared),
            Some(module) => self.provided(module, name),
            None => None,
        };
        let declared = declared.or_else(|| self.prelude(name));
        self.foreign.insert((module, name), declared);
        declared
    }

    /// Every declaration of `name` among the other modules that `sfn` would load, imported or not.
    /// `sfn` keeps those in one table keyed by bare name, so they decide what it notices and what it links.
    pub fn namesakes(&mut self, name: &'a str) -> Rc<[Declared<'a>]> {
        let (program, this) = (self.program, self.this);
        let reach = || {
            let others = program.reachable(name).into_iter();
            others
                .filter(|it| it.module != this)
                .map(Declared::from)
                .collect()
        };
        self.reachable.entry(name).or_insert_with(reach).clone()
    }

    /// Whether `sfn` could take another declaration for this one.
    pub fn is_ambiguous(&mut self, declared: Declared<'a>) -> bool {
        let own = usize::from(self.is_own(declared) || declared.module.is_none());
        own + self.namesakes(declared.name()).len() > 1
    }
}
