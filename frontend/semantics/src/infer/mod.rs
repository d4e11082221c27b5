//! One pass over each body, which writes down what it finds and judges nothing.

mod calls;
mod expressions;
mod items;
mod literals;
mod members;
mod narrowing;
mod patterns;
mod statements;
mod variants;

use sfnd_syntax::Span;
use sfnd_syntax::ast::{Annotation, Expr, Ident, Item, ItemKind, Module};

use crate::result::Inferred;
use crate::{Global, Local, LocalId, LocalKind, Model, Origin, Resolution, Scope, Semantics, Ty};

pub(crate) fn module<'a>(
    model: Model<'a>,
    module: Module<'a>,
    is_wanted: &dyn Fn(&Item<'_>) -> bool,
) -> Semantics<'a> {
    let nothing = Inferred {
        ty: Ty::Unknown,
        expected: Ty::Unknown,
        resolution: Resolution::Unknown,
    };
    let mut inference = Inference {
        result: Semantics {
            model,
            module,
            expressions: vec![nothing; module.expression_count as usize],
            widened: Default::default(),
            annotations: Default::default(),
            locals: Vec::new(),
            bodies: Vec::with_capacity(module.items.len()),
            names: Vec::new(),
            has_missing_type: false,
            used_imports: Default::default(),
            import_uses: Vec::new(),
            by_start: Default::default(),
        },
        values: Scope::default(),
        types: Scope::default(),
        innermost: None,
        self_type: None,
        function: Function::default(),
        facts: narrowing::Facts::default(),
    };
    // Globals come first, since one with no annotation takes the type of its initialiser.
    for are_globals in [true, false] {
        for (index, item) in module.items.iter().enumerate() {
            if matches!(item.kind, ItemKind::Global(_)) == are_globals
                && (are_globals || is_wanted(item))
            {
                inference.item(item, index);
            }
        }
    }
    let mut result = inference.result;
    result.used_imports = result.model.imports_looked_up();
    result.bodies.sort_by_key(|it| it.item.span.start);
    result
}

struct Inference<'a> {
    result: Semantics<'a>,
    values: Scope<&'a str, LocalId>,
    types: Scope<&'a str, LocalId>,
    innermost: Option<LocalId>,
    self_type: Option<Ty<'a>>,
    function: Function<'a>,
    facts: narrowing::Facts<'a>,
}

/// The innermost function, test or lambda.
#[derive(Clone, Copy)]
struct Function<'a> {
    returns: Ty<'a>,
    /// What its `return`s have given so far.
    returned: Option<Ty<'a>>,
    /// Variables below this height belong to an enclosing function, and cannot be captured.
    base: usize,
}

impl Default for Function<'_> {
    fn default() -> Self {
        Function {
            returns: Ty::Unknown,
            returned: None,
            base: 0,
        }
    }
}

impl<'a> Inference<'a> {
    fn model(&self) -> &Model<'a> {
        &self.result.model
    }

    fn entry(&mut self, expression: &Expr<'_>) -> &mut Inferred<'a> {
        &mut self.result.expressions[expression.id.index()]
    }

    /// Runs `infer`, and takes back what it bound.
    #[inline]
    fn scoped<T>(&mut self, infer: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.values.height(), self.types.height(), self.innermost);
        let result = infer(self);
        self.values.unwind_to(outer.0);
        self.types.unwind_to(outer.1);
        self.innermost = outer.2;
        result
    }

    fn declare(
        &mut self,
        name: Ident<'a>,
        kind: LocalKind<'a>,
        ty: Ty<'a>,
        scope: Span,
    ) -> LocalId {
        self.declare_unique(name, kind, ty, scope, usize::MAX)
    }

    /// As [`declare`](Self::declare), in a list whose names must differ and that began at `height`.
    fn declare_unique(
        &mut self,
        name: Ident<'a>,
        kind: LocalKind<'a>,
        ty: Ty<'a>,
        scope: Span,
        height: usize,
    ) -> LocalId {
        let id = LocalId(self.result.locals.len() as u32);
        let names = match kind {
            LocalKind::TypeParameter => &mut self.types,
            _ => &mut self.values,
        };
        let is_taken = height < names.height() && names.is_bound_above(height, name.name);
        let duplicates = is_taken.then(|| names.get(name.name).copied()).flatten();
        if !is_taken {
            names.bind(name.name, id);
        }
        self.result.locals.push(Local {
            name,
            kind,
            ty,
            scope,
            duplicates,
            outer: self.innermost.replace(id),
        });
        id
    }

    #[inline]
    fn global(&mut self, name: &'a str) -> Option<&'a Global<'a>> {
        let global = self.model().global(name)?;
        if let Origin::Imported(_) = global.origin {
            self.result.import_uses.push(name);
        }
        Some(global)
    }

    fn value_name(&mut self, name: &'a str) -> Resolution<'a> {
        let otherwise = match self.values.find(name) {
            Some(height) => {
                let id = self.values[height];
                if height >= self.function.base
                    || matches!(self.result[id].kind, LocalKind::Function(..))
                {
                    return Resolution::Local(id);
                }
                Resolution::Uncapturable(id)
            }
            None => Resolution::Missing,
        };
        self.global(name).map_or(otherwise, Resolution::Global)
    }

    fn type_name(&mut self, name: &'a str) -> Resolution<'a> {
        match self.types.get(name) {
            Some(&id) => Resolution::Local(id),
            None if name == "Self" || name.contains('.') => Resolution::Unknown,
            None => self
                .global(name)
                .map_or(Resolution::Missing, Resolution::Global),
        }
    }

    fn type_parameter(&self, name: &'a str) -> Option<Ty<'a>> {
        match self.types.get(name) {
            Some(&id) => Some(self.result[id].ty),
            None => self.self_type.filter(|_| name == "Self"),
        }
    }

    fn note(&mut self, name: Ident<'a>, resolution: Resolution<'a>) {
        self.result.names.push((name, resolution));
    }

    fn annotation(&mut self, annotation: &Annotation<'a>) -> Ty<'a> {
        if let Some(primitive) = Ty::primitive(annotation.text) {
            return primitive;
        }
        // What a pointer points to may be known only to C.
        let is_pointer = matches!(annotation.ty, sfnd_syntax::Type::Pointer { .. });
        for &name in annotation.names {
            if Ty::primitive(name.name).is_none() {
                let resolution = self.type_name(name.name);
                let is_missing = matches!(resolution, Resolution::Missing);
                self.result.has_missing_type |= is_missing;
                if !(is_missing && (is_pointer || is_type_keyword(name.name))) {
                    self.note(name, resolution);
                }
            }
        }
        let ty = self
            .model()
            .lower(annotation.ty, &|it| self.type_parameter(it));
        self.result.annotations.insert(annotation.span.start, ty);
        ty
    }

    fn optional_annotation(&mut self, annotation: &Option<Annotation<'a>>) -> Option<Ty<'a>> {
        annotation.as_ref().map(|it| self.annotation(it))
    }

    fn annotations(&mut self, annotations: &[Annotation<'a>]) -> Vec<Ty<'a>> {
        annotations.iter().map(|it| self.annotation(it)).collect()
    }
}

fn is_type_keyword(name: &str) -> bool {
    matches!(name, "null" | "opaque" | "channel" | "Affine" | "Linear")
}
