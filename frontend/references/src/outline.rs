//! Where each declaration lies and which names it spells, so that a build can cut a module into parts.

use rustc_hash::FxHashMap;
use sfnd_semantics::visit;
use sfnd_syntax::ast::{ExprKind, Flaw, Item, ItemKind, Module, UnaryOperator};
use sfnd_syntax::{Span, Token, TokenKind, tokenize};

use crate::References;
use crate::table::kind_of;

#[derive(Debug, Clone, Default)]
pub struct Outline {
    /// One for each of [`References::declarations`].
    pub extents: Vec<Extent>,
    pub lists: Vec<NameList>,
    /// What the compiler makes of one declaration depends on the bodies of others.
    pub is_indivisible: bool,
    /// Some of it does not parse.
    pub is_damaged: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Extent {
    /// With its decorators.
    pub span: Span,
    /// Of a function, a test or each method, with the braces.
    pub bodies: Vec<Span>,
    /// Each of [`References::names`] that is spelt outside its bodies, whatever it means there.
    pub outer_words: Vec<u32>,
    /// The same, inside them.
    pub inner_words: Vec<u32>,
    pub tokens: u32,
    /// It is a variable, and working out its value may do something.
    pub has_effect: bool,
}

/// An `import` or an `export` with braces.
#[derive(Debug, Clone)]
pub struct NameList {
    pub is_export: bool,
    pub specifier: Option<String>,
    /// Each with the index of the name by which the module's own code knows it.
    pub entries: Vec<(Span, Option<u32>)>,
}

type Rows<'a> = FxHashMap<&'a str, u32>;

pub(crate) fn of(module: Module, text: &str, references: &References) -> Outline {
    let names = references.names.iter().map(|it| it.name.as_str());
    let (rows, tokens) = (Rows::from_iter(names.zip(0..)), tokenize(text));
    let declarations = module.items.iter().filter(|it| kind_of(it).is_some());
    Outline {
        extents: Vec::from_iter(declarations.map(|it| extent(it, text, &tokens, &rows))),
        lists: Vec::from_iter(module.items.iter().filter_map(|it| list(it, &rows))),
        is_indivisible: module.items.iter().any(is_entangled),
        is_damaged: module.items.iter().any(|it| it.flaw != Flaw::None)
            || module.contains_error(Span::new(0, text.len() as u32)),
    }
}

fn extent<'a>(item: &'a Item<'a>, text: &str, tokens: &[Token], rows: &Rows) -> Extent {
    let decorators = item.decorators.iter();
    let span = decorators.fold(item.span, |all, it| all.to(it.span));
    let mut bodies = match item.kind {
        ItemKind::Function(it) => vec![it.body.span],
        ItemKind::Test(it) => vec![it.body.span],
        ItemKind::Struct(it) => it.methods.iter().map(|it| it.body.span).collect(),
        _ => Vec::new(),
    };
    bodies.retain(|it| !it.is_empty());
    let place = |at: u32| tokens.partition_point(|it| it.span.start < at);
    let tokens = &tokens[place(span.start)..place(span.end)];

    let (mut outer_words, mut inner_words) = (Vec::new(), Vec::new());
    for (place, token) in tokens.iter().enumerate() {
        if !token.kind.is_word() && token.kind != TokenKind::Template {
            continue;
        }
        let next = bodies.partition_point(|it| it.end <= token.span.start);
        let is_inner = (bodies.get(next)).is_some_and(|it| it.start <= token.span.start);
        let is_label = (tokens.get(place + 1)).is_some_and(|it| it.kind == TokenKind::Colon);
        let words = (token.span.text(text)).split(|it: char| !it.is_alphanumeric() && it != '_');
        let found = words.filter_map(|word| rows.get(word));
        match is_inner {
            true => inner_words.extend(found),
            false if is_label && !matches!(item.kind, ItemKind::Global(_)) => {}
            false => outer_words.extend(found),
        }
    }
    for words in [&mut outer_words, &mut inner_words] {
        words.sort_unstable();
        words.dedup();
    }
    Extent {
        span,
        bodies,
        outer_words,
        inner_words,
        tokens: tokens.len() as u32,
        has_effect: has_effect(item),
    }
}

fn has_effect<'a>(item: &'a Item<'a>) -> bool {
    let mut has_effect = false;
    if let ItemKind::Global(_) = item.kind {
        visit::item(item, &mut |expression| {
            has_effect |= !matches!(
                expression.kind,
                ExprKind::Name(_)
                    | ExprKind::Int(_)
                    | ExprKind::Float(_)
                    | ExprKind::String { .. }
                    | ExprKind::Boolean(_)
                    | ExprKind::Null
                    | ExprKind::Array(_)
                    | ExprKind::Struct(_)
                    | ExprKind::Unary {
                        operator: UnaryOperator::Negate,
                        ..
                    }
            );
        });
    }
    has_effect
}

/// Generic code is copied for the type arguments that any body gives it. And a type that a lambda
/// leaves out is guessed from the variables of every function in the module.
fn is_entangled<'a>(item: &'a Item<'a>) -> bool {
    let mut is_entangled = match item.kind {
        ItemKind::Function(it) => !it.type_parameters.is_empty(),
        ItemKind::Struct(it) => {
            let mut lists = it.methods.iter().map(|it| it.type_parameters);
            !it.type_parameters.is_empty() || lists.any(|it| !it.is_empty())
        }
        _ => false,
    };
    visit::item(item, &mut |expression| {
        if let ExprKind::Call { arguments, .. } = expression.kind {
            is_entangled |= arguments.iter().any(|it| match it.kind {
                ExprKind::Lambda(it) => {
                    let mut types = it.parameters.iter().map(|it| it.annotation);
                    it.return_type.is_none() || types.any(|it| it.is_none())
                }
                _ => false,
            });
        }
    });
    is_entangled
}

fn list(item: &Item, rows: &Rows) -> Option<NameList> {
    let (is_export, specifier, names) = match item.kind {
        ItemKind::Import(it) => (it.reexport, Some(it.specifier.name), it.names),
        ItemKind::Export(names) => (true, None, names),
        _ => return None,
    };
    let entries = names.iter().map(|it| {
        let own = it.alias.filter(|_| specifier.is_some()).unwrap_or(it.name);
        (it.span, rows.get(own.name).copied())
    });
    Some(NameList {
        is_export,
        specifier: specifier.map(str::to_owned),
        entries: entries.collect(),
    })
}
