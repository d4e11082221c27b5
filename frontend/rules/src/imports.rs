//! What is imported is used.

use rustc_hash::FxHashSet;
use sfnd_semantics::{Declared, Home, Resolution, Semantics, Ty};
use sfnd_syntax::ast::{ExprKind, Ident, Import, ImportedName, Item, ItemKind};
use sfnd_syntax::{Diagnostic, Edit, Span, Suggestion};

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

fn local<'a>(it: &ImportedName<'a>) -> Ident<'a> {
    it.alias.unwrap_or(it.name)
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
            .map(|it| local(it).name)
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
    if unused.is_empty() {
        return;
    }
    // A faulty import has a finding of its own, and a type is in use if some value has it.
    let types = types_in_use(semantics, &mut unused);
    let declared = |name| model.imported(name)?.declared;
    unused.retain(|name| declared(name).is_some_and(|it| !types.contains(&(it.home, it.name()))));
    let kept = names().filter(|it| !unused.contains(it));
    let in_sight: FxHashSet<_> = kept.filter_map(|it| Some(declared(it)?.home)).collect();
    let is_far = |home: &Home| {
        matches!(home, Home::Module(id) if *id != model.program.this()) && !in_sight.contains(home)
    };
    let may_be_needed = semantics.has_missing_type() || types.iter().any(|it| is_far(&it.0));
    for (item, import) in imports.clone() {
        let is_unused = Vec::from_iter(
            import
                .names
                .iter()
                .map(|it| unused.contains(local(it).name)),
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

/// Also takes from `unused` a function that is called as if it were a method.
fn types_in_use<'a>(
    semantics: &Semantics<'a>,
    unused: &mut FxHashSet<&'a str>,
) -> FxHashSet<(Home, &'a str)> {
    fn note<'a>(ty: Ty<'a>, found: &mut dyn FnMut(Declared<'a>)) {
        ty.declared().into_iter().for_each(&mut *found);
        ty.for_each_part(&mut |part| note(part, found));
    }
    let (mut types, mut last) = (FxHashSet::default(), std::ptr::null());
    let mut found = |it: Declared<'a>| {
        if std::mem::replace(&mut last, it.declaration) != it.declaration {
            types.insert((it.home, it.name()));
        }
    };
    semantics.for_each_expression(|it| {
        note(semantics.ty(it), &mut found);
        match (semantics.resolution(it), it.kind) {
            (Resolution::Member(member), _) => found(member.owner),
            (_, ExprKind::Member { member, .. }) => _ = unused.remove(member.name),
            _ => {}
        }
    });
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
            listed(unused().map(|it| local(it).name))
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
