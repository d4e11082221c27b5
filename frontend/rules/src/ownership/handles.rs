//! Which types hold tasks or channels, and which functions make new ones.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_semantics::{Declared, LocalKind, Nominal, Resolution, Ty, Uniqueness};
use sfnd_syntax::ast::{Annotation, Block, Expr, ExprKind, Function, ItemKind, Module, StmtKind};
use sfnd_syntax::{Declaration, Type};

use super::{Gives, Held, Tracker};

/// How many structs are looked into for one type, and how many calls are followed from one function.
const MAX_REACH: usize = 64;

/// A function, with the name of its struct if it is a method.
type Key<'a> = (&'a str, &'a str);

/// A struct, and where its type arguments are kept.
type Instance<'a> = (*const Declaration, *const Ty<'a>);

pub(super) struct Handles<'a> {
    bodies: FxHashMap<Key<'a>, &'a Function<'a>>,
    freshness: FxHashMap<Key<'a>, bool>,
    /// Whether a struct with these type arguments holds a task, and a channel.
    contents: FxHashMap<Instance<'a>, (bool, bool)>,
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
            let distinct = owner.fields(None).filter(|it| seen.insert(&it.ty));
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
                _ => statement.for_each_block(|it| blocks.push(it)),
            }
        }
    }
    values
}

impl<'a> Tracker<'_, 'a> {
    /// A variable with this annotation.
    pub(super) fn annotated(&mut self, annotation: &Annotation<'a>) -> Held<'a> {
        let (ty, written) = (self.semantics.annotation(annotation), annotation.ty);
        let uniqueness = match head(ty) {
            Ty::Owned(uniqueness, _) if !matches!(written, Type::Moved(_)) => Some(uniqueness),
            _ => None,
        };
        Held {
            is_unique: uniqueness.is_some() || written.name() == Some("OwnedBuf"),
            is_linear: uniqueness == Some(Uniqueness::Linear),
            calls_give: Gives {
                task: ty.callable().is_some_and(|it| is_task(it.result)),
                ..Gives::default()
            },
            ..self.of_type(ty)
        }
    }

    pub(super) fn of_type(&mut self, ty: Ty<'a>) -> Held<'a> {
        let is_bare_task = is_task(ty);
        let (has_task, has_channel) = match self.own_struct(ty) {
            Some(owner) => self.contents(owner),
            None => (false, false),
        };
        Held {
            ty,
            has_task: has_task || is_bare_task,
            has_channel: has_channel || is_channel(ty),
            is_bare_task,
            ..Held::NOTHING
        }
    }

    /// A struct of this file, or an array of one.
    pub(super) fn own_struct(&self, mut ty: Ty<'a>) -> Option<&'a Nominal<'a>> {
        while let Ty::Array(element) = ty {
            ty = *element;
        }
        (ty.nominal())
            .filter(|it| it.declared.is_struct() && self.semantics.model.is_own(it.declared))
    }

    pub(super) fn field_of_own_struct(&self, ty: Ty<'a>, name: &'a str) -> Option<Ty<'a>> {
        let (model, owner) = (&self.semantics.model, self.own_struct(ty)?);
        Some(model.member_type(model.field(owner.declared, None, name)?, owner))
    }

    fn contents(&mut self, root: &'a Nominal<'a>) -> (bool, bool) {
        let key = |it: &'a Nominal<'a>| -> Instance<'a> {
            let arguments = it.arguments.first();
            (
                it.declared.declaration,
                arguments.map_or(std::ptr::null(), std::ptr::from_ref),
            )
        };
        if let Some(&known) = self.handles.contents.get(&key(root)) {
            return known;
        }
        let (mut found, mut pending) = ((false, false), vec![root]);
        let mut seen = FxHashSet::from_iter([key(root)]);
        while let Some(owner) = pending.pop() {
            for &name in self.handles.fields_of_each_type(owner.declared).iter() {
                let ty = self
                    .field_of_own_struct(Ty::Nominal(owner), name)
                    .unwrap_or(Ty::Unknown);
                found = (found.0 || is_task(ty), found.1 || is_channel(ty));
                let inner = self.own_struct(ty).filter(|_| seen.len() < MAX_REACH);
                pending.extend(inner.filter(|&it| seen.insert(key(it))));
            }
        }
        self.handles.contents.insert(key(root), found);
        found
    }

    /// What a function of the program gives, if the expression names one.
    pub(super) fn function_gives(&mut self, name: &Expr<'a>) -> Option<Gives> {
        let (declared, ty) = match self.semantics.resolution(name) {
            Resolution::Global(global) => {
                (global.declared.filter(|it| it.is_in_module())?, global.ty)
            }
            Resolution::Local(id) => match self.semantics[id].kind {
                LocalKind::Function(_, declared) => (declared, self.semantics[id].ty),
                _ => return None,
            },
            _ => return None,
        };
        // An async function runs when it is called, so what it gives is no handle of a nursery.
        let result = match (
            declared.declaration.as_function()?.is_async,
            ty.callable()?.result,
        ) {
            (true, Ty::Task(result)) => *result,
            (_, result) => result,
        };
        Some(self.gives(result, ("", name.as_name()?.name)))
    }

    pub(super) fn method_gives(&mut self, receiver: Ty<'a>, name: &'a str) -> Gives {
        let key = self
            .own_struct(receiver)
            .map(|owner| (owner.declared.name(), name));
        match key.and_then(|key| Some((key, self.handles.bodies.get(&key)?.return_type?))) {
            Some((key, result)) => self.gives(self.semantics.annotation(&result), key),
            None => Gives::default(),
        }
    }

    fn gives(&mut self, result: Ty<'a>, key: Key<'a>) -> Gives {
        let held = self.of_type(result);
        let (task, channel) = (held.is_bare_task, held.has_channel);
        Gives {
            task,
            channel,
            is_fresh: (task || channel) && self.handles.is_fresh(key),
        }
    }
}

/// The type inside any arrays and optionals.
fn head(mut ty: Ty<'_>) -> Ty<'_> {
    while let Ty::Array(inner) | Ty::Optional(inner) = ty {
        ty = *inner;
    }
    ty
}

fn is_task(ty: Ty<'_>) -> bool {
    matches!(head(ty), Ty::Task(_))
}

fn is_channel(ty: Ty<'_>) -> bool {
    matches!(head(ty), Ty::Channel(_))
}
