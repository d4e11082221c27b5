//! What the rules share: where the walk is, and how a value's type is written.

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_rules::calls::Callee;
use sfnd_semantics::{Declared, Home, Local, LocalKind, Member, Resolution, Semantics, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, Function, Item, ItemKind, Lambda, Let, Stmt, StmtKind};
use sfnd_syntax::{DeclarationKind, Span, Type};

use super::shapes::contains;
use super::unions::Traffic;
use super::{copies, spelling};
use crate::Sfn;

/// How many variables or indexes are followed to find where a value comes from.
pub(super) const REACH: u32 = 6;

pub(super) struct View<'r, 'a> {
    pub sfn: &'r Sfn<'r, 'a>,
    pub semantics: &'r Semantics<'a>,
    item: Option<&'a Item<'a>>,
    /// The nested functions that are open, outermost first.
    nested: Vec<Span>,
    /// The statements that were begun and may be open, outermost first.
    statements: Vec<&'a Stmt<'a>>,
    /// Keyed by the struct's name, which is empty for a function, and by its own.
    functions: OnceCell<FxHashMap<(&'a str, &'a str), &'a Function<'a>>>,
    /// Keyed by a method's name: the first struct of the file that has it.
    first_owners: OnceCell<FxHashMap<&'a str, &'a str>>,
    /// Keyed by name.
    globals: FxHashMap<&'a str, &'a Let<'a>>,
    /// The addresses of the imported methods that were called.
    called: RefCell<FxHashSet<usize>>,
    /// Keyed by a place that holds unions.
    traffic: RefCell<FxHashMap<usize, Traffic>>,
    /// The addresses of the structs of which a field other than the first is named.
    read_past_first_field: OnceCell<FxHashSet<usize>>,
    /// Of the item in hand. Keyed by where a variable is declared: where it is first put into a field or an array.
    stored: OnceCell<FxHashMap<u32, u32>>,
    /// The addresses of the enums whose variants' names the module has.
    named_enums: OnceCell<FxHashSet<usize>>,
    has_tests: OnceCell<bool>,
    imported_homes: OnceCell<Option<FxHashSet<Home>>>,
}

/// A type as it is written, and where its names are looked up. No home is the file in hand.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    pub ty: &'a Type,
    pub home: Option<Home>,
}

impl<'r, 'a> View<'r, 'a> {
    pub fn new(sfn: &'r Sfn<'r, 'a>) -> Self {
        let globals = sfn
            .semantics
            .module
            .items
            .iter()
            .filter_map(|item| match item.kind {
                ItemKind::Global(it) => Some((it.name.name, it)),
                _ => None,
            });
        View {
            globals: globals.collect(),
            sfn,
            semantics: sfn.semantics,
            item: None,
            nested: Vec::new(),
            statements: Vec::new(),
            functions: OnceCell::new(),
            first_owners: OnceCell::new(),
            called: RefCell::default(),
            traffic: RefCell::default(),
            read_past_first_field: OnceCell::new(),
            stored: OnceCell::new(),
            named_enums: OnceCell::new(),
            has_tests: OnceCell::new(),
            imported_homes: OnceCell::new(),
        }
    }

    pub fn enter(&mut self, item: &'a Item<'a>) {
        self.item = Some(item);
        self.stored.take();
    }

    /// Notes that what is found in the item in hand may depend on the items before it.
    pub fn unsettle(&self) {
        let start = self.item.map(|it| it.span.start);
        self.sfn.ties.borrow_mut().unsettled.extend(start);
    }

    /// For a rule that looks into all the bodies of the file.
    pub fn whole_file(&self) -> &'r Semantics<'a> {
        self.sfn.ties.borrow_mut().reads_every_body = true;
        self.semantics
    }

    #[inline]
    pub fn meet(&mut self, statement: &'a Stmt<'a>) {
        while self
            .statements
            .pop_if(|it| !it.span.covers(statement.span))
            .is_some()
        {}
        self.statements.push(statement);
        if let StmtKind::Function(function) = statement.kind {
            self.nested.push(function.span);
        }
    }

    pub fn leave(&mut self, function: &Function<'_>) {
        self.nested.pop_if(|it| *it == function.span);
    }

    /// The statements around a node, innermost first.
    pub fn statements_around(&self, span: Span) -> impl Iterator<Item = &'a Stmt<'a>> {
        (self.statements.iter().rev().copied()).filter(move |it| it.span.covers(span))
    }

    /// Whether it is all of the value of a `let` that has no annotation.
    pub fn is_unannotated_initialiser(&self, value: &Expr<'_>) -> bool {
        let statement = self.statements_around(value.span).next();
        statement.is_some_and(|it| {
            matches!(it.kind, StmtKind::Let(it) if it.annotation.is_none() && it.value.is_some_and(|it| it.id == value.id))
        })
    }

    /// A file with tests is compiled in a mode of its own.
    pub fn has_tests(&self) -> bool {
        let is_test = |it: &Item<'_>| matches!(it.kind, ItemKind::Test(_));
        *self
            .has_tests
            .get_or_init(|| self.semantics.module.items.iter().any(is_test))
    }

    pub fn is_in_alias(&self) -> bool {
        self.item
            .is_some_and(|it| matches!(it.kind, ItemKind::Alias(_)))
    }

    /// Whether the walk is in a struct's methods, and in no function nested in one.
    pub fn is_in_struct(&self) -> bool {
        self.nested.is_empty()
            && self
                .item
                .is_some_and(|it| matches!(it.kind, ItemKind::Struct(_)))
    }

    #[inline]
    pub fn ty(&self, expression: &Expr<'_>) -> Ty<'a> {
        self.semantics.ty(expression)
    }

    #[inline]
    pub fn local(&self, expression: &Expr<'_>) -> Option<&'r Local<'a>> {
        self.semantics.local(expression)
    }

    /// The `let` of a local variable.
    #[inline]
    pub fn variable(&self, expression: &Expr<'_>) -> Option<&'a Let<'a>> {
        match self.local(expression)?.kind {
            LocalKind::Let(variable) => Some(variable),
            _ => None,
        }
    }

    /// The `let` of a global of this file.
    pub fn global(&self, expression: &Expr<'a>) -> Option<&'a Let<'a>> {
        match self.semantics.resolution(expression) {
            Resolution::Global(it) if it.is_own() => self.own_global(expression.as_name()?.name),
            _ => None,
        }
    }

    /// The initialiser of a variable that has no annotation.
    pub fn inferred_from(&self, expression: &Expr<'_>) -> Option<&'a Expr<'a>> {
        self.variable(expression)
            .filter(|it| it.annotation.is_none())?
            .value
    }

    #[inline]
    pub fn member(&self, expression: &Expr<'_>) -> Option<&'a Member<'a>> {
        match self.semantics.resolution(expression) {
            Resolution::Member(member) => Some(member),
            _ => None,
        }
    }

    /// The function that a call names, unless it is a method or a value.
    pub fn called_function(&self, call: &'a Expr<'a>) -> Option<Declared<'a>> {
        let callee = Callee::of(self.semantics, call).filter(|it| it.method.is_none())?;
        Some(callee.declared?.0)
    }

    /// The lambda of a call of a variable that is set to one.
    pub fn called_lambda(&self, call: &Expr<'a>) -> Option<&'a Lambda<'a>> {
        let ExprKind::Call { callee, .. } = call.kind else {
            return None;
        };
        match self.inferred_from(callee)?.kind {
            ExprKind::Lambda(lambda) => Some(lambda),
            _ => None,
        }
    }

    /// Whether it is a field, or a variable set from one. `sfn` knows such a `Result` for an enum.
    pub fn is_from_field(&self, value: &Expr<'a>) -> bool {
        matches!(
            self.inferred_from(value).unwrap_or(value).kind,
            ExprKind::Member { .. }
        )
    }

    /// Whether a call in it declares an effect.
    pub fn has_effects(&self, expression: &'a Expr<'a>) -> bool {
        let acts =
            |it| Callee::of(self.semantics, it).is_some_and(|it| !it.callable.effects.is_empty());
        contains(expression, acts)
    }

    pub fn with_traffic<T>(&self, place: usize, update: impl FnOnce(&mut Traffic) -> T) -> T {
        self.unsettle();
        update(self.traffic.borrow_mut().entry(place).or_default())
    }

    /// Whether any code of the file names a field of a struct other than its first, or hands all of it to a method.
    pub fn reads_later_field(&self, owner: Declared<'a>) -> bool {
        let address = |it: Declared<'_>| std::ptr::from_ref(it.declaration).addr();
        let owners = self.read_past_first_field.get_or_init(|| {
            let mut owners = FxHashSet::default();
            self.whole_file().for_each_expression(|it| {
                let is_later = |it: &&Member<'a>| {
                    let first = it.owner.fields(None).next();
                    it.takes_self()
                        || it
                            .as_field()
                            .zip(first)
                            .is_some_and(|it| it.0.name != it.1.name)
                };
                owners.extend(self.member(it).filter(is_later).map(|it| address(it.owner)));
            });
            owners
        });
        owners.contains(&address(owner))
    }

    /// Where a variable of the item in hand is first copied into a field or an array.
    pub fn first_stored(&self, local: &Local<'a>) -> Option<u32> {
        let LocalKind::Let(_) = local.kind else {
            return None;
        };
        let item = self.item?;
        let stored = self.stored.get_or_init(|| {
            let mut stored = FxHashMap::default();
            sfnd_semantics::visit::item(item, &mut |it| {
                copies::for_each_stored(self, it, |value| {
                    if let Some(local) = self.local(value) {
                        stored
                            .entry(local.name.span.start)
                            .or_insert(value.span.end);
                    }
                });
            });
            stored
        });
        stored.get(&local.name.span.start).copied()
    }

    /// Whether the file reads the `.variant` of an enum in a place where `sfn` keeps the names.
    pub fn has_variant_names(&self, owner: Declared<'a>) -> bool {
        let address = |it: Declared<'_>| std::ptr::from_ref(it.declaration).addr();
        let named = self.named_enums.get_or_init(|| {
            let mut named = FxHashSet::default();
            spelling::for_each_kept_name(self, |it| _ = named.insert(address(it)));
            named
        });
        named.contains(&address(owner))
    }

    /// The value of a variable that is not `mut`, or else the expression itself.
    pub fn constant(&self, expression: &'a Expr<'a>) -> &'a Expr<'a> {
        let variable = self.variable(expression).filter(|it| !it.mutable);
        variable.and_then(|it| it.value).unwrap_or(expression)
    }

    /// Whether the walk has met no call of this method before.
    pub fn is_first_call(&self, method: &Member<'a>) -> bool {
        self.unsettle();
        self.called
            .borrow_mut()
            .insert(std::ptr::from_ref(method).addr())
    }

    /// A function of this file or, with an `owner`, a method.
    pub fn own_function(&self, owner: &'a str, name: &'a str) -> Option<&'a Function<'a>> {
        let functions = self.functions.get_or_init(|| {
            let mut functions = FxHashMap::default();
            for item in self.semantics.module.items {
                let (owner, list) = match item.kind {
                    ItemKind::Function(it) => ("", std::slice::from_ref(it)),
                    ItemKind::Struct(it) => (it.name.name, it.methods),
                    _ => continue,
                };
                functions.extend(list.iter().map(|it| ((owner, it.name.name), it)));
            }
            functions
        });
        let function = functions.get(&(owner, name))?;
        let read = self.item.map(|it| (it.span.start, function.span.start));
        self.sfn.ties.borrow_mut().reads.extend(read);
        Some(function)
    }

    /// The function or the method of this file that a call means.
    pub fn own_callee(&self, call: &'a Expr<'a>) -> Option<&'a Function<'a>> {
        let callee = Callee::of(self.semantics, call)?;
        let (declared, _) = callee.declared.filter(|it| self.sfn.is_own(it.0))?;
        self.own_function(
            callee.method.map_or("", |_| declared.name()),
            callee.name.name,
        )
    }

    #[inline]
    pub fn own_global(&self, name: &str) -> Option<&'a Let<'a>> {
        self.globals.get(name).copied()
    }

    /// The first struct of this file that has a method of this name.
    pub fn first_owner(&self, method: &str) -> Option<&'a str> {
        let owners = self.first_owners.get_or_init(|| {
            let mut owners = FxHashMap::default();
            let mut structs = Vec::from_iter(self.semantics.module.items.iter().filter_map(
                |item| match item.kind {
                    ItemKind::Struct(it) => Some(it),
                    _ => None,
                },
            ));
            // The copies of a generic struct come after all others.
            structs.sort_by_key(|it| !it.type_parameters.is_empty());
            for it in structs.iter().rev() {
                owners.extend(
                    it.methods
                        .iter()
                        .map(|method| (method.name.name, it.name.name)),
                );
            }
            owners
        });
        owners.get(method).copied()
    }

    /// Whether `sfn` surely does not load that module for this file. A capsule or a re-export may bring in any.
    pub fn lacks_import_from(&self, home: Home) -> bool {
        let model = &self.semantics.model;
        let homes = self.imported_homes.get_or_init(|| {
            let mut homes = FxHashSet::default();
            for item in self.semantics.module.items {
                let ItemKind::Import(import) = item.kind else {
                    continue;
                };
                for imported in import.names {
                    let name = imported.local().name;
                    let is_plain = import.specifier.name.starts_with('.')
                        && model.program.is_imported_directly(name);
                    homes.insert(model.imported(name).filter(|_| is_plain)?.declared?.home);
                }
            }
            Some(homes)
        });
        homes
            .as_ref()
            .is_some_and(|it| !it.is_empty() && !it.contains(&home))
    }

    /// The annotation from which a value has its type. It still shows aliases, and `T | null`.
    #[inline]
    pub fn written(&self, expression: &'a Expr<'a>) -> Option<Written<'a>> {
        self.written_within(expression, REACH)
    }

    fn written_within(&self, expression: &'a Expr<'a>, reach: u32) -> Option<Written<'a>> {
        let further = |it| self.written_within(it, reach.checked_sub(1)?);
        let element = |array| match further(array)? {
            Written {
                ty: Type::Array(ty),
                home,
            } => Some(Written { ty, home }),
            _ => None,
        };
        let here = |ty| Written { ty, home: None };
        let at = |ty, owner: Declared<'a>| Written {
            ty,
            home: Some(owner.home),
        };
        let field = |member: &Member<'a>| Some(at(&member.as_field()?.ty, member.owner));
        match (expression.kind, self.semantics.resolution(expression)) {
            (ExprKind::Name(_), Resolution::Local(id)) => match self.semantics[id].kind {
                LocalKind::Let(it) => match it.annotation {
                    Some(annotation) => Some(here(annotation.ty)),
                    None => further(it.value?),
                },
                LocalKind::Parameter(it) => Some(here(it.annotation?.ty)),
                LocalKind::Element { iterable } => element(iterable),
                LocalKind::Field { member, .. } => field(member?),
                _ => None,
            },
            (ExprKind::Name(_), Resolution::Global(global)) => {
                match &global.declared?.declaration.kind {
                    DeclarationKind::Global(it) => Some(at(it.ty.as_ref()?, global.declared?)),
                    _ => None,
                }
            }
            (ExprKind::Member { .. }, Resolution::Member(member)) => field(member),
            (ExprKind::Index { object, .. }, _) => element(object),
            (ExprKind::Call { arguments, .. }, _) => match self.called_lambda(expression) {
                Some(lambda) => Some(here(lambda.return_type?.ty)),
                None => {
                    let (owner, signature) = Callee::of(self.semantics, expression)?.declared?;
                    let result = signature.return_type.as_ref()?;
                    let is_open = signature
                        .type_parameters
                        .iter()
                        .any(|it| result.name() == Some(&it.name));
                    let mut given = signature
                        .parameters
                        .iter()
                        .zip(arguments)
                        .filter(|_| is_open);
                    match given.find(|it| it.0.ty.as_ref() == Some(result)) {
                        Some((_, argument)) => further(argument),
                        None => Some(at(result, owner)),
                    }
                }
            },
            _ => None,
        }
    }

    /// `T | null`, which the semantics does not tell from `T?`, or any other union.
    pub fn is_union(&self, value: &'a Expr<'a>) -> bool {
        match self.semantics.widened_ty(value) {
            Ty::Union(_) => true,
            Ty::Optional(_) => self
                .written(value)
                .is_some_and(|it| matches!(it.ty, Type::Union(_))),
            _ => false,
        }
    }

    /// The alias that a written type is, if it is one.
    pub fn alias(&self, written: Written<'a>) -> Option<Declared<'a>> {
        let name = written.ty.name().filter(|it| Ty::primitive(it).is_none())?;
        let model = &self.semantics.model;
        let home = written.home.unwrap_or(Home::Module(model.program.this()));
        let declared = model.declared_in(home, name)?;
        matches!(declared.declaration.kind, DeclarationKind::Alias { .. }).then_some(declared)
    }
}
