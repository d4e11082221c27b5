//! A clone of the workspace, in which tests are selected and run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Options, Selection};
use crate::process::{Finished, NO_OTHER_TOOLCHAIN, finish};

const DEADLINE: Duration = Duration::from_secs(7200);

pub struct Checkout<'a> {
    pub root: PathBuf,
    /// The workspace's own commit.
    pub head: String,
    options: &'a Options,
    sfnd: &'a Path,
    sfn: &'a Path,
}

/// By file.
pub type Outcomes = BTreeMap<String, Outcome>;

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    /// Each test's name and status, and then the exit code if there was a program to run.
    pub verdicts: Vec<String>,
    pub seconds: f64,
}

impl<'a> Checkout<'a> {
    pub fn of(
        workspace: &Path,
        work: &Path,
        options: &'a Options,
        sfnd: &'a Path,
        sfn: &'a Path,
    ) -> anyhow::Result<Self> {
        fs::create_dir_all(work)?;
        let (work, workspace) = (work.canonicalize()?, workspace.canonicalize()?);
        let root = work.join("workspace");
        if !root.exists() {
            let source = workspace.to_string_lossy();
            git(
                &work,
                &["clone", "--quiet", "--shared", &source, "workspace"],
            )?;
        }
        Ok(Self {
            root,
            head: git(&workspace, &["rev-parse", "HEAD"])?.trim().to_owned(),
            options,
            sfnd,
            sfn,
        })
    }

    /// All that a result rests on, beside its own step.
    pub fn identity(&self) -> anyhow::Result<String> {
        let tools = [fs::read(self.sfnd)?, fs::read(self.sfn)?].map(|it| blake3::hash(&it));
        let Options { paths, runtime, .. } = self.options;
        Ok(format!("{} {tools:?} {paths:?} {runtime:?}", self.head))
    }

    pub fn git(&self, arguments: &[&str]) -> anyhow::Result<String> {
        git(&self.root, arguments)
    }

    /// Undoes every edit, and removes what tests have left that would count as a change.
    pub fn switch(&self, commit: &str) -> anyhow::Result<()> {
        self.git(&["checkout", "--quiet", "--force", "--detach", commit])?;
        self.git(&["clean", "--quiet", "--force", "-d"]).map(drop)
    }

    pub fn select(&self, since: &str) -> anyhow::Result<Selection> {
        let select = |flags: &[&str]| {
            let mut arguments = [&["affected", "--since", since], flags].concat();
            arguments.extend(self.options.paths.iter().flat_map(|it| ["--in", it]));
            let run = self.sfnd(&arguments)?;
            ensure!(run.code == 0, "`sfnd affected` failed: {}", run.stderr);
            Ok(BTreeSet::from_iter(run.stdout.lines().map(str::to_owned)))
        };
        Ok(Selection {
            by_module: select(&["--by-module"])?,
            by_declaration: select(&[])?,
        })
    }

    /// The files of the modules that the tests import, from the root.
    pub fn imported(&self, tests: &[&str]) -> anyhow::Result<BTreeSet<String>> {
        let run = self.sfnd(&[&["graph", "--json"], tests].concat())?;
        let graph: Value = serde_json::from_str(&run.stdout).context(run.stderr)?;
        let modules = graph["nodes"].as_array().context("no modules")?.iter();
        Ok(modules
            .filter_map(|it| Some(it["path"].as_str()?.to_owned()))
            .collect())
    }

    pub fn test(&self, paths: &[String]) -> anyhow::Result<Outcomes> {
        let trace = self.root.with_file_name("trace.json");
        let trace_argument = trace.to_string_lossy();
        let mut arguments = vec!["test", "--json", "--trace", &trace_argument, "--"];
        arguments.extend(paths.iter().map(String::as_str));
        let run = self.sfnd(&arguments)?;
        let mut outcomes = Outcomes::new();
        let events = run.stdout.lines().flat_map(serde_json::from_str::<Value>);
        for test in events.filter(|it| it["event"] == "test") {
            let outcome = outcomes.entry(test["file"].as_str().unwrap_or_default().to_owned());
            let verdict = format!("{} {} {}", test["name"], test["status"], test["skip_kind"]);
            outcome.or_default().verdicts.push(verdict);
        }
        let trace: Value = serde_json::from_slice(&fs::read(trace)?).context(run.stderr)?;
        let spans = trace["traceEvents"].as_array().into_iter().flatten();
        for span in spans.filter(|it| it["cat"] == "run") {
            let outcome = outcomes.entry(span["name"].as_str().unwrap_or_default().to_owned());
            let outcome = outcome.or_default();
            outcome.verdicts.push(span["args"]["exit_code"].to_string());
            outcome.seconds += span["dur"].as_f64().unwrap_or_default() / 1e6;
        }
        Ok(outcomes)
    }

    /// The daemon and the caches are those that the caller's variables name.
    fn sfnd(&self, arguments: &[&str]) -> anyhow::Result<Finished> {
        let mut command = Command::new(self.sfnd);
        (command.args(arguments).current_dir(&self.root))
            .env("SFND_TOOLCHAIN", self.sfn)
            .envs(NO_OTHER_TOOLCHAIN);
        if let Some(runtime) = &self.options.runtime {
            command.env("SAILFIN_RUNTIME_ROOT", self.root.join(runtime));
        }
        finish(&mut command, DEADLINE)
    }
}

impl Outcome {
    pub fn has_passed(&self) -> bool {
        self.verdicts.last().is_some_and(|it| it == "0")
    }
}

fn git(directory: &Path, arguments: &[&str]) -> anyhow::Result<String> {
    let run = finish(
        Command::new("git").args(arguments).current_dir(directory),
        DEADLINE,
    )?;
    ensure!(run.code == 0, "git {}: {}", arguments.join(" "), run.stderr);
    Ok(run.stdout)
}
