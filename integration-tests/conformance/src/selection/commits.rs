//! Replays the newest commits that change a source: the spared files run before each, and after it.

use super::{Experiment, changed};

/// Gives how many outcomes changed.
pub fn run(experiment: &Experiment, wanted: usize) -> anyhow::Result<usize> {
    let Experiment {
        checkout, journal, ..
    } = experiment;
    let log = [
        "rev-list",
        "--first-parent",
        "--min-parents=1",
        &checkout.head,
    ];
    let log = checkout.git(&[&log[..], &["--", "*.sfn", ":!*_test.sfn"]].concat())?;
    let (mut selections, mut replayed, mut runs, mut faults) = (Vec::new(), 0, 0, 0);
    for commit in log.lines() {
        if replayed == wanted {
            break;
        }
        let (parent, name) = (format!("{commit}^"), &commit[..8]);
        let selection = journal.entry(&format!("select {commit}"), || {
            checkout.switch(commit)?;
            checkout.select(&parent)
        })?;
        let spared = Vec::from_iter(selection.spared().cloned());
        let (by_module, by_declaration) =
            (selection.by_module.len(), selection.by_declaration.len());
        print!("{name}: {by_module} files by module, {by_declaration} by declaration");
        selections.push(selection);
        if spared.is_empty() {
            println!();
            continue;
        }
        let outcomes_at = |commit: &str| {
            journal.entry(&format!("test {commit} {spared:?}"), || {
                checkout.switch(commit)?;
                checkout.test(&spared)
            })
        };
        let (after, before) = (outcomes_at(commit)?, outcomes_at(&parent)?);
        let passed = after.values().filter(|it| it.has_passed()).count();
        println!("; of the {} spared, {passed} pass", spared.len());
        faults += changed(name, &spared, &before, &after);
        // One that the toolchain cannot build shows nothing.
        replayed += usize::from(passed > 0);
        runs += spared.len();
    }
    if !selections.is_empty() {
        println!(
            "{replayed} commits replayed: {runs} spared files run before and after, {faults} changed"
        );
        experiment.print_shares(&format!("{} commits", selections.len()), selections.iter());
    }
    Ok(faults)
}
