//! Which types hold tasks or channels, and which functions make new ones.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::ast::{Block, Expr, ExprKind, Function, ItemKind, Module, StmtKind};
use sfnd_syntax::{Declaration, Type};

use super::{Gives, Held, Tracker};
use crate::model::{Declared, Kind, List, Nominal, Space, Ty};
use crate::scope::Scope;

/// How many structs are looked into for one type, and how many calls are followed from one function.
const MAX_REACH: usize = 64;

/// A function, with the name of its struct if it is a method.
type Key<'a> = (&'a str, &'a str);

pub(super) struct Handles<'a> {
    bodies: FxHashMap<Key<'a>, &'a Function<'a>>,
    freshness: FxHashMap<Key<'a>, bool>,
    /// Whether a struct with these type arguments holds a task, and a channel.
    contents: FxHashMap<(*const Declaration, List), (bool, bool)>,
    fields: FxHashMap<*const Declaration, Rc<[&'a str]>>,
    depth: usize,
}

impl<'a> Handles<'a> {
    pub fn new(module: Module<'a>) -> Self {
        let mut bodies = FxHashMap::default();
        for item in module.items {
            match item.kind {
                ItemKind::Function(function) => {
                    bodies.extend([(("", function.name.name), function)])
                }
                ItemKind::Struct(it) => bodies.extend(
                    it.methods
                        .iter()
                        .map(|method| ((it.name.name, method.name.name), method)),
                ),
                _ => {}
            }
        }
        Handles {
            bodies,
            freshness: FxHashMap::default(),
            contents: FxHashMap::default(),
            fields: FxHashMap::default(),
            depth: 0,
        }
    }

    pub fn declare_nested(&mut self, function: &'a Function<'a>) {
        let key = ("", function.name.name);
        self.bodies.insert(key, function);
        self.freshness.remove(&key);
    }

    /// One field for each type that is written in a struct, which tells all that it can hold.
    fn fields_of_each_type(&mut self, owner: Declared<'a>) -> Rc<[&'a str]> {
        let fields = self.fields.entry(owner.declaration).or_insert_with(|| {
            let mut seen = FxHashSet::default();
            let distinct = owner.fields(Space::All).filter(|it| seen.insert(&it.ty));
            distinct.map(|it| it.name.as_str()).collect()
        });
        fields.clone()
    }

    /// Whether a function of this file always returns a handle that it has just made.
    fn is_fresh(&mut self, key: Key<'a>) -> bool {
        if let Some(&known) = self.freshness.get(&key) {
            return known;
        }
        let Some(function) = self
            .bodies
            .get(&key)
            .copied()
            .filter(|_| self.depth < MAX_REACH)
        else {
            return false;
        };
        self.freshness.insert(key, false);
        let is_fresh = self.returns_fresh(&function.body);
        self.freshness.insert(key, is_fresh);
        is_fresh
    }

    pub fn returns_fresh(&mut self, body: &'a Block<'a>) -> bool {
        let returned = returned_values(body);
        !returned.is_empty()
            && returned
                .into_iter()
                .all(|it| it.is_some_and(|it| self.makes_handle(it)))
    }

    fn makes_handle(&mut self, value: &'a Expr<'a>) -> bool {
        self.depth += 1;
        let makes = match value.kind {
            _ if self.depth > MAX_REACH => false,
            ExprKind::Spawn(_) | ExprKind::Channel { .. } => true,
            ExprKind::Call { callee, .. } => {
                matches!(callee.kind, ExprKind::Name(name) if self.is_fresh(("", name)))
            }
            ExprKind::Conditional {
                then, otherwise, ..
            } => self.makes_handle(then) && self.makes_handle(otherwise),
            ExprKind::Array(_) | ExprKind::Object(_) | ExprKind::Struct(_) => {
                let mut found = false;
                value.for_each_child(|part| found = found || self.makes_handle(part));
                found
            }
            _ => false,
        };
        self.depth -= 1;
        makes
    }
}

fn returned_values<'a>(body: &'a Block<'a>) -> Vec<Option<&'a Expr<'a>>> {
    let (mut values, mut blocks) = (Vec::new(), vec![body]);
    while let Some(block) = blocks.pop() {
        for statement in block.statements {
            match statement.kind {
                StmtKind::Return(value) => values.push(value),
                StmtKind::If {
                    branches,
                    otherwise,
                } => blocks.extend(branches.iter().map(|it| &it.body).chain(otherwise)),
                StmtKind::Match { arms, .. } => blocks.extend(arms.iter().map(|it| &it.body)),
                StmtKind::Try {
                    body,
                    catch,
                    finally,
                } => {
                    blocks.extend(
                        [Some(body), catch.map(|it| &it.body), finally]
                            .into_iter()
                            .flatten(),
                    );
                }
                StmtKind::While { body, .. }
                | StmtKind::For { body, .. }
                | StmtKind::With { body, .. }
                | StmtKind::Loop(body)
                | StmtKind::Routine(body)
                | StmtKind::Unsafe(body)
                | StmtKind::Block(body) => blocks.push(body),
                _ => {}
            }
        }
    }
    values
}

impl<'a> Tracker<'_, 'a> {
    /// A variable with this annotation.
    pub(super) fn annotated(&mut self, written: &'a Type) -> Held {
        let ty = self.model.resolve(written, &Scope::new());
        let head = self.head(ty).filter(|_| !matches!(written, Type::Moved(_)));
        let is_generic = |name| head.is_some_and(|it| it.name == name && !it.arguments.is_empty());
        let is_linear = is_generic("Linear");
        let is_buffer = written.name() == Some("OwnedBuf") || is_generic("OwnedBuf");
        let result = self.model.callable(ty).map_or(Ty::UNKNOWN, |it| it.result);
        Held {
            is_unique: is_linear || is_buffer || is_generic("Affine"),
            is_linear,
            calls_give: Gives {
                task: self.is_task(result),
                ..Gives::default()
            },
            ..self.of_type(ty)
        }
    }

    pub(super) fn of_type(&mut self, ty: Ty) -> Held {
        let is_bare_task = self.is_task(ty);
        let (has_task, has_channel) = match self.own_struct(ty) {
            Some(owner) => self.contents(owner),
            None => (false, false),
        };
        Held {
            ty,
            has_task: has_task || is_bare_task,
            has_channel: has_channel || self.is_channel(ty),
            is_bare_task,
            ..Held::NOTHING
        }
    }

    /// The named type inside any arrays and optionals.
    fn head(&self, mut ty: Ty) -> Option<Nominal<'a>> {
        while let Kind::Array(inner) | Kind::Optional(inner) = self.model.kind(ty) {
            ty = inner;
        }
        self.model.nominal(ty)
    }

    fn is_task(&self, ty: Ty) -> bool {
        self.head(ty)
            .is_some_and(|it| it.name == "Task" && !it.arguments.is_empty())
    }

    pub(super) fn is_channel(&self, ty: Ty) -> bool {
        self.head(ty)
            .is_some_and(|it| matches!(it.name, "Channel" | "channel"))
    }

    /// A struct of this file, or an array of one.
    pub(super) fn own_struct(&self, mut ty: Ty) -> Option<Nominal<'a>> {
        while let Kind::Array(element) = self.model.kind(ty) {
            ty = element;
        }
        let nominal = self.model.nominal(ty)?;
        nominal
            .declared
            .filter(|it| it.is_struct() && self.model.is_own(*it))
            .map(|_| nominal)
    }

    fn contents(&mut self, root: Nominal<'a>) -> (bool, bool) {
        let key = |it: Nominal<'a>| {
            (
                it.declared
                    .map_or(std::ptr::null(), |it| std::ptr::from_ref(it.declaration)),
                it.arguments,
            )
        };
        if let Some(&known) = self.handles.contents.get(&key(root)) {
            return known;
        }
        let (mut found, mut pending) = ((false, false), vec![root]);
        let mut seen = FxHashSet::from_iter([key(root)]);
        while let Some(owner) = pending.pop() {
            let fields = owner
                .declared
                .map(|it| self.handles.fields_of_each_type(it));
            for &name in fields.as_deref().unwrap_or_default() {
                let ty = self
                    .model
                    .field(owner, Space::All, name)
                    .unwrap_or(Ty::UNKNOWN);
                found = (found.0 || self.is_task(ty), found.1 || self.is_channel(ty));
                let inner = self.own_struct(ty).filter(|_| seen.len() < MAX_REACH);
                pending.extend(inner.filter(|&it| seen.insert(key(it))));
            }
        }
        self.handles.contents.insert(key(root), found);
        found
    }

    /// What a function of this name gives, if there is one.
    pub(super) fn function_gives(&mut self, name: &'a str) -> Option<Gives> {
        let result = match self.handles.bodies.get(&("", name)) {
            Some(function) => function
                .return_type
                .map_or(Ty::VOID, |it| self.model.resolve(it.ty, &Scope::new())),
            None => {
                let declared = self
                    .model
                    .global(name)?
                    .declared
                    .filter(|it| it.module.is_some())?;
                let ty = self.model.signature(
                    declared.declaration.as_function()?,
                    declared,
                    List::default(),
                );
                self.model.callable(ty)?.result
            }
        };
        Some(self.gives(result, ("", name)))
    }

    pub(super) fn method_gives(&mut self, receiver: Ty, name: &'a str) -> Gives {
        let key = self.own_struct(receiver).map(|owner| (owner.name, name));
        match key.and_then(|key| Some((key, self.handles.bodies.get(&key)?.return_type?))) {
            Some((key, result)) => {
                let result = self.model.resolve(result.ty, &Scope::new());
                self.gives(result, key)
            }
            None => Gives::default(),
        }
    }

    fn gives(&mut self, result: Ty, key: Key<'a>) -> Gives {
        let held = self.of_type(result);
        let (task, channel) = (held.is_bare_task, held.has_channel);
        Gives {
            task,
            channel,
            is_fresh: (task || channel) && self.handles.is_fresh(key),
        }
    }
}
