//! The first `check` when no daemon runs, as a whole process, the daemon's start included.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::ensure;

use crate::measure::{median, report, succeed};
use crate::subject::{Subject, SubjectArguments};

#[derive(clap::Args)]
pub struct Arguments {
    workspace: PathBuf,
    /// What to check, relative to the workspace
    #[arg(default_value = ".")]
    paths: Vec<String>,
    #[arg(long, default_value_t = 7)]
    rounds: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let subject = Subject::new(&arguments.subject, &arguments.workspace.canonicalize()?)?;
    let check = |mode: &str, paths: &[String]| {
        let began = Instant::now();
        subject.ask(
            ["check", mode]
                .into_iter()
                .chain(paths.iter().map(String::as_str)),
        )?;
        anyhow::Ok(began.elapsed())
    };
    let stop = || {
        ensure!(subject.daemon()?.queries == 1, "the daemon did not answer");
        succeed(&mut subject.command(["stop"]))
    };
    // The same files under a query that the snapshot holds no answer to, as after an edit.
    let reworded = [arguments.paths.clone(), arguments.paths[..1].to_vec()].concat();

    let mut samples: [Vec<Duration>; 4] = Default::default();
    for _ in 0..arguments.rounds.max(1) {
        samples[0].push(check("--require-daemon", &arguments.paths)?);
        stop()?;
        samples[1].push(check("--no-daemon", &arguments.paths)?);
        samples[2].push(check("--require-daemon", &arguments.paths)?);
        ensure!(
            subject.daemon()?.snapshot == "restored",
            "no snapshot was restored"
        );
        stop()?;
        samples[3].push(check("--require-daemon", &reworded)?);
        stop()?;
        fs::remove_dir_all(subject.state().join("state"))?;
    }
    let [cold, alone, same, other] = samples.map(median);
    report("check, new daemon with no snapshot", cold, cold);
    report("check, no daemon", alone, cold);
    report("check, restarted, same query", same, cold);
    report("check, restarted, new query", other, cold);
    Ok(())
}
