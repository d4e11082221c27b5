//! Top-level names: the file's own, its imports, implicit providers', the runtime's and the
//! language's, in that order.

use std::cell::RefCell;
use std::collections::hash_map;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::ast::{self, ItemKind, Module};
use sfnd_syntax::{Declaration, DeclarationKind};

use super::{Arena, Declared, Flawed, Home, Model};
use crate::{Lookup, Ty, builtins};

/// A top-level name, as the file in hand sees it.
#[derive(Clone, Copy, Debug)]
pub struct Global<'a> {
    pub origin: Origin<'a>,
    /// None where only the name is known.
    pub declared: Option<Declared<'a>>,
    /// The type of the name as an expression.
    pub ty: Ty<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin<'a> {
    /// Declared by the item that starts at this offset.
    Own(u32),
    /// Imported by this name, before any `as`.
    Imported(&'a str),
    Implicit,
    /// Of the runtime, or built in.
    Ambient,
}

pub(super) struct Names<'a> {
    /// What each item declares.
    items: Vec<Option<Declared<'a>>>,
    /// The file's own and imported names, in source order.
    in_order: Vec<&'a str>,
    top_level: FxHashMap<&'a str, (Origin<'a>, Option<Declared<'a>>)>,
    globals: RefCell<FxHashMap<&'a str, Option<&'a Global<'a>>>>,
    /// Keyed by the declaration: one that is found in a context, as a namespace is before a dot.
    contextual: RefCell<FxHashMap<*const Declaration, &'a Global<'a>>>,
    declared: RefCell<FxHashMap<(Home, &'a str), Option<Declared<'a>>>>,
}

impl Global<'_> {
    pub fn is_own(&self) -> bool {
        matches!(self.origin, Origin::Own(_))
    }
}

impl<'a> Names<'a> {
    pub fn new(arena: &'a Arena, module: Module<'a>, home: Home, flawed: Flawed) -> Self {
        let mut names = Names {
            items: Vec::with_capacity(module.items.len()),
            in_order: Vec::new(),
            top_level: FxHashMap::default(),
            globals: RefCell::default(),
            contextual: RefCell::default(),
            declared: RefCell::default(),
        };
        names.top_level.reserve(2 * module.items.len());
        names.globals.get_mut().reserve(2 * module.items.len());
        for item in module.items {
            let declared = item.declaration().map(|it| Declared {
                home,
                declaration: arena.declarations.alloc(it),
            });
            names.items.push(declared);
            if let Some(declared) = declared.filter(|it| it.declaration.is_nameable()) {
                names.declare(
                    declared.name(),
                    Origin::Own(item.span.start),
                    flawed.trusts(declared.declaration).then_some(declared),
                );
            }
        }
        for item in module.items {
            if let ItemKind::Import(import) = item.kind
                && !import.reexport
            {
                for imported in import.names {
                    names.declare(
                        imported.local().name,
                        Origin::Imported(imported.name.name),
                        None,
                    );
                }
            }
        }
        names
    }

    fn declare(&mut self, name: &'a str, origin: Origin<'a>, declared: Option<Declared<'a>>) {
        if let hash_map::Entry::Vacant(vacant) = self.top_level.entry(name) {
            vacant.insert((origin, declared));
            self.in_order.push(name);
        }
    }
}

impl<'a> Model<'a> {
    /// The names that the file declares or imports.
    pub fn top_level_names(&self) -> impl Iterator<Item = &'a str> {
        self.names.in_order.iter().copied()
    }

    /// What a name means outside any local scope.
    #[inline]
    pub fn global(&self, name: &'a str) -> Option<&'a Global<'a>> {
        let known = self.names.globals.borrow().get(name).copied();
        known.unwrap_or_else(|| self.look_up(name))
    }

    /// What `name` means if an import list brings it in. It asks the program about no other name.
    pub fn imported(&self, name: &'a str) -> Option<&'a Global<'a>> {
        match self.names.top_level.get(name)? {
            (Origin::Imported(_), _) => self.global(name),
            _ => None,
        }
    }

    /// A name that stands before a dot, as in `fs.exists`, without being a value.
    pub fn namespace(&self, name: &str) -> Option<&'a Global<'a>> {
        builtins::namespace(name).map(|it| self.contextual(it))
    }

    /// A function that is part of the language, and so can only be called.
    pub fn intrinsic(&self, name: &str) -> Option<&'a Global<'a>> {
        builtins::intrinsic(name).map(|it| self.contextual(it))
    }

    pub(crate) fn imports_looked_up(&self) -> FxHashSet<&'a str> {
        let is_imported = |it: &Global| matches!(it.origin, Origin::Imported(_));
        let globals = self.names.globals.borrow();
        (globals
            .iter()
            .filter(|it| it.1.is_some_and(is_imported))
            .map(|it| *it.0))
        .collect()
    }

    pub(crate) fn declared_by_item(&self, index: usize) -> Option<Declared<'a>> {
        self.names.items[index]
    }

    /// The declaration of a function that is not at the top level.
    pub(crate) fn nested_function(&self, function: &ast::Function<'_>) -> Declared<'a> {
        Declared {
            home: self.this,
            declaration: self.arena.declarations.alloc(Declaration {
                name: function.name.into(),
                kind: DeclarationKind::Function(function.into()),
                decorators: Box::default(),
                exported: false,
                is_incomplete: false,
                is_flawed: false,
            }),
        }
    }

    /// Gives a global of this file the type that its initialiser has.
    pub(crate) fn set_global_type(&self, name: &'a str, ty: Ty<'a>) {
        if let Some(&global) = self.global(name) {
            let typed = self.keep(Global { ty, ..global });
            self.names.globals.borrow_mut().insert(name, Some(typed));
        }
    }

    /// What a name means to the module that wrote it.
    pub fn declared_in(&self, home: Home, name: &'a str) -> Option<Declared<'a>> {
        if let Some(&known) = self.names.declared.borrow().get(&(home, name)) {
            return known;
        }
        let own = self.names.top_level.get(name).filter(|_| home == self.this);
        let declared = own.and_then(|it| it.1);
        let declared =
            (declared.or_else(|| self.provided(home, name))).or_else(|| self.prelude(name));
        self.names
            .declared
            .borrow_mut()
            .insert((home, name), declared);
        declared
    }

    #[cold]
    fn look_up(&self, name: &'a str) -> Option<&'a Global<'a>> {
        let found = match self.names.top_level.get(name) {
            Some(&(origin @ Origin::Imported(original), _)) => {
                // A name of the prelude may be imported, from the runtime or from a module that passes it on.
                let declared = self.provided(self.this, name);
                Some((origin, declared.or_else(|| self.ambient(original)?)))
            }
            Some(&own) => Some(own),
            None => match self.provided(self.this, name) {
                Some(declared) => Some((Origin::Implicit, Some(declared))),
                None => self.ambient(name).map(|it| (Origin::Ambient, it)),
            },
        };
        let global = found.map(|(origin, declared)| self.typed(origin, declared));
        self.names.globals.borrow_mut().insert(name, global);
        global
    }

    fn typed(&self, origin: Origin<'a>, declared: Option<Declared<'a>>) -> &'a Global<'a> {
        self.keep(Global {
            origin,
            declared,
            ty: declared.map_or(Ty::Unknown, |it| self.type_of(it)),
        })
    }

    fn contextual(&self, declaration: &'a Declaration) -> &'a Global<'a> {
        let key = std::ptr::from_ref(declaration);
        if let Some(known) = self.names.contextual.borrow().get(&key) {
            return known;
        }
        let home = Home::Builtin;
        let global = self.typed(Origin::Ambient, Some(Declared { home, declaration }));
        self.names.contextual.borrow_mut().insert(key, global);
        global
    }

    fn provided(&self, home: Home, name: &str) -> Option<Declared<'a>> {
        let Home::Module(module) = home else {
            return None;
        };
        let Lookup::Found(symbol) = self.program.lookup(module, name) else {
            return None;
        };
        if !self.flawed.trusts(symbol.declaration) {
            return None;
        }
        // Imports may lead back to this file, whose declarations must have one identity.
        let own = || {
            self.names
                .top_level
                .get(symbol.declaration.name.as_str())?
                .1
        };
        let is_own = Home::Module(symbol.module) == self.this;
        Some(is_own.then(own).flatten().unwrap_or(symbol.into()))
    }

    /// None if there is no such name, and `Some(None)` if only the name is known.
    fn ambient(&self, name: &str) -> Option<Option<Declared<'a>>> {
        let helper = builtins::helper(name).map(|declaration| Declared {
            home: Home::Builtin,
            declaration,
        });
        // The prelude binds some helpers to variables, which say nothing of their types.
        let says_more = |it: &Declared| helper.is_none() || it.declaration.as_function().is_some();
        let declared = self.prelude(name).filter(says_more).or(helper);
        let exists = declared.is_some()
            || builtins::is_helper(name)
            || (!self.program.has_runtime() && builtins::is_runtime_internal(name));
        exists.then_some(declared)
    }

    fn prelude(&self, name: &str) -> Option<Declared<'a>> {
        let declaration = match self.program.has_runtime() {
            true => self.program.prelude(name),
            false => builtins::stand_in(name),
        }?;
        Some(Declared {
            home: Home::Runtime,
            declaration,
        })
    }
}
