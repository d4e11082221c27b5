//! Replays the newest commits that change a source: the spared files run with each, and without it.
//!
//! A commit's data and manifests often select most files either way, which shows nothing. So each is
//! replayed twice: whole, and as only its edits to sources.

use super::checkout::{Checkout, Outcomes};
use super::{Experiment, Selection, changed};

const SOURCES: [&str; 3] = ["--", "*.sfn", ":!*_test.sfn"];

#[derive(Debug, Clone, Copy)]
enum Replay {
    Whole,
    SourcesAlone,
}

/// Gives how many outcomes changed.
pub fn run(experiment: &Experiment, count: usize) -> anyhow::Result<usize> {
    let checkout = &experiment.checkout;
    let log = [
        "rev-list",
        "--first-parent",
        "--min-parents=1",
        &checkout.head,
    ];
    let log = checkout.git(&[&log[..], &SOURCES].concat())?;
    let commits = Vec::from_iter(log.lines().take(count));
    if commits.is_empty() {
        return Ok(0);
    }
    let whole = Replay::Whole.run(experiment, &commits)?;
    Ok(whole + Replay::SourcesAlone.run(experiment, &commits)?)
}

impl Replay {
    fn run(self, experiment: &Experiment, commits: &[&str]) -> anyhow::Result<usize> {
        let Experiment {
            checkout, journal, ..
        } = experiment;
        let (mut selections, mut passed, mut faults) = (Vec::new(), 0, 0);
        for commit in commits {
            let selection = journal.entry(&format!("select {commit} {self:?}"), || {
                self.select(checkout, commit)
            })?;
            let spared = Vec::from_iter(selection.spared().cloned());
            let (by_module, by_declaration) =
                (selection.by_module.len(), selection.by_declaration.len());
            let name = &commit[..8];
            println!("{name}: {by_module} files by module, {by_declaration} by declaration");
            selections.push(selection);
            if spared.is_empty() {
                continue;
            }
            let with: Outcomes = journal.entry(&format!("test {commit} {spared:?}"), || {
                checkout.switch(commit)?;
                checkout.test(&spared)
            })?;
            let without = journal.entry(
                &format!("test without {commit} {self:?} {spared:?}"),
                || {
                    self.undo(checkout, commit)?;
                    checkout.test(&spared)
                },
            )?;
            passed += with.values().filter(|it| it.has_passed()).count();
            faults += changed(name, &spared, &without, &with);
        }
        let title = match self {
            Self::Whole => format!("{} commits", commits.len()),
            Self::SourcesAlone => "their edits to sources alone".to_owned(),
        };
        let runs: usize = selections.iter().map(|it| it.spared().count()).sum();
        println!(
            "{title}: {runs} spared files run with and without, of which {passed} pass; {faults} changed"
        );
        experiment.print_shares(&title, selections.iter());
        Ok(faults)
    }

    fn select(self, checkout: &Checkout, commit: &str) -> anyhow::Result<Selection> {
        match self {
            Self::Whole => {
                checkout.switch(commit)?;
                checkout.select(&format!("{commit}^"))
            }
            Self::SourcesAlone => {
                self.undo(checkout, commit)?;
                checkout.select(commit)
            }
        }
    }

    fn undo(self, checkout: &Checkout, commit: &str) -> anyhow::Result<()> {
        let parent = format!("{commit}^");
        if let Self::Whole = self {
            return checkout.switch(&parent);
        }
        checkout.switch(commit)?;
        let diff = [
            "diff",
            "--name-only",
            "-z",
            "--no-renames",
            "--diff-filter=M",
            &parent,
            commit,
        ];
        let edited = checkout.git(&[&diff[..], &SOURCES].concat())?;
        for file in edited.split_terminator('\0') {
            checkout.git(&["--literal-pathspecs", "checkout", &parent, "--", file])?;
        }
        Ok(())
    }
}
