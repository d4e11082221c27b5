//! How much of a workspace the semantic layer understands.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::ensure;
use sfnd_engine::Engine;
use sfnd_protocol::{Environment, Query, question};
use sfnd_semantics::{Resolution, Semantics};
use sfnd_syntax::{LineIndex, Span};

#[derive(clap::Args)]
pub struct Sources {
    /// Files and directories
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The runtime, from which the prelude is read
    #[arg(long)]
    runtime: Option<PathBuf>,
}

#[derive(Default)]
struct Tally {
    total: usize,
    /// By path and place.
    rest: BTreeMap<(String, (u32, u32)), Vec<String>>,
}

impl Sources {
    pub fn query(&self) -> anyhow::Result<Query<question::Check>> {
        let absolute =
            |path: &PathBuf| anyhow::Ok(std::fs::canonicalize(path)?.display().to_string());
        Ok(Query {
            environment: Environment {
                runtime_root: self.runtime.as_ref().map(absolute).transpose()?,
                ..Environment::default()
            },
            unsaved: Vec::new(),
            question: question::Check {
                paths: self.paths.iter().map(absolute).collect::<Result<_, _>>()?,
                allow_bare_assert: true,
            },
        })
    }
}

pub fn run(sources: &Sources) -> anyhow::Result<()> {
    let query = sources.query()?;
    let (mut types, mut names) = (Tally::default(), Tally::default());
    Engine::new(u64::MAX).inspect(&query, &mut |path, text, semantics: &Semantics| {
        let lines = LineIndex::new(text);
        let count = |tally: &mut Tally, span: Span, is_known: bool| {
            tally.total += 1;
            if !is_known {
                let excerpt = span
                    .text(text)
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .chars()
                    .take(60);
                let place = (path.to_owned(), lines.position(span.start));
                tally.rest.entry(place).or_default().push(excerpt.collect());
            }
        };
        semantics.for_each_expression(|it| {
            count(&mut types, it.span, semantics.ty(it).is_fully_known())
        });
        for it in semantics.occurrences() {
            let is_resolved = !matches!(it.resolution, Resolution::Missing)
                && semantics.id(it.resolution).is_some();
            count(&mut names, it.name.span, is_resolved);
        }
    });
    ensure!(types.total > 0, "there is no code in those paths");
    types.list("no type");
    names.list("unresolved");
    types.summarise("expressions have a type with no unknown part");
    names.summarise("names and members lead to a declaration");
    Ok(())
}

impl Tally {
    fn list(&self, lack: &str) {
        for ((path, (line, column)), excerpts) in &self.rest {
            excerpts
                .iter()
                .for_each(|it| println!("{path}:{line}:{column}: {lack}: {it:?}"));
        }
    }

    fn summarise(&self, claim: &str) {
        let known = self.total - self.rest.values().map(Vec::len).sum::<usize>();
        let share = 100.0 * known as f64 / self.total.max(1) as f64;
        println!("{share:.3}%: {known} of {} {claim}", self.total);
    }
}
