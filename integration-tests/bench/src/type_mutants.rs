//! Plants type mistakes in a workspace, in memory, and counts those that get a finding at the mistake.

mod kinds;

use std::collections::{BTreeMap, HashSet};

use anyhow::ensure;
use sfnd_engine::{Cancellation, Engine};
use sfnd_protocol::{Query, UnsavedFile, question};
use sfnd_syntax::LineIndex;

use crate::coverage::Sources;
use kinds::Mutant;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    sources: Sources,
    #[arg(long, default_value_t = 1000)]
    count: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let (engine, query) = (Engine::new(u64::MAX), arguments.sources.query()?);
    let (mut rng, mut texts) = (fastrand::Rng::with_seed(arguments.seed), Vec::new());
    let mut by_kind = BTreeMap::<_, Vec<(usize, Mutant)>>::new();
    engine.inspect(&query, &mut |path, text, semantics| {
        for mutant in kinds::sample(text, semantics, &mut rng) {
            by_kind
                .entry(mutant.kind)
                .or_default()
                .push((texts.len(), mutant));
        }
        texts.push((path.to_owned(), text.to_owned()));
    });
    ensure!(
        !by_kind.is_empty(),
        "there is no code to mutate in those paths"
    );
    let (share, mut total) = (arguments.count.div_ceil(by_kind.len()), [0; 3]);
    let mut rows = Vec::new();
    for (kind, mut mutants) in by_kind {
        rng.shuffle(&mut mutants);
        let mut counts = [0; 3];
        for (file, mutant) in mutants.iter().take(share) {
            let (path, text) = &texts[*file];
            let verdict = judge(&engine, &query, path, text, mutant)?;
            if verdict.is_none() {
                let line = LineIndex::new(text).position(mutant.span.start).0;
                println!(
                    "{path}:{line}: missed {kind}: {:?} for {:?}",
                    mutant.insert,
                    mutant.span.text(text)
                );
            }
            for (count, holds) in
                counts
                    .iter_mut()
                    .zip([true, verdict.is_some(), verdict == Some(true)])
            {
                *count += usize::from(holds);
            }
        }
        total = std::array::from_fn(|it| total[it] + counts[it]);
        rows.push((kind, counts));
    }
    println!(
        "{:<24} {:>8} {:>8} {:>10}",
        "kind", "planted", "found", "as errors"
    );
    for (kind, [planted, found, errors]) in rows.into_iter().chain([("all", total)]) {
        println!("{kind:<24} {planted:>8} {found:>8} {errors:>10}");
    }
    Ok(())
}

/// Whether the mutant's new finding is an error. None if it has no new finding at the mistake.
fn judge(
    engine: &Engine,
    query: &Query<question::Check>,
    path: &str,
    text: &str,
    mutant: &Mutant,
) -> anyhow::Result<Option<bool>> {
    let check = |text: &str| {
        let mut query = query.clone();
        query.question.paths = vec![path.to_owned()];
        query.unsaved = vec![UnsavedFile {
            path: path.to_owned(),
            text: text.to_owned(),
        }];
        let mut found = engine.answer(&query, &Cancellation::default())?.diagnostics;
        found.retain(|it| it.path == path && it.producer == "typecheck");
        anyhow::Ok(found)
    };
    let mut mutated = text.to_owned();
    mutated.replace_range(mutant.span.range(), &mutant.insert);
    let grown = mutant.insert.len() as i64 - mutant.span.range().len() as i64;
    let lines = LineIndex::new(&mutated);
    let line = |offset: i64| lines.position(offset as u32).0;
    let within = line(mutant.around.start.into())..=line(i64::from(mutant.around.end) + grown);
    let before = HashSet::<_>::from_iter(check(text)?.into_iter().map(|it| it.message));
    let new = check(&mutated)?.into_iter().filter(|it| {
        !before.contains(&it.message)
            && it
                .location
                .as_ref()
                .is_some_and(|it| within.contains(&it.start.line))
    });
    Ok(new.map(|it| it.is_error()).max())
}
