//! `sfnd definition`: where a symbol is declared.

use std::io::Write;
use std::process::ExitCode;

use serde::Serialize;
use sfnd_protocol::editor::{Definition, Targets};

use super::symbol::{JsonPlace, SymbolArgs, listed};
use crate::output::{self, WorkingDirectory};

#[derive(Serialize)]
struct JsonDefinition<'a> {
    name: &'a str,
    signature: &'a str,
    #[serde(flatten)]
    place: JsonPlace<'a>,
}

pub fn run(symbol: &SymbolArgs) -> anyhow::Result<ExitCode> {
    symbol.answer(|subject| Definition { subject }, print)
}

fn print(targets: Targets, as_json: bool, cwd: &WorkingDirectory) -> anyhow::Result<ExitCode> {
    let mut out = output::plain();
    for symbol in &targets.symbols {
        let line = JsonDefinition {
            name: &symbol.name,
            signature: &symbol.signature,
            place: JsonPlace::new(&symbol.place, cwd),
        };
        match as_json {
            true => output::json_line(&mut out, &line)?,
            false => writeln!(out, "{}", listed(&symbol.place, cwd))?,
        }
    }
    if targets.symbols.is_empty() && !as_json {
        writeln!(out, "it is built in")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
