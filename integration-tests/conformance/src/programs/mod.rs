//! Tests the promise of `check` on generated programs: each gets an error, or builds and prints
//! what it should. Each kind of error is then shown true by building programs that have it.
//!
//! Programs that check are built many to an executable, and each runs in a process of its own.
//! One that seems wrong there is built again alone, and only that counts.

mod generate;
mod parts;
mod program;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::process::finish;
use crate::scratch::{Scratch, cause};
use program::{Expected, Program};

const RUN_DEADLINE: Duration = Duration::from_secs(20);
/// At most one program in this many may escape.
const ESCAPE_BUDGET: usize = 200;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 1000)]
    count: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many programs share an executable
    #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..))]
    batch: u16,
    /// For each code, how many programs with only that error to build with `sfn` itself
    #[arg(long, default_value_t = 1)]
    prove: usize,
    /// Only the programs whose names contain this
    #[arg(long, default_value = "")]
    only: String,
}

#[derive(Clone, Copy)]
enum Builder {
    Sfnd,
    /// It does not stop at our errors.
    Sfn,
}

pub fn run(options: &Options, sfnd: &Path, sfn: &Path) -> anyhow::Result<bool> {
    let scratch = Scratch::new(sfnd, sfn)?;
    let mut programs = generate::programs(options.count, options.seed);
    programs.retain(|it| it.name.contains(&options.only));
    let sources: Vec<_> = programs.iter().map(|it| Program::combine(&[it])).collect();
    let (mut clean, mut by_code) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for (program, codes) in programs.iter().zip(scratch.errors(&sources)?) {
        match &codes[..] {
            [] => clean.push(program),
            [code] => by_code.entry(code.clone()).or_default().push(program),
            _ => {}
        }
    }

    let mut escapes = 0;
    for batch in clean.chunks(options.batch.into()) {
        for (program, fault) in faults(&scratch, Builder::Sfnd, batch)? {
            escapes += 1;
            show("ESCAPED", program, &fault);
        }
    }
    let (mut built, mut false_errors) = (0, 0);
    for (code, programs) in &by_code {
        for program in programs.iter().take(options.prove) {
            built += 1;
            match faults(&scratch, Builder::Sfn, &[program])?.pop() {
                Some((_, fault)) => println!("{code} is true of {}: {fault}", program.name),
                None => {
                    false_errors += 1;
                    show("FALSE ERROR", program, &format!("{code}, but it works"));
                }
            }
        }
    }

    let (total, right) = (programs.len(), clean.len() - escapes);
    println!("{total:>6}  programs, with seed {}", options.seed);
    println!("{:>6}  get an error", total - clean.len());
    println!("{right:>6}  build and do what they say");
    println!("{escapes:>6}  escape");
    println!(
        "{false_errors:>6}  false errors, in {built} builds for {} codes",
        by_code.len()
    );
    Ok(escapes * ESCAPE_BUDGET <= total && 2 * right >= total && false_errors == 0)
}

/// The programs that fail to build or misbehave, each with how.
fn faults<'p>(
    scratch: &Scratch<'_>,
    builder: Builder,
    programs: &[&'p Program],
) -> anyhow::Result<Vec<(&'p Program, String)>> {
    let directory = scratch.write("built", &Program::combine(programs))?;
    let (tool, flags): (_, &[_]) = match builder {
        Builder::Sfnd => (scratch.sfnd, &["--no-daemon"]),
        Builder::Sfn => (scratch.sfn, &[]),
    };
    let arguments = [&["build", "main.sfn", "-o", "program"], flags].concat();
    let build = scratch.run(tool, &arguments, &directory)?;
    let mut found = Vec::new();
    if build.code == 0 {
        for (index, &program) in programs.iter().enumerate() {
            let fault = misbehaviour(&directory, index, &program.expected)?;
            found.extend(fault.map(|it| (program, it)));
        }
    }
    let suspects: Vec<Vec<_>> = match (programs, build.code) {
        ([_], 0) => return Ok(found),
        (&[program], _) => return Ok(vec![(program, format!("no build: {}", cause(&build)))]),
        (_, 0) => found.iter().map(|it| vec![it.0]).collect(),
        _ => programs
            .chunks(programs.len().div_ceil(2))
            .map(<[_]>::to_vec)
            .collect(),
    };
    let confirmed = suspects.iter().map(|it| faults(scratch, builder, it));
    Ok(confirmed.collect::<anyhow::Result<Vec<_>>>()?.concat())
}

fn misbehaviour(
    directory: &Path,
    index: usize,
    expected: &Expected,
) -> anyhow::Result<Option<String>> {
    let mut command = Command::new(directory.join("program"));
    let run = finish(
        command.arg(index.to_string()).current_dir(directory),
        RUN_DEADLINE,
    )?;
    let is_right = match expected {
        Expected::Prints(text) => run.code == 0 && run.stdout == *text,
        Expected::Aborts => run.code != 0 && run.stderr.contains("assert"),
        Expected::Error => false,
    };
    let printed: String = run.stdout.chars().take(80).collect();
    Ok((!is_right).then(|| format!("prints {printed:?} and exits with {}", run.code)))
}

fn show(heading: &str, program: &Program, fault: &str) {
    println!("{heading}: {}: {fault}", program.name);
    for (module, text) in Program::combine(&[program]) {
        println!("  -- {module}.sfn --");
        text.lines().for_each(|line| println!("  {line}"));
    }
}
