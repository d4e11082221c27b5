//! The daemon's resident set with a whole workspace loaded, and while names keep changing.

use std::fs;
use std::path::PathBuf;

use anyhow::ensure;
use tempfile::TempDir;

use crate::measure::settle;
use crate::subject::{Subject, SubjectArguments, copy_tree, sources};

const CHECKPOINTS: usize = 5;
const EDITED_FILES: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    workspace: PathBuf,
    #[arg(long, default_value_t = 10_000)]
    edits: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let copy = TempDir::with_prefix("sfnd-workspace-")?;
    copy_tree(&arguments.workspace, copy.path())?;
    let subject = Subject::new(&arguments.subject, copy.path())?;
    let sources = sources(copy.path())?;
    ensure!(!sources.is_empty(), "the workspace has no sources");
    let show = |moment: &str, queries: usize| {
        let status = subject.daemon()?;
        ensure!(
            status.queries == queries as u64,
            "this daemon did not answer every query"
        );
        let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
        let (all, counted) = (
            mebibytes(status.rss_bytes),
            mebibytes(status.resident_bytes),
        );
        println!("{moment:<36} {all:>7.1} MiB, of which {counted:.1} count against the budget");
        Ok(())
    };

    settle();
    show("at the start", 0)?;
    subject.ask(["resolve", "--require-daemon", "--for", "test", "."])?;
    subject.ask(["resolve", "--require-daemon", "."])?;
    subject.ask(["check", "--require-daemon", "."])?;
    show(&format!("{} files resolved and checked", sources.len()), 3)?;

    let edited = sources.iter().step_by(sources.len().div_ceil(EDITED_FILES));
    let edited: Vec<_> = edited
        .map(|path| Ok((path, fs::read(path)?)))
        .collect::<anyhow::Result<_>>()?;
    for (number, (path, original)) in (1..=arguments.edits).zip(edited.iter().cycle()) {
        let addition = format!("\nexport fn fresh_{number}(name_{number}: int) {{ }}\n");
        fs::write(path, [original, addition.as_bytes()].concat())?;
        subject.ask([
            "check".as_ref(),
            "--require-daemon".as_ref(),
            path.as_os_str(),
        ])?;
        if number.is_multiple_of(arguments.edits.div_ceil(CHECKPOINTS)) {
            show(&format!("after {number} edits"), 3 + number)?;
        }
    }
    Ok(())
}
