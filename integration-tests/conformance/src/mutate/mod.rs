//! Seeded one-edit mutants. A kind of edit is a function that applies at some tokens and not at others.

mod kinds;
mod site;

use anyhow::ensure;
use clap::builder::PossibleValuesParser;
use fastrand::Rng;

use crate::case::Case;
use crate::copy::WorkspaceCopy;
use kinds::{KINDS, Kind};
use site::{Edit, Site};

/// How many files are tried for one mutant, before its kind is passed over.
const FILES_TRIED: usize = 20;

pub fn kind_names() -> PossibleValuesParser {
    PossibleValuesParser::new(KINDS.iter().map(|(name, _)| name))
}

/// Any first part of the result is as evenly spread as the whole.
pub fn mutants(
    copy: &WorkspaceCopy,
    areas: &[Vec<String>],
    only: &[String],
    count: usize,
    seed: u64,
) -> anyhow::Result<Vec<Case>> {
    let mut rng = Rng::with_seed(seed);
    let mut kinds: Vec<_> = KINDS
        .iter()
        .filter(|(name, _)| only.is_empty() || only.iter().any(|it| it == name))
        .collect();
    let mut cases = Vec::new();
    while cases.len() < count {
        let before = cases.len();
        rng.shuffle(&mut kinds);
        for &&(name, kind) in &kinds {
            let area = &areas[cases.len() % areas.len()];
            for _ in 0..FILES_TRIED {
                let file = &area[rng.usize(..area.len())];
                if let Some(Edit { span, insert }) = mutate(&copy.read(file)?, kind, &mut rng) {
                    let (offset, delete) = (span.start as usize, span.range().len());
                    cases.push(Case {
                        kind: name.into(),
                        file: file.clone(),
                        offset,
                        delete,
                        insert,
                    });
                    break;
                }
            }
        }
        ensure!(
            cases.len() > before,
            "no edit of these kinds applies to these files"
        );
    }
    cases.truncate(count);
    Ok(cases)
}

fn mutate(text: &str, kind: Kind, rng: &mut Rng) -> Option<Edit> {
    let tokens = sfnd_syntax::tokenize(text);
    let mut order: Vec<usize> = (0..tokens.len() - 1).collect();
    rng.shuffle(&mut order);
    let luck = rng.usize(..);
    order.into_iter().find_map(|index| {
        kind(Site {
            text,
            tokens: &tokens,
            index,
            luck,
        })
        .filter(|edit| edit.span.text(text) != edit.insert)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = r#"
        import { one, two } from "./numbers";
        struct Point { x: int; y: int; }
        fn shift(point: Point, by: int) -> int ![io] {
            let mut sum = point.x + [1, 2][0] + by;
            print.info("moved");
            return one(sum, 3);
        }
    "#;

    fn mutant(name: &str, seed: u64) -> String {
        let kind = KINDS.iter().find(|kind| kind.0 == name).unwrap().1;
        let edit = mutate(SOURCE, kind, &mut Rng::with_seed(seed))
            .unwrap_or_else(|| panic!("{name} applies nowhere"));
        let mut text = SOURCE.to_owned();
        text.replace_range(edit.span.range(), &edit.insert);
        text
    }

    #[test]
    fn every_kind_changes_a_typical_source_as_its_seed_says() {
        for (name, _) in KINDS {
            assert_ne!(mutant(name, 7), SOURCE, "{name}");
            assert_eq!(mutant(name, 7), mutant(name, 7), "{name}");
        }
    }

    #[test]
    fn semantic_kinds_keep_the_syntax_whole() {
        for (name, _) in KINDS
            .iter()
            .skip_while(|kind| kind.0 != "misspell-function")
        {
            for seed in 0..20 {
                let text = mutant(name, seed);
                let arena = sfnd_syntax::Arena::new();
                assert_eq!(
                    sfnd_syntax::parse(&arena, &text).errors,
                    [],
                    "{name}: {text}"
                );
            }
        }
    }
}
