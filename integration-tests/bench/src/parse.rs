//! The parser alone, on one thread, over sources that are already in memory.

use std::hint::black_box;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use sfnd_syntax::{Arena, outline, parse};

use crate::measure::medians;
use crate::subject::sources;

#[derive(clap::Args)]
pub struct Arguments {
    workspace: PathBuf,
    #[arg(long, default_value_t = 21)]
    rounds: usize,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let read = |path: &PathBuf| {
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let texts = sources(&arguments.workspace)?
        .iter()
        .map(read)
        .collect::<anyhow::Result<Vec<_>>>()?;
    ensure!(
        !texts.is_empty(),
        "there are no .sfn files in {}",
        arguments.workspace.display()
    );
    let each = |work: fn(&str)| {
        texts.iter().for_each(|text| work(text));
        Ok(())
    };
    let times = medians(
        arguments.rounds,
        [
            &mut || each(|text| _ = black_box(blake3::hash(text.as_bytes()))),
            &mut || each(|text| _ = black_box(parse(&Arena::new(), text))),
            &mut || each(|text| _ = black_box(outline(text))),
        ],
    )?;
    let megabytes = texts.iter().map(String::len).sum::<usize>() as f64 / 1e6;
    let broken = texts.iter().filter(|text| {
        parse(&Arena::new(), text)
            .errors
            .iter()
            .any(|it| it.kind.is_fatal())
    });
    println!(
        "{} files, {megabytes:.1} MB, {} with syntax errors",
        texts.len(),
        broken.count()
    );
    for (name, time) in ["hash", "parse, bodies included", "outline"]
        .into_iter()
        .zip(times)
    {
        let seconds = time.as_secs_f64();
        println!(
            "{name:<44} {:>10.2} ms {:>9.0} MB/s",
            seconds * 1e3,
            megabytes / seconds
        );
    }
    Ok(())
}
