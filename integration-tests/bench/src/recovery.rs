//! Deletes one token at a time from each source, and counts the other declarations that survive.
//!
//! A declaration survives if the tree has an item with its very range and the outline has an equal
//! entry. Imports and export lists count as declarations. What an outline notes from bodies is not
//! compared, since a deletion in one function rightly changes that of its callers.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use sfnd_syntax::ast::{ItemKind, Module};
use sfnd_syntax::{
    Arena, Declaration, DeclarationKind, FieldReads, Import, ImportedName, Interface, LineIndex,
    Outline, Signature, Span, SyntaxTree, outline, parse, tokenize,
};

use crate::subject::sources;

const MOST_LOSSES_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    workspace: PathBuf,
    /// How many tokens of each file to delete, one at a time; a file with no more loses each in turn
    #[arg(long, default_value_t = 50)]
    deletions: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Delete only tokens with this text, such as `}`
    #[arg(long)]
    token: Option<String>,
}

#[derive(Default)]
struct Tally {
    deletions: usize,
    others: usize,
    lost: usize,
    /// How many declarations each deletion cost that cost any, and where it was.
    losses: Vec<(usize, String)>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let paths = sources(&arguments.workspace)?;
    ensure!(
        !paths.is_empty(),
        "there are no .sfn files in {}",
        arguments.workspace.display()
    );
    let mut rng = fastrand::Rng::with_seed(arguments.seed);
    let mut tally = Tally::default();
    for path in &paths {
        let text = std::fs::read_to_string(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let tokens = tokenize(&text).into_iter().map(|it| it.span).filter(|it| {
            !it.is_empty() && (arguments.token.as_ref()).is_none_or(|token| token == it.text(&text))
        });
        let mut tokens = Vec::from_iter(tokens);
        rng.shuffle(&mut tokens);
        tokens.truncate(arguments.deletions);
        tally.add_file(path, &text, &tokens)?;
    }
    tally.losses.sort_by_key(|loss| std::cmp::Reverse(loss.0));
    for (lost, place) in tally.losses.iter().take(MOST_LOSSES_SHOWN) {
        println!("{place} costs {lost}");
    }
    let Tally {
        deletions,
        others,
        lost,
        losses,
    } = tally;
    println!(
        "{} files and {deletions} deletions; every tree gives back its text",
        paths.len()
    );
    println!(
        "{:.4}% of {others} other declarations survive; {lost} are lost, to {} deletions",
        100.0 - 100.0 * lost as f64 / others.max(1) as f64,
        losses.len()
    );
    Ok(())
}

impl Tally {
    fn add_file(&mut self, path: &Path, text: &str, deletions: &[Span]) -> anyhow::Result<()> {
        let arena = Arena::new();
        let whole = parse(&arena, text);
        (SyntaxTree::new(text, &whole).validate()).with_context(|| path.display().to_string())?;
        let items = entries_by_item(whole.module);
        let lines = LineIndex::new(text);
        for &token in deletions {
            let (line, column) = lines.position(token.start);
            let place = || {
                format!(
                    "{}:{line}:{column}: deleting `{:.20}`",
                    path.display(),
                    token.text(text)
                )
            };
            let mut edited = text.to_owned();
            edited.replace_range(token.range(), "");
            let arena = Arena::new();
            let parsed = parse(&arena, &edited);
            SyntaxTree::new(&edited, &parsed)
                .validate()
                .with_context(place)?;

            let read = parsed
                .module
                .items
                .iter()
                .filter(|it| !matches!(it.kind, ItemKind::Error));
            let spans: HashSet<_> = read.map(|it| it.span).collect();
            let outlined: HashSet<_> = entries(outline(&edited).interface).collect();
            let moved = |at: u32| {
                if at >= token.end {
                    at - (token.end - token.start)
                } else {
                    at
                }
            };
            let others = items.iter().filter(|(span, _)| !span.covers(token));
            let lost = others.clone().filter(|(span, entries)| {
                !spans.contains(&Span::new(moved(span.start), moved(span.end)))
                    || entries.iter().any(|it| !outlined.contains(it))
            });
            let lost = lost.count();
            self.deletions += 1;
            self.others += others.count();
            self.lost += lost;
            self.losses.extend((lost > 0).then(|| (lost, place())));
        }
        Ok(())
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Entry {
    Import(Import),
    Export(ImportedName),
    Declaration(Declaration),
}

fn entries(mut interface: Interface) -> impl Iterator<Item = Entry> {
    interface.declarations.iter_mut().for_each(forget_bodies);
    (interface.imports.into_iter().map(Entry::Import))
        .chain(interface.exports.into_iter().map(Entry::Export))
        .chain(interface.declarations.into_iter().map(Entry::Declaration))
}

fn forget_bodies(declaration: &mut Declaration) {
    let forget = |it: &mut Signature| it.parameters.iter_mut().for_each(|it| it.change = None);
    match &mut declaration.kind {
        DeclarationKind::Function(signature) => forget(signature),
        DeclarationKind::Struct {
            fields, methods, ..
        } => {
            fields
                .iter_mut()
                .for_each(|it| it.reads = FieldReads::default());
            methods.iter_mut().for_each(|it| forget(&mut it.signature));
        }
        _ => {}
    }
}

fn entries_by_item(module: Module<'_>) -> Vec<(Span, Vec<Entry>)> {
    let read = module
        .items
        .iter()
        .filter(|it| !matches!(it.kind, ItemKind::Error));
    let with_entries = read.map(|item| {
        let mut alone = module;
        alone.items = std::slice::from_ref(item);
        (
            item.span,
            entries(Outline::from(&alone).interface).collect(),
        )
    });
    with_entries.collect()
}
