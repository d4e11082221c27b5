//! `sfnd definition`: where a symbol is declared.

use std::io::Write;
use std::process::ExitCode;

use serde::Serialize;
use sfnd_protocol::editor::Definition;

use super::asking::Asking;
use super::symbol::{JsonPlace, SymbolArgs, listed, refused};
use crate::output::{self, WorkingDirectory};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    symbol: SymbolArgs,
    #[command(flatten)]
    asking: Asking,
}

#[derive(Serialize)]
struct JsonDefinition<'a> {
    name: &'a str,
    signature: &'a str,
    #[serde(flatten)]
    place: JsonPlace<'a>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let subject = arguments.symbol.subject()?;
    let (cwd, as_json) = (WorkingDirectory::current(), arguments.asking.json);
    let targets = match arguments.asking.ask(Definition { subject })? {
        Ok(targets) => targets,
        Err(refusal) => return Ok(refused(&refusal, as_json, &cwd)?),
    };
    let mut out = output::plain();
    for symbol in &targets.symbols {
        let line = JsonDefinition {
            name: &symbol.name,
            signature: &symbol.signature,
            place: JsonPlace::new(&symbol.place, &cwd),
        };
        match as_json {
            true => output::json_line(&mut out, &line)?,
            false => writeln!(out, "{}", listed(&symbol.place, &cwd))?,
        }
    }
    if targets.symbols.is_empty() && !as_json {
        writeln!(out, "it is built in")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
