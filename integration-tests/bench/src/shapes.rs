//! The two shapes in which every module depends on a great many others.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::ensure;
use tempfile::TempDir;
use wait4::Wait4;

use crate::measure::{Row, median, print_growth};
use crate::subject::{Subject, SubjectArguments};

#[derive(clap::Args)]
pub struct Arguments {
    /// Lengths of the chain, and numbers of the barrel's users
    #[arg(default_values_t = [1_500, 3_000, 6_000, 12_000])]
    sizes: Vec<usize>,
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    print_growth("check, no daemon", &arguments.sizes, |size| {
        measure(arguments, size)
    })
}

fn measure(arguments: &Arguments, size: usize) -> anyhow::Result<Vec<Row>> {
    let (chain_time, chain_memory) = check(arguments, 0, |root| chain(root, size))?;
    let (barrel_time, barrel_memory) = check(arguments, 1, |root| barrel(root, size))?;
    Ok(vec![
        ("chain (ms of CPU)", chain_time),
        ("chain (MB)", chain_memory),
        ("barrel (ms of CPU)", barrel_time),
        ("barrel (MB)", barrel_memory),
    ])
}

/// The milliseconds of CPU and the megabytes of the median run.
fn check(
    arguments: &Arguments,
    exit_code: i32,
    generate: impl Fn(&Path) -> anyhow::Result<()>,
) -> anyhow::Result<(f64, f64)> {
    let root = TempDir::with_prefix("sfnd-shapes-")?;
    generate(root.path())?;
    let subject = Subject::new(&arguments.subject, root.path())?;
    let mut runs = Vec::new();
    for _ in 0..arguments.rounds.max(1) {
        let mut command = subject.command(["check", "--json", "--no-daemon"]);
        let run = command.stdout(Stdio::null()).spawn()?.wait4()?;
        ensure!(
            run.status.code() == Some(exit_code),
            "{command:?} ended with {}",
            run.status
        );
        runs.push((run.rusage.utime + run.rusage.stime, run.rusage.maxrss));
    }
    let (time, bytes) = median(runs);
    Ok((time.as_secs_f64() * 1e3, bytes as f64 / 1e6))
}

/// Each module passes on the names of the one before.
fn chain(root: &Path, length: usize) -> anyhow::Result<()> {
    fs::write(root.join("m0.sfn"), module(0))?;
    for link in 1..=length {
        let text = format!("export {{ make0, Item0 }} from \"./m{}\";\n", link - 1);
        fs::write(root.join(format!("m{link}.sfn")), text)?;
    }
    let main = format!("import {{ make0 }} from \"./m{length}\";\nfn main() {{ make0(1); }}\n");
    Ok(fs::write(root.join("main.sfn"), main)?)
}

/// As many modules behind the barrel as users before it. Each user leaves out an argument, since
/// it is on the way to a finding that a name is sought in every module reached.
fn barrel(root: &Path, width: usize) -> anyhow::Result<()> {
    let mut barrel = String::new();
    for index in 0..width {
        let names = format!("{{ make{index}, Item{index} }}");
        barrel += &format!("export {names} from \"./m{index}\";\n");
        fs::write(root.join(format!("m{index}.sfn")), module(index))?;
        let user = format!(
            "import {names} from \"./mod\";\n\
             fn use{index}() -> Item{index} {{ return make{index}(); }}\n"
        );
        fs::write(root.join(format!("u{index}.sfn")), user)?;
    }
    Ok(fs::write(root.join("mod.sfn"), barrel)?)
}

fn module(index: usize) -> String {
    format!(
        "export struct Item{index} {{ count: int; }}\n\
         export fn make{index}(count: int) -> Item{index} {{ return Item{index} {{ count: count }}; }}\n"
    )
}
