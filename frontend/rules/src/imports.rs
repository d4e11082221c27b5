//! What is imported is used.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_semantics::{Body, Declared, Home, Resolution, Semantics, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, Import, Item, ItemKind};
use sfnd_syntax::{Diagnostic, Edit, Name, Span, Suggestion};

use crate::Context;
use crate::wording::{Writer, listed};

pub enum Problem<'a> {
    Unused {
        item: &'a Item<'a>,
        import: &'a Import<'a>,
        /// For each of its names.
        is_unused: Vec<bool>,
        /// The file has values of types that it may see only through this import.
        may_be_needed: bool,
    },
}

/// What one declaration needs of the file's imports. It stands in for a body that is not read again.
#[derive(Default)]
pub struct Needs {
    /// The imported names that it keeps in use.
    names: Vec<Name>,
    /// For each other module whose types it has values of, a name that is imported from there.
    modules: Vec<Name>,
    /// It has a type that does not exist, or one of a module from which nothing is imported.
    has_stray_type: bool,
}

impl Needs {
    /// One for each of [`Semantics::bodies`].
    pub fn of_bodies(semantics: &Semantics<'_>) -> Vec<Needs> {
        let model = &semantics.model;
        let (mut by_type, mut by_module) =
            (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
        for name in model.top_level_names() {
            if let Some(it) = model.imported(name).and_then(|it| it.declared) {
                by_type.entry((it.home, it.name())).or_default().push(name);
                by_module.entry(it.home).or_insert(name);
            }
        }
        let needs = |body| {
            let mut names = FxHashSet::from_iter(semantics.imports_used_by(body).iter().copied());
            let types = types_in_use(semantics, std::slice::from_ref(body), |name| {
                names.extend(model.imported(name).map(|_| name));
            });
            names.extend(types.iter().filter_map(|it| by_type.get(it)).flatten());
            let homes = types
                .iter()
                .map(|it| it.0)
                .filter(|it| is_foreign(semantics, *it));
            let modules = FxHashSet::from_iter(homes.map(|it| by_module.get(&it).copied()));
            Needs {
                names: names.into_iter().map(Name::new).collect(),
                has_stray_type: body.has_missing_type || modules.contains(&None),
                modules: modules.into_iter().flatten().map(Name::new).collect(),
            }
        };
        semantics.bodies().iter().map(needs).collect()
    }

    pub fn heap_size(&self) -> usize {
        size_of_val(&*self.names) + size_of_val(&*self.modules)
    }
}

fn is_foreign(semantics: &Semantics<'_>, home: Home) -> bool {
    matches!(home, Home::Module(id) if id != semantics.model.program.this())
}

pub(crate) fn unused<'a>(context: &mut Context<'_, 'a>) {
    let semantics = context.semantics;
    let (model, items) = (&semantics.model, semantics.module.items);
    let imports = items.iter().filter_map(|item| match item.kind {
        ItemKind::Import(import) if !import.reexport => Some((item, import)),
        _ => None,
    });
    let names = || {
        imports
            .clone()
            .flat_map(|it| it.1.names)
            .map(|it| it.local().name)
    };
    let mut unused: FxHashSet<_> = names().filter(|it| !semantics.uses_import(it)).collect();
    // A syntax error may have swallowed the use.
    if unused.is_empty() || semantics.module.contains_error(Span::new(0, u32::MAX)) {
        return;
    }
    for item in items {
        if let ItemKind::Export(names) = item.kind {
            names.iter().for_each(|it| _ = unused.remove(it.name.name));
        }
    }
    let unread = context.options.unread;
    for name in unread.iter().flat_map(|it| &it.names) {
        unused.remove(name.as_str());
    }
    if unused.is_empty() {
        return;
    }
    // A faulty import has a finding of its own, and a type is in use if some value has it.
    let types = types_in_use(semantics, semantics.bodies(), |name| {
        _ = unused.remove(name)
    });
    let declared = |name| model.imported(name)?.declared;
    unused.retain(|name| declared(name).is_some_and(|it| !types.contains(&(it.home, it.name()))));
    let kept = names().filter(|it| !unused.contains(it));
    let in_sight: FxHashSet<_> = kept.filter_map(|it| Some(declared(it)?.home)).collect();
    let is_far = |home| is_foreign(semantics, home) && !in_sight.contains(&home);
    let has_far_type = |it: &'a Needs| {
        it.has_stray_type
            || (it.modules.iter()).any(|it| declared(it).is_some_and(|it| is_far(it.home)))
    };
    let may_be_needed = semantics.has_missing_type()
        || types.iter().any(|it| is_far(it.0))
        || unread.iter().copied().any(has_far_type);
    for (item, import) in imports.clone() {
        let is_unused = Vec::from_iter(
            import
                .names
                .iter()
                .map(|it| unused.contains(it.local().name)),
        );
        if is_unused.contains(&true) {
            context.at_offset(item.span.start);
            context.report(Problem::Unused {
                item,
                import,
                is_unused,
                may_be_needed,
            });
        }
    }
}

/// Also tells of each name after a dot that is no member, and so may be a function called as a method.
fn types_in_use<'a>(
    semantics: &Semantics<'a>,
    bodies: &[Body<'a>],
    mut on_stray_member: impl FnMut(&'a str),
) -> FxHashSet<(Home, &'a str)> {
    fn note<'a>(ty: Ty<'a>, found: &mut dyn FnMut(Declared<'a>)) {
        if ty.is_scalar() {
            return;
        }
        ty.declared().into_iter().for_each(&mut *found);
        ty.for_each_part(&mut |part| note(part, found));
    }
    let (mut types, mut last) = (FxHashSet::default(), std::ptr::null());
    let mut found = |it: Declared<'a>| {
        if std::mem::replace(&mut last, it.declaration) != it.declaration {
            types.insert((it.home, it.name()));
        }
    };
    let mut visit = |it: &'a Expr<'a>| {
        note(semantics.ty(it), &mut found);
        match (semantics.resolution(it), it.kind) {
            (Resolution::Member(member), _) => found(member.owner),
            (_, ExprKind::Member { member, .. }) => on_stray_member(member.name),
            _ => {}
        }
    };
    bodies
        .iter()
        .for_each(|it| it.for_each_expression(&mut visit));
    types
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let Problem::Unused {
            item,
            import,
            ref is_unused,
            may_be_needed,
        } = *self;
        let unused = || {
            import
                .names
                .iter()
                .zip(is_unused)
                .filter(|it| *it.1)
                .map(|it| it.0)
        };
        let verb = if unused().count() == 1 { "is" } else { "are" };
        let message = format!(
            "{} {verb} imported and never used",
            listed(unused().map(|it| it.local().name))
        );
        let mut diagnostic = writer.at(unused().next().map_or(item.span, |it| it.span), message);
        let spans = match is_unused.iter().rposition(|it| !it) {
            None if may_be_needed => {
                return diagnostic
                    .with_help("the module may still be needed for the types that it brings");
            }
            None => vec![item.span],
            // Each takes the comma after it, and those after the last that stays, the comma before.
            Some(last_kept) => {
                let spans = || import.names.iter().map(|it| it.span);
                let pairs = spans().zip(spans().skip(1)).enumerate();
                let removed = pairs.filter_map(|(index, (this, next))| match index < last_kept {
                    true => is_unused[index].then_some(Span::new(this.start, next.start)),
                    false => Some(Span::new(this.end, next.end)),
                });
                removed.collect()
            }
        };
        let edits = spans.into_iter().flat_map(|it| writer.without_comments(it));
        let edits = edits.map(|span| Edit {
            span,
            replacement: String::new(),
        });
        diagnostic.suggestion = Some(Suggestion {
            message: "remove what is not used".to_owned(),
            edits: edits.collect(),
        });
        diagnostic
    }
}
