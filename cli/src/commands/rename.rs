//! `sfnd rename`: gives a symbol another name in every file, or shows what that would change.

use std::io::Write;
use std::process::ExitCode;

use serde::Serialize;
use sfnd_edits::Change;
use sfnd_protocol::editor::{Rename, Renaming, TextEdit};

use super::symbol::SymbolArgs;
use crate::output::{self, Inert, WorkingDirectory, count};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    symbol: SymbolArgs,
    /// Letters, digits and `_`
    new_name: String,
    /// Print the changes as a unified diff, and write nothing
    #[arg(long)]
    diff: bool,
}

#[derive(Serialize)]
struct JsonFile<'a> {
    file: &'a str,
    written: bool,
    edits: Vec<JsonEdit<'a>>,
}

#[derive(Serialize)]
struct JsonEdit<'a> {
    line: u32,
    column: u32,
    end_column: u32,
    replacement: &'a str,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let question = |subject| Rename {
        subject,
        new_name: arguments.new_name.clone(),
        within: Vec::new(),
    };
    (arguments.symbol).answer(question, |it, as_json, cwd| {
        apply(arguments, it, as_json, cwd)
    })
}

fn apply(
    arguments: &Arguments,
    renaming: Renaming,
    as_json: bool,
    cwd: &WorkingDirectory,
) -> anyhow::Result<ExitCode> {
    let changes: Vec<_> = renaming
        .files
        .iter()
        .map(Change::read)
        .collect::<Result<_, _>>()?;
    if !arguments.diff {
        sfnd_edits::write_all(&changes)?;
    }
    let mut out = output::plain();
    for (file, change) in renaming.files.iter().zip(&changes) {
        let name = cwd.shorten(&file.path);
        if as_json {
            let line = JsonFile {
                file: name,
                written: !arguments.diff,
                edits: file.edits.iter().map(JsonEdit::new).collect(),
            };
            output::json_line(&mut out, &line)?;
        } else if arguments.diff {
            output::diff(&mut out, &change.diff(name))?;
        } else {
            writeln!(out, "{}: {}", Inert(name), file.edits.len())?;
        }
    }
    if !as_json && !arguments.diff {
        let places = count(
            renaming.files.iter().map(|it| it.edits.len()).sum(),
            "place",
        );
        let (old, new, files) = (
            Inert(&renaming.old_name),
            Inert(&arguments.new_name),
            count(changes.len(), "file"),
        );
        writeln!(out, "renamed `{old}` to `{new}` at {places} in {files}")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

impl<'a> JsonEdit<'a> {
    fn new(edit: &'a TextEdit) -> Self {
        Self {
            line: edit.range.start.line + 1,
            column: edit.range.start.utf8_column + 1,
            end_column: edit.range.end.utf8_column + 1,
            replacement: &edit.replacement,
        }
    }
}
