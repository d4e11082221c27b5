//! What the workloads are run on: named by the user, or else the largest that the workspace has.

use anyhow::Context;
use serde::Deserialize;

use super::Testbed;
use crate::edit::BodyEdit;
use crate::subject::sources;

/// Paths are relative to the workspace.
#[derive(clap::Args)]
pub struct Targets {
    /// What to check; it must have no errors
    #[arg(long, value_name = "PATHS", value_delimiter = ',', default_value = ".")]
    pub check: Vec<String>,
    /// A test file [default: the one with the most modules]
    #[arg(long, value_name = "FILE")]
    test: Option<String>,
    /// A module to edit [default: the median by size of those checked, or of the test's]
    #[arg(long, value_name = "FILE")]
    edit: Option<String>,
    /// A capsule to build [default: the one with the most modules that has a `src/main.sfn`]
    #[arg(long, value_name = "DIRECTORY")]
    package: Option<String>,
    /// The tests of the suite
    #[arg(long, value_name = "PATHS", value_delimiter = ',', default_value = ".")]
    pub suite: Vec<String>,
    /// How many functions of the test's modules to edit
    #[arg(long, value_name = "N", default_value_t = 50)]
    pub edits: usize,
    /// Time `sfn` on only the first so many of those
    #[arg(long, value_name = "N")]
    pub stock_edits: Option<usize>,
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

/// A line of `resolve --json`.
#[derive(Deserialize)]
pub struct SourceSet {
    pub entry: String,
    pub modules: Vec<Module>,
}

#[derive(Deserialize)]
pub struct Module {
    pub path: String,
}

impl Targets {
    pub fn test(&self, testbed: &Testbed) -> anyhow::Result<SourceSet> {
        let entries = [self.test.as_deref().unwrap_or(".")];
        largest(testbed, "test", &entries).context("there is no test file")
    }

    /// The capsule's directory, and its modules.
    pub fn package(&self, testbed: &Testbed) -> anyhow::Result<(String, SourceSet)> {
        let mains = sources(&testbed.workspace)?;
        let found = (mains.iter()).filter_map(|it| it.to_str()?.strip_suffix("/src/main.sfn"));
        let mut packages = Vec::new();
        for directory in self
            .package
            .as_deref()
            .map_or(found.collect(), |it| vec![it])
        {
            packages.push((
                directory.to_owned(),
                largest(testbed, "build", &[directory])?,
            ));
        }
        let largest = packages.into_iter().max_by_key(|(_, it)| it.modules.len());
        largest.context("no capsule has a `src/main.sfn`; give --package")
    }

    /// An edit to the named module, or else to one at or below `paths`.
    pub fn edit<'a>(
        &'a self,
        testbed: &Testbed,
        paths: impl Iterator<Item = &'a String>,
    ) -> anyhow::Result<BodyEdit> {
        let paths: Vec<_> = self.edit.as_ref().map_or(paths.collect(), |it| vec![it]);
        let files = testbed.own_sources(paths.into_iter())?;
        BodyEdit::of_median(files)
    }
}

impl SourceSet {
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.modules.iter().map(|module| &module.path)
    }
}

fn largest(testbed: &Testbed, purpose: &str, entries: &[&str]) -> anyhow::Result<SourceSet> {
    let mut resolve = testbed.ours_without_daemon(&["resolve", "--json", "--for", purpose]);
    let output = resolve.args(entries).output()?;
    let sets = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<SourceSet>();
    let sets = sets.collect::<Result<Vec<_>, _>>()?;
    let found = sets.into_iter().filter(|it| it.entry.ends_with(".sfn"));
    (found.max_by_key(|it| it.modules.len())).with_context(|| format!("cannot resolve {entries:?}"))
}
