//! `sfnd affected`: the tests that a change can reach.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;
use sfnd_protocol::question;
use sfnd_session::{absolute, all_absolute};

use super::asking::{Asking, exit_code};
use crate::diagnostics::print_excerpts;
use crate::impact::{GranularityArgs, describe};
use crate::output::{self, Inert, WorkingDirectory, count};

#[derive(clap::Args)]
pub struct Arguments {
    /// Changed files or directories, which may be gone [default: --since HEAD]
    #[arg(value_name = "PATH")]
    changed: Vec<PathBuf>,
    /// Take all that differs from a git revision, untracked files included
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Consider only the tests below this directory [default: the whole workspace]
    #[arg(long = "in", value_name = "DIR")]
    within: Vec<PathBuf>,
    /// Say why each test is chosen
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    granularity: GranularityArgs,
    #[command(flatten)]
    asking: Asking,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut changed = all_absolute(&arguments.changed)?;
    let mut baseline = None;
    if let Some(revision) = arguments
        .since
        .as_deref()
        .or(changed.is_empty().then_some("HEAD"))
    {
        let mut changes = sfnd_git::changes_since(revision, arguments.granularity.get())?;
        // A file that is named counts whole, whatever git knows of it.
        let named = Vec::from_iter(changed.iter().flat_map(dunce::canonicalize));
        (changes.baseline.sources)
            .retain(|it| !named.iter().any(|named| named == Path::new(&it.path)));
        changed.extend(changes.paths);
        baseline = Some(changes.baseline.into());
    }
    let question = question::Impact {
        near: absolute(Path::new("."))?,
        within: all_absolute(&arguments.within)?,
        changed,
        baseline,
    };
    let affected = arguments.asking.ask(question)?;
    let cwd = WorkingDirectory::current();
    let mut out = output::plain();
    for test in &affected.tests {
        let (name, changed) = (cwd.shorten(&test.path), cwd.shorten(&test.changed));
        let (reason, why) = describe(test, &cwd);
        if arguments.asking.json {
            let line = json!({ "test": name, "changed": changed, "reason": reason, "why": why });
            output::json_line(&mut out, &line)?;
        } else if arguments.explain {
            writeln!(out, "{}: {}", Inert(name), Inert(&why))?;
        } else {
            writeln!(out, "{}", Inert(name))?;
        }
    }
    out.flush()?;
    print_excerpts(&affected.diagnostics, &cwd)?;
    if affected.tests.is_empty() {
        // A path may be gone, but one that nothing misses is more likely a slip.
        for path in arguments.changed.iter().filter(|it| !it.exists()) {
            let path = path.to_string_lossy();
            writeln!(std::io::stderr(), "note: {} does not exist", Inert(&path))?;
        }
    }
    if !arguments.asking.json {
        let considered = count(affected.tests_considered as usize, "test file");
        writeln!(
            std::io::stderr(),
            "{} of {considered} affected",
            affected.tests.len()
        )?;
    }
    Ok(exit_code(&affected.diagnostics))
}
