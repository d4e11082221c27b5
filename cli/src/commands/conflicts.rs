//! `sfnd conflicts`: names with more than one meaning.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;
use sfnd_protocol::{Conflict, question};
use sfnd_session::all_absolute;

use super::asking::{Asking, JsonModule, exit_code};
use crate::diagnostics::print_excerpts;
use crate::output::{self, BOLD, DIM, Inert, WorkingDirectory, count};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and directories whose imports are searched
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    asking: Asking,
}

#[derive(Serialize)]
struct JsonConflict<'a> {
    name: &'a str,
    meanings: Vec<JsonMeaning<'a>>,
}

#[derive(Serialize)]
struct JsonMeaning<'a> {
    #[serde(flatten)]
    module: JsonModule<'a>,
    signature: &'a str,
    prelude: bool,
    imported_by: Vec<&'a str>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let paths = all_absolute(&arguments.paths)?;
    let conflicts = arguments.asking.ask(question::Conflicts { paths })?;
    let cwd = WorkingDirectory::current();
    match arguments.asking.json {
        true => print_json(&conflicts.names, &cwd)?,
        false => print(&conflicts.names, &cwd)?,
    }
    print_excerpts(&conflicts.diagnostics, &cwd)?;
    Ok(exit_code(&conflicts.diagnostics))
}

fn print_json(conflicts: &[Conflict], cwd: &WorkingDirectory) -> io::Result<()> {
    let mut out = output::plain();
    for Conflict { name, meanings } in conflicts {
        let meanings = meanings.iter().map(|meaning| JsonMeaning {
            module: JsonModule::new(&meaning.module, cwd),
            signature: &meaning.signature,
            prelude: meaning.prelude,
            imported_by: meaning
                .imported_by
                .iter()
                .map(|path| cwd.shorten(path))
                .collect(),
        });
        output::json_line(
            &mut out,
            &JsonConflict {
                name,
                meanings: meanings.collect(),
            },
        )?;
    }
    out.flush()
}

fn print(conflicts: &[Conflict], cwd: &WorkingDirectory) -> io::Result<()> {
    let mut out = output::styled();
    for conflict in conflicts {
        writeln!(out, "{BOLD}{}{BOLD:#}", Inert(&conflict.name))?;
        for meaning in &conflict.meanings {
            let users = match &meaning.imported_by[..] {
                _ if meaning.prelude => "visible everywhere".to_owned(),
                [] => "not imported".to_owned(),
                [only] => format!("imported by {}", Inert(cwd.shorten(only))),
                many => format!("imported by {} files", many.len()),
            };
            let path = Inert(cwd.shorten(&meaning.module.path));
            writeln!(
                out,
                "  {}\n    {DIM}{path}, {users}{DIM:#}",
                Inert(&meaning.signature)
            )?;
        }
        writeln!(out)?;
    }
    writeln!(
        out,
        "{} with more than one meaning",
        count(conflicts.len(), "name")
    )?;
    out.flush()
}
