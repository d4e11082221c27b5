//! Whether every name has a definition, and references are the inverse of that.
//!
//! The names are taken from the syntax tree, so one that the editor overlooks counts against it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;

use fastrand::Rng;
use sfnd_protocol::editor::{Definition, Place, References, Symbol, SymbolKind};
use sfnd_semantics::Ty;
use sfnd_syntax::ast::ExprKind;
use sfnd_syntax::{Arena, LineIndex, Node, Span, SyntaxTree};

use super::{Editor, at};

const LEAST_SHARE: f64 = 0.995;
/// Of each symbol's references, how many are asked for their definition.
const REFERENCES_FOLLOWED: usize = 8;

struct Name<'e> {
    path: &'e str,
    offset: u32,
    text: String,
    /// Where a walk up the tree finds it declared, if it is a local.
    local: Option<u32>,
}

/// Every name is asked whether it is known. Then `count` of them are followed there and back.
pub fn check(editor: &Editor, count: usize, seed: u64) -> anyhow::Result<bool> {
    let (mut rng, mut sample) = (Rng::with_seed(seed), Vec::new());
    let (mut all, mut known, mut aliases) = (0_usize, 0_usize, Vec::new());
    for path in &editor.files {
        let bytes = fs::read_to_string(path)?;
        let text = bytes.trim_start_matches('\u{feff}');
        let mark = (bytes.len() - text.len()) as u32;
        let tokens = editor.known_names(path)?.into_iter();
        let starts: HashSet<u32> = tokens.map(|it| it.range.start.offset - mark).collect();
        let (arena, lines) = (Arena::new(), LineIndex::new(text));
        let parsed = sfnd_syntax::parse(&arena, text);
        let tree = SyntaxTree::new(text, &parsed);
        aliases.extend(tree.descendants(tree.root()).filter_map(|node| match node {
            Node::ImportedName(it) => Some((it.name.name.to_owned(), it.alias?.name.to_owned())),
            _ => None,
        }));
        for span in written_names(&tree, text) {
            all += 1;
            if !starts.contains(&span.start) {
                let (line, column) = lines.position(span.start);
                println!(
                    "unknown  {}:{line}:{column}  {}",
                    editor.shorten(path),
                    span.text(text)
                );
                continue;
            }
            known += 1;
            let slot = if known <= count {
                known - 1
            } else {
                rng.usize(..known)
            };
            if slot < count {
                let name = Name {
                    path,
                    offset: span.start + mark,
                    text: span.text(text).to_owned(),
                    local: declaring_local(&tree, span, text).map(|it| it + mark),
                };
                match sample.get_mut(slot) {
                    Some(old) => *old = name,
                    None => sample.push(name),
                }
            }
        }
    }
    sample.sort_by_key(|it| (it.path, it.offset));
    let (mut wrong, mut one_way, mut searched) = (0, 0, HashMap::new());
    for name in &sample {
        let symbols = editor
            .ask(Definition {
                subject: at(name.path, name.offset),
            })??
            .symbols;
        let place = format!(
            "{} at byte {}  {}",
            editor.shorten(name.path),
            name.offset,
            name.text
        );
        if !is_plausible(name, &symbols, &aliases) {
            wrong += 1;
            println!("wrong    {place}");
        } else if !is_inverse(editor, name, &symbols, &mut searched, &mut rng)? {
            one_way += 1;
            println!("one way  {place}");
        }
    }
    let share = |part: usize, whole: usize| {
        if whole == 0 {
            1.0
        } else {
            part as f64 / whole as f64
        }
    };
    let right = share(known, all) * share(sample.len() - wrong, sample.len());
    println!(
        "{all} names, {known} known ({:.3}%)",
        100.0 * share(known, all)
    );
    println!(
        "{} followed: {wrong} wrong, {one_way} where references are not the inverse",
        sample.len()
    );
    Ok(right >= LEAST_SHARE && one_way == 0)
}

/// Without what no source could declare: primitive types, labels, and the names of tests and modules.
fn written_names(tree: &SyntaxTree, text: &str) -> BTreeSet<Span> {
    let mut names = BTreeSet::new();
    for parent in tree.descendants(tree.root()) {
        match parent {
            Node::Expr(it) if matches!(it.kind, ExprKind::Name(_)) => _ = names.insert(it.span),
            Node::Test(_)
            | Node::Import(_)
            | Node::Effects(_)
            | Node::Decorator(_)
            | Node::DecoratorArgument(_) => {}
            _ => names.extend(
                tree.children(parent)
                    .into_iter()
                    .filter_map(|child| match child {
                        Node::Name(it)
                            if matches!(parent, Node::Annotation(_)) && is_primitive(it.name) =>
                        {
                            None
                        }
                        Node::Name(it) => Some(it.span),
                        _ => None,
                    }),
            ),
        }
    }
    names.retain(|it| !matches!(it.text(text), "" | "_"));
    names
}

fn is_primitive(name: &str) -> bool {
    Ty::primitive(name).is_some() || matches!(name, "null" | "opaque" | "Self")
}

/// A second opinion, from syntax alone: the nearest `let` or parameter of that name around a use.
fn declaring_local(tree: &SyntaxTree, used: Span, text: &str) -> Option<u32> {
    let (ancestors, wanted) = (tree.ancestors(used), used.text(text));
    if !matches!(ancestors.first(), Some(Node::Expr(_))) {
        return None;
    }
    for ancestor in ancestors {
        for child in tree
            .children(ancestor)
            .into_iter()
            .rev()
            .filter(|it| it.span().end <= used.start)
        {
            let declared = match child {
                Node::Parameter(it) => Some(it.name),
                Node::Stmt(_) => tree.children(child).into_iter().find_map(|it| match it {
                    Node::Let(it) => Some(it.name),
                    _ => None,
                }),
                Node::Pattern(_) | Node::Name(_)
                    if !matches!(
                        ancestor,
                        Node::Function(_) | Node::Method(_) | Node::Expr(_) | Node::FieldValue(_)
                    ) =>
                {
                    if tree
                        .tokens_in(child.span())
                        .iter()
                        .any(|it| it.span.text(text) == wanted)
                    {
                        return None;
                    }
                    None
                }
                _ => None,
            };
            if let Some(name) = declared.filter(|it| it.name == wanted) {
                return Some(name.span.start);
            }
        }
    }
    None
}

/// What is built in leads nowhere. All else leads to where that name, or one that it is an alias of, is written.
fn is_plausible(name: &Name, symbols: &[Symbol], aliases: &[(String, String)]) -> bool {
    let is_spelt_there = |symbol: &Symbol| {
        let column = symbol.place.range.start.utf8_column as usize;
        let written = symbol.place.line_text.get(column..);
        written.is_none_or(|it| it.starts_with(&symbol.name) || symbol.name.starts_with(it))
    };
    let is_named = |it: &Symbol| {
        let originals = std::iter::successors(Some(BTreeSet::from([&name.text])), |known| {
            let next = aliases
                .iter()
                .filter(|it| known.contains(&it.1))
                .map(|it| &it.0);
            Some(known.iter().copied().chain(next).collect()).filter(|all| all != known)
        });
        originals.last().is_some_and(|all| all.contains(&it.name))
    };
    match name.local {
        Some(offset) => {
            matches!(symbols, [only] if (&*only.place.path, only.place.range.start.offset) == (name.path, offset))
        }
        None => symbols.iter().all(|it| is_named(it) && is_spelt_there(it)),
    }
}

type Key = (String, u32);

fn key(place: &Place) -> Key {
    (place.path.clone(), place.range.start.offset)
}

/// The name is among the references of each of its definitions, and those lead back there.
fn is_inverse(
    editor: &Editor,
    name: &Name,
    symbols: &[Symbol],
    searched: &mut HashMap<Key, Vec<Key>>,
    rng: &mut Rng,
) -> anyhow::Result<bool> {
    let Some(symbol) = rng.choice(symbols) else {
        return Ok(true);
    };
    let declared = key(&symbol.place);
    if !searched.contains_key(&declared) {
        // In a pattern, the place that declares a local is first of all a use of the field.
        let subject = match symbol.kind {
            SymbolKind::Variable => at(name.path, name.offset),
            _ => at(&declared.0, declared.1),
        };
        let references = editor.ask(References {
            subject,
            within: vec![editor.root.clone()],
        })??;
        let references = Vec::from_iter(references.iter().map(|it| key(&it.place)));
        for (path, offset) in rng.choose_multiple(
            references.iter().filter(|it| **it != declared),
            REFERENCES_FOLLOWED,
        ) {
            let back = editor
                .ask(Definition {
                    subject: at(path, *offset),
                })??
                .symbols;
            if !back.iter().any(|it| key(&it.place) == declared) {
                return Ok(false);
            }
        }
        searched.insert(declared.clone(), references);
    }
    Ok(searched[&declared].contains(&(name.path.to_owned(), name.offset)))
}
