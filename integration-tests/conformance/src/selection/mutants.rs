//! Mutants of function bodies. Each is selected for alone, but they run together: a test file is
//! built with all the mutants that spare it, and with no other.
//!
//! One mutant could hide another only if the test ran it, which is the fault that is sought. About half are
//! traps, which fail whoever calls the function, and a last run with just those shows that they bite.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;
use sfnd_semantics::visit;
use sfnd_syntax::ast::{BinaryOperator, ExprKind, Function, ItemKind};
use sfnd_syntax::{Arena, Span};

use super::checkout::{Checkout, Outcomes};
use super::{Experiment, Options, changed};

const TRAP: &str = " assert 1 == 0;";
/// The control runs this many files, of those that the traps select.
const CONTROL_FILES: usize = 40;

#[derive(Debug)]
struct Mutant {
    file: String,
    function: String,
    span: Span,
    text: String,
}

/// Gives how many outcomes changed.
pub fn run(experiment: &Experiment, options: &Options) -> anyhow::Result<usize> {
    let Experiment {
        checkout,
        journal,
        baseline,
    } = experiment;
    if options.mutants == 0 {
        return Ok(0);
    }
    let mut random = Rng::with_seed(options.seed);
    let mutants = choose(experiment, options, &mut random)?;
    let mut selections = Vec::new();
    for mutant in &mutants {
        selections.push(journal.entry(&format!("select {mutant:?}"), || {
            apply(checkout, &[mutant])?;
            checkout.select("HEAD")
        })?);
    }
    let test = |mutants: &[&Mutant], files: &[String]| -> anyhow::Result<Outcomes> {
        journal.entry(&format!("test {mutants:?} {files:?}"), || {
            apply(checkout, mutants)?;
            checkout.test(files)
        })
    };

    // Files that the same mutants select share a build. The others are outside their source sets.
    let mut groups = BTreeMap::<Vec<usize>, Vec<String>>::new();
    let spares = |mutant: usize, file: &String| {
        let selection: &super::Selection = &selections[mutant];
        selection.by_module.contains(file) && !selection.by_declaration.contains(file)
    };
    let all = || 0..mutants.len();
    for file in baseline
        .keys()
        .filter(|file| all().any(|it| spares(it, file)))
    {
        let selecting = all().filter(|it| selections[*it].by_declaration.contains(file));
        groups
            .entry(selecting.collect())
            .or_default()
            .push(file.clone());
    }
    let mut faults = 0;
    for files in groups.values() {
        let sparing = all().filter(|it| files.iter().any(|file| spares(*it, file)));
        let sparing = Vec::from_iter(sparing.map(|it| &mutants[it]));
        let names = Vec::from_iter(sparing.iter().map(|it| &*it.function)).join(", ");
        faults += changed(&names, files, baseline, &test(&sparing, files)?);
    }
    let pairs: usize = selections.iter().map(|it| it.spared().count()).sum();
    let files = Vec::from_iter(groups.values().flatten());
    let passed = files
        .iter()
        .filter(|it| baseline[**it].has_passed())
        .count();
    println!(
        "{} mutants: {pairs} pairs of a mutant and a spared file, in {} builds of {} files, of which {passed} pass unmutated; {faults} changed",
        mutants.len(),
        groups.len(),
        files.len(),
    );
    experiment.print_shares(&format!("{} mutants", mutants.len()), selections.iter());

    let traps = Vec::from_iter(all().filter(|it| mutants[*it].text == TRAP));
    let is_trapped = |file: &&String| {
        traps
            .iter()
            .any(|it| selections[*it].by_declaration.contains(*file))
    };
    let trapped = baseline.keys().filter(is_trapped).cloned();
    let mut control = random.choose_multiple(trapped, CONTROL_FILES);
    control.sort();
    if !control.is_empty() {
        let after = test(
            &Vec::from_iter(traps.iter().map(|it| &mutants[*it])),
            &control,
        )?;
        let differs = |it: &&String| {
            after
                .get(*it)
                .is_some_and(|now| now.verdicts != baseline[*it].verdicts)
        };
        let bitten = control.iter().filter(differs).count();
        println!(
            "control: the {} traps change {bitten} of {} files that they select",
            traps.len(),
            control.len()
        );
    }
    Ok(faults)
}

/// Each function of each module that the tests import is as likely as any other. The runtime's are
/// left out, as most of them select every file either way.
fn choose(
    experiment: &Experiment,
    options: &Options,
    random: &mut Rng,
) -> anyhow::Result<Vec<Mutant>> {
    let checkout = &experiment.checkout;
    checkout.switch(&checkout.head)?;
    let tests = Vec::from_iter(experiment.baseline.keys().map(String::as_str));
    let imported = checkout.imported(&tests)?;
    let tracked = checkout.git(&["ls-files", "-z", "--", "*.sfn", ":!*_test.sfn"])?;
    let is_runtime = |file: &str| {
        (options.runtime.as_ref()).is_some_and(|it| std::path::Path::new(file).starts_with(it))
    };
    let mut mutants = Vec::new();
    for file in tracked
        .split('\0')
        .filter(|it| imported.contains(*it) && !is_runtime(it))
    {
        let Ok(text) = fs::read_to_string(checkout.root.join(file)) else {
            continue;
        };
        let arena = Arena::new();
        for item in sfnd_syntax::parse(&arena, &text).module.items {
            let functions = match item.kind {
                ItemKind::Function(it) => std::slice::from_ref(it),
                ItemKind::Struct(it) => it.methods,
                _ => &[],
            };
            for function in functions.iter().filter(|it| !it.body.span.is_empty()) {
                let (span, text) = mutate(function, random);
                mutants.push(Mutant {
                    file: file.to_owned(),
                    function: function.name.name.to_owned(),
                    span,
                    text,
                });
            }
        }
    }
    random.shuffle(&mut mutants);
    mutants.truncate(options.mutants);
    Ok(mutants)
}

/// A trap, or an operator for its opposite. Neither changes a type.
fn mutate(function: &Function, random: &mut Rng) -> (Span, String) {
    let mut edits = Vec::new();
    visit::block(&function.body, &mut |expression| {
        if let ExprKind::Binary {
            operator,
            operator_span,
            ..
        } = expression.kind
        {
            edits.extend(opposite(operator).map(|it| (operator_span, it.symbol())));
        }
    });
    let start = function.body.span.start + 1;
    let edit = random.choice(edits).filter(|_| random.u8(..3) > 0);
    let (span, text) = edit.unwrap_or((Span::new(start, start), TRAP));
    (span, text.to_owned())
}

fn opposite(operator: BinaryOperator) -> Option<BinaryOperator> {
    use BinaryOperator::*;
    let pairs = [
        (Equal, NotEqual),
        (Less, GreaterOrEqual),
        (Greater, LessOrEqual),
        (And, Or),
    ];
    let both_ways = pairs
        .into_iter()
        .flat_map(|(one, other)| [(one, other), (other, one)]);
    both_ways
        .into_iter()
        .find(|it| it.0 == operator)
        .map(|it| it.1)
}

/// To the newest commit.
fn apply(checkout: &Checkout, mutants: &[&Mutant]) -> anyhow::Result<()> {
    checkout.switch(&checkout.head)?;
    let mut mutants = mutants.to_vec();
    mutants.sort_by_key(|it| std::cmp::Reverse(it.span.start));
    for mutant in mutants {
        let path = checkout.root.join(&mutant.file);
        let mut text = fs::read_to_string(&path)?;
        text.replace_range(mutant.span.range(), &mutant.text);
        fs::write(path, text)?;
    }
    Ok(())
}
