//! `sfnd each` on files that this benchmark makes.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use sfnd_runner::{Job, Pool, PoolOptions, default_width};
use tempfile::TempDir;

use crate::measure::{medians, report, succeed};
use crate::subject::{Subject, SubjectArguments};

const SKEWED_FILES: u32 = 200;
const SKEWED_WIDTH: u32 = 16;
const TRIVIAL_FILES: u32 = 5000;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let directory = TempDir::with_prefix("sfnd-bench-")?;
    let subject = Subject::new(&arguments.subject, directory.path())?;
    skewed(&subject, directory.path())?;
    println!();
    overhead(&subject, directory.path(), arguments.rounds)?;
    println!();
    memory(&subject, directory.path())
}

fn each(subject: &Subject, path: &str, width: usize, program: &str) -> Command {
    let mut command = subject.command(["each", path, "--jobs", &width.to_string(), "--", program]);
    command.stderr(Stdio::null());
    command
}

/// Sleeps on a power law, the longest last by name and all of one size. The longest is a little
/// over an even share of the total, so the floor leaves the other slots little slack.
fn skewed(subject: &Subject, directory: &Path) -> anyhow::Result<()> {
    fs::create_dir(directory.join("skewed"))?;
    let sleep = |rank| Duration::from_millis((3000.0 / f64::from(rank).powf(0.7)) as u64);
    for rank in 1..=SKEWED_FILES {
        let path = directory.join(format!("skewed/{:03}.sh", SKEWED_FILES - rank));
        fs::write(
            path,
            format!("exec sleep {:.3}\n", sleep(rank).as_secs_f64()),
        )?;
    }
    let total: Duration = (1..=SKEWED_FILES).map(sleep).sum();
    let floor = sleep(1).max(total / SKEWED_WIDTH);
    let name = format!("floor of {SKEWED_FILES} sleeps at width {SKEWED_WIDTH}");
    report(&name, floor, floor);
    let mut command = each(subject, "skewed", SKEWED_WIDTH as usize, "sh");
    for name in ["first run, with no history", "second run"] {
        let [time] = medians(1, [&mut || succeed(&mut command)])?;
        report(name, time, floor);
    }
    Ok(())
}

fn overhead(subject: &Subject, directory: &Path, rounds: usize) -> anyhow::Result<()> {
    fs::create_dir(directory.join("trivial"))?;
    for number in 0..TRIVIAL_FILES {
        fs::write(directory.join(format!("trivial/{number:04}")), "")?;
    }
    let width = default_width();
    let mut serial = each(subject, "trivial", 1, "true");
    let mut wide = each(subject, "trivial", width, "true");
    let mut bare = Command::new("true");
    let mut bare_loop = || (0..TRIVIAL_FILES).try_for_each(|_| Ok(bare.status().map(drop)?));
    let times = medians(
        rounds,
        [&mut bare_loop, &mut || succeed(&mut serial), &mut || {
            succeed(&mut wide)
        }],
    )?;
    let [bare, serial, wide] = times.map(|time| time / TRIVIAL_FILES);
    report(
        &format!("a child of {TRIVIAL_FILES}: spawn and wait alone"),
        bare,
        bare,
    );
    report("each, width 1", serial, bare);
    report(&format!("each, width {width}"), wide, bare);
    report("overhead at width 1", serial.saturating_sub(bare), bare);
    Ok(())
}

fn memory(subject: &Subject, directory: &Path) -> anyhow::Result<()> {
    let mut pool = Pool::new(PoolOptions {
        width: 1,
        memory_budget: None,
    })?;
    let mut yardstick = None;
    for (name, bytes) in [("1 kB", 1000), ("1 MB", 1_000_000), ("1 GB", 1_000_000_000)] {
        fs::write(
            directory.join("loud.sh"),
            format!("yes | head -c {bytes}\n"),
        )?;
        let command = each(subject, "loud.sh", 1, "sh");
        let mut job = Job::new("sh", ["-c", "\"$@\" | wc -c", "sh"]);
        let words = [command.get_program()]
            .into_iter()
            .chain(command.get_args());
        job.arguments.extend(words.map(Into::into));
        let variables = command.get_envs();
        job.environment = variables
            .map(|(name, value)| (name.into(), value.map(Into::into)))
            .collect();
        job.directory = Some(directory.to_owned());
        pool.submit((), job);
        let (_, outcome) = pool.next_finished().context("interrupted")?;
        let replayed = outcome.stdout.excerpt(100)?;
        ensure!(
            replayed.trim().parse() == Ok(bytes),
            "{replayed} of {bytes} bytes were replayed"
        );

        let peak = outcome.peak_rss as f64 / 1e6;
        let ratio = peak / *yardstick.get_or_insert(peak);
        let name = format!("peak RSS when a child prints {name}");
        println!("{name:<44} {peak:>10.2} MB {ratio:>9.2}×");
    }
    Ok(())
}
