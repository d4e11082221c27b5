//! The long soak, on a copy of a workspace.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::ensure;
use sfnd_test_support::soak::Soak;

use crate::subject::{Subject, SubjectArguments, copy_tree, sources};

#[derive(clap::Args)]
pub struct Arguments {
    workspace: PathBuf,
    #[arg(long, default_value_t = 64)]
    clients: usize,
    #[arg(long, default_value_t = 100_000)]
    queries: usize,
    #[arg(long, default_value_t = 200)]
    kills: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    subject: SubjectArguments,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let copy = tempfile::TempDir::with_prefix("sfnd-workspace-")?;
    copy_tree(&arguments.workspace, copy.path())?;
    let workspace = copy.path().canonicalize()?;
    let subject = Subject::new(&arguments.subject, &workspace)?;
    let sources = sources(&workspace)?;
    ensure!(!sources.is_empty(), "the workspace has no sources");
    let soak = Soak {
        sfnd: &|arguments| subject.command(arguments),
        workspace: &workspace,
        sources: &sources,
        clients: arguments.clients,
        queries: arguments.queries,
        kills: arguments.kills,
        seed: arguments.seed,
    };
    let began = Instant::now();
    let report = soak.run()?;
    println!(
        "{} queries from {} clients, {} edits and {} kills in {:.0?}; the slowest took {:.1?}",
        report.queries,
        arguments.clients,
        report.edits,
        report.kills,
        began.elapsed(),
        report.slowest,
    );
    for fault in &report.faults {
        println!("fault: {fault}");
    }
    ensure!(report.faults.is_empty(), "the soak found faults");
    println!("no wrong answer, failed command, hang, orphan or leaked descriptor");
    Ok(())
}
