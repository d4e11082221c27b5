//! Timing of whole processes and of closures.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use wait4::Wait4;

/// For what takes milliseconds.
pub const QUICK_ROUNDS: usize = 301;

pub type Contender<'a> = &'a mut dyn FnMut() -> anyhow::Result<()>;

/// Each contender's median time. They take turns, so that noise falls on all alike.
pub fn medians<const N: usize>(
    rounds: usize,
    mut contenders: [Contender<'_>; N],
) -> anyhow::Result<[Duration; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds.max(1) {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            let start = Instant::now();
            contender()?;
            samples.push(start.elapsed());
        }
    }
    Ok(samples.map(median))
}

pub fn median<T: Ord + Clone>(mut samples: Vec<T>) -> T {
    percentile(&mut samples, 50)
}

/// By nearest rank. There must be a sample.
pub fn percentile<T: Ord + Clone>(samples: &mut [T], percent: usize) -> T {
    samples.sort();
    samples[(samples.len() * percent).div_ceil(100) - 1].clone()
}

/// Runs a command with its standard output discarded. It must succeed.
pub fn succeed(command: &mut Command) -> anyhow::Result<()> {
    let status = command
        .stdout(Stdio::null())
        .status()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// Runs a command as [`succeed`] does, and gives the most memory that it had.
pub fn peak_bytes(command: &mut Command) -> anyhow::Result<u64> {
    let usage = command.stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(
        usage.status.success(),
        "{command:?} ended with {}",
        usage.status
    );
    Ok(usage.rusage.maxrss)
}

/// Files that were written a moment ago are read on every query, and no answer is kept about them.
pub fn settle() {
    std::thread::sleep(Duration::from_secs(3));
}

pub fn report(name: &str, time: Duration, yardstick: Duration) {
    let ratio = time.as_secs_f64() / yardstick.as_secs_f64();
    println!(
        "{name:<44} {:>10.2} ms {ratio:>9.2}×",
        time.as_secs_f64() * 1e3
    );
}

/// A name with its unit, and a figure.
pub type Row = (&'static str, f64);

/// A column for each size, in which each figure is followed by its ratio to the one before.
pub fn print_growth(
    unit: &str,
    sizes: &[usize],
    measure: impl Fn(usize) -> anyhow::Result<Vec<Row>>,
) -> anyhow::Result<()> {
    let columns: Vec<_> = sizes
        .iter()
        .map(|size| measure(*size))
        .collect::<Result<_, _>>()?;
    print!("{unit:<40}");
    sizes.iter().for_each(|size| print!("{size:>10}{:8}", ""));
    for (index, (name, _)) in columns[0].iter().enumerate() {
        print!("\n{name:<40}");
        let mut previous = None;
        for (_, figure) in columns.iter().map(|column| column[index]) {
            let growth = previous
                .replace(figure)
                .map(|it| format!("{:.1}×", figure / it));
            print!("{figure:>10.2}{:>8}", growth.unwrap_or_default());
        }
    }
    println!();
    Ok(())
}
