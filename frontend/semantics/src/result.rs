//! The result of inference, and how it is read.

use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::Span;
use sfnd_syntax::ast::{self, Annotation, Expr, Ident, Item, Module};

use crate::{Arena, Declared, Flawed, Global, Member, Model, Program, Ty, infer};

pub struct Semantics<'a> {
    pub model: Model<'a>,
    pub module: Module<'a>,
    /// By the id of each expression.
    pub(crate) expressions: Vec<Inferred<'a>>,
    /// For a narrowed expression, its type without the narrowing.
    pub(crate) widened: FxHashMap<usize, Ty<'a>>,
    /// By where each starts. Primitives are left out.
    pub(crate) annotations: FxHashMap<u32, Ty<'a>>,
    pub(crate) locals: Vec<Local<'a>>,
    /// In source order.
    pub(crate) bodies: Vec<Body<'a>>,
    /// The uses of names that are no expression: in types, patterns, literals and decorators.
    pub(crate) names: Vec<(Ident<'a>, Resolution<'a>)>,
    pub(crate) has_missing_type: bool,
    pub(crate) used_imports: FxHashSet<&'a str>,
    /// Each look-up of an imported name, body by body.
    pub(crate) import_uses: Vec<&'a str>,
    pub(crate) by_start: OnceCell<FxHashMap<u32, Resolution<'a>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Inferred<'a> {
    pub ty: Ty<'a>,
    pub expected: Ty<'a>,
    pub resolution: Resolution<'a>,
}

/// What a name refers to.
#[derive(Clone, Copy, Debug)]
pub enum Resolution<'a> {
    /// It cannot be told, as for a member of a value whose type is unknown.
    Unknown,
    /// There is no such name or member.
    Missing,
    Local(LocalId),
    /// A variable of an enclosing function, which a nested `fn` cannot see.
    Uncapturable(LocalId),
    Global(&'a Global<'a>),
    Member(&'a Member<'a>),
}

/// A local that comes into scope later in its body has a greater id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocalId(pub(crate) u32);

#[derive(Clone, Copy)]
pub struct Local<'a> {
    pub name: Ident<'a>,
    pub kind: LocalKind<'a>,
    pub ty: Ty<'a>,
    /// Where it can be named, unless it is shadowed.
    pub scope: Span,
    /// An earlier local of the same list that has its name. That one keeps the name.
    pub duplicates: Option<LocalId>,
    /// The innermost local that was in scope before it.
    pub(crate) outer: Option<LocalId>,
}

#[derive(Clone, Copy)]
pub enum LocalKind<'a> {
    Let(&'a ast::Let<'a>),
    Parameter(&'a ast::Parameter<'a>),
    Function(&'a ast::Function<'a>, Declared<'a>),
    TypeParameter,
    /// The variable of a `for`.
    Element {
        iterable: &'a Expr<'a>,
    },
    /// A bare name as the pattern of an arm.
    Subject,
    /// A field in a pattern. `whole` is what the `match` or the `for` takes apart.
    Field {
        whole: &'a Expr<'a>,
        member: Option<&'a Member<'a>>,
    },
    /// The name in a `catch`.
    Thrown,
}

/// One top-level declaration with all the code inside it.
pub struct Body<'a> {
    pub item: &'a Item<'a>,
    pub owner: Declared<'a>,
    /// Some annotation in it names a type that does not exist.
    pub has_missing_type: bool,
    pub(crate) locals: Range<u32>,
    pub(crate) import_uses: Range<usize>,
}

/// A name where it is used.
#[derive(Clone, Copy)]
pub struct Occurrence<'a> {
    pub name: Ident<'a>,
    pub resolution: Resolution<'a>,
    /// The expression that is the name, or that ends in it as `a.b` ends in `b`.
    pub expression: Option<&'a Expr<'a>>,
}

impl<'a> Semantics<'a> {
    pub fn of(arena: &'a Arena, module: Module<'a>, program: &'a dyn Program) -> Self {
        Self::of_items(arena, module, program, &|_| true)
    }

    /// As [`of`](Self::of), which takes flawed declarations as they were read.
    pub fn with(
        arena: &'a Arena,
        module: Module<'a>,
        program: &'a dyn Program,
        flawed: Flawed,
    ) -> Self {
        infer::module(Model::new(arena, module, program, flawed), module, &|_| {
            true
        })
    }

    /// Infers only the globals and the items that are wanted, each as [`of`](Self::of) would. The
    /// others have no [`Body`], and nothing in them is known.
    pub fn of_items(
        arena: &'a Arena,
        module: Module<'a>,
        program: &'a dyn Program,
        is_wanted: &dyn Fn(&Item<'_>) -> bool,
    ) -> Self {
        infer::module(
            Model::new(arena, module, program, Flawed::AsRead),
            module,
            is_wanted,
        )
    }

    /// With what tests before it have shown, such as that it is not null.
    #[inline]
    pub fn ty(&self, expression: &Expr<'_>) -> Ty<'a> {
        self.expressions[expression.id.index()].ty
    }

    /// Without what tests before it have shown.
    pub fn widened_ty(&self, expression: &Expr<'_>) -> Ty<'a> {
        let widened = self.widened.get(&expression.id.index());
        widened.copied().unwrap_or(self.ty(expression))
    }

    /// What the place where it stands asks for.
    #[inline]
    pub fn expected(&self, expression: &Expr<'_>) -> Ty<'a> {
        self.expressions[expression.id.index()].expected
    }

    /// What a name, the member after a dot or the path of a struct literal refers to.
    #[inline]
    pub fn resolution(&self, expression: &Expr<'_>) -> Resolution<'a> {
        self.expressions[expression.id.index()].resolution
    }

    /// The same for a name that is no expression. A local's own name leads to that local.
    pub fn resolution_of(&self, name: Ident<'_>) -> Resolution<'a> {
        let by_start = self.by_start.get_or_init(|| {
            let locals = self
                .locals()
                .map(|(id, it)| (it.name, Resolution::Local(id)));
            let names = self.names.iter().copied().chain(locals);
            names.map(|(name, it)| (name.span.start, it)).collect()
        });
        let found = by_start.get(&name.span.start);
        found.copied().unwrap_or(Resolution::Unknown)
    }

    /// Whether any code or type names what is imported as `name`.
    pub fn uses_import(&self, name: &str) -> bool {
        self.used_imports.contains(name)
    }

    /// The imported names that one body uses, some more than once.
    pub fn imports_used_by(&self, body: &Body<'a>) -> &[&'a str] {
        &self.import_uses[body.import_uses.clone()]
    }

    /// Whether some annotation names a type that does not exist.
    pub fn has_missing_type(&self) -> bool {
        self.has_missing_type
    }

    pub fn annotation(&self, annotation: &Annotation<'_>) -> Ty<'a> {
        let lowered = || self.annotations.get(&annotation.span.start).copied();
        (Ty::primitive(annotation.text).or_else(lowered)).unwrap_or(Ty::Unknown)
    }

    pub fn local(&self, expression: &Expr<'_>) -> Option<&Local<'a>> {
        match self.resolution(expression) {
            Resolution::Local(id) => Some(&self[id]),
            _ => None,
        }
    }

    pub fn locals(&self) -> impl Iterator<Item = (LocalId, &Local<'a>)> {
        (0..).map(LocalId).zip(&self.locals)
    }

    pub fn bodies(&self) -> &[Body<'a>] {
        &self.bodies
    }

    /// The last body that starts at or before an offset.
    pub fn body_at(&self, offset: u32) -> Option<&Body<'a>> {
        let after = (self.bodies).partition_point(|it| it.item.span.start <= offset);
        self.bodies.get(after.checked_sub(1)?)
    }

    /// The locals in scope at an offset, innermost first. Those that are shadowed are among them.
    pub fn locals_at(&self, offset: u32) -> impl Iterator<Item = (LocalId, &Local<'a>)> {
        let Range { start, end } = self.body_at(offset).map_or(0..0, |it| it.locals.clone());
        let own = &self.locals[start as usize..end as usize];
        let begun = own.partition_point(|it| it.scope.start <= offset) as u32;
        let last = begun.checked_sub(1).map(|it| LocalId(start + it));
        let chain = std::iter::successors(last, |&it| self[it].outer);
        (chain.map(|id| (id, &self[id]))).filter(move |(_, it)| offset <= it.scope.end)
    }

    /// Whether a name that is written at an offset, though not as code, would mean a value.
    pub fn is_in_scope(&self, name: &'a str, offset: u32) -> bool {
        self.model.global(name).is_some() || self.has_local(name, offset)
    }

    pub fn has_local(&self, name: &str, offset: u32) -> bool {
        // Far more than a real body has, so that many questions do not cost many locals each.
        const MOST_LOCALS: usize = 2000;
        (self.locals_at(offset).take(MOST_LOCALS)).any(|(_, it)| it.name.name == name)
    }

    /// Each use of a name, in source order. The names that declare something, and the names in
    /// import and export lists, are not uses. A field of a pattern in shorthand is one, and so is
    /// the text of the string in `value.variant == "Name"`.
    pub fn occurrences(&self) -> Vec<Occurrence<'a>> {
        let outside_expressions = self.names.iter().map(|&(name, resolution)| Occurrence {
            name,
            resolution,
            expression: None,
        });
        let mut found: Vec<_> = outside_expressions.collect();
        self.for_each_expression(|expression| {
            found.extend(expression.last_name().map(|name| Occurrence {
                name,
                resolution: self.resolution(expression),
                expression: Some(expression),
            }));
        });
        found.sort_by_key(|it| it.name.span);
        found
    }

    /// Every expression of the file, each before those inside it.
    pub fn for_each_expression(&self, mut visit: impl FnMut(&'a Expr<'a>)) {
        for body in &self.bodies {
            body.for_each_expression(&mut visit);
        }
    }
}

impl<'a> Body<'a> {
    pub fn for_each_expression(&self, visit: &mut dyn FnMut(&'a Expr<'a>)) {
        crate::visit::item(self.item, visit);
    }

    pub fn locals(&self) -> impl Iterator<Item = LocalId> + use<> {
        self.locals.clone().map(LocalId)
    }
}

impl<'a> Resolution<'a> {
    /// The declaration that a top-level name leads to.
    pub fn declared(self) -> Option<Declared<'a>> {
        match self {
            Resolution::Global(global) => global.declared,
            _ => None,
        }
    }
}

impl LocalId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<'a> std::ops::Index<LocalId> for Semantics<'a> {
    type Output = Local<'a>;

    fn index(&self, id: LocalId) -> &Local<'a> {
        &self.locals[id.index()]
    }
}
