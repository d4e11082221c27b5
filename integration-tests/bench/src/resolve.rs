//! `resolve` as a whole process: one entry warm, and every test from cold.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{fs, hint, thread};

use crate::measure::{medians, report, succeed};
use crate::subject::{Subject, SubjectArguments, sources};

#[derive(clap::Args)]
pub struct Arguments {
    workspace: PathBuf,
    /// The test file to resolve warm, relative to the workspace
    entry: PathBuf,
    /// A program that does nothing
    #[arg(long, default_value = "/bin/true")]
    empty: PathBuf,
    #[arg(long, default_value_t = 300)]
    rounds: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let workspace = arguments.workspace.canonicalize()?;
    let subject = Subject::new(&arguments.subject, &workspace)?;
    let resolve = |mode: &str, entries: &[PathBuf]| {
        let mut command = subject.command(["resolve", "--json", "--for", "test", mode]);
        command.args(entries);
        command
    };
    let entry = [arguments.entry.clone()];
    let mut warm = resolve("--require-daemon", &entry);
    let mut alone = resolve("--no-daemon", &entry);
    // The same directory and environment, so that both are started the same way.
    let mut empty = Command::new(&arguments.empty);
    empty.current_dir(&workspace).env("SFND_HOME", "");

    // Files that were written a moment ago are read on every query.
    thread::sleep(Duration::from_secs(3));
    succeed(&mut warm)?;
    let [empty, warm] = medians(
        arguments.rounds,
        [&mut || succeed(&mut empty), &mut || succeed(&mut warm)],
    )?;
    let [alone] = medians(arguments.rounds / 10, [&mut || succeed(&mut alone)])?;
    report("an empty process", empty, empty);
    report("resolve, warm", warm, empty);
    report("resolve, no daemon", alone, empty);

    let files = sources(&workspace)?;
    let tests: Vec<_> = (files.iter())
        .filter(|file| file.to_string_lossy().ends_with("_test.sfn"))
        .cloned()
        .collect();
    let mut cold = resolve("--no-daemon", &tests);
    let mut read_and_hash = || {
        for file in &files {
            hint::black_box(blake3::hash(&fs::read(file)?));
        }
        Ok(())
    };
    let [floor, cold] = medians(
        arguments.rounds / 20,
        [&mut read_and_hash, &mut || succeed(&mut cold)],
    )?;
    println!();
    report(
        &format!("read and hash {} files", files.len()),
        floor,
        floor,
    );
    report(
        &format!("resolve {} tests, no daemon", tests.len()),
        cold,
        floor,
    );
    Ok(())
}
