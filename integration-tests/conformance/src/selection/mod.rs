//! Holds selection by declaration to selection by module: a test file that only the latter picks
//! must not change its outcome. The changes are commits of the workspace, and mutants of its functions.

mod checkout;
mod commits;
mod journal;
mod mutants;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use checkout::{Checkout, Outcomes};
use journal::{Journal, OutOfTime};

#[derive(clap::Args)]
pub struct Options {
    /// The directories of the tests, from the root [default: all]
    #[arg(default_value = ".")]
    paths: Vec<String>,
    /// How many of the newest commits that change a source to replay
    #[arg(long, default_value_t = 10)]
    commits: usize,
    #[arg(long, default_value_t = 100)]
    mutants: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The workspace's own runtime, from the root
    #[arg(long, value_name = "DIR")]
    runtime: Option<PathBuf>,
    /// Keep the clone and the results here, and go on from them
    #[arg(long, value_name = "DIR")]
    work: Option<PathBuf>,
    /// Start nothing after this many seconds
    #[arg(long, value_name = "SECONDS", requires = "work")]
    pause_after: Option<u64>,
}

/// The test files that one change selects, each way.
#[derive(Serialize, Deserialize)]
struct Selection {
    by_module: BTreeSet<String>,
    by_declaration: BTreeSet<String>,
}

struct Experiment<'a> {
    checkout: Checkout<'a>,
    journal: Journal,
    /// Of every file, at the newest commit.
    baseline: Outcomes,
}

/// Whether no outcome changed.
pub fn run(options: &Options, workspace: &Path, sfnd: &Path, sfn: &Path) -> anyhow::Result<bool> {
    let temporary = tempfile::TempDir::with_prefix("sfnd-conformance-")?;
    let work = options.work.as_deref().unwrap_or(temporary.path());
    let checkout = Checkout::of(workspace, work, options, sfnd, sfn)?;
    let pause_after = options.pause_after.map(Duration::from_secs);
    let journal = Journal::open(&work.join("results"), &checkout.identity()?, pause_after)?;
    let result = journal.entry("baseline", || {
        checkout.switch(&checkout.head)?;
        checkout.test(&options.paths)
    });
    let result = result.and_then(|baseline| {
        let experiment = Experiment {
            checkout,
            journal,
            baseline,
        };
        Ok(mutants::run(&experiment, options)? + commits::run(&experiment, options.commits)?)
    });
    match result {
        Err(error) if error.is::<OutOfTime>() => anyhow::bail!("paused; the same command goes on"),
        changed => Ok(changed? == 0),
    }
}

impl Selection {
    fn spared(&self) -> impl Iterator<Item = &String> {
        self.by_module.difference(&self.by_declaration)
    }
}

impl Experiment<'_> {
    /// A file weighs what it took in the baseline.
    fn print_shares<'s>(&self, title: &str, selections: impl Iterator<Item = &'s Selection>) {
        let selections = Vec::from_iter(selections);
        for unit in ["files", "time"] {
            let weigh = |file: &String| match unit {
                "files" => 1.0,
                _ => self.baseline.get(file).map_or(0.0, |it| it.seconds),
            };
            let all = self.baseline.keys().map(weigh).sum::<f64>() * selections.len() as f64;
            let share = |way: fn(&Selection) -> &BTreeSet<String>| {
                let selected = selections.iter().flat_map(|it| way(it));
                100.0 * selected.map(weigh).sum::<f64>() / all
            };
            let (modules, declarations) =
                (share(|it| &it.by_module), share(|it| &it.by_declaration));
            println!(
                "{title}: {modules:.1}% of {unit} by module, {declarations:.1}% by declaration, a ratio of {:.2}",
                declarations / modules
            );
        }
    }
}

/// Prints each of `files` whose outcome differs, and gives their number.
fn changed(title: &str, files: &[String], before: &Outcomes, after: &Outcomes) -> usize {
    let verdicts = |all: &Outcomes, file| all.get(file).map(|it| it.verdicts.clone());
    let pairs = files
        .iter()
        .map(|it| (it, (verdicts(before, it), verdicts(after, it))));
    let mut pairs = BTreeMap::from_iter(pairs);
    // A file with no outcome did not run, and so shows nothing.
    pairs.retain(|_, (before, after)| before != after || after.is_none());
    for file in pairs.keys() {
        println!("CHANGED {file}: {title}");
    }
    pairs.len()
}
