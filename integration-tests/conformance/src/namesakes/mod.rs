//! Seeded programs that reuse a few names for everything, and whose output is known by construction.

mod expressions;
mod model;
mod modules;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use fastrand::Rng;

use crate::process::{Finished, finish};
use model::World;
use modules::{Module, Writer};

/// So many programs in a row share their libraries, which are then compiled once.
const FAMILY: u64 = 4;
/// The first program also builds the runtime.
const DEADLINE: Duration = Duration::from_secs(1800);
const LEAST_PERCENT_RUN: u64 = 95;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 100)]
    count: u64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The number of the first program
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// Write each program that is not right below this directory, with what it should print
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Build with this cache [default: a temporary one]
    #[arg(long)]
    cache: Option<PathBuf>,
}

struct Program {
    modules: Vec<Module>,
    prints: String,
}

/// Whether none printed a wrong value, and enough ran.
pub fn run(options: &Options, sfnd: &Path, sfn: &Path) -> anyhow::Result<bool> {
    let scratch = tempfile::tempdir()?;
    let cache = options
        .cache
        .clone()
        .unwrap_or(scratch.path().join("cache"));
    let cache = std::path::absolute(cache)?;
    let (mut right, mut wrong, mut unbuilt) = (0, 0, 0);
    for number in (options.first..).take(options.count as usize) {
        let program = Program::generate(options.seed, number);
        let directory = scratch.path().join("program");
        program.write(&directory)?;
        let sfnd = |arguments: &[&str]| {
            let mut command = Command::new(sfnd);
            command.args(arguments).current_dir(&directory);
            command
                .env("SFND_TOOLCHAIN", sfn)
                .env("SFND_CACHE_DIR", &cache);
            finish(
                command.env("SFND_HOME", scratch.path().join("state")),
                DEADLINE,
            )
        };
        let built = sfnd(&["build", "--no-daemon", "-o", "program", "main.sfn"])?;
        let mut run = Command::new(directory.join("program"));
        let fault = match built.code {
            0 => program
                .fault(&finish(&mut run, DEADLINE)?)
                .inspect(|_| wrong += 1),
            _ => Some(format!("not built: {}", reason(&built))).inspect(|_| unbuilt += 1),
        };
        match &fault {
            Some(fault) => println!("program {number}: {fault}"),
            None => right += 1,
        }
        if let Some(kept) = options.keep.as_ref().filter(|_| fault.is_some()) {
            program.write(&kept.join(number.to_string()))?;
        }
        fs::remove_dir_all(&directory)?;
    }
    println!(
        "{} programs: {right} right, {wrong} wrong, {unbuilt} not built",
        options.count
    );
    Ok(wrong == 0 && right * 100 >= options.count * LEAST_PERCENT_RUN)
}

impl Program {
    fn generate(seed: u64, number: u64) -> Self {
        let rng = |stream: &str, number: u64| {
            let digest = blake3::hash(format!("{seed} {stream} {number}").as_bytes());
            Rng::with_seed(u64::from_le_bytes(digest.as_bytes().as_chunks().0[0]))
        };
        let (mut shared, mut own) = (rng("family", number / FAMILY), rng("program", number));
        let (mut world, mut modules) = (World::default(), Vec::new());
        for place in 0..shared.usize(3..6) {
            let is_barrel = place >= 2 && shared.bool();
            let writer = Writer::new(&mut shared, &mut world);
            modules.push(match is_barrel {
                true => writer.barrel(format!("barrel{place}"), &modules),
                false => writer.library(format!("library{place}"), &modules),
            });
        }
        let (main, prints) = Writer::new(&mut own, &mut world).main(&modules);
        modules.push(main);
        Self { modules, prints }
    }

    fn write(&self, directory: &Path) -> anyhow::Result<()> {
        fs::create_dir_all(directory)?;
        for module in &self.modules {
            fs::write(
                directory.join(&module.name).with_extension("sfn"),
                &module.text,
            )?;
        }
        Ok(fs::write(directory.join("expected.txt"), &self.prints)?)
    }

    /// A crash is as wrong as a wrong value.
    fn fault(&self, run: &Finished) -> Option<String> {
        let mut printed = run.stdout.lines();
        let mut pairs = self.prints.lines().map(|it| (it, printed.next()));
        match pairs.find(|(expected, found)| *found != Some(expected)) {
            Some((expected, Some(found))) => Some(format!("printed {found:?} for {expected:?}")),
            Some((expected, None)) => Some(format!("ended before printing {expected:?}")),
            None if run.stdout != self.prints => Some("printed too much".to_owned()),
            None => (run.code != 0).then(|| format!("exited with {}", run.code)),
        }
    }
}

/// The first error, or the line after it if that is only sfnd's heading.
fn reason(build: &Finished) -> String {
    let errors = build
        .stderr
        .lines()
        .skip_while(|it| !it.starts_with("error"));
    let line = errors
        .take(2)
        .find(|it| !it.starts_with("error: cannot"))
        .unwrap_or_default();
    line.escape_debug().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_parse_and_depend_only_on_their_seed_and_number() {
        let texts = |seed, number| {
            let modules = Program::generate(seed, number).modules.into_iter();
            Vec::from_iter(modules.map(|it| it.text))
        };
        for number in 0..40 {
            assert_eq!(texts(1, number), texts(1, number));
            assert_ne!(texts(1, number), texts(2, number));
            assert!(Program::generate(1, number).prints.lines().count() >= 12);
            for text in texts(1, number) {
                let faults = sfnd_syntax::parse(&sfnd_syntax::Arena::new(), &text).errors;
                assert!(faults.is_empty(), "{faults:?} in\n{text}");
            }
        }
    }
}
