//! `sfnd explain`: what a diagnostic code means, with an example.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use sfnd_profile::catalogue::{self, Entry};

use crate::output::{self, BOLD, DIM, NAME};

#[derive(clap::Args)]
pub struct Arguments {
    /// Such as E0400 [default: list every code]
    code: Option<String>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut out = output::styled();
    match &arguments.code {
        Some(code) => {
            let entry = catalogue::find(code).with_context(|| {
                format!("there is no code {code:?}; `sfnd explain` lists them all")
            })?;
            explain(&mut out, entry)?;
        }
        None => catalogue::entries()
            .iter()
            .try_for_each(|entry| heading(&mut out, entry))?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn heading(out: &mut impl Write, entry: &Entry) -> io::Result<()> {
    writeln!(
        out,
        "{NAME}{}{NAME:#}  {BOLD}{}{BOLD:#}",
        entry.code, entry.title
    )
}

fn explain(out: &mut impl Write, entry: &Entry) -> io::Result<()> {
    heading(out, entry)?;
    writeln!(out, "\n{}", entry.explanation)?;
    if !entry.example.is_empty() {
        writeln!(out, "\n{BOLD}Example{BOLD:#}")?;
    }
    for (path, contents) in &entry.example {
        writeln!(out, "\n  {DIM}{path}{DIM:#}")?;
        code(out, contents)?;
    }
    if let Some(instead) = entry.instead {
        let heading = format!(
            "The fault is that of {}. Write instead",
            catalogue::FAULTY_SFN
        );
        writeln!(out, "\n{BOLD}{heading}{BOLD:#}\n")?;
        code(out, instead)?;
    }
    Ok(())
}

fn code(out: &mut impl Write, text: &str) -> io::Result<()> {
    (text.lines()).try_for_each(|line| writeln!(out, "{}", format!("    {line}").trim_end()))
}
