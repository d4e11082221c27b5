//! The asserts of a module that some call could reach.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::ast::{Item, ItemKind};
use sfnd_syntax::{DeclarationKind, Parsed, Span, TokenKind, tokenize};

use crate::flow::Flow;
use crate::linker::Sight;
use crate::table::kind_of;
use crate::{Assert, Generic, References};

pub fn reachable<'a>(
    sight: &Sight,
    parsed: &Parsed<'a>,
    text: &str,
    references: &References,
) -> Vec<Assert> {
    if !text.contains("assert") {
        return Vec::new();
    }
    let covers = covers(sight, references);
    let items = parsed.module.items.iter();
    let items = Vec::from_iter(items.filter(|it| kind_of(it).is_some()));
    let is_compiled = compiled(&items, references);
    let called = FxHashSet::from_iter(references.method_calls.iter().map(|it| it.name.as_str()));

    let mut asserts = Vec::new();
    for (place, item) in items.iter().enumerate().filter(|it| is_compiled[it.0]) {
        let mut add = |spans: Vec<Span>, generic: Option<Generic>| {
            asserts.extend(spans.into_iter().map(|span| Assert {
                span,
                declaration: place as u32,
                generic: generic.clone(),
            }));
        };
        let mut follow = |generic: Option<Generic>, visit: &dyn Fn(&mut Flow<'_, 'a>)| {
            let mut flow = Flow::new(&covers);
            visit(&mut flow);
            add(flow.asserts, generic.filter(|_| is_generic(item)));
            add(flow.nested_asserts, None);
        };
        match item.kind {
            ItemKind::Function(it) => follow(Some(Generic::Function), &|flow| flow.function(it)),
            ItemKind::Struct(it) => {
                for method in it.methods {
                    let name = method.name.name;
                    if !is_generic(item) || called.contains(name) {
                        follow(Some(Generic::Method(name.into())), &|flow| {
                            flow.function(method)
                        });
                    }
                }
            }
            ItemKind::Global(it) => {
                follow(None, &|flow| {
                    it.value.into_iter().for_each(|it| flow.expression(it))
                });
            }
            ItemKind::Test(it) => follow(None, &|flow| flow.body(&it.body)),
            _ => {}
        }
        if parsed.module.contains_error(item.span) {
            let is_spoilt = |it: &Span| parsed.module.contains_error(*it);
            add(keywords(item.span, text).filter(is_spoilt).collect(), None);
        }
    }
    asserts.sort_by_key(|it| it.span.start);
    asserts.dedup_by_key(|it| it.span.start);
    asserts
}

/// Whether some variants are all that the enum of a name has.
pub fn covers<'r>(
    sight: &'r Sight,
    references: &'r References,
) -> impl Fn(&str, &[&str]) -> bool + 'r {
    let symbols = references.names.iter();
    let symbols = FxHashMap::from_iter(symbols.map(|it| (it.name.as_str(), &it.symbol)));
    move |owner: &str, covered: &[&str]| {
        let symbol = symbols.get(owner).and_then(|it| it.as_ref());
        match symbol
            .and_then(|it| sight.linker.declaration(it))
            .map(|it| &it.kind)
        {
            Some(DeclarationKind::Enum { variants, .. }) => variants
                .iter()
                .all(|it| covered.contains(&it.name.as_str())),
            _ => false,
        }
    }
}

/// For each declaration, whether there is code for it. A generic one needs a user in its own module.
fn compiled(items: &[&Item], references: &References) -> Vec<bool> {
    let mut is_compiled = Vec::from_iter(items.iter().map(|it| !is_generic(it)));
    let declarations = &references.declarations;
    let generic = (0..items.len()).filter(|it| !is_compiled[*it]);
    let mut unused = FxHashMap::from_iter(generic.map(|it| (&declarations[it].name, it)));
    let mut pending = Vec::from_iter((0..items.len()).filter(|it| is_compiled[*it]));
    while let Some(user) = pending.pop().filter(|_| !unused.is_empty()) {
        let user = &declarations[user];
        for &name in user.signature.iter().chain(&user.body) {
            if let Some(used) = unused.remove(&references.names[name as usize].name) {
                is_compiled[used] = true;
                pending.push(used);
            }
        }
    }
    is_compiled
}

pub fn is_generic(item: &Item) -> bool {
    match item.kind {
        ItemKind::Function(it) => !it.type_parameters.is_empty(),
        ItemKind::Struct(it) => !it.type_parameters.is_empty(),
        _ => false,
    }
}

/// Each `assert` that is not the name of a member, in text that does not parse.
fn keywords(span: Span, text: &str) -> impl Iterator<Item = Span> {
    let tokens = tokenize(span.text(text));
    let kinds = Vec::from_iter(tokens.iter().map(|it| it.kind));
    let is_statement = move |place: usize| {
        kinds[place] == TokenKind::Assert
            && !kinds[..place].ends_with(&[TokenKind::Dot])
            && kinds.get(place + 1) != Some(&TokenKind::Colon)
    };
    let found = tokens.into_iter().enumerate();
    found
        .filter(move |(place, _)| is_statement(*place))
        .map(move |(_, it)| Span::new(span.start + it.span.start, span.start + it.span.end))
}
